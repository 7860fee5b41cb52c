"""Any board, by its rook numbers or by a permanent."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import factorial
from typing import Any

import sympy

from exactprob import limits
from exactprob.derivation import Step, step
from exactprob.kernels import boards, permanents, rooks
from exactprob.numbers.ratios import Ratio, reduced
from exactprob.problems.rook_solution import RookSolution, written_out
from exactprob.rendering.text import label
from exactprob.rendering.words import Inline, counted, series, words
from exactprob.symbolic.names import Names

_LISTED_SQUARES = 12


@dataclass
class BoardSolution(RookSolution):
    size: int
    forbidden: tuple[tuple[int, int], ...]

    axis_names = ("column", "row")
    arrangement = "ways to give out the columns"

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
            "On a board with {rows} and {columns}, each row is given a column of its own, all "
            "ways being equally likely. {rule} What is the probability that no row gets a "
            "forbidden square?",
            rows=counted(self.size, "row"),
            columns=counted(self.size, "column"),
            rule=self._rule(),
        )

    def _rule(self) -> str:
        if not self.forbidden:
            return "No square is forbidden."
        shifts, i = self._shifts(), sympy.Symbol("i")
        if shifts == [0]:
            return "The squares on the diagonal are forbidden."
        if shifts:
            return words(
                "Row {i} may not have column {columns}, counted modulo {size}: those squares are "
                "forbidden.",
                i=i,
                columns=series((i + shift for shift in shifts), "or"),
                size=self.size,
            )
        squares = [Inline(x, x) for x in map(label, self.forbidden[:_LISTED_SQUARES])]
        count = len(self.forbidden)
        if count > _LISTED_SQUARES:
            template, squares = (
                "There are {count} forbidden squares, among them {squares}",
                squares[:3],
            )
        elif count > 1:
            template = "The forbidden squares are {squares}"
        else:
            template = "The forbidden square is {squares}"
        rule = words(template, count=f"{count:,}", squares=series(squares))
        return rule + ", as (row, column) counted from 0."

    def _shifts(self) -> list[int]:
        """Return the diagonals that are forbidden, if the squares fill a few and no more."""
        shifts = {(column - row) % self.size for row, column in self.forbidden}
        is_banded = len(shifts) * self.size == len(self.forbidden)
        if not is_banded or len(shifts) > _LISTED_SQUARES:
            return []
        return sorted(d - self.size if 2 * d > self.size else d for d in shifts)

    def evident_reason(self) -> str:
        if not self.forbidden:
            return "No square is forbidden."
        return "A whole row or column is forbidden, so one of its squares is always taken."

    def board_steps(
        self, board: Any, x: sympy.Symbol, i: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        reason = words(
            "Call it a match when a row gets a forbidden square. Count the ways to choose {i} "
            "forbidden squares, no two in one row or column, and make that the coefficient of "
            "{power} in the board's rook polynomial.",
            i=i,
            power=x**i,
        )
        if sum(times for _, times in self.parts()) > 1:
            reason += " Parts that share no row or column each give a factor."
        yield step(board, self.polynomial(x, i), reason)

    def matcher(self) -> Callable[[int, int], bool]:
        squares = set(self.forbidden)
        return lambda row, column: (row, column) in squares
