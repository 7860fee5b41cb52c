"""The LonelyCards class."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import sympy

from exactprob import limits
from exactprob.derivation import Step, step
from exactprob.distribution import Distribution
from exactprob.kernels import rooks
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Number, Size, read_size
from exactprob.numbers.writing import rational
from exactprob.problems.rook_problem import RookProblem, block_polynomial, block_sum
from exactprob.rendering.text import text
from exactprob.symbolic.inert import factorial, laguerre
from exactprob.symbolic.names import Names
from exactprob.symbolic.operators import ExponentialIntegral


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

        >>> LonelyCards(3, 1).first_match()
        Distribution({1: '1/3', 2: '1/6', 3: '1/6', None: '1/3'})
        """
        self._require_numbers("first_match", self._sizes())
        if (certain := self._certain_matches()) is not None:
            return Distribution._of([(1 if certain else None, sympy.S.One)])
        *losses, win = map(rational, rooks.first_matches(self.ranks, self.suits))
        return Distribution._of([*enumerate(losses, 1), (None, win)])

    def _sizes(self) -> tuple[Size, Size]:
        return self.ranks, self.suits

    def _side(self) -> Size:
        return self.ranks * self.suits

    def _parts(self) -> rooks.Parts:
        return [(rooks.Block(self.suits, self.suits), self.ranks)]

    def _certain_matches(self) -> int | None:
        return self._side() if self.ranks <= 1 or self.suits == 0 else None

    def _solve(self, method: str | None) -> Ratio:
        costs = {
            "rook": rooks.expansion_cost(self._side(), self._parts()),
            "recurrence": rooks.recurrence_cost(self.ranks, self.suits),
        }
        if limits.choose_method(costs, method, "the exact probability") == "recurrence":
            return rooks.no_match_by_recurrence(self.ranks, self.suits)
        return rooks.no_match(self._side(), rooks.expand(self._parts()))

    def _polynomial(self, x: sympy.Expr, i: sympy.Symbol) -> sympy.Expr:
        return block_polynomial(self.suits, self.suits, x, i) ** self.ranks

    def _formula(self, form: str, names: Names) -> sympy.Expr:
        if form != "laguerre":
            return super()._formula(form, names)
        x, cards = names.variable("x"), sympy.S(self._side())
        front = sympy.S.NegativeOne**cards * factorial(self.suits) ** self.ranks / factorial(cards)
        body = sympy.exp(-x) * laguerre(self.suits, x) ** self.ranks
        return ExponentialIntegral(front * body, (x, 0, sympy.oo))

    def _board_steps(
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

    def _steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        *opening, closed = super()._steps(answer, names)
        yield from opening
        yield step(
            names.symbol("P_limit"),
            sympy.exp(-sympy.S(self.suits), evaluate=False),
            "With ever more ranks the terms tend to those of the exponential series, so the "
            f"chance tends to the limit exp({text(-sympy.S(self.suits))}).",
        )
        yield step(
            answer,
            self.formula("laguerre"),
            "For the deck in hand, writing each factorial as an integral turns the sum into one "
            "over a power of a Laguerre polynomial.",
        )
        yield closed

    def _matcher(self) -> Callable[[int, int], bool]:
        ranks, suits = self.ranks, self.suits
        return lambda place, card: place % ranks == card // suits

    @classmethod
    def _cases(cls) -> Iterator[tuple[Any, ...]]:
        yield from product(range(1, 16), range(1, 7))
        # Round 18!, 20! and 170!, the last factorials in 53 bits, 64 bits and doubles.
        yield from ((ranks, 1) for ranks in (18, 19, 20, 21, 170, 171))
        yield from [(42, 4), (43, 4), (2, 20), (3, 30), (13, 13), (2, 100)]
        generator = random.Random(52)
        yield from ((generator.randint(16, 100), generator.randint(1, 5)) for _ in range(12))
