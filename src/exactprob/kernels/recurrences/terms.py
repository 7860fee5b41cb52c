"""Hypergeometric terms, those whose ratio t(n)/t(n - 1) is rational, in a form that adds up."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from flint import fmpq

from exactprob.kernels.recurrences import shifts
from exactprob.kernels.recurrences.shifts import Function, at, shifted

_FARTHEST_SHIFT = 8  # (n + 2)! is written n! (n + 1)(n + 2), but (n + 100)! is not.


class Product(NamedTuple):
    """base**n times, for each monic polynomial f and its power e, (f(1) f(2) ... f(n))**e."""

    base: Function
    powers: frozenset[tuple[Function, int]] = frozenset()

    def ratio(self) -> Function:
        return math.prod((f**power for f, power in self.powers), start=self.base)

    def at(self, n: int) -> Function:
        factors = (at(f, k) ** power for f, power in self.powers for k in range(1, n + 1))
        return math.prod(factors, start=self.base**n)

    def times(self, other: "Product", sign: int) -> "Product":
        powers = Counter(dict(self.powers))
        powers.update({f: sign * power for f, power in other.powers})
        return Product(self.base * other.base**sign, _nonzero(powers))


class Term(NamedTuple):
    """A rational function times a product, and perhaps times the running sum of another term."""

    rational: Function
    product: Product
    summand: "Term | None" = None

    def ratio(self) -> Function:
        return self.rational / shifted(self.rational, -1) * self.product.ratio()

    def low(self) -> int:
        """Return where a running sum of this term starts: at 0, or else just past its poles."""
        return max([-1, *shifts.whole_roots(self.rational.denominator)]) + 1

    def at(self, n: int) -> Function:
        value = at(self.rational, n) * self.product.at(n)
        if self.summand is None:
            return value
        return value * sum(map(self.summand.at, range(self.summand.low(), n + 1)))

    def times(self, other: "Term", sign: int = 1) -> "Term":
        """Multiply or, with a sign of -1, divide by a term that holds no sum."""
        product = self.product.times(other.product, sign)
        return Term(self.rational * other.rational**sign, product, self.summand)

    def scaled(self, factor: Function | int) -> "Term":
        return self._replace(rational=self.rational * factor)


def rational_term(rational: Function) -> Term:
    return Term(rational, Product(0 * rational + 1))


def collected(terms: Iterable[Term]) -> list[Term]:
    """Add up the terms that differ only by their rational functions."""
    groups: dict[tuple[Product, Term | None], list[Function]] = defaultdict(list)
    for term in terms:
        groups[term.product, term.summand].append(term.rational)
    sums = (Term(sum(parts[1:], parts[0]), *key) for key, parts in groups.items())
    return [term for term in sums if term.rational]


def term_of(ratio: Function, anchor: int) -> Term:
    """Return a term with this ratio, whose product has no zero or pole up to n = ``anchor``.

    Factors that are shifts of each other are moved to one place, which changes their running
    product by a rational function. Terms with a rational quotient then have the same product.
    """
    base, rational = ratio, ratio**0
    powers: Counter[Function] = Counter()
    for factor, power in shifts.factors(ratio):
        steps = _steps_from_home(factor, list(powers), anchor)
        home = shifted(factor, -steps)
        powers[home] += power
        base /= factor**power
        for step in range(min(steps, 0) + 1, max(steps, 0) + 1):
            rational *= shifted(home, step) ** (power if steps > 0 else -power)
    return Term(rational, Product(base, _nonzero(powers)))


def _steps_from_home(factor: Function, homes: list[Function], anchor: int) -> int:
    """Return s, so that the factor is g(n + s) for the g that is to stand for it."""
    offset, root = _offset(factor), shifts.whole_root(factor)
    # A root past the anchor must stay one, since from there on the term is 0.
    stays = root is not None and root > anchor
    if not stays and (abs(offset) <= _FARTHEST_SHIFT or (root is not None and root >= 0)):
        return offset
    lowest = -_FARTHEST_SHIFT if root is None or not stays else anchor + 1 - root
    near = range(max(lowest, -_FARTHEST_SHIFT), _FARTHEST_SHIFT + 1)
    return next((steps for steps in near if shifted(factor, -steps) in homes), 0)


def _offset(factor: Function) -> int:
    """Return how far the factor is shifted from one like n, n - 1/2 or n + a - 1."""
    mean = shifts.coefficients(factor)[-2] / shifts.degree(factor)
    if (value := shifts.number(mean)) is not None:
        return int(value.ceil())
    # Any values for the other variables will do, if all shifts of the factor get the same.
    values = range(max(mean.denominator.degrees()) + 1)
    points = itertools.product(values, repeat=mean.denominator.context().nvars())
    point = next(point for point in points if mean.denominator(*point))
    return int(fmpq(mean.numerator(*point), mean.denominator(*point)).floor()) + 1


def _nonzero(powers: Counter[Function]) -> frozenset[tuple[Function, int]]:
    return frozenset((f, power) for f, power in powers.items() if power)
