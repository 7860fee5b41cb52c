"""A recurrence with exact coefficients, from a fit that was found modulo a prime."""

from typing import NamedTuple, TypeAlias

from exactprob.kernels.recurrences.search import Fit
from exactprob.kernels.recurrences.shifts import (
    Function,
    at,
    cleared,
    from_coefficients,
    null_space,
    whole_roots,
)

Values: TypeAlias = dict[int, Function]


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
