"""The Board class."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exactprob.errors import ParameterError, brief
from exactprob.numbers.outcomes import listed
from exactprob.numbers.reading import Number, read_count
from exactprob.problems.board.solution import BoardSolution
from exactprob.problems.rook_problem import RookProblem


@dataclass(frozen=True, init=False, repr=False)
class Board(RookProblem):
    """Give each of ``size`` rows a column of its own, with every permutation equally likely.

    The probability is that none gets a ``forbidden`` square: a pair (row, column), from 0.
    A square off the board raises ParameterError.

    >>> Board(4, [(i, i) for i in range(4)]).probability()
    3/8
    """

    size: int
    forbidden: tuple[tuple[int, int], ...]

    methods = ("rook", "permanent")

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

    @cached_property
    def _solution(self) -> BoardSolution:
        return BoardSolution(self.size, self.forbidden)  # It keeps the rook numbers that it finds.

    def _quantity(self) -> BoardSolution:
        return self._solution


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
