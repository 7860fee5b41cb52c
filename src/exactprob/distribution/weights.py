"""How a distribution keeps its chances: as whole weights, or as the expressions that were given.

Weights over one denominator add up with no gcd, and become SymPy numbers only when asked for. But
long fractions that are already in lowest terms would only grow, so they stay as they are.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import accumulate
from operator import mul
from typing import Any, Literal, NamedTuple

import sympy
from flint import fmpq, fmpz

from exactprob.arith.evaluate import real_of
from exactprob.arith.outcomes import in_order
from exactprob.arith.real import Whole, weighted_sum
from exactprob.arith.rounding import round_to_double
from exactprob.distribution.convolution import Weight, WeightSize
from exactprob.limits import (
    ENTRY_BYTES,
    NUMBER,
    TERM,
    TERM_BYTES,
    Cost,
    gcd,
    multiplication,
    require,
)
from exactprob.symbolic.fields import Field, divided, require_feasible, total
from exactprob.symbolic.formula import from_fmpq, rational

# A weight of this length takes no more room than a SymPy fraction of small numbers.
_SHORT_BITS = 512


class Chances(ABC):
    """Distinct possible outcomes, in order, and their chances. A place is an index into them."""

    outcomes: Sequence[Any]
    is_rational: bool
    model: tuple[sympy.Expr, ...] = ()
    """The symbolic chances from which these come. Floats must be safe wherever those are valid."""

    zeros: Literal["none", "own", "inherited"] = "none"
    """Whether an outcome was left out for a chance of 0: here, or in what these were made from."""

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
        require(
            "putting the chances over one denominator",
            len(numbers) * multiplication(bits),
            len(numbers) * (ENTRY_BYTES + bits / 8),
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


class Part(NamedTuple):
    """A distribution's weights, which add up to its denominator."""

    outcomes: Sequence[Any]
    weights: Sequence[Weight]
    denominator: Weight


class Ring:
    """The weights of several distributions, as whole numbers or as polynomials in the symbols.

    So each piece of arithmetic is written once, and reduces its fractions once, at its end.
    """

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

    def require(self, outcomes: float, size: WeightSize, seconds: float, job: str) -> None:
        """Refuse a job of these seconds, if it or its result is out of reach."""
        if self.is_symbolic:
            each = Cost(size.terms * TERM, size.terms * TERM_BYTES + size.bits / 2)
        else:
            # FLINT's product, the weights and their running totals each hold the bits.
            each = Cost(NUMBER / 2, 2 * ENTRY_BYTES + size.bits / 2)
            seconds += gcd(size.bits)
        require(job, seconds + outcomes * each.seconds, outcomes * each.memory)

    def chances(self, weights: Mapping[Any, Weight], denominator: Weight) -> Chances:
        if self._field is None:
            return ordered(weights, denominator)
        quotient = self._field.quotient
        pairs = ((x, quotient(weight, denominator)) for x, weight in weights.items())
        return stated(pairs, self._model)
