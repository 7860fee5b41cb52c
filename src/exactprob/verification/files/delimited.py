"""Tables in lines of text: CSV with any usual delimiter, and Markdown."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator

from exactprob.errors import ParameterError
from exactprob.limits.progress import Progress
from exactprob.verification.files.rows import RESULT, Headings, Row, TableFile
from exactprob.verification.files.shapes import Shape, require_no_rows_above

_DELIMITERS = ("\t", ";", ",", "|", " ")


def read_delimited(text: str, headings: Headings) -> TableFile:
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)
    position, delimiter, shape = _find_header(lines, headings)
    above = enumerate(lines[:position], 1)
    require_no_rows_above((Row(f"line {n}", _cells(line, delimiter)) for n, line in above), shape)
    with Progress("reading", "lines", len(lines) - position - 1) as progress:
        records = _records(lines[position + 1 :], delimiter, position + 1, strict=True)
        rows, notes = shape.sift(_checked_for_quotes(records, delimiter, shape, progress))
    if _has_row_names(rows, len(shape.header.cells), lines, delimiter):
        for number, row in enumerate(rows):
            rows[number] = Row(row.place, row.cells[1:])
    _require_whole_rows(rows, shape.header, delimiter)
    return TableFile(shape.header, rows, delimiter, notes)


def _find_header(lines: list[str], headings: Headings) -> tuple[int, str, Shape]:
    """A title may name columns too, so the last such line before the data is the header."""
    found: tuple[int, str, Shape] | None = None
    for number, line in enumerate(lines):
        if found and found[2].is_like_data(_cells(line, found[1])):
            break
        if RESULT not in line.lower() or (found and line.startswith("#")):
            continue
        for delimiter in _DELIMITERS:
            cells = _cells(line.lstrip("#"), delimiter)
            if headings.is_header(cells) and not (found and cells == found[2].header.cells):
                found = number, delimiter, Shape(Row(f"line {number + 1}", cells), headings)
                break
    if found is None:
        raise ParameterError(f"no line is a header; one must name {headings}")
    return found


def _cells(line: str, delimiter: str) -> tuple[str, ...]:
    return _stripped(next((row.cells for row in _records([line], delimiter, 0, strict=False)), ()))


def _stripped(cells: Iterable[str]) -> tuple[str, ...]:
    return tuple(map(sys.intern, map(str.strip, cells)))  # Most cells of a long file repeat.


def _records(lines: Iterable[str], delimiter: str, before: int, *, strict: bool) -> Iterator[Row]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    # A strict reader would refuse a space after a closing quote.
    padded = re.compile(rf'" +(?={re.escape(delimiter)}|\s*$)')
    lines = (padded.sub('"', line) for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for cells in reader:
            yield Row(f"line {before + start}", cells)
            start = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise ParameterError(
                f"line {before + start} is broken ({error}); check its quotes"
            ) from None


def _checked_for_quotes(
    rows: Iterable[Row], delimiter: str, shape: Shape, progress: Progress
) -> Iterator[Row]:
    for row in rows:
        hidden = (line for cell in row.cells for line in cell.splitlines()[1:])
        if any(shape.is_like_data(_cells(line, delimiter)) for line in hidden):
            raise ParameterError(
                f"{row.place} opens a quote that takes in the rows below it; close it"
            )
        progress.advance()
        yield Row(row.place, _stripped(row.cells))


def _require_whole_rows(rows: list[Row], header: Row, delimiter: str) -> None:
    columns = len(header.cells)
    named = max(place for place, name in enumerate(header.cells, 1) if name)
    for row in rows:
        if len(row.cells) < named or any(row.cells[columns:]):
            mend = "give each column one cell"
            if delimiter == "," and len(row.cells) > columns:
                mend += ", and quote decimal commas"
            raise ParameterError(
                f"{row.place} has {len(row.cells)} cells, but the header on {header.place} "
                f"has {columns}; {mend}"
            )


def _has_row_names(rows: list[Row], columns: int, lines: list[str], delimiter: str) -> bool:
    """Tell R's table, whose header lacks the first cell, from one with a stray cell at the end."""
    if any(len(row.cells) != columns + 1 for row in rows) or not any(row.cells[-1] for row in rows):
        return False
    raw = (lines[int(row.place.split()[1]) - 1] for row in rows)
    if all(line.startswith('"') and not line.rstrip().endswith('"') for line in raw):
        return True
    is_counted = len(rows) > 1 and all(
        row.cells[0] == str(number) for number, row in enumerate(rows, 1)
    )
    may_be_split = delimiter == "," and not any("." in cell for row in rows for cell in row.cells)
    return is_counted and not may_be_split
