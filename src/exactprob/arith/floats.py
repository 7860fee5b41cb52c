"""The fraction that a float stands for, and numbers that keep to it in the user's own code."""

import math
import numbers
import operator
import threading
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, cast

_LARGEST_DENOMINATOR = 10**6
_ROUNDINGS = 8  # Of a number near 1, which allows for 1 - 0.999 and for a spreadsheet's 15 digits.
# Some fraction is near any float. This is about the chance to be as near by accident.
_ACCIDENT = Fraction(1, 4000)
_LONGEST_BITS = 4000  # A longer fraction gives way to its float.
TYPED_DIGITS = {53: 12, 24: 6, 11: 3}
"""By the bits of a format, the most digits that are taken as typed."""


def significant_digits(text: str) -> int:
    return len(text.lower().partition("e")[0].replace(".", "").strip("-0"))


def simple_fraction(value: Fraction, bits: int = 53) -> Fraction | None:
    """Return the fraction that is within rounding of a float, if one is. It is never 0.

    Any fraction that near is a convergent of the float's continued fraction, by Legendre.
    """
    rounding = abs(value) / 2**bits
    slack = _ROUNDINGS * max(rounding, Fraction(1, 2**bits))
    (top, last_top), (bottom, last_bottom) = (1, 0), (0, 1)
    rest, divisor = value.as_integer_ratio()
    while divisor:
        quotient, rest, divisor = rest // divisor, divisor, rest % divisor
        top, last_top = quotient * top + last_top, top
        bottom, last_bottom = quotient * bottom + last_bottom, bottom
        if bottom > _LARGEST_DENOMINATOR:
            break
        error = max(abs(value - Fraction(top, bottom)), rounding)
        if top and error <= slack and error * bottom**2 <= _ACCIDENT:
            return Fraction(top, bottom)
    return None


@lru_cache(maxsize=4096)
def meant(value: float) -> Fraction | None:
    """Return the decimal that was typed, or else a simple fraction within rounding, or None."""
    if not math.isfinite(value):
        return None
    if significant_digits(text := repr(value)) <= TYPED_DIGITS[53]:
        return Fraction(text)
    return simple_fraction(Fraction(value))


def cleaned(value: float) -> float:
    """Return 0.3 for 0.1 + 0.2."""
    fraction = meant(value)
    return value if fraction is None else float(fraction)


class MeantFloat(float):
    """A float that compares and computes as the fraction that it stands for."""

    __slots__ = ("fraction",)
    __array_priority__ = 1  # NumPy's numbers then leave a sum to it.
    fraction: Fraction

    def __hash__(self) -> int:
        lookups.hashed += 1
        return float.__hash__(self)  # It is still found where the user has it as a key.

    @property
    def numerator(self) -> int:
        return self.fraction.numerator

    @property
    def denominator(self) -> int:
        return self.fraction.denominator

    def __repr__(self) -> str:
        return repr(float(self.fraction))

    def __reduce__(self) -> tuple[Any, ...]:
        return float, (float(self),)


numbers.Rational.register(MeantFloat)  # So that a Fraction on its left compares it as one.


def meant_float(value: float, fraction: Fraction | None = None) -> float:
    """Return a MeantFloat, unless the float stands for no fraction."""
    if type(value) is MeantFloat or (fraction is None and (fraction := meant(value)) is None):
        return value
    made = MeantFloat(value)
    made.fraction = fraction
    return made


class MeantFraction(Fraction):
    """A Fraction that takes a float beside it for the fraction which that stands for."""

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        lookups.hashed += 1
        return Fraction.__hash__(self)

    def __repr__(self) -> str:
        return repr(Fraction(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return Fraction, self.as_integer_ratio()


class _Lookups(threading.local):
    """Counts that tell whether a set or a dict was asked for such a number, and held it."""

    hashed = matched = 0


lookups = _Lookups()


def _exact(value: object) -> int | Fraction | None:
    if type(value) in (int, bool, Fraction):
        return cast(int | Fraction, value)
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Decimal) and value.is_finite():
        return Fraction(value)
    return meant(float(value)) if isinstance(value, float) else None


def _method(parent: type, name: str, operation: Callable[..., Any], step: int = 1) -> Any:
    """Return the method that works in fractions if it can. A ``step`` of -1 swaps the operands."""
    inherited = getattr(parent, name)

    def method(*operands: Any) -> Any:
        exact = [x.fraction if type(x) is MeantFloat else _exact(x) for x in operands]
        if any(value is None for value in exact):
            result = inherited(*operands)
            return meant_float(result) if type(result) is float else result
        result = operation(*exact[::step])
        if type(result) is not Fraction:
            lookups.matched += result is True and operation is operator.eq
            return result
        if not any(isinstance(value, float) for value in operands):
            return MeantFraction(result)
        is_long = result.denominator.bit_length() > _LONGEST_BITS
        return float(result) if is_long else meant_float(float(result), result)

    return method


def _add_methods(kind: Any, parent: Any) -> None:
    alone = [
        getattr(operator, x) for x in ("eq", "ne", "lt", "le", "gt", "ge", "neg", "pos", "abs")
    ]
    for operation in (*alone, int, round, math.floor, math.ceil, math.trunc):
        name = f"__{operation.__name__}__"
        if hasattr(parent, name):
            setattr(kind, name, _method(parent, name, operation))
    for name in ("add", "sub", "mul", "truediv", "floordiv", "mod"):
        for special, step in ((f"__{name}__", 1), (f"__r{name}__", -1)):
            setattr(kind, special, _method(parent, special, getattr(operator, name), step))

    def power(self: Any, exponent: Any) -> Any:
        is_short = type(exponent) is int and (parent is Fraction or abs(exponent) <= 64)
        return (exact_power if is_short else parent.__pow__)(self, exponent)

    kind.__divmod__ = lambda self, other: (self // other, self % other)
    exact_power = _method(parent, "__pow__", operator.pow)
    kind.__pow__ = power


_add_methods(MeantFloat, float)
_add_methods(MeantFraction, Fraction)
