"""The ``verify`` function."""

import math
import numbers
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from functools import partial
from operator import length_hint
from typing import Any

from exactprob import limits
from exactprob.errors import ParameterError, brief
from exactprob.limits.progress import Progress
from exactprob.problem import Problem
from exactprob.problems import interface_of
from exactprob.verification.judging.check import Check
from exactprob.verification.judging.reference import Reference
from exactprob.verification.judging.report import Report, Run, defaults_note
from exactprob.verification.judging.tolerance import Tolerance
from exactprob.verification.running.cases import Case, default_cases, is_valid, read_cases
from exactprob.verification.running.executors import on_executor
from exactprob.verification.running.shrinking import shrink
from exactprob.verification.running.sweeping import Sweep


def verify(
    solver: Callable[..., Any],
    reference: Callable[..., Any],
    cases: Iterable[Any] | None = None,
    *,
    ulps: float | None = None,
    rel: float | None = None,
    abs: float | None = None,
    dtype: Any = "float64",
    log: bool = False,
    timeout: float | None = None,
    executor: Executor | None = None,
) -> Report:
    """Check a floating-point solver against the exact answers, and return a :class:`Report`.

    Each case is a tuple, passed by position to ``solver`` and to ``reference``: a problem class,
    or a function that returns a problem or an exact number. With no cases, the class supplies
    them, and a failure is shrunk to a smallest input.

    A result passes if it is correctly rounded in ``dtype``, or within any of ``ulps``, ``rel`` and
    ``abs``; with none of them, within a relative 1e-9 for float64. ``log`` is for a solver that
    returns the natural log. ``timeout``, in seconds for each case, runs the solver in a process of
    its own. ``executor`` runs the cases in batches.

    >>> from exactprob import Fermat
    >>> report = verify(lambda a, b: (10 - b) / (20 - a - b), Fermat)
    >>> report.passed, report.failures[0].inputs
    (False, (0, 1))
    """
    tolerance = Tolerance.read(dtype, log, ulps, rel, abs)
    name = _name(solver, "solver")
    return verify_as(name, solver, reference, cases, tolerance, timeout, executor)


def verify_as(
    name: str,
    solver: Callable[..., Any],
    reference: Callable[..., Any],
    cases: Iterable[Any] | None,
    tolerance: Tolerance,
    timeout: float | None,
    executor: Executor | None = None,
) -> Report:
    """Verify a solver that the report is to call ``name``."""
    _check_arguments(solver, reference, cases, timeout, executor)
    sweep = Sweep(
        solver, Reference(reference), tolerance, timeout and float(timeout), limits.current()
    )
    given = cases
    if given is None:  # A narrower solver is not to blame for the rounding of its inputs.
        given = [case for case in default_cases(reference, solver) if tolerance.dtype.holds(case)]
    checks: list[Check] = []
    is_complete = True
    try:
        with sweep.checker() as check:
            _run(sweep, check, given, executor, checks)
            if cases is None:
                one = check if executor is None else partial(_one_on_executor, sweep, executor)
                shrink(checks, one, partial(is_valid, reference))
    except KeyboardInterrupt:
        is_complete = False
    interface = interface_of(reference)
    names = tuple(parameter.name for parameter in interface.positional) if interface else ()
    varied = names[: max((len(check.inputs) for check in checks), default=len(names))]
    notes = tuple(defaults_note(interface, varied)) if interface else ()
    bound = None if sweep.timeout == math.inf else sweep.timeout
    run = Run(name, _name(reference, "reference"), names, tolerance, bound, notes)
    return Report(tuple(checks), is_complete, run)


def _run(
    sweep: Sweep,
    check: Callable[[Case], Check],
    given: Iterable[Any],
    executor: Executor | None,
    checks: list[Check],
) -> None:
    cases = read_cases(given, sweep.solver, sweep.reference.answer)
    with Progress("verifying", "cases", length_hint(given) or None) as progress:

        def keep(done: list[Check]) -> None:
            checks.extend(done)
            progress.advance(len(done))

        if executor is not None:
            on_executor(sweep, cases, executor, keep)
        else:
            for case in cases:
                keep([check(case)])


def _one_on_executor(sweep: Sweep, executor: Executor, case: Case) -> Check:
    checks: list[Check] = []
    on_executor(sweep, [case], executor, checks.extend)
    return checks[0]


def _check_arguments(solver: Any, reference: Any, cases: Any, timeout: Any, executor: Any) -> None:
    if not callable(solver):
        raise ParameterError(f"solver must be a function, not {brief(solver)}")
    if interface_of(solver):
        raise ParameterError("the solver comes first, and the problem class second")
    if not callable(reference):
        mend = (
            f"the class {type(reference).__name__}"
            if isinstance(reference, Problem)
            else "a problem class"
        )
        raise ParameterError(f"reference must be {mend} or a function, not {brief(reference)}")
    if cases is not None and (isinstance(cases, str) or not isinstance(cases, Iterable)):
        raise ParameterError(f"cases must be a list of tuples, not {brief(cases)}")
    is_number = isinstance(timeout, numbers.Real) and not isinstance(timeout, bool)
    if timeout is not None and not (is_number and 0 < limits.capped(timeout) < math.inf):
        raise ParameterError(f"timeout must be a positive number of seconds, not {brief(timeout)}")
    if executor is not None and not isinstance(executor, Executor):
        raise ParameterError(
            f"executor must be a concurrent.futures.Executor, not {brief(executor)}; "
            "for Dask, pass client.get_executor()"
        )


def _name(function: Any, role: str) -> str:
    name = getattr(function, "__name__", "")
    if not (isinstance(name, str) and name.isidentifier()):
        return role
    owner = getattr(function, "__self__", None)
    is_method = owner is not None and hasattr(function, "__func__") and not isinstance(owner, type)
    return f"{type(owner).__name__}().{name}" if is_method else name
