"""New 21 in symbols, with n the limit, k the stopping score and w the largest draw."""

from collections.abc import Iterator
from typing import Any

import sympy

from exactprob.derivation import MOST_WRITTEN_TERMS, Step, remark, step
from exactprob.numbers.reading import Size
from exactprob.problems.walk.pieces import Piecewise
from exactprob.rendering.words import words
from exactprob.rendering.written import WrittenProduct, WrittenSum
from exactprob.symbolic.inert import binomial
from exactprob.symbolic.names import Names
from exactprob.symbolic.operators import FiniteSum

_BY_HAND = 30  # Up to this stopping score a reader can step through the recurrence.


def recurrence(w: sympy.Expr, u: Any, names: Names) -> tuple[sympy.Eq, sympy.Eq]:
    i, earlier = names.symbol("i"), names.index("h")
    mean = FiniteSum(u(earlier), (earlier, sympy.Max(0, i - w), i - 1)) / w
    return sympy.Eq(u(i), mean, evaluate=False), sympy.Eq(u(0), 1, evaluate=False)


class Formulas:
    def __init__(self, n: Size, k: Size, w: Size, names: Names) -> None:
        self.n, self.k, self.w = map(sympy.S, (n, k, w))
        self.names, self.j, self.t = names, names.index("j"), names.index("t")

    def visits_up_to(self, m: sympy.Expr) -> sympy.Expr:
        """Return G(m), the expected number of scores from 0 to m that the total passes through."""
        j, w = self.j, self.w
        term = (-1 / w) ** j * binomial(m - j * w, j) * (1 + 1 / w) ** (m - j * (w + 1))
        return FiniteSum(term, (j, 0, sympy.floor(m / (w + 1))))

    def over_winning_scores(
        self, term: sympy.Expr, divisor: sympy.Expr = sympy.S.One
    ) -> sympy.Expr:
        n, k = self.n, self.k
        winning = FiniteSum(term, (self.t, k, sympy.Min(n, k + self.w - 1))) / divisor
        return Piecewise((0, n < k), (1, sympy.Eq(k, 0)), (winning, True))

    def within_reach(self, visits: Any) -> sympy.Expr:
        """Return the expected number of totals below k from which one draw leads to t."""
        return visits(self.k - 1) - visits(self.t - self.w - 1)

    def closed_sum(self) -> sympy.Expr:
        return self.over_winning_scores(self.within_reach(self.visits_up_to), self.w)

    def steps(self, answer: sympy.Symbol, scope: str) -> Iterator[Step]:
        """Yield the derivation: by the recurrence if that is short, or else by solving it."""
        u, visits, final = map(self.names.function, "uGf")
        mean, start = recurrence(self.w, u, self.names)
        (i,), m = mean.lhs.args, self.names.symbol("m")
        known = {"i": i, "u": u(i), "w": self.w}
        reason = (
            "Imagine that the draws never stop, and let {u} be the chance that the running total "
            "is ever {i}. It starts at 0."
        )
        yield Step(start, words(reason, **known))
        reason = (
            "Any later total is reached from one of the {w} totals below it, by the one draw "
            "that makes up the difference."
        )
        yield Step(mean, words(reason, **known))
        if all(size.is_Integer for size in (self.n, self.k, self.w)) and self.k <= _BY_HAND:
            yield from self._by_recurrence(answer, u, i, final)
            yield from self._solution_remarks(answer, visits, u, i, m)
        else:
            yield from self._solving(visits, u, i, m)
            yield from self._ending(
                answer, final, WrittenProduct(1 / self.w, self.within_reach(visits))
            )
            yield step(answer, self.closed_sum(), "Putting these together gives a formula." + scope)

    def _by_recurrence(
        self, answer: sympy.Symbol, u: Any, i: sympy.Symbol, final: Any
    ) -> Iterator[Step]:
        k, w, t = self.k, self.w, self.t
        chances = [sympy.S.One]
        if k < MOST_WRITTEN_TERMS:
            for total in range(1, k):
                chances.append(sum(chances[max(0, total - w) :]) / w)
                yield step(
                    u(total), chances[-1], words("Work it out for the totals below {k}.", k=k)
                )
        start = t - w if k >= w else sympy.Max(0, t - w)
        yield from self._ending(answer, final, FiniteSum(u(i), (i, start, k - 1)) / w)

    def _solving(self, visits: Any, u: Any, i: sympy.Symbol, m: sympy.Symbol) -> Iterator[Step]:
        x, w = self.names.symbol("x"), self.w
        denominator = WrittenSum(1, -WrittenProduct(1 + 1 / w, x), x ** (w + 1) / w)
        yield step(
            sympy.Sum(u(i) * x**i, (i, 0, sympy.oo)),
            (1 - x) / denominator,
            words("Multiplying by {power} and adding gives the generating function.", power=x**i),
        )
        reason = "Let {G} be the running sum of these chances, and 0 for negative {m}."
        yield step(visits(m), FiniteSum(u(i), (i, 0, m)), words(reason, G=visits(m), m=m))
        reason = (
            "Its generating function is the one above divided by {divisor}. Expand that as a "
            "geometric series, and take the coefficient of {power}."
        )
        yield step(visits(m), self.visits_up_to(m), words(reason, divisor=1 - x, power=x**m))

    def _ending(self, answer: sympy.Symbol, final: Any, chance: sympy.Expr) -> Iterator[Step]:
        k, t = self.k, self.t
        reason = words(
            "{opening} ends on a total {t} from {k} to {last}, which is reached by one draw from "
            "a total below {k}. Call the chance of that {f}.",
            opening="The game"
            if k.is_positive
            else words("Unless {x}, the game", x=sympy.Eq(k, 0)),
            t=t,
            k=k,
            last=k + self.w - 1,
            f=final(t),
        )
        yield step(final(t), chance, reason)
        reason = words("Add up the final totals of at most {n}.", n=self.n)
        yield step(answer, self.over_winning_scores(final(t)), reason)

    def _solution_remarks(
        self, answer: sympy.Symbol, visits: Any, u: Any, i: sympy.Symbol, m: sympy.Symbol
    ) -> Iterator[Step]:
        reason = words(
            "The recurrence can be solved. The sum {G} of {u} over {i} from 0 to {m} is as "
            "follows, and it gives the answer in closed form.",
            G=visits(m),
            u=u(i),
            i=i,
            m=m,
        )
        yield remark(visits(m), self.visits_up_to(m), reason)
        yield remark(answer, self.over_winning_scores(self.within_reach(visits), self.w), reason)
