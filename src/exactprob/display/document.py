"""Results in LaTeX and in Jupyter.

A result is a list of parts: paragraphs, and blocks such as equations and tables. Each is laid out
either on a page, as LaTeX for a document's body, or on a screen, as lines of math-mode LaTeX.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeGuard, cast

import sympy

from exactprob import limits, migration
from exactprob.arith.parse import read_number
from exactprob.display.linebreak import (
    TERMS_IN_A_BLOCK,
    TERMS_IN_A_DOCUMENT,
    Decimal,
    break_lines,
    displayed,
    stacked,
    value_lines,
    with_decimal,
)
from exactprob.display.text import text
from exactprob.display.widths import PAGE, SCREEN, width
from exactprob.display.words import Words, sentence_lines, sentence_tex
from exactprob.errors import ParameterError
from exactprob.pickles import portable, public

_DISPLAY_SECONDS = 0.2
_PREAMBLE = r"""\documentclass{article}
\usepackage{amsmath, amssymb, booktabs, graphicx, longtable}
\allowdisplaybreaks[1]
\raggedbottom
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5em}
\setlength{\emergencystretch}{3em}
\begin{document}
"""

_INDENTED = SCREEN - 4


class Shown:
    r"""A result, which goes into ``latex``, a Worksheet and Jupyter.

    >>> class Claim(Shown):
    ...     def _parts(self, on_screen):
    ...         return ["It seems that", sympy.Eq(sympy.Symbol("x"), 1)]
    >>> print(latex(Claim()))
    It seems that
    \begin{align*}
    &x = 1
    \end{align*}
    """

    __slots__ = ()
    _is_math_mode = False
    """Whether ``latex`` gives it as content for a formula, and not as whole environments."""

    def _parts(self, on_screen: bool) -> Iterable[object]:
        """Return paragraphs, as strings or ``words``, and anything else that ``latex`` takes."""
        raise NotImplementedError

    def _question(self) -> object:
        """Return what a sheet without solutions shows in its place, or None for nothing."""
        return None

    def _repr_latex_(self) -> str:
        return jupyter_latex(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(migration.upgraded(self, state))


class Block(ABC):
    """A part that is no paragraph."""

    @abstractmethod
    def on_page(self) -> str: ...

    @abstractmethod
    def on_screen(self) -> list[str]:
        """Return lines no wider than SCREEN."""


@dataclass(frozen=True)
class Math(Block):
    """Lines of mathematics, from a function of how many terms a sum may show."""

    lines: Callable[[int], list[str]]

    def on_page(self) -> str:
        return _aligned(self.lines(TERMS_IN_A_DOCUMENT))

    def on_screen(self) -> list[str]:
        return [_shrunk_for_screen(line, SCREEN) for line in self.lines(TERMS_IN_A_BLOCK)]


@dataclass(frozen=True)
class Display(Block):
    """Equations set apart from the text, side by side if they fit. The last may have a decimal."""

    equations: tuple[sympy.Eq, ...]
    decimal: Decimal | None = None

    def _shown_decimal(self) -> Decimal | None:
        return None if self.equations[-1].rhs.is_Integer else self.decimal

    def _lines(self, room: float) -> list[str]:
        broken = [break_lines(equation, room) for equation in self.equations]
        lines = [line for lines in broken for line in lines]
        together = r", \qquad ".join(lines)
        if len(lines) == len(broken) and width(together) <= room:
            lines = [together]
        return with_decimal(lines, self._shown_decimal(), room)

    def plain_lines(self) -> list[str]:
        lines = list(map(text, self.equations))
        if decimal := self._shown_decimal():
            lines[-1] += f" {'=' if decimal.is_exact else '~'} {decimal.text}"
        return lines

    def on_page(self) -> str:
        return _aligned(self._lines(PAGE))

    def on_screen(self) -> list[str]:
        return [rf"\qquad {_shrunk_for_screen(line, _INDENTED)}" for line in self._lines(_INDENTED)]


@portable
class Equations(tuple[sympy.Eq, ...]):
    """A tuple of equations that Jupyter typesets. Every ``recurrence()`` returns one.

    >>> x = sympy.Symbol("x")
    >>> Equations([sympy.Eq(x, 1)]) == (sympy.Eq(x, 1),)
    True
    """

    __slots__ = ()

    def _repr_latex_(self) -> str:
        return jupyter_latex(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.pretty(tuple(self))


@public
def latex(obj: object, *, standalone: bool = False) -> str:
    r"""Return LaTeX for an expression, a problem, a derivation, a worksheet or any other result.

    An expression or a problem gives math-mode content, to put in ``\[ \]``. The others give
    paragraphs and whole environments, which need amsmath, amssymb, booktabs, graphicx and
    longtable. With ``standalone`` the result is a document for pdflatex. What is too long for the
    page is abbreviated, and says so. Anything else raises ParameterError.

    >>> from exactprob import Fermat
    >>> print(latex(Fermat("a", "b", "K", "p").formula("beta")))
    I_{p}\left(K - a, K - b\right)
    """
    result = read_result(obj)
    parts = parts_of(result, on_screen=False)
    is_block = isinstance(result, Shown | Block | Words) and not getattr(
        result, "_is_math_mode", False
    )
    if standalone or is_block:
        body = _paragraphs(sentence_tex(x) if isinstance(x, Words) else x.on_page() for x in parts)
        return f"{_PREAMBLE}{body}\n\\end{{document}}\n" if standalone else body
    rows = (
        x.lines(TERMS_IN_A_BLOCK) if isinstance(x, Math) else sentence_lines(cast(Words, x))
        for x in parts
    )
    return stacked([line for lines in rows for line in lines])


def jupyter_latex(obj: object) -> str:
    """Return the ``_repr_latex_`` of anything that ``latex`` takes.

    It fits 850 pixels and KaTeX's limits. While it is made, any job that is estimated at more
    than a moment raises TooLargeError, which the object should catch to show less.
    """

    def lines() -> list[str]:
        parts = parts_of(obj, on_screen=True)
        rows = (sentence_lines(x, SCREEN) if isinstance(x, Words) else x.on_screen() for x in parts)
        return [line for lines in rows for line in ["", *lines]][1:]

    return displayed(limits.within(_DISPLAY_SECONDS, lines))


def read_result(obj: object, name: str = "latex's argument") -> object:
    """Return anything that ``latex`` takes, with a number or its text read as an expression."""
    if isinstance(obj, type):
        raise ParameterError(f"{name} is the class {obj.__name__}, not an instance: call it first")
    if isinstance(obj, Shown | Block | Words | sympy.Basic | sympy.MatrixBase) or _is_equations(
        obj
    ):
        return obj
    return read_number(obj, name)


def _is_equations(obj: object) -> TypeGuard[tuple[sympy.Eq, ...]]:
    return isinstance(obj, tuple) and bool(obj) and all(isinstance(x, sympy.Eq) for x in obj)


def parts_of(obj: object, *, on_screen: bool) -> list[Words | Block]:
    """Return the paragraphs and blocks of a result. A string is a paragraph."""
    if isinstance(obj, str | Block):
        return [Words(obj) if isinstance(obj, str) else obj]
    if isinstance(obj, Shown):
        return [part for x in obj._parts(on_screen) for part in parts_of(x, on_screen=on_screen)]
    if _is_equations(obj):
        return [Math(lambda terms: [line for x in obj for line in break_lines(x, PAGE, terms)])]
    return [Math(partial(value_lines, sympy.sympify(obj, strict=True)))]


def _paragraphs(blocks: Iterable[str]) -> str:
    """Join blocks. A display goes on from the words before it, with no empty line between."""
    return "\n\n".join(blocks).replace("\n\n\\begin{align*}", "\n\\begin{align*}")


def _aligned(lines: list[str]) -> str:
    """Return a display, in which a line that had no place to break is scaled down."""
    scaled = r"\resizebox{0.95\linewidth}{!}{$\displaystyle %s$}"
    rows = ("&" + (line if width(line) <= PAGE + 2 else scaled % line) for line in lines)
    return "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}"


def _shrunk_for_screen(line: str, room: float) -> str:
    """Set a line that had no place to break in smaller type."""
    excess = width(line) / room
    if excess <= 1:
        return line
    size = r"\scriptsize" if excess < 1.4 else r"\tiny"
    return rf"{{{size} {line}}}"
