"""New 21 solved, written and played."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sympy
from flint import arb

from exactprob import limits
from exactprob.derivation import Step, step
from exactprob.kernels import new21
from exactprob.limits.units import STEP
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Size
from exactprob.problem import Solution, Trial
from exactprob.problems.new21 import asymptotics, formulas
from exactprob.rendering.text import source
from exactprob.rendering.words import words
from exactprob.symbolic.names import Names


@dataclass
class New21Solution(Solution):
    limit: Size
    stop_at: Size
    max_draw: Size

    def sizes(self) -> tuple[Size, Size, Size]:
        return self.limit, self.stop_at, self.max_draw

    def evident(self) -> Ratio | None:
        n, k, w = self.sizes()
        return (0, 1) if n < k else (1, 1) if k == 0 or n >= k + w - 1 else None

    def solve(self, method: str | None) -> Ratio:
        return new21.probability(*self.sizes(), method)

    def enclose(self) -> arb:
        return new21.enclosure(*self.sizes())

    def form(self, form: str | None, names: Names) -> sympy.Expr:
        return formulas.Formulas(*self.sizes(), names).closed_sum()

    def statement(self) -> str:
        any_of = "a whole number from 1 to {w}, all equally likely"
        return words(
            "A player starts with 0 points and draws until the total is at least {k}. Each draw "
            "adds {points}. What is the probability that the final total is at most {n}?",
            n=self.limit,
            k=self.stop_at,
            points="1 point" if self.max_draw == 1 else words(any_of, w=self.max_draw),
        )

    def win_and_loss(self) -> tuple[str, str]:
        limit = source(self.limit)
        return f"at most {limit}", f"over {limit}"

    def steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        if self.has_numeric_sizes() and (evident := self.evident()):
            return iter([step(answer, evident[0], self._evident_reason())])
        if self.has_numeric_sizes() and self.stop_at == 1:
            reason = "There is one draw, and {n} of its {w} values are low enough."
            chance = sympy.Rational(self.limit, self.max_draw)
            return iter([step(answer, chance, words(reason, n=self.limit, w=self.max_draw))])
        return formulas.Formulas(*self.sizes(), names).steps(answer, self.scope())

    def _evident_reason(self) -> str:
        n, k, w = self.sizes()
        if n < k:
            return words("The final total is at least {k}, which is more than {n}.", k=k, n=n)
        if k == 0:
            return "Nothing is drawn, so the final total is 0."
        return words(
            "The last draw starts from at most {before}, so the final total is at most {last}.",
            before=k - 1,
            last=k + w - 1,
        )

    def asymptotic(self, size: sympy.Symbol, order: int) -> sympy.Expr | None:
        return asymptotics.expansion(*self.sizes(), size, order)

    def trial(self, generator: random.Random) -> Trial:
        n, k, w = self.sizes()

        def play() -> bool:
            score = 0
            while score < k:
                score += generator.randrange(w) + 1
            return bool(score <= n)

        return Trial(play, limits.Cost(5 * STEP * limits.capped(2 * k // (w + 1) + 1)))

    def is_win(self, outcome: Any) -> bool:
        return bool(outcome <= self.limit)
