"""Lonely Cards, or frustration solitaire: a board of equal squares."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import sympy

from exactprob.arith.parse import Number, Size, read_size, require_numbers
from exactprob.derivation import Step, remark, step
from exactprob.display.ordering import WrittenProduct, WrittenSum
from exactprob.display.words import counted, words
from exactprob.distribution.distribution import Distribution
from exactprob.pickles import public
from exactprob.problems import asymptotics, rooks
from exactprob.problems.permutation import RookProblem, block_polynomial
from exactprob.problems.rooks import Way
from exactprob.symbolic.formula import rational
from exactprob.symbolic.functions import (
    ExponentialIntegral,
    FiniteSum,
    binomial,
    factorial,
    laguerre,
)
from exactprob.symbolic.names import Names


@public
@dataclass(frozen=True, init=False, repr=False)
class LonelyCards(RookProblem):
    """Deal a shuffled deck while calling ace, two, ..., king, ace, ....

    The probability is that no card is of the rank called. An empty deck has no match.

    >>> LonelyCards(3, 2).probability()
    1/9
    >>> LonelyCards(13, 4).evalf(5)
    0.016233
    """

    ranks: Size
    suits: Size

    methods = ("rook", "recurrence")
    forms = ("inclusion_exclusion", "laguerre")

    def __init__(self, ranks: Number = 13, suits: Number = 4) -> None:
        vars(self).update(ranks=read_size(ranks, "ranks"), suits=read_size(suits, "suits"))

    def first_match(self) -> Distribution:
        """Return the distribution of the card, from 1, at which the game is lost; None is a win.

        A symbol for a size raises ParameterError.

        >>> LonelyCards(3, 1).first_match()
        Distribution({1: '1/3', 2: '1/6', 3: '1/6', None: '1/3'})
        """
        require_numbers("first_match", (self.ranks, self.suits))
        if (certain := self._certain_matches()) is not None:
            return Distribution._of([(1 if certain else None, sympy.S.One)])
        *losses, win = map(rational, rooks.first_matches(self.ranks, self.suits))
        return Distribution._of([*enumerate(losses, 1), (None, win)])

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

    def _sizes(self) -> tuple[Size, Size]:
        return self.ranks, self.suits

    def _side(self) -> Size:
        return self.ranks * self.suits

    def _boards(self) -> rooks.Parts:
        return [(rooks.Block(self.suits, self.suits), self.ranks)]

    def _certain_matches(self) -> int | None:
        return self._side() if self.ranks <= 1 or self.suits == 0 else None

    def _ways(self) -> dict[str, Way]:
        stepping = partial(rooks.no_match_by_recurrence, *self._sizes())
        cost = rooks.recurrence_cost(*self._sizes())
        return super()._ways() | {"recurrence": Way(cost, stepping)}

    def _polynomial(self, x: sympy.Expr, i: sympy.Symbol) -> sympy.Expr:
        return block_polynomial(self.suits, self.suits, x, i) ** self.ranks

    def _formula(self, form: str, names: Names) -> sympy.Expr:
        if form == "laguerre":
            return self._integral(names.variable("x"))
        if self.suits == 1:
            return self._derangement_sum(names.index("j"))
        return super()._formula(form, names)

    def _integral(self, x: sympy.Symbol) -> sympy.Expr:
        cards = sympy.S(self._side())
        if self.suits == 1:
            front, polynomial = 1 / factorial(cards), x - 1
        else:
            orders = factorial(self.suits) ** self.ranks
            front, polynomial = (-1) ** cards * orders / factorial(cards), laguerre(self.suits, x)
        body = sympy.exp(-x) * polynomial**self.ranks
        return ExponentialIntegral(front * body, (x, 0, sympy.oo))

    def _derangement_sum(self, j: sympy.Symbol) -> sympy.Expr:
        return FiniteSum((-1) ** j / factorial(j), (j, 0, self.ranks))

    def _evident_reason(self) -> str:
        return "There is only one rank, so the first card is the one called."

    def _main_line(
        self, answer: sympy.Symbol, x: sympy.Symbol, j: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        if self.suits == 1:
            return self._derangement_steps(answer, j, names)
        return super()._main_line(answer, x, j, names)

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
        if self._is_short():
            terms = [(-1) ** count / factorial(count) for count in range(1, n + 1)]
            yield step(answer, WrittenSum(1, *terms), "Write the terms out.")

    def _board_steps(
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

    def _remarks(self, answer: sympy.Symbol, x: sympy.Symbol, names: Names) -> Iterator[Step]:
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

    def _expansion(self, size: sympy.Symbol, order: int) -> sympy.Expr | None:
        return asymptotics.lonely_cards(*self._sizes(), size, order)

    def _matcher(self) -> Callable[[int, int], bool]:
        ranks, suits = self.ranks, self.suits
        return lambda place, card: place % ranks == card // suits

    @staticmethod
    def _cases() -> Iterator[tuple[Any, ...]]:
        yield from product(range(1, 16), range(1, 7))
        # Round 18!, 20! and 170!, the last factorials in 53 bits, 64 bits and doubles.
        yield from ((ranks, 1) for ranks in (18, 19, 20, 21, 170, 171))
        yield from [(42, 4), (43, 4), (2, 20), (3, 30), (13, 13), (2, 100)]
        generator = random.Random(52)
        yield from ((generator.randint(16, 100), generator.randint(1, 5)) for _ in range(12))
