"""A file of another program's results, verified row by row."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, BinaryIO

import sympy

from exactprob.errors import ExactProbError, ParameterError, brief
from exactprob.limits.progress import Progress
from exactprob.numbers.interface import Interface, Parameter
from exactprob.numbers.ratios import ratio_of
from exactprob.numbers.rounding import nearest_double
from exactprob.verification.files.cells import Printed, decimal_mark, read_cell, unguarded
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
from exactprob.verification.judging.measuring import measure
from exactprob.verification.judging.report import Report, Run, defaults_note
from exactprob.verification.judging.result import result_of
from exactprob.verification.judging.tolerance import Tolerance
from exactprob.verification.running.cases import exact
from exactprob.verification.running.sweeping import truth_of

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
        self.reference = interface.load()
        self.given = [p for p in interface.parameters if p.name in columns]
        numeric = [columns[p.name] for p in self.given if p.write is None] + [columns[RESULT]]
        self.mark = decimal_mark(
            (row.cells[c] for row in table.rows for c in numeric), table.delimiter
        )
        self.readers = [
            (columns[p.name], lru_cache(_CELLS_REMEMBERED)(partial(self._argument, p)))
            for p in self.given
        ]

    def report(self) -> Report:
        checks: list[Check] = []
        failed: list[tuple[int, str]] = []
        printing = Printing(self.tolerance.dtype, is_json=self.table.is_json)
        try:
            self._check_rows(checks, failed, printing)
            is_complete = True
        except KeyboardInterrupt:
            is_complete = False
        notes = printing.allow_for(checks, ((row, self._result(cell)) for row, cell in failed))
        names = tuple(p.name for p in self.given)
        notes += defaults_note(self.interface, names)
        subject = "the results", self.reference.__name__, names
        run = Run(*subject, self.tolerance, None, tuple(notes), self._command)
        return Report(tuple(checks), is_complete, run)

    def _check_rows(
        self, checks: list[Check], failed: list[tuple[int, str]], printing: Printing
    ) -> None:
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
                if check.status != "ok":
                    failed.append((len(checks) - 1, cell))
                progress.advance()

    def _result(self, cell: str) -> Printed:
        return read_cell(cell, RESULT, self.mark)

    def _check(self, row: Row, computed: Fraction | float) -> Check:
        if "format" in self.columns:
            require_known_format(row.cells[self.columns["format"]])
        written = tuple(read(row.cells[place]) for place, read in self.readers)
        doubles = tuple(
            _as_double(x) if p.is_chance else x for p, x in zip(self.given, written, strict=True)
        )
        result = result_of(self.tolerance.dtype.nearest(_as_double(computed)))

        def against(arguments: tuple[Any, ...]) -> Check:
            problem = self.reference(
                **{p.name: x for p, x in zip(self.given, arguments, strict=True)}
            )
            return measure(doubles, result, truth_of(problem), self.tolerance)

        # The program may have taken 0.6 as 3/5, as a double or as its own type; any may pass.
        narrowed = tuple(
            self.tolerance.dtype.nearest(x) if type(x) is float else x for x in doubles
        )
        checks = [against(written)]
        for reading in [doubles] if doubles == narrowed else [doubles, narrowed]:
            if reading == written:
                continue
            with suppress(ParameterError):  # As floats, p and draw can add up to more than 1.
                checks.append(against(exact(reading)))
        return min(checks, key=lambda check: (check.status != "ok", check.ulps))

    def _argument(self, parameter: Parameter, cell: str) -> Any:
        if parameter.write is not None:
            return parameter.read(unguarded(cell))
        value = read_cell(cell, parameter.name, self.mark).value
        if isinstance(value, float):
            raise ParameterError(f"{parameter.name} is {brief(cell)}, which is not a finite number")
        return int(value) if value.denominator == 1 else value

    def _command(self, check: Check) -> str:
        pairs = zip(self.given, check.inputs, strict=True)
        flags = " ".join(f"{p.flag} {shlex.quote(cell_text(p, value))}" for p, value in pairs)
        return f"exactprob {self.interface.command} {flags}"


def _as_double(value: Fraction | float) -> float:
    return nearest_double(ratio_of(value)) if isinstance(value, Fraction) else float(value)


def _shortened(check: Check) -> Check:
    expected = check.expected
    if expected.is_Rational and expected.q.bit_length() > _LONG_FRACTION_BITS:
        return replace(check, expected=sympy.Float(expected, _DIGITS_KEPT))
    return check
