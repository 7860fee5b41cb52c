"""Outcomes as plain Python values, and as numbers where a question needs that."""

import math
import numbers
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from copy import copy
from dataclasses import fields, is_dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any, TypeVar

import sympy
from sympy.core.sympify import converter

from exactprob.arith.floats import MeantFloat, MeantFraction, cleaned, lookups, meant, meant_float
from exactprob.arith.native import native
from exactprob.arith.parse import read_number
from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.limits import ENTRY_BYTES, NUMBER, require

T = TypeVar("T")
_MOST_LAZY_ITEMS = 2_000_000
_RESIDUE, _RESIDUE_UNIT = 1e-13, 2.0**-60  # What a subtraction leaves is tiny, and has few bits.
PLAIN_TYPES = frozenset({int, str, bool, type(None)})
converter[MeantFloat] = lambda number: sympy.Rational(number.numerator, number.denominator)


def plain(outcome: Any) -> Any:
    """Return other libraries' numbers as Python's, so that equal outcomes hash alike.

    A float that is within rounding of a simple fraction becomes the float nearest to that.
    """
    return outcome if type(outcome) in PLAIN_TYPES else _converted(outcome, _cleaned)


def handed(outcome: Any) -> Any:
    """Return an outcome for the user's own function, in which 3/10 <= 0.3 and 0.1 + 0.2 == 0.3."""
    return outcome if type(outcome) in PLAIN_TYPES else _converted(outcome, _handed_number)


def called(function: Callable[[Any], T], outcome: Any) -> T:
    """Call the user's function on an outcome, so that 3/10 is found in {0.3} too.

    No number hashes as both 3/10 and 0.3, so a look-up that misses is tried again with the other.
    """
    hashed, matched = lookups.hashed, lookups.matched
    try:
        result = function(handed(outcome))
    except KeyError:
        if lookups.hashed == hashed:
            raise
        return function(_converted(outcome, _as_other_kind))
    if lookups.hashed == hashed:
        return result
    first, matched = lookups.matched - matched, lookups.matched
    with suppress(KeyError):
        second = function(_converted(outcome, _as_other_kind))
        return second if lookups.matched - matched > first else result
    return result


def _as_other_kind(number: float | Fraction) -> float | Fraction:
    if isinstance(number, Fraction):
        return meant_float(float(number), Fraction(number)) if abs(number) < 2**1000 else number
    fraction = meant(number)
    return number if fraction is None else MeantFraction(fraction)


def _cleaned(number: float | Fraction) -> float | Fraction:
    if type(number) is MeantFloat:  # No float stands for a long product, such as 1.1**20.
        nearest = float(number.fraction)
        return nearest if meant(nearest) == number.fraction else number.fraction
    if isinstance(number, float):
        return cleaned(number)
    return Fraction(number) if type(number) is MeantFraction else number


def _handed_number(number: float | Fraction) -> float | Fraction:
    return meant_float(number) if isinstance(number, float) else MeantFraction(number)


