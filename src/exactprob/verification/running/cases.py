"""The inputs of a verification: the user's or a problem's own."""

import inspect
import math
import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import sympy

from exactprob.errors import ParameterError, brief
from exactprob.numbers.native import native
from exactprob.numbers.parsing import parse
from exactprob.numbers.rounding import nearest_double
from exactprob.problems import interface_of
from exactprob.verification.judging.reference import exact as exact

Case: TypeAlias = tuple[Any, ...]


def read_cases(
    cases: Iterable[Any], solver: Callable[..., Any], reference: object
) -> Iterator[Case]:
    """Yield each case in plain Python numbers."""
    lengths_taken, interface = set(), interface_of(reference)
    sizes = {i for i, p in enumerate(interface.positional) if not p.is_chance} if interface else ()
    for given in cases:
        if isinstance(given, Mapping | set | frozenset):
            raise ParameterError(f"a case is a tuple of arguments in order, not {brief(given)}")
        is_single = isinstance(given, str) or not isinstance(given, Iterable)
        case = tuple(map(_plain, [given] if is_single else given))
        # A row of a NumPy array is all floats if one value is.
        case = tuple(
            int(x) if type(x) is float and i in sizes and x.is_integer() else x
            for i, x in enumerate(case)
        )
        if len(case) not in lengths_taken:
            _require_fit(solver, case)
            lengths_taken.add(len(case))
        yield case


def _plain(value: Any) -> Any:
    if type(value) is int:
        return value
    value = native(value)
    if type(value) in (tuple, list):
        return type(value)(map(_plain, value))
    if isinstance(value, str) and any(map(str.isdigit, value)):
        with suppress(ParameterError):
            number = parse(value, "a case")
            value = value if number.free_symbols else native(number)
    if isinstance(value, int | Fraction) and not isinstance(value, bool):
        return int(value) if value.denominator == 1 else nearest_double(value.as_integer_ratio())
    if isinstance(value, sympy.Expr) and not value.is_comparable:
        raise ParameterError(f"a case must hold real numbers, not {brief(value)}")
    if isinstance(value, numbers.Real | Decimal | sympy.Expr) and not isinstance(value, bool):
        if not math.isfinite(value):
            raise ParameterError(f"a case must hold finite numbers, not {value}")
        return float(value)
    return value


def _signature(solver: Callable[..., Any]) -> inspect.Signature | None:
    if isinstance(count := getattr(solver, "nin", None), int):  # A NumPy ufunc.
        kind = inspect.Parameter.POSITIONAL_ONLY
        return inspect.Signature([inspect.Parameter(f"x{i + 1}", kind) for i in range(count)])
    with suppress(TypeError, ValueError):
        return inspect.signature(solver, follow_wrapped=False)
    with suppress(TypeError, ValueError):
        return inspect.signature(solver)
    return None


def _require_fit(solver: Callable[..., Any], case: Case) -> None:
    if (signature := _signature(solver)) is not None:
        try:
            signature.bind(*case)
        except TypeError as error:
            raise ParameterError(
                f"the case {brief(case)} does not fit the solver's arguments {signature}: {error}"
            ) from None


def default_cases(reference: Any, solver: Callable[..., Any] | None = None) -> list[Case]:
    """Return the problem's own cases, cut to the leading parameters that the solver takes."""
    interface = interface_of(reference)
    if interface is None:
        raise ParameterError(
            "cases are needed, unless the reference is a problem class such as New21"
        )
    parameters = interface.positional
    count = len(parameters) if solver is None else _arguments_taken(solver, len(parameters))
    if count < max(1, sum(parameter.default is None for parameter in parameters)):
        names = ", ".join(parameter.name for parameter in parameters)
        raise ParameterError(f"the solver takes {count} arguments, too few of ({names})")
    prefixes = dict.fromkeys(case[:count] for case in interface.cases())
    return [case for case in prefixes if is_valid(reference, case)]


def _arguments_taken(solver: Callable[..., Any], most: int) -> int:
    signature = _signature(inspect.unwrap(solver))
    if signature is None:
        return most
    count = 0
    for parameter in signature.parameters.values():
        if parameter.kind is parameter.VAR_POSITIONAL:
            return most
        # A default such as memo=None marks the solver's own bookkeeping.
        is_input = parameter.default is parameter.empty or (
            isinstance(parameter.default, numbers.Real) and not isinstance(parameter.default, bool)
        )
        if parameter.kind > parameter.POSITIONAL_OR_KEYWORD or not is_input:
            break
        count += 1
    return min(count, most)


def is_valid(problem_class: Any, case: Case) -> bool:
    try:
        problem_class(*exact(case))
    except ParameterError:
        return False
    return True
