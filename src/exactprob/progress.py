"""Long jobs as they run: a bar that appears after a while, and a deadline."""

import sys
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from exactprob import limits
from exactprob.errors import TooLargeError
from exactprob.limits import require

P = TypeVar("P", bound="Progress")
T = TypeVar("T")

_QUIET_SECONDS = 2.0
# A trend is so many windows in a row, each slower than the last. Steps that keep getting dearer
# will cost at least what the last ones did; the margin allows for a busy machine.
_WINDOWS = 3
_WINDOWS_IN_THE_LIMIT = 60
_LONGEST_WINDOW_SECONDS = 5.0
_MARGIN = 1.5
_whole_job: ContextVar[tuple[float, float] | None] = ContextVar("whole job", default=None)
"""When it began, and the seconds that it may take."""


class Progress:
    """Counts the steps of a job, and shows a bar once it has run for two seconds."""

    def __init__(self, job: str, unit: str, total: int | None = None) -> None:
        self._job, self._unit, self._total = job, unit, total
        self._start, self._done = time.monotonic(), 0
        self._bar: Any = None

    def __enter__(self: P) -> P:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if self._bar is not None:
            self._bar.update(steps)
        elif time.monotonic() - self._start > _QUIET_SECONDS:
            self._bar = _bar_class()(
                desc=self._job,
                unit=f" {self._unit}",
                total=self._total,
                initial=self._done,
                file=_screen(),
                leave=False,
                mininterval=0.5,
            )


class Deadline(Progress):
    """Stops a job whose cost cannot be told beforehand, once it has run past the time limit.

    Where the total is known, it stops sooner if the trend shows that the rest would pass the limit.
    """

    def __init__(self, job: str, unit: str, total: int | None = None) -> None:
        super().__init__(job, unit, total)
        self._allowed = limits.current().seconds
        self._window = min(self._allowed / _WINDOWS_IN_THE_LIMIT, _LONGEST_WINDOW_SECONDS)
        self._mark = self._start, 0
        self._rates: list[float] = []

    def advance(self, steps: int = 1) -> None:
        super().advance(steps)
        now, (then, done) = time.monotonic(), self._mark
        if now - self._start > self._allowed:
            raise _overrun(self._job, self._allowed)
        require_time_left()
        if self._total and now - then > self._window and self._done > done:
            self._mark = now, self._done
            self._rates = rates = [*self._rates, (now - then) / (self._done - done)][-_WINDOWS:]
            if len(rates) == _WINDOWS and rates == sorted(rates):
                left = self._total - self._done
                require(f"the rest of {self._job}", rates[-1] * left / _MARGIN)


def as_one_job(job: Callable[[], T]) -> T:
    """Run a job whose stages and rounds all count towards one time limit."""
    context = copy_context()
    context.run(_whole_job.set, _whole_job.get() or (time.monotonic(), limits.current().seconds))
    return context.run(job)


def require_time_left() -> None:
    """Stop the job that ``as_one_job`` runs, if there is one and its time is up."""
    if (whole_job := _whole_job.get()) and time.monotonic() - whole_job[0] > whole_job[1]:
        raise _overrun("the job", whole_job[1])


def _overrun(job: str, seconds: float) -> TooLargeError:
    return TooLargeError(
        f"{job} has run past the limit of {seconds:g} s; raise it with set_limits(seconds=...)"
    )


def load(module: str) -> None:
    """Import a slow module, without counting that towards the job's time limit."""
    before = time.monotonic()
    import_module(module)
    if whole_job := _whole_job.get():
        _whole_job.set((whole_job[0] + time.monotonic() - before, whole_job[1]))


@cache
def _bar_class() -> Any:
    """tqdm's own lock is one of multiprocessing's, after which ``set_start_method`` would raise."""
    from tqdm import tqdm

    return type("Bar", (tqdm,), {"_lock": threading.RLock(), "monitor_interval": 0})


class _NotebookLine:
    """A line that can be taken away. Jupyter would keep an emptied stderr as a red stripe."""

    encoding = "utf-8"

    def __init__(self) -> None:
        display = import_module("IPython.display").display
        self._handle = display({}, raw=True, display_id=True)

    def write(self, text: str) -> None:
        self._handle.update({"text/plain": text.strip()} if text.strip() else {}, raw=True)

    def flush(self) -> None:
        pass


def _screen() -> Any:
    """Return where a bar goes; None is standard error."""
    in_kernel = type(sys.stderr).__module__.startswith("ipykernel")
    return _NotebookLine() if in_kernel else None
