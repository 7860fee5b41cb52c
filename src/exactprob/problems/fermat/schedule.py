"""A race in which each coming game has a chance of its own."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import sympy
from flint import arb

from exactprob import limits
from exactprob.derivation import Step, step
from exactprob.kernels import points, race
from exactprob.limits.units import TERM
from exactprob.numbers.evaluation import enclose
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Size
from exactprob.problems.fermat.race import Race, tickets
from exactprob.rendering.words import series, words
from exactprob.symbolic.fields import Field
from exactprob.symbolic.names import Names
from exactprob.symbolic.operators import Coefficient, FiniteSum


@dataclass
class ScheduledRace(Race):
    schedule: tuple[sympy.Expr, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.chances = self.schedule[: self.r + self.s - 1] if self.r and self.s else ()

    def expressions(self) -> tuple[Size, ...]:
        return *self.sizes(), *self.schedule

    def solve(self, method: str | None) -> Ratio | None:
        if method not in (None, "binomial") or not all(p.is_Rational for p in self.chances):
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

    def _tail(self, x: sympy.Symbol, j: sympy.Symbol) -> sympy.Expr:
        limits.require(limits.Cost(3 * len(self.chances) * TERM), "the formula")
        games = sympy.Mul(*(1 - p + p * x for p in self.chances))
        return FiniteSum(Coefficient(games, x, j), (j, self.r, self.r + self.s - 1))

    def summed(self, form: str, j: sympy.Symbol, names: Names) -> sympy.Expr:
        return self._tail(names.variable("x"), j)

    def rules(self) -> str:
        return words("Fermat's chances in the games to come are {all}.", all=series(self.schedule))

    def closing_steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        x, j = names.variable("x"), names.index("j")
        yield step(
            answer,
            self._tail(x, j),
            f"With a factor for each of those games, the coefficient of {x} to the power {j}, "
            f"written in square brackets, is the chance that Fermat wins {j} of them.",
        )

    def player(self, generator: random.Random) -> Callable[[int, int], bool]:
        lotteries = list(map(tickets, self.chances))

        def play(wins: int, losses: int) -> bool:
            won, lots = lotteries[wins + losses]
            return generator.randrange(lots) < won

        return play
