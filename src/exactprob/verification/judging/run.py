"""What was verified and how, and the line that does it again."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from exactprob.rendering.text import source
from exactprob.verification.judging.check import Check
from exactprob.verification.judging.naming import Spelling
from exactprob.verification.judging.tolerance import Tolerance


@dataclass(frozen=True)
class Run:
    solver: str
    reference: str
    names: tuple[str, ...]
    tolerance: Tolerance
    timeout: float | None = None
    notes: tuple[str, ...] = ()
    command: Callable[[Check], str] | None = field(default=None, compare=False)
    """Gives the line that reproduces a check, where that is not a call of ``verify``."""

    kind: str = ""
    """For a function of a law, its name, such as "cdf"."""

    warning: str = ""
    """What to read before all else, since it may explain every failure."""

    vectorized: bool = field(default=False, compare=False)
    spelling: Spelling | None = field(default=None, compare=False)

    company: str | None = field(default=None, compare=False)
    """Where the smallest failure passes alone, the name of all the cases; empty for the default."""

    def inputs_text(self, check: Check) -> str:
        if len(self.names) < len(check.inputs) or not self.names:
            return source(check.inputs)
        pairs = zip(self.names, check.inputs, strict=False)
        return ", ".join(f"{name}={source(value)}" for name, value in pairs)

    def reproduce(self, check: Check) -> str:
        """Return a line that runs as it stands, or ends by saying what it lacks."""
        if self.command is not None:
            return self.command(check)
        spelling = self.spelling or Spelling("verify", self.solver, self.reference)
        case, blanks = source(check.inputs, whole=True), list(spelling.blanks)
        if not _is_literal(case):
            case, blanks = "case", [*blanks, "case"]
        listed = f", [{case}]"
        if self.company is not None:
            listed = f", {self.company}" if self.company else ""
            blanks = [*spelling.blanks, *filter(None, [self.company])]
        options = "".join(f", {name}={value!r}" for name, value in self._options().items())
        line = f"{spelling.verify}({spelling.solver}, {spelling.reference}{listed}{options})"
        if spelling.imports:
            line = f"import {', '.join(spelling.imports)}; {line}"
        return f"{line}  # fill in {' and '.join(blanks)}" if blanks else line

    def _options(self) -> dict[str, Any]:
        options: dict[str, Any] = self.tolerance.bounds()
        if options == {"rel": self.tolerance.dtype.default_rel}:
            options = {}
        if self.tolerance.dtype.name != "float64":
            options["dtype"] = self.tolerance.dtype.name
        others = {"log": self.tolerance.log, "timeout": self.timeout, "vectorized": self.vectorized}
        return options | {name: value for name, value in others.items() if value}


def _is_literal(code: str) -> bool:
    try:
        ast.literal_eval(code)
    except (SyntaxError, ValueError):
        return False
    return True
