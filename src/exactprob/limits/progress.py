"""A progress bar that appears only once a job has run for a while."""

import sys
import time
from importlib import import_module
from typing import Any

from exactprob import limits
from exactprob.errors import TooLargeError

_QUIET_SECONDS = 2.0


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


class Progress:
    """Counts the steps of a job. With ``timed``, it stops a job that outlasts the time limit."""

    def __init__(self, job: str, unit: str, total: int | None, *, timed: bool = False) -> None:
        self._job, self._unit, self._total, self._timed = job, unit, total, timed
        self._start, self._done = time.monotonic(), 0
        self._allowed = limits.current().seconds
        self._bar: Any = None

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        elapsed = time.monotonic() - self._start
        if self._timed and elapsed > self._allowed:
            raise TooLargeError(
                f"{self._job} has run past the limit of {self._allowed:g} s; "
                "raise it with set_limits(seconds=...)"
            )
        if self._bar is not None:
            self._bar.update(steps)
        elif elapsed > _QUIET_SECONDS:
            from tqdm import tqdm

            self._bar = tqdm(
                desc=self._job,
                unit=f" {self._unit}",
                total=self._total,
                initial=self._done,
                file=_screen(),
                leave=False,
                mininterval=0.5,
            )
