"""A permutation with any forbidden squares."""

import re
from collections.abc import Iterable

from exactprob.errors import ParameterError, brief
from exactprob.numbers.interface import Interface, Parameter


def _read_squares(text: str) -> tuple[tuple[int, int], ...]:
    squares = []
    for word in re.findall(r"[^\s,]+", text):
        if not (square := re.fullmatch(r"([0-9]{1,18}):([0-9]{1,18})", word)):
            raise ParameterError(f"forbidden holds {brief(word)}; write squares as in 0:0,0:1")
        squares.append((int(square[1]), int(square[2])))
    return tuple(squares)


def _write_squares(squares: Iterable[tuple[int, int]]) -> str:
    return ",".join(f"{row}:{column}" for row, column in squares)


INTERFACE = Interface(
    command="board",
    home=f"{__name__}.model:Board",
    summary="Draw a permutation of SIZE things. Does it miss every forbidden square?",
    parameters=(
        Parameter("size", "The number of rows and of columns", aliases=("n",)),
        Parameter(
            "forbidden",
            "The squares as row:column, from 0, such as 0:0,0:1",
            read=_read_squares,
            write=_write_squares,
        ),
    ),
    distributions=("matches",),
    examples=("4 0:0,1:1,2:2,3:3", "4 0:0,0:1,1:1 --formula"),
)
