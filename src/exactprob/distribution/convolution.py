"""Sums of dice, by convolution: the weight of the outcome k is the coefficient of x**k.

Exponents add when polynomials multiply, so a sum of dice is a product. A weight is a whole number
or, with symbolic chances, a polynomial in the symbols.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from heapq import nlargest
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeAlias

from flint import fmpz, fmpz_mpoly, fmpz_mpoly_ctx, fmpz_poly

from exactprob.arith.binary_splitting import homogeneous
from exactprob.limits import BIT, STEP, capped, multiplication

Weight: TypeAlias = Any
# Outcomes that lie in more clusters than this are counted as if each were alone.
_MOST_CLUSTERS = 64

# An empty place in a dense polynomial costs about a word, and a term of a sparse product about
# half a step. Dense ones are used while at least one place in _EMPTIEST may be filled.
_WORD_BITS = 64
_TERM_SECONDS = STEP / 2
_EMPTIEST = 8


class WeightSize(NamedTuple):
    """A bound on one weight."""

    terms: float
    term_bits: float

    @property
    def bits(self) -> float:
        return self.terms * self.term_bits

    @property
    def product_seconds(self) -> float:
        return multiplication(self.bits / 2)


def size_of(factors: Iterable[tuple[Sequence[Weight], int]]) -> WeightSize:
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
    return WeightSize(min(terms, capped(math.prod(degree + 1 for degree in degrees))), bits)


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


class Die(NamedTuple):
    """Distinct whole faces, from 0 up but in any order, and their weights."""

    faces: Sequence[int]
    weights: Sequence[Weight]


class Plan(NamedTuple):
    """Bounds on a sum, and the function that gives its {face: weight}."""

    outcomes: float
    size: WeightSize
    seconds: float
    run: Callable[[], dict[int, Weight]]


def _is_dense(die: Die, highest: int, outcomes: float) -> bool:
    return not isinstance(die.weights[0], fmpz_mpoly) and highest < _EMPTIEST * outcomes


def _dense_product(highest: int, size: WeightSize) -> float:
    return multiplication(capped(highest + 1) * (size.bits + _WORD_BITS))


def _sparse_product(pairs: float, size: WeightSize) -> float:
    return pairs * (_TERM_SECONDS + multiplication(size.term_bits / 2) - STEP)


def _terms(die: Die) -> int:
    return sum(len(weight) if isinstance(weight, fmpz_mpoly) else 1 for weight in die.weights)


def pair(first: Die, second: Die) -> Plan:
    """Plan the sum of two dice."""
    highest = max(first.faces) + max(second.faces)
    outcomes = capped(min(highest + 1, len(first.faces) * len(second.faces)))
    size = size_of([(first.weights, 1), (second.weights, 1)])
    if is_dense := _is_dense(first, highest, outcomes):
        seconds = _dense_product(highest, size)
    else:
        outcomes = min(outcomes, most_sums([*first.faces, *second.faces], 2))
        seconds = _sparse_product(_terms(first) * _terms(second), size)
    ring = Dense() if is_dense else Sparse(first.weights[0])

    def run() -> dict[int, Weight]:
        return ring.terms(ring.polynomial(*first) * ring.polynomial(*second))

    return Plan(outcomes, size, seconds, run)


def powers(die: Die, counts: Die, blank: int) -> Plan:
    """Plan the sum of a random number of dice. The counts rise.

    Each sum is filled up to the highest count with dice that always show ``blank``.
    """
    most, sums = counts.faces[-1], len(counts.faces)
    highest = most * max(blank, *die.faces)
    outcomes = min(most_sums([*die.faces, blank], most), sums * most_sums(die.faces, most))
    size = size_of([(die.weights, most), (counts.weights, 1)])
    ring: Dense | Sparse
    if _is_dense(die, highest, outcomes):
        ring, method = Dense(), _by_halves
        seconds = _dense_product(highest, size) * math.log2(2 * sums)
    else:
        # Either way, each term that is found takes one pass over the die.
        stepwise = capped(most) * most_sums([*die.faces, blank], most - 1)
        terms = min(stepwise, outcomes * sums)
        ring, method = Sparse(die.weights[0]), _die_by_die if terms == stepwise else _each_alone
        seconds = terms * size.terms * _terms(die) * (_TERM_SECONDS + 4 * BIT * size.term_bits)

    def run() -> dict[int, Weight]:
        rolled, idle = ring.polynomial(*die), ring.polynomial([blank], [sum(die.weights)])
        weights = [ring.polynomial([0], [weight]) for weight in counts.weights]
        return ring.terms(method(rolled, idle, list(zip(counts.faces, weights, strict=True))))

    return Plan(outcomes, size, seconds, run)


# Three ways to the sum of weight * rolled**n * idle**(most - n) over the pairs (n, weight).
def _by_halves(rolled: Any, idle: Any, pairs: list[tuple[int, Any]]) -> Any:
    """Few products, of equal lengths, as the FFT likes them."""
    if len(pairs) == 1:
        return rolled ** pairs[0][0] * pairs[0][1]
    fewer, more = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
    shared = more[0][0]
    beyond = _by_halves(rolled, idle, [(n - shared, weight) for n, weight in more])
    filled = _by_halves(rolled, idle, fewer) * idle ** (more[-1][0] - fewer[-1][0])
    return filled + beyond * rolled**shared


def _each_alone(rolled: Any, idle: Any, pairs: list[tuple[int, Any]]) -> Any:
    """FLINT finds each term of a sparse power from those before it."""
    return sum(rolled**n * (idle ** (pairs[-1][0] - n) * weight) for n, weight in pairs)


def _die_by_die(rolled: Any, idle: Any, pairs: list[tuple[int, Any]]) -> Any:
    """Horner's rule, which is quicker where the last die makes most of the terms."""
    weights, (most, total) = dict(pairs), pairs[-1]
    for n in reversed(range(most)):
        total = total * rolled
        if n in weights:
            total = total + idle ** (most - n) * weights[n]
    return total


