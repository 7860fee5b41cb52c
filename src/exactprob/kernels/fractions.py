"""Rational functions of several variables, which python-flint lacks."""

from typing import Any

from flint import fmpq, fmpz, fmpz_mpoly


class RationalFunction:
    """A quotient of coprime polynomials, whose denominator has a positive leading coefficient."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: fmpz_mpoly, denominator: fmpz_mpoly) -> None:
        """Take polynomials that are already in that form."""
        self.numerator, self.denominator = numerator, denominator

    @classmethod
    def reduced(cls, numerator: fmpz_mpoly, denominator: fmpz_mpoly) -> "RationalFunction":
        common = numerator.gcd(denominator)
        if denominator.leading_coefficient() < 0:
            common = -common
        return cls(numerator / common, denominator / common)

    def _lifted(self, other: Any) -> "RationalFunction":
        if isinstance(other, int | fmpz | fmpq):
            constant = self.numerator.context().constant
            return RationalFunction(constant(other.numerator), constant(other.denominator))
        assert isinstance(other, RationalFunction)
        return other

    def __bool__(self) -> bool:
        return not self.numerator.is_zero()

    def __neg__(self) -> "RationalFunction":
        return RationalFunction(-self.numerator, self.denominator)

    def __add__(self, addend: Any) -> "RationalFunction":
        other = self._lifted(addend)
        if self.denominator.is_one() and other.denominator.is_one():
            return RationalFunction(self.numerator + other.numerator, self.denominator)
        # Only a factor that the denominators share can cancel.
        shared = self.denominator.gcd(other.denominator)
        mine, theirs = self.denominator / shared, other.denominator / shared
        total = self.numerator * theirs + other.numerator * mine
        common = total.gcd(shared)
        return RationalFunction(total / common, mine * (other.denominator / common))

    def __mul__(self, factor: Any) -> "RationalFunction":
        other = self._lifted(factor)
        first = self.numerator.gcd(other.denominator)
        second = other.numerator.gcd(self.denominator)
        return RationalFunction(
            (self.numerator / first) * (other.numerator / second),
            (self.denominator / second) * (other.denominator / first),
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
