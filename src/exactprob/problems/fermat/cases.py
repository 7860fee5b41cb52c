"""Inputs (a, b, target, p, draw) on which to verify a solver of the problem of points."""

import random
from collections.abc import Iterator
from itertools import product

# All but the last are exact in half precision. That one exposes a solver that narrows p.
_CHANCES = (0.5, 0.25, 0.625, 0.0, 1.0, 2**-10, 1 - 2**-10, 0.6)

# Wins needed, round where coefficients pass 2**53, 2**64 and the doubles, and where powers,
# factorials and then the answers themselves leave the doubles.
_NEEDS = [(29, 29), (35, 35), (86, 86), (87, 86), (515, 515), (516, 516), (900, 176), (176, 900)]
_NEEDS += [(1022, 1), (1074, 1), (1100, 1), (1, 1100), (1, 54), (1732, 1732)]


# Chances (p, draw): a fair match, one that Pascal cannot win, and draws rare or nearly certain.
_DRAWN = [(0.25, 0.5), (0.5, 0.25), (0.625, 0.375), (0.0, 0.5), (0.6, 0.3), (0.5, 2**-10)]
_DRAWN += [(2**-10, 1 - 2**-8)]


def cases() -> Iterator[tuple[int, int, int, float, float]]:
    yield from ((*case, 0.0) for case in _without_draws())
    for target, (p, draw) in product((1, 2, 3, 5), _DRAWN):
        yield from ((a, b, target, p, draw) for a, b in product(range(target), repeat=2))
    yield 0, 0, 516, 0.5, 0.25
    yield 0, 0, 100, 0.3, 0.4


def _without_draws() -> Iterator[tuple[int, int, int, float]]:
    for target, p in product((1, 2, 3, 4, 5, 10), _CHANCES):
        for a, b in product(range(target + 1), repeat=2):
            if min(a, b) < target:
                yield a, b, target, p
    generator = random.Random(1654)
    for scale in (20, 60, 200, 400):
        for _ in range(10):
            target = generator.randint(scale // 2, scale)
            a, b = generator.randrange(target), generator.randrange(target)
            yield a, b, target, generator.randrange(1, 64) / 64
    for r, s in _NEEDS:
        target = max(r, s)
        yield target - r, target - s, target, 0.5
    yield 0, 100, 600, 0.5625
    yield 0, 0, 200, 2**-7
    yield 0, 0, 100, 0.3
