"""Any board, by its rook numbers or by a permanent."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import factorial

import sympy

from exactprob import limits
from exactprob.kernels import boards, permanents, rooks
from exactprob.numbers.ratios import Ratio, reduced
from exactprob.problems.rook_solution import RookSolution, written_out
from exactprob.rendering.words import counted, series, words


@dataclass
class BoardSolution(RookSolution):
    size: int
    forbidden: tuple[tuple[int, int], ...]

    axis_names = ("column", "row")

    def sizes(self) -> tuple[int]:
        return (self.size,)

    def side(self) -> int:
        return self.size

    @cached_property
    def _split(self) -> rooks.Parts:
        return boards.split(self.forbidden)

    def parts(self) -> rooks.Parts:
        return self._split

    def most_matches(self) -> int:
        return rooks.most_rooks(self.parts())

    def has_digits_beyond_exact(self) -> bool:
        return False

    def evident(self) -> Ratio | None:
        lines = map(Counter, zip(*self.forbidden, strict=True))
        return (0, 1) if any(self.size in line.values() for line in lines) else super().evident()

    def ways(self) -> dict[str, limits.Way]:
        cost = permanents.cost(self.size, with_rooks=False)
        return super().ways() | {"permanent": limits.Way(cost, self._by_permanent)}

    def _by_permanent(self) -> Ratio:
        rows = [{j for i, j in self.forbidden if i == row} for row in range(self.size)]
        return reduced(permanents.permanent(self.size, rows, -1), factorial(self.size))

    def polynomial(self, x: sympy.Expr, i: sympy.Symbol) -> sympy.Expr:
        return written_out(self.parts(), x)

    def statement(self) -> str:
        return words(
            "Each of {rows} is given a column of its own at random. What is the probability "
            "that none gets a forbidden square: {squares}?",
            rows=counted(self.size, "row"),
            squares=series(map(str, self.forbidden)),
        )

    def matcher(self) -> Callable[[int, int], bool]:
        squares = set(self.forbidden)
        return lambda row, column: (row, column) in squares
