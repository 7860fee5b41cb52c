"""A deck and its calls as a board of rectangles."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

import sympy

from exactprob import limits
from exactprob.kernels import rooks
from exactprob.limits.units import TERM
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Size
from exactprob.problems.matching.counts import Counts
from exactprob.problems.rook_solution import RookSolution, block_polynomial
from exactprob.rendering.text import label
from exactprob.rendering.words import counted, series, words


@dataclass
class MatchingSolution(RookSolution):
    deck: Counts
    calls: Counts

    axis_names = ("card, grouped by label", "call, grouped by label")
    board_reason = (
        "With no more calls than cards, each label's cards and calls make a rectangle of matches "
        "apart from the others, so the rook polynomial is the product of theirs."
    )

    def sizes(self) -> list[Size]:
        return [*self.deck.values(), *self.calls.values()]

    def side(self) -> Size:
        return sum(self.deck.values())

    def _blocks(self) -> Counter[tuple[Size, Size]]:
        return Counter(
            (count, self.deck[label]) for label, count in self.calls.items() if label in self.deck
        )

    def parts(self) -> rooks.Parts:
        return [(rooks.Block(*block), times) for block, times in self._blocks().items()]

    def certain_matches(self) -> int | None:
        blocks = self._blocks()
        if len(self.deck) == 1 or not blocks:
            return sum(calls for calls, _ in blocks)
        return None

    def evident(self) -> Ratio | None:
        side = self.side()
        has_too_few_others = any(calls + cards > side for calls, cards in self._blocks())
        return (0, 1) if has_too_few_others else super().evident()

    def polynomial(self, x: sympy.Expr, i: sympy.Symbol) -> sympy.Expr:
        blocks = self._blocks()
        limits.require(limits.Cost(len(blocks) * 13 * TERM), "the formula")
        return sympy.Mul(
            *(block_polynomial(*block, x, i) ** times for block, times in blocks.items())
        )

    def statement(self) -> str:
        return words(
            "A deck holds {deck}. It is shuffled, and a card is dealt for each call. The calls are "
            "{calls}. What is the probability that no card is the one called?",
            deck=series(counted(n, "card") + f" marked {label(x)}" for x, n in self.deck.items()),
            calls=series(f"{label(x)} " + counted(n, "time") for x, n in self.calls.items()),
        )

    def dealt(self) -> Size:
        return sum(self.calls.values())

    def matcher(self) -> Callable[[int, int], bool]:
        cards, calls = list(self.deck), list(self.calls)
        card_ends, call_ends = (
            list(accumulate(counts.values())) for counts in (self.deck, self.calls)
        )

        def is_match(place: int, card: int) -> bool:
            return bool(
                calls[bisect_right(call_ends, place)] == cards[bisect_right(card_ends, card)]
            )

        return is_match
