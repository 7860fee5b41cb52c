"""The search for a smaller input that still fails."""

import time
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import combinations
from typing import Any

from exactprob.errors import TooLargeError
from exactprob.verification.calling import Case
from exactprob.verification.judge import Check, size

# The search ends at the first of these. A case that times out counts as many tries.
_MOST_TRIES = 400
_TRIES_FOR_A_TIMEOUT = 40
_MOST_SECONDS = 15.0
_HALVINGS = (16, 4, 1)
_Cut = Callable[[Case], Case]


def shrink(
    checks: list[Check], run: Callable[[Case], Check], is_valid: Callable[[Case], bool]
) -> None:
    """Add checks of ever smaller inputs, while one of them fails.

    Each cut is repeated for as long as the case still fails, and all again if any of them helped.
    """
    # Just under the size at which a solver is refused memory, it would take all that there is.
    failures = [c.inputs for c in checks if c.status != "ok" and "MemoryError" not in c.note]
    if not failures:
        return
    tried = {repr(check.inputs) for check in checks}  # A case may hold a list.
    tries, deadline = 0, time.monotonic() + _MOST_SECONDS

    def fails(case: Case) -> bool:
        nonlocal tries
        if repr(case) in tried or tries >= _MOST_TRIES or time.monotonic() > deadline:
            return False
        tried.add(repr(case))
        try:
            if not is_valid(case):
                return False
            checks.append(check := run(case))
        except TooLargeError:
            return False
        tries += _TRIES_FOR_A_TIMEOUT if check.status == "timeout" else 1
        return check.status != "ok"

    before, smallest = None, min(failures, key=size)
    while smallest != before:
        before = smallest
        for cut in _cuts(before):
            while fails(smaller := cut(smallest)):
                smallest = smaller


def _cuts(case: Case) -> Iterator[_Cut]:
    """Yield the boldest first. Sizes are cut together too: ratios and differences may matter."""
    for place, value in enumerate(case):
        if type(value) is float:
            yield partial(_changed, [place], lambda _: 0.5)
        elif type(value) in (tuple, list):
            yield partial(_changed, [place], lambda items: items[: len(items) // 2])
            yield partial(_changed, [place], lambda items: items[1:])
            yield partial(_changed, [place], lambda items: items[:-1])
    places = [place for place, value in enumerate(case) if type(value) is int and value]
    groups = [group for count in range(len(places), 0, -1) for group in combinations(places, count)]
    for bits in _HALVINGS:
        for group in groups:
            yield partial(_changed, group, partial(_halved, bits))
    for bits in reversed(range(max((case[place].bit_length() for place in places), default=0))):
        for group in groups:
            yield partial(_lowered, group, 1 << bits)


def _halved(times: int, value: int) -> int:
    return value >> times if value > 0 else -(-value >> times)


def _lowered(places: Collection[int], step: int, case: Case) -> Case:
    if any(abs(case[place]) < step for place in places):
        return case
    return _changed(places, lambda value: value - step if value > 0 else value + step, case)


def _changed(places: Collection[int], change: Callable[[Any], Any], case: Case) -> Case:
    return tuple(change(value) if place in places else value for place, value in enumerate(case))
