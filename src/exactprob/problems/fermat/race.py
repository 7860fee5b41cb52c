"""The rest of a match, in which Fermat needs r wins and Pascal s, whatever the games are like."""

import random
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from operator import mul
from typing import Any, TypeAlias

import sympy

from exactprob import limits
from exactprob.derivation import Step, step
from exactprob.kernels import race
from exactprob.kernels.fractions import product_size
from exactprob.limits.units import STEP, TERM
from exactprob.numbers.evaluation import real_of
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Size
from exactprob.numbers.rounding import round_to_bits
from exactprob.problem import Solution, Trial
from exactprob.rendering.words import counted, words
from exactprob.symbolic.fields import Field
from exactprob.symbolic.names import Names

Endings: TypeAlias = tuple[list[sympy.Expr], list[sympy.Expr]]

_LOTTERY_BITS = 128


@dataclass
class Race(Solution):
    """Formulas take any r and s. The methods that compute take whole numbers from 1."""

    a: Size
    b: Size
    target: Size

    def __post_init__(self) -> None:
        self.r: Size = self.target - self.a
        self.s: Size = self.target - self.b

    def sizes(self) -> tuple[Size, Size, Size]:
        return self.a, self.b, self.target

    def evident(self) -> Ratio | None:
        return (1, 1) if self.r == 0 else (0, 1) if self.s == 0 else None

    def is_win(self, outcome: Any) -> bool:
        return bool(outcome[0] == self.target)

    def form(self, form: str | None, names: Names) -> sympy.Expr:
        return self.summed(form or "binomial", names.index("j"), names)

    @abstractmethod
    def summed(self, form: str, j: sympy.Symbol, names: Names) -> sympy.Expr:
        """Return the formula, with j as the index of its sum."""

    @abstractmethod
    def closing_steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]: ...

    @abstractmethod
    def odds(self) -> tuple[Field, race.Odds]:
        """Return the weights of each game, as integers or as the field's polynomials."""

    @abstractmethod
    def player(self, generator: random.Random) -> Callable[[int, int], bool]:
        """Return a function that plays the game after so many wins and losses."""

    @abstractmethod
    def rules(self) -> str:
        """Return the sentences that say how likely Fermat is to win a game."""

    def statement(self) -> str:
        return words(
            "Fermat and Pascal play until one of them has won {target}. {rules} They are "
            "interrupted when Fermat has won {a} and Pascal {b}. What is the probability that "
            "Fermat would have won the match?",
            target=counted(self.target, "game"),
            rules=self.rules(),
            a=counted(self.a, "game"),
            b=self.b,
        )

    def win_and_loss(self) -> tuple[str, str]:
        return "Fermat wins", "Pascal wins"

    def steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        yield step(names.symbol("r"), self.r, "Fermat needs this many more wins, 0 or more.")
        yield step(
            names.symbol("s"),
            self.s,
            "Pascal needs this many, 0 or more, but not 0 if Fermat does.",
        )
        yield step(
            names.symbol("m"),
            self.r + self.s - 1,
            "If this many more games were played to a result, even after the match was decided, "
            "exactly one player would get the wins that he needs.",
        )
        yield from self.closing_steps(answer, names)

    def expression(self, method: str | None) -> sympy.Expr:
        """Work the chance out score by score."""
        steps = (self.r + self.s) ** 2 // 2 if method == "binomial" else self.r * self.s
        field, odds = self._affordable_odds(steps, 1, "the exact probability")
        return field.quotient(*race.win_weight(self.r, self.s, odds, method or "negative_binomial"))

    def endings(self) -> Endings:
        """Return the chances to win after 0, 1, ... losses, and to lose after 0, 1, ... wins."""
        r, s = self.r, self.s
        field, odds = self._affordable_odds(r * s, r + s, "the distribution")
        won, lost = race.endings(r, s, odds)
        scales = list(accumulate(race.totals(r, s, odds), mul, initial=1))
        return (
            [field.quotient(weight, scales[games]) for games, weight in enumerate(won, r)],
            [field.quotient(weight, scales[games]) for games, weight in enumerate(lost, s)],
        )

    def _affordable_odds(self, steps: int, results: int, job: str) -> tuple[Field, race.Odds]:
        games = self.r + self.s - 1
        limits.require(
            limits.Cost(race.seconds(steps, 0, 0) + limits.capped(games) * TERM / 3), job
        )
        field, odds = self.odds()
        weights = (odds(played, 0) for played in range(games))
        terms, bits = product_size([3 * win + 2 * lose for win, lose in weights])
        writing = limits.gcd(bits) + (TERM if field.generators else 0)
        seconds = race.seconds(steps, terms, bits) + results * terms * writing
        limits.require(limits.Cost(seconds, games * terms * bits / 4), job)
        return field, odds

    def trial(self, generator: random.Random) -> Trial:
        r, s, wins_next = self.r, self.s, self.player(generator)

        def play() -> bool:
            wins = losses = 0
            while wins < r and losses < s:
                if wins_next(wins, losses):
                    wins += 1
                else:
                    losses += 1
            return bool(wins == r)

        return Trial(play, limits.Cost(6 * STEP * limits.capped(r + s if r and s else 1)))


def tickets(number: sympy.Expr) -> Ratio:
    """Return a number as a fraction to draw lots by; an irrational one to 128 bits."""
    if number.is_Rational:
        return number.p, number.q
    mantissa, exponent = round_to_bits(real_of(number), _LOTTERY_BITS)
    return mantissa << max(exponent, 0), 1 << max(-exponent, 0)
