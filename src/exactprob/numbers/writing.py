"""Results on their way out, as SymPy numbers."""

import operator
from collections.abc import Callable
from typing import Any

import sympy
from flint import arb, fmpq
from mpmath import libmp

from exactprob.numbers.balls import Real, exactly, precision
from exactprob.numbers.ratios import Ratio, Whole, abbreviated, integer_text, ratio_of, ratio_text
from exactprob.numbers.rounding import binary_parts, nearest_double, round_to_digits, stays_near

SHOWN_DIGITS = 60

_LONG = 10**SHOWN_DIGITS
_ALWAYS_PRINTABLE_DIGITS = 640  # The lowest value to which the interpreter's limit can be set.
_DIGITS_BESIDE_A_DECIMAL = 44
_DECIMAL_DIGITS = 15


def short_text(value: Whole, max_digits: int = SHOWN_DIGITS) -> str:
    head, omitted, tail = abbreviated(value, max_digits)
    return f"{head}...({omitted:,} digits omitted)...{tail}" if omitted else head


def short_tex(value: Whole, max_digits: int = SHOWN_DIGITS) -> str:
    head, omitted, tail = abbreviated(value, max_digits)
    if not omitted:
        return head
    return rf"{head}\ldots\text{{({omitted:,} digits omitted)}}\ldots{tail}"


def _printable(name: str, in_flint: Callable[[fmpq, fmpq], fmpq] | None = None) -> Any:
    """Return SymPy's method of this name, with a result that can be printed too."""

    def method(self: Any, *others: Any) -> Any:
        if in_flint and self and isinstance(others[0], int | sympy.Rational) and others[0]:
            other = fmpq(int(others[0].numerator), int(others[0].denominator))
            return from_fmpq(in_flint(fmpq(self.p, self.q), other))  # Python's gcd takes minutes.
        value = getattr(super(_Long, self), name)(*others)
        return rational((value.p, value.q)) if isinstance(value, sympy.Rational) else value

    return method


class RightDigits:
    """Mixin for a fraction. SymPy rounds to binary first, and can then print a wrong last digit."""

    __slots__ = ()

    def evalf(self: Any, n: Any = 15, *args: Any, **options: Any) -> Any:
        if type(n) is int and n > 0 and not args and not options:
            return decimal_float(exactly((self.p, self.q)), n)
        return sympy.Rational.evalf(self, n, *args, **options)

    n = evalf

    def __float__(self: Any) -> float:
        return nearest_double((self.p, self.q))


class _Long(RightDigits):
    """A number that can be printed however long it is: whole by str, abbreviated in Jupyter."""

    __slots__ = ()

    __add__ = _printable("__add__", operator.add)
    __radd__ = _printable("__radd__", operator.add)
    __sub__ = _printable("__sub__", operator.sub)
    __rsub__ = _printable("__rsub__", lambda mine, other: other - mine)
    __mul__ = _printable("__mul__", operator.mul)
    __rmul__ = _printable("__rmul__", operator.mul)
    __truediv__ = _printable("__truediv__", operator.truediv)
    __rtruediv__ = _printable("__rtruediv__", lambda mine, other: other / mine)
    __floordiv__ = _printable("__floordiv__")
    __mod__ = _printable("__mod__")
    __rmod__ = _printable("__rmod__")
    __neg__ = _printable("__neg__")
    __abs__ = _printable("__abs__")
    _eval_power = _printable("_eval_power")

    def as_numer_denom(self: Any) -> tuple[sympy.Rational, sympy.Rational]:
        return rational((self.p, 1)), rational((self.q, 1))

    def _sympystr(self: Any, printer: Any) -> str:
        return ratio_text((self.p, self.q))

    def _sympyrepr(self: Any, printer: Any) -> str:
        parts = (self.p,) if self.q == 1 else (self.p, self.q)
        return f"{type(self).__name__}({', '.join(map(integer_text, parts))})"

    def _pretty(self: Any, printer: Any) -> Any:
        return printer.emptyPrinter(self._short_text(_ALWAYS_PRINTABLE_DIGITS))

    def _latex(self, printer: Any) -> str:
        return self._short_tex(_ALWAYS_PRINTABLE_DIGITS if self._fits() else SHOWN_DIGITS)

    def _fits(self: Any) -> bool:
        return bool(max(abs(self.p), self.q) < 10**_ALWAYS_PRINTABLE_DIGITS)

    def _short_text(self: Any, digits: int) -> str:
        return "/".join(short_text(part, digits) for part in (self.p, self.q)).removesuffix("/1")

    def _short_tex(self: Any, digits: int) -> str:
        top, bottom = (short_tex(part, digits) for part in (abs(self.p), self.q))
        size = top if self.q == 1 else rf"\frac{{{top}}}{{{bottom}}}"
        return f"- {size}" if self.p < 0 else size

    def _decimal(self: Any) -> str:
        return round_to_digits(exactly((self.p, self.q)), _DECIMAL_DIGITS).text()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(f"{self._short_text(SHOWN_DIGITS)} ~ {self._decimal()}")

    def _repr_latex_(self) -> str:
        mantissa, _, power = self._decimal().partition("e")
        decimal = rf"{mantissa} \times 10^{{{power}}}" if power else mantissa
        return rf"$\displaystyle {self._short_tex(_DIGITS_BESIDE_A_DECIMAL)} \approx {decimal}$"

    def __reduce_ex__(self: Any, protocol: object) -> tuple[object, ...]:
        # SymPy's own way would repeat the gcd, for minutes.
        return rational, ((self.p, self.q),)


# These have their parents' names because SymPy hashes and orders by class name.
class Rational(_Long, sympy.Rational):
    __slots__ = ()


class Integer(_Long, sympy.Integer):
    __slots__ = ()


def rational(ratio: Ratio) -> sympy.Rational:
    numerator, denominator = ratio
    if -_LONG < numerator < _LONG and denominator < _LONG:
        return sympy.Rational.from_coprime_ints(numerator, denominator)
    if denominator == 1:
        return Integer(numerator)
    return Rational.from_coprime_ints(numerator, denominator)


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
