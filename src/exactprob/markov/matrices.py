"""Transition matrices on their way in."""

import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import sympy

from exactprob.arith.native import native_real
from exactprob.arith.outcomes import listed, plain
from exactprob.arith.parse import read_number
from exactprob.arith.real import weighted_sum
from exactprob.display.text import decimal, text
from exactprob.errors import ParameterError, brief
from exactprob.symbolic.fields import divided, total
from exactprob.symbolic.formula import from_fmpq

# With normalize=True a row may be this far from 1, which allows for entries of three decimals.
_ROUGHLY = Fraction(1, 400)
_NORMALIZE = "pass normalize=True to take them exactly and divide each row by its sum"


def read_matrix(
    matrix: Any, states: Iterable[Any] | None, normalize: bool
) -> tuple[tuple[Any, ...], list[list[Any]]]:
    """Return the states, and rows of exact chances that add up to 1."""
    labels, given = _labelled(matrix, states)
    rounded: list[Any] = []
    entries = _Entries(normalize, rounded)
    rows = [
        [entries.read(x, label, other) for x, other in zip(row, labels, strict=True)]
        for label, row in zip(labels, given, strict=True)
    ]
    totals = list(map(_total, rows))
    _require_rows_add_up(labels, rows, totals, normalize)
    if rounded:
        raise ParameterError(
            f"the matrix holds computed doubles such as {rounded[0]}; {_NORMALIZE}, or write them "
            'as fractions, such as "1/3"'
        )
    return labels, [
        [x and _share(x, whole) for x in row] for row, whole in zip(rows, totals, strict=True)
    ]


def _labelled(matrix: Any, states: Iterable[Any] | None) -> tuple[tuple[Any, ...], list[list[Any]]]:
    if hasattr(matrix, "columns") and hasattr(matrix, "iloc"):
        own, rows = _from_frame(matrix)
    else:
        own, rows = None, _square(matrix.toarray() if hasattr(matrix, "toarray") else matrix)
    if states is None:
        return own or tuple(range(len(rows))), rows
    if isinstance(states, set | frozenset | Mapping) or not isinstance(states, Iterable):
        raise ParameterError(f"states must be a list, in the rows' order, not {brief(states)}")
    labels = _distinct(listed(states, "states"), "states")
    if len(labels) != len(rows):
        raise ParameterError(f"there are {len(labels)} states for {len(rows)} rows; name each row")
    if own not in (None, labels):
        raise ParameterError(
            f"the DataFrame has the labels {brief(own)}, which differ from states; leave states "
            "out, or pass its .to_numpy()"
        )
    return labels, rows


def _distinct(labels: Iterable[Any], name: str) -> tuple[Any, ...]:
    every = tuple(map(plain, labels))
    if len(set(every)) < len(every):
        twice = next(label for label in every if every.count(label) > 1)
        raise ParameterError(f"{brief(twice)} stands twice among {name}; give each its own label")
    return every


def _square(matrix: Any) -> list[list[Any]]:
    def is_list(value: Any) -> bool:
        return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0

    if isinstance(matrix, sympy.MatrixBase):
        matrix = matrix.tolist()
    matrix = getattr(matrix, "A", matrix)  # The rows of a numpy.matrix are matrices again.
    if not is_list(matrix) or not len(matrix) or not all(map(is_list, matrix)):
        raise ParameterError(
            f"matrix must be a list of rows, an array or a DataFrame, not {brief(matrix)}"
        )
    for row in matrix:
        if len(row) != len(matrix):
            raise ParameterError(
                f"the matrix is not square: it has {len(matrix)} rows, and a row of {len(row)} "
                "entries; give each state one row and one column"
            )
    return list(map(list, matrix))


