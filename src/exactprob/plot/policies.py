"""A game's best action in each state."""

from fractions import Fraction
from itertools import pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from exactprob.arith.outcomes import in_order
from exactprob.errors import ParameterError
from exactprob.markov.display import name_of
from exactprob.markov.game import Game
from exactprob.pickles import public
from exactprob.plot import style

_COLOURS = (
    style.BLUE,
    style.ORANGE,
    style.GREEN,
    style.VERMILION,
    style.PURPLE,
    style.SKY,
    style.BLACK,
)
_CELL = (-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)


@public
def policy(game: Game, *, ax: Axes | None = None) -> Axes:
    """Draw the best actions over the states with a choice that are numbers, or pairs of them.

    Over numbers, each best action is a mark. Over pairs, each state is a cell in its action's
    colour, and a tie has a colour of its own. A game with neither raises ParameterError.

    >>> def hit_or_stay(score):
    ...     return {"hit": {score + 2: 1}, "stay": {-score - 1: 1}} if 0 <= score < 7 else None
    >>> game = Game(0, hit_or_stay, lambda end: max(0, -end))
    >>> [label.get_text() for label in policy(game).get_yticklabels()]
    ['hit', 'stay']
    """
    style.require_kind(game, Game, "a Game")
    states, actions = game._model.states, game._model.labels
    choosing = [state for state, names in zip(states, actions, strict=True) if len(names) > 1]
    numbers = list(filter(_is_place, choosing))
    pairs = [x for x in choosing if type(x) is tuple and len(x) == 2 and all(map(_is_place, x))]
    if not numbers and not pairs:
        raise ParameterError(
            "no state with a choice is a number or a pair of numbers; draw game.best(state) over "
            "a slice of your own"
        )
    best = {state: game.best(state) for state in max(pairs, numbers, key=len)}
    return _cells(best, ax) if len(pairs) >= len(numbers) else _marks(best, ax)


def _is_place(value: Any) -> bool:
    return isinstance(value, int | float | Fraction) and -1e300 < value < 1e300


def _marks(best: dict[Any, tuple[Any, ...]], ax: Axes | None) -> Axes:
    actions = in_order(dict.fromkeys(action for tied in best.values() for action in tied))
    are_numbers = all(type(action) is not bool and _is_place(action) for action in actions)
    heights = {action: float(action) if are_numbers else i for i, action in enumerate(actions)}
    ax = style.labelled_axes(ax, "state", "best action", (6.4, 3.8 if len(actions) > 4 else 2.2))
    points = [(float(state), heights[action]) for state, tied in best.items() for action in tied]
    ax.plot(
        *zip(*points, strict=True), "o", color=style.BLUE, markersize=5 if len(best) < 60 else 3
    )
    if not are_numbers:
        ax.set_yticks(range(len(actions)), list(map(name_of, actions)), parse_math=False)
        ax.set_ylim(-0.6, len(actions) - 0.4)
    for axis, values in ((ax.xaxis, best), (ax.yaxis, actions)):
        if all(type(value) is int for value in values):
            style.whole_ticks(axis)
    return ax


def _cells(best: dict[Any, tuple[Any, ...]], ax: Axes | None) -> Axes:
    names = {state: " or ".join(map(name_of, in_order(tied))) for state, tied in best.items()}
    kinds = sorted(set(names.values()))
    ax = style.labelled_axes(ax, "first part of the state", "second part", (6.4, 4.8))
    columns = [sorted({float(state[i]) for state in best}) for i in (0, 1)]
    dx, dy = (min((b - a for a, b in pairwise(column)), default=1) for column in columns)
    corners = [[(float(x) + i * dx, float(y) + j * dy) for i, j in _CELL] for x, y in best]
    if len(kinds) <= len(_COLOURS):
        colours = dict(zip(kinds, _COLOURS, strict=False))
        cells = PolyCollection(corners, facecolors=[colours[name] for name in names.values()])
        handles = [Patch(color=colour) for colour in colours.values()]
        legend = ax.legend(
            handles,
            kinds,
            title="best action",
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
        )
        for entry in legend.get_texts():
            entry.set_parse_math(False)
    else:  # Too many to tell apart by colour, so they are shaded in their order.
        actions = in_order(dict.fromkeys(tied[0] for tied in best.values()))
        ranks = {action: rank for rank, action in enumerate(actions)}
        cells = PolyCollection(
            corners, array=[ranks[tied[0]] for tied in best.values()], cmap="cividis"
        )
        bar = ax.figure.colorbar(cells, ax=ax, label="best action")
        ticks = range(0, len(actions), 1 + len(actions) // 12)
        bar.set_ticks(ticks, labels=[name_of(actions[i]) for i in ticks], parse_math=False)
    cells.set(edgecolor="white" if max(map(len, columns)) < 60 else "face", linewidth=0.4)
    ax.add_collection(cells)
    ax.autoscale_view()
    if all(isinstance(x, int) and isinstance(y, int) for x, y in best):
        style.whole_ticks(ax.xaxis, ax.yaxis)
    return ax
