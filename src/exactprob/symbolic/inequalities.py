"""Proofs that some polynomials are never all positive at one real point.

Both proofs are exact. Neither is complete, so a False only means that no proof was found.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

from flint import arb, fmpq, fmpq_poly, fmpz_mpoly

from exactprob.arith.real import precision, roots_of

# A proof is given up past these sizes, at which it takes some hundredths of a second.
_MOST_COMBINATIONS = 2000
_HIGHEST_DEGREE = 100
Monomial: TypeAlias = tuple[int, ...]
LinearForm: TypeAlias = frozenset[tuple[Monomial, fmpq]]
Rows: TypeAlias = dict[LinearForm, fmpq]
"""Each entry says that a linear form in the monomials, plus a number, is positive."""


def never_all_positive(polynomials: Sequence[fmpz_mpoly]) -> bool:
    """Tell whether it is proved that at each real point one of them is 0 or less."""
    groups = by_variable(polynomials).values()
    return _linearly_contradictory(polynomials) or not all(map(positive_points, groups))


def _linearly_contradictory(polynomials: Sequence[fmpz_mpoly]) -> bool:
    """Take each monomial for an unknown of its own, and eliminate as Fourier and Motzkin do.

    The set where all are positive is open, so it may be taken that no variable is 0 there.
    """
    sums = [{powers: fmpq(c) for powers, c in polynomial.terms()} for polynomial in polynomials]
    lone = (next(iter(terms.items())) for terms in sums if len(terms) == 1)
    signs = {m.index(1): 1 if c > 0 else -1 for m, c in lone if sum(m) == 1}
    for monomial in {monomial for terms in sums for monomial in terms}:
        odd = [i for i, power in enumerate(monomial) if power % 2]
        if signs.keys() >= set(odd):
            sums.append({monomial: fmpq(math.prod(signs[i] for i in odd))})
    rows = _tightest(
        ({m: c for m, c in terms.items() if any(m)}, sum(c for m, c in terms.items() if not any(m)))
        for terms in sums
    )
    work = 0
    while rows.get(frozenset(), 1) > 0:
        uses = Counter((m, c > 0) for form in rows for m, c in form)
        pairs = {m: uses[m, True] * uses[m, False] for m, _ in uses}
        if not pairs:
            return False
        monomial = min(pairs, key=pairs.__getitem__)
        work += pairs[monomial] + len(rows) // 10
        if work > _MOST_COMBINATIONS:
            return False
        rows = _without(monomial, rows)
    return True


def _tightest(rows: Iterable[tuple[dict[Monomial, fmpq], fmpq | int]]) -> Rows:
    """Keep, of the rows that are parallel, the one that implies the others."""
    kept: Rows = {}
    for terms, number in rows:
        scale = max((abs(c) for c in terms.values()), default=fmpq(0)) or fmpq(1)
        form = frozenset((m, c / scale) for m, c in terms.items() if c)
        kept[form] = min(number / scale, kept.get(form, number / scale))
    return kept


def _without(monomial: Monomial, rows: Rows) -> Rows:
    """Add each row in which the monomial is positive to each in which it is negative."""
    opened = [(dict(form), number) for form, number in rows.items()]
    rising = [row for row in opened if row[0].get(monomial, 0) > 0]
    falling = [row for row in opened if row[0].get(monomial, 0) < 0]
    rest = [row for row in opened if monomial not in row[0]]
    for up, first in rising:
        for down, second in falling:
            weight = -up[monomial] / down[monomial]
            terms = {m: up.get(m, 0) + weight * down.get(m, 0) for m in up | down}
            rest.append((terms, first + weight * second))
    return _tightest(rest)


def by_variable(polynomials: Iterable[Any]) -> dict[int, list[fmpq_poly]]:
    """Return those that hold just one variable, under that variable."""
    alone = defaultdict(list)
    for polynomial in polynomials:
        variables = [i for i, degree in enumerate(polynomial.degrees()) if degree > 0]
        if len(variables) == 1 and polynomial.total_degree() <= _HIGHEST_DEGREE:
            terms = {int(sum(powers)): c for powers, c in polynomial.terms()}
            alone[variables[0]].append(fmpq_poly([terms.get(n, 0) for n in range(max(terms) + 1)]))
    return alone


def positive_points(polynomials: Sequence[fmpq_poly]) -> list[fmpq]:
    """Return a point in each gap between the real roots in which all are positive.

    No sign changes within a gap. Of too many polynomials, only those of highest degree count.
    """
    chosen, whole = [], fmpq_poly([1])
    for polynomial in sorted(polynomials, key=lambda each: -each.degree()):
        if whole.degree() + polynomial.degree() <= _HIGHEST_DEGREE:
            chosen.append(polynomial)
            whole *= polynomial
    with precision(64):
        roots = roots_of(whole // whole.gcd(whole.derivative()))
    spans = sorted(_span(root.real) for root in roots if root.imag.is_zero())
    points = [(left[1] + right[0]) / 2 for left, right in pairwise(spans)]
    points += [spans[0][0] - 1, spans[-1][1] + 1] if spans else [fmpq(0)]
    return [x for x in points if all(polynomial(x) > 0 for polynomial in chosen)]


def _span(ball: arb) -> tuple[fmpq, fmpq]:
    middle, radius = (m * fmpq(2) ** int(e) for m, e in map(arb.man_exp, (ball.mid(), ball.rad())))
    return middle - radius, middle + radius
