"""Long polynomials in powers of p and 1 - p, so that a float put in for p keeps its digits.

Multiplied out, a probability's coefficients alternate and grow like 3**degree.
"""

import math
from collections import defaultdict
from typing import Any, TypeAlias

from flint import arb, fmpq, fmpz_mpoly, fmpz_mpoly_ctx

from exactprob.numbers.balls import precision

HIGHEST_EXPANDED_DEGREE = 19

_WORTHWHILE_GAIN = 16
_MOST_WORK = 2e7

Group: TypeAlias = tuple[int, ...]


def well_conditioned(polynomial: fmpz_mpoly, variables: Group) -> tuple[fmpz_mpoly, list[Group]]:
    """Return an equal polynomial with more variables: for each group listed, 1 minus its sum."""
    signs = {coefficient > 0 for coefficient in polynomial.coeffs()}
    if len(signs) < 2 or polynomial.total_degree() <= HIGHEST_EXPANDED_DEGREE:
        return polynomial, []
    count = polynomial.context().nvars()
    best = polynomial
    groups: list[Group] = []
    for variable in variables:
        wider = _homogenized(best, (variable,))
        point = [fmpq(7, 8)] * count + [fmpq(1, 8)] * len(groups)
        if wider is not None and _WORTHWHILE_GAIN * _size(wider, [*point, fmpq(1, 8)]) < _size(
            best, point
        ):
            best, groups = wider, [*groups, (variable,)]
    # Chances of three or more results, such as p, q and 1 - p - q, share one remainder.
    together = tuple(variable for (variable,) in groups)
    if len(together) > 1 and (shared := _homogenized(polynomial, together)) is not None:
        share = fmpq(7, 8 * len(together))
        apart = _size(best, [share] * count + [1 - share] * len(groups))
        if _WORTHWHILE_GAIN * _size(shared, [share] * count + [fmpq(1, 8)]) < apart:
            return shared, [together]
    return best, groups


def _homogenized(polynomial: fmpz_mpoly, group: Group) -> fmpz_mpoly | None:
    """Bring all terms to one degree in the group, by powers of its sum plus a new variable."""
    ring = fmpz_mpoly_ctx.get(("x", polynomial.context().nvars() + 1))
    by_degree: dict[int, dict[Any, Any]] = defaultdict(dict)
    for powers, coefficient in polynomial.terms():
        by_degree[int(sum(powers[i] for i in group))][(*powers, 0)] = coefficient
    degrees = range(min(by_degree), max(by_degree) + 1)
    one, total, work = sum(ring.gen(i) for i in group) + ring.gens()[-1], ring.constant(0), 0
    for degree in degrees:
        total = total * one + ring.from_dict(by_degree[degree])
        if (work := work + len(total) + 20) > _MOST_WORK or len(total) > 50 * len(
            polynomial
        ) + 1000:
            return None
    return total


def _size(polynomial: fmpz_mpoly, point: list[fmpq]) -> arb:
    """Return the sum of the terms' sizes, to which the rounding error is proportional."""
    with precision(30):
        values = list(map(arb, point))
        return sum(
            (
                math.prod(map(pow, values, powers), start=abs(arb(c)))
                for powers, c in polynomial.terms()
            ),
            arb(0),
        )
