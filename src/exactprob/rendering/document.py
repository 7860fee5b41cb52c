"""The ``latex`` function: fragments and whole documents."""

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
        raise ParameterError(f"latex needs an instance, not the class {obj.__name__}: call it first")
    if hasattr(obj, "_latex_block"):
        block = str(obj._latex_block())
    else:
        terms = TERMS_IN_A_DOCUMENT if standalone else TERMS_IN_A_BLOCK
        if hasattr(obj, "_latex_lines"):
            lines = obj._latex_lines(terms)
        else:
            expr = obj if isinstance(obj, sympy.Basic) else read_number(obj, "latex's argument")
            lines = break_lines(expr, PAGE, terms)
        if not standalone:
            return stacked(lines)
        block = aligned([f"&{_shrunk_to_fit(line)}" for line in lines])
    return document(block) if standalone else block


def document(block: str) -> str:
    return f"{_PREAMBLE}{block}\n\\end{{document}}\n"


def aligned(rows: list[str]) -> str:
    return "\\begin{align*}\n" + " \\\\\n".join(rows) + "\n\\end{align*}"


def _shrunk_to_fit(line: str) -> str:
    if width(line) <= PAGE + 2:
        return line
    return rf"\resizebox{{0.95\linewidth}}{{!}}{{$\displaystyle {line}$}}"
