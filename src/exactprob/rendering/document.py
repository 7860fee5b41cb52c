"""The ``latex`` function: fragments and whole documents."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeGuard

import sympy

from exactprob import limits
from exactprob.errors import ParameterError
from exactprob.numbers.reading import read_number
from exactprob.rendering.lines import (
    TERMS_IN_A_BLOCK,
    TERMS_IN_A_DOCUMENT,
    break_lines,
    displayed,
    stacked,
    value_lines,
)
from exactprob.rendering.widths import PAGE, SCREEN, width
from exactprob.rendering.words import Words, sentence_lines, sentence_tex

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


class Shown:
    """What goes into ``latex``, a Worksheet and Jupyter."""

    __slots__ = ()

    def _question(self) -> object:
        """Return what a sheet without solutions shows in its place: words, or None for nothing."""
        return None

    def _answer(self) -> "Shown | None":
        """Return the rest of a result that opens with its question."""
        return None


class Block(Shown):
    """What ``latex`` gives as whole environments. :class:`Passage` is the easy way to be one."""

    __slots__ = ()

    def _latex_block(self) -> str:
        raise NotImplementedError

    def _screen_lines(self) -> list[str]:
        """Return lines of math-mode LaTeX, no wider than SCREEN."""
        return [line for row in repr(self).splitlines() for line in sentence_lines(row, SCREEN)]


class Mathematics(Shown):
    """What ``latex`` gives as math-mode content. Jupyter shows the same lines."""

    __slots__ = ()

    def _latex_lines(self, terms: int) -> list[str]:
        """Return the lines, with sums of more than ``terms`` terms abbreviated."""
        raise NotImplementedError

    def _repr_latex_(self) -> str:
        return jupyter_latex(self)


class Passage(Block):
    """A block made of parts, which give it both its LaTeX and its display in Jupyter.

    >>> class Claim(Passage):
    ...     def _parts(self):
    ...         return ["It seems that", sympy.Eq(sympy.Symbol("x"), 1)]
    >>> print(latex(Claim()))
    It seems that
    \\begin{align*}
    &x = 1
    \\end{align*}
    """

    __slots__ = ()

    def _parts(self) -> Iterable[object]:
        """Return paragraphs, as strings or ``words``, and anything else that ``latex`` takes."""
        raise NotImplementedError

    def _latex_block(self) -> str:
        return paragraphs(map(latex_block, parts_of(self)))

    def _screen_lines(self) -> list[str]:
        return _spaced(parts_of(self))

    def _repr_latex_(self) -> str:
        return jupyter_latex(self)


@dataclass(frozen=True)
class Lines(Mathematics):
    """Lines of mathematics, from a function of how many terms a sum may show."""

    lines: Callable[[int], list[str]]

    def _latex_lines(self, terms: int) -> list[str]:
        return self.lines(terms)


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
    if standalone:
        return document(latex_block(obj))
    if isinstance(obj, Block | Words):
        return latex_block(obj)
    return stacked(_lines(obj, TERMS_IN_A_BLOCK))


def jupyter_latex(obj: object) -> str:
    """Return the ``_repr_latex_`` of anything that ``latex`` takes.

    It fits 850 pixels and KaTeX's limits. While it is made, any job that is estimated at more
    than a moment raises TooLargeError, which the object should catch to show less.
    """
    return limits.within(_DISPLAY_SECONDS, lambda: displayed(screen_lines(obj)))


def screen_lines(obj: object) -> list[str]:
    if isinstance(obj, Block):
        return obj._screen_lines()  # noqa: SLF001
    if isinstance(obj, Words):
        return sentence_lines(obj, SCREEN)
    if (answer := answer_of(obj)) is not None:
        return _spaced([question_of(obj), answer])
    return list(map(shrunk_for_screen, _lines(obj, TERMS_IN_A_BLOCK)))


def _spaced(parts: Iterable[object]) -> list[str]:
    return [line for part in parts for line in ["", *screen_lines(part)]][1:]


def read_result(obj: object, name: str = "latex's argument") -> object:
    """Return anything that ``latex`` takes, with a number or its text read as an expression."""
    if isinstance(obj, type):
        raise ParameterError(f"{name} is the class {obj.__name__}, not an instance: call it first")
    if isinstance(obj, Shown | Words | sympy.Basic | sympy.MatrixBase) or _is_equations(obj):
        return obj
    return read_number(obj, name)


def _is_equations(obj: object) -> TypeGuard[tuple[sympy.Eq, ...]]:
    return isinstance(obj, tuple) and bool(obj) and all(isinstance(x, sympy.Eq) for x in obj)


def question_of(obj: object) -> object:
    """Return the part of a result that gives no answer away, or None."""
    question = obj._question() if isinstance(obj, Shown) else None  # noqa: SLF001
    if isinstance(obj, Words):
        return obj
    return Words(question) if isinstance(question, str) else question


def answer_of(obj: object) -> Shown | None:
    """Return what follows the question, for a result that opens with one."""
    return obj._answer() if isinstance(obj, Shown) else None  # noqa: SLF001


def parts_of(obj: object) -> list[object]:
    """Return a passage's parts, with its paragraphs as Words; anything else is one part."""
    if not isinstance(obj, Passage):
        return [obj]
    return [Words(x) if isinstance(x, str) else x for x in obj._parts()]  # noqa: SLF001


def latex_block(obj: object) -> str:
    """Return LaTeX that can stand in a document's body."""
    if isinstance(obj, Block):
        return obj._latex_block()  # noqa: SLF001
    if isinstance(obj, Words):
        return sentence_tex(obj)
    if (answer := answer_of(obj)) is not None:
        return paragraphs(map(latex_block, (question_of(obj), answer)))
    return aligned([f"&{shrunk_to_fit(line)}" for line in _lines(obj, TERMS_IN_A_DOCUMENT)])


def _lines(obj: object, terms: int) -> list[str]:
    result = read_result(obj)
    if isinstance(result, Mathematics):
        return result._latex_lines(terms)  # noqa: SLF001
    if _is_equations(result):
        return [line for equation in result for line in break_lines(equation, PAGE, terms)]
    return value_lines(sympy.sympify(result, strict=True), terms)


def document(block: str) -> str:
    return f"{_PREAMBLE}{block}\n\\end{{document}}\n"


def paragraphs(blocks: Iterable[str]) -> str:
    """Join blocks. A display goes on from the words before it, with no empty line between."""
    return "\n\n".join(blocks).replace("\n\n\\begin{align*}", "\n\\begin{align*}")


def aligned(rows: list[str]) -> str:
    return "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}"


def shrunk_to_fit(line: str, room: float = PAGE) -> str:
    """Scale down a line that had no place to break."""
    if width(line) <= room + 2:
        return line
    return rf"\resizebox{{{0.95 * room / PAGE:.2f}\linewidth}}{{!}}{{$\displaystyle {line}$}}"


def shrunk_for_screen(line: str, room: float = SCREEN) -> str:
    """Set a line that had no place to break in smaller type."""
    excess = width(line) / room
    if excess <= 1:
        return line
    size = r"\scriptsize" if excess < 1.4 else r"\tiny"
    return rf"{{{size} {line}}}"
