"""Lonely Cards as a board of equal squares."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy

from exactprob import limits
from exactprob.derivation import Step, step
from exactprob.kernels import rooks
from exactprob.numbers.reading import Size
from exactprob.problems.lonely_cards import asymptotics
from exactprob.problems.rook_solution import RookSolution, block_polynomial, block_sum
from exactprob.rendering.text import text
from exactprob.rendering.words import counted, words
from exactprob.symbolic.inert import factorial, laguerre
from exactprob.symbolic.names import Names
from exactprob.symbolic.operators import ExponentialIntegral


@dataclass
class CardsSolution(RookSolution):
    ranks: Size
    suits: Size

    def sizes(self) -> tuple[Size, Size]:
        return self.ranks, self.suits

    def side(self) -> Size:
        return self.ranks * self.suits

    def parts(self) -> rooks.Parts:
        return [(rooks.Block(self.suits, self.suits), self.ranks)]

    def certain_matches(self) -> int | None:
        return self.side() if self.ranks <= 1 or self.suits == 0 else None

    def ways(self) -> dict[str, limits.Way]:
        stepping = partial(rooks.no_match_by_recurrence, *self.sizes())
        cost = rooks.recurrence_cost(*self.sizes())
        return super().ways() | {"recurrence": limits.Way(cost, stepping)}

    def polynomial(self, x: sympy.Expr, i: sympy.Symbol) -> sympy.Expr:
        return block_polynomial(self.suits, self.suits, x, i) ** self.ranks

    def form(self, form: str | None, names: Names) -> sympy.Expr:
        if form != "laguerre":
            return super().form(form, names)
        x, cards = names.variable("x"), sympy.S(self.side())
        front = sympy.S.NegativeOne**cards * factorial(self.suits) ** self.ranks / factorial(cards)
        body = sympy.exp(-x) * laguerre(self.suits, x) ** self.ranks
        return ExponentialIntegral(front * body, (x, 0, sympy.oo))

    def statement(self) -> str:
        if self.suits == 1:
            return words(
                "A deck of {cards}, numbered from 1, is shuffled and dealt while the dealer "
                "counts from 1. What is the probability that no card bears the number called?",
                cards=counted(self.ranks, "card"),
            )
        return words(
            "A deck has {ranks} in each of {suits}. It is shuffled and dealt while the dealer "
            "calls the ranks in turn, over and over. What is the probability that no card is of "
            "the rank called?",
            ranks=counted(self.ranks, "rank"),
            suits=counted(self.suits, "suit"),
        )

    def board_steps(
        self, board: Any, x: sympy.Symbol, i: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        block, suits = names.function("B")(x), text(sympy.S(self.suits))
        yield step(
            block,
            block_sum(self.suits, self.suits, x, i),
            f"The {suits} cards of one rank and the {suits} places where it is called make a "
            "square of matches, which has this rook polynomial.",
        )
        yield step(
            board,
            block**self.ranks,
            "No two ranks share a card or a place, so the deck's rook polynomial is the product "
            "over the ranks.",
        )

    def steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        *opening, closed = super().steps(answer, names)
        yield from opening
        yield step(
            names.symbol("P_limit"),
            sympy.exp(-sympy.S(self.suits), evaluate=False),
            "With ever more ranks the terms tend to those of the exponential series, so the "
            f"chance tends to the limit exp({text(-sympy.S(self.suits))}).",
        )
        yield step(
            answer,
            self.form("laguerre", self.names()),
            "For the deck in hand, writing each factorial as an integral turns the sum into one "
            "over a power of a Laguerre polynomial.",
        )
        yield closed

    def asymptotic(self, size: sympy.Symbol, order: int) -> sympy.Expr | None:
        return asymptotics.expansion(*self.sizes(), size, order)

    def matcher(self) -> Callable[[int, int], bool]:
        ranks, suits = self.ranks, self.suits
        return lambda place, card: place % ranks == card // suits
