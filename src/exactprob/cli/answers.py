"""One problem's answer as text, JSON or LaTeX."""

import json
import math
from contextlib import suppress
from functools import partial
from textwrap import fill
from typing import Any

import sympy

from exactprob import limits
from exactprob.arith.parse import require_numbers, symbols_in
from exactprob.arith.rounding import Digits
from exactprob.derivation import Step
from exactprob.display.document import Math, Shown, latex
from exactprob.display.linebreak import answer_lines
from exactprob.display.tables import Table
from exactprob.display.text import as_data, decimal, text
from exactprob.distribution.distribution import Distribution
from exactprob.errors import TooLargeError
from exactprob.problem import Problem
from exactprob.problems.catalog import Interface
from exactprob.problems.fermat import Fermat
from exactprob.problems.lonely_cards import LonelyCards
from exactprob.problems.new21 import New21

FORMAT_VERSION = 1

_DEFAULT_DIGITS = 17
_TABLE_DIGITS = 6
_FRACTION_SECONDS_BESIDE_DIGITS = 3.0


class Answer:
    def __init__(self, interface: Interface, problem: Problem, options: dict[str, Any]) -> None:
        self.interface, self.problem, self.options = interface, problem, options
        self.digits: int | None = options["digits"]
        self.extras: dict[str, Any] = {}
        self._value: sympy.Expr | None = None
        if options["formula"] is not None:
            self.extras["formula"] = problem.formula(options["formula"] or None)
        if options["derivation"]:
            self.extras["derivation"] = self.problem._derivation(self._derived_value())
        if options["distribution"]:
            self.extras["distribution"] = getattr(
                problem, options["distribution"].replace("-", "_")
            )()

    def written(self, output_format: str) -> str:
        return {"text": self._text, "json": self._json, "latex": self._latex}[output_format]()

    def draw(self, plot: Any, ax: Any) -> None:
        require_numbers("--plot", self.problem._parameters())
        name = (self.options["distribution"] or self.interface.distributions[0]).replace("-", "_")
        plot.curves.endings(self.problem, name, ax, self.extras.get("distribution"))

    def _derived_value(self) -> sympy.Expr | None:
        """Return the value on which the derivation ends, and keep it for the answer."""
        if self.problem._has_numeric_sizes():
            with suppress(TooLargeError):
                self._value = self.problem.probability(method=self.options["method"])
        return self._value

    def _exact(self, *, is_abbreviated: bool) -> sympy.Expr | None:
        """Return the exact answer, or None if it is out of reach and something else was asked."""
        if self._value is not None:
            return self._value
        method = self.options["method"]
        is_hurried = self.digits and is_abbreviated and method is None
        try:
            self._value = limits.within(
                _FRACTION_SECONDS_BESIDE_DIGITS if is_hurried else math.inf,
                lambda: self.problem.probability(method=method),
            )
            return self._value
        except TooLargeError:
            if self.digits or self.extras:
                return None
            raise

    def _decimal(self) -> Digits | None:
        if not self.digits and symbols_in(self.problem._parameters()):
            return None
        return self.problem._digits(self.digits or _DEFAULT_DIGITS, self._value)

    def _shows_value(self) -> bool:
        return bool(self.digits or self.options["method"] or not self.extras)

    def _table(self, distribution: Distribution) -> Table:
        return distribution.table(self.digits or _TABLE_DIGITS)

    def _text(self) -> str:
        parts = []
        for name, extra in self.extras.items():
            if name == "distribution":
                parts.append(self._table(extra).text())
            else:
                parts.append(text(extra) if name == "formula" else repr(extra))
        if self._shows_value():
            exact, digits = self._exact(is_abbreviated=True), self._decimal()
            parts.append(_value_text(self.problem, exact, digits, trim=not self.digits))
        return "\n\n".join(parts)

    def _json(self) -> str:
        exact, digits = self._exact(is_abbreviated=False), self._decimal()
        parameters = self.interface.parameters
        answer = {
            "format": FORMAT_VERSION,
            "problem": self.interface.command,
            "parameters": {
                p.name: as_data(getattr(self.problem, p.name), as_text=p.is_chance)
                for p in parameters
            },
            "exact": None if exact is None else text(exact, whole=True),
            "decimal": None if digits is None else digits.text(trim=not self.digits),
        }
        if "formula" in self.extras:
            answer["formula"] = text(self.extras["formula"], whole=True)
        if "derivation" in self.extras:
            derivation = self.extras["derivation"]
            answer["statement"] = derivation.statement
            answer["derivation"] = _steps_data(derivation.steps)
            answer["remarks"] = _steps_data(derivation.remarks)
        if "distribution" in self.extras:
            answer["distribution"] = [
                {
                    "outcome": as_data(outcome),
                    "exact": text(chance, whole=True),
                    "decimal": None
                    if chance.free_symbols
                    else decimal(chance, self.digits or _DEFAULT_DIGITS),
                }
                for outcome, chance in self.extras["distribution"].items()
            ]
        return json.dumps(answer)

    def _latex(self) -> str:
        parts = [
            self._table(extra) if name == "distribution" else extra
            for name, extra in self.extras.items()
        ]
        if self._shows_value():
            exact, digits = self._exact(is_abbreviated=True), self._decimal()
            name = self.problem._names().symbol("P")
            if not self.options["derivation"]:
                parts.append(self.problem.statement())
            parts.append(Math(partial(answer_lines, name, exact, digits)))
        shown = _Parts(
            parts, is_math_mode=not self.extras or (len(parts) == 1 and "formula" in self.extras)
        )
        return latex(shown, standalone=self.options["standalone"]).rstrip()


class _Parts(Shown):
    def __init__(self, parts: list[object], is_math_mode: bool) -> None:
        self._all, self._is_math_mode = parts, is_math_mode

    def _parts(self, on_screen: bool) -> list[object]:
        return self._all


def _steps_data(steps: tuple[Step, ...]) -> list[dict[str, str]]:
    return [{"equation": text(step.equation, whole=True), "reason": step.reason} for step in steps]


def _value_text(problem: Problem, exact: Any, digits: Digits | None, *, trim: bool = True) -> str:
    lines = [
        repr(problem),
        f"exact    {'(not computed: too large)' if exact is None else text(exact)}",
    ]
    return "\n".join(lines if digits is None else [*lines, f"decimal  {digits.text(trim=trim)}"])


def demonstration() -> str:
    questions = {
        New21(21, 17, 10): "New 21. Draw from 1 to 10 until your score is 17 or more. "
        "What is the chance that you end on 21 or less?",
        Fermat(9, 5): "Fermat's problem of points. A match to 10 fair games is broken off with "
        "Fermat leading Pascal 9 to 5. What is the chance that he would have won?",
        LonelyCards(13, 4): "Lonely Cards. Deal a shuffled deck while calling ace, two, ..., "
        "king, ace, and so on. What is the chance that no card is of the rank called?",
    }
    return "\n\n".join(
        f"{fill(question, 88)}\n"
        + _value_text(problem, problem.probability(), problem._digits(_DEFAULT_DIGITS))
        for problem, question in questions.items()
    )
