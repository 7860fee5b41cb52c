"""The Matching class."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sympy

from exactprob.errors import ParameterError
from exactprob.problems.matching.counts import Counts, refuse_misreading
from exactprob.problems.matching.solution import MatchingSolution
from exactprob.problems.rook_problem import RookProblem
from exactprob.rendering.text import source


@dataclass(frozen=True, init=False, repr=False)
class Matching(RookProblem):
    """Deal a shuffled ``deck``, one card for each of the ``calls``.

    The probability is that no card has the label called. Both are labels of any kind, or
    ``{label: count}``. There may be fewer calls than cards, and their order makes no difference.
    More calls than cards raise ParameterError.

    >>> Matching("BANANA", "BANANA").probability()
    1/20
    """

    deck: Counts
    calls: Counts

    def __init__(self, deck: Iterable[Any], calls: Iterable[Any]) -> None:
        counted = Counts(deck, "deck")  # Once, in case both are one iterator.
        vars(self).update(deck=counted, calls=counted if calls is deck else Counts(calls, "calls"))
        refuse_misreading(deck, "deck", self.deck, self.calls)
        refuse_misreading(calls, "calls", self.calls, self.deck)
        cards, called = sum(self.deck.values()), sum(self.calls.values())
        if sympy.S(cards - called).is_negative:
            raise ParameterError(
                f"calls has {source(called)} calls, but deck has {source(cards)} cards; "
                "call fewer, or add cards"
            )

    def _quantity(self) -> MatchingSolution:
        return MatchingSolution(self.deck, self.calls)
