"""The New21 class."""

from dataclasses import dataclass

import sympy

from exactprob.distribution import Distribution, trusted
from exactprob.kernels import new21
from exactprob.numbers.reading import Number, Size, read_size
from exactprob.numbers.writing import rational
from exactprob.problem import Problem
from exactprob.problems.new21 import formulas
from exactprob.problems.new21.solution import New21Solution
from exactprob.quantity import require_numbers
from exactprob.rendering.equations import Equations


@dataclass(frozen=True, init=False, repr=False)
class New21(Problem):
    """Add uniform draws from 1 to ``max_draw`` until the score is at least ``stop_at``.

    The probability is that of ending on at most ``limit``. The score starts at 0, so with
    ``stop_at=0`` nothing is drawn. Programmers know the three as n, k and maxPts. A size
    that is negative or not whole, or a ``max_draw`` of 0, raises ParameterError.

    >>> New21(21, 17, 10).probability()
    14655555741372161/20000000000000000
    """

    limit: Size
    stop_at: Size
    max_draw: Size

    methods = ("recurrence", "power", "sum")
    forms = ("sum",)

    def __init__(self, limit: Number = 21, stop_at: Number = 17, max_draw: Number = 10) -> None:
        vars(self).update(
            limit=read_size(limit, "limit"),
            stop_at=read_size(stop_at, "stop_at"),
            max_draw=read_size(max_draw, "max_draw", 1),
        )

    def final_score(self) -> Distribution:
        """Return the distribution of the score on which the game stops.

        A symbol for ``stop_at`` or ``max_draw`` raises ParameterError.

        >>> New21(stop_at=2, max_draw=2).final_score()
        Distribution({2: '3/4', 3: '1/4'})
        """
        k, w = self.stop_at, self.max_draw
        require_numbers("final_score", (k, w))
        if k == 0 or w == 1:
            return trusted([(k, sympy.S.One)])
        return trusted(enumerate(map(rational, new21.final_scores(k, w)), k))

    def draws(self) -> Distribution:
        """Return the distribution of the number of draws that the game takes.

        A symbol for ``stop_at`` or ``max_draw`` raises ParameterError.

        >>> New21(stop_at=2, max_draw=2).draws()
        Distribution({1: '1/2', 2: '1/2'})
        """
        k, w = self.stop_at, self.max_draw
        require_numbers("draws", (k, w))
        if k == 0 or w == 1:
            return trusted([(k, sympy.S.One)])
        return trusted((count, rational(ratio)) for count, ratio in new21.draw_counts(k, w))

    def recurrence(self) -> tuple[sympy.Eq, ...]:
        """Return the recurrence for u(i), i >= 1, and then its initial value.

        u(i) is the chance that the running total is ever i if the draws never stop. For i up to
        ``stop_at`` that is the chance that the game reaches the score i.

        >>> New21(max_draw=3).recurrence()[0].subs("i", 5).doit()
        Eq(u(5), u(2)/3 + u(3)/3 + u(4)/3)
        """
        names = self._quantity().names()
        return Equations(formulas.recurrence(sympy.S(self.max_draw), names.function("u"), names))

    def _quantity(self) -> New21Solution:
        return New21Solution(self.limit, self.stop_at, self.max_draw)
