"""The chance of a contest between Gamma variables, with its fraction where it has one."""

import math

from flint import arb, fmpq

from exactprob import limits
from exactprob.kernels import contests, points
from exactprob.kernels.contests import Contest, Value, whole
from exactprob.kernels.products import power_bits, whole_power
from exactprob.kernels.trees import factorial, series
from exactprob.limits import Cost, capped
from exactprob.limits.units import STEP
from exactprob.numbers.balls import Real, working_bits
from exactprob.numbers.ratios import Ratio, ratio_of


def incomplete_beta(a: Value, b: Value, x: Value, holds: bool) -> Real:
    """Return I_x(a, b), or else 1 minus it."""
    return chance(Contest((b,), (a,), (1 - x) / x), holds)


def chance(contest: Contest, holds: bool) -> Real:
    """Return the chance of the contest, or else of its opposite."""
    wanted = contest if holds else contest.opposite()
    return Real(lambda: _exact(wanted), lambda: contests.enclosure(wanted, working_bits()))


def _exact(contest: Contest) -> Ratio | None:
    """Return the chance if the sides are alike, or a whole shape makes it a finite sum."""
    ups, downs, odds = contest
    if len(ups) == len(downs) and odds == 1 and ups in (downs, downs[::-1]):
        return 1, 2
    if len(ups) != len(downs) or any(isinstance(x, arb) for x in (*ups, *downs, odds)):
        return None
    if len(ups) == 2:
        (s, alpha), (r, beta) = (sorted(map(fmpq, side), key=_wholeness) for side in (ups, downs))
        return points.with_prior(whole(r), whole(s), alpha, beta, negative=True)
    a, b, x = fmpq(downs[0]), fmpq(ups[0]), fmpq(1 / (1 + odds))
    if a.q == b.q == 1:
        return points.steady(whole(a), whole(b), ratio_of(x), negative=True)
    if b.q == 1:
        return _finite_beta(a, whole(b), x)
    other = _finite_beta(b, whole(a), 1 - x) if a.q == 1 else None
    return other and (other[1] - other[0], other[1])


def _wholeness(shape: fmpq) -> tuple[bool, fmpq]:
    return shape.q != 1, shape


def _finite_beta(a: fmpq, b: int, x: fmpq) -> Ratio | None:
    """Return I_x(a, b) = x**a sum over j < b of ways(a, j) (1 - x)**j, if x**a is a fraction."""
    if (power := whole_power(x, a)) is None:
        return None
    (top, unit), (lose, total) = ratio_of(a), ratio_of(1 - x)
    bits = power_bits(*power) + capped(b) * math.log2((top + b * unit) * total)
    limits.require(Cost(capped(b) * 5 * STEP + 2 * limits.gcd(bits), bits), "the exact probability")
    scaled = series(b - 1, lambda j: ((top + j * unit) * lose, (j + 1) * unit * total))
    scale = factorial(b - 1) * (a.q * total) ** (b - 1)
    return ratio_of(fmpq(scaled, scale) * power[0] ** power[1])
