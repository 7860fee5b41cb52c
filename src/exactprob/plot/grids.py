"""Tables and boards."""

from collections.abc import Iterable
from itertools import product

from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from exactprob.arith.parse import Number, read_count, require_numbers
from exactprob.errors import ParameterError, TooLargeError
from exactprob.limits import NUMBER, STEP, capped, require
from exactprob.pickles import public
from exactprob.plot import style
from exactprob.problems.fermat import BetaPrior, Fermat
from exactprob.problems.permutation import RookProblem

_LARGEST_BOARD = 2000
_LARGEST_RULED_BOARD = 60
_LARGEST_WRITTEN_TABLE = 20
_FONT_POINTS = 7.0


@public
def scores(
    target: int = 10, p: Number | BetaPrior = "1/2", *, draw: Number = 0, ax: Axes | None = None
) -> Axes:
    """Draw Fermat's chance at every score as a heat map, with the fractions that fit.

    ``p`` and ``draw`` are as in ``Fermat``, but a schedule or a symbol raises ParameterError.

    >>> from matplotlib.figure import Figure
    >>> scores(3, ax=Figure().add_subplot()).get_xlabel()
    "Fermat's wins"
    """
    size = read_count(target, "target", 1)
    if isinstance(p, Iterable) and not isinstance(p, str):
        raise ParameterError("p must be one chance or a BetaPrior: a schedule belongs to one score")
    require("the table of scores", capped(size) ** 2 * (50 * NUMBER + capped(size) * 10 * STEP))
    chance = p
    table = [[Fermat(a, b, size, chance, draw=draw) for a in range(size)] for b in range(size)]
    values = [list(map(float, row)) for row in table]
    ax = style.labelled_axes(ax, "Fermat's wins", "Pascal's wins", (6.4, 5.4))
    image = ax.imshow(values, origin="lower", cmap="cividis", vmin=0, vmax=1)
    ax.figure.colorbar(image, ax=ax, label="Fermat's chance to take the match")
    style.whole_ticks(ax.xaxis, ax.yaxis)
    cell_points = min(ax.bbox.width, ax.bbox.height) * 72 / ax.figure.dpi / size
    for a, b in product(range(size if size <= _LARGEST_WRITTEN_TABLE else 0), repeat=2):
        exact = table[b][a].probability()
        if (
            exact.is_Rational
            and exact.q < 10 ** int(cell_points / (0.66 * _FONT_POINTS))
            and cell_points > 2.4 * _FONT_POINTS
        ):
            ax.text(
                a,
                b,
                str(exact) if exact.q == 1 else rf"$\dfrac{{{exact.p}}}{{{exact.q}}}$",
                color="black" if values[b][a] > 0.55 else "white",
                fontsize=min(
                    13,
                    max(_FONT_POINTS, cell_points / 5.5),
                    cell_points / (0.66 * len(str(exact.q))),
                ),
                ha="center",
                va="center",
            )
    return ax


@public
def board(problem: RookProblem, *, ax: Axes | None = None) -> Axes:
    """Draw the forbidden squares of a ``LonelyCards``, a ``Matching`` or a ``Board``.

    Rows run down the side. More than 2,000 columns raise TooLargeError.

    >>> from matplotlib.figure import Figure
    >>> from exactprob import LonelyCards
    >>> board(LonelyCards(), ax=Figure().add_subplot()).get_ylabel()
    'place in the deal'
    """
    style.require_kind(problem, RookProblem, "a LonelyCards, a Matching or a Board")
    require_numbers("a plot", problem._sizes())
    side, dealt, is_match = problem._side(), problem._dealt(), problem._matcher()
    if side > _LARGEST_BOARD:
        raise TooLargeError(
            f"a board of more than {_LARGEST_BOARD:,} columns is too fine to draw; draw a "
            "smaller one"
        )
    ax = style.labelled_axes(ax, *problem._axis_names, (4.8, 4.8))
    if not dealt:
        return ax
    squares = [[is_match(row, column) for column in range(side)] for row in range(dealt)]
    ax.imshow(squares, cmap=ListedColormap(["#F2F2F2", style.BLUE]), vmin=0, vmax=1)
    if side <= _LARGEST_RULED_BOARD:
        ax.vlines(
            [x + 0.5 for x in range(side - 1)], -0.5, dealt - 0.5, color="white", linewidth=0.8
        )
        ax.hlines(
            [y + 0.5 for y in range(dealt - 1)], -0.5, side - 0.5, color="white", linewidth=0.8
        )
    style.whole_ticks(ax.xaxis, ax.yaxis)
    return ax
