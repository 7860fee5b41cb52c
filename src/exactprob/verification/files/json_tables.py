"""Tables as JSON: our own, JSON Lines, and the layouts of pandas' ``to_json``."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from exactprob.errors import ParameterError, brief
from exactprob.limits.progress import Progress
from exactprob.verification.files.cells import typed_number
from exactprob.verification.files.rows import (
    FORMAT_VERSION,
    Headings,
    Row,
    TableFile,
    require_known_format,
)

_SPACE = re.compile(r"\s*")


def read_json(text: str, start: int, headings: Headings) -> TableFile:
    """Read the JSON that starts at this place in the text, after any comments."""
    with Progress("reading", "values", None) as progress:
        starts, values = _parsed(text, start, progress)
        if len(values) > 1:
            table = _from_records(values, "line", starts, progress)
        else:
            table = _from_document(values.pop(), headings, progress)
    return table._replace(is_json=True)


def _parsed(text: str, end: int, progress: Progress) -> tuple[list[int], list[Any]]:
    """Return the lines on which the text's values start, and the values."""

    def number(digits: str) -> str:  # As text, it keeps how many digits it was given.
        progress.advance()
        return sys.intern(typed_number(digits))

    decoder = json.JSONDecoder(
        parse_float=number, parse_int=number, parse_constant=str, object_pairs_hook=_unique
    )
    starts, values, line, start = [], [], 1, 0
    while (following := _after_space(text, end)) < len(text):
        line, start = line + text.count("\n", start, following), following
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise ParameterError(f"line {error.lineno} is not valid JSON: {error.msg}") from None
        except RecursionError:
            raise ParameterError("its JSON is nested too deeply to be a table") from None
        starts.append(line)
        values.append(value)
    return starts, values


def _after_space(text: str, start: int) -> int:
    space = _SPACE.match(text, start)
    return space.end() if space else start


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = {sys.intern(key): value for key, value in pairs}
    if len(record) < len(pairs):
        keys = brief([key for key, _ in pairs])
        raise ParameterError(f"an object has a key twice among {keys}; keep one")
    return record


def _from_document(data: Any, headings: Headings, progress: Progress) -> TableFile:
    if isinstance(data, list):
        return _from_records(data, "row", range(1, len(data) + 1), progress)
    if "rows" in data:
        require_known_format(str(data.get("format", FORMAT_VERSION)))
    records = data.get("rows", data.get("data"))
    if isinstance(records, list):
        if isinstance(data.get("columns"), list) and _all_are(records, list):
            return _from_lists(data["columns"], records)
        table = _from_records(records, "row", range(1, len(records) + 1), progress)
        return table._replace(problem=data.get("problem"))
    columns = list(data.values())
    if not headings.is_header(list(data)):
        if _all_are(columns, dict) and headings.is_header(list(columns[0])):
            return _from_records(columns, "index", list(data), progress)
        raise ParameterError(
            f'its JSON must have {headings}: as keys, in a list of objects, or in one under "rows"'
        )
    if _all_are(columns, dict) or _all_are(columns, list):
        return TableFile(Row("the keys", list(data)), list(_across(data, progress)))
    return _from_records([data], "line", [1], progress)


def _all_are(values: list[Any], kind: type) -> bool:
    return all(isinstance(value, kind) for value in values)


def _from_records(
    records: list[Any], unit: str, labels: Sequence[object], progress: Progress
) -> TableFile:
    for label, record in zip(labels, records, strict=True):
        if not isinstance(record, dict):
            raise ParameterError(f"{unit} {label} is {brief(record)}; each row must be an object")
    names = list(dict.fromkeys(name for record in records for name in record))
    for number, label in enumerate(labels):  # In place, as there may be millions.
        cells = tuple(_cell(records[number].get(name, "")) for name in names)
        records[number] = Row(f"{unit} {label}", cells)
        progress.advance(len(names))
    return TableFile(Row("the rows", names), records)


def _from_lists(names: list[Any], lists: list[list[Any]]) -> TableFile:
    rows = [Row(f"row {n}", tuple(map(_cell, cells))) for n, cells in enumerate(lists, 1)]
    for row in rows:
        if len(row.cells) != len(names):
            raise ParameterError(f"{row.place} has {len(row.cells)} values, not {len(names)}")
    return TableFile(Row("the columns", list(map(_cell, names))), rows)


def _across(table: dict[str, Any], progress: Progress) -> Iterator[Row]:
    """Yield the rows of columns that are lists, or objects with the same keys."""
    (first_name, first), *_ = table.items()
    is_indexed = isinstance(first, dict)
    for name, column in table.items():
        if len(column) != len(first) or (is_indexed and column.keys() != first.keys()):
            raise ParameterError(
                f"the columns {brief(first_name)} and {brief(name)} do not have the same rows"
            )
    for key in first if is_indexed else range(len(first)):
        place = f"index {key}" if is_indexed else f"row {key + 1}"
        yield Row(place, tuple(_cell(column[key]) for column in table.values()))
        progress.advance(len(table))


def _cell(value: Any) -> str:
    return "NA" if value is None else str(value).strip()
