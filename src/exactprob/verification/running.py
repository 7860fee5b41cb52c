"""One call of a solver, with whatever it does turned into a plain result."""

import math
import numbers
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from mpmath import libmp

from exactprob.errors import brief

_LONGEST_NOTE = 200


class Result(NamedTuple):
    value: Any
    """An int, a float or a Fraction, or None."""

    failure: str | None = None
    """The status, if there is no number to measure."""

    note: str = ""


def call(solver: Callable[..., Any], inputs: tuple[Any, ...]) -> Result:
    try:
        return result_of(solver(*_copy(inputs)))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A solver's sys.exit is its failure too.
        message = " ".join(str(error).split())[:_LONGEST_NOTE]
        return Result(None, "raised", f"{type(error).__name__}: {message}".removesuffix(": "))


def _copy(value: Any) -> Any:
    """Keep a solver that changes a list from changing the case."""
    return type(value)(map(_copy, value)) if type(value) in (tuple, list) else value


def result_of(returned: Any) -> Result:
    value = returned if type(returned) in (float, int) else _plain_number(returned)
    if value is None:
        return Result(None, "nan", f"returned {brief(returned)}, which is not a real number")
    return Result(value, "nan" if value != value else None)


def _plain_number(value: Any) -> int | float | Fraction | None:
    if getattr(value, "size", None) == 1 and hasattr(value, "reshape"):
        value = value.reshape(-1)[0]
    if isinstance(value, bool):
        return None
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if not (isinstance(value, numbers.Real | Decimal) or getattr(value, "is_Number", False)):
        return None
    double = float(value)
    if not math.isfinite(double) or not double:
        return double
    ratio = libmp.to_rational(value._mpf_) if hasattr(value, "_mpf_") else value.as_integer_ratio()
    exact = Fraction(*map(int, ratio))
    return double if exact == double else exact
