"""The steps from a model to its answer."""

from dataclasses import dataclass
from textwrap import fill
from typing import Any

import sympy

from exactprob.rendering.document import Block, aligned, latex_block, shrunk_to_fit
from exactprob.rendering.escaping import prose
from exactprob.rendering.lines import break_lines, stacked, text_lines
from exactprob.rendering.tex import TexPrinter
from exactprob.rendering.text import text
from exactprob.rendering.widths import PAGE, width


@dataclass(frozen=True, repr=False)
class Step(Block):
    """An equation, and the reason for it in one sentence."""

    equation: sympy.Eq
    reason: str

    def __repr__(self) -> str:
        return f"Step({text(self.equation)}, {self.reason!r})"

    def _latex_block(self) -> str:
        return latex_block(Derivation((self,)))

    def _repr_latex_(self) -> str:
        return Derivation((self,))._repr_latex_()


def step(left: Any, right: Any, reason: str) -> Step:
    return Step(sympy.Eq(left, right, evaluate=False), reason)


@dataclass(frozen=True, repr=False)
class Derivation(Block):
    """The :class:`Step` objects that lead to a problem's answer, in ``steps``."""

    steps: tuple[Step, ...]

    def __repr__(self) -> str:
        return "\n".join(
            fill(f"{number}. {step.reason}", 88, subsequent_indent="   ")
            + f"\n       {text(step.equation)}"
            for number, step in enumerate(self.steps, 1)
        )

    def _latex_block(self) -> str:
        lefts = [TexPrinter().tex(step.equation.lhs) for step in self.steps]
        room = PAGE - max(map(width, lefts), default=0) - 3
        rows = []
        for left, step in zip(lefts, self.steps, strict=True):
            first, *rest = (
                shrunk_to_fit(line, room) for line in break_lines(step.equation.rhs, room)
            )
            rows += [f"\\intertext{{{prose(step.reason)}}}\n{left} &= {first}"]
            rows += [f"&{line}" for line in rest]
        return aligned(rows)

    def _repr_latex_(self) -> str:
        lines = []
        for number, step in enumerate(self.steps, 1):
            lines += text_lines(f"{number}. {step.reason}", 1.4 * PAGE)
            lines += [rf"\qquad {line}" for line in break_lines(step.equation, 1.3 * PAGE)]
        return rf"$\displaystyle {stacked(lines)}$"
