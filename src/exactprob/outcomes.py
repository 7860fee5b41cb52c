"""Outcomes as plain Python values, and as numbers where a question needs that."""

import math
import numbers
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

import sympy

from exactprob import limits
from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.numbers.reading import read_number, sign_of

_MOST_LAZY_ITEMS = 2_000_000
_PLAIN_TYPES = frozenset({int, str, bool, type(None)})


def plain(outcome: Any) -> Any:
    """Return NumPy's and SymPy's numbers as Python's, so that equal outcomes hash alike."""
    if type(outcome) in _PLAIN_TYPES:
        return outcome
    if type(outcome) is tuple:
        return tuple(map(plain, outcome))
    if isinstance(outcome, sympy.Rational):
        return outcome.p if outcome.q == 1 else Fraction(outcome.p, outcome.q)
    if type(outcome).__module__ == "numpy" and outcome.ndim == 0:
        outcome = outcome.item()
    try:
        hash(outcome)
    except TypeError:
        raise ParameterError(
            f"{brief(outcome)} cannot be an outcome, state or label, since it is not hashable; "
            "use a tuple or a frozenset"
        ) from None
    if isinstance(outcome, float) and math.isnan(outcome):
        raise ParameterError("NaN cannot be an outcome, state or label, since it equals nothing")
    return outcome


def listed(items: Iterable[Any], name: str) -> list[Any]:
    """Return the items as a list, unless they are too many or endless."""
    if isinstance(items, Sized):
        size = 1e19
        with suppress(OverflowError):
            size = len(items)
        limits.require(limits.Cost(size * 4e-6, size * 300), f"reading {name}")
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
        raise ParameterError(f"{name} cannot be {brief(source)}; {mend}")
    for pair in source:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise ParameterError(f"{name} holds {brief(pair)}, which is not a pair; {mend}")
        yield pair[0], pair[1]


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


def in_order(outcomes: Iterable[Any]) -> list[Any]:
    """Return the outcomes sorted, with None last; as they came, if they have no order."""
    given = list(outcomes)
    with suppress(TypeError):
        return sorted(given, key=lambda outcome: (outcome is None, outcome))
    return given


def is_exact_key(value: object) -> bool:
    """Tell whether Python's own equality is the mathematical one for this value."""
    if type(value) is tuple:
        return all(map(is_exact_key, value))
    return not isinstance(value, float | Decimal | sympy.Basic)


def compared(
    x: Any, outcomes: Collection[Any], relation: Callable[[Any, Any], Any]
) -> Callable[[Any], bool]:
    """Return an exact test of ``relation(outcome, x)``, where that is == or <=."""
    if isinstance(x, numbers.Real | sympy.Expr) and x in (math.inf, -math.inf):
        return lambda outcome: bool(
            relation(outcome if outcome in (math.inf, -math.inf) else 0, float(x))
        )
    has_numbers = any(map(is_number, outcomes))
    is_number_as_text = isinstance(x, str) and (x == "pi" or any(map(str.isdigit, x)))
    if is_number_as_text and has_numbers and not any(isinstance(other, str) for other in outcomes):
        x = read_number(x, "x")
    is_own_float = isinstance(x, float) and any(
        type(other) is float and other == x for other in outcomes
    )
    bound = None
    if is_number(x) and has_numbers:
        bound = (
            _position(x) if is_own_float else read_number(int(x) if isinstance(x, bool) else x, "x")
        )
    native = _with_typed_floats(plain(x))

    def test(outcome: Any) -> bool:
        if (
            bound is None
            or not is_number(outcome)
            or outcome in (math.inf, -math.inf)
            or type(outcome) is type(x) is int
        ):
            return _natively(relation, _with_typed_floats(outcome), native)
        gap = _position(outcome) - bound
        sign = sign_of(gap, "x")
        if sign is None:
            raise ParameterError(f"{brief(outcome)} and {brief(x)} need numbers to be compared")
        if (
            sign
            and isinstance(outcome, float)
            and not is_own_float
            and abs(gap) < 4 * math.ulp(outcome)
        ):
            raise ParameterError(
                f"the outcome {outcome!r} may be {brief(x)} rounded; make outcomes with "
                "Fraction, not /"
            )
        return bool(relation(sign, 0))

    return test


def _position(outcome: Any) -> sympy.Expr:
    return as_number(_with_typed_floats(outcome), "x")


def _with_typed_floats(value: Any) -> Any:
    """Return each float as its shortest decimal, which keeps their order however long it is."""
    if type(value) is tuple:
        return tuple(map(_with_typed_floats, value))
    return (
        Fraction(repr(float(value))) if isinstance(value, float) and math.isfinite(value) else value
    )


def _natively(relation: Callable[[Any, Any], Any], outcome: Any, x: Any) -> bool:
    try:
        return bool(relation(outcome, x))
    except TypeError:
        raise ParameterError(
            f"the outcome {brief(outcome)} cannot be compared with {brief(x)}; "
            "use .probability(...), or leave it out with .given(...)"
        ) from None
