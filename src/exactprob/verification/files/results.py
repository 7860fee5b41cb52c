"""A file of another program's results, verified row by row."""

import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import Any

from exactprob.errors import ExactProbError, ParameterError, brief
from exactprob.limits.progress import Progress
from exactprob.numbers.interface import Interface, Parameter
from exactprob.numbers.ratios import ratio_of
from exactprob.numbers.rounding import nearest_double
from exactprob.verification.files.cells import decimal_mark, read_cell
from exactprob.verification.files.printing import allow_for_printing
from exactprob.verification.files.tables import Row, TableFile, read_table, require_known_format
from exactprob.verification.files.vectors import cell_text
from exactprob.verification.judging.check import Check
from exactprob.verification.judging.measuring import measure
from exactprob.verification.judging.report import Report, Run, defaults_note
from exactprob.verification.judging.result import result_of
from exactprob.verification.judging.tolerance import Tolerance
from exactprob.verification.running.cases import exact
from exactprob.verification.running.sweeping import truth_of

_RESULT = "result"


def verify_results(
    data: bytes, interface: Interface, tolerance: Tolerance, warn: Callable[[str], None]
) -> Report:
    names = {
        _key(name): parameter.name
        for parameter in interface.parameters
        for name in (parameter.name, *parameter.aliases)
    }

    def is_header(cells: list[str]) -> bool:
        keys = set(map(_key, cells))
        return _RESULT in keys and not keys.isdisjoint(names)

    listed = ", ".join(parameter.name for parameter in interface.parameters)
    table = read_table(data, is_header, f"the columns {_RESULT} and one or more of {listed}")
    if table.problem not in (None, interface.command):
        raise ParameterError(f"it is a table for {brief(table.problem)}, not {interface.command}")
    if not table.rows:
        raise ParameterError("it has no rows of results")
    if table.skipped:
        warn(f"skipped as a comment or a repeated header: {', '.join(table.skipped)}")
    columns = _columns(table.header, names, interface)
    missing = [p.name for p in interface.positional if p.name not in columns]
    known = {"", "exact", "double", "format", _RESULT, *names}
    if missing and (ignored := [cell for cell in table.header.cells if _key(cell) not in known]):
        warn(
            f"the columns {brief(ignored)} are ignored; rename one if it is {' or '.join(missing)}"
        )
    return _Results(table, columns, interface, tolerance).report()


def _key(name: str) -> str:
    return re.sub(r"[\s_.\-]", "", name).lower()


def _columns(header: Row, names: dict[str, str], interface: Interface) -> dict[str, int]:
    columns: dict[str, int] = {}
    for place, cell in enumerate(header.cells):
        name = (names | {_RESULT: _RESULT, "format": "format"}).get(_key(cell))
        if name is not None and columns.setdefault(name, place) != place:
            raise ParameterError(
                f"{header.place}: the columns {header.cells[columns[name]]!r} and {cell!r} both "
                f"mean {name}; remove or rename one"
            )
    for name in (*(p.name for p in interface.parameters if p.default is None), _RESULT):
        if name not in columns:
            raise ParameterError(f"{header.place}: the column {name} is missing; add it")
    return columns


class _Results:
    def __init__(
        self, table: TableFile, columns: dict[str, int], interface: Interface, tolerance: Tolerance
    ) -> None:
        self.table, self.columns, self.interface, self.tolerance = (
            table,
            columns,
            interface,
            tolerance,
        )
        self.problem_class = interface.load()
        self.given = [p for p in interface.parameters if p.name in columns]
        numeric = [columns[p.name] for p in self.given if p.write is None] + [columns[_RESULT]]
        self.mark = decimal_mark(
            (row.cells[c] for row in table.rows for c in numeric), table.delimiter
        )

    def report(self) -> Report:
        checks, printed, is_complete = [], [], True
        try:
            with Progress("verifying", "rows", len(self.table.rows)) as progress:
                for row in self.table.rows:
                    try:
                        printed.append(
                            read_cell(row.cells[self.columns[_RESULT]], _RESULT, self.mark)
                        )
                        checks.append(self._check(row, printed[-1].value))
                    except ExactProbError as error:
                        raise type(error)(f"{row.place}: {error}") from None
                    progress.advance()
        except KeyboardInterrupt:
            is_complete = False
        checks, notes = allow_for_printing(checks, printed, self.tolerance.dtype)
        notes += defaults_note(self.interface, [p.name for p in self.given])
        subject = "the results", self.problem_class.__name__, tuple(p.name for p in self.given)
        run = Run(*subject, self.tolerance, None, tuple(notes), self._command)
        return Report(tuple(checks), is_complete, run)

    def _check(self, row: Row, computed: Fraction | float) -> Check:
        if "format" in self.columns:
            require_known_format(row.cells[self.columns["format"]])
        written = tuple(self._argument(p, row.cells[self.columns[p.name]]) for p in self.given)
        doubles = tuple(
            _as_double(x) if p.is_chance else x for p, x in zip(self.given, written, strict=True)
        )
        result = result_of(self.tolerance.dtype.nearest(_as_double(computed)))

        def against(arguments: tuple[Any, ...]) -> Check:
            problem = self.problem_class(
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
            return parameter.read(cell)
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
