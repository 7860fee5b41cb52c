"""The multivariate hypergeometric law: every hand from an urn, and the ways to deal it."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from flint import fmpz_poly

from exactprob.limits import ENTRY_BYTES, NUMBER, STEP, capped, multiplication, require

_POINTER_BYTES = 8


def hands(labels: Sequence[Any], counts: Sequence[int], size: int) -> dict[tuple[Any, ...], int]:
    """Return {hand: ways}, with each hand's labels in the order given.

    A hand is one from the first half of the labels joined to one from the second. Only sizes that
    the other half can make up are asked for, so no work goes into hands that come to nothing.
    """
    _require_room(counts, size)
    before = list(accumulate(counts, initial=0))

    @cache
    def dealt(low: int, high: int, taken: int) -> list[tuple[tuple[Any, ...], int]]:
        if taken == 0:
            return [((), 1)]
        if taken == 1:
            return [((labels[i],), counts[i]) for i in range(low, high)]
        if high - low == 1:
            return [((labels[low],) * taken, math.comb(counts[low], taken))]
        middle = (low + high) // 2
        most = min(taken, before[middle] - before[low])
        least = max(0, taken - (before[high] - before[middle]))
        return [
            (first + second, ways * other_ways)
            for share in range(most, least - 1, -1)
            for first, ways in dealt(low, middle, share)
            for second, other_ways in dealt(middle, high, taken - share)
        ]

    try:
        return dict(dealt(0, len(labels), size))
    finally:
        dealt.cache_clear()  # It refers to itself, so it would linger.


def _require_room(counts: Sequence[int], size: int) -> None:
    """Count the hands, as a coefficient of the product of each label's 1 + x + ... + x**count.

    The coefficients rise to the middle and are the same from either end. So each one on the way is
    a lower bound, and too many hands are refused long before they are all counted.
    """
    total = sum(counts)
    fewer = min(size, total - size)
    bits = capped(fewer) * math.log2(total + 1)
    length = capped(size)

    def require_hands(number: float) -> None:
        seconds = 2 * NUMBER + length * STEP / 2 + multiplication(bits)
        memory = 3 * ENTRY_BYTES + 2 * length * _POINTER_BYTES + bits / 4
        require("dealing every hand", number * seconds, number * memory)

    # The commonest label makes up whatever the others leave, so it needs no polynomial.
    *others, commonest = sorted(counts) or [0]
    require_hands(capped(min(fewer, total - commonest) + 1))
    ways, checked_bits = fmpz_poly([1]), 1
    for count in others:
        ways = ways.mul_low(fmpz_poly([1] * (min(count, fewer) + 1)), fewer + 1)
        if ways.height_bits() > checked_bits:
            checked_bits = ways.height_bits()
            require_hands(capped(2 ** (checked_bits - 1)))
    require_hands(capped(sum(map(int, ways.coeffs()[max(0, fewer - commonest) :]))))
