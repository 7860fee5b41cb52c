"""Boards of one or two blocks, whose matches are draws from an urn of red and black columns.

A block is given as (rows, columns), on a board of side n.
"""

from collections.abc import Sequence

from exactprob import limits
from exactprob.kernels.laws import Hypergeometric
from exactprob.kernels.products import Pair, Product
from exactprob.limits import Cost, capped
from exactprob.limits.units import ENTRY_BYTES, NUMBER
from exactprob.numbers.ratios import Ratio


def no_match(n: int, blocks: Sequence[tuple[int, int]]) -> Product | None:
    """Return the chance of no match for one block, or for two that take up a whole side.

    Then each row in a block must get a column of the other colour. That fixes how many of each
    colour those rows draw, and which of the rows get which.
    """
    if len(blocks) == 1:
        blocks = [*blocks, (0, n - blocks[0][1])]
    if sum(columns for _, columns in blocks) != n:
        blocks = [(columns, rows) for rows, columns in blocks]
    if not blocks or sum(columns for _, columns in blocks) != n:
        return None
    (red_rows, reds), (black_rows, blacks) = blocks
    if red_rows > blacks or black_rows > reds:
        return None
    rows = red_rows + black_rows
    if not black_rows and reds < red_rows:  # The board turned round has the shorter numbers.
        return no_match(n, [(reds, red_rows)])
    return Product(
        above=[_choose(blacks, red_rows), _choose(reds, black_rows)],
        below=[_choose(n, rows), _choose(rows, red_rows)],
    )


def _choose(n: int, k: int) -> Pair:
    return n - k + 1, k


def match_counts(n: int, blocks: Sequence[tuple[int, int]]) -> list[Ratio] | None:
    """Return the chances of 0, 1, ... matches for one block, or two that take up both sides.

    The first block's matches are hypergeometric. Its other columns then go to the second's rows,
    and the rest of those rows match.
    """
    if len(blocks) == 1:
        step, shift = 1, 0
    elif blocks and all(sum(side) == n for side in zip(*blocks, strict=True)):
        step, shift = 2, blocks[1][0] - blocks[0][1]
    else:
        return None
    law = Hypergeometric(n, *blocks[0])
    low, high = (step * k + shift for k in law.reach())
    limits.require(Cost(capped(high) * NUMBER, capped(high) * ENTRY_BYTES), "the distribution")
    counts = [(0, 1)] * (high + 1)
    counts[low::step] = law.masses()
    return counts
