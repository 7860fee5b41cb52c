"""Inputs (ranks, suits) on which to verify a Lonely Cards solver."""

import random
from collections.abc import Iterator
from itertools import product
from typing import Any


def cases() -> Iterator[tuple[Any, ...]]:
    yield from product(range(1, 16), range(1, 7))
    # Round 18!, 20! and 170!, the last factorials in 53 bits, 64 bits and doubles.
    yield from ((ranks, 1) for ranks in (18, 19, 20, 21, 170, 171))
    yield from [(42, 4), (43, 4), (2, 20), (3, 30), (13, 13), (2, 100)]
    generator = random.Random(52)
    yield from ((generator.randint(16, 100), generator.randint(1, 5)) for _ in range(12))
