"""Closed forms for a recurrence, by hypergeometric terms and reduction of order.

If h, with the ratio r(n) = h(n)/h(n - 1), solves the recurrence without its forcing, then
w(n) = v(n) - r(n) v(n - 1) obeys one of lower order, and v is h times a running sum of w/h.
Petkovsek's algorithm finds h and Gosper's closes the sum, each by way of a polynomial solution.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, product

from exactprob.kernels.recurrences import shifts
from exactprob.kernels.recurrences.exact import Recurrence, Values
from exactprob.kernels.recurrences.polynomials import HIGHEST_DEGREE, polynomial_solutions
from exactprob.kernels.recurrences.shifts import Function, at, degree, shifted, whole
from exactprob.kernels.recurrences.terms import Term, collected, rational_term, term_of
from exactprob.limits.progress import Progress

# The divisors of a polynomial can be very many; the simplest are tried first.
_MOST_DIVISORS = 150
_MOST_TRIALS = 600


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
    with Progress("solving the recurrence", "trials", None, timed=True) as progress:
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
    for steps in range(1, HIGHEST_DEGREE + 1):
        common = whole(a.numerator.gcd(shifted(b, steps).numerator))
        a, b = a / common, b / shifted(common, -steps)
        c = math.prod((shifted(common, -step) for step in range(steps)), start=c)
    sides = [c * polynomial for polynomial in (*polynomials, own)]
    for x, (*weights, last) in polynomial_solutions([shifted(a, 1), -b], sides):
        if last:
            left = (Term(-w * f, term.product) for w, f in zip(weights, spares, strict=True) if w)
            return [t.scaled(shifted(a, 1) * x / c), *map(_open_sum, left)]
    return None
