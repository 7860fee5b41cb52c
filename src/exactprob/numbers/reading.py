"""Users' numbers on their way in: checked, and made exact."""

import math
import numbers
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import sympy
from mpmath import libmp

from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.numbers.balls import precision
from exactprob.numbers.evaluation import CannotEvaluateError, enclose
from exactprob.numbers.parsing import parse
from exactprob.numbers.ratios import reduced
from exactprob.numbers.writing import rational

Number: TypeAlias = int | float | Fraction | Decimal | str | sympy.Expr
Size: TypeAlias = int | sympy.Expr

_TYPED_DIGITS = 12
_TYPED_DIGITS_BY_WIDTH = {2: 3, 4: 6}  # NumPy's float16 and float32 hold fewer.


def read_number(value: Any, name: str) -> sympy.Expr:
    """Return a finite real number or expression, with no Float in it."""
    if isinstance(value, sympy.Expr) and not value.is_Matrix:
        return value if value.is_Rational else _read_expression(value, name)
    if isinstance(value, Fraction):
        return rational((int(value.numerator), int(value.denominator)))
    if isinstance(value, str):
        return _read_expression(parse(value, name), name)
    if not isinstance(value, bool):
        if isinstance(value, numbers.Rational):
            return rational(reduced(int(value.numerator), int(value.denominator)))
        if isinstance(value, Decimal):
            return _read_decimal_text(str(value), name)
        if isinstance(value, numbers.Real):
            return _read_float(value, name)
    raise ParameterError(
        f"{name} must be a number, a SymPy expression or text such as '3/5', "
        f"not the {type(value).__name__} {brief(value)}"
    )


def _read_decimal_text(text: str, name: str) -> sympy.Rational:
    if "nan" in text.lower() or "inf" in text.lower():
        raise ParameterError(f"{name} must be a finite number, not {text}")
    return parse(text, name)


def _read_float(value: Any, name: str) -> sympy.Rational:
    most = _TYPED_DIGITS_BY_WIDTH.get(getattr(value, "itemsize", 8), _TYPED_DIGITS)
    if hasattr(value, "_mpf_"):
        # str would round by a precision, and could make a long value look short.
        bits = max(53, getattr(value, "_prec", 53), int(value._mpf_[3]))
        is_double = bits == 53 and (not value or 1e-300 < abs(value) < 1e300)
        text = (
            repr(float(value)) if is_double else libmp.to_str(value._mpf_, libmp.prec_to_dps(bits))
        )
    else:
        text = repr(float(value)) if isinstance(value, float) else str(value)
    number = _read_decimal_text(text, name)
    if len(text.lower().partition("e")[0].replace(".", "").strip("-0")) <= most:
        return number
    near = Fraction(number.p, number.q).limit_denominator(10_000)
    guess = str(near) if math.isclose(near, float(value), rel_tol=10.0**-most) else text
    raise ParameterError(
        f"{name} is the float {text}, which has more than {most} significant digits and may be "
        f'a rounded value; write "{guess}" if you mean that, or Fraction({float(value)!r}) for the '
        "float's exact binary value"
    )


def _read_expression(value: sympy.Expr, name: str) -> sympy.Expr:
    if floats := value.atoms(sympy.Float):
        value = value.xreplace({number: _read_float(number, name) for number in floats})
    if value.is_Rational:
        return value
    # An integral or a sum may well have an infinite bound.
    infinities = () if value.has(sympy.Integral, sympy.Sum) else (sympy.oo, -sympy.oo)
    if (
        value.has(sympy.nan, sympy.zoo, sympy.AccumBounds, *infinities)
        or not value.is_commutative
        or value.is_extended_real is False
    ):
        raise ParameterError(f"{name} must be real and finite, not {brief(value)}")
    return value


def sign_of(value: sympy.Expr, name: str) -> int | None:
    """Return -1, 0 or 1, or None where the sign depends on a symbol."""
    if value.is_Rational:
        return int(value.p > 0) - int(value.p < 0)
    if value.free_symbols:
        return -1 if value.is_extended_negative else 1 if value.is_extended_positive else None
    try:
        for bits in (64, 1024, 16384):
            with precision(bits):
                ball = enclose(value)
                if ball > 0 or ball < 0:
                    return 1 if ball > 0 else -1
    except (CannotEvaluateError, TooLargeError):
        if value.is_extended_positive or value.is_extended_negative:
            return 1 if value.is_extended_positive else -1
    if sympy.simplify(value) == 0:
        return 0
    raise ParameterError(
        f"{name} cannot be checked, since the sign of {brief(value)} is unclear; simplify it first"
    )


def read_chance(value: Any, name: str) -> sympy.Expr:
    """Return a number from 0 to 1, or an expression that is not known to lie outside."""
    chance = read_number(value, name)
    if chance.is_Rational:
        if 0 <= chance.p <= chance.q:
            return chance
    else:
        signs = sign_of(chance, name), sign_of(1 - chance, name)
        if 0 in signs:
            return sympy.S.Zero if signs[0] == 0 else sympy.S.One
        if -1 not in signs:
            return chance
    raise ParameterError(
        f"{name} must be a chance from 0 to 1, such as 3/5 or 60%, not {brief(value)}"
    )


def read_size(value: Any, name: str, minimum: int = 0) -> Size:
    """Return an int, or an expression in symbols that may stand for one."""
    if type(value) is int and value >= minimum:
        return value
    size = read_number(value, name)
    if size.is_Integer and size.p >= minimum:
        return int(size.p)
    if size.free_symbols and size.is_integer is not False and not (size - minimum).is_negative:
        return size
    raise ParameterError(f"{name} must be a whole number, {minimum} or more, not {brief(value)}")


def read_count(value: Any, name: str, minimum: int = 0) -> int:
    """Return an int, where a symbol will not do."""
    count = read_size(value, name, minimum)
    if not isinstance(count, int):
        raise ParameterError(f"{name} must be a whole number, not the symbolic {brief(value)}")
    return count


def read_choice(value: object, name: str, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ParameterError(f"{name} must be one of {listed}, not {brief(value)}")
    return value
