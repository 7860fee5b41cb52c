"""Colours and axes that all plots share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from exactprob.display.linebreak import Decimal
from exactprob.errors import ParameterError, brief

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, VERMILION, GREEN = "#0072B2", "#E69F00", "#D55E00", "#009E73"
PURPLE, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#000000", "#BBBBBB"

_SIZE = (6.4, 3.8)
_MOST_LABELS = 30
_LONGEST_LABEL = 24


def labelled_axes(ax: Axes | None, x: str, y: str, size: tuple[float, float] = _SIZE) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=size, layout="constrained")
    elif not isinstance(ax, Axes):
        raise ParameterError(f"ax must be a matplotlib Axes, not {brief(ax)}")
    ax.set_xlabel(x, parse_math=False)
    ax.set_ylabel(y)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def detached_axes() -> tuple[Figure, Axes]:
    """Return a figure that pyplot does not know of, so that it needs no display."""
    figure = Figure(figsize=_SIZE, layout="constrained")
    return figure, figure.add_subplot()


def whole_ticks(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_locator(
            MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
        )


def text_ticks(ax: Axes, labels: Sequence[str]) -> None:
    """Name the places 0, 1, ... along x, keeping the last one where some must go."""
    places = range(len(labels) - 1, -1, -(1 + (len(labels) - 1) // _MOST_LABELS))[::-1]
    shown = [
        labels[i] if len(labels[i]) <= _LONGEST_LABEL else labels[i][:_LONGEST_LABEL] + "..."
        for i in places
    ]
    is_crowded = len(shown) * max(map(len, shown)) > 64
    ax.set_xticks(places, shown, parse_math=False, rotation=90 if is_crowded else 0)


def chance_text(chance: float, *, is_certain: bool) -> str:
    """Return five digits, which never pass a chance off as 0 or 1."""
    shown = Decimal(f"{chance:.5g}").unicode()
    return f"nearly {shown}" if shown in ("0", "1") and not is_certain else shown


def require_kind(value: object, kind: type, wanted: str) -> None:
    if not isinstance(value, kind):
        raise ParameterError(f"this plot needs {wanted}, not {brief(value)}")
