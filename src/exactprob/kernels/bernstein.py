"""Polynomials in powers of a model's own chances, such as p and 3/4 - p, or a*b and 1 - a*b.

Multiplied out, a probability's coefficients alternate and grow like 3**degree. But it is a sum
over paths, so in the chances themselves its terms are positive and cannot cancel. Some chances
become new variables. Each of the others that is 1 minus a sum of those gives a way to write 1,
by whose powers all terms are brought to one degree: that is Bernstein's basis on a simplex.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from flint import fmpq_mpoly, fmpq_mpoly_ctx

# A rewriting is given up past this many steps on terms, or this growth in their number.
_MOST_WORK = 20_000_000
_MOST_GROWTH, _FREE_TERMS = 10, 4000


class Basis:
    """The variables of a ring, followed by one more for each of ``atoms``."""

    def __init__(self, count: int, atoms: Sequence[fmpq_mpoly]) -> None:
        self._count = count
        self._ring = fmpq_mpoly_ctx.get(("x", count + len(atoms)))
        self._changes: list[tuple[fmpq_mpoly, fmpq_mpoly]] = []
        self._ones: list[tuple[list[int], fmpq_mpoly]] = []
        for atom, name in zip(atoms, self._ring.gens()[count:], strict=True):
            known = self._changed(atom)
            if any(known.degrees()[:count]):
                self._changes.append((known, name))
            elif known.total_degree() == 1:
                self._add_complement(known, name)

    def _add_complement(self, known: fmpq_mpoly, name: fmpq_mpoly) -> None:
        *slopes, last = known.coeffs()
        group = [i for i, degree in enumerate(known.degrees()) if degree]
        is_new = all(group != other for other, _ in self._ones)
        if is_new and len(slopes) == len(group) and max(slopes) < 0 < last:
            self._ones.append((group, (name + last - known) / last))

    def rewritten(self, polynomial: fmpq_mpoly) -> fmpq_mpoly | None:
        """Return an equal polynomial in the wider ring, or None if it would be too long."""
        most = _MOST_GROWTH * len(polynomial) + _FREE_TERMS
        if len(polynomial) * polynomial.total_degree() > _MOST_WORK:
            return None
        wider: fmpq_mpoly | None = self._changed(polynomial)
        for group, one in self._ones:
            if wider is not None and len({c > 0 for c in wider.coeffs()}) > 1:
                wider = _homogenized(wider, group, one, most)
        return wider

    def _changed(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        wider = polynomial.project_to_context(self._ring)
        for atom, name in self._changes:
            wider = _in_powers(wider, atom, name)
        return wider


def _in_powers(polynomial: fmpq_mpoly, atom: fmpq_mpoly, name: fmpq_mpoly) -> fmpq_mpoly:
    """Write the polynomial as digits in base ``atom``, and call that base ``name``."""
    if atom.total_degree() == 1:
        variables = list(atom.context().gens())
        first = atom.monomial(0).index(1)
        variables[first] += (name - atom) / atom.leading_coefficient()
        return polynomial.compose(*variables)
    total, place = name * 0, name**0
    while not polynomial.is_zero():
        polynomial, digit = divmod(polynomial, atom)
        total, place = total + digit * place, place * name
    return total


def _homogenized(
    polynomial: fmpq_mpoly, group: list[int], one: fmpq_mpoly, most: int
) -> fmpq_mpoly | None:
    """Bring all terms to one degree in the group of variables, by powers of ``one``."""
    ring = polynomial.context()
    by_degree: dict[int, dict[Any, Any]] = defaultdict(dict)
    for powers, coefficient in polynomial.terms():
        by_degree[int(sum(powers[i] for i in group))][powers] = coefficient
    total, work = ring.constant(0), 0
    for degree in range(min(by_degree), max(by_degree) + 1):
        total = total * one + ring.from_dict(by_degree[degree])
        work += len(total)
        if work > _MOST_WORK or len(total) > most:
            return None
    return total
