"""The rows of a table, from a file as people, spreadsheets and programs save it."""

import codecs
import csv
import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from exactprob.errors import ParameterError

FORMAT_VERSION = 1

_DELIMITERS = ("\t", ";", ",", "|", " ")
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


class Row(NamedTuple):
    place: str
    """Such as "line 3", for messages."""

    cells: list[str]


class TableFile(NamedTuple):
    header: Row
    rows: list[Row]
    delimiter: str = ","
    skipped: tuple[str, ...] = ()
    """The places of comments and repeated headers."""

    problem: str | None = None


def read_table(data: bytes, is_header: Callable[[list[str]], bool], wanted: str) -> TableFile:
    """Read CSV with any usual delimiter, Markdown or JSON. ``wanted`` describes the header."""
    text = re.sub(r"(?m)^```\w*(?=\r?$)", "", _decoded(data))  # Markdown's code fences.
    if re.match(r'\s*(\[\s*[{\]]|\{\s*")', text):
        return _from_json(text)
    lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)
    found = None
    for number, line in enumerate(lines):
        if found and _is_like_data(line, found[2], len(found[0].cells)):
            break
        # A title may name columns too, so the last such line before the data is the header.
        for delimiter in _DELIMITERS:
            cells = _cells(line.lstrip("#"), delimiter)
            if is_header(cells) and not (
                found and (cells == found[0].cells or line.startswith("#"))
            ):
                found = Row(f"line {number + 1}", cells), number, delimiter
                break
    if found is None:
        raise ParameterError(f"no line is a header; one must name {wanted}")
    header, position, delimiter = found
    for number, line in enumerate(lines[:position], 1):
        if _is_like_data(line, delimiter, len(header.cells)):
            raise ParameterError(
                f"line {number} looks like a row of results, but stands above the header on "
                f"{header.place}; move it below, or make it a comment with #"
            )
    return _from_lines(header, lines, position + 1, delimiter)


def _cells(line: str, delimiter: str) -> list[str]:
    return next((row.cells for row in _records([line], delimiter, 0, strict=False)), [])


def _is_like_data(line: str, delimiter: str, columns: int) -> bool:
    cells = _cells(line, delimiter)
    numbers = sum(
        bool(re.fullmatch(r"[-+]?[.,]?[0-9]\S*|\w+:[0-9]\S*|NA|(?i:nan)", cell)) for cell in cells
    )
    is_mostly_numbers = 2 * numbers > sum(map(bool, cells))
    return (
        not line.startswith("#") and numbers >= 2 and (is_mostly_numbers or len(cells) == columns)
    )


def _decoded(data: bytes) -> str:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise ParameterError("it is a workbook or an archive; save the table as CSV")
    encoding = next(
        (name for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark)), None
    )
    if encoding is None and 0 in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        if encoding:
            raise ParameterError(
                f"it is not whole {encoding} text; save it again as UTF-8"
            ) from None
        text = data.decode("cp1252", errors="replace")
    return text.replace("\ufeff", "").rstrip("\x1a")


def _records(lines: list[str], delimiter: str, before: int, *, strict: bool) -> Iterator[Row]:
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    # A strict reader would refuse a space after a closing quote.
    lines = [re.sub(rf'" +(?={re.escape(delimiter)}|\s*$)', '"', line) for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for cells in reader:
            yield Row(f"line {before + start}", [cell.strip() for cell in cells])
            start = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise ParameterError(
                f"line {before + start} is broken ({error}); check its quotes"
            ) from None


def _from_lines(header: Row, lines: list[str], start: int, delimiter: str) -> TableFile:
    rows, skipped = [], []
    for row in _records(lines[start:], delimiter, start, strict=True):
        if all(re.fullmatch(r"(:?-+:?)?", cell) for cell in row.cells):
            continue
        hidden = (line for cell in row.cells for line in cell.splitlines()[1:])
        if any(_is_like_data(line, delimiter, len(header.cells)) for line in hidden):
            raise ParameterError(
                f"{row.place} opens a quote that takes in the rows below it; close it"
            )
        if row.cells == header.cells or re.match(r"#(\s|$|[A-Z][a-z]|[a-z])", row.cells[0]):
            skipped.append(row.place)
        else:
            rows.append(row)
    columns = len(header.cells)
    if _has_row_names(rows, columns, lines, delimiter):
        rows = [Row(row.place, row.cells[1:]) for row in rows]
    named = max(place for place, name in enumerate(header.cells, 1) if name)
    for row in rows:
        if len(row.cells) < named or any(row.cells[columns:]):
            raise ParameterError(
                f"{row.place} has {len(row.cells)} cells, but the header on {header.place} "
                f"has {columns}; give each "
                "column one cell"
                + ", and quote decimal commas"
                * (delimiter == "," and len(row.cells) > columns)
            )
    return TableFile(header, rows, delimiter, tuple(skipped))


def _has_row_names(rows: list[Row], columns: int, lines: list[str], delimiter: str) -> bool:
    """Tell R's table, whose header lacks the first cell, from one with a stray cell at the end."""
    if not all(len(row.cells) == columns + 1 for row in rows) or not any(
        row.cells[-1] for row in rows
    ):
        return False
    raw = [lines[int(row.place.split()[1]) - 1] for row in rows]
    if all(line.startswith('"') and not line.rstrip().endswith('"') for line in raw):
        return True
    is_counted = len(rows) > 1 and all(
        row.cells[0] == str(number) for number, row in enumerate(rows, 1)
    )
    may_be_split = delimiter == "," and not any("." in cell for row in rows for cell in row.cells)
    return is_counted and not may_be_split


def _from_json(text: str) -> TableFile:
    try:
        # Numbers stay text, which keeps how many digits they were given.
        data = json.loads(
            text, parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_unique
        )
    except json.JSONDecodeError as error:
        raise ParameterError(f"line {error.lineno} is not valid JSON: {error.msg}") from None
    except RecursionError:
        raise ParameterError("its JSON is nested too deeply to be a table") from None
    whole = data if isinstance(data, dict) else {"rows": data}
    require_known_format(str(whole.get("format", FORMAT_VERSION)))
    records = whole.get("rows")
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise ParameterError('its JSON must be a list of objects, or have one under "rows"')
    names = list(dict.fromkeys(name for record in records for name in record))
    rows = [
        Row(f"row {number}", [_cell(record.get(name, "")) for name in names])
        for number, record in enumerate(records, 1)
    ]
    return TableFile(Row("the rows", names), rows, problem=whole.get("problem"))


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise ParameterError(
            f"an object has a key twice among {[key for key, _ in pairs]}; keep one"
        )
    return record


def _cell(value: Any) -> str:
    return "NA" if value is None else str(value).strip()


def require_known_format(version: str) -> None:
    if version.isdecimal() and len(version) < 9 and int(version) > FORMAT_VERSION:
        raise ParameterError(f"it has format {version}, from a later release; upgrade exactprob")
