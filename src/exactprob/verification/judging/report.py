"""The result of a verification."""

import json
import math
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import sympy

from exactprob import pickles
from exactprob.numbers.interface import Interface
from exactprob.rendering.data import as_data
from exactprob.rendering.document import Block, latex_block
from exactprob.rendering.escaping import prose
from exactprob.rendering.tables import Table, html_text
from exactprob.rendering.text import decimal, source, text
from exactprob.verification.judging.check import STATUSES, Check, size
from exactprob.verification.judging.measuring import OUTSIDE
from exactprob.verification.judging.tolerance import Tolerance

FORMAT_VERSION = 1

_EXPECTED_DIGITS = 17


@dataclass(frozen=True)
class Run:
    """What was verified, and how."""

    solver: str
    reference: str
    names: tuple[str, ...]
    tolerance: Tolerance
    timeout: float | None = None
    notes: tuple[str, ...] = ()
    command: Callable[[Check], str] | None = field(default=None, compare=False)
    """Gives the line that reproduces a check, where that is not a call of ``verify``."""


@dataclass(frozen=True, repr=False)
class Report(Block):
    """What :func:`verify` found. Its truth value is ``passed``, and it prints as a summary."""

    checks: tuple[Check, ...]
    """Every check, in the order of the cases."""

    complete: bool
    """False if Ctrl-C cut the run short."""

    _run: Run

    def __setstate__(self, state: dict[str, Any]) -> None:
        run = state.get("_run") or Run(**pickles.run_of_old_report(state))
        vars(self).update(checks=state["checks"], complete=state["complete"], _run=run)

    @property
    def passed(self) -> bool:
        """Whether the run was complete, with at least one check and no failure."""
        return self.complete and bool(self.checks) and not self.failures

    def __bool__(self) -> bool:
        return self.passed

    @cached_property
    def failures(self) -> tuple[Check, ...]:
        """The checks that are not "ok", smallest input first."""
        failed = (check for check in self.checks if check.status != "ok")
        return tuple(sorted(failed, key=lambda check: size(check.inputs)))

    @property
    def worst(self) -> Check | None:
        """The failure that is most ulps off or, with no failure, the check that is."""
        return max(self.failures or self.checks, key=lambda check: check.ulps, default=None)

    @property
    def max_ulps(self) -> float:
        """The largest error of any check; infinite if one has no number, or there is none."""
        return max((check.ulps for check in self.checks), default=math.inf)

    def assert_passed(self) -> None:
        """Raise AssertionError with the summary, unless the solver passed."""
        __tracebackhide__ = True  # pytest then points at the caller.
        if not self.passed:
            raise AssertionError(str(self))

    def to_json(self) -> str:
        """Return the whole report as strict JSON, with ``format`` 1."""
        worst = self.worst
        report = {
            "format": FORMAT_VERSION,
            "solver": self._run.solver,
            "reference": self._run.reference,
            "parameters": input_names(self),
            "dtype": self._run.tolerance.dtype.name,
            "log": self._run.tolerance.log,
            "tolerance": self._run.tolerance.bounds(),
            "passed": self.passed,
            "complete": self.complete,
            "counts": self._counts(),
            "max_ulps": self.max_ulps,
            "notes": self._all_notes(),
            "smallest_failure": _as_record(self.failures[0]) if self.failures else None,
            "worst": None if worst is None else _as_record(worst),
            "checks": list(map(_as_record, self.checks)),
        }
        return json.dumps(as_data(report), allow_nan=False)

    def _counts(self) -> dict[str, int]:
        counts = Counter(check.status for check in self.checks)
        return {status: counts[status] for status in STATUSES if counts[status]}

    def _verdict(self) -> str:
        word = "INCOMPLETE" if not self.complete else "PASSED" if self.passed else "FAILED"
        subject, checks = (
            f"{word}: {self._run.solver} against {self._run.reference}",
            len(self.checks),
        )
        if not checks:
            return f"{subject}: no cases were checked"
        found = f"{len(self.failures):,} of {checks:,}" if self.failures else f"all {checks:,}"
        return (
            f"{subject}: {found} cases {'not ' * bool(self.failures)}within {self._run.tolerance}"
        )

    def _all_notes(self) -> list[str]:
        notes = list(self._run.notes)
        if outside := [check for check in self.checks if check.note == OUTSIDE]:
            first = min(outside, key=lambda check: size(check.inputs))
            notes.append(
                f"Results {'above 0' if self._run.tolerance.log else OUTSIDE}: {len(outside):,}, "
                f"such as {source(first.computed)} at {self._inputs_text(first)}."
            )
        return notes

    def _inputs_text(self, check: Check) -> str:
        if len(self._run.names) < len(check.inputs) or not self._run.names:
            return source(check.inputs)
        pairs = zip(self._run.names, check.inputs, strict=False)
        return ", ".join(f"{name}={source(value)}" for name, value in pairs)

    def _table(self) -> Table:
        shown = {"smallest failure": self.failures[0]} if self.failures else {}
        shown |= {} if self.worst is None else {"worst": self.worst}
        rows = []
        for title, check in shown.items():
            rows += [
                [title, self._inputs_text(check)],
                ["  status", check.status + f" ({check.note})" * bool(check.note)],
                ["  computed", "no number" if check.computed is None else source(check.computed)],
                ["  expected", _decimal(check.expected)],
                ["  error", f"{check.ulps:{',.0f' if 100 <= check.ulps < 1e9 else '.3g'}} ulps"],
            ][: 4 + math.isfinite(check.ulps)]
        if self.failures:
            rows.append(["reproduce", (self._run.command or self._python_line)(self.failures[0])])
        counts = ", ".join(f"{count:,} {status}" for status, count in self._counts().items())
        return Table(
            ["counts", counts or "none"], rows + [["note", note] for note in self._all_notes()]
        )

    def _python_line(self, check: Check) -> str:
        tolerance = self._run.tolerance
        options: dict[str, Any] = tolerance.bounds()
        if options == {"rel": tolerance.dtype.default_rel}:
            options = {}
        options |= {"dtype": tolerance.dtype.name} if tolerance.dtype.name != "float64" else {}
        options |= {
            name: x for name, x in (("log", tolerance.log), ("timeout", self._run.timeout)) if x
        }
        settings = "".join(f", {name}={value!r}" for name, value in options.items())
        case = source(check.inputs, whole=True)
        return f"verify({self._run.solver}, {self._run.reference}, [{case}]{settings})"

    def __repr__(self) -> str:
        return f"{self._verdict()}\n{self._table().text()}"

    def _repr_html_(self) -> str:
        return f"<p><strong>{html_text(self._verdict())}</strong></p>{self._table().html()}"

    def _latex_block(self) -> str:
        return f"\\textbf{{{prose(self._verdict())}}}\n\n{latex_block(self._table())}"


def input_names(report: Report) -> tuple[str, ...]:
    """Return the names of the inputs that the checks have, where they are known."""
    longest = max((len(check.inputs) for check in report.checks), default=0)
    return report._run.names[:longest]  # noqa: SLF001


def defaults_note(interface: Interface, varied: Collection[str]) -> list[str]:
    kept = [f"{p.name}={p.default}" for p in interface.positional if p.name not in varied]
    return [f"Not given, and so checked at the default alone: {', '.join(kept)}."] if kept else []


def _decimal(expected: sympy.Expr) -> str:
    if expected.is_Rational:
        return decimal(expected, _EXPECTED_DIGITS)
    return str(sympy.Float(expected, _EXPECTED_DIGITS)) if expected.is_finite else "-inf"


def _as_record(check: Check) -> dict[str, Any]:
    return {
        "inputs": check.inputs,
        "computed": check.computed,
        "expected": _decimal(check.expected),
        "exact": text(check.expected, whole=True) if check.expected.is_Rational else None,
        "ulps": check.ulps,
        "status": check.status,
        "note": check.note,
    }
