"""Cases put to a solver and its reference, here or in batches on an executor."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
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
from exactprob.verification.running.isolation import IsolatedSolver, pickled

_LARGEST_BATCH = 500
_BATCHES_IN_FLIGHT = 256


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


@dataclass(frozen=True)
class _Batch:
    sweep: Sweep
    cases: list[Case]

    def __reduce__(self) -> tuple[Any, ...]:
        # A process pool's own pickle cannot send a lambda, or a function from a notebook.
        return _unpickled_batch, (pickled((self.sweep, self.cases), "executor"),)


def _unpickled_batch(data: bytes) -> _Batch:
    return _Batch(*pickle.loads(data))


def _run_batch(batch: _Batch) -> list[Check]:
    with limits.using(batch.sweep.limits), batch.sweep.checker() as check:
        return list(map(check, batch.cases))


def on_executor(
    sweep: Sweep, cases: Iterable[Case], executor: Executor, keep: Callable[[list[Check]], None]
) -> None:
    """Pass the checks to ``keep`` in order; on Ctrl-C, all that are done."""
    remaining, sent = iter(cases), 0
    pending: deque[Future[list[Check]]] = deque()
    try:
        while batch := list(islice(remaining, min(_LARGEST_BATCH, 1 + sent // 8))):
            pending.append(executor.submit(_run_batch, _Batch(sweep, batch)))
            sent += len(batch)
            while pending and (pending[0].done() or len(pending) > _BATCHES_IN_FLIGHT):
                keep(pending[0].result())
                pending.popleft()
        while pending:
            keep(pending[0].result())
            pending.popleft()
    except KeyboardInterrupt:
        for future in pending:
            if future.done() and not future.cancelled() and future.exception() is None:
                keep(future.result())
        raise
    except BrokenExecutor as error:
        raise ParameterError(
            "a worker of the executor died; if the solver killed it, pass timeout= and a new "
            "executor, and that will cost one case alone"
        ) from error
    finally:
        for future in pending:
            future.cancel()
