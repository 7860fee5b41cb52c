"""The search for a smaller input that still fails."""

import time
from collections.abc import Callable, Iterator
from itertools import combinations

from exactprob.verification.judging.check import Check, size
from exactprob.verification.running.cases import Case

_MOST_TRIES = 400
_TRIES_FOR_A_TIMEOUT = 40
_MOST_SECONDS = 15.0


def shrink(
    checks: list[Check], run: Callable[[Case], Check], is_valid: Callable[[Case], bool]
) -> None:
    """Add checks of ever smaller inputs, while one of them fails."""
    failures = [check.inputs for check in checks if check.status != "ok"]
    if not failures:
        return
    smallest, tried = min(failures, key=size), {check.inputs for check in checks}
    tries, deadline = 0, time.monotonic() + _MOST_SECONDS
    candidates = _smaller(smallest)
    while tries < _MOST_TRIES and time.monotonic() < deadline:
        case = next((c for c in candidates if c not in tried and is_valid(c)), None)
        if case is None:
            return
        tried.add(case)
        checks.append(check := run(case))
        tries += _TRIES_FOR_A_TIMEOUT if check.status == "timeout" else 1
        if check.status != "ok":
            candidates = _smaller(case)


def _smaller(case: Case) -> Iterator[Case]:
    """Yield the boldest cuts first. Sizes are cut together too, as their differences may matter."""
    for place, value in enumerate(case):
        if type(value) is float and value != 0.5:
            yield *case[:place], 0.5, *case[place + 1 :]
    places = [place for place, value in enumerate(case) if type(value) is int]
    groups = [group for count in range(len(places), 0, -1) for group in combinations(places, count)]
    for bits in reversed(range(max((case[place] for place in places), default=0).bit_length())):
        for group in groups:
            if all(case[place] >= 1 << bits for place in group):
                yield tuple(
                    value - (1 << bits) if place in group else value
                    for place, value in enumerate(case)
                )
