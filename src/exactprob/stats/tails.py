"""The tails of the classical laws, as contests between independent Gamma variables.

Write G(a) for a Gamma variable of shape a. A Poisson tail is the chance that G(b) < x; a Beta,
binomial or negative binomial tail that G(a) > odds G(b); a hypergeometric or beta-binomial tail
that G(a) G(s) > G(b) G(r). So one kernel serves them all, at whole and fractional shapes alike.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from flint import arb, fmpq

from exactprob.arith.real import (
    Ratio,
    Real,
    Value,
    as_fraction,
    gamma_seconds,
    guard_bits,
    is_whole,
    magnitude,
    plus_or_minus,
    precision,
    ratio_of,
    whole,
    working_bits,
)
from exactprob.limits import STEP, capped, multiplication, require
from exactprob.stats import saddle_point
from exactprob.stats.binomial_sums import beta_binomial_tail, binomial_tail, finite_beta

_SPARE_BITS = 16
_TERMS_BETWEEN_CHECKS = 16
_SHORT_SUM = 2  # Terms for each bit wanted, up to which a finite sum is taken without more ado.
_SMALLEST_INVERTED = 4  # The expected shape, for each bit wanted, from which inversion works.


class Contest(NamedTuple):
    """The event that the product of the G(ups) is more than ``odds`` times that of the G(downs).

    There is one variable in all, or one on each side, or two on each side with odds of 1 and a
    whole shape on each side.
    """

    ups: tuple[Value, ...]
    downs: tuple[Value, ...]
    odds: Value = fmpq(1)

    def opposite(self) -> "Contest":
        return Contest(self.downs, self.ups, 1 / self.odds)

    def sizes(self) -> tuple[Value, ...]:
        """Return the numbers whose length costs precision."""
        if self.ups and self.downs:
            return self.ups + self.downs
        return *self.ups, *self.downs, 1 + (self.odds if self.ups else 1 / self.odds)

    def turns(self) -> Iterator["Contest"]:
        """Yield the same event with each of the downs first."""
        for i in range(len(self.downs)):
            yield Contest(self.ups, self.downs[i:] + self.downs[:i], self.odds)

    def expectation(self) -> Callable[[arb | int], arb]:
        """Return e, where e(b) is what the first down's shape b would be in an even contest.

        With four shapes, that is the expected count in b's cell of their 2 by 2 table.
        """
        if not self.ups:
            x = 1 / arb(self.odds)
            return lambda b: x
        a = arb(self.ups[0])
        if len(self.ups) == 1:
            share = 1 / (1 + arb(self.odds))
            return lambda b: (a + b) * share
        s = arb(self.ups[1])
        others = a + s + self.downs[1]
        return lambda b: (a + b) * (s + b) / (others + b)

    def expected(self) -> arb:
        return self.expectation()(arb(self.downs[0])).mid()

    def density(self) -> arb:
        """Return the density, at 0, of the log of the one side over the other."""
        if not self.downs:
            return self.opposite().density()
        shapes, odds = [arb(shape) for shape in self.ups + self.downs], arb(self.odds)
        require("the digits", 2 * len(shapes) * gamma_seconds())
        scale = math.prod((shape.rgamma() for shape in shapes), start=arb(1))
        if not self.ups:
            return scale * odds ** -shapes[0] * (-1 / odds).exp()
        if len(self.ups) == 1:
            a, b = shapes
            return scale * (a + b).gamma() / ((1 + 1 / odds) ** a * (1 + odds) ** b)
        margins = ((up + down).gamma() for up in shapes[:2] for down in shapes[2:])
        return math.prod(margins, start=scale) * sum(shapes, arb(0)).rgamma()


def incomplete_beta(a: Value, b: Value, x: Value, holds: bool) -> Real:
    """Return I_x(a, b), or else 1 minus it."""
    return chance(Contest((b,), (a,), (1 - x) / x), holds)


def chance(contest: Contest, holds: bool) -> Real:
    """Return the chance of the contest, or else of its opposite."""
    wanted = contest if holds else contest.opposite()
    return Real(lambda: _exact(wanted), lambda: enclosure(wanted, working_bits()))


def enclosure(contest: Contest, bits: int) -> arb:
    """Return a ball round the chance, with about this many right bits if the inputs have them.

    The time does not grow with the shapes, but for that of arithmetic on longer numbers.
    """
    sizes = contest.sizes()
    with precision(bits + guard_bits(*sizes)):
        if not all(arb(value).rel_accuracy_bits() > 8 for value in (*sizes, contest.odds)):
            return arb(0.5, 0.5)
        if _excess(contest) >= 0:
            return _thinner_tail(contest, bits)
        # The thicker tail is about a half or more, or else about as small as the smallest shape.
        lost = max(0, *(-magnitude(size) for size in sizes))
        with precision(working_bits() + lost):
            return 1 - _thinner_tail(contest.opposite(), bits + lost)


def binomial_ball(r: int, s: int, p: arb, q: arb) -> arb:
    """Return a ball round the chance of r successes before s failures, where q = 1 - p.

    The caller has added the guard bits for r + s to the working precision.
    """
    if not (p > 0 and q > 0):
        return arb(0.5, 0.5)
    bits = max(working_bits() - guard_bits(r + s), _SPARE_BITS)
    return enclosure(Contest((fmpq(s),), (fmpq(r),), q / p), bits)


def density(contest: Contest) -> arb:
    """Return its density, to the working precision."""
    with precision(working_bits() + guard_bits(*contest.sizes())):
        return contest.density()


def _excess(contest: Contest) -> arb:
    """Return by how much each down is above its expected value, and each up below."""
    if not contest.downs:
        return -_excess(contest.opposite())
    return (contest.downs[0] - contest.expected()).mid()


def _thinner_tail(contest: Contest, bits: int) -> arb:
    """Return the chance of a contest whose excess is not negative, in the quickest way."""
    rising = list(contest.turns())
    falling = list(contest.opposite().turns())
    finite = [turn for turn in falling if is_whole(turn.downs[0])]
    for turn in sorted(finite, key=lambda turn: magnitude(turn.downs[0])):
        if turn.downs[0] <= _SHORT_SUM * bits:
            return _terms_below(turn, bits, capped(arb(turn.downs[0])))

    # The shape with the least expected value has the terms that fall fastest.
    turn = min(rising + falling, key=Contest.expected)
    is_rising = any(turn is other for other in rising)
    is_summable = is_rising or is_whole(turn.downs[0])
    expected = turn.expected()
    ratio = turn.downs[0] / expected
    with precision(4 * _SPARE_BITS):  # A log to millions of digits would hold up the refusal.
        slope = capped(abs(ratio.log()))
    terms = min(
        math.sqrt(1.4 * bits * capped(expected)) + bits, 0.7 * bits / max(slope, 1e-40) + 10
    )
    if expected > _SMALLEST_INVERTED * bits and (
        not is_summable or saddle_point.seconds(len(rising + falling), bits) < _seconds(terms)
    ):
        return saddle_point.tail(*contest, _excess(contest), bits)
    if is_summable:
        return (_terms_from if is_rising else _terms_below)(turn, bits, terms)
    # A small fractional shape leaves only the other tail. This one is about the density or more.
    lost = max(0, -magnitude(contest.density())) + _SPARE_BITS
    with precision(working_bits() + lost):
        return 1 - _terms_from(turn, bits + lost, 3 * capped(expected) + bits + lost)


def _seconds(terms: float) -> float:
    return terms * (15 * STEP + 3 * multiplication(working_bits()))


def _terms_from(contest: Contest, bits: int, terms: float) -> arb:
    """Return the chance as t(b) + t(b + 1) + ..., where b is the first down's shape.

    Integration by parts shows that adding 1 to b lowers the chance by t(b) = h / b, where h is
    the density, and that t(b + 1) = t(b) e(b) / (b + 1). What is left out is the chance itself
    at a larger b, and that is at most h / (b - e(b)) wherever b > e(b). For one variable, this
    is because h is the mean of (b - G(b)) over G(b) < x; for two, likewise with their Beta
    variable. For four, with Beta variables X and Y, adding those two identities gives
    h = (b - e(b)) P(X > Y) + a positive multiple of the mean of max(X - Y, 0).
    """
    require("the digits", _seconds(terms))
    expected, b = contest.expectation(), arb(contest.downs[0])
    negligible, total, term = arb(2) ** -bits, arb(0), contest.density() / b
    while term.rel_accuracy_bits() > 0:
        for _ in range(_TERMS_BETWEEN_CHECKS):
            total += term
            term *= expected(b)
            b += 1
            term /= b
        excess = b - expected(b)
        if excess > 0 and (rest := term * b / excess) < total * negligible:
            return total + plus_or_minus(rest)
    return arb(0.5, 0.5)


def _terms_below(contest: Contest, bits: int, terms: float) -> arb:
    """Return the opposite's chance as t(b - 1) + ... + t(0), for a whole b.

    By the same identities, what is left out at b is at most h / (e(b) - b).
    """
    require("the digits", _seconds(terms))
    expected, shape = contest.expectation(), whole(contest.downs[0])
    negligible, total, density = arb(2) ** -bits, arb(0), contest.density()
    for b in range(shape - 1, -1, -1):
        term = density / expected(b)
        total += term
        density = term * b
        if b and b % _TERMS_BETWEEN_CHECKS == 0:
            if density.rel_accuracy_bits() <= 0:
                return arb(0.5, 0.5)
            lack = expected(b) - b
            if lack > 0 and (rest := density / lack) < total * negligible:
                return total + plus_or_minus(rest)
    return total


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
        return beta_binomial_tail(whole(r), whole(s), alpha, beta)
    a, b, x = as_fraction(downs[0]), as_fraction(ups[0]), 1 / (1 + as_fraction(odds))
    if a.q == b.q == 1:
        return binomial_tail(whole(a), whole(b), ratio_of(x))
    if b.q == 1:
        return finite_beta(a, whole(b), x)
    other = finite_beta(b, whole(a), 1 - x) if a.q == 1 else None
    return other and (other[1] - other[0], other[1])


def _wholeness(shape: fmpq) -> tuple[bool, fmpq]:
    return shape.q != 1, shape
