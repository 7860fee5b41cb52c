"""The LonelyCards class."""

from dataclasses import dataclass

import sympy

from exactprob.distribution import Distribution, trusted
from exactprob.kernels import rooks
from exactprob.numbers.reading import Number, Size, read_size
from exactprob.numbers.writing import rational
from exactprob.problems.lonely_cards.solution import CardsSolution
from exactprob.problems.rook_problem import RookProblem
from exactprob.quantity import require_numbers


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
        if (certain := self._quantity().certain_matches()) is not None:
            return trusted([(1 if certain else None, sympy.S.One)])
        *losses, win = map(rational, rooks.first_matches(self.ranks, self.suits))
        return trusted([*enumerate(losses, 1), (None, win)])

    def _quantity(self) -> CardsSolution:
        return CardsSolution(self.ranks, self.suits)
