"""Inputs on which to verify a function of a law.

Every number is exactly a double, so that no solver is blamed for rounding its inputs, and every
whole number fits in 64 bits.
"""

import math
import random
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any

from exactprob import stats
from exactprob.stats.frozen import model_of
from exactprob.verification.judging.reference import exact
from exactprob.verification.laws.interfaces import MOMENTS, QUANTILES

_Case = tuple[Any, ...]

_PAST_32_BITS = 2**31 + 2**20
_PAST_53_BITS = 2**53 + 2**42
_NEARLY_ONE = 1 - 2**-40
_CHANCES = (0.5, 0.25, 0.3, 2**-10, 1 - 2**-10)  # All but 0.3 are exact in half precision.

# In standard deviations. A normal tail falls under epsilon at 8.2 and out of the doubles at 38.5.
_DISTANCES = (-45, -30, -9, -1, 0, 2, 9, 30, 45)
# Those at which a tail that falls only geometrically does the same.
_LONG_DISTANCES = (600, 2000)
_LEVELS = (0.0, 1e-300, 1e-20, 2**-10, 0.05, 0.25, 0.5, 0.75, 1 - 2**-10, _NEARLY_ONE, 1.0)
_POINTS = (-0.5, 0.0, 1e-300, 2**-10, 0.25, 0.3, 0.5, 1 - 2**-10, 1 - 2**-53, 1.0, 1.5)
_FEW_OUTCOMES = 6


def law_cases(law: str, function: str) -> tuple[_Case, ...]:
    """Return the cases of one function: a point or a level, if it takes one, then parameters."""
    if function in MOMENTS:
        return _parameters(law)
    if function in QUANTILES:
        return tuple((q, *given) for given in _parameters(law) for q in _LEVELS)
    return _at_points(law)


def frozen_cases(law: Any, function: str) -> list[_Case]:
    """Return the cases of one method of a frozen law."""
    if function in MOMENTS:
        return [()]
    return [(x,) for x in (_LEVELS if function in QUANTILES else _points(law))]


@cache
def _at_points(law: str) -> tuple[_Case, ...]:
    frozen = getattr(stats, law)
    return tuple((x, *given) for given in _parameters(law) for x in _points(frozen(*exact(given))))


def _points(law: Any) -> list[int | float]:
    """Return the edges of a frozen law's support, what lies beyond, its middle and its tails."""
    mean, spread = float(law.mean()), float(law.std())
    if not model_of(law).is_discrete:
        tails = (mean + distance * spread for distance in _DISTANCES)
        return sorted({*_POINTS, *(x for x in tails if 0 < x < 1)})
    low, high = map(float, model_of(law).support())
    if high - low < _FEW_OUTCOMES:
        return list(range(int(low) - 1, int(high) + 2))
    distances = _DISTANCES + _LONG_DISTANCES if high == math.inf else _DISTANCES
    tails = (mean + distance * max(spread, 1) for distance in distances)
    edges = (low - 1, low, low + 1, low + 5, high - 1, high, high + 1)
    found = (*edges, *(x for x in tails if low < x < high))
    return sorted({math.floor(x) for x in found if x < 2**63})


@cache
def _parameters(law: str) -> tuple[_Case, ...]:
    return tuple(_PARAMETERS[law](random.Random(law)))


