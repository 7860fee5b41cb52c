"""The chance of a contest between Gamma variables, with its fraction where it has one."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from flint import arb, fmpq

from exactprob import limits
from exactprob.kernels import contests, points
from exactprob.kernels.contests import Contest, Value, as_fraction, whole
from exactprob.kernels.products import power_bits, progression, whole_power
from exactprob.kernels.trees import series
from exactprob.limits import Cost, capped
from exactprob.limits.units import STEP
from exactprob.numbers.balls import Real, working_bits
from exactprob.numbers.ratios import Ratio, ratio_of, reduced

Step: TypeAlias = Callable[[Any], tuple[Any, Any]]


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
        (s, alpha), (r, beta) = (
            sorted(map(as_fraction, side), key=_wholeness) for side in (ups, downs)
        )
        return points.with_prior(whole(r), whole(s), alpha, beta, negative=True)
    a, b, x = as_fraction(downs[0]), as_fraction(ups[0]), 1 / (1 + as_fraction(odds))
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
    total = fmpq(*from_first(b - 1, negative_binomial_step(a, x), is_summed=True))
    bits = power_bits(*power)
    limits.require(Cost(limits.gcd(bits), bits), "the exact probability")
    return ratio_of(total * power[0] ** power[1])


def negative_binomial_step(n: fmpq, p: fmpq) -> Step:
    (top, unit), (lose, total) = ratio_of(n), ratio_of(1 - p)
    return lambda j: ((top + j * unit) * lose, (j + 1) * unit * total)


def from_first(k: int, step: Step, *, is_summed: bool) -> Ratio:
    """Return term k of a series that starts at 1, or the sum up to it.

    ``step(j)`` gives term j + 1 over term j, as two whole numbers that are linear in j.
    """
    bits = capped(k) * math.log2(max(step(k)))
    limits.require(Cost(capped(k) * 5 * STEP + 2 * limits.gcd(bits), bits), "the exact value")
    top, bottom = (progression(a, b - a, k) for a, b in zip(step(0), step(1), strict=True))
    return reduced(series(k, step) if is_summed else top, bottom)
