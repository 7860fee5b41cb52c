"""Permanents by Glynn's formula, for boards that have no structure to use.

Give each column a sign, and multiply the rows' signed sums and the signs. Averaged over all choices
of signs, each product cancels unless it takes every column once, which leaves the permanent.
"""

import math
from collections.abc import Collection, Sequence

from exactprob.limits import STEP, Cost, capped
from exactprob.progress import Progress

_INNER_COLUMNS = 12


def cost(side: int, *, with_rooks: bool) -> Cost:
    factors = 2 ** min(capped(side) - 1, 200) * capped(side)
    return Cost(STEP * (100 + factors * (1.6 if with_rooks else 0.5)))


def permanent(side: int, rows: Sequence[Collection[int]], x: int) -> int:
    """Return the permanent of the square with 1 + x on the listed squares and 1 elsewhere."""
    if side == 0:
        return 1
    # Each column gets a sign. A row's sum then depends on the total of the signs, and on their
    # total over its listed squares. Those totals are kept as the bytes of one integer.
    columns = [sum(1 << 8 * i for i, row in enumerate(rows) if j in row) for j in range(side)]
    middle = int.from_bytes(bytes([side] * side), "little")
    inner = _signed_sums(columns[1 : _INNER_COLUMNS + 1], 0)
    outer = _signed_sums(columns[_INNER_COLUMNS + 1 :], middle + columns[0])
    total = 0
    with Progress("the permanent", "parts", sum(map(len, outer))) as progress:
        for outer_minuses, starts in enumerate(outer):
            for start in starts:
                for minuses, shifts in enumerate(inner, outer_minuses):
                    row_sum = [
                        side - 2 * minuses + x * listed for listed in range(-side, side + 1)
                    ].__getitem__
                    total += (-1) ** minuses * sum(
                        math.prod(map(row_sum, (start + shift).to_bytes(side, "little")))
                        for shift in shifts
                    )
                progress.advance()
    return total >> side - 1


def _signed_sums(columns: Sequence[int], start: int) -> list[list[int]]:
    """Return the sums under every choice of signs, grouped by the number of minuses."""
    groups = [[start]]
    for column in columns:
        groups = [
            [value + column for value in same] + [value - column for value in fewer]
            for same, fewer in zip([*groups, []], [[], *groups], strict=True)
        ]
    return groups


def rook_numbers(side: int, rows: Sequence[Collection[int]]) -> list[int]:
    """Read them off the permanent, the sum of r[j] (side - j)! x**j, at a large power of two."""
    bits = math.factorial(side).bit_length() + side
    packed, mask = permanent(side, rows, 1 << bits), (1 << bits) - 1
    return [(packed >> bits * j & mask) // math.factorial(side - j) for j in range(side + 1)]
