"""Inputs (limit, stop_at, max_draw) on which to verify a New 21 solver."""

import random
from collections.abc import Iterator
from itertools import product

_LARGER = [(17, 10), (100, 1), (100, 2), (1, 1000), (50, 50), (400, 10), (1100, 2), (1000, 100)]
_LARGEST = [(10_000, 9_990, 20), (2_000, 100, 3_000), (2_500, 2_000, 1_500)]


def cases() -> Iterator[tuple[int, int, int]]:
    yield from product(range(16), range(9), range(1, 8))
    for k, w in _LARGER:
        highest = k + w - 1
        for n in (0, k - 1, k, k + 1, k + w // 2, highest - 1, highest, highest + 1, 3 * highest):
            yield n, k, w
    yield from ((n, 17, 10) for n in (*range(29), 100))
    generator = random.Random(21)
    for scale in (30, 100, 300, 1000):
        for _ in range(12):
            k, w = generator.randint(1, scale), generator.randint(2, min(scale, 200))
            yield k + generator.randrange(w), k, w
    yield from _LARGEST
