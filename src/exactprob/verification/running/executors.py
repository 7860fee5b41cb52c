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
from exactprob.verification.running.sending.pickling import pickled
from exactprob.verification.running.sweeping import Sweep

_LARGEST_BATCH = 500
_BATCHES_IN_FLIGHT = 256


@dataclass(frozen=True)
class _Batch:
    sweep: Sweep
    cases: list[Case]

    def __reduce__(self) -> tuple[Any, ...]:
        # A process pool's own pickle cannot send a lambda, or a function from a notebook.
        return bytes, (pickled((self.sweep, self.cases), "executor"),)


def _received(batch: _Batch | bytes) -> _Batch:
    """Unpickle in the task, where an error comes back to the user and kills no worker."""
    if isinstance(batch, _Batch):
        return batch
    try:
        return _Batch(*pickle.loads(batch))
    except Exception as error:
        raise ParameterError(
            f"a worker of the executor cannot load the solver or the reference "
            f"({type(error).__name__}: {error}); put their modules where it can import them"
        ) from error


def _run_batch(sent: _Batch | bytes) -> list[Check]:
    batch = _received(sent)

    def checks() -> list[Check]:
        with batch.sweep.checker() as check:
            return list(check.many(batch.cases))

    return limits.using(batch.sweep.limits, checks)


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
    except Exception as error:
        # Dask's is no BrokenExecutor, and Dask is no dependency.
        if not isinstance(error, BrokenExecutor) and type(error).__name__ != "KilledWorker":
            raise
        raise ParameterError(
            "a worker of the executor died; if the solver killed it, pass timeout= and a new "
            "executor, and that will cost one case alone"
        ) from error
    finally:
        for future in pending:
            future.cancel()
