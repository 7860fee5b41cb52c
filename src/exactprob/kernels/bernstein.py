"""Long polynomials in powers of p and 1 - p, so that a float put in for p keeps its digits.

Multiplied out, a probability's coefficients alternate and grow like 3**degree.
"""

import math
from collections import defaultdict
from typing import Any, NamedTuple, TypeAlias

from flint import arb, fmpq, fmpz_mpoly, fmpz_mpoly_ctx

from exactprob.numbers.balls import precision

HIGHEST_EXPANDED_DEGREE = 19

_LOWEST_RISKY_DEGREE = 8
_NEAR_ONE = fmpq(7, 8)
_WORTHWHILE_GAIN = 16
_RUINOUS_GAIN = 10**9  # At which even a short polynomial is not multiplied out.
_MOST_WORK = 2e7

Group: TypeAlias = tuple[int, ...]


class _Form(NamedTuple):
    polynomial: fmpz_mpoly
    groups: list[Group]

    def with_complement(self, group: Group) -> "_Form":
        """Return the form with one more variable, or this one if that would be too long."""
        wider = _homogenized(self.polynomial, group)
        return self if wider is None else _Form(wider, [*self.groups, group])

    def size(self, count: int, share: fmpq) -> arb:
        """Return the sum of the terms' sizes, to which the rounding error is proportional."""
        with precision(30):
            values = [arb(share)] * count + [arb(1 - share * len(group)) for group in self.groups]
            terms = self.polynomial.terms()
            return sum(
                (math.prod(map(pow, values, powers), start=abs(arb(c))) for powers, c in terms),
                arb(0),
            )


def well_conditioned(polynomial: fmpz_mpoly, variables: Group) -> tuple[fmpz_mpoly, list[Group]]:
    """Return an equal polynomial with more variables: for each group listed, 1 minus its sum."""
    signs = {coefficient > 0 for coefficient in polynomial.coeffs()}
    if len(signs) < 2 or polynomial.total_degree() < _LOWEST_RISKY_DEGREE:
        return polynomial, []
    count, expanded = polynomial.context().nvars(), _Form(polynomial, [])

    def is_better(
        form: _Form, other: _Form, share: fmpq = _NEAR_ONE, gain: int = _WORTHWHILE_GAIN
    ) -> bool:
        return bool(gain * form.size(count, share) < other.size(count, share))

    best = every = expanded
    for variable in variables:
        wider = best.with_complement((variable,))
        every = wider if every is best else every.with_complement((variable,))
        best = wider if is_better(wider, best) else best
    if is_better(every, best):  # In 1 - p*q, neither complement helps alone.
        best = every
    # Chances of three or more results, such as p, q and 1 - p - q, share one remainder.
    together = tuple(variable for (variable,) in best.groups)
    if len(together) > 1:
        shared = expanded.with_complement(together)
        best = shared if is_better(shared, best, _NEAR_ONE / len(together)) else best
    is_short = polynomial.total_degree() <= HIGHEST_EXPANDED_DEGREE
    return expanded if is_short and not is_better(best, expanded, gain=_RUINOUS_GAIN) else best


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
        work += len(total) + 20
        if work > _MOST_WORK or len(total) > 100 * len(polynomial) + 2000:
            return None
    return total
