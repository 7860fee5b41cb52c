"""Limits on time and memory, and the check of a job's estimate against them.

FLINT aborts the interpreter when memory runs out and holds off Ctrl-C during a call, so every
large job is estimated and put to :func:`require` before it starts.
"""

import math
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from numbers import Real
from typing import Any, NamedTuple

from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.limits.units import capped


class Limits(NamedTuple):
    seconds: float = 60.0
    memory: float = 2e9
    states: float = 500_000


class Cost(NamedTuple):
    """An estimate, in seconds on an ordinary core and in bytes."""

    seconds: float
    memory: float = 0.0


class Way(NamedTuple):
    """One way to do a job."""

    cost: Cost
    run: Callable[[], Any]


_chosen = Limits()
_override: ContextVar[Limits | None] = ContextVar("limits", default=None)


def set_limits(
    *, seconds: float | None = None, memory: float | None = None, states: float | None = None
) -> AbstractContextManager[object]:
    """Set the limits past which a job raises :class:`TooLargeError`.

    ``seconds`` (by default 60) and ``memory`` (in bytes, by default 2e9) bound a job's estimate.
    ``states`` (by default 500,000) bounds a :class:`Chain`. ``math.inf`` lifts a limit, though a
    job larger than the machine's memory is still refused. The limits hold for the whole process
    from now on or, in a ``with`` statement, until its end.

    >>> from exactprob import LonelyCards
    >>> with set_limits(seconds=0.01):
    ...     LonelyCards(25000, 4).probability()
    Traceback (most recent call last):
    exactprob.errors.TooLargeError: the exact probability would take about ...
    """
    given = {"seconds": seconds, "memory": memory, "states": states}
    changes = {name: _positive(value, name) for name, value in given.items() if value is not None}
    undo = ExitStack()
    undo.callback(_choose, _chosen)
    _choose(_chosen._replace(**changes))
    return undo


def _choose(limits: Limits) -> None:
    global _chosen
    _chosen = limits


def _positive(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not capped(value) > 0:
        raise ParameterError(f"{name} must be a positive number or math.inf, not {brief(value)}")
    return math.inf if value == math.inf else capped(value)


def current() -> Limits:
    return _override.get() or _chosen


@contextmanager
def using(limits: Limits) -> Iterator[None]:
    """Apply other limits in this thread alone."""
    token = _override.set(limits)
    try:
        yield
    finally:
        _override.reset(token)


def within(seconds: float) -> AbstractContextManager[None]:
    """Refuse, in this thread, any job that is estimated to take longer than ``seconds``."""
    limits = current()
    return using(Limits(min(seconds, limits.seconds), limits.memory, limits.states))


def require(cost: Cost, job: str) -> None:
    """Raise TooLargeError unless the job fits the limits and the machine."""
    limits = current()
    if cost.seconds > limits.seconds:
        raise TooLargeError(
            f"{job} would take {_amount(cost.seconds, 's')}, past the limit of "
            f"{limits.seconds:g} s; raise it with set_limits(seconds=...) or --max-seconds"
        )
    if cost.memory > limits.memory:
        raise TooLargeError(
            f"{job} would need {_amount(cost.memory / 1e9, 'GB')}, past the limit of "
            f"{limits.memory / 1e9:g} GB; raise it with set_limits(memory=...) or --max-memory"
        )
    if cost.memory > 1e8 and cost.memory > _machine_memory():
        raise TooLargeError(
            f"{job} would need {_amount(cost.memory / 1e9, 'GB')}, more than this process can have"
        )


def preference(cost: Cost) -> tuple[bool, float]:
    """Return the key that puts first the fastest job that fits in memory."""
    return cost.memory > current().memory, cost.seconds


def choose_method(costs: Mapping[str, Cost], method: str | None, job: str) -> str:
    """Return ``method``, or for None the fastest one that fits in memory, if it is in reach."""
    if method is None:
        method = min(costs, key=lambda name: preference(costs[name]))
    require(costs[method], job)
    return method


def _amount(value: float, unit: str) -> str:
    return (
        f"about {value:,.{0 if value >= 10 else 3}f} {unit}" if value < 1e9 else f"over 1e9 {unit}"
    )


def _machine_memory() -> float:
    if sys.platform == "win32":
        return math.inf
    import resource

    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    allowed, _ = resource.getrlimit(resource.RLIMIT_AS)
    return installed if allowed == resource.RLIM_INFINITY else min(installed, allowed)
