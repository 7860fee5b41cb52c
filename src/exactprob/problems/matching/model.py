"""The Matching class."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, combinations_with_replacement
from typing import Any

import sympy

from exactprob import limits
from exactprob.errors import ParameterError
from exactprob.kernels import rooks
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Size
from exactprob.problems.matching.counts import Counts, refuse_misreading
from exactprob.problems.rook_problem import RookProblem, block_polynomial
from exactprob.rendering.text import source


@dataclass(frozen=True, init=False, repr=False)
class Matching(RookProblem):
    """Deal a shuffled ``deck``, one card for each of the ``calls``.

    The probability is that no card has the label called. Both are labels of any kind, or
    ``{label: count}``. There may be fewer calls than cards, and their order makes no difference.

    >>> Matching("BANANA", "BANANA").probability()
    1/20
    """

    deck: Counts
    calls: Counts

    _axis_names = ("card, grouped by label", "call, grouped by label")
    _board_reason = (
        "With no more calls than cards, each label's cards and calls make a rectangle of matches "
        "apart from the others, so the rook polynomial is the product of theirs."
    )

    def __init__(self, deck: Iterable[Any], calls: Iterable[Any]) -> None:
        counted = Counts(deck, "deck")  # Once, in case both are one iterator.
        vars(self).update(deck=counted, calls=counted if calls is deck else Counts(calls, "calls"))
        refuse_misreading(deck, "deck", self.deck, self.calls)
        refuse_misreading(calls, "calls", self.calls, self.deck)
        cards, called = self._side(), self._dealt()
        if sympy.S(cards - called).is_negative:
            raise ParameterError(
                f"calls has {source(called)} calls, but deck has {source(cards)} cards; "
                "call fewer, or add cards"
            )

    def _sizes(self) -> list[Size]:
        return [*self.deck.values(), *self.calls.values()]

    def _side(self) -> Size:
        return sum(self.deck.values())

    def _blocks(self) -> Counter[tuple[Size, Size]]:
        return Counter(
            (count, self.deck[label]) for label, count in self.calls.items() if label in self.deck
        )

    def _parts(self) -> rooks.Parts:
        return [(rooks.Block(*block), times) for block, times in self._blocks().items()]

    def _certain_matches(self) -> int | None:
        blocks = self._blocks()
        if len(self.deck) == 1 or not blocks:
            return sum(calls for calls, _ in blocks)
        return None

    def _evident(self) -> Ratio | None:
        side = self._side()
        has_too_few_others = any(calls + cards > side for calls, cards in self._blocks())
        return (0, 1) if has_too_few_others else super()._evident()

    def _polynomial(self, x: sympy.Expr, i: sympy.Symbol) -> sympy.Expr:
        blocks = self._blocks()
        limits.require(limits.Cost(len(blocks) * 2e-3), "the formula")
        return sympy.Mul(
            *(block_polynomial(*block, x, i) ** times for block, times in blocks.items())
        )

    def _dealt(self) -> Size:
        return sum(self.calls.values())

    def _matcher(self) -> Callable[[int, int], bool]:
        cards, calls = list(self.deck), list(self.calls)
        card_ends, call_ends = (
            list(accumulate(counts.values())) for counts in (self.deck, self.calls)
        )

        def is_match(place: int, card: int) -> bool:
            return bool(
                calls[bisect_right(call_ends, place)] == cards[bisect_right(card_ends, card)]
            )

        return is_match

    @classmethod
    def _cases(cls) -> Iterator[tuple[Any, ...]]:
        def words(letters: str, longest: int) -> list[str]:
            lengths = range(1, longest + 1)
            return [
                "".join(word) for n in lengths for word in combinations_with_replacement(letters, n)
            ]

        yield from ((deck, calls) for deck in words("ABC", 5) for calls in words("ABD", len(deck)))
        suit = "A23456789TJQK"
        yield from [
            ("MISSISSIPPI",) * 2,
            (suit * 4, suit),
            (suit * 4 + "XX", suit * 4),
            (suit * 16,) * 2,
        ]
