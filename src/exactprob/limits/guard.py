"""Limits on time and memory, and the check of a job's estimate against them.

FLINT aborts the interpreter when memory runs out and holds off Ctrl-C during a call, so every
large job is estimated and put to :func:`require` before it starts.
"""

import math
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from contextvars import ContextVar, copy_context
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple, TypeVar

from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.limits.machine import machine_memory
from exactprob.limits.units import capped

T = TypeVar("T")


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


class _Setting(AbstractContextManager[object]):
    """What one call of set_limits changed. A block takes its own changes back, and no others'."""

    def __init__(self, changes: dict[str, float]) -> None:
        self.changes, self.thread, self.is_block = changes, threading.get_ident(), False

    def __enter__(self) -> object:
        self.is_block = True
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Undo it, and the plain calls that its own thread has made since."""
        with _lock:
            settings = _state.settings
            if self in settings:
                place = settings.index(self)
                later = (s for s in settings[place + 1 :] if s.is_block or s.thread != self.thread)
                _publish((*settings[:place], *later))


class _State(NamedTuple):
    settings: tuple[_Setting, ...] = ()
    limits: Limits = Limits()


_MOST_SETTINGS = 100  # Past this many, the oldest plain calls are merged.

_state = _State()
_lock = threading.RLock()
_override: ContextVar[Limits | None] = ContextVar("limits", default=None)


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


def _publish(settings: tuple[_Setting, ...]) -> None:
    global _state
    if len(settings) > _MOST_SETTINGS:
        for place, (first, second) in enumerate(pairwise(settings)):
            if not (first.is_block or second.is_block):
                second.changes = first.changes | second.changes
                settings = *settings[:place], *settings[place + 1 :]
                break
    changes = {name: value for setting in settings for name, value in setting.changes.items()}
    _state = _State(settings, Limits(**changes))


def set_limits(
    *, seconds: float | None = None, memory: float | None = None, states: float | None = None
) -> AbstractContextManager[object]:
    """Set the limits past which a job raises :class:`TooLargeError`.

    ``seconds`` (by default 60) and ``memory`` (in bytes, by default 2e9) bound a job's estimate.
    ``states`` (by default 500,000) bounds a :class:`Chain`. ``math.inf`` lifts a limit, though a
    job larger than the machine's memory is still refused. The limits hold for the whole process
    from now on or, in a ``with`` statement, until its end. Where blocks overlap, as in two
    threads, the latest one that is still open decides. Anything but a positive number raises
    ParameterError.

    >>> from exactprob import LonelyCards
    >>> with set_limits(seconds=0.01):
    ...     LonelyCards(25000, 4).probability()
    Traceback (most recent call last):
    exactprob.errors.TooLargeError: the exact probability would take about ...
    """
    given = {"seconds": seconds, "memory": memory, "states": states}
    changes = {name: _positive(value, name) for name, value in given.items() if value is not None}
    setting = _Setting(changes)
    with _lock:
        _publish((*_state.settings, setting))
    return setting


def _positive(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not capped(value) > 0:
        raise ParameterError(f"{name} must be a positive number or math.inf, not {brief(value)}")
    return math.inf if value == math.inf else capped(value)


def current() -> Limits:
    return _override.get() or _state.limits


def using(limits: Limits, job: Callable[[], T]) -> T:
    """Run a job under other limits. Ctrl-C could cut a ``with`` block short and leave them set."""
    context = copy_context()
    context.run(_override.set, limits)
    return context.run(job)


def within(seconds: float, job: Callable[[], T]) -> T:
    """Run a job, and refuse any part of it that is estimated to take longer than ``seconds``."""
    limits = current()
    return using(Limits(min(seconds, limits.seconds), limits.memory, limits.states), job)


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
    if cost.memory > 1e8 and cost.memory > machine_memory():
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
