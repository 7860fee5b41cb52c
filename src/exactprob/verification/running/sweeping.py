"""Cases put to a solver and its reference."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy

from exactprob import limits
from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.numbers.evaluation import real_of
from exactprob.numbers.reading import read_number
from exactprob.quantity import Valued, quantity_of
from exactprob.verification.judging.check import Check
from exactprob.verification.judging.measuring import Truth, measure
from exactprob.verification.judging.tolerance import Tolerance
from exactprob.verification.running.calling import call
from exactprob.verification.running.cases import Case, exact
from exactprob.verification.running.isolation import IsolatedSolver


@dataclass(frozen=True)
class Sweep:
    solver: Callable[..., Any]
    reference: Callable[..., Any]
    tolerance: Tolerance
    timeout: float | None
    limits: limits.Limits

    @contextmanager
    def checker(self) -> Iterator[Callable[[Case], Check]]:
        if self.timeout is None:
            yield partial(self._check, partial(call, self.solver))
        else:
            with closing(IsolatedSolver(self.solver, self.timeout)) as isolated:
                yield partial(self._check, isolated)

    def _check(self, solve: Callable[[Case], Any], case: Case) -> Check:
        try:
            truth = truth_of(self.reference(*exact(case)))
        except Exception as error:
            raise _blame_reference(case, error) from error
        result = solve(case)
        try:
            return measure(case, result, truth, self.tolerance)
        except (ParameterError, TooLargeError) as error:
            raise _blame_reference(case, error) from error


def truth_of(answer: Any) -> Truth:
    if isinstance(answer, Valued):
        quantity = quantity_of(answer)
        return Truth(quantity.real(), quantity.is_probability)
    is_rounded = (
        answer.has(sympy.Float) if isinstance(answer, sympy.Expr) else hasattr(answer, "_mpf_")
    )
    if is_rounded or type(answer).__name__.startswith("float"):
        raise ParameterError(
            f"it gives the float {brief(answer)}, which is not exact; return a Problem or a "
            "Fraction"
        )
    number = read_number(answer, "its answer")
    if number.free_symbols:
        raise ParameterError(f"it gives {brief(answer)}, which is not a number")
    return Truth(real_of(number), is_probability=False)


def _blame_reference(case: Case, error: Exception) -> Exception:
    kind = TooLargeError if isinstance(error, TooLargeError) else ParameterError
    cause = error if isinstance(error, kind) else f"{type(error).__name__}: {error}"
    return kind(f"the reference, not the solver, fails on the case {brief(case)}: {cause}")
