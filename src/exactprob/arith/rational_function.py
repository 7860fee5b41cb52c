"""Rational functions of several variables, which python-flint lacks.

Both parts are kept coprime, so only a factor across the two operands can cancel. The gcds are taken
there, before multiplying, on polynomials that are shorter than the result.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from flint import fmpq, fmpz, fmpz_mpoly

from exactprob.limits import STEP, Cost, capped, require

_UNCHECKED_PAIRS = 10_000
_UNCHECKED_DEGREE = 100_000
_BYTES_PER_POWER = 40
_BYTES_PER_TERM = 500  # With the copies that a gcd makes.


class Element(Protocol):
    """A member of an exact field: an fmpq or a RationalFunction. Equal members compare equal."""

    @property
    def numerator(self) -> Any: ...
    @property
    def denominator(self) -> Any: ...
    def __neg__(self) -> "Element": ...
    def __add__(self, other: Any, /) -> "Element": ...
    def __radd__(self, other: Any, /) -> "Element": ...
    def __sub__(self, other: Any, /) -> "Element": ...
    def __rsub__(self, other: Any, /) -> "Element": ...
    def __mul__(self, other: Any, /) -> "Element": ...
    def __rmul__(self, other: Any, /) -> "Element": ...
    def __truediv__(self, other: Any, /) -> "Element": ...
    def __rtruediv__(self, other: Any, /) -> "Element": ...
    def __pow__(self, exponent: int, /) -> "Element": ...
    def height_bits(self) -> int: ...


def product_size(factors: Sequence[Any], power: int = 1) -> tuple[float, float]:
    """Bound the number of terms, and the bits in each, of a power of a product of polynomials."""
    times = capped(power)
    if not isinstance(factors[0], fmpz_mpoly):
        return 1, times * sum(factor.bit_length() for factor in factors)
    degrees = [
        sum(map(int, column)) for column in zip(*(f.degrees() for f in factors), strict=True)
    ]
    degrees = [degree * power for degree in degrees if degree > 0]
    total = power * sum(max(0, int(factor.total_degree())) for factor in factors)
    terms = min(math.prod(d + 1 for d in degrees), math.comb(total + len(degrees), len(degrees)))
    bits = sum(int(sum(map(abs, factor.coeffs()))).bit_length() for factor in factors)
    return capped(terms), 64 + times * bits


def _times(first: fmpz_mpoly, second: fmpz_mpoly) -> fmpz_mpoly:
    """Multiply, if there is room: with many symbols, each product can double the terms."""
    pairs = len(first) * len(second)
    if pairs > _UNCHECKED_PAIRS:
        degrees = zip(first.degrees(), second.degrees(), strict=True)
        terms = min(pairs, math.prod(int(mine + theirs) + 1 for mine, theirs in degrees))
        bits = sum(part.coefficient(len(part) // 2).bit_length() for part in (first, second))
        require("the formula, multiplied out,", memory=terms * (_BYTES_PER_TERM + bits / 2))
    return first * second


def _gcd(first: fmpz_mpoly, second: fmpz_mpoly) -> fmpz_mpoly:
    """Take the gcd, if there is room: FLINT writes out each power between those that occur."""
    if len(first) > 1 and len(second) > 1:
        degree = max(first.total_degree(), second.total_degree())
        if degree > _UNCHECKED_DEGREE:
            powers = capped(max(map(_written_powers, _columns(first), _columns(second))))
            cost = Cost(powers * STEP, powers * _BYTES_PER_POWER)
            require("cancelling such high powers", *cost)
    return first.gcd(second)


def _columns(polynomial: fmpz_mpoly) -> Iterator[list[int]]:
    """Yield each variable's powers, less the lowest."""
    for column in zip(*polynomial.monoms(), strict=True):
        lowest = min(column)
        yield [int(power - lowest) for power in column]


def _written_powers(first: list[int], second: list[int]) -> int:
    return max(*first, *second) // (math.gcd(*first, *second) or 1)


class RationalFunction:
    """A quotient of coprime polynomials, whose denominator has a positive leading coefficient."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: fmpz_mpoly, denominator: fmpz_mpoly) -> None:
        """Take polynomials that are already in that form."""
        self.numerator, self.denominator = numerator, denominator

    @classmethod
    def reduced(cls, numerator: fmpz_mpoly, denominator: fmpz_mpoly) -> "RationalFunction":
        common = _gcd(numerator, denominator)
        if denominator.leading_coefficient() < 0:
            common = -common
        return cls(numerator / common, denominator / common)

    def _lifted(self, other: Any) -> "RationalFunction":
        if isinstance(other, int | fmpz | fmpq):
            constant = self.numerator.context().constant
            return RationalFunction(constant(other.numerator), constant(other.denominator))
        assert isinstance(other, RationalFunction)
        return other

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, int | fmpz | fmpq | RationalFunction):
            return NotImplemented
        return bool(self.numerator == other.numerator and self.denominator == other.denominator)

    def __hash__(self) -> int:
        parts = self.numerator, self.denominator
        if all(part.is_constant() for part in parts):
            return hash(fmpq(*(part.leading_coefficient() for part in parts)))
        return hash(tuple(tuple(part.terms()) for part in parts))

    def __bool__(self) -> bool:
        return not self.numerator.is_zero()

    def __neg__(self) -> "RationalFunction":
        return RationalFunction(-self.numerator, self.denominator)

    def __add__(self, addend: Any) -> "RationalFunction":
        other = self._lifted(addend)
        if self.denominator.is_one() and other.denominator.is_one():
            return RationalFunction(self.numerator + other.numerator, self.denominator)
        # Only a factor that the denominators share can cancel.
        shared = _gcd(self.denominator, other.denominator)
        mine, theirs = self.denominator / shared, other.denominator / shared
        total = _times(self.numerator, theirs) + _times(other.numerator, mine)
        common = _gcd(total, shared)
        return RationalFunction(total / common, _times(mine, other.denominator / common))

    def __mul__(self, factor: Any) -> "RationalFunction":
        other = self._lifted(factor)
        first = _gcd(self.numerator, other.denominator)
        second = _gcd(other.numerator, self.denominator)
        return RationalFunction(
            _times(self.numerator / first, other.numerator / second),
            _times(self.denominator / second, other.denominator / first),
        )

    __radd__ = __add__
    __rmul__ = __mul__

    def __sub__(self, other: Any) -> "RationalFunction":
        return self + -self._lifted(other)

    def __rsub__(self, other: Any) -> "RationalFunction":
        return -self + self._lifted(other)

    def __pow__(self, exponent: int) -> "RationalFunction":
        top, bottom = self.numerator, self.denominator
        if exponent < 0:
            if not self:
                raise ZeroDivisionError
            top, bottom = (bottom, top) if top.leading_coefficient() > 0 else (-bottom, -top)
        return RationalFunction(top ** abs(exponent), bottom ** abs(exponent))

    def __truediv__(self, other: Any) -> "RationalFunction":
        return self * self._lifted(other) ** -1

    def __rtruediv__(self, other: Any) -> "RationalFunction":
        return self**-1 * self._lifted(other)

    def height_bits(self) -> int:
        """Return about how many bits it takes up, as ``fmpq.height_bits`` does for a number."""
        return sum(
            len(part) * (64 + part.coefficient(len(part) // 2).bit_length())
            for part in (self.numerator, self.denominator)
            if not part.is_zero()
        )
