"""The search for a linear recurrence with polynomial coefficients: modulo a prime, then exactly.

Once its order and degree are chosen, a recurrence is linear in its unknown coefficients, and each
term gives an equation. Unless the sequence obeys one, an equation more than the unknowns need
holds with a chance of one in the prime. Residues make each trial cheap, whatever the terms hold.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cache, reduce
from itertools import product
from typing import NamedTuple, TypeAlias

from flint import nmod, nmod_mat, nmod_poly

from exactprob.guess.shifts import Function, at, cleared, from_coefficients, null_space, whole_roots

PRIME = 2**62 - 57
# How far the search goes.
MOST_TERMS = 120
HIGHEST_ORDER = 12
HIGHEST_DEGREE = 20
# What it takes to be believed. Games often give 0 or 1 for a while, and a rule that starts late
# may be just a lull, so those must last longer.
CHECKS = 10
_CONSTANT_TERMS = 30
_FREELY_SKIPPED = 2
_TERMS_PER_SKIPPED = 2
# A shape is tried on the last terms as soon as there are enough. In case the first were irregular
# it is tried again after more, and the fewer unknowns it has the more often.
_RETRIES = ((12, range(MOST_TERMS)), (40, (0, 1, 2, 4, 10, 25)), (MOST_TERMS, (0, 2)))
_LARGEST_ROOT = 2**44  # A root modulo the prime that is below this is a whole number's residue.

_EVERY = product(range(HIGHEST_ORDER + 1), range(HIGHEST_DEGREE + 1), (False, True), (False, True))
Values: TypeAlias = dict[int, Function]


class Shape(NamedTuple):
    """c[0] v(n) + ... + c[order] v(n - order) + c[order + 1] = 0, with polynomials c in n.

    The last is there only if it ``is_forced``, and v is the term or its reciprocal.
    """

    order: int
    degree: int
    is_forced: bool
    is_reciprocal: bool

    @property
    def unknowns(self) -> int:
        return (self.order + 1 + self.is_forced) * (self.degree + 1)

    @property
    def terms(self) -> int:
        """How many it takes to fit it and check it."""
        return self.order + self.unknowns - 1 + CHECKS


class Fit(NamedTuple):
    shape: Shape
    vector: list[int]
    """The coefficients of each polynomial in turn, from its constant up."""

    fitted: list[int]
    """The n whose equations fix the vector."""

    def polynomials(self) -> list[nmod_poly]:
        length = self.shape.degree + 1
        starts = range(0, len(self.vector), length)
        return [nmod_poly(self.vector[start : start + length], PRIME) for start in starts]

    def last_gap(self) -> int:
        """Return the last n whose term it leaves open, since its leading coefficient is 0 there."""
        roots = (int(root) for root, _ in self.polynomials()[0].roots())
        return max((n for n in roots if self.shape.order and n < _LARGEST_ROOT), default=-1)


def _is_new(shape: Shape) -> bool:
    """Tell whether the shape says something, which the terms themselves would not say as well."""
    lowest = 1 if shape.is_reciprocal else 0
    return shape.order >= (lowest if shape.is_forced else lowest + 1)


_SHAPES = sorted(
    (shape for shape in map(Shape._make, _EVERY) if _is_new(shape) and shape.terms <= MOST_TERMS),
    key=lambda shape: (shape.terms, shape.is_reciprocal, shape.order),
)


@cache
def _due(terms: int) -> list[Shape]:
    return [
        shape
        for shape in _SHAPES
        if any(shape.unknowns <= most and terms - shape.terms in spare for most, spare in _RETRIES)
    ]


def reach(terms: int) -> tuple[int, int]:
    """Return the highest order and the highest degree that this many terms allow."""
    shapes = [shape for shape in _SHAPES if shape.terms <= terms]
    return max(shape.order for shape in shapes), max(shape.degree for shape in shapes)


class Search:
    """Takes the residues of the terms one by one, until a recurrence is to be believed."""

    def __init__(self, start: int) -> None:
        self.start, self.last = start, start - 1
        self._candidate: Fit | None = None
        # The terms, and the reciprocals of those that have one.
        self._values: tuple[dict[int, int], dict[int, int]] = {}, {}
        self._multiples = cache(_times_powers)

    def take(self, residue: int) -> Fit | None:
        self._append(residue)
        # A candidate keeps its place while it holds, or a larger shape would explain its past away.
        if self._candidate is None or not self._holds(self._candidate, self.last):
            self._candidate = next(self._fits(), None)
        fit = self._candidate
        return fit if fit and self._is_believed(fit, self.last, fit.shape.terms) else None

    def copy(self) -> "Search":
        other = copy(self)
        other._values = dict(self._values[0]), dict(self._values[1])
        return other

    def lowest(self, fit: Fit) -> Fit:
        """Return the recurrence of least order that the sequence obeys if it goes on by ``fit``.

        A lower order takes a higher degree and more terms, but those now cost nothing. They are
        added to this search, so ask a copy if it is to go on.
        """
        known, end = self.last, max(fit.fitted)
        for order, is_reciprocal in product(range(fit.shape.order), (False, True)):
            widest = Shape(order, HIGHEST_DEGREE, True, is_reciprocal)
            equations = range(end, end + 2 * widest.terms)
            try:
                self._continue(fit, equations[-1])
            except ZeroDivisionError:  # The reciprocal comes to 0, so the sequence ends.
                break
            if not self._may_fit(widest, equations):
                continue
            shapes = (widest._replace(degree=degree) for degree in range(HIGHEST_DEGREE + 1))
            least = next(shape for shape in shapes if self._may_fit(shape, equations))
            lower = self._fit(least, equations, end)
            if lower and self._is_believed(lower, known, fit.shape.terms - fit.shape.order):
                return lower
        return fit

    def _append(self, residue: int) -> None:
        self.last += 1
        self._values[0][self.last] = residue
        if residue:
            self._values[1][self.last] = pow(residue, -1, PRIME)

    def _continue(self, fit: Fit, last: int) -> None:
        lead = fit.polynomials()[0]
        while self.last < last:
            n = self.last + 1
            value = -_dot(fit.vector, self._row(fit.shape, n)) / lead(n)
            self._append(int(1 / value if fit.shape.is_reciprocal else value))

    def _fits(self) -> Iterator[Fit]:
        end = self.last - CHECKS
        for shape in _due(self.last - self.start + 1):
            if not self._may_fit(shape, range(end - shape.unknowns + 2, self.last + 1)):
                continue
            earlier = range(end, self.start - 1, -1)
            fit = self._fit(shape, [n for n in earlier if self._has_row(shape, n)], end)
            if fit and self._first(fit, self.last) + shape.order <= min(fit.fitted):
                yield fit

    def _has_row(self, shape: Shape, n: int) -> bool:
        values = self._values[shape.is_reciprocal]
        return all(m in values for m in range(n - shape.order, n + 1))

    def _row(self, shape: Shape, n: int) -> list[nmod]:
        """Return the equation at n, in which a term that is not known yet counts as 0."""
        values, length = self._values[shape.is_reciprocal], shape.degree + 1
        row = []
        for m in range(n, n - shape.order - 1, -1):
            row += self._multiples(values.get(m, 0), n)[:length]
        return row + self._multiples(1, n)[:length] if shape.is_forced else row

    def _matrix(self, shape: Shape, equations: Sequence[int]) -> nmod_mat:
        return nmod_mat([self._row(shape, n) for n in equations], PRIME)

    def _may_fit(self, shape: Shape, equations: range) -> bool:
        values = self._values[shape.is_reciprocal]
        if not all(n in values for n in range(equations.start - shape.order, equations.stop)):
            return False
        return bool(self._matrix(shape, equations).rank() < shape.unknowns)

    def _fit(self, shape: Shape, equations: Sequence[int], end: int) -> Fit | None:
        """Fit the first equations that leave one solution, if it fixes every term after ``end``."""
        echelon, rank = self._matrix(shape, equations).transpose().rref()
        if rank < shape.unknowns - 1:
            return None
        pivots = (
            next(n for column, n in enumerate(equations) if echelon[row, column])
            for row in range(shape.unknowns - 1)
        )
        fitted = list(pivots)
        solutions, _ = self._matrix(shape, fitted).nullspace()
        fit = Fit(shape, [int(solutions[row, 0]) for row in range(shape.unknowns)], fitted)
        polynomials = fit.polynomials()
        # A common factor only excuses the terms at its roots.
        if polynomials[0].is_zero() or reduce(nmod_poly.gcd, polynomials).degree() > 0:
            return None
        return fit if fit.last_gap() <= end else None

    def _holds(self, fit: Fit, n: int) -> bool:
        return self._has_row(fit.shape, n) and not _dot(fit.vector, self._row(fit.shape, n))

    def _first(self, fit: Fit, last: int) -> int:
        """Return the first term of the run, up to the last, that obeys the recurrence."""
        n = last
        while self._holds(fit, n):
            n -= 1
        return n + 1 - fit.shape.order

    def _is_believed(self, fit: Fit, last: int, needed: int) -> bool:
        first = self._first(fit, last)
        if fit.shape.order == fit.shape.degree == 0:
            needed = _CONSTANT_TERMS
        # A term that is left open may be anything, so it is as suspect as one that is left out.
        skipped = max(first, fit.last_gap() + 1 - fit.shape.order) - self.start
        needed += _TERMS_PER_SKIPPED * max(0, skipped - _FREELY_SKIPPED)
        return last - first + 1 >= needed


def _times_powers(value: int, n: int) -> list[nmod]:
    return [nmod(value * n**power, PRIME) for power in range(HIGHEST_DEGREE + 1)]


def _dot(first: Sequence[int], second: Sequence[nmod]) -> nmod:
    return sum((x * y for x, y in zip(first, second, strict=True)), nmod(0, PRIME))


class Recurrence(NamedTuple):
    """The sum of coefficients[i] v(n - i) is ``forcing``; v is the term or its reciprocal."""

    coefficients: list[Function]
    forcing: Function
    is_reciprocal: bool = False

    @property
    def order(self) -> int:
        return len(self.coefficients) - 1

    def values(self, terms: Values) -> Values:
        """Return v, where it exists."""
        return _reciprocals(terms) if self.is_reciprocal else terms

    def first(self, terms: Values) -> int:
        """Return the first term of the run, up to the last, that obeys it."""
        values, n = self.values(terms), max(terms)
        while all(m in values for m in range(n - self.order, n + 1)):
            if at(self.coefficients[0], n) * values[n] != self._rest(values, n):
                break
            n -= 1
        return n + 1 - self.order

    def given(self, first: int) -> list[int]:
        """Return the n whose terms it cannot give, in a run that starts at ``first``."""
        if not self.order:
            return []
        gaps = (n for n in whole_roots(self.coefficients[0].numerator) if n >= first + self.order)
        return [*range(first, first + self.order), *gaps]

    def continued(self, terms: Values, last: int) -> Values:
        values = dict(self.values(terms))
        for n in range(max(terms) + 1, last + 1):
            values[n] = self._rest(values, n) / at(self.coefficients[0], n)
        return terms | self.values(values)

    def _rest(self, values: Values, n: int) -> Function:
        earlier = (at(c, n) * values[n - i] for i, c in enumerate(self.coefficients[1:], 1))
        return at(self.forcing, n) - sum(earlier)


def _reciprocals(terms: Values) -> Values:
    return {n: 1 / term for n, term in terms.items() if term}


def recurrence_of(fit: Fit, terms: Values) -> Recurrence | None:
    """Solve the fit's equations exactly, for those unknowns whose residues are not 0."""
    shape, length = fit.shape, fit.shape.degree + 1
    values = _reciprocals(terms) if shape.is_reciprocal else terms
    zero = 0 * terms[max(terms)]
    used = [divmod(place, length) for place, residue in enumerate(fit.vector) if residue]
    rows = [
        [(zero - 1 if i > shape.order else values[n - i]) * n**power for i, power in used]
        for n in fit.fitted
    ]
    for vector in null_space(rows):
        solved = dict(zip(used, vector, strict=True))
        *coefficients, forcing = cleared(
            [
                from_coefficients([solved.get((i, power), zero) for power in range(length)])
                for i in range(shape.order + 2)
            ]
        )
        while not coefficients[-1]:
            coefficients.pop()
        return Recurrence(coefficients, forcing, shape.is_reciprocal)
    return None
