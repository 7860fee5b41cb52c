"""Chances along one axis."""

import math
from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from itertools import compress
from typing import Any

from matplotlib.axes import Axes

from exactprob.distribution import Distribution
from exactprob.errors import ParameterError, brief
from exactprob.numbers.evaluation import real_of
from exactprob.numbers.outcomes import listed, require_function
from exactprob.numbers.reading import read_choice, read_number
from exactprob.numbers.rounding import round_to_double
from exactprob.plot import style
from exactprob.problem import Problem, solution_of
from exactprob.problems import interface_of
from exactprob.rendering.text import label

_MOST_BARS = 300
_MOST_SPACED_BARS = 80
_MOST_MARKERS = 40


def distribution(
    chances: Distribution, event: Callable[[Any], object] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw a bar for each outcome, and shade those for which ``event`` is true."""
    style.require_kind(chances, Distribution, "a Distribution, such as New21().final_score()")
    if any(chance.free_symbols for chance in chances.values()):
        raise ParameterError("a plot needs numbers for its chances; put them in with .subs(...)")
    outcomes, heights = list(chances), [round_to_double(real_of(c)) for c in chances.values()]
    is_counted = all(type(x) is int and abs(x) < 2**50 for x in outcomes)
    is_counted = is_counted and outcomes[-1] - outcomes[0] < 10 * len(outcomes)
    places = outcomes if is_counted else list(range(len(outcomes)))
    groups: list[tuple[list[int], str, str]] = [(list(range(len(outcomes))), style.BLUE, "")]
    if event is not None:
        require_function(event, "event")
        inside = [bool(event(outcome)) for outcome in outcomes]
        share = math.fsum(compress(heights, inside))
        title = f"event: {style.chance_text(share, is_certain=len(set(inside)) == 1)}"
        groups = [
            ([i for i, is_in in enumerate(inside) if is_in == wanted], colour, name)
            for wanted, colour, name in ((True, style.BLUE, title), (False, style.GREY, "the rest"))
        ]
    ax = style.labelled_axes(ax, "outcome", "probability")
    for members, colour, name in groups:
        x, y = [places[i] for i in members], [heights[i] for i in members]
        if len(outcomes) > _MOST_BARS:
            ax.vlines(x, 0, y, color=colour, label=name, zorder=2 + (colour == style.BLUE))
        elif members:
            ax.bar(x, y, 0.8 if len(outcomes) < _MOST_SPACED_BARS else 1, color=colour, label=name)
    if is_counted:
        style.whole_ticks(ax.xaxis)
        least = max(heights) / 10_000
        seen = [x for x, height in zip(outcomes, heights, strict=True) if height > least]
        if (
            3 * (seen[-1] - seen[0] + 4) < outcomes[-1] - outcomes[0]
        ):  # The rest has no height to show.
            ax.set_xlim(max(seen[0] - 2, outcomes[0]) - 1, min(seen[-1] + 2, outcomes[-1]) + 1)
    else:
        style.text_ticks(ax, list(map(label, outcomes)))
    if event is not None:
        ax.margins(y=0.15)
        ax.legend(frameon=False, ncols=2, loc="upper right")
    ax.set_ylim(bottom=0)
    return ax


def endings(problem: Problem, name: str, ax: Axes, chances: Distribution | None = None) -> None:
    """Draw the distribution that the problem's method ``name`` gives, with any wins shaded."""
    interface = interface_of(type(problem))
    tells_wins = interface is not None and name == interface.distributions[0]
    event = solution_of(problem).is_win if tells_wins else None
    distribution(chances or getattr(problem, name)(), event, ax=ax)
    ax.set_xlabel(name.replace("_", " "))


def probability(
    problem: Problem, parameter: str, values: Iterable[Any], *, ax: Axes | None = None
) -> Axes:
    """Draw the problem's probability as the named parameter runs through ``values``.

    A float is only a place on the axis here, so it is rounded to 12 digits, not refused.
    """
    style.require_kind(problem, Problem, "a problem, such as New21()")
    dataclass: Any = problem
    name = read_choice(parameter, "parameter", [field.name for field in fields(dataclass)])
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ParameterError(f"values must be a list or a range, not {brief(values)}")
    numbers = [
        read_number(f"{x:.12g}" if isinstance(x, float) else x, name)
        for x in listed(values, "values")
    ]
    if not numbers or not all(number.is_number and abs(number) < 1e300 for number in numbers):
        raise ParameterError(f"values must be one or more numbers under 1e300, not {brief(values)}")
    numbers.sort()
    heights = [float(replace(dataclass, **{name: number})) for number in numbers]
    ax = style.labelled_axes(ax, name, "probability")
    colours = style.BLUE, style.ORANGE, style.GREEN, style.VERMILION, style.PURPLE, style.SKY
    are_whole = all(number.is_Integer for number in numbers)
    marker = "o" if are_whole and len(numbers) <= _MOST_MARKERS else None
    ax.plot(
        list(map(float, numbers)),
        heights,
        color=colours[len(ax.lines) % len(colours)],
        marker=marker,
        markersize=4,
    )
    if are_whole:
        style.whole_ticks(ax.xaxis)
    return ax
