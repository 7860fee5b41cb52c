"""Generating polynomials: the weight of the outcome k is the coefficient of x**k.

A weight is a whole number or, with symbolic chances, a polynomial in the symbols.
"""

import math
from collections.abc import Iterable, Sequence
from heapq import nlargest
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

from flint import fmpz_mpoly, fmpz_mpoly_ctx, fmpz_poly

from exactprob.limits import capped, multiplication

Weight: TypeAlias = Any

# Outcomes that lie in more clusters than this are counted as if each were alone.
_MOST_CLUSTERS = 64


class Size(NamedTuple):
    """A bound on one weight."""

    terms: float
    term_bits: float

    @property
    def bits(self) -> float:
        return self.terms * self.term_bits

    @property
    def product_seconds(self) -> float:
        return multiplication(self.bits / 2)


def size_of(factors: Iterable[tuple[Sequence[Weight], int]]) -> Size:
    """Bound a sum of products, each of which takes so many weights from each of these lists."""
    terms, bits, degrees = 1.0, 0.0, list[int]()
    for weights, times in factors:
        if not isinstance(weights[0], fmpz_mpoly):
            bits += capped(times) * math.log2(int(sum(weights)))
            continue
        bits += capped(times) * math.log2(int(sum(abs(c) for w in weights for c in w.coeffs())))
        monomials = {monomial for weight in weights for monomial in weight.monoms()}
        terms = capped(terms * multisets(len(monomials), times))
        highest = [times * int(max(column)) for column in zip(*monomials, strict=True)]
        degrees = list(map(sum, zip(degrees, highest, strict=True))) if degrees else highest
    return Size(min(terms, capped(math.prod(degree + 1 for degree in degrees))), bits)


def multisets(kinds: int, count: int) -> float:
    """Return the number of ways to take ``count`` things of so many kinds, capped."""
    fewer, more = sorted((kinds - 1, count))
    return capped(math.comb(more + fewer, min(fewer, 200)))


def most_sums(exponents: Sequence[int], count: int) -> float:
    """Bound the number of different sums of ``count`` of these exponents.

    Cut them into clusters at the widest gaps. A sum is then a sum of the clusters' starts, plus at
    most ``count`` times the widest cluster. Each way to cut gives a bound.
    """
    points = sorted(set(exponents))

    def few(starts: Sequence[int]) -> float:
        step = math.gcd(*(start - starts[0] for start in starts)) or 1
        spread = count * (starts[-1] - starts[0]) // step + 1
        return min(multisets(len(starts), count), capped(spread))

    best = few(points)
    gaps = nlargest(_MOST_CLUSTERS, range(1, len(points)), lambda i: points[i] - points[i - 1])
    for cuts in range(1, len(gaps)):
        edges = [0, *sorted(gaps[:cuts]), len(points)]
        widest = max(points[stop - 1] - points[start] for start, stop in pairwise(edges))
        best = min(best, few([points[i] for i in edges[:-1]]) * capped(count * widest + 1))
    return best


class Dense:
    """Polynomials that hold every coefficient, and multiply by FFT. Weights are whole numbers."""

    def polynomial(self, exponents: Sequence[int], weights: Sequence[Weight]) -> Any:
        coefficients = [0] * (max(exponents) + 1)
        for exponent, weight in zip(exponents, weights, strict=True):
            coefficients[exponent] = weight
        return fmpz_poly(coefficients)

    def terms(self, polynomial: Any) -> dict[int, Weight]:
        return {exponent: weight for exponent, weight in enumerate(polynomial.coeffs()) if weight}


class Sparse:
    """Polynomials that hold only their terms, for outcomes far apart and for symbolic weights."""

    def __init__(self, example: Weight) -> None:
        self._symbols = example.context() if isinstance(example, fmpz_mpoly) else None
        self._ring = fmpz_mpoly_ctx.get(("x", 1 + (self._symbols.nvars() if self._symbols else 0)))

    def polynomial(self, exponents: Sequence[int], weights: Sequence[Weight]) -> Any:
        pairs = zip(exponents, weights, strict=True)
        if self._symbols is None:
            return self._ring.from_dict({(exponent,): weight for exponent, weight in pairs})
        return self._ring.from_dict(
            {(exponent, *powers): c for exponent, weight in pairs for powers, c in weight.terms()}
        )

    def terms(self, polynomial: Any) -> dict[int, Weight]:
        if self._symbols is None:
            return {int(exponent): weight for (exponent,), weight in polynomial.terms()}
        weights: dict[int, dict[tuple[int, ...], Any]] = {}
        for powers, coefficient in polynomial.terms():
            weights.setdefault(int(powers[0]), {})[powers[1:]] = coefficient
        return {exponent: self._symbols.from_dict(terms) for exponent, terms in weights.items()}
