"""The steps from a model to its answer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from textwrap import fill
from typing import Any

import sympy

from exactprob.arith.rounding import Digits
from exactprob.display.document import Display, Shown
from exactprob.display.linebreak import Decimal, decimal_of
from exactprob.display.text import text
from exactprob.display.words import Words
from exactprob.pickles import public

MOST_WRITTEN_TERMS = 7  # A sum of no more terms than this is written out.
_TEXT_WIDTH = 88


@public
@dataclass(frozen=True, repr=False)
class Step(Shown):
    """An equation, and the reason for it in a sentence or two.

    The reason is a string. In the package's own steps ``latex`` and Jupyter typeset its
    mathematics; a string of your own is shown as it stands, dollar signs and all.

    >>> Step(sympy.Eq(sympy.Symbol("x"), 2), "Halve both sides.")
    Step(x = 2, 'Halve both sides.')
    """

    equation: sympy.Eq
    reason: str

    def __repr__(self) -> str:
        return f"Step({text(self.equation)}, {self.reason!r})"

    def _parts(self, on_screen: bool) -> list[object]:
        return [self.reason, Display((self.equation,))]


class Remark(Step):
    """A step that a problem wants shown after the answer."""


def step(left: Any, right: Any, reason: str) -> Step:
    """Return a step. Steps in a row that have the same reason are shown together, under it."""
    return Step(sympy.Eq(left, right, evaluate=False), reason)


def remark(left: Any, right: Any, reason: str) -> Step:
    """Return a step off the main line, such as another form of the answer or a limit."""
    return Remark(sympy.Eq(left, right, evaluate=False), reason)


@public
@dataclass(frozen=True, repr=False)
class Derivation(Shown):
    """The :class:`Step` objects that lead to a problem's answer, in ``steps``.

    The last is ``P = answer``. A problem's derivation also has the question in ``statement``,
    and in ``remarks`` the steps that follow the answer, such as its other forms.

    >>> from exactprob import Fermat
    >>> derivation = Fermat(8, 7).derivation()
    >>> derivation.steps[-1].equation
    Eq(P, 11/16)
    >>> derivation.remarks[-1].equation
    Eq(P, RegularizedBeta(2, 3, 1/2))
    """

    steps: tuple[Step, ...]
    statement: str = field(default="", init=False, compare=False)
    remarks: tuple[Step, ...] = field(default=(), init=False, compare=False)
    _decimal: Decimal | None = field(default=None, init=False, compare=False)

    def _question(self) -> str | None:
        return self.statement or None

    def _passages(self, numbering: str) -> Iterator[tuple[str, str, Display]]:
        """Yield each reason with its number, if it is on the main line, and its equations."""
        main = _grouped(self.steps)
        for number, (reason, equations) in enumerate(main, 1):
            decimal = self._decimal if number == len(main) else None
            yield (
                numbering.format(number) if len(main) > 1 else "",
                reason,
                Display(equations, decimal),
            )
        for reason, equations in _grouped(self.remarks):
            yield "Remark. ", reason, Display(equations)

    def __repr__(self) -> str:
        lines = [fill(self.statement, _TEXT_WIDTH), ""] if self.statement else []
        for opening, reason, display in self._passages("{}. "):
            lines.append(fill(opening + reason, _TEXT_WIDTH, subsequent_indent="   "))
            lines += [f"       {line}" for line in display.plain_lines()]
        return "\n".join(lines)

    def _parts(self, on_screen: bool) -> Iterator[object]:
        if self.statement:
            yield self.statement
        for opening, reason, display in self._passages("Step {}. "):
            yield Words(opening, reason)
            yield display


def _grouped(steps: Iterable[Step]) -> list[tuple[str, tuple[sympy.Eq, ...]]]:
    groups = groupby(steps, lambda step: step.reason)
    return [(reason, tuple(step.equation for step in group)) for reason, group in groups]


def derived(statement: str, steps: Iterable[Step], digits: Digits | None = None) -> Derivation:
    """Return a derivation with its question, its remarks set apart, and its answer's decimal."""
    every = list(steps)
    derivation = Derivation(tuple(x for x in every if not isinstance(x, Remark)))
    vars(derivation).update(
        statement=statement,
        remarks=tuple(Step(x.equation, x.reason) for x in every if isinstance(x, Remark)),
        _decimal=decimal_of(digits),
    )
    return derivation
