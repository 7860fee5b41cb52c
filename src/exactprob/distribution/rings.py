"""The weights of several distributions in one ring: whole numbers, or polynomials in the symbols.

So each piece of arithmetic is written once, and reduces its fractions once, at its end.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from flint import fmpz

from exactprob import limits
from exactprob.distribution.chances import Chances, ordered, stated
from exactprob.kernels.generating import Size, Weight
from exactprob.limits.units import ENTRY_BYTES, NUMBER, TERM, TERM_BYTES
from exactprob.symbolic.feasibility import require_feasible
from exactprob.symbolic.fields import Field


class Part(NamedTuple):
    """A distribution's weights, which add up to its denominator."""

    outcomes: Sequence[Any]
    weights: Sequence[Weight]
    denominator: Weight


class Ring:
    def __init__(self, members: Sequence[Chances]) -> None:
        self._field = None
        self._model = list(dict.fromkeys(chance for member in members for chance in member.model))
        if not all(member.is_rational for member in members):
            require_feasible(self._model, "the distributions' chances")
            self._field = Field(
                self._model, [c for member in members for c in member.expressions()]
            )
        self.is_symbolic = self._field is not None
        self.parts = [self._part(member) for member in members]

    def _part(self, chances: Chances) -> Part:
        if self._field is None:
            whole = chances.whole()
            return Part(whole.outcomes, whole.weights, whole.denominator)
        elements = list(map(self._field.element, chances.expressions()))
        common = self.common_multiple([element.denominator for element in elements])
        weights = [common // element.denominator * element.numerator for element in elements]
        return Part(chances.outcomes, weights, common)

    def common_multiple(self, denominators: Sequence[Weight]) -> Weight:
        if not self.is_symbolic:
            return reduce(fmpz.lcm, set(denominators), fmpz(1))
        return reduce(lambda first, second: first // first.gcd(second) * second, denominators)

    def require(self, outcomes: float, size: Size, seconds: float, job: str) -> None:
        """Refuse a job of these seconds, if it or its result is out of reach."""
        if self.is_symbolic:
            each = limits.Cost(size.terms * TERM, size.terms * TERM_BYTES + size.bits / 2)
        else:
            # FLINT's product, the weights and their running totals each hold the bits.
            each = limits.Cost(NUMBER / 2, 2 * ENTRY_BYTES + size.bits / 2)
            seconds += limits.gcd(size.bits)
        limits.require(limits.Cost(seconds + outcomes * each.seconds, outcomes * each.memory), job)

    def chances(self, weights: Mapping[Any, Weight], denominator: Weight) -> Chances:
        if self._field is None:
            return ordered(weights, denominator)
        quotient = self._field.quotient
        pairs = ((x, quotient(weight, denominator)) for x, weight in weights.items())
        return stated(pairs, self._model)
