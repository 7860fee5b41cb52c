"""The ``verify`` function."""

import math
import numbers
import sys
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import islice
from operator import length_hint
from typing import Any

from exactprob import limits
from exactprob.errors import ParameterError, brief
from exactprob.limits.progress import Progress
from exactprob.numbers.interface import Interface
from exactprob.problem import Problem
from exactprob.problems import interface_of
from exactprob.verification.judging.check import Check, size
from exactprob.verification.judging.naming import spell, title_of
from exactprob.verification.judging.reference import Reference
from exactprob.verification.judging.report import Report, Run, defaults_note
from exactprob.verification.judging.tolerance import Tolerance
from exactprob.verification.laws.interfaces import LawInterface
from exactprob.verification.laws.recognising import interface_for
from exactprob.verification.running.calling import Case
from exactprob.verification.running.cases import default_cases, is_valid, read_cases
from exactprob.verification.running.executors import on_executor
from exactprob.verification.running.shrinking import shrink
from exactprob.verification.running.signatures import by_position, order_warning
from exactprob.verification.running.sweeping import Checker, Sweep

_IN_COMPANY = "The smallest failure passes alone, so the fault is in how the solver treats arrays."
_CASES_IN_AN_ARRAY = 10_000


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
    vectorized: bool = False,
) -> Report:
    """Check a floating-point solver against the exact answers, and return a :class:`Report`.

    Each case is a tuple, passed by position to ``solver`` and to ``reference``. That is a problem
    class, a function of :mod:`exactprob.stats`, or your own function that returns a problem, a
    game, an exact number or a :class:`Distribution`. The first two have cases of their own, and
    a failure among those is shrunk to a smallest input.

    A result passes if it is correctly rounded in ``dtype``, or within any of ``ulps``, ``rel`` and
    ``abs``; with none of them, within a relative 1e-9 for float64. A quantile must be exact.
    ``log`` is for a solver that returns the natural log of the reference's value.

    ``timeout``, in seconds for each case, runs the solver in a process of its own. ``executor``
    runs the cases in batches. ``vectorized`` calls the solver on NumPy arrays of many cases.

    A fault in a case or in the reference raises ParameterError. Ctrl-C gives a RuntimeWarning and
    a report on the checks so far, which does not pass.

    >>> from exactprob import Fermat
    >>> report = verify(lambda a, b: (10 - b) / (20 - a - b), Fermat)
    >>> report.passed, report.failures[0].inputs
    (False, (0, 1))
    """
    tolerance = Tolerance.read(dtype, log, ulps, rel, abs)
    name = title_of(solver, "solver")
    checks, is_complete, run = _verified(
        name, solver, reference, cases, tolerance, timeout, executor, vectorized
    )
    if any(check.status != "ok" for check in checks):
        caller = sys._getframe(1)  # noqa: SLF001
        roles = {"verify": verify, "solver": solver, "reference": reference}
        run = replace(run, spelling=spell(roles, {**caller.f_globals, **caller.f_locals}))
    if not is_complete:
        warnings.warn(
            f"verify was cut short by Ctrl-C after {len(checks):,} checks. The report is "
            "INCOMPLETE and does not pass; its max_ulps and failures cover those checks alone. "
            "If the solver hangs, pass timeout=",
            RuntimeWarning,
            stacklevel=2,
        )
    return Report(checks, is_complete, run)


def verify_as(
    name: str,
    solver: Callable[..., Any],
    reference: Callable[..., Any],
    cases: Iterable[Any] | None,
    tolerance: Tolerance,
    timeout: float | None,
    module: str | None = None,
) -> Report:
    """Verify a solver that the report is to call ``name``, and may import from ``module``."""
    checks, is_complete, run = _verified(name, solver, reference, cases, tolerance, timeout)
    spelling = spell({"verify": verify, "solver": None, "reference": reference}, {})
    if module is None:
        spelling = spelling._replace(solver=name, blanks=(name,))
    else:
        imports = tuple(sorted({*spelling.imports, module}))
        spelling = spelling._replace(solver=f"{module}.{name}", imports=imports, blanks=())
    return Report(checks, is_complete, replace(run, spelling=spelling))


