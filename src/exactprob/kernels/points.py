"""The problem of points in closed sums: one player needs r >= 1 wins and the other s >= 1.

Playing all r + s - 1 games changes no winner, so the answer is a binomial tail; counting the losses
before the r-th win makes it a negative binomial sum. In either, each term is a small fraction of
the last, so binary splitting adds them up at about the cost of one product of the full length.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from flint import arb, arb_poly, fmpq, fmpz, fmpz_poly

from exactprob import limits
from exactprob.kernels import contests
from exactprob.kernels.contests import Contest
from exactprob.kernels.products import progression
from exactprob.kernels.trees import factorial, over_power, product, series
from exactprob.limits import Cost, capped, multiplication, splitting
from exactprob.limits.units import BIT, ENTRY_BYTES, NUMBER, STEP
from exactprob.numbers.balls import working_bits
from exactprob.numbers.ratios import Ratio, ratio_of, reduced

_FEWEST_BITS = 16


def steady(r: int, s: int, p: Ratio, *, negative: bool) -> Ratio:
    """Return the binomial or the negative binomial sum, for a chance strictly between 0 and 1."""
    win, total = p
    if r < s:
        top, bottom = steady(s, r, (total - win, total), negative=negative)
        return bottom - top, bottom
    lose, games = total - win, r + s - 1
    bits = capped(games) * math.log2(total)
    tree_bits = capped(s) * (math.log2(games) + math.log2(total))
    seconds = (
        capped(s) * 4 * STEP + 2.5 * splitting(tree_bits, capped(s)) + 3 * multiplication(bits)
    )
    limits.require(Cost(seconds, 2 * (bits + tree_bits)), "the exact probability")

    def ratio(i: Any) -> tuple[Any, Any]:
        return (
            ((r + i) * lose, (i + 1) * total) if negative else ((games - i) * lose, (i + 1) * win)
        )

    scaled = series(s - 1, ratio)
    return over_power(scaled // factorial(s - 1) * fmpz(win) ** r, total, games)


def with_prior(r: int, s: int, alpha: fmpq, beta: fmpq, *, negative: bool) -> Ratio:
    """Return the beta-binomial tail, or the beta-negative-binomial sum that equals it.

    As a contest it is G(alpha) G(s) > G(beta) G(r), so a whole alpha may change places with s, and
    a whole beta with r. The smaller of each pair gives the shorter sum.
    """
    if alpha.q == 1 and alpha < s:
        s, alpha = int(alpha.p), fmpq(s)
    if beta.q == 1 and beta < r:
        r, beta = int(beta.p), fmpq(r)
    if r < s:
        top, bottom = with_prior(s, r, beta, alpha, negative=negative)
        return bottom - top, bottom
    unit = int(alpha.q.lcm(beta.q))
    a, b, games = int((alpha * unit).p), int((beta * unit).p), r + s - 1
    bits = capped(games + s) * math.log2(a + b + games * unit)
    seconds = capped(games) * 6 * STEP + 3 * splitting(bits, capped(games)) + limits.gcd(bits)
    limits.require(Cost(seconds, 3 * bits), "the exact probability")

    def ratio(i: Any) -> tuple[Any, Any]:
        if negative:
            return (r + i) * (b + i * unit), (i + 1) * (a + b + (r + i) * unit)
        return (games - i) * (b + i * unit), (i + 1) * (a + (games - 1 - i) * unit)

    scaled = series(s - 1, ratio)
    ways = scaled // factorial(s - 1) * progression(a, unit, r)
    return reduced(ways, progression(a + b, unit, games))


def scheduled_weights(chances: Sequence[Ratio]) -> fmpz_poly:
    """Return the weights of 0, 1, ... wins in games with these chances, as coefficients."""
    bits = len(chances) * sum(math.log2(total) for _, total in chances)
    limits.require(Cost(splitting(bits, len(chances)), 1.5 * bits), "the exact probability")
    return product([fmpz_poly([total - win, win]) for win, total in chances] or [fmpz_poly([1])])


def scheduled(r: int, chances: Sequence[Ratio]) -> Ratio:
    """Return the chance of at least r wins in games with these chances."""
    ways = scheduled_weights(chances)
    return reduced(ways.right_shift(r)(1), ways(1))


def steady_endings(r: int, s: int, p: Ratio) -> Iterable[Ratio]:
    """Yield the chances that the r-th win comes after 0, ..., s - 1 losses."""
    win, total = p
    ways = fmpz(win) ** r
    for losses in range(s):
        yield over_power(ways, total, r + losses)
        ways = ways * ((r + losses) * (total - win)) // (losses + 1)


def prior_endings(r: int, s: int, alpha: fmpq, beta: fmpq) -> Iterable[Ratio]:
    """Yield the same chances under a Beta belief."""
    chance = fmpq(*with_prior(r, 1, alpha, beta, negative=True))
    for losses in range(s):
        yield ratio_of(chance)
        chance *= (r + losses) * (beta + losses) / ((losses + 1) * (alpha + beta + r + losses))


def steady_endings_cost(games: int, p: Ratio) -> Cost:
    size = capped(games)
    bits = size * math.log2(p[1])
    return Cost(size * (10 * NUMBER + multiplication(bits)), size * (5 * ENTRY_BYTES + bits / 3))


def prior_endings_cost(games: int, alpha: fmpq, beta: fmpq) -> Cost:
    size = capped(games)
    bits = size * (math.log2(size) + alpha.height_bits() + beta.height_bits())
    return Cost(size * (10 * NUMBER + bits * 30 * BIT), size * bits / 8)


def guard_bits(games: int) -> int:
    """Return the extra precision that a binomial term of this many games uses up."""
    return games.bit_length() + 16


def log_term(wins: int, games: int, p: arb, q: arb) -> arb:
    """Return the log of the chance of exactly this many wins, where q = 1 - p."""
    ways = arb(games + 1).lgamma() - arb(wins + 1).lgamma() - arb(games - wins + 1).lgamma()
    return ways + wins * p.log() + (games - wins) * q.log()


def _right_bits(games: int) -> int:
    return max(working_bits() - guard_bits(games), _FEWEST_BITS)


def steady_enclosure(r: int, s: int, p: arb, q: arb) -> arb:
    """Return a ball round the chance of at least r wins in r + s - 1 games, where q = 1 - p.

    It is the chance that p is past the r-th lowest of that many uniform lots, a Beta variable.
    """
    if not (p > 0 and q > 0):
        return arb(0.5, 0.5)
    return contests.enclosure(Contest((fmpq(s),), (fmpq(r),), q / p), _right_bits(r + s))


def prior_enclosure(r: int, s: int, alpha: arb, beta: arb) -> arb:
    """Return a ball round the same chance, where p is itself a Beta variable."""
    return contests.enclosure(Contest((alpha, fmpq(s)), (beta, fmpq(r))), _right_bits(r + s))


def scheduled_balls(chances: Sequence[tuple[arb, arb]]) -> arb_poly:
    """Return the chances of 0, 1, ... wins as coefficients, given each game's (p, 1 - p)."""
    games = len(chances)
    seconds = games * 100 * STEP + games**1.5 * (10 * STEP + multiplication(working_bits()))
    limits.require(Cost(seconds, games * (working_bits() + 40 * ENTRY_BYTES)), "the digits")
    return product([arb_poly([lose, win]) for win, lose in chances])


def scheduled_enclosure(r: int, chances: Sequence[tuple[arb, arb]]) -> arb:
    """Return a ball round the chance of at least r wins, given each game's (p, 1 - p)."""
    return sum(scheduled_balls(chances).coeffs()[r:], arb(0))
