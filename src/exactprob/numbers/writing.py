"""Results on their way out, as SymPy numbers."""

from typing import Any

import sympy
from flint import arb, fmpq
from mpmath import libmp

from exactprob.numbers.balls import Real, precision
from exactprob.numbers.ratios import Ratio, Whole, abbreviated, ratio_of, ratio_text
from exactprob.numbers.rounding import binary_parts, round_to_digits, stays_near

SHOWN_DIGITS = 60

# 640 digits: the lowest value to which the interpreter's digit limit can be set.
_ALWAYS_PRINTABLE_BITS = 2120


def short_text(value: Whole, max_digits: int = SHOWN_DIGITS) -> str:
    head, omitted, tail = abbreviated(value, max_digits)
    return f"{head}...({omitted:,} digits omitted)...{tail}" if omitted else head


def short_tex(value: Whole, max_digits: int = SHOWN_DIGITS) -> str:
    head, omitted, tail = abbreviated(value, max_digits)
    if not omitted:
        return head
    return rf"{head}\ldots\text{{({omitted:,} digits omitted)}}\ldots{tail}"


class Rational(sympy.Rational):
    """A Rational that can be printed however long it is: whole by str, abbreviated in Jupyter.

    It has its parent's name because SymPy hashes and orders by class name.
    """

    __slots__ = ()

    def _sympystr(self, printer: Any) -> str:
        return ratio_text((self.p, self.q))

    def _latex(self, printer: Any) -> str:
        return (
            "- " * bool(self.p < 0) + rf"\frac{{{short_tex(abs(self.p))}}}{{{short_tex(self.q)}}}"
        )

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(f"{short_text(self.p)}/{short_text(self.q)}")

    def __float__(self) -> float:
        return float(self.p / self.q)

    def __reduce_ex__(self, protocol: object) -> tuple[object, ...]:
        # SymPy's own way would repeat the gcd, for minutes.
        return rational, ((self.p, self.q),)


def rational(ratio: Ratio) -> sympy.Rational:
    numerator, denominator = ratio
    is_long = max(numerator.bit_length(), denominator.bit_length()) > _ALWAYS_PRINTABLE_BITS
    return (Rational if is_long else sympy.Rational).from_coprime_ints(numerator, denominator)


def from_fmpq(value: fmpq) -> sympy.Rational:
    return rational(ratio_of(value))


def binary_float(parts: tuple[int, int], bits: int) -> sympy.Float:
    """Return mantissa * 2**exponent, rounded to a Float of this precision."""
    return sympy.Float._new(libmp.from_man_exp(*parts, bits, "n"), bits, zero=False)


def decimal_float(real: Real, digits: int) -> sympy.Float:
    """Return a Float that prints as the correctly rounded decimal of this many digits."""
    rounded = round_to_digits(real, digits)
    bits = libmp.dps_to_prec(digits)
    with precision(bits + rounded.exponent.bit_length() + 64):
        nearest = binary_float(binary_parts(rounded.ball), bits)
        negative, mantissa, exponent, _ = nearest._mpf_
        held = arb((int(-mantissa if negative else mantissa), int(exponent)))
        if stays_near(held, rounded):
            return nearest
        # Rounding to binary and then to decimal could change the last digit.
        return binary_float(binary_parts(rounded.mantissa * arb(10) ** rounded.exponent), bits)
