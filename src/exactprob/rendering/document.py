"""The ``latex`` function: fragments and whole documents."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy

from exactprob.errors import ParameterError
from exactprob.numbers.reading import read_number
from exactprob.rendering.lines import TERMS_IN_A_BLOCK, TERMS_IN_A_DOCUMENT, break_lines, stacked
from exactprob.rendering.widths import PAGE, width

_PREAMBLE = r"""\documentclass{article}
\usepackage{amsmath, amssymb, booktabs, graphicx, longtable}
\allowdisplaybreaks
\setlength{\parindent}{0pt}
\setlength{\emergencystretch}{3em}
\begin{document}
"""


class Block:
    """What ``latex`` gives as whole environments."""

    __slots__ = ()

    def _latex_block(self) -> str:
        raise NotImplementedError


class Mathematics:
    """What ``latex`` gives as math-mode content."""

    __slots__ = ()

    def _latex_lines(self, terms: int) -> list[str]:
        """Return the lines, with sums of more than ``terms`` terms abbreviated."""
        raise NotImplementedError


@dataclass(frozen=True)
class Lines(Mathematics):
    """Lines of mathematics, from a function of how many terms a sum may show."""

    lines: Callable[[int], list[str]]

    def _latex_lines(self, terms: int) -> list[str]:
        return self.lines(terms)


def latex(obj: object, *, standalone: bool = False) -> str:
    r"""Return LaTeX for an expression, a problem, a distribution, a derivation or a report.

    An expression or a problem gives math-mode content, to put in ``\[ \]``. The others give
    whole environments, which need amsmath, booktabs and longtable. With ``standalone`` the result
    is a document for pdflatex. What is too long for the page is abbreviated, and says so.

    >>> from exactprob import Fermat
    >>> print(latex(Fermat("a", "b", "K", "p").formula("beta")))
    I_{p}\left(K - a, K - b\right)
    """
    if isinstance(obj, type):
        raise ParameterError(
            f"latex needs an instance, not the class {obj.__name__}: call it first"
        )
    if standalone:
        return document(latex_block(obj))
    return latex_block(obj) if isinstance(obj, Block) else stacked(_lines(obj, TERMS_IN_A_BLOCK))


def latex_block(obj: object) -> str:
    """Return LaTeX that can stand in a document's body."""
    if isinstance(obj, Block):
        return obj._latex_block()  # noqa: SLF001
    return aligned([f"&{shrunk_to_fit(line)}" for line in _lines(obj, TERMS_IN_A_DOCUMENT)])


def _lines(obj: object, terms: int) -> list[str]:
    if isinstance(obj, Mathematics):
        return obj._latex_lines(terms)  # noqa: SLF001
    if isinstance(obj, tuple) and obj and all(isinstance(part, sympy.Eq) for part in obj):
        return [line for equation in obj for line in break_lines(equation, PAGE, terms)]
    expr = obj if isinstance(obj, sympy.Basic) else read_number(obj, "latex's argument")
    return break_lines(expr, PAGE, terms)


def document(block: str) -> str:
    return f"{_PREAMBLE}{block}\n\\end{{document}}\n"


def aligned(rows: list[str]) -> str:
    return "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}"


def shrunk_to_fit(line: str, room: float = PAGE) -> str:
    """Scale down a line that had no place to break."""
    if width(line) <= room + 2:
        return line
    return rf"\resizebox{{{0.95 * room / PAGE:.2f}\linewidth}}{{!}}{{$\displaystyle {line}$}}"