def first_of(die: Die, count: int, kept: int) -> Plan:
    """Plan the sum of the ``kept`` of ``count`` dice whose faces come first, for 0 < kept < count.

    Let the last die that is kept show t, with a < kept dice before it. Those show any earlier
    faces, and the other kept - a show t. So each t gives a polynomial, of degree under ``kept``,
    in the generating polynomial of the earlier faces.
    """
    highest, outcomes = kept * max(die.faces), most_sums(die.faces, kept)
    size = size_of([(die.weights, count)])
    is_dense = _is_dense(die, highest, outcomes)
    if kept == 1:
        each_face = 2 * size.product_seconds
    elif is_dense:
        each_face = _dense_product(highest, size) * math.log2(kept) / 2
    else:
        each_face = _sparse_product(outcomes * size.terms * min(_terms(die), kept**2) * kept, size)
    seconds = len(die.faces) * (each_face + capped(kept) * 4 * size.product_seconds)
    ring = Dense() if is_dense else Sparse(die.weights[0])

    def run() -> dict[int, Weight]:
        zero = die.weights[0] * fmpz(0)
        onward = list(accumulate(reversed(die.weights), initial=zero))[::-1]
        if kept == 1:
            steps = pairwise(weight**count for weight in onward)
            return {
                face: all_ - later for face, (all_, later) in zip(die.faces, steps, strict=True)
            }
        total = earlier = ring.polynomial([0], [zero])
        for face, weight, later in zip(die.faces, die.weights, onward[1:], strict=True):
            ways = [ring.polynomial([0], [way]) for way in _ways(weight, later, count, kept)]
            shown = ring.polynomial([face], [zero + 1])
            total = total + homogeneous(ways, shown, earlier) * shown
            earlier = earlier + ring.polynomial([face], [weight])
        return ring.terms(total)

    return Plan(outcomes, size, seconds, run)


def _ways(tied: Weight, later: Weight, count: int, kept: int) -> list[Weight]:
    """Return, for a = 0, ..., kept - 1, the weight of all but the a dice that come before a face.

    Of those n = count - a, each shows that face or a later one, and at most count - kept a later
    one. One more die can show either, unless it is the one too many that shows a later face.
    """
    dropped = count - kept
    allowed, spoiled = (tied + later) ** dropped, later ** (dropped + 1)
    places = math.comb(count, kept)
    ways = []
    for n in range(dropped, count):
        allowed = allowed * (tied + later) - spoiled
        spoiled = spoiled * tied * (n + 1) // (n + 1 - dropped)
        places = places * (count - n) // (n + 1)
        ways.append(allowed * places)
    return ways[::-1]
