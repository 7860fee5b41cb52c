"""Proofs that some polynomials are never all positive at one real point.

Both proofs are exact. Neither is complete, so a False only means that no proof was found.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TypeAlias

from flint import arb, fmpq, fmpz_mpoly, fmpz_poly

from exactprob.numbers.balls import precision, roots_of

# A proof is given up past these sizes, at which it takes some hundredths of a second.
_MOST_COMBINATIONS = 2000
_HIGHEST_DEGREE = 100

Monomial: TypeAlias = tuple[int, ...]
Form: TypeAlias = frozenset[tuple[Monomial, fmpq]]
Rows: TypeAlias = dict[Form, fmpq]
"""Each entry says that a linear form in the monomials, plus a number, is positive."""


def never_all_positive(polynomials: Sequence[fmpz_mpoly]) -> bool:
    """Tell whether it is proved that at each real point one of them is 0 or less."""
    alone = defaultdict(list)
    for polynomial in polynomials:
        variables = [i for i, degree in enumerate(polynomial.degrees()) if degree > 0]
        if len(variables) == 1:
            alone[variables[0]].append(polynomial)
    return _linearly_contradictory(polynomials) or any(
        _no_gap_fits(group, variable) for variable, group in alone.items()
    )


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


def _no_gap_fits(polynomials: Sequence[fmpz_mpoly], variable: int) -> bool:
    """Try one point in each gap between the real roots, since no sign changes within a gap."""
    chosen, whole = [], fmpz_poly([1])
    for polynomial in sorted(polynomials, key=lambda each: -each.total_degree()):
        if whole.degree() + polynomial.total_degree() <= _HIGHEST_DEGREE:
            terms = {int(powers[variable]): c for powers, c in polynomial.terms()}
            chosen.append(fmpz_poly([terms.get(n, 0) for n in range(max(terms) + 1)]))
            whole *= chosen[-1]
    if all(polynomial.degree() == 1 for polynomial in chosen):
        return False  # The linear proof is complete for these.
    with precision(64):
        roots = roots_of(whole // whole.gcd(whole.derivative()))
    spans = sorted(_span(root.real) for root in roots if root.imag.is_zero())
    points = [(left[1] + right[0]) / 2 for left, right in pairwise(spans)]
    points += [spans[0][0] - 1, spans[-1][1] + 1] if spans else [fmpq(0)]
    return not any(all(polynomial(x) > 0 for polynomial in chosen) for x in points)


def _span(ball: arb) -> tuple[fmpq, fmpq]:
    middle, radius = (m * fmpq(2) ** int(e) for m, e in map(arb.man_exp, (ball.mid(), ball.rad())))
    return middle - radius, middle + radius
