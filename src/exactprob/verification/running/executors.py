"""Cases in batches on an executor."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import dataclass
from itertools import islice
from typing import Any

from exactprob import limits
from exactprob.errors import ParameterError
from exactprob.verification.judging.check import Check
from exactprob.verification.running.cases import Case
from exactprob.verification.running.isolation import pickled
from exactprob.verification.running.sweeping import Sweep

_LARGEST_BATCH = 500
_BATCHES_IN_FLIGHT = 256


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
        return list(check.many(batch.cases))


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
