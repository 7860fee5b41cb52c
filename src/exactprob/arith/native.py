"""Other libraries' numbers as Python's own."""

import math
import numbers
from decimal import Decimal
from fractions import Fraction
from typing import Any

from mpmath import libmp


def native(value: Any) -> Any:
    """Return NumPy's values and any library's fractions in Python's types; others as they are."""
    if type(value).__module__ == "numpy":
        value = value.tolist()
    if isinstance(value, int) or not isinstance(value, numbers.Rational):
        return value
    top, bottom = int(value.numerator), int(value.denominator)
    if isinstance(value, Fraction) and type(value.numerator) is int:
        return value  # To make it again would repeat its gcd.
    return top if bottom == 1 else Fraction(top, bottom)


def native_real(value: Any) -> int | float | Fraction | None:
    """Return a real number with its value unchanged, and None for anything else."""
    value = native(value)
    if isinstance(value, int | Fraction):
        return None if isinstance(value, bool) else value
    if not (isinstance(value, numbers.Real | Decimal) or getattr(value, "is_Number", False)):
        return None
    double = float(value)
    if not math.isfinite(double) or not double:
        return double
    ratio = libmp.to_rational(value._mpf_) if hasattr(value, "_mpf_") else value.as_integer_ratio()
    exact = Fraction(*map(int, ratio))
    return double if exact == double else exact
