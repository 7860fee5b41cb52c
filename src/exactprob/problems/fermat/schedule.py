"""A race in which each coming game has a chance of its own."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import sympy
from flint import arb

from exactprob import limits
from exactprob.derivation import MOST_WRITTEN_TERMS, Step, step
from exactprob.kernels import points, race
from exactprob.limits.units import TERM
from exactprob.numbers.evaluation import enclose
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Size
from exactprob.problems.fermat.race import Cases, Race, tickets, written_out
from exactprob.rendering.words import series, words
from exactprob.rendering.written import WrittenProduct, WrittenSum
from exactprob.symbolic.fields import Field
from exactprob.symbolic.names import Names
from exactprob.symbolic.operators import Coefficient, FiniteSum

_LISTED_CHANCES = 40


@dataclass
class ScheduledRace(Race):
    schedule: tuple[sympy.Expr, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.chances = self.schedule[: self.r + self.s - 1] if self.r and self.s else ()

    def expressions(self) -> tuple[Size, ...]:
        return *self.sizes(), *self.schedule

    def solve(self, method: str | None) -> Ratio | None:
        if method not in (None, "binomial") or not self.is_rational():
            return None
        return points.scheduled(self.r, [(p.p, p.q) for p in self.chances])

    def odds(self) -> tuple[Field, race.Odds]:
        field = Field(self.chances)
        weights = [
            (p.numerator, p.denominator - p.numerator) for p in map(field.element, self.chances)
        ]
        return field, lambda wins, losses: weights[wins + losses]

    def enclose(self) -> arb:
        return points.scheduled_enclosure(
            self.r, [(enclose(p), enclose(1 - p)) for p in self.chances]
        )

    def _product(self, x: sympy.Symbol) -> sympy.Expr:
        limits.require(limits.Cost(3 * len(self.chances) * TERM), "the formula")
        return sympy.Mul(*(1 - p + p * x for p in self.chances))

    def summed(self, form: str, j: sympy.Symbol, names: Names) -> sympy.Expr:
        x = names.variable("x")
        return FiniteSum(Coefficient(self._product(x), x, j), (j, self.r, self.r + self.s - 1))

    def normal_cases(self) -> Cases:
        limits.require(limits.Cost(3 * len(self.chances) * TERM), "the normal approximation")
        mean, variance = sympy.Add(*self.chances), sympy.Add(*(p * (1 - p) for p in self.chances))
        is_sure = sympy.Eq(variance, 0)
        tail = self.normal_tail(mean, variance)
        return [(1, is_sure & (mean >= self.r)), (0, is_sure), (tail, True)]

    def rules(self) -> str:
        if len(self.chances) == 1:
            return words("Fermat wins the next game with probability {p}.", p=self.chances[0])
        if not self.chances:
            return "No game remains to be played."
        chances = series(self.chances, most=_LISTED_CHANCES)
        return words("Fermat's chances in the games to come are, in turn, {all}.", all=chances)

    def closing_steps(
        self, answer: sympy.Symbol, r: sympy.Symbol, s: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        m, x, j = names.symbol("m"), names.variable("x"), names.index("j")
        games, product = names.function("F")(x), self._product(x)
        yield self.playing_on(m, r, s)
        is_short = len(self.chances) < MOST_WRITTEN_TERMS
        yield step(
            games,
            WrittenProduct(*(WrittenSum(1 - p, p * x) for p in self.chances))
            if is_short
            else product,
            words(
                "Give each game a factor: the chance that Fermat loses it, plus {x} times the "
                "chance that he wins it.",
                x=x,
            ),
        )
        is_written = is_short and self.is_rational()
        if is_written and len(self.chances) > 1:
            yield step(games, sympy.expand(product), "Multiply the factors out.")
        yield step(
            answer,
            FiniteSum(Coefficient(games, x, j), (j, r, m)),
            words(
                "The coefficient {coefficient} of {power} is the chance that he wins {j} of the "
                "games, and he needs at least {r}.",
                coefficient=Coefficient(games, x, j),
                power=x**j,
                j=j,
                r=r,
            ),
        )
        if is_written and self.s > 1:
            wins = range(self.r, self.r + self.s)
            yield written_out(answer, [sympy.expand(product).coeff(x, n) for n in wins])

    def is_rational(self) -> bool:
        return all(p.is_Rational for p in self.chances)

    def player(self, generator: random.Random) -> Callable[[int, int], bool]:
        lotteries = list(map(tickets, self.chances))

        def play(wins: int, losses: int) -> bool:
            won, lots = lotteries[wins + losses]
            return generator.randrange(lots) < won

        return play
