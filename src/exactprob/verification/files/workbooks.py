"""Tables in .xlsx workbooks."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import Any

from exactprob.errors import ExactProbError, ParameterError, brief
from exactprob.limits.progress import Progress
from exactprob.verification.files.cells import typed_number
from exactprob.verification.files.rows import Headings, Row, TableFile
from exactprob.verification.files.shapes import Shape, require_no_rows_above

_MOST_ROWS_ABOVE_A_HEADER = 1000


def read_workbook(data: bytes, headings: Headings, sheet: str | None) -> TableFile:
    try:
        with warnings.catch_warnings(), Progress("reading", "rows", None) as progress:
            warnings.filterwarnings("ignore", module="openpyxl")  # Of styles that it leaves out.
            return _read(_Workbook(data, progress), headings, sheet)
    except (ExactProbError, MemoryError):
        raise
    except Exception as error:  # A damaged file raises whatever zip, XML or openpyxl trip on.
        raise ParameterError(
            f"it is an archive or a workbook, but no whole .xlsx ({error}); save it as .xlsx or CSV"
        ) from None


def _read(book: "_Workbook", headings: Headings, chosen: str | None) -> TableFile:
    if chosen is not None and chosen not in book.names:
        raise ParameterError(f"it has no sheet {brief(chosen)}; choose from {brief(book.names)}")
    found = {}
    for name in book.names if chosen is None else [chosen]:
        rows = book.rows(name)
        above: list[Row] = []
        for row in islice(rows, _MOST_ROWS_ABOVE_A_HEADER):
            if headings.is_header(row.cells):
                found[name] = above, Shape(row, headings), rows
                break
            above.append(row)
    if not found:
        raise ParameterError(f"no row is a header; one must name {headings}, each in a cell")
    if len(found) > 1:
        raise ParameterError(
            f"the sheets {brief(list(found))} all hold results; choose one with --sheet"
        )
    [(name, (above, shape, rows))] = found.items()
    require_no_rows_above(above, shape)
    table, notes = shape.sift(map(partial(_fitted, len(shape.header.cells)), rows))
    if book.stored_zeros > 1 and not book.stored_others:
        notes += ("every formula has 0 stored; if none has been worked out, recalculate and save",)
    if chosen is None and len(book.names) > 1:
        notes += (f"only the sheet {brief(name)} has a header, so the others are not checked",)
    return TableFile(shape.header, table, notes=notes)


def _fitted(width: int, row: Row) -> Row:
    """A sheet stores no empty cells at the end of a row, and may hold notes beside the table."""
    return Row(row.place, tuple(islice(chain(row.cells, [""] * width), width)))


class _Watched(io.BytesIO):
    """Shows progress while openpyxl opens a workbook, which may take a pass over all of it."""

    def __init__(self, data: bytes, progress: Progress) -> None:
        super().__init__(data)
        self._progress = progress

    def read(self, size: int | None = -1) -> bytes:
        self._progress.advance(0)
        return super().read(size)


class _Workbook:
    """openpyxl gives formulas or their stored values, so a sheet with formulas is read twice."""

    def __init__(self, data: bytes, progress: Progress) -> None:
        from openpyxl import load_workbook  # It takes a while, and most files are text.

        load = partial(load_workbook, read_only=True)
        self._formulas = load(_Watched(data, progress))
        self._load_values = partial(load, _Watched(data, progress), data_only=True)
        self._progress = progress
        self.names = [sheet.title for sheet in self._formulas.worksheets]
        self.stored_zeros = self.stored_others = 0

    def rows(self, name: str) -> Iterator[Row]:
        stored = enumerate(self._stored_rows(name), 1)
        for number, values in enumerate(_values(self._formulas[name]), 1):
            if any(map(_is_formula, values)):
                results = next(row for place, row in stored if place == number)
                values = tuple(map(self._worked_out, values, results))
            yield Row(f"row {number}", tuple(map(_cell, values)))
            self._progress.advance()

    def _stored_rows(self, name: str) -> Iterator[tuple[Any, ...]]:
        with closing(self._load_values()) as book:
            yield from _values(book[name])

    def _worked_out(self, written: Any, stored: Any) -> Any:
        if not _is_formula(written):
            return written
        if stored is None:
            return getattr(written, "text", written if isinstance(written, str) else "=TABLE()")
        self.stored_zeros += stored == 0
        self.stored_others += stored != 0
        return stored


def _values(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs understate the size, and rows would be lost.
    yield from sheet.iter_rows(values_only=True)


def _is_formula(value: Any) -> bool:
    return value.startswith("=") if isinstance(value, str) else hasattr(value, "ref")


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return sys.intern(typed_number(repr(value)) if type(value) is float else str(value).strip())
