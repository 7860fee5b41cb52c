"""Binary splitting: sums and products in balanced trees, where large numbers meet last.

FLINT multiplies in nearly linear time, so each level of a tree costs about one product of the full
length. A running total would pass over the full length once for every term.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar, cast

from flint import fmpz, fmpz_poly

from exactprob.arith.real import Ratio, Whole

T = TypeVar("T")
# Python's own integers are faster than fmpz on runs of about this many small factors.
LEAF = 24
_BLOCK = 48


def fold(start: int, stop: int, leaf: Callable[[int, int], T], join: Callable[[T, T], T]) -> T:
    """Join ``leaf(low, high)`` over short runs that cover start..stop, keeping their order."""
    if stop - start <= LEAF:
        return leaf(start, stop)
    middle = (start + stop) // 2
    return join(fold(start, middle, leaf, join), fold(middle, stop, leaf, join))


def factorial(n: int) -> fmpz:
    return fmpz.fac_ui(n)  # type: ignore[arg-type]  # The stub wrongly asks for an fmpz.


def product(factors: Sequence[T]) -> T:
    """Multiply one or more integers or polynomials."""
    if len(factors) == 1:
        return factors[0]
    middle = len(factors) // 2
    left: Any = product(factors[:middle])
    return cast(T, left * product(factors[middle:]))


def hypergeometric_sum(count: int, ratio: Callable[[Any], tuple[Any, Any]]) -> fmpz:
    """Return 1 + t(0) + t(0) t(1) + ..., with ``count`` ratios t, times all their denominators.

    ``ratio(i)`` gives t(i) as a pair of polynomials in i. This is binary splitting: a run of terms
    is known by its product's numerator and denominator and its sum over that denominator, and the
    second of two runs counts times the product of the first.
    """

    def run(indices: Iterable[Any]) -> tuple[Any, Any, Any]:
        top, bottom, total = 1, 1, 0
        for numerator, denominator in map(ratio, indices):
            top *= numerator
            bottom *= denominator
            total = total * denominator + top
        return top, bottom, total

    # A block's three numbers are polynomials in its start, which FLINT evaluates faster than
    # Python can run the loop.
    block = run(fmpz_poly([step, 1]) for step in range(_BLOCK)) if count > _BLOCK**2 else None

    def split(low: int, high: int) -> tuple[fmpz, fmpz, fmpz]:
        if high - low <= _BLOCK:
            if block and high - low == _BLOCK:
                return block[0](low), block[1](low), block[2](low)
            top, bottom, total = run(range(low, high))
            return fmpz(top), fmpz(bottom), fmpz(total)
        middle = low + (high - low + _BLOCK) // (2 * _BLOCK) * _BLOCK
        left_top, left_bottom, left_total = split(low, middle)
        right_top, right_bottom, right_total = split(middle, high)
        return (
            left_top * right_top if high < count else right_top,  # Unused along the right edge.
            left_bottom * right_bottom,
            left_total * right_bottom + left_top * right_total,
        )

    _, bottom, total = split(0, count)
    return bottom + total


def homogeneous(coefficients: Sequence[Whole], x: Any, y: Any) -> Any:
    """Return the sum of c[j] x**(n - j) y**j over j = 0..n, in integers or balls."""
    if len(coefficients) == 1:
        return coefficients[0]
    middle = len(coefficients) // 2
    left, right = coefficients[:middle], coefficients[middle:]
    return homogeneous(left, x, y) * x ** len(right) + homogeneous(right, x, y) * y**middle


def over_power(numerator: Whole, base: int, exponent: int) -> Ratio:
    """Return numerator / base**exponent in lowest terms, without a gcd of the full length.

    If a higher power of the base shares no more with the numerator, then each prime of the base is
    used up in the numerator, and no power shares more.
    """
    if not numerator:
        return 0, 1
    numerator, tried = fmpz(numerator), min(exponent, 32)
    common = numerator.gcd(fmpz(base) ** tried)
    while tried < exponent:
        tried = min(exponent, 4 * tried)
        previous, common = common, numerator.gcd(fmpz(base) ** tried)
        if common == previous:
            break
    return int(numerator // common), int(fmpz(base) ** exponent // common)


def progression(start: int, step: int, count: int) -> fmpz:
    """Return start (start + step) (start + 2 step) ..., with ``count`` factors."""

    def leaf(low: int, high: int) -> fmpz:
        return fmpz(math.prod(range(start + low * step, start + high * step, step)))

    return fold(0, count, leaf, fmpz.__mul__) if step else fmpz(start) ** count
