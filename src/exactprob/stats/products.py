"""Products of powers and binomial coefficients, which the chance of a single outcome is."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias, cast

from flint import arb, fmpq, fmpz

from exactprob.arith.binary_splitting import factorial, progression
from exactprob.arith.real import (
    Ratio,
    Real,
    Value,
    gamma_seconds,
    guard_bits,
    precision,
    ratio_of,
    working_bits,
)
from exactprob.limits import Cost, capped, gcd, require

Pair: TypeAlias = tuple[Value | int, Value | int]
_LARGEST_WORD = 2**62


class Product(NamedTuple):
    """The product of each base**exponent and ways(*above), over each ways(*below).

    ways(a, k) = Gamma(a + k) / (Gamma(a) k!) counts the ways to put k things in a boxes, so it is
    the binomial coefficient of a + k - 1 over k. A base is positive, or else its exponent is 0.
    """

    powers: Sequence[Pair] = ()
    above: Sequence[Pair] = ()
    below: Sequence[Pair] = ()

    def real(self) -> Real:
        return Real(self.exact, self.ball)

    def _raised(self) -> list[Pair]:
        # For balls, != would ask whether they are certainly apart.
        return [(x, y) for x, y in self.powers if not (y == 0 or x == 1)]

    def ball(self) -> arb:
        def ways(pairs: Sequence[Pair]) -> arb:
            each = (arb(a + k).gamma() * arb(a).rgamma() * arb(k + 1).rgamma() for a, k in pairs)
            return math.prod(each, start=arb(1))

        sizes = [a + k + 1 for a, k in (*self.above, *self.below)]
        sizes += [abs(cast(fmpq, y)) + 1 for _, y in self.powers]
        with precision(working_bits() + guard_bits(*sizes)):
            require("the digits", len(sizes) * gamma_seconds())
            powers = (arb(x) ** arb(y) for x, y in self._raised())
            return math.prod(powers, start=ways(self.above) / ways(self.below))

    def _parts(self) -> list[list[tuple[fmpq, int]]] | None:
        """Return the three lists with whole exponents and counts, if the product has them."""
        parts = [[whole_power(*pair) for pair in self._raised()]]
        parts += [[_shortest(*pair) for pair in side] for side in (self.above, self.below)]
        found = [[pair for pair in side if pair] for side in parts]
        return found if found == parts else None

    def cost(self) -> Cost:
        """Estimate ``exact``. The powers of a chance and of 1 minus it share a denominator."""
        powers, above, below = self._parts() or ([], [], [])
        bits = sum(power_bits(*pair) for pair in powers) / max(len(powers), 1)
        bits += sum(_ways_bits(*pair) for pair in above + below)
        return Cost(gcd(bits), 2 * bits)

    def exact(self) -> Ratio | None:
        if (parts := self._parts()) is None:
            return None
        require("the exact probability", *self.cost())
        powers, above, below = parts
        value = math.prod((_ways(*pair) for pair in above), start=fmpq(1))
        value /= math.prod((_ways(*pair) for pair in below), start=fmpq(1))
        return ratio_of(math.prod((base**count for base, count in powers), start=value))


def whole_power(base: Value | int, exponent: Value | int) -> tuple[fmpq, int] | None:
    """Return a power as that of a fraction with a whole exponent, if it is one."""
    if isinstance(base, arb) or isinstance(exponent, arb):
        return None
    base, exponent = fmpq(base), fmpq(exponent)
    if exponent.q == 1:
        return base, int(exponent.p)
    if (degree := int(exponent.q)) > base.height_bits():
        return None
    top, bottom = base.p.root(degree), base.q.root(degree)
    is_root = top**degree == base.p and bottom**degree == base.q
    return (fmpq(top, bottom), int(exponent.p)) if is_root else None


def power_bits(base: fmpq, count: int) -> float:
    return capped(abs(count)) * math.log2(int(max(base.p, base.q)))


def _shortest(boxes: Value | int, things: Value | int) -> tuple[fmpq, int] | None:
    """Return ways(a, k) or the equal ways(k + 1, a - 1), whichever has fewer whole things."""
    if things == 0 or boxes == 1:
        return fmpq(1), 0
    if isinstance(boxes, arb) or isinstance(things, arb):
        return None
    forms = (fmpq(boxes), fmpq(things)), (fmpq(things + 1), fmpq(boxes - 1))
    return min(((a, int(k.p)) for a, k in forms if k.q == 1), key=lambda way: way[1], default=None)


def _ways_bits(boxes: fmpq, things: int) -> float:
    each = math.log2(int(boxes.p + things * boxes.q))
    if boxes.q == 1 and boxes < _LARGEST_WORD:
        each += 1.5 - math.log2(things + 1)
    return capped(things) * each


def _ways(boxes: fmpq, things: int) -> fmpq:
    if boxes.q == 1 and boxes < _LARGEST_WORD:
        return fmpq(fmpz.bin_uiui(int(boxes.p) + things - 1, things))
    top = progression(int(boxes.p), int(boxes.q), things)
    return fmpq(top, boxes.q**things * factorial(things))
