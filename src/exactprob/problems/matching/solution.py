"""A deck and its calls as a board of rectangles."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import Any

import sympy

from exactprob import limits
from exactprob.derivation import Step, step
from exactprob.kernels import rooks
from exactprob.limits.units import TERM
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Size
from exactprob.problems.matching.counts import Counts
from exactprob.problems.rook_solution import RookSolution, block_polynomial
from exactprob.rendering.text import label
from exactprob.rendering.words import counted, series, words
from exactprob.symbolic.inert import binomial, factorial
from exactprob.symbolic.names import Names

_LISTED_LABELS = 30


@dataclass
class MatchingSolution(RookSolution):
    deck: Counts
    calls: Counts

    axis_names = ("card, grouped by label", "call, grouped by label")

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
        if not self.calls:
            return "No card is called or dealt. What is the probability that there is no match?"
        is_same = self.calls == self.deck
        return words(
            "A deck of {cards} is labelled {deck}. It is shuffled, and one card is dealt for each "
            "call. The dealer calls {calls}. What is the probability that no card bears the "
            "label called?",
            cards=counted(self.side(), "card"),
            deck=_labels(self.deck),
            calls="each label as often as the deck has it" if is_same else _labels(self.calls),
        )

    def evident_reason(self) -> str:
        if not self._blocks():
            return "No card bears a label that is called."
        return "One label is called more often than there are cards without it."

    def board_steps(
        self, board: Any, x: sympy.Symbol, i: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        cards, calls = names.symbol("c"), names.symbol("d")
        reason = words(
            "Call it a match when a card bears the label called. A label with {cards} cards and "
            "{calls} calls has {ways} sets of {i} matches that can happen together. These counts "
            "are the coefficients of its rook polynomial. No two labels share a card or a call, "
            "so the deck's rook polynomial is the product over the labels.",
            cards=cards,
            calls=calls,
            ways=binomial(cards, i) * binomial(calls, i) * factorial(i),
            i=i,
        )
        yield step(board, self.polynomial(x, i), reason)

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


def _labels(counts: Counts) -> str:
    """Return the labels with their counts, which are given once if they are all the same."""
    count, *others = set(counts.values())
    is_even = not others and len(counts) > 1
    first = islice(counts.items(), _LISTED_LABELS)
    shown = [label(x) if is_even else f"{label(x)} (" + _times(n) + ")" for x, n in first]
    if len(counts) > len(shown):
        shown.append(f"{len(counts) - len(shown):,} more")
    listing = series(shown, most=len(shown))
    return listing + ", " + _times(count) + " each" if is_even else listing


def _times(count: Size) -> str:
    return {1: "once", 2: "twice"}.get(count) or counted(count, "time")
