"""How every benchmark is timed."""

import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import TypeVar

from sympy.core.cache import clear_cache

T = TypeVar("T")

_MOST_RUNS = 5
_ENOUGH_SECONDS = 3.0


def best(job: Callable[[], T]) -> tuple[float, T]:
    """Return the best time of up to five runs, each with SymPy's cache empty, and the result."""
    times: list[float] = []
    while len(times) < _MOST_RUNS and sum(times) < _ENOUGH_SECONDS:
        clear_cache()
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def shown(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.2g}'):g} {unit}"


def ratio(slow: float, fast: float) -> str:
    return f"{slow / fast:,.{int(slow < 10 * fast)}f}"


def is_installed(peer: str) -> bool:
    return find_spec(peer) is not None


def require_equal(ours: object, theirs: object, name: str) -> None:
    if ours != theirs:
        raise AssertionError(f"the answers to {name} differ")
