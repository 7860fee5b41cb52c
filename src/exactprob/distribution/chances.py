"""How a distribution keeps its chances: as whole weights, or as the expressions that were given.

Weights over one denominator add up with no gcd, and become SymPy numbers only when asked for. But
long fractions that are already in lowest terms would only grow, so they stay as they are.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from operator import mul
from typing import Any

import sympy
from flint import fmpq, fmpz

from exactprob import limits
from exactprob.limits.units import ENTRY_BYTES, STEP
from exactprob.numbers.evaluation import real_of
from exactprob.numbers.outcomes import in_order
from exactprob.numbers.ratios import Whole, weighted_sum
from exactprob.numbers.rounding import round_to_double
from exactprob.numbers.writing import from_fmpq, rational
from exactprob.symbolic.fields import divided, total

# A weight of this length takes no more room than a SymPy fraction of small numbers.
_SHORT_BITS = 512


class Chances(ABC):
    """Distinct possible outcomes, in order, and their chances. A place is an index into them."""

    outcomes: Sequence[Any]
    is_rational: bool
    model: tuple[sympy.Expr, ...] = ()
    """The symbolic chances from which these come. Floats must be safe wherever those are valid."""

    @abstractmethod
    def at(self, place: int) -> sympy.Expr: ...

    @abstractmethod
    def among(self, places: Iterable[int]) -> sympy.Expr:
        """Return the chance of the outcomes at these places."""

    @abstractmethod
    def before(self, place: int) -> sympy.Expr:
        """Return the chance of the outcomes before this place."""

    def onward(self, place: int) -> sympy.Expr:
        """Return the chance of the outcomes from this place on."""
        if not self.is_rational:
            return self.among(range(place, len(self.outcomes)))
        return complement(self.before(place))

    @abstractmethod
    def average(self, tops: Iterable[Whole], bottoms: Iterable[Whole] | None) -> sympy.Expr:
        """Return the expected value of top / bottom, where the chances are rational."""

    @abstractmethod
    def renamed(self, outcomes: Iterable[Any]) -> "Chances":
        """Give each place another outcome. Equal ones add up."""

    @abstractmethod
    def restricted(self, places: Sequence[int]) -> "Chances":
        """Return the chances on the condition that the outcome is at one of these places."""

    @abstractmethod
    def doubles(self) -> list[float]:
        """Return the chances, which hold no symbol, correctly rounded."""

    @abstractmethod
    def whole(self) -> "Weights":
        """Return the chances, which are rational, over their least common denominator."""

    def expressions(self) -> list[sympy.Expr]:
        return list(map(self.at, range(len(self.outcomes))))

    def has_symbols(self) -> bool:
        return not self.is_rational and any(chance.free_symbols for chance in self.expressions())


class Weights(Chances):
    is_rational = True
    _running: Sequence[Whole] | None = None

    def __init__(self, outcomes: Sequence[Any], weights: Sequence[Whole], denominator: Whole):
        self.outcomes, self.weights, self.denominator = outcomes, weights, denominator
        self._made: dict[Whole, sympy.Rational] = {}

    def _share(self, weight: Whole) -> sympy.Rational:
        return from_fmpq(fmpq(weight, self.denominator))

    def at(self, place: int) -> sympy.Expr:
        weight = self.weights[place]
        chance = self._made.get(weight)
        if chance is None:
            chance = self._made[weight] = self._share(weight)
        return chance

    def among(self, places: Iterable[int]) -> sympy.Expr:
        return self._share(sum(map(self.weights.__getitem__, places)))

    def before(self, place: int) -> sympy.Expr:
        if self._running is None:
            self._running = list(accumulate(self.weights, initial=0))
        return self._share(self._running[place])

    def average(self, tops: Iterable[Whole], bottoms: Iterable[Whole] | None) -> sympy.Expr:
        products = map(mul, tops, self.weights)
        if bottoms is None:
            return self._share(sum(products))
        over_each = gathered(zip(bottoms, products, strict=True))
        value = weighted_sum((top, bottom) for bottom, top in over_each.items())
        return from_fmpq(value / self.denominator)

    def renamed(self, outcomes: Iterable[Any]) -> Chances:
        return ordered(gathered(zip(outcomes, self.weights, strict=True)), self.denominator)

    def restricted(self, places: Sequence[int]) -> Chances:
        kept = {self.outcomes[place]: self.weights[place] for place in places}
        return ordered(kept, sum(kept.values()))

    def doubles(self) -> list[float]:
        denominator = int(self.denominator)
        return [int(weight) / denominator for weight in self.weights]

    def whole(self) -> "Weights":
        if 1 in self.weights:
            return self
        common = fmpz(self.denominator)
        for weight in self.weights:
            common = common.gcd(weight)
            if common == 1:
                return self
        weights = [weight // common for weight in self.weights]
        return Weights(self.outcomes, weights, self.denominator // common)


class Expressions(Chances):
    def __init__(
        self, outcomes: Sequence[Any], chances: Sequence[sympy.Expr], model: tuple[sympy.Expr, ...]
    ) -> None:
        self.outcomes, self._chances, self.model = outcomes, chances, model
        self.is_rational = all(chance.is_Rational for chance in chances)
        self._last_before = 0, fmpq()

    def at(self, place: int) -> sympy.Expr:
        return self._chances[place]

    def among(self, places: Iterable[int]) -> sympy.Expr:
        return total([self._chances[place] for place in places], self.model)

    def before(self, place: int) -> sympy.Expr:
        if not self.is_rational:
            return self.among(range(place))
        # To keep every running total would double the memory, so start from the nearest known.
        known = (0, fmpq()), self._last_before, (len(self.outcomes), fmpq(1))
        start, value = min(known, key=lambda pair: abs(pair[0] - place))
        between = self._chances[min(start, place) : max(start, place)]
        gap = weighted_sum((chance.p, chance.q) for chance in between)
        value = value + gap if start < place else value - gap
        self._last_before = place, value
        return from_fmpq(value)

    def average(self, tops: Iterable[Whole], bottoms: Iterable[Whole] | None) -> sympy.Expr:
        terms = zip(self._chances, tops, bottoms or [1] * len(self.outcomes), strict=True)
        return from_fmpq(weighted_sum((c.p * top, c.q * bottom) for c, top, bottom in terms))

    def renamed(self, outcomes: Iterable[Any]) -> Chances:
        return stated(zip(outcomes, self._chances, strict=True), self.model)

    def restricted(self, places: Sequence[int]) -> Chances:
        whole = self.among(places)
        pairs = ((self.outcomes[i], divided(self._chances[i], whole, self.model)) for i in places)
        return stated(pairs, self.model)

    def doubles(self) -> list[float]:
        return [c.p / c.q if c.is_Rational else round_to_double(real_of(c)) for c in self._chances]

    def whole(self) -> Weights:
        return Weights(self.outcomes, *over_one_denominator(self._chances))


def complement(chance: sympy.Rational) -> sympy.Rational:
    """Return 1 - chance, without the gcd that SymPy would run."""
    return rational((chance.q - chance.p, chance.q))


def over_one_denominator(numbers: Sequence[sympy.Rational]) -> tuple[list[Whole], Whole]:
    """Return the numerators of some fractions over their least common denominator, and that."""
    common = fmpz(1)
    for denominator in {number.q for number in numbers}:
        common = common.lcm(denominator)
        bits = common.bit_length()
        each = limits.Cost(STEP + limits.multiplication(bits), ENTRY_BYTES + bits / 8)
        limits.require(
            limits.Cost(len(numbers) * each.seconds, len(numbers) * each.memory),
            "putting the chances over one denominator",
        )
    return [common // number.q * number.p for number in numbers], common


def gathered(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    """Add up the weights of equal outcomes."""
    weights: dict[Any, Any] = {}
    for outcome, weight in pairs:
        weights[outcome] = weights[outcome] + weight if outcome in weights else weight
    return weights


def ordered(weights: Mapping[Any, Whole], denominator: Whole) -> Weights:
    outcomes = in_order(weights)
    return Weights(outcomes, [weights[outcome] for outcome in outcomes], denominator)


def stated(pairs: Iterable[tuple[Any, sympy.Expr]], model: Sequence[sympy.Expr] = ()) -> Chances:
    """Keep these chances in the way that suits them. Repeats add up, and zeros are left out."""
    parts: dict[Any, list[sympy.Expr]] = {}
    for outcome, chance in pairs:
        parts.setdefault(outcome, []).append(chance)
    given = model or (c for terms in parts.values() for c in terms if not c.is_Rational)
    model = tuple(dict.fromkeys(given))
    totals = {outcome: total(terms, model) for outcome, terms in parts.items()}
    outcomes = in_order(x for x, chance in totals.items() if chance is not sympy.S.Zero)
    chances = [totals[outcome] for outcome in outcomes]
    common = _short_denominator(chances)
    if common is None:
        return Expressions(outcomes, chances, model)
    return Weights(outcomes, [common // chance.q * chance.p for chance in chances], common)


def _short_denominator(chances: Iterable[sympy.Expr]) -> int | None:
    common = 1
    for chance in chances:
        if not chance.is_Rational:
            return None
        common = math.lcm(common, chance.q)
        if common.bit_length() > _SHORT_BITS:
            return None
    return common
