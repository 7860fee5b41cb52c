"""The results of verification, and how each kind shows its verdict."""

import json
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import sympy

from exactprob.display.document import Shown
from exactprob.display.linebreak import Decimal
from exactprob.display.tables import Table, html_text
from exactprob.display.text import as_data, decimal, source, text
from exactprob.display.words import Inline, Words
from exactprob.pickles import public
from exactprob.problems.catalog import Interface
from exactprob.verification.judge import EXCUSES, LOGS, OUTSIDE, QUANTILES, STATUSES, Check, size
from exactprob.verification.tolerance import Tolerance

FORMAT_VERSION = 1
_EXPECTED_DIGITS = 17
_CELL = "text-align: left; vertical-align: top"

# White on each of these can be read in a light or a dark theme. The marks serve without colour.
_BADGES = {
    "PASSED": ("#1a7f37", "\N{CHECK MARK}"),
    "FAILED": ("#c62828", "\N{BALLOT X}"),
    "INCOMPLETE": ("#9a6700", "!"),
}
_POWER_OF_TEN = re.compile(r"(?<![\w.])([0-9.]+e[-+]?[0-9]+)\b")


@public
@dataclass(frozen=True, repr=False)
class Report(Shown):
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

    _solver: str
    _reference: str
    _names: tuple[str, ...]
    """Those of the inputs, where they are known."""
    _options: dict[str, Any] = field(hash=False)
    """Those of the tolerance."""
    _kind: str = ""
    """For a function of a law, its name, such as "cdf"."""
    _remarks: tuple[str, ...] = ()
    _warning: str = ""
    """What to read before all else, since it may explain every failure."""
    _reproduce: str = field(default="", compare=False)
    """The line that repeats the smallest failure."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, each.name) for each in fields(self))

    @cached_property
    def _tolerance(self) -> Tolerance:
        return Tolerance.read(**self._options)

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
        """Yield that text in pieces, as that of a million checks is too long to hold."""
        worst = self.worst
        head = {
            "format": FORMAT_VERSION,
            "solver": self._solver,
            "reference": self._reference,
            "parameters": self._input_names(),
            "dtype": self._tolerance.dtype.name,
            "log": self._tolerance.log,
            "tolerance": self._tolerance.bounds(),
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

    def _input_names(self) -> tuple[str, ...]:
        return self._names[: max((len(check.inputs) for check in self.checks), default=0)]

    def _inputs_text(self, check: Check) -> str:
        if len(self._names) < len(check.inputs) or not self._names:
            return source(check.inputs)
        pairs = zip(self._names, check.inputs, strict=False)
        return ", ".join(f"{name}={source(value)}" for name, value in pairs)

    def _counts(self) -> dict[str, int]:
        counts = Counter(check.status for check in self.checks)
        return {status: counts[status] for status in STATUSES if counts[status]}

    def _verdict(self) -> str:
        word = "INCOMPLETE" if not self.complete else "PASSED" if self.passed else "FAILED"
        subject = f"{word}: {self._solver} against {self._reference}"
        if not self.checks:
            return f"{subject}: no cases were checked"
        aim = "exactly right" if self._kind in QUANTILES else f"within {self._tolerance}"
        if self.failures:
            return f"{subject}: {len(self.failures):,} of {len(self.checks):,} cases not {aim}"
        excused = sum(check.note.endswith(EXCUSES) for check in self.checks)
        but = f", but for {excused:,} excused" if excused else ""
        return f"{subject}: all {len(self.checks):,} cases {aim}{but}"

    def _warnings(self) -> list[str]:
        warnings = [self._warning] if self._warning else []
        if not self.complete:
            warnings.append("Ctrl-C cut the run short, and the other cases were not checked.")
        return warnings

    def _notes(self) -> list[str]:
        notes = list(self._remarks)
        if outside := [check for check in self.checks if check.note.startswith(OUTSIDE)]:
            first = min(outside, key=lambda check: size(check.inputs))
            is_log = self._tolerance.log or self._kind in LOGS
            notes.append(
                f"Results {'above 0' if is_log else OUTSIDE}: {len(outside):,}, "
                f"such as {source(first.computed)} at {self._inputs_text(first)}."
            )
        for why in EXCUSES:
            if excused := [check for check in self.checks if check.note.endswith(why)]:
                first = min(excused, key=lambda check: size(check.inputs))
                notes.append(
                    f"Excused, as {why}: {len(excused):,}, such as {self._inputs_text(first)}."
                )
        return notes

    def _table(self) -> Table:
        header, *rows = self._summary()
        numbers = ("  computed", "  expected", "  error")
        return Table(
            header, [[name, _with_powers(x) if name in numbers else x] for name, x in rows]
        )

    def _summary(self) -> list[list[str]]:
        rows = self._rows("smallest failure", self.failures[0]) if self.failures else []
        if (worst := self.worst) is not None:
            rows += self._rows("worst", worst)
        if self.failures:
            rows.append(["reproduce", self._reproduce])
        counts = ", ".join(f"{count:,} {status}" for status, count in self._counts().items())
        return [["counts", counts or "none"], *rows, *(["note", note] for note in self._notes())]

    def _rows(self, title: str, check: Check) -> list[list[str]]:
        rows = [
            [title, self._inputs_text(check)],
            ["  status", f"{check.status} ({check.note})" if check.note else check.status],
            ["  computed", "no number" if check.computed is None else source(check.computed)],
            ["  expected", _decimal(check.expected)],
        ]
        if math.isfinite(check.ulps) and self._kind not in QUANTILES:
            style = ",.0f" if 100 <= check.ulps < 1e9 else ".3g"
            rows.append(["  error", f"{check.ulps:{style}} ulps"])
        return rows

    def __repr__(self) -> str:
        return "\n".join([self._verdict(), *self._warnings(), self._table().text()])

    _repr_latex_ = None  # type: ignore[assignment]  # Its line of code is for copying.

    def _repr_html_(self) -> str:
        warnings = "".join(f"<p><em>{html_text(line)}</em></p>" for line in self._warnings())
        rows = "".join(
            f'<tr><td style="{_CELL}; white-space: pre">{html_text(title)}</td>'
            f'<td style="{_CELL}">{html_text(content)}</td></tr>'
            for title, content in self._summary()
        )
        return _verdict_html(self._verdict(), f"{warnings}<table>{rows}</table>")

    def _parts(self, on_screen: bool) -> list[object]:
        return [_with_powers(self._verdict()), *self._warnings(), self._table()]


class Summary(Shown):
    """A verdict and its figures, in lines that hold no text of the user's, and perhaps a table."""

    passed: bool
    _summary: str

    def _tables(self) -> list[Table]:
        return []

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return "\n".join([self._summary, *(table.text() for table in self._tables())])

    def _parts(self, on_screen: bool) -> Iterator[object]:
        yield from map(_with_powers, self._summary.splitlines())
        yield from self._tables()

    def _repr_html_(self) -> str:
        text = _POWER_OF_TEN.sub(lambda found: Decimal(found[0]).unicode(), self._summary)
        verdict, *lines = text.splitlines()
        body = [f"<p>{html_text(line)}</p>" for line in lines]
        return _verdict_html(verdict, "".join(body + [table.html() for table in self._tables()]))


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


def _verdict_html(verdict: str, body: str = "") -> str:
    """Return a coloured verdict above the HTML ``body``, in a frame that fits any width.

    ``verdict`` is plain text that starts with "PASSED:", "FAILED:" or "INCOMPLETE:".
    """
    word, _, rest = verdict.partition(":")
    colour, mark = _BADGES[word]
    badge = f"background: {colour}; color: white; padding: 0.1em 0.5em; border-radius: 0.25em"
    frame = f"border-left: 4px solid {colour}; padding-left: 0.7em; overflow-wrap: anywhere"
    return (
        f'<div style="{frame}"><p><strong><span style="{badge}">{mark} {word}</span>'
        f"{html_text(rest)}</strong></p>{body}</div>"
    )


def _with_powers(line: str) -> Words:
    """Return a line in which numbers such as 1e-09 are typeset."""
    pieces = enumerate(_POWER_OF_TEN.split(line))
    return Words(*(Inline(x, Decimal(x).tex()) if i % 2 else x for i, x in pieces))