def _binom(generator: random.Random) -> Iterator[_Case]:
    yield from product((0, 1, 2, 5, 20), (*_CHANCES, 0.0, 1.0))
    for scale in (100, 1000, 100_000):
        yield generator.randint(scale // 2, scale), generator.random()
    # Round where coefficients and then powers leave the doubles.
    yield from [(60, 0.5), (1030, 0.5), (2000, 0.5), (10_000, 4e-5), (100, 1e-300)]
    yield from [(1000, _NEARLY_ONE), (10**8, 0.3), (_PAST_32_BITS, 0.5), (_PAST_32_BITS, 1e-9)]
    yield from [(10**15, 1e-18), (_PAST_53_BITS, 0.25), (_PAST_53_BITS, 1 - 2**-53)]


def _nbinom(generator: random.Random) -> Iterator[_Case]:
    yield from product((1, 2, 5, 0.5, 2.5), (*_CHANCES, 1.0))
    for scale in (100, 1000, 100_000):
        yield generator.randint(scale // 2, scale), generator.random()
    yield from [(200, 0.01), (2000, 0.5), (3, 1e-12), (1000, _NEARLY_ONE), (2**-20, 0.5)]
    yield from [(10**8, 0.3), (_PAST_32_BITS, 0.5), (_PAST_53_BITS, 0.75)]


def _geom(generator: random.Random) -> Iterator[_Case]:
    chances = (*_CHANCES, 1.0, 0.75, 0.01, 1e-5, 1e-10, 2**-53, 1e-17, _NEARLY_ONE)
    yield from product((*chances, *(generator.random() for _ in range(5))))


def _poisson(generator: random.Random) -> Iterator[_Case]:
    # Past 745, exp(-mu) is no double.
    means = (0, 1, 2, 5, 20, 0.5, 0.3, 2**-10, 1e-20, 1e-300, 100, 750, 10**4, 10**8)
    drawn = (generator.random() * scale for scale in (10, 1000, 100_000))
    yield from product((*means, *drawn, _PAST_32_BITS, _PAST_53_BITS))


def _hypergeom(generator: random.Random) -> Iterator[_Case]:
    for size in (1, 2, 4):
        yield from product([size], range(size + 1), range(size + 1))
    for scale in (20, 100, 1000, 10_000):
        size = generator.randint(scale // 2, scale)
        yield size, generator.randint(1, size), generator.randint(1, size)
    yield from [(52, 13, 5), (49, 6, 6), (20, 15, 12), (2400, 1200, 1200), (10**7, 10**6, 50_000)]
    # With fewer draws from so many objects, SciPy takes minutes for one case.
    yield from [(_PAST_32_BITS, 2**30, 1000), (_PAST_32_BITS, 2**20, 1000)]
    yield _PAST_53_BITS + 2**30 + 2**20, 2**51 + 2**28, 1000


def _betabinom(generator: random.Random) -> Iterator[_Case]:
    shapes = [(1, 1), (3, 1), (2, 5), (0.5, 0.5), (2.5, 3.5)]
    yield from ((n, a, b) for n in (0, 1, 2, 5, 10) for a, b in shapes)
    for scale in (30, 300):
        yield generator.randint(scale // 2, scale), *(10 * generator.random() for _ in "ab")
    yield from [(2000, 600, 600), (100, 2**-20, 5), (100, 5, 2**-20), (20, 10**8, 10**8)]
    # Common code makes an array of all outcomes. That fails at once for 2**53 of them, while
    # 2**31 would fill the memory of the user's machine.
    yield from [(10, 1, _PAST_53_BITS), (10, _PAST_32_BITS, 3), (_PAST_53_BITS, 3, 2)]


def _poisson_binom(generator: random.Random) -> Iterator[_Case]:
    lists = [*product((*_CHANCES, 0.0, 1.0)), *product((0.5, 0.3, 0.0, 1.0), repeat=2)]
    lists += [(0.25, 0.5, 0.75), (1e-200, 1e-200, 0.5), (_NEARLY_ONE,) * 3, (2**-10,) * 120]
    lists += [tuple(generator.random() for _ in range(count)) for count in (5, 20, 60)]
    lists += [tuple(generator.randint(1, 63) / 64 for _ in range(200))]
    yield from product(lists)


def _beta(generator: random.Random) -> Iterator[_Case]:
    yield from product((1, 2, 5, 0.5, 2.5), repeat=2)
    for scale in (10, 1000):
        yield scale * generator.random(), scale * generator.random()
    yield from [(200, 200), (1732, 1732), (128, 1048704), (2**-20, 5), (5, 2**-20)]
    yield from [(3 * 10**7, 7 * 10**7), (_PAST_32_BITS, _PAST_32_BITS), (_PAST_53_BITS, 2**52)]


_PARAMETERS = {
    "binom": _binom,
    "nbinom": _nbinom,
    "geom": _geom,
    "poisson": _poisson,
    "hypergeom": _hypergeom,
    "betabinom": _betabinom,
    "poisson_binom": _poisson_binom,
    "beta": _beta,
}
