"""A walk's question and its equations."""

from collections.abc import Callable, Mapping
from typing import Any

import sympy

from exactprob import limits
from exactprob.limits.units import TERM
from exactprob.problems.walk.track import Track
from exactprob.rendering.words import Inline, series, words
from exactprob.symbolic.names import Names


def statement(track: Track) -> str:
    opening = words(
        "A walk starts at {start}. Each step, independently of the others, is {steps}. ",
        start=track.start,
        steps=_steps_in_words(track),
    )
    if track.high is None:
        question = "What is the probability that it never gets to {low} or below?"
    elif track.low is None:
        question = "What is the probability that it ever gets to {high} or above?"
    else:
        question = (
            "What is the probability that it gets to {high} or above before it gets to {low} or "
            "below?"
        )
    return opening + words(question, low=track.low, high=track.high)


def _steps_in_words(track: Track) -> str:
    if len(track.steps) == 1:
        return _signed(*track.steps)
    groups: dict[sympy.Expr, list[int]] = {}
    for step in sorted(track.steps, reverse=True):
        groups.setdefault(track.steps[step], []).append(step)
    if len(groups) == 1:
        return _any_of(*groups.values()) + ", with equal probability"
    template = "{steps} with probability {chance}{each}"
    parts = [
        words(template, steps=_any_of(steps), chance=chance, each=" each" if steps[1:] else "")
        for chance, steps in groups.items()
    ]
    return series(parts, "or" if len(groups) == len(track.steps) else "or else")


def _any_of(steps: list[int]) -> str:
    if len(steps) > 3 and steps[0] - steps[-1] == len(steps) - 1:
        return words("a whole number from {low} to {high}", low=steps[-1], high=steps[0])
    return series(map(_signed, steps), "or")


def _signed(step: int) -> str:
    return words("{plus}{step}", plus=Inline("+", "+") if step > 0 else "", step=step)


def _equal(left: Any, right: Any) -> sympy.Eq:
    return sympy.Eq(left, right, evaluate=False)


def after_a_step(steps: Mapping[int, Any], h: Callable[[Any], Any], i: Any) -> sympy.Expr:
    """Return the mean of h one step on from i."""
    return sympy.Add(*(chance * h(i + k) for k, chance in steps.items()))


def _boundary(track: Track, h: Any) -> list[sympy.Eq]:
    down, up = max(1, -min(track.steps)), max(1, *track.steps)
    limits.require(limits.Cost(limits.capped(down + up) * 3 * TERM), "the boundary values")
    lost = [] if track.low is None else [track.low - over for over in reversed(range(down))]
    won = [] if track.high is None else [track.high + over for over in range(up)]
    return [_equal(h(end), 0) for end in lost] + [_equal(h(end), 1) for end in won]


def recurrence(track: Track, names: Names) -> list[sympy.Eq]:
    h, i = names.function("h"), names.symbol("i")
    return [_equal(h(i), after_a_step(track.steps, h, i)), *_boundary(track, h)]