def _verified(
    name: str,
    solver: Callable[..., Any],
    reference: Callable[..., Any],
    cases: Iterable[Any] | None,
    tolerance: Tolerance,
    timeout: float | None,
    executor: Executor | None = None,
    vectorized: bool = False,
) -> tuple[tuple[Check, ...], bool, Run]:
    _check_functions(solver, reference)
    _check_options(cases, timeout, executor, vectorized)
    interface = interface_for(reference)
    sweep = Sweep(
        by_position(solver, interface),
        Reference.of(by_position(reference, interface), interface, tolerance),
        tolerance,
        timeout and float(timeout),
        limits.current(),
        bool(vectorized),
    )
    is_fair = partial(_is_fair, tolerance, interface)
    given = list(filter(is_fair, default_cases(reference, solver))) if cases is None else cases
    checks: list[Check] = []
    is_complete = True
    try:
        with sweep.checker() as check:
            with Progress("verifying", "cases", length_hint(given) or None) as progress:
                _run(check, read_cases(given, solver, reference), executor, checks, progress)
            if cases is None:
                is_local = executor is None or timeout is not None
                one = check if is_local else partial(_one_on_executor, sweep, executor)
                shrink(checks, one, lambda x: is_fair(x) and is_valid(sweep.reference.answer, x))
            needs_company = sweep.vectorized and _passes_alone(check, checks)
    except KeyboardInterrupt:
        is_complete = needs_company = False
    run = _described(name, sweep, reference, interface, checks)
    if needs_company:
        company = "" if cases is None else "cases"
        run = replace(run, company=company, notes=(*run.notes, _IN_COMPANY))
    return tuple(checks), is_complete, run


def _passes_alone(check: Checker, checks: list[Check]) -> bool:
    failed = [each.inputs for each in checks if each.status != "ok"]
    return bool(failed) and check(min(failed, key=size)).status == "ok"


def _is_fair(tolerance: Tolerance, interface: Interface | None, case: Case) -> bool:
    """Tell whether the solver's type holds a case of ours, as it is not to blame for rounding it.

    A law's code turns its whole numbers into floats too.
    """
    return tolerance.dtype.holds(case, wholes=isinstance(interface, LawInterface))


def _run(
    check: Checker,
    cases: Iterable[Case],
    executor: Executor | None,
    checks: list[Check],
    progress: Progress,
) -> None:
    def keep(done: Iterable[Check]) -> None:
        for each in done:
            checks.append(each)
            progress.advance()

    if executor is not None:
        on_executor(check.sweep, cases, executor, keep)
    elif check.sweep.vectorized:
        while batch := list(islice(cases, _CASES_IN_AN_ARRAY)):
            keep(check.many(batch))
    else:
        keep(check.many(cases))


def _one_on_executor(sweep: Sweep, executor: Any, case: Case) -> Check:
    checks: list[Check] = []
    on_executor(sweep, [case], executor, checks.extend)
    return checks[0]


def _described(
    name: str,
    sweep: Sweep,
    reference: Callable[..., Any],
    interface: Interface | None,
    checks: list[Check],
) -> Run:
    names = tuple(parameter.name for parameter in interface.parameters) if interface else ()
    count = max((len(check.inputs) for check in checks), default=len(names))
    is_law = isinstance(interface, LawInterface)
    return Run(
        name,
        interface.title if interface and is_law else title_of(reference, "reference"),
        names,
        sweep.tolerance,
        None if sweep.timeout == math.inf else sweep.timeout,
        tuple(defaults_note(interface, names[:count])) if interface else (),
        vectorized=sweep.vectorized,
        kind=sweep.reference.kind,
        warning=order_warning(sweep.solver, reference, interface, count) if checks else "",
    )


def _check_functions(solver: Any, reference: Any) -> None:
    if not callable(solver):
        raise ParameterError(f"solver must be a function, not {brief(solver)}")
    if interface_of(solver):
        raise ParameterError("the solver comes first, and the problem class second")
    if interface_for(solver) and not interface_for(reference):
        raise ParameterError("the solver comes first, and the function of exactprob.stats second")
    if not callable(reference):
        mend = (
            f"the class {type(reference).__name__}"
            if isinstance(reference, Problem)
            else "a problem class"
        )
        raise ParameterError(f"reference must be {mend} or a function, not {brief(reference)}")


def _check_options(cases: Any, timeout: Any, executor: Any, vectorized: Any) -> None:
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
    if vectorized not in (True, False):
        raise ParameterError(f"vectorized must be True or False, not {brief(vectorized)}")
    if vectorized and find_spec("numpy") is None:
        raise ParameterError("vectorized=True needs NumPy: run pip install numpy")
