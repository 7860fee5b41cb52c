"""A race in which every game has the same chances."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import sympy
from flint import arb, fmpz

from exactprob import limits
from exactprob.derivation import Step, remark, step
from exactprob.kernels import points, race
from exactprob.numbers.evaluation import enclose
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Size, sign_of
from exactprob.numbers.writing import rational
from exactprob.problem import Trial
from exactprob.problems.fermat import asymptotics
from exactprob.problems.fermat.race import Endings, Race, tickets
from exactprob.rendering.words import words
from exactprob.symbolic import beta
from exactprob.symbolic.fields import Field
from exactprob.symbolic.inert import binomial, power
from exactprob.symbolic.names import Names
from exactprob.symbolic.operators import FiniteSum


@dataclass
class SteadyRace(Race):
    win: sympy.Expr
    draw: sympy.Expr

    def expressions(self) -> tuple[Size, ...]:
        return *self.sizes(), self.win, self.draw

    @property
    def p(self) -> sympy.Expr:
        """Fermat's chance in a game that is not drawn."""
        if self.draw is sympy.S.Zero:
            return self.win
        p = self.win / (1 - self.draw)
        is_certain = (
            not p.is_Rational and sign_of(sympy.expand(1 - self.win - self.draw), "p + draw") == 0
        )
        return sympy.S.One if is_certain else p

    def solve(self, method: str | None) -> Ratio | None:
        p = self.p
        if not p.is_Rational:
            return None
        if evident := beta.evident(self.r, self.s, (p.p, p.q)):
            return evident
        if method == "dp":
            value = super().expression(method)
            return value.p, value.q
        return points.steady(self.r, self.s, (p.p, p.q), negative=method != "binomial")

    def odds(self) -> tuple[Field, race.Odds]:
        p = self.p
        weights = fmpz(p.p), fmpz(p.q - p.p)
        return Field([]), lambda wins, losses: weights

    def expression(self, method: str | None) -> sympy.Expr:
        return beta.polynomial(self.r, self.s, self.p, method)

    def enclose(self) -> arb:
        return enclose(beta.RegularizedBeta(self.r, self.s, self.p))

    def endings(self) -> Endings:
        r, s, p = self.r, self.s, self.p
        if p in (0, 1):
            return [p], [1 - p]
        if not p.is_Rational:
            return beta.endings(r, s, p, 1 - p), beta.endings(s, r, 1 - p, p)
        limits.require(points.steady_endings_cost(r + s, (p.p, p.q)), "the distribution")
        return (
            list(map(rational, points.steady_endings(r, s, (p.p, p.q)))),
            list(map(rational, points.steady_endings(s, r, (p.q - p.p, p.q)))),
        )

    def summed(self, form: str, j: sympy.Symbol, names: Names) -> sympy.Expr:
        r, s, p = sympy.S(self.r), sympy.S(self.s), self.p
        q = 1 - p if p.is_Rational else (1 - self.win - self.draw) / (1 - self.draw)
        if form == "binomial":
            return beta.binomial_sum(r, s, p, q, j)
        if form == "negative_binomial":
            return FiniteSum(binomial(r - 1 + j, j) * power(p, r) * power(q, j), (j, 0, s - 1))
        return beta.RegularizedBeta(r, s, p)

    def rules(self) -> str:
        if self.draw != 0:
            return words(
                "Fermat wins each game with probability {win}; with probability {draw} it is "
                "drawn and replayed.",
                win=self.win,
                draw=self.draw,
            )
        if self.win == sympy.S.Half:
            return "Each is equally likely to win any game."
        return words("Fermat wins each game with probability {win}.", win=self.win)

    def closing_steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        j = names.index("j")
        if self.draw != 0:
            yield step(
                names.symbol("w"),
                self.p,
                "A drawn game is replayed, so if draws are not certain, this is Fermat's chance "
                "in a game that counts.",
            )
        reasons = {
            "binomial": "Fermat takes the match if he wins at least as many of those games as he "
            "needs, which holds for any chance from 0 to 1, with 0 to the power 0 read as 1.",
            "negative_binomial": f"Equally, his last win comes after {j} losses, fewer than "
            "Pascal needs.",
            "beta": "Both sums are the regularized incomplete Beta function, which is read as 1 "
            "or 0 once a player needs no more wins.",
        }
        for form, reason in reasons.items():
            make = step if form == "binomial" else remark
            yield make(answer, self.summed(form, j, names), reason)

    def asymptotic(self, size: sympy.Symbol, order: int) -> sympy.Expr | None:
        return asymptotics.expansion(self.r, self.s, self.p, size, order)

    def player(self, generator: random.Random) -> Callable[[int, int], bool]:
        (win, of_win), (draw, of_draw) = tickets(self.win), tickets(self.draw)
        lots, won = of_win * of_draw, win * of_draw
        decisive = lots - draw * of_win

        def play(wins: int, losses: int) -> bool:
            while (lot := generator.randrange(lots)) >= decisive:
                pass
            return lot < won

        return play

    def trial(self, generator: random.Random) -> Trial:
        play, cost = super().trial(generator)
        draw, lots = tickets(self.draw)
        replays = limits.capped(lots // (lots - draw)) if draw < lots else math.inf
        return Trial(play, limits.Cost(cost.seconds * replays))
