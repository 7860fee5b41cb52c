"""Inputs (size, forbidden) on which to verify a solver of Board."""

import random
from collections.abc import Iterator
from itertools import product
from typing import Any


def cases() -> Iterator[tuple[Any, ...]]:
    generator = random.Random(1891)
    for size in range(1, 9):
        squares = list(product(range(size), repeat=2))
        yield size, ()
        yield size, tuple((i, j) for i, j in squares if i == j)
        yield size, tuple((i, j) for i, j in squares if i < j)
        yield size, tuple((i, j) for i, j in squares if (j - i) % size < 2)
        for share in (0.1, 0.2, 0.3, 0.4, 0.5, 0.6):
            yield size, tuple(square for square in squares if generator.random() < share)
