"""Equations that are shown together."""

from dataclasses import dataclass
from typing import Any

import sympy

from exactprob.rendering.document import (
    Block,
    aligned,
    jupyter_latex,
    shrunk_for_screen,
    shrunk_to_fit,
)
from exactprob.rendering.lines import Decimal, break_lines, with_decimal
from exactprob.rendering.text import text
from exactprob.rendering.widths import PAGE, SCREEN, width

_ROOM = SCREEN - 4  # On a screen, after the indent.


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

    def _latex_block(self) -> str:
        return aligned([f"&{shrunk_to_fit(line)}" for line in self._lines(PAGE)])

    def _screen_lines(self) -> list[str]:
        return [rf"\qquad {shrunk_for_screen(line, _ROOM)}" for line in self._lines(_ROOM)]
