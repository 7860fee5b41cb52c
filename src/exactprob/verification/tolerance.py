"""Floating-point formats, and how far from the truth a result may be."""

import math
import struct
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from flint import fmpq

from exactprob.arith.parse import read_choice, read_number
from exactprob.errors import ParameterError, brief


class FloatFormat(NamedTuple):
    name: str
    bits: int
    lowest_exponent: int
    """That of the smallest normal number."""

    default_rel: float
    rounding_rel: float
    """The largest relative error that is put down to rounding, and not to a bug."""

    round_trip_digits: int
    struct_code: str

    def holds(self, value: object, *, wholes: bool = False) -> bool:
        """Tell whether it holds each float in a case exactly; with ``wholes``, each int too."""
        if isinstance(value, tuple | list):
            return all(self.holds(item, wholes=wholes) for item in value)
        if isinstance(value, float) or (wholes and isinstance(value, int)):
            return self.nearest(float(value)) == value
        return True

    def spacing(self, value: float) -> float:
        exponent = max(math.frexp(value)[1] - 1, self.lowest_exponent)
        return math.ldexp(1, exponent + 1 - self.bits)

    def nearest(self, value: float) -> float:
        try:
            return float(struct.unpack(self.struct_code, struct.pack(self.struct_code, value))[0])
        except OverflowError:
            return math.copysign(math.inf, value)


FORMATS = {
    "float64": FloatFormat("float64", 53, -1022, 1e-9, 1e-5, 17, "<d"),
    "float32": FloatFormat("float32", 24, -126, 1e-4, 1e-2, 9, "<f"),
    "float16": FloatFormat("float16", 11, -14, 2e-2, 1e-1, 5, "<e"),
}


@dataclass(frozen=True)
class Tolerance:
    """A result passes if it is within any of the bounds that are given."""

    dtype: FloatFormat
    log: bool
    ulps: Fraction | None
    rel: Fraction | None
    abs: Fraction | None
    is_chosen: bool = False
    """Whether the user gave a bound, in which case nothing outside it is excused."""

    @classmethod
    def read(cls, dtype: Any, log: Any, ulps: Any, rel: Any, abs: Any) -> "Tolerance":
        name = (
            "float64"
            if dtype is float
            else getattr(dtype, "__name__", getattr(dtype, "name", dtype))
        )
        chosen = FORMATS[read_choice(name, "dtype", list(FORMATS))]
        if log not in (True, False):
            raise ParameterError(f"log must be True or False, not {brief(log)}")
        is_chosen = any(bound is not None for bound in (ulps, rel, abs))
        rel = rel if is_chosen else chosen.default_rel
        bounds = _bound(ulps, "ulps"), _bound(rel, "rel"), _bound(abs, "abs")
        return cls(chosen, bool(log), *bounds, is_chosen)

    def options(self) -> dict[str, Any]:
        """Return what ``read`` takes."""
        bounds = {"ulps": self.ulps, "rel": self.rel, "abs": self.abs}
        return {"dtype": self.dtype.name, "log": self.log, **bounds}

    def bounds(self) -> dict[str, float]:
        given = {"ulps": self.ulps, "rel": self.rel, "abs": self.abs}
        return {name: float(bound) for name, bound in given.items() if bound is not None}

    def allows(self, error: fmpq, size: fmpq, ulps: fmpq) -> bool:
        pairs = ((self.ulps, ulps, 1), (self.rel, error, size), (self.abs, error, 1))
        return any(
            bound is not None and found * bound.denominator <= scale * bound.numerator
            for bound, found, scale in pairs
        )

    def __str__(self) -> str:
        words = {"ulps": "{:g} ulps", "rel": "a relative {:g}", "abs": "an absolute {:g}"}
        bounds = " or ".join(words[name].format(bound) for name, bound in self.bounds().items())
        within = f"{bounds} in {self.dtype.name}"
        return f"{within}, on the log" if self.log else within


def _bound(value: Any, name: str) -> Fraction | None:
    if value is None:
        return None
    if type(value).__name__.startswith("float") and math.isfinite(value):
        value = repr(float(value))  # A machine epsilon has more digits than a typed number may.
    number = read_number(value, name)
    if not number.is_Rational or not 0 <= number.p <= number.q * 10**300:
        raise ParameterError(f"{name} must be a number from 0 to 1e300, not {brief(value)}")
    return Fraction(number.p, number.q)
