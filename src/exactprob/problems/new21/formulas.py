"""New 21 in symbols, with n the limit, k the stopping score and w the largest draw."""

from collections.abc import Iterator
from typing import Any

import sympy

from exactprob.derivation import Step, step
from exactprob.numbers.reading import Size
from exactprob.rendering.text import text
from exactprob.symbolic.inert import binomial
from exactprob.symbolic.names import Names
from exactprob.symbolic.operators import FiniteSum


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
        return sympy.Piecewise((0, n < k), (1, sympy.Eq(k, 0)), (winning, True))

    def within_reach(self, visits: Any) -> sympy.Expr:
        """Return the expected number of totals below k from which one draw leads to t."""
        return visits(self.k - 1) - visits(self.t - self.w - 1)

    def closed_sum(self) -> sympy.Expr:
        return self.over_winning_scores(self.within_reach(self.visits_up_to), self.w)

    def steps(self, answer: sympy.Symbol) -> Iterator[Step]:
        names, w = self.names, self.w
        u, visits, final = map(names.function, "uGf")
        mean, start = recurrence(w, u, names)
        (i,), x, m, t = mean.lhs.args, names.symbol("x"), names.symbol("m"), self.t
        n, k, top = text(self.n), text(self.k), text(w)
        yield Step(
            start,
            f"Let {u(i)} be the chance that the running total of the draws is ever {i}; "
            "it starts at 0.",
        )
        yield Step(
            mean,
            f"A total of 1 or more is reached from one of the {top} totals below it, by one "
            "particular draw.",
        )
        yield step(
            sympy.Sum(u(i) * x**i, (i, 0, sympy.oo)),
            (1 - x) / (1 - (1 + 1 / w) * x + x ** (w + 1) / w),
            f"Multiplying by powers of {x} and adding gives the generating function, for {x} "
            "between -1 and 1.",
        )
        yield step(
            visits(m),
            FiniteSum(u(i), (i, 0, m)),
            f"Let {visits(m)} be the running sum of these chances, and 0 for negative {m}.",
        )
        yield step(
            visits(m),
            self.visits_up_to(m),
            f"Its generating function is the one above divided by 1 - {x}, which expands as a "
            "geometric series.",
        )
        yield step(
            final(t),
            sympy.Mul(1 / w, self.within_reach(visits), evaluate=False),
            f"Unless it stops at 0, the game ends on a score {t} from {k} to "
            f"{text(self.k + w - 1)} by one particular draw from a total below {k}.",
        )
        yield step(
            answer,
            self.over_winning_scores(final(t)),
            f"The game is won on a final score of at most {n}.",
        )
        yield step(
            answer,
            self.closed_sum(),
            "Putting these together gives a formula that holds for all whole sizes, none "
            "negative, with a largest draw of at least 1.",
        )
