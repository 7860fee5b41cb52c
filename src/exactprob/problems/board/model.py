"""The Board class."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import factorial
from typing import Any

import sympy

from exactprob import limits
from exactprob.errors import ParameterError, brief
from exactprob.kernels import boards, permanents, rooks
from exactprob.numbers.ratios import Ratio, reduced
from exactprob.numbers.reading import Number, read_count
from exactprob.outcomes import listed
from exactprob.problems.rook_problem import RookProblem, written_out


@dataclass(frozen=True, init=False, repr=False)
class Board(RookProblem):
    """Give each of ``size`` rows a column of its own, with every permutation equally likely.

    The probability is that none gets a ``forbidden`` square: a pair (row, column), from 0.

    >>> Board(4, [(i, i) for i in range(4)]).probability()
    3/8
    """

    size: int
    forbidden: tuple[tuple[int, int], ...]

    methods = ("rook", "permanent")
    _axis_names = ("column", "row")

    def __init__(self, size: Number, forbidden: Iterable[tuple[int, int]]) -> None:
        side = read_count(size, "size")
        if isinstance(forbidden, str | Mapping) or not isinstance(forbidden, Iterable):
            raise ParameterError(
                f"forbidden must be a list of (row, column), not {brief(forbidden)}"
            )
        squares = {_read_square(square, side) for square in listed(forbidden, "forbidden")}
        vars(self).update(size=side, forbidden=tuple(sorted(squares)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.size, self.forbidden)

    def _sizes(self) -> tuple[int]:
        return (self.size,)

    def _side(self) -> int:
        return self.size

    @cached_property
    def _split(self) -> rooks.Parts:
        return boards.split(self.forbidden)

    def _parts(self) -> rooks.Parts:
        return self._split

    def _most_matches(self) -> int:
        return rooks.most_rooks(self._parts())

    def _has_digits_beyond_exact(self) -> bool:
        return False

    def _evident(self) -> Ratio | None:
        lines = map(Counter, zip(*self.forbidden, strict=True))
        return (0, 1) if any(self.size in line.values() for line in lines) else super()._evident()

    def _solve(self, method: str | None) -> Ratio:
        costs = {
            "rook": rooks.expansion_cost(self.size, self._parts()),
            "permanent": permanents.cost(self.size, with_rooks=False),
        }
        if limits.choose_method(costs, method, "the exact probability") == "rook":
            return super()._solve(method)
        rows = [{j for i, j in self.forbidden if i == row} for row in range(self.size)]
        return reduced(permanents.permanent(self.size, rows, -1), factorial(self.size))

    def _polynomial(self, x: sympy.Expr, i: sympy.Symbol) -> sympy.Expr:
        return written_out(self._parts(), x)

    def _matcher(self) -> Callable[[int, int], bool]:
        squares = set(self.forbidden)
        return lambda row, column: (row, column) in squares

    @classmethod
    def _cases(cls) -> Iterator[tuple[Any, ...]]:
        generator = random.Random(1891)
        for size in range(1, 9):
            squares = list(product(range(size), repeat=2))
            yield size, ()
            yield size, tuple((i, j) for i, j in squares if i == j)
            yield size, tuple((i, j) for i, j in squares if i < j)
            yield size, tuple((i, j) for i, j in squares if (j - i) % size < 2)
            for share in (0.1, 0.2, 0.3, 0.4, 0.5, 0.6):
                yield size, tuple(square for square in squares if generator.random() < share)


def _read_square(square: Any, size: int) -> tuple[int, int]:
    is_pair = isinstance(square, tuple | list) or getattr(square, "ndim", 0) == 1
    if not is_pair or len(square) != 2:
        raise ParameterError(f"forbidden holds {brief(square)}, which is not a pair (row, column)")
    row, column = square
    if not (type(row) is type(column) is int and row >= 0 and column >= 0):
        row, column = (read_count(line, "a row or column in forbidden") for line in square)
    if row >= size or column >= size:
        raise ParameterError(
            f"forbidden holds {brief(square)}, off a board of size {brief(size)}; rows and "
            "columns count from 0"
        )
    return row, column
