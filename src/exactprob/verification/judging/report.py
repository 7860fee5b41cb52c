"""The result of a verification."""

import json
import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy

from exactprob import pickles
from exactprob.numbers.interface import Interface
from exactprob.rendering.data import as_data
from exactprob.rendering.document import Block, latex_block, screen_lines
from exactprob.rendering.escaping import prose
from exactprob.rendering.tables import Table, html_text
from exactprob.rendering.text import decimal, source, text
from exactprob.rendering.widths import SCREEN
from exactprob.rendering.words import sentence_lines, sentence_tex
from exactprob.verification.judging.check import STATUSES, Check, size
from exactprob.verification.judging.measuring import OUTSIDE
from exactprob.verification.judging.run import Run as Run
from exactprob.verification.judging.verdict import verdict_html, with_powers
from exactprob.verification.laws.interfaces import LOGS, QUANTILES

FORMAT_VERSION = 1

_EXPECTED_DIGITS = 17
_CELL = "text-align: left; vertical-align: top"


@dataclass(frozen=True, repr=False)
class Report(Block):
    """What :func:`verify` found. Its truth value is ``passed``, and it prints as a summary.

    >>> from exactprob import Fermat, verify
    >>> report = verify(lambda a, b: a / (a + b), Fermat, [(5, 5), (9, 5)])
    >>> bool(report), [check.status for check in report.checks]
    (False, ['ok', 'wrong'])
    """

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
        """The largest error of any check; infinite if one has no number, or there is none.

        After Ctrl-C it covers the checks that were made. To assert a bound on a whole run, pass
        ``ulps`` to :func:`verify` and call :meth:`assert_passed`.
        """
        return max((check.ulps for check in self.checks), default=math.inf)

    def assert_passed(self) -> None:
        """Raise AssertionError with the summary, unless the run was complete and the solver passed.

        >>> from exactprob import Fermat, verify
        >>> verify(lambda a, b: 0.5, Fermat, [(9, 5)]).assert_passed()
        Traceback (most recent call last):
        AssertionError: FAILED: solver against Fermat: 1 of 1 cases not within ...
        """
        __tracebackhide__ = True  # pytest then points at the caller.
        if not self.passed:
            raise AssertionError(str(self))

    def to_json(self) -> str:
        """Return the whole report as strict JSON, with ``format`` 1.

        NaN and the infinities are the strings "nan", "inf" and "-inf".

        >>> from exactprob import Fermat, verify
        >>> json.loads(verify(lambda a, b: 0.5, Fermat, [(9, 5)]).to_json())["worst"]["exact"]
        '31/32'
        """
        return "".join(self._json_pieces())

    def _json_pieces(self) -> Iterator[str]:
        worst = self.worst
        head = {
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
            "notes": [*self._warnings(), *self._notes()],
            "smallest_failure": _as_record(self.failures[0]) if self.failures else None,
            "worst": None if worst is None else _as_record(worst),
        }
        yield f'{_strict_json(head)[:-1]}, "checks": ['
        for number, check in enumerate(self.checks):
            record = _strict_json(_as_record(check))
            yield f", {record}" if number else record
        yield "]}"

    def _counts(self) -> dict[str, int]:
        counts = Counter(check.status for check in self.checks)
        return {status: counts[status] for status in STATUSES if counts[status]}

    def _verdict(self) -> str:
        word = "INCOMPLETE" if not self.complete else "PASSED" if self.passed else "FAILED"
        subject = f"{word}: {self._run.solver} against {self._run.reference}"
        if not self.checks:
            return f"{subject}: no cases were checked"
        aim = "exactly right" if self._run.kind in QUANTILES else f"within {self._run.tolerance}"
        if self.failures:
            return f"{subject}: {len(self.failures):,} of {len(self.checks):,} cases not {aim}"
        return f"{subject}: all {len(self.checks):,} cases {aim}"

    def _warnings(self) -> list[str]:
        warnings = [self._run.warning] if self._run.warning else []
        if not self.complete:
            warnings.append("Ctrl-C cut the run short, and the other cases were not checked.")
        return warnings

    def _notes(self) -> list[str]:
        notes = list(self._run.notes)
        if outside := [check for check in self.checks if check.note == OUTSIDE]:
            first = min(outside, key=lambda check: size(check.inputs))
            is_log = self._run.tolerance.log or self._run.kind in LOGS
            notes.append(
                f"Results {'above 0' if is_log else OUTSIDE}: {len(outside):,}, "
                f"such as {source(first.computed)} at {self._run.inputs_text(first)}."
            )
        return notes

    def _table(self) -> Table:
        header, *rows = self._summary()
        numbers = ("  computed", "  expected", "  error")
        return Table(header, [[name, with_powers(x) if name in numbers else x] for name, x in rows])

    def _summary(self) -> list[list[str]]:
        rows = self._rows("smallest failure", self.failures[0]) if self.failures else []
        if (worst := self.worst) is not None:
            rows += self._rows("worst", worst)
        if self.failures:
            rows.append(["reproduce", self._run.reproduce(self.failures[0])])
        counts = ", ".join(f"{count:,} {status}" for status, count in self._counts().items())
        return [["counts", counts or "none"], *rows, *(["note", note] for note in self._notes())]

    def _rows(self, title: str, check: Check) -> list[list[str]]:
        rows = [
            [title, self._run.inputs_text(check)],
            ["  status", f"{check.status} ({check.note})" if check.note else check.status],
            ["  computed", "no number" if check.computed is None else source(check.computed)],
            ["  expected", _decimal(check.expected)],
        ]
        if math.isfinite(check.ulps) and self._run.kind not in QUANTILES:
            style = ",.0f" if 100 <= check.ulps < 1e9 else ".3g"
            rows.append(["  error", f"{check.ulps:{style}} ulps"])
        return rows

    def __repr__(self) -> str:
        return "\n".join([self._verdict(), *self._warnings(), self._table().text()])

    def _repr_html_(self) -> str:
        warnings = "".join(f"<p><em>{html_text(line)}</em></p>" for line in self._warnings())
        rows = "".join(
            f'<tr><td style="{_CELL}; white-space: pre">{html_text(title)}</td>'
            f'<td style="{_CELL}">{html_text(content)}</td></tr>'
            for title, content in self._summary()
        )
        return verdict_html(self._verdict(), f"{warnings}<table>{rows}</table>")

    def _screen_lines(self) -> list[str]:
        sentences = with_powers(self._verdict()), *self._warnings()
        lines = [line for sentence in sentences for line in sentence_lines(sentence, SCREEN)]
        return [*lines, *screen_lines(self._table())]

    def _latex_block(self) -> str:
        verdict = rf"\textbf{{{sentence_tex(with_powers(self._verdict()))}}}"
        return "\n\n".join([verdict, *map(prose, self._warnings()), latex_block(self._table())])


def json_pieces(report: Report) -> Iterator[str]:
    """Yield the text of ``to_json`` in pieces, as that of a million checks is too long to hold."""
    return report._json_pieces()  # noqa: SLF001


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
    return str(sympy.Float(expected, _EXPECTED_DIGITS) if expected.is_finite else float(expected))


def _strict_json(record: dict[str, Any]) -> str:
    return json.dumps(as_data(record), allow_nan=False)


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
