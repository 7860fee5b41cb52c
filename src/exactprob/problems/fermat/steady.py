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
from exactprob.problems.fermat.race import Cases, Endings, Race, tickets, written_out
from exactprob.rendering.words import words
from exactprob.rendering.written import WrittenProduct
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

    @property
    def q(self) -> sympy.Expr:
        p = self.p
        return 1 - p if p.is_Rational else (1 - self.win - self.draw) / (1 - self.draw)

    def summed(self, form: str, j: sympy.Symbol, names: Names) -> sympy.Expr:
        r, s = sympy.S(self.r), sympy.S(self.s)
        if form == "binomial":
            return beta.binomial_sum(r, s, self.p, self.q, j)
        if form == "negative_binomial":
            term = binomial(r - 1 + j, j) * power(self.p, r) * power(self.q, j)
            return FiniteSum(term, (j, 0, s - 1))
        return beta.RegularizedBeta(r, s, self.p)

    def normal_cases(self) -> Cases:
        games, p, q = self.r + self.s - 1, self.p, self.q
        tail = self.normal_tail(games * p, games * p * q)
        return [(0, sympy.Eq(p, 0)), (1, sympy.Eq(p, 1)), (tail, True)]

    def rules(self) -> str:
        if self.draw != 0:
            return words(
                "Fermat wins each game with probability {win}; with probability {draw} it is "
                "drawn and replayed.",
                win=self.win,
                draw=self.draw,
            )
        if self.win == sympy.S.Half:
            return "They are equally likely to win each game."
        return words("Fermat wins each game with probability {win}.", win=self.win)

    def steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        if self.has_numeric_sizes() and not self.evident() and self.p in (0, 1):
            winner = "Fermat" if self.p == 1 else "Pascal"
            games = "game" if self.draw == 0 else "game that is not drawn"
            return iter([step(answer, self.p, f"{winner} wins every {games}.")])
        return super().steps(answer, names)

    def closing_steps(
        self, answer: sympy.Symbol, r: sympy.Symbol, s: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        m, j, p, q = names.symbol("m"), names.index("j"), self.p, self.q
        if self.draw != 0:
            p = names.symbol("w")
            q = 1 - p
            reason = "Leave the drawn games out. Fermat wins any other with probability {w}."
            yield step(p, self.p, words(reason, w=p))
        yield self.playing_on(m, r, s)
        yield step(
            answer,
            _by_wins(r, m, p, q, j),
            words(
                "So Fermat takes the match if he wins at least {r} of the {m} games. The number "
                "{j} that he wins has a binomial distribution.",
                r=r,
                m=m,
                j=j,
            ),
        )
        yield from self._ending(answer, j)
        yield remark(
            answer,
            FiniteSum(
                WrittenProduct(binomial(r - 1 + j, j), *_one_order(p, q, r, j)), (j, 0, s - 1)
            ),
            words(
                "If play stops when the match is decided, Fermat's last win comes after {j} "
                "losses, fewer than {s}. That gives the same answer.",
                j=j,
                s=s,
            ),
        )
        if self.has_numeric_sizes():
            closed = beta.RegularizedBeta(sympy.S(self.r), sympy.S(self.s), self.p)
            yield remark(
                answer, closed, "It is a value of the regularized incomplete Beta function."
            )

    def _ending(self, answer: sympy.Symbol, j: sympy.Symbol) -> Iterator[Step]:
        r, s, p, q = sympy.S(self.r), sympy.S(self.s), self.p, self.q
        m = r + s - 1
        if not self.has_numeric_sizes():
            reason = (
                "This sum is the regularized incomplete Beta function, which is read as 1 or 0 "
                "once a player needs no more wins."
            )
            yield step(answer, beta.RegularizedBeta(r, s, p), reason)
        elif self.is_short():
            orders = {wins: _one_order(p, q, wins, m - wins) for wins in range(r, m + 1)}
            yield written_out(answer, [WrittenProduct(binomial(m, n), *orders[n]) for n in orders])
        else:
            yield step(answer, _by_wins(r, m, p, q, j), "Put the numbers in.")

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


def _by_wins(r: Size, m: Size, p: sympy.Expr, q: sympy.Expr, j: sympy.Symbol) -> sympy.Expr:
    return FiniteSum(binomial(m, j) * sympy.Mul(*_one_order(p, q, j, m - j)), (j, r, m))


def _one_order(p: sympy.Expr, q: sympy.Expr, wins: Size, losses: Size) -> list[sympy.Expr]:
    """Return the factors of the chance of so many wins and losses in a given order."""
    powers = [(p, wins + losses)] if p == q else [(p, wins), (q, losses)]
    return [power(base, sympy.S(times)) for base, times in powers if times != 0]
