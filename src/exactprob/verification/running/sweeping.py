"""Cases put to a solver and its reference."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from exactprob import limits
from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.verification.judging.check import Check
from exactprob.verification.judging.reference import Reference, exact
from exactprob.verification.judging.result import Result
from exactprob.verification.judging.tolerance import Tolerance
from exactprob.verification.running.arrays import OnArrays, solve_together
from exactprob.verification.running.calling import Case, call
from exactprob.verification.running.isolation import IsolatedSolver


@dataclass(frozen=True)
class Sweep:
    """All that is needed to check a case, here or in another process."""

    solver: Callable[..., Any]
    reference: Reference
    tolerance: Tolerance
    timeout: float | None
    limits: limits.Limits
    vectorized: bool = False

    @contextmanager
    def checker(self) -> Iterator["Checker"]:
        solver = OnArrays(self.solver) if self.vectorized else self.solver
        if self.timeout is None:
            yield Checker(self, partial(call, solver))
        else:
            with closing(IsolatedSolver(solver, self.timeout)) as isolated:
                yield Checker(self, isolated)


@dataclass(frozen=True)
class Checker:
    """A sweep with its solver ready to be called."""

    sweep: Sweep
    solve: Callable[[Case], Result]

    def __call__(self, case: Case) -> Check:
        return next(self.many([case]))

    def many(self, cases: Iterable[Case]) -> Iterator[Check]:
        """Yield the check of each case, in order. A vectorized solver gets them all at once."""
        if not self.sweep.vectorized:
            return (self._judged(case, self.solve) for case in cases)
        listed = list(cases)
        results = iter(solve_together(self.solve, listed))
        return (self._judged(case, lambda _: next(results)) for case in listed)

    def _judged(self, case: Case, solve: Callable[[Case], Result]) -> Check:
        reference, arguments = self.sweep.reference, exact(case)
        try:
            answer = reference.answer(*arguments)
        except Exception as error:
            raise _blame_reference(case, error) from error
        result = solve(case)
        try:
            return reference.judge(case, arguments, answer, result, self.sweep.tolerance)
        except (ParameterError, TooLargeError) as error:
            raise _blame_reference(case, error) from error


def _blame_reference(case: Case, error: Exception) -> Exception:
    kind = TooLargeError if isinstance(error, TooLargeError) else ParameterError
    cause = error if isinstance(error, kind) else f"{type(error).__name__}: {error}"
    return kind(f"the reference, not the solver, fails on the case {brief(case)}: {cause}")
