"""Lonely Cards as a board of equal squares."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import sympy

from exactprob import limits
from exactprob.derivation import Step, remark, step
from exactprob.kernels import rooks
from exactprob.numbers.reading import Size
from exactprob.problems.lonely_cards import asymptotics
from exactprob.problems.rook_solution import RookSolution, block_polynomial
from exactprob.rendering.words import counted, words
from exactprob.rendering.written import WrittenProduct, WrittenSum
from exactprob.symbolic.inert import binomial, factorial, laguerre
from exactprob.symbolic.names import Names
from exactprob.symbolic.operators import ExponentialIntegral, FiniteSum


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
        if form == "laguerre":
            return self._integral(names.variable("x"))
        if self.suits == 1:
            return self._derangement_sum(names.index("j"))
        return super().form(form, names)

    def _integral(self, x: sympy.Symbol) -> sympy.Expr:
        cards = sympy.S(self.side())
        if self.suits == 1:
            front, polynomial = 1 / factorial(cards), x - 1
        else:
            orders = factorial(self.suits) ** self.ranks
            front, polynomial = (-1) ** cards * orders / factorial(cards), laguerre(self.suits, x)
        body = sympy.exp(-x) * polynomial**self.ranks
        return ExponentialIntegral(front * body, (x, 0, sympy.oo))

    def _derangement_sum(self, j: sympy.Symbol) -> sympy.Expr:
        return FiniteSum((-1) ** j / factorial(j), (j, 0, self.ranks))

    def statement(self) -> str:
        if self.suits == 1:
            return words(
                "A deck of {cards}, numbered from 1 up, is shuffled. It is dealt while the dealer "
                "counts from 1 up. What is the probability that no card bears the number called?",
                cards=counted(self.ranks, "card"),
            )
        return words(
            "A deck has {ranks} and {suits}. It is shuffled, and dealt while the dealer calls the "
            "ranks in turn, over and over. What is the probability that no card is of the rank "
            "called?",
            ranks=counted(self.ranks, "rank"),
            suits=counted(self.suits, "suit"),
        )

    def evident_reason(self) -> str:
        return "There is only one rank, so the first card is the one called."

    def main_line(
        self, answer: sympy.Symbol, x: sympy.Symbol, j: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        if self.suits == 1:
            return self._derangement_steps(answer, j, names)
        return super().main_line(answer, x, j, names)

    def _derangement_steps(
        self, answer: sympy.Symbol, j: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        n = sympy.S(self.ranks)
        sets, some, every = binomial(n, j), factorial(n - j), factorial(n)
        yield step(
            answer,
            FiniteSum(WrittenProduct((-1) ** j, sets, some / every), (j, 0, n)),
            words(
                "Call it a match when a card bears the number called. There are {sets} sets of "
                "{j} cards, and the cards of such a set all match in {some} of the {every} "
                "deals. Inclusion-exclusion gives the chance of no match.",
                sets=sets,
                j=j,
                some=some,
                every=every,
            ),
        )
        yield step(answer, self._derangement_sum(j), "The factorials cancel, all but one.")
        if self.is_short():
            terms = [(-1) ** count / factorial(count) for count in range(1, n + 1)]
            yield step(answer, WrittenSum(1, *terms), "Write the terms out.")

    def board_steps(
        self, board: Any, x: sympy.Symbol, i: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        block, suits = names.function("B")(x), self.suits
        yield step(
            block,
            block_polynomial(suits, suits, x, i),
            words(
                "Call it a match when a card is of the rank called. One rank has {suits} cards "
                "and is called {suits} times, so it has {ways} sets of {i} matches that can "
                "happen together. These counts are the coefficients of its rook polynomial.",
                suits=suits,
                ways=binomial(suits, i) ** 2 * factorial(i),
                i=i,
            ),
        )
        yield step(
            board,
            block**self.ranks,
            "No two ranks share a card or a place, so the deck's rook polynomial is the product "
            "over the ranks.",
        )

    def remarks(self, answer: sympy.Symbol, x: sympy.Symbol, names: Names) -> Iterator[Step]:
        if self.suits == 1:
            growing, integral = "With ever more cards", "gives another form."
        else:
            growing = "With ever more ranks and the same suits"
            integral = words(
                "gives another form, with the Laguerre polynomial {L}.", L=laguerre(self.suits, x)
            )
        yield remark(answer, self._integral(x), "Writing each factorial as an integral " + integral)
        yield remark(
            names.symbol("P_limit"),
            sympy.exp(-sympy.S(self.suits), evaluate=False),
            f"{growing}, the sum tends to the exponential series, and the chance to this limit.",
        )

    def asymptotic(self, size: sympy.Symbol, order: int) -> sympy.Expr | None:
        return asymptotics.expansion(*self.sizes(), size, order)

    def matcher(self) -> Callable[[int, int], bool]:
        ranks, suits = self.ranks, self.suits
        return lambda place, card: place % ranks == card // suits
