"""Inputs (steps, start, low, high) on which to verify a solver of walks.

Each chance is exact in every float format, so the chances add up to 1 for the solver too.
"""

from collections.abc import Iterator
from itertools import product
from typing import TypeAlias

Steps: TypeAlias = tuple[tuple[int, float], ...]

_FAIR: Steps = ((-1, 0.5), (1, 0.5))
_UP: Steps = ((-1, 0.25), (1, 0.75))
_DOWN: Steps = ((-1, 0.625), (1, 0.375))
_NEARLY_FAIR: Steps = ((-1, 0.5 + 2**-10), (1, 0.5 - 2**-10))
_OTHERS: list[Steps] = [
    ((-1, 0.125), (0, 0.5), (1, 0.375)),
    ((-2, 0.5), (2, 0.5)),
    ((-2, 0.5), (1, 0.5)),
    ((-1, 0.75), (2, 0.25)),
    ((-1, 0.75), (3, 0.25)),
    ((-3, 0.25), (-1, 0.25), (2, 0.5)),
    ((-2, 0.125), (-1, 0.25), (0, 0.125), (1, 0.25), (3, 0.25)),
    ((1, 0.5), (2, 0.5)),
    ((-1, 1.0),),
]
_SMALL = [(0, 1), (0, 2), (0, 5), (-3, 2), (-7, -3)]
_LARGER = [(10, 0, 20), (1, 0, 100), (99, 0, 100), (0, -150, 150), (300, 0, 800)]


def cases() -> Iterator[tuple[Steps, int, int | None, int | None]]:
    every = [_FAIR, _UP, _DOWN, *_OTHERS]
    for steps, (low, high) in product(every, _SMALL):
        yield from ((steps, start, low, high) for start in range(low - 1, high + 2))
    for steps, distance in product(every, (0, 1, 2, 7)):
        yield steps, 0, None, distance
        yield steps, distance, 0, None
    for steps, sizes in product([*every, _NEARLY_FAIR], _LARGER):
        yield steps, *sizes
    # The powers of the odds overflow a double here, while the answer does not.
    yield _DOWN, 1990, 0, 2000
    yield _UP, 3, 0, 2000