def _from_frame(frame: Any) -> tuple[tuple[Any, ...] | None, list[list[Any]]]:
    """Return any labels of a DataFrame, and its rows with the columns in the same order."""
    index, columns = _distinct(frame.index, "its rows"), _distinct(frame.columns, "its columns")
    # Column by column, so that float32 and integers keep their own types.
    by_column = [frame.iloc[:, place].to_numpy() for place in range(len(columns))]
    rows = _square(list(zip(*by_column, strict=True)))
    counted = tuple(range(len(rows)))
    # A CSV file gives its header as text, and its first column as numbers.
    for key in (plain, str):
        places = {key(label): place for place, label in enumerate(columns)}
        if len(places) == len(rows) and set(map(key, index)) == places.keys():
            ordered = [[row[places[key(label)]] for label in index] for row in rows]
            return None if index == counted else index, ordered
    unnamed = [type(labels).__name__ == "RangeIndex" for labels in (frame.index, frame.columns)]
    if index == counted and unnamed[0]:
        return columns, rows
    if columns == counted and unnamed[1]:
        return index, rows
    odd = next(label for label in index if label not in columns)
    raise ParameterError(f"the row {brief(odd)} has no column; give both the same labels")


class _Entries:
    """Reads each distinct entry once, as a Fraction or an expression."""

    def __init__(self, normalize: bool, rounded: list[Any]) -> None:
        self._normalize, self._rounded = normalize, rounded
        self._known: dict[object, Any] = {}

    def read(self, entry: Any, row: Any, column: Any) -> Any:
        if type(entry) in (int, Fraction) and entry >= 0:
            return entry
        key = (type(entry), entry) if isinstance(entry, numbers.Number | str) else id(entry)
        if key not in self._known:
            self._known[key] = self._first(
                entry, f"the chance from {brief(row)} to {brief(column)}"
            )
        return self._known[key]

    def _first(self, entry: Any, name: str) -> Any:
        is_float = isinstance(entry, numbers.Real) and not isinstance(entry, numbers.Rational)
        if is_float and 0 <= entry < math.inf:
            if not self._normalize and not self._rounded:
                try:
                    return _fraction(read_number(entry, name))
                except ParameterError:
                    self._rounded.append(entry)
            return Fraction(native_real(entry) or 0)
        number = read_number(entry, name)
        if number.is_negative:
            raise ParameterError(f"{name} is {brief(entry)}, which is negative; correct it")
        return _fraction(number)


def _fraction(number: sympy.Expr) -> Any:
    return Fraction(number.p, number.q) if number.is_Rational else number


def _total(entries: Sequence[Any]) -> Any:
    if any(isinstance(x, sympy.Expr) for x in entries):
        return _fraction(total(list(map(sympy.S, entries))))
    return _fraction(from_fmpq(weighted_sum(x.as_integer_ratio() for x in entries)))


def _share(entry: Any, whole: Any) -> Any:
    if whole == 1:
        return entry
    return divided(entry, sympy.S(whole)) if isinstance(entry, sympy.Expr) else entry / whole


def _is_near_one(whole: Any) -> bool:
    return isinstance(whole, Fraction) and abs(whole - 1) <= _ROUGHLY


def _require_rows_add_up(
    labels: Sequence[Any], rows: list[list[Any]], totals: list[Any], normalize: bool
) -> None:
    pairs = list(zip(labels, totals, strict=True))
    off = [(label, whole) for label, whole in pairs if not _is_near_one(whole)]
    rough = [(label, whole) for label, whole in pairs if whole != 1]
    if not rough or (normalize and not off):
        return
    columns = [_total(column) for column in zip(*rows, strict=True)]
    if all(map(_is_near_one, columns)) if off else all(whole == 1 for whole in columns):
        raise ParameterError(
            "the matrix's columns add up to 1, and its rows do not; transpose it, so that each "
            "row holds the chances of the moves from one state"
        )
    label, whole = (off or rough)[0]
    number = sympy.S(whole)
    shown = decimal(number, 17) if number.is_Rational and number.q > 1000 else text(number)
    if off:
        mend = "an end is a row that stays put" if whole == 0 else "correct it"
        raise ParameterError(
            f"the row of the state {brief(label)} adds up to {shown}, not 1; {mend}"
        )
    raise ParameterError(
        f"the row of the state {brief(label)} adds up to 1 only roughly ({shown}); if its entries "
        f"are rounded, {_NORMALIZE}"
    )
