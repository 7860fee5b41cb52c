"""Tables as plain text, Markdown, HTML and LaTeX. A cell is text or an expression."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TypeAlias

import sympy

from exactprob.rendering.document import Block, jupyter_latex
from exactprob.rendering.escaping import prose
from exactprob.rendering.lines import break_lines, text_lines
from exactprob.rendering.text import text
from exactprob.rendering.widths import PAGE, SCREEN, text_width, width

Cell: TypeAlias = str | sympy.Expr

_COLUMN_GAP = 2.4
_NARROW_GAP = 1.2
_FOOTNOTESIZE = 0.86
_WIDTH_OF_A_DOUBLE = 28.0
_NARROWEST = 10.0


@dataclass(frozen=True)
class Table(Block):
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def _text_rows(self) -> list[list[str]]:
        return [
            [" ".join(cell.splitlines()) if isinstance(cell, str) else text(cell) for cell in row]
            for row in (self.header, *self.rows)
        ]

    def text(self) -> str:
        rows = self._text_rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def markdown(self) -> str:
        rows = [
            [re.sub(r"[\\|*`<>\[\]&$]", r"\\\g<0>", cell) for cell in row]
            for row in self._text_rows()
        ]
        rows.insert(1, ["---"] * len(self.header))
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    def html(self) -> str:
        def line(row: list[str], tag: str) -> str:
            cells = (
                f'<{tag} style="text-align: left; white-space: pre-wrap">{html_text(cell)}</{tag}>'
                for cell in row
            )
            return f"<tr>{''.join(cells)}</tr>"

        header, *rows = self._text_rows()
        body = "".join(line(row, "td") for row in rows)
        return f"<table><thead>{line(header, 'th')}</thead><tbody>{body}</tbody></table>"

    def _latex_block(self) -> str:
        """Return a booktabs table that fits the page and breaks across pages."""
        columns = len(self.header)
        rows, natural = self._math_rows((PAGE - _NARROW_GAP * columns) / _FOOTNOTESIZE)
        is_wide = natural + _COLUMN_GAP * columns > PAGE
        lines = [
            r"\begingroup" + r"\footnotesize\setlength{\tabcolsep}{3pt}" * is_wide,
            rf"\begin{{longtable}}{{{'l' * len(self.header)}}}",
            r"\toprule",
            " & ".join(map(prose, self.header)) + r" \\",
            r"\midrule",
            r"\endhead",
            r"\bottomrule",
            r"\endfoot",
        ]
        for row in rows:
            gap = r" \addlinespace[0.8em]" * any(r"\frac" in cell for cell in row)
            lines.append(
                " & ".join(rf"$\displaystyle {cell}$" if cell else "" for cell in row)
                + r" \\"
                + gap
            )
        return "\n".join([*lines, r"\end{longtable}", r"\endgroup"])

    def _screen_lines(self) -> list[str]:
        return [self.array()]

    def _repr_latex_(self) -> str:
        return jupyter_latex(self)

    def array(self) -> str:
        """Return math-mode LaTeX that fits Jupyter's output."""
        rows, _ = self._math_rows(SCREEN - _COLUMN_GAP * len(self.header))
        header = " & ".join(text_lines(name)[0] for name in self.header)
        body = r" \\[6pt] ".join(
            " & ".join(rf"\displaystyle {cell}" for cell in row) for row in rows
        )
        return (
            rf"\begin{{array}}{{{'l' * len(self.header)}}} {header} \\ \hline {body} \end{{array}}"
        )

    def _math_rows(self, room: float) -> tuple[list[tuple[str, ...]], float]:
        """Return a row for each line, with the widest columns broken, and the width unbroken."""
        cells = [[_cell_lines(cell, room) for cell in row] for row in self.rows]
        natural = [
            max([text_width(name), *(width(line) for row in cells for line in row[column])])
            for column, name in enumerate(self.header)
        ]
        shares = _shares(natural, room)
        rows: list[tuple[str, ...]] = []
        for row, broken in zip(self.rows, cells, strict=True):
            fitted = (
                lines if max(map(width, lines)) <= share else _cell_lines(cell, share)
                for cell, lines, share in zip(row, broken, shares, strict=True)
            )
            rows += zip_longest(*fitted, fillvalue="")
        return rows, sum(natural)


def html_text(content: str) -> str:
    """Escape text for Jupyter, where MathJax would typeset what stands between dollar signs."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(content))


def _cell_lines(cell: Cell, room: float) -> list[str]:
    if isinstance(cell, str):
        return text_lines(cell, room)
    lines = break_lines(cell, room)
    return text_lines("(omitted)") if cell.is_Rational and width(lines[0]) > room else lines


def _shares(widths: list[float], room: float) -> list[float]:
    """Cut the widest columns down. One that a double just fills stays whole, if there is room."""
    whole = [column for column in widths if column <= _WIDTH_OF_A_DOUBLE]
    cut = len(widths) - len(whole)
    spare = (room - sum(whole)) / max(cut, 1)
    if cut and _NARROWEST <= spare <= _WIDTH_OF_A_DOUBLE:
        return [column if column <= _WIDTH_OF_A_DOUBLE else spare for column in widths]
    for position, column in enumerate(sorted(widths)):
        share = room / (len(widths) - position)
        if column > share:
            return [min(share, other) for other in widths]
        room -= column
    return widths
