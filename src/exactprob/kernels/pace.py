"""Progress for jobs whose cost cannot be told beforehand."""

import time

from exactprob import limits
from exactprob.limits.progress import Progress

# A trend is so many windows in a row, each slower than the last. Steps that keep getting dearer
# will cost at least what the last ones did; the margin allows for a busy machine.
_WINDOWS = 3
_WINDOWS_IN_THE_LIMIT = 60
_LONGEST_WINDOW_SECONDS = 5.0
_MARGIN = 1.5


class Pace(Progress):
    """Stops a job at the time limit, or as soon as its trend shows that it would pass it."""

    def __init__(self, job: str, states: int) -> None:
        super().__init__(job, "states", states, timed=True)
        self._rest, self._left = f"the rest of {job}", states
        self._window = min(
            limits.current().seconds / _WINDOWS_IN_THE_LIMIT, _LONGEST_WINDOW_SECONDS
        )
        self._mark = time.monotonic(), states
        self._rates: list[float] = []

    def advance(self, steps: int = 1) -> None:
        super().advance(steps)
        self._left -= steps
        now, (then, left) = time.monotonic(), self._mark
        if now - then > self._window and left > self._left:
            self._mark = now, self._left
            self._rates = rates = [*self._rates, (now - then) / (left - self._left)][-_WINDOWS:]
            if len(rates) == _WINDOWS and rates == sorted(rates):
                limits.require(limits.Cost(rates[-1] * self._left / _MARGIN), self._rest)
