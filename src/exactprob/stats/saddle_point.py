"""The tail of a contest between Gamma variables of large shapes, by inverting its transform."""

import math
from collections.abc import Sequence

from flint import acb, arb, fmpq

from exactprob.arith.real import plus_or_minus, working_bits
from exactprob.limits import STEP, multiplication, require

_NODES_PER_BIT = 0.3


def seconds(shapes: int, bits: int) -> float:
    """Estimate the time of :func:`tail` for this many shapes."""
    size = working_bits()
    return _NODES_PER_BIT * bits * shapes * (100 * STEP + (40 + size / 30) * multiplication(size))


def tail(
    ups: Sequence[fmpq | arb], downs: Sequence[fmpq | arb], odds: fmpq | arb, saddle: arb, bits: int
) -> arb:
    """Return P(D > 0), where D is the log of prod G(ups) / (odds prod G(downs)).

    M(z) = E exp(z D) is odds**-z times a product of Gamma(a + z) / Gamma(a) for the ups and
    Gamma(b - z) / Gamma(b) for the downs. It is least near ``saddle`` >= 0, where each of those
    arguments must be at least 4 ``bits``. By Poisson's summation formula, for c > 0,

        (1 / T) sum over k of M(z_k) / z_k = sum over m of exp(c m T) P(D > m T),

    with z_k = c + 2 pi i k / T. The term m = 0 is the answer. Near the saddle M is like a normal
    curve, so the number of nodes depends on ``bits`` alone. Two parts are left out.

    * Chernoff's bound puts the terms m > 0 at M(c + d) exp(-d m T) or less, and the terms m < 0 at
      M(c - d) exp(d m T), for 0 < d <= c. For d > c, the latter bounds by how much they fall short
      of exp(c m T), whose sum is known.
    * Past the last node, at height Y, each |Gamma(x + i y)| falls as y grows, and by Euler's
      product at least as fast as 1 / |x + i y|. So the nodes left out on each side add at most
      |M(c + i Y)| (x + Y) / (2 pi Y), where x is any one of the arguments at c.
    """
    require("the digits", seconds(len(ups) + len(downs), bits))
    signed = [(arb(a), 1) for a in ups] + [(arb(b), -1) for b in downs]
    log_odds, log_scale = arb(odds).log(), sum(shape.lgamma() for shape, _ in signed)

    def log_transform(z: acb) -> acb:
        total = -log_odds * z - log_scale
        for shape, sign in signed:
            total += (z + shape if sign > 0 else shape - z).lgamma()
        return total

    width = sum((1 / (shape + sign * saddle) for shape, sign in signed), arb(0)).rsqrt().mid()
    c, d = max(saddle, width), (width * math.sqrt(1.4 * bits)).mid()
    least = min((shape + sign * c for shape, sign in signed), key=arb.mid)
    if not least > d:
        return arb(0.5, 0.5)
    peak, *sides = (log_transform(acb(z)).real.exp() for z in (c, c - d, c + d))
    negligible = peak * width / c * arb(2) ** -(bits + 4)
    if peak.rel_accuracy_bits() < 8:
        return arb(0.5, 0.5)
    period = ((sum(sides) / negligible).log() / d).mid()
    step = 2 * arb.pi() / period

    total, height = peak / (2 * c), arb(0)
    while True:
        height += step
        z = acb(c, height)
        value = log_transform(z).exp()
        total += (value / z).real
        if not (rest := abs(value) * (least + height) / height).mid() > negligible.mid():
            break
    total *= 2 / period
    if d > c:
        total -= 1 / (c * period).expm1()
    return total + plus_or_minus(rest + sum(sides) / (d * period).expm1())
