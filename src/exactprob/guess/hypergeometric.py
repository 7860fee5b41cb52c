"""Closed forms for a recurrence, by hypergeometric terms and reduction of order.

A term is hypergeometric if its ratio r(n) = h(n)/h(n - 1) is rational. If h solves the recurrence
without its forcing, then w(n) = v(n) - r(n) v(n - 1) obeys one of lower order, and v is h times a
running sum of w/h. Petkovsek's algorithm finds h and Gosper's closes the sum, each by way of a
polynomial solution.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from flint import fmpq

from exactprob.guess import shifts
from exactprob.guess.holonomic import Recurrence, Values
from exactprob.guess.shifts import Function, at, degree, shifted, whole
from exactprob.progress import Deadline

_FARTHEST_SHIFT = 8  # (n + 2)! is written n! (n + 1)(n + 2), but (n + 100)! is not.

# The divisors of a polynomial can be very many; the simplest are tried first.
_MOST_DIVISORS = 150
_MOST_TRIALS = 600
_HIGHEST_DEGREE = 48  # Higher ones are slow to find, and a sum can always be left open instead.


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
        both = self.product.times(other.product, sign)
        return Term(self.rational * other.rational**sign, both, self.summand)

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
    points = product(values, repeat=mean.denominator.context().nvars())
    point = next(point for point in points if mean.denominator(*point))
    return int(fmpq(mean.numerator(*point), mean.denominator(*point)).floor()) + 1


def _nonzero(powers: Counter[Function]) -> frozenset[tuple[Function, int]]:
    return frozenset((f, power) for f, power in powers.items() if power)


def closed_form(recurrence: Recurrence, values: Values, anchor: int) -> list[Term] | None:
    """Return terms that add up to the solution with these values at and just before the anchor.

    A zero or a pole of some h there raises ZeroDivisionError.
    """
    coefficients, forcing, order = recurrence.coefficients, recurrence.forcing, recurrence.order
    if order == 0:
        return collected([rational_term(forcing / coefficients[0])])
    for ratio in _hypergeometric_ratios(coefficients):
        lower = [coefficients[0]]
        for i in range(1, order):
            lower.append(coefficients[i] + lower[-1] * shifted(ratio, 1 - i))
        window = range(anchor - order + 2, anchor + 1)
        differences = {n: values[n] - at(ratio, n) * values[n - 1] for n in window}
        w = closed_form(Recurrence(lower, forcing), differences, anchor)
        if w is None:
            return None
        h = term_of(ratio, anchor)
        if (total := _running_sum([term.times(h, -1) for term in w])) is not None:
            constant = values[anchor] / h.at(anchor) - sum(term.at(anchor) for term in total)
            return collected([h.scaled(constant), *(term.times(h) for term in total)])
    return None


def _hypergeometric_ratios(coefficients: Sequence[Function]) -> Iterator[Function]:
    """Yield ratios z a(n)/b(n) y(n)/y(n - 1), where a divides the last and b the first."""
    coefficients, order = shifts.cleared(coefficients), len(coefficients) - 1
    if order == 1:
        yield -coefficients[1] / coefficients[0]
        return
    tops, bottoms = _divisors(shifted(coefficients[-1], order - 1)), _divisors(coefficients[0])
    rises = {degree(a) - degree(b) for a, b in product(tops, bottoms)}
    bases = {rise: _bases(coefficients, rise) for rise in rises}
    trials = (z * a / b for a, b in product(tops, bottoms) for z in bases[degree(a) - degree(b)])
    with Deadline("solving the recurrence", "trials") as progress:
        for ratio in islice(dict.fromkeys(trials), _MOST_TRIALS):
            progress.advance()
            divided, quotient = [], ratio**0
            for i, coefficient in enumerate(coefficients):
                divided.append(coefficient / quotient)
                quotient *= shifted(ratio, -i)
            for y, _ in polynomial_solutions(divided, []):
                yield ratio * y / shifted(y, -1)


def _divisors(polynomial: Function) -> list[Function]:
    choices = ([f**k for k in range(power + 1)] for f, power in shifts.factors(polynomial))
    every = (math.prod(chosen, start=polynomial**0) for chosen in product(*choices))
    return sorted(islice(every, _MOST_DIVISORS), key=degree)


def _bases(coefficients: Sequence[Function], rise: int) -> list[Function]:
    """Return each z for which a ratio like z n**rise cancels the highest power of n."""
    heights = {i: degree(c) - i * rise for i, c in enumerate(coefficients) if c}
    z = shifts.variable(coefficients[0])
    highest = (i for i, height in heights.items() if height == max(heights.values()))
    equation = sum((shifts.coefficients(coefficients[i])[-1] / z**i for i in highest), 0 * z)
    return [z - f for f, _ in shifts.factors(equation) if degree(f) == 1 and f != z]


def _running_sum(terms: list[Term]) -> list[Term] | None:
    """Return terms whose difference from n - 1 to n is these, unless that takes a sum of sums."""
    total, plain = [], [term for term in terms if term.summand is None]
    for term in terms:
        if term.summand is not None:
            # By parts.
            if (parts := _telescoped(term, [])) is None:
                return None
            (outer,) = parts
            total.append(outer._replace(summand=term.summand))
            plain.append(outer.times(term.summand).scaled(-1 / outer.ratio()))
    for term in collected(plain):
        total += _telescoped(term, _plain_summands(term)) or [_open_sum(term)]
    return total


def _plain_summands(term: Term) -> list[Function]:
    """Return 1, 1/n, 1/n**2 ...: what a sum that cannot be closed is best left with."""
    deepest = max((-power for _, power in shifts.factors(term.rational)), default=0)
    return [shifts.variable(term.rational) ** -power for power in range(max(deepest, 0) + 1)]


def _open_sum(term: Term) -> Term:
    """Return the running sum as it stands, with its constant factor in front."""
    above, below = (shifts.coefficients(whole(part))[-1] for part in shifts.parts(term.rational))
    return rational_term(above / below)._replace(summand=term.scaled(below / above))


def _telescoped(term: Term, spares: list[Function]) -> list[Term] | None:
    """Return the running sum as one term, and open sums of the product times the spares.

    Over a common denominator each summand is a polynomial times one term t. Write the ratio of t
    as a(n)/b(n) c(n)/c(n - 1), with no factor of a in b further on. What telescopes is the sum of
    t (a(n + 1) x(n) - b(n) x(n - 1))/c(n) for a polynomial x, and it comes to t a(n + 1) x(n)/c(n).
    """
    *polynomials, own = shifts.cleared([*spares, term.rational])
    t = Term(term.rational / own, term.product)
    a, b = map(whole, shifts.parts(t.ratio()))
    c = a**0
    for steps in range(1, _HIGHEST_DEGREE + 1):
        common = whole(a.numerator.gcd(shifted(b, steps).numerator))
        a, b = a / common, b / shifted(common, -steps)
        c = math.prod((shifted(common, -step) for step in range(steps)), start=c)
    sides = [c * polynomial for polynomial in (*polynomials, own)]
    for x, (*weights, last) in polynomial_solutions([shifted(a, 1), -b], sides):
        if last:
            left = (Term(-w * f, term.product) for w, f in zip(weights, spares, strict=True) if w)
            return [t.scaled(shifted(a, 1) * x / c), *map(_open_sum, left)]
    return None


def polynomial_solutions(
    coefficients: Sequence[Function], sides: Sequence[Function]
) -> list[tuple[Function, list[Function]]]:
    """Return a basis of the y and weights for which sum c[i] y(n - i) is the weighted sides.

    Each member's last weight that is not 0 is 1, and it needs as few of the later sides as it can.
    """
    cleared = shifts.cleared([*coefficients, *sides])
    coefficients, sides = cleared[: len(coefficients)], cleared[len(coefficients) :]
    length, n = _highest_degree(coefficients, sides) + 1, shifts.variable(cleared[0])
    images = [
        sum((c * (n - i) ** power for i, c in enumerate(coefficients)), 0 * n)
        for power in range(length)
    ]
    columns = [*images, *(-side for side in sides)]
    if not columns:
        return []
    height = max(0, *map(degree, columns)) + 1
    rows = zip(*(shifts.coefficients(column, height) for column in columns), strict=True)
    vectors = shifts.null_space(list(map(list, rows)))
    return [(shifts.from_coefficients([*v[:length], 0 * n]), v[length:]) for v in vectors]


def _highest_degree(coefficients: Sequence[Function], sides: Sequence[Function]) -> int:
    """Return the highest degree that a solution can have, or -1.

    Written in differences, the recurrence takes n**d to a multiple of n**(d + rise) and lower
    powers. So d + rise is at most the degree of the sides, unless that multiple is 0.
    """
    zero = 0 * coefficients[0]
    in_differences = (
        sum((math.comb(i, j) * c for i, c in enumerate(coefficients)), zero) * (-1) ** j
        for j in range(len(coefficients))
    )
    present = {j: q for j, q in enumerate(in_differences) if q}
    rise = max(degree(q) - j for j, q in present.items())
    leads = {j: shifts.coefficients(q)[-1] for j, q in present.items() if degree(q) - j == rise}
    for d in range(_HIGHEST_DEGREE, -1, -1):
        is_forced = any(d + rise <= degree(side) for side in sides)
        if is_forced or not sum(lead * math.perm(d, j) for j, lead in leads.items()):
            return d
    return -1