def _converted(outcome: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(outcome, tuple):
        if PLAIN_TYPES.issuperset(map(type, outcome)):
            return outcome
        if make := tuple if type(outcome) is tuple else getattr(outcome, "_make", None):
            return make([x if type(x) in PLAIN_TYPES else _converted(x, convert) for x in outcome])
    if type(outcome) is frozenset and not PLAIN_TYPES.issuperset(map(type, outcome)):
        return frozenset(_converted(x, convert) for x in outcome)
    if is_dataclass(outcome) and not isinstance(outcome, type):
        outcome = _with_converted_fields(outcome, convert)
    if type(outcome).__name__ in ("float16", "float32"):
        with suppress(ParameterError):
            outcome = float(read_number(outcome, "an outcome"))
    if type(outcome) is not MeantFloat and not getattr(outcome, "ndim", 0):
        outcome = native(outcome)
    if type(outcome) in (float, Fraction, MeantFloat, MeantFraction):
        if isinstance(outcome, float) and math.isnan(outcome):
            raise ParameterError(
                "NaN cannot be an outcome, state or label, since it equals nothing"
            )
        return convert(outcome)
    try:
        hash(outcome)
    except TypeError:
        raise ParameterError(
            f"{brief(outcome)} cannot be an outcome, state or label, since it is not hashable; "
            "use a tuple or a frozenset"
        ) from None
    return outcome


def _with_converted_fields(outcome: Any, convert: Callable[[Any], Any]) -> Any:
    values = {x.name: getattr(outcome, x.name, None) for x in fields(outcome) if x.compare}
    goes_by_fields = isinstance(outcome, Hashable) and outcome.__dataclass_params__.eq  # type: ignore[attr-defined]
    if not goes_by_fields or PLAIN_TYPES.issuperset(map(type, values.values())):
        return outcome
    made = copy(outcome)
    for name, value in values.items():
        if isinstance(value, numbers.Real | tuple | frozenset) or is_dataclass(value):
            object.__setattr__(made, name, _converted(value, convert))  # It is frozen.
    return made


def all_plain(outcomes: Iterable[Any]) -> list[Any]:
    """Return each as ``plain`` does. Among simple fractions, 0.1 + 0.2 - 0.3 is taken for 0."""
    every = list(map(plain, outcomes))
    floats = {x for x in every if type(x) is float and x}
    odd = {x for x in floats if meant(x) is None}
    if odd and odd < floats and all(abs(x) < _RESIDUE and not x % _RESIDUE_UNIT for x in odd):
        return [0.0 if type(x) is float and x in odd else x for x in every]
    return every


def listed(items: Iterable[Any], name: str) -> list[Any]:
    """Return the items as a list, unless they are too many or endless."""
    if isinstance(items, Sized):
        size = 1e19
        with suppress(OverflowError):
            size = len(items)
        require(f"reading {name}", size * 2 * NUMBER, size * 3 * ENTRY_BYTES)
        return list(items)
    first = list(islice(items, _MOST_LAZY_ITEMS + 1))
    if len(first) > _MOST_LAZY_ITEMS:
        raise TooLargeError(f"{name} may be endless; if it is not, pass a list")
    return first


def pairs_of(source: Any, name: str) -> Iterator[tuple[Any, Any]]:
    """Yield (outcome, chance) from a mapping or from pairs."""
    mend = "give {outcome: chance} or a list of (outcome, chance)"
    if isinstance(source, Mapping):
        yield from source.items()
        return
    if isinstance(source, str | bytes) or not isinstance(source, Iterable):
        raise ParameterError(f"{name} cannot be {brief(source)}; {mend}{for_a_law(source)}")
    for pair in source:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise ParameterError(f"{name} holds {brief(pair)}, which is not a pair; {mend}")
        yield pair[0], pair[1]


def for_a_law(value: object) -> str:
    """Return the end of a message, for a law that stands where a Distribution is needed."""
    if type(value).__name__ == "InfiniteDistribution":
        return "; its outcomes have no end, so use its .clip(high)"
    return "; for a law, use its .distribution()" if hasattr(value, "distribution") else ""


def refuse_counted_series(labels: Any, name: str) -> None:
    """Refuse a pandas Series that looks like counts, as its values would be taken for labels."""
    if (
        hasattr(labels, "value_counts")
        and getattr(labels, "ndim", 0) == 1
        and hasattr(labels, "index")
    ):
        is_labelled = labels.name == "count" or labels.index.dtype.kind not in "iu"
        if labels.dtype.kind in "iu" and is_labelled:
            raise ParameterError(
                f"{name} is a Series that may hold counts or labels; pass its .to_dict() for "
                "{label: count}, or its .tolist() for labels"
            )


def require_function(function: object, name: str) -> None:
    if not callable(function):
        raise ParameterError(
            f"{name} must be a function, such as lambda x: x > 3, not {brief(function)}"
        )


def is_number(outcome: object) -> bool:
    return isinstance(outcome, numbers.Real | Decimal | sympy.Expr)


def as_number(outcome: Any, job: str) -> sympy.Expr:
    if not is_number(outcome):
        raise ParameterError(
            f"{job} needs numbers as outcomes, and {brief(outcome)} is none; "
            "change it with .map(...) or leave it out with .given(...)"
        )
    return read_number(int(outcome) if isinstance(outcome, bool) else outcome, "an outcome")


def exact(outcome: Any, job: str) -> Any:
    """Return an outcome to compute with: an int, a Fraction, or else a SymPy expression."""
    if type(outcome) is int:
        return outcome
    if type(outcome) is Fraction:
        return outcome.numerator if outcome.denominator == 1 else outcome
    return native(as_number(outcome, job))


def in_order(outcomes: Iterable[Any]) -> list[Any]:
    """Return the outcomes sorted, with None last; as they came, if they have no order."""
    given = list(outcomes)
    with suppress(TypeError):
        return sorted(given)
    with suppress(TypeError):
        return sorted(given, key=lambda outcome: (outcome is None, outcome))
    return given
