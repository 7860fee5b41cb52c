"""The exact tails of the binomial laws, as the chance of r >= 1 successes before s >= 1 failures.

Making all r + s - 1 trials changes nothing, so that is a binomial tail; counting the failures
before the r-th success makes it a negative binomial sum. In either, each term is a small fraction
of the last, so binary splitting adds them up at about the cost of one product of the full length.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from flint import arb, arb_poly, fmpq, fmpz, fmpz_poly

from exactprob.arith.binary_splitting import (
    factorial,
    hypergeometric_sum,
    over_power,
    product,
    progression,
)
from exactprob.arith.real import Ratio, ratio_of, reduced, working_bits
from exactprob.limits import (
    ENTRY_BYTES,
    STEP,
    capped,
    gcd,
    multiplication,
    require,
    require_fraction,
    splitting,
)
from exactprob.stats.products import power_bits, whole_power

TermRatio: TypeAlias = Callable[[Any], tuple[Any, Any]]


def binomial_tail(r: int, s: int, p: Ratio, *, negative: bool = True) -> Ratio:
    """Return the binomial or the negative binomial sum, for a chance strictly between 0 and 1."""
    win, total = p
    if r < s:
        top, bottom = binomial_tail(s, r, (total - win, total), negative=negative)
        return bottom - top, bottom
    lose, games = total - win, r + s - 1
    bits = capped(games) * math.log2(total)
    tree_bits = capped(s) * (math.log2(games) + math.log2(total))
    seconds = (
        capped(s) * 4 * STEP + 2.5 * splitting(tree_bits, capped(s)) + 3 * multiplication(bits)
    )
    require("the exact probability", seconds, 2 * (bits + tree_bits))

    def ratio(i: Any) -> tuple[Any, Any]:
        return (
            ((r + i) * lose, (i + 1) * total) if negative else ((games - i) * lose, (i + 1) * win)
        )

    scaled = hypergeometric_sum(s - 1, ratio)
    return over_power(scaled // factorial(s - 1) * fmpz(win) ** r, total, games)


def beta_binomial_tail(r: int, s: int, alpha: fmpq, beta: fmpq, *, negative: bool = True) -> Ratio:
    """Return the beta-binomial tail, or the beta-negative-binomial sum that equals it.

    As a contest it is G(alpha) G(s) > G(beta) G(r), so a whole alpha may change places with s, and
    a whole beta with r. The smaller of each pair gives the shorter sum.
    """
    if alpha.q == 1 and alpha < s:
        s, alpha = int(alpha.p), fmpq(s)
    if beta.q == 1 and beta < r:
        r, beta = int(beta.p), fmpq(r)
    if r < s:
        top, bottom = beta_binomial_tail(s, r, beta, alpha, negative=negative)
        return bottom - top, bottom
    unit = int(alpha.q.lcm(beta.q))
    a, b, games = int((alpha * unit).p), int((beta * unit).p), r + s - 1
    bits = capped(games + s) * math.log2(a + b + games * unit)
    seconds = capped(games) * 6 * STEP + 3 * splitting(bits, capped(games)) + gcd(bits)
    require("the exact probability", seconds, 3 * bits)

    def ratio(i: Any) -> tuple[Any, Any]:
        if negative:
            return (r + i) * (b + i * unit), (i + 1) * (a + b + (r + i) * unit)
        return (games - i) * (b + i * unit), (i + 1) * (a + (games - 1 - i) * unit)

    scaled = hypergeometric_sum(s - 1, ratio)
    ways = scaled // factorial(s - 1) * progression(a, unit, r)
    return reduced(ways, progression(a + b, unit, games))


def poisson_binomial_weights(chances: Sequence[Ratio]) -> fmpz_poly:
    """Return the weights of 0, 1, ... wins in games with these chances, as coefficients."""
    bits = len(chances) * sum(math.log2(total) for _, total in chances)
    require("the exact probability", splitting(bits, len(chances)), 1.5 * bits)
    return product([fmpz_poly([total - win, win]) for win, total in chances] or [fmpz_poly([1])])


def poisson_binomial_balls(chances: Sequence[tuple[arb, arb]]) -> arb_poly:
    """Return the chances of 0, 1, ... wins as coefficients, given each game's (p, 1 - p)."""
    games = len(chances)
    seconds = games * 100 * STEP + games**1.5 * (10 * STEP + multiplication(working_bits()))
    require("the digits", seconds, games * (working_bits() + 40 * ENTRY_BYTES))
    return product([arb_poly([lose, win]) for win, lose in chances] or [arb_poly([1])])


def finite_beta(a: fmpq, b: int, x: fmpq) -> Ratio | None:
    """Return I_x(a, b) = x**a sum over j < b of ways(a, j) (1 - x)**j, if x**a is a fraction."""
    if (power := whole_power(x, a)) is None:
        return None
    total = fmpq(*from_first(b - 1, negative_binomial_ratio(a, x), is_summed=True))
    bits = power_bits(*power)
    require_fraction("the exact probability", bits)
    return ratio_of(total * power[0] ** power[1])


def negative_binomial_ratio(n: fmpq, p: fmpq) -> TermRatio:
    (top, unit), (lose, total) = ratio_of(n), ratio_of(1 - p)
    return lambda j: ((top + j * unit) * lose, (j + 1) * unit * total)


def from_first(k: int, ratio: TermRatio, *, is_summed: bool) -> Ratio:
    """Return term k of a series that starts at 1, or the sum up to it.

    ``ratio(j)`` gives term j + 1 over term j, as two whole numbers that are linear in j.
    """
    bits = capped(k) * math.log2(max(ratio(k)))
    require_fraction("the exact value", bits, 2)
    top, bottom = (progression(a, b - a, k) for a, b in zip(ratio(0), ratio(1), strict=True))
    return reduced(hypergeometric_sum(k, ratio) if is_summed else top, bottom)
