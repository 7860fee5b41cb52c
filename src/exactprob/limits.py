"""Limits on time and memory, and the estimates that are held against them.

FLINT aborts the interpreter when memory runs out and holds off Ctrl-C during a call, so every
large job is estimated and put to :func:`require` before it starts.

An estimate counts the units below: seconds on one core of a server, with Python 3.11 and
python-flint 0.9. ``python -m benchmarks units`` measures them again. An estimate may be off a few
times either way, but it is the same on every machine.
"""

import math
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from contextvars import ContextVar, copy_context
from itertools import pairwise
from numbers import Real
from pathlib import Path, PurePosixPath
from typing import NamedTuple, SupportsFloat, TypeVar

from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.pickles import public

T = TypeVar("T")

STEP = 1e-7
"""One operation on short FLINT numbers, called from a Python loop."""
BIT = 1e-11
"""One bit of a pass over a long integer, as in an addition."""
NUMBER = 2e-6
"""Making a SymPy fraction, and storing it under its outcome."""
VISIT = 4e-5
"""Evaluating one term of a formula's sum."""
TERM = 1.5e-4
"""Building one term of a SymPy expression."""
ENTRY_BYTES = 100
"""A short number in a dict."""
TERM_BYTES = 2000
"""One term of a SymPy expression."""
# FLINT multiplies by Toom and Cook's method up to about this length, and then by FFT.
_FFT_BITS = 4e6
_FFT_BIT = 450 * BIT
_TOOM_EXPONENT = 0.36
_LARGEST_SIZE = 1e40

_MOST_SETTINGS = 100  # Past this many, the oldest plain calls are merged.
_lock = threading.RLock()


class Limits(NamedTuple):
    seconds: float = 60.0
    memory: float = 2e9
    states: float | None = None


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


_state = _State()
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


@public
def set_limits(
    *, seconds: float | None = None, memory: float | None = None, states: float | None = None
) -> AbstractContextManager[object]:
    """Set the limits past which a job raises :class:`TooLargeError`.

    ``seconds`` (by default 60) and ``memory`` (in bytes, by default 2e9) bound a job's estimate.
    ``states`` bounds a :class:`Chain` or :class:`Game` too, and :func:`exact`, which otherwise
    stops at 500,000. ``math.inf`` lifts a limit, though a job larger than the machine's memory is
    still refused. The limits hold for the whole process from now on or, in a ``with`` statement,
    until its end. Where blocks overlap, as in two threads, the latest one that is still open
    decides. Anything but a positive number raises ParameterError.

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


def require(job: str, seconds: float = 0.0, memory: float = 0.0) -> None:
    """Raise TooLargeError unless a job of so many seconds and bytes is within the limits."""
    limits = current()
    if seconds > limits.seconds:
        raise TooLargeError(
            f"{job} would take {_amount(seconds, 's')}, past the limit of "
            f"{limits.seconds:g} s; raise it with set_limits(seconds=...) or --max-seconds"
        )
    if memory > limits.memory:
        raise TooLargeError(
            f"{job} would need {_amount(memory / 1e9, 'GB')}, past the limit of "
            f"{limits.memory / 1e9:g} GB; raise it with set_limits(memory=...) or --max-memory"
        )
    if memory > 1e8 and memory > machine_memory():
        raise TooLargeError(
            f"{job} would need {_amount(memory / 1e9, 'GB')}, more than this process can have"
        )


def require_terms(job: str, count: SupportsFloat) -> None:
    """Refuse a SymPy expression of too many terms."""
    require(job, capped(count) * TERM, capped(count) * TERM_BYTES)


def require_fraction(job: str, bits: float, times: float = 1) -> None:
    """Refuse to reduce a fraction of too many bits, so many times over."""
    require(job, times * gcd(bits), bits)


def require_outcomes(count: SupportsFloat, bits: float = 0, seconds_each: float = 0) -> None:
    """Refuse a distribution of too many outcomes, whose chances have so many bits."""
    size = capped(count)
    require(
        "the distribution", size * (5 * NUMBER + seconds_each), size * (3 * ENTRY_BYTES + bits / 4)
    )


def _amount(value: float, unit: str) -> str:
    return (
        f"about {value:,.{0 if value >= 10 else 3}f} {unit}" if value < 1e9 else f"over 1e9 {unit}"
    )


class Cost(NamedTuple):
    """An estimate, in seconds on an ordinary core and in bytes."""

    seconds: float
    memory: float = 0.0


def preference(cost: Cost) -> tuple[bool, float]:
    """Return the key that puts first the fastest job that fits in memory."""
    return cost.memory > current().memory, cost.seconds


def choose_method(costs: Mapping[str, Cost], method: str | None, job: str) -> str:
    """Return ``method``, or for None the fastest one that fits in memory, if it is in reach."""
    if method is None:
        method = min(costs, key=lambda name: preference(costs[name]))
    require(job, *costs[method])
    return method


def capped(size: SupportsFloat) -> float:
    """Return a size as a float that is small enough for estimates not to overflow."""
    try:
        return min(float(size), _LARGEST_SIZE)
    except OverflowError:
        return _LARGEST_SIZE


def multiplication(bits: float) -> float:
    """Estimate the seconds that FLINT needs for one product of two integers of this length."""
    if bits < _FFT_BITS:
        return STEP + _FFT_BIT * bits * math.pow(bits / _FFT_BITS, _TOOM_EXPONENT)
    return _FFT_BIT * bits * math.log2(bits / 1e3) / 12


def gcd(bits: float) -> float:
    """Estimate the seconds that FLINT needs for one gcd of two integers of this length."""
    return multiplication(bits) * 2 * math.log2(bits + 2)


def splitting(bits: float, leaves: float) -> float:
    """Estimate the seconds for a balanced product of ``leaves`` factors with ``bits`` in all."""
    return multiplication(bits) * (1 + math.log2(leaves + 1) / 6)


def machine_memory(root: Path = Path("/")) -> float:
    """Return the least of the installed bytes, the process's own limit and its container's."""
    import psutil

    return min(psutil.virtual_memory().total, _address_space(), *_group_limits(root))


def _address_space() -> float:
    if sys.platform == "win32":
        return math.inf
    import resource

    allowed, _ = resource.getrlimit(resource.RLIMIT_AS)
    return math.inf if allowed == resource.RLIM_INFINITY else allowed


def _group_limits(root: Path) -> Iterator[int]:
    """Yield the limits of the process's control group, and of those above it, on Linux."""
    groups = {PurePosixPath()}
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                group = PurePosixPath(path.lstrip("/"))
                groups |= {group, *group.parents}
    home = root / "sys/fs/cgroup"
    for group in groups:
        for file in (
            home / group / "memory.max",
            home / "memory" / group / "memory.limit_in_bytes",
        ):
            with suppress(OSError, ValueError):  # There is no such file, or it says "max".
                yield int(file.read_text())
