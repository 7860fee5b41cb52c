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
from exactprob.derivation import MOST_WRITTEN_TERMS, Step, step
from exactprob.kernels import race
from exactprob.kernels.fractions import product_size
from exactprob.limits.units import STEP, TERM
from exactprob.numbers.evaluation import real_of
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Size
from exactprob.numbers.rounding import round_to_bits
from exactprob.problem import Solution, Trial
from exactprob.rendering.words import counted, words
from exactprob.rendering.written import WrittenSum
from exactprob.symbolic.fields import Field
from exactprob.symbolic.names import Names

Cases: TypeAlias = list[tuple[Any, Any]]
Endings: TypeAlias = tuple[list[sympy.Expr], list[sympy.Expr]]

_LOTTERY_BITS = 128
_LONG_RACE = 20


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
    def closing_steps(
        self, answer: sympy.Symbol, r: sympy.Symbol, s: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        """Yield the steps that follow once the wins that the players need are named r and s."""

    @abstractmethod
    def normal_cases(self) -> Cases:
        """Return the normal approximation for a match that is not decided, as Piecewise has it."""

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
            "Fermat and Pascal play until one of them has won {target}. They are interrupted when "
            "Fermat has won {a} and Pascal {b}. {rules} What is the probability that Fermat would "
            "have won the match?",
            target=counted(self.target, "game"),
            rules=self.rules(),
            a=self.a,
            b=self.b,
        )

    def win_and_loss(self) -> tuple[str, str]:
        return "Fermat wins", "Pascal wins"

    def steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        if self.r == 0 or self.s == 0:
            winner, chance = ("Fermat", 1) if self.r == 0 else ("Pascal", 0)
            yield step(answer, chance, f"{winner} has already won the match.")
            return
        r, s = names.symbol("r"), names.symbol("s")
        needs = words("Fermat needs {r} more wins, and Pascal {s}.", r=r, s=s)
        yield step(r, self.r, needs)
        yield step(s, self.s, needs)
        yield from self.closing_steps(answer, r, s, names)

    def playing_on(self, m: sympy.Symbol, r: sympy.Symbol, s: sympy.Symbol) -> Step:
        """Return the step that defines m."""
        reason = words(
            "Let them play {m} more games, even if the match is decided sooner. Then exactly one "
            "of them gets the wins that he needs.",
            m=sympy.Eq(m, r + s - 1) if self.has_numeric_sizes() else m,
        )
        return step(m, self.r + self.s - 1 if self.has_numeric_sizes() else r + s - 1, reason)

    def is_short(self) -> bool:
        """Tell whether the s terms of the sum are few and small enough to write out."""
        return self.has_numeric_sizes() and self.s <= MOST_WRITTEN_TERMS and self.r < _LONG_RACE

    def normal_approximation(self) -> sympy.Expr:
        if self.r == 0 or self.s == 0:
            return sympy.Integer(self.r == 0)
        decided = [(1, sympy.Eq(self.a, self.target)), (0, sympy.Eq(self.b, self.target))]
        return sympy.Piecewise(*decided, *self.normal_cases())

    def normal_tail(self, mean: sympy.Expr, variance: sympy.Expr) -> sympy.Expr:
        """Return the chance that a normal number of wins is over r - 1/2."""
        distance = (self.r - sympy.S.Half - mean) / sympy.sqrt(2 * variance)
        # For a symbol SymPy might turn erfc(-x) into 2 - erfc(x), which cancels in the lower tail.
        return sympy.erfc(distance, evaluate=bool(distance.is_number)) / 2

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


def written_out(answer: sympy.Symbol, terms: list[sympy.Expr]) -> Step:
    reason = "Here the sum has one term." if len(terms) == 1 else "Write its terms out."
    return step(answer, WrittenSum(*terms), reason)


def tickets(number: sympy.Expr) -> Ratio:
    """Return a number as a fraction to draw lots by; an irrational one to 128 bits."""
    if number.is_Rational:
        return number.p, number.q
    mantissa, exponent = round_to_bits(real_of(number), _LOTTERY_BITS)
    return mantissa << max(exponent, 0), 1 << max(-exponent, 0)
