"""A file of another program's results, verified row by row."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, BinaryIO

import sympy

from exactprob.errors import ExactProbError, ParameterError, brief
from exactprob.limits.progress import Progress
from exactprob.numbers.interface import Interface, Parameter
from exactprob.verification.files.cells import (
    Printed,
    decimal_mark,
    is_missing,
    read_cell,
    unguarded,
)
from exactprob.verification.files.printing import Printing
from exactprob.verification.files.rows import (
    RESULT,
    Headings,
    Row,
    TableFile,
    require_known_format,
)
from exactprob.verification.files.tables import read_table
from exactprob.verification.files.vectors import cell_text
from exactprob.verification.judging.check import Check
from exactprob.verification.judging.reference import Reference, judge_row
from exactprob.verification.judging.report import Report, defaults_note
from exactprob.verification.judging.run import Run
from exactprob.verification.judging.tolerance import Tolerance
from exactprob.verification.laws.interfaces import QUANTILES, LawInterface

# A report holds every check. So that a million fit in 1 GB, a long file's checks keep a long
# fraction only to as many digits as they keep of an enclosure, once it has been measured against.
_MANY_ROWS = 100_000
_LONG_FRACTION_BITS = 256
_DIGITS_KEPT = 20
_CELLS_REMEMBERED = 2**16


def verify_results(
    file: BinaryIO,
    interface: Interface,
    tolerance: Tolerance,
    warn: Callable[[str], None],
    sheet: str | None = None,
) -> Report:
    headings = Headings(interface.parameters)
    table = read_table(file, headings, sheet)
    if table.problem not in (None, interface.command):
        raise ParameterError(f"it is a table for {brief(table.problem)}, not {interface.command}")
    if not table.rows:
        raise ParameterError("it has no rows of results")
    for note in table.notes:
        warn(note)
    columns = _columns(table.header, headings, interface)
    missing = [p.name for p in interface.positional if p.name not in columns]
    others = (
        cell for place, cell in enumerate(table.header.cells) if place not in columns.values()
    )
    ignored = [cell for cell in others if cell.lower() not in ("", "exact", "double")]
    if missing and ignored:
        warn(
            f"the columns {brief(ignored)} are ignored; rename one if it is {' or '.join(missing)}"
        )
    return _Results(table, columns, interface, tolerance).report()


def _columns(header: Row, headings: Headings, interface: Interface) -> dict[str, int]:
    columns: dict[str, int] = {}
    for place, cell in enumerate(header.cells):
        name = "format" if cell.lower() == "format" else headings.meaning(cell)
        if name is not None and columns.setdefault(name, place) != place:
            raise ParameterError(
                f"{header.place}: the columns {header.cells[columns[name]]!r} and {cell!r} both "
                f"mean {name}; remove or rename one"
            )
    for name in (*(p.name for p in interface.parameters if p.default is None), RESULT):
        if name not in columns:
            raise ParameterError(f"{header.place}: the column {name} is missing; add it")
    return columns


class _Results:
    def __init__(
        self, table: TableFile, columns: dict[str, int], interface: Interface, tolerance: Tolerance
    ) -> None:
        self.table, self.columns = table, columns
        self.interface, self.tolerance = interface, tolerance
        # This also refuses --log where it does not apply, before any row is blamed.
        self.kind = Reference.of(interface.load(), interface, tolerance).kind
        self.given = [p for p in interface.parameters if p.name in columns]
        numeric = [columns[p.name] for p in self.given if p.write is None] + [columns[RESULT]]
        cells = {row.cells[place] for row in table.rows for place in numeric}
        self.mark = decimal_mark(cells, table.delimiter)
        self.readers = [
            (p.name, columns[p.name], lru_cache(_CELLS_REMEMBERED)(partial(self._argument, p)))
            for p in self.given
        ]

    def report(self) -> Report:
        checks: list[Check] = []
        suspects: list[str] = []  # The result of each row that fails, and nothing for the others.
        printing = Printing(self.tolerance.dtype, is_json=self.table.is_json)
        try:
            self._check_rows(checks, suspects, printing)
            is_complete = True
        except KeyboardInterrupt:
            is_complete = False
        notes = printing.allow_for(checks, self._failed(suspects))
        names = tuple(p.name for p in self.given)
        notes += defaults_note(self.interface, names)
        subject = "the results", self.interface.title, names
        command = partial(_command, self.interface, self.given)
        run = Run(*subject, self.tolerance, None, tuple(notes), command, kind=self.kind)
        return Report(tuple(checks), is_complete, run)

    def _check_rows(self, checks: list[Check], suspects: list[str], printing: Printing) -> None:
        rows = self.table.rows
        is_long = len(rows) > _MANY_ROWS
        rows.reverse()  # Each row is let go as its check is made.
        with Progress("verifying", "rows", len(rows)) as progress:
            while rows:
                row = rows.pop()
                cell = row.cells[self.columns[RESULT]]
                try:
                    printing.see(number := self._result(cell))
                    check = self._check(row, number.value)
                except ExactProbError as error:
                    raise type(error)(f"{row.place}: {error}") from None
                checks.append(_shortened(check) if is_long else check)
                suspects.append("" if check.status == "ok" or self.kind in QUANTILES else cell)
                progress.advance()

    def _failed(self, suspects: list[str]) -> Iterator[tuple[int, Printed]]:
        with Progress("reviewing failures", "rows", len(suspects)) as progress:
            for row, cell in enumerate(suspects):
                progress.advance()
                if cell:
                    yield row, self._result(cell)

    def _result(self, cell: str) -> Printed:
        return read_cell(cell, RESULT, self.mark)

    def _check(self, row: Row, computed: Fraction | float) -> Check:
        if "format" in self.columns:
            require_known_format(row.cells[self.columns["format"]])
        arguments = {name: read(row.cells[place]) for name, place, read in self.readers}
        return judge_row(self.interface, arguments, computed, self.tolerance)

    def _argument(self, parameter: Parameter, cell: str) -> Any:
        if parameter.write is not None:
            return parameter.read(unguarded(cell))
        if parameter.is_optional and is_missing(cell):
            return None
        value = read_cell(cell, parameter.name, self.mark).value
        if isinstance(value, float):
            raise ParameterError(f"{parameter.name} is {brief(cell)}, which is not a finite number")
        return int(value) if value.denominator == 1 else value


def _command(interface: Interface, given: list[Parameter], check: Check) -> str:
    """Return the command that prints the right answer for a check's inputs."""
    pairs = zip(given, check.inputs, strict=True)
    flags = " ".join(f"{p.flag} {shlex.quote(cell_text(p, value))}" for p, value in pairs)
    program = "exactprob table" if isinstance(interface, LawInterface) else "exactprob"
    return f"{program} {interface.command} {flags}"


def _shortened(check: Check) -> Check:
    expected = check.expected
    if expected.is_Rational and expected.q.bit_length() > _LONG_FRACTION_BITS:
        return replace(check, expected=sympy.Float(expected, _DIGITS_KEPT))
    return check
