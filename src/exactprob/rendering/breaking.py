"""Expressions cut into pieces of LaTeX, between any two of which a line may end."""

import re

import sympy

from exactprob.rendering.ordering import (
    is_negative,
    is_sum,
    needs_brackets,
    ordered_terms,
    split_product,
)
from exactprob.rendering.tex import TexPrinter, joint
from exactprob.rendering.widths import width
from exactprob.rendering.written import WrittenProduct

FEWEST_DIGITS = 20  # Abbreviating a shorter number would make it longer.

_BRACKETS = 6.0
_SHORT_LEFT_SIDE = 24.0
# A piece may begin with one of these marks, which filling takes off.
_NEW_LINE = "\n"
_FACTOR = "\t"


def filled(pieces: list[str], room: float) -> list[str]:
    """Return the pieces in lines. A factor that begins a line gets its sign of multiplication."""
    lines, used = [""], 0.0
    for piece in pieces:
        if lines[-1] and (used + width(piece.strip()) > room or piece.startswith(_NEW_LINE)):
            piece = re.sub(rf"^{_FACTOR}\s*(\\,|\\cdot\b)?", r"\\times ", piece)
            lines.append("")
            used = 0.0
        lines[-1] = f"{lines[-1]} {piece.strip()}".strip()
        used += width(piece.strip())
    return lines


def _as_factor(pieces: list[str]) -> list[str]:
    return _between(_FACTOR + joint(pieces[0].strip()), pieces)


def _between(before: str, pieces: list[str], after: str = "") -> list[str]:
    pieces = [f"{before} {pieces[0]}", *pieces[1:]]
    return [*pieces[:-1], f"{pieces[-1]} {after}"]


class Breaker:
    """Cuts expressions, with sums of more than ``terms`` terms abbreviated."""

    def __init__(self, printer: TexPrinter, terms: int) -> None:
        self.printer, self.terms = printer, terms

    def fits(self, expr: sympy.Basic, room: float) -> bool:
        if any(len(part.args) > room for part in expr.atoms(sympy.Add)):
            return False
        return width(self.printer.tex(expr)) <= room

    def pieces(self, expr: sympy.Basic, room: float) -> list[str]:
        if self.fits(expr, room):
            return [self.printer.tex(expr)]
        if expr.is_Rational:
            digits = min(self.printer.max_digits, max(int(room) - 2, FEWEST_DIGITS))
            return [TexPrinter(digits).tex(expr)]
        if isinstance(expr, sympy.Eq):
            return self.equation(expr, room)
        if isinstance(expr, sympy.Piecewise):
            return self.cases(expr, room)
        if is_sum(expr):
            return self.sum(expr, room)
        if isinstance(expr, WrittenProduct):
            return self.factors(list(expr.args), room)
        if expr.is_Mul or (expr.is_Pow and expr.exp.is_Rational and expr.exp < 0):
            return self.product(expr, room)
        if expr.is_Pow:
            power = f"^{{{self.printer.tex(expr.exp)}}}"
            return _between("", self.bracketed(expr.base, room - width(power)), power)
        if isinstance(expr, sympy.Sum) or hasattr(expr, "textbook_parts"):
            return self.operator(expr, room)
        if isinstance(expr, sympy.Function) and len(expr.args) == 1:
            return self.function(expr, room)
        return [self.printer.tex(expr)]

    def equation(self, equation: sympy.Eq, room: float) -> list[str]:
        left = self.pieces(equation.lhs, room)
        if len(left) > 1 or width(left[0]) > _SHORT_LEFT_SIDE:
            return left + _between("=", self.pieces(equation.rhs, room - 3))
        return _between(f"{left[0]} =", self.pieces(equation.rhs, room - width(left[0])))

    def operator(self, expr: sympy.Expr, room: float) -> list[str]:
        parts = getattr(type(expr), "textbook_parts", None)
        head, body, tail = parts(expr, self.printer) if parts else self.printer.operator_parts(expr)
        pieces = _between("", self.factor(body, room - width(tail)), tail)
        if width(head + pieces[0]) > room and (body.is_Mul or is_sum(body) or body.is_Pow):
            pieces = _between("", self.factor(body, room - width(head + tail)), tail)
        return _between(head, pieces) if width(head + pieces[0]) <= room else [head, *pieces]

    def function(self, expr: sympy.Function, room: float) -> list[str]:
        """Break inside the brackets of a function such as log or erfc; e^x becomes exp(x)."""
        name, bracket, rest = self.printer.tex(expr.func(sympy.Symbol("x"))).partition(r"{\left(")
        if isinstance(expr, sympy.exp):
            name = r"\exp"
        elif not bracket or rest.replace(" ", "") != r"x\right)}":
            return [self.printer.tex(expr)]
        return _between(name, self.bracketed(expr.args[0], room - width(name)))

    def bracketed(self, expr: sympy.Expr, room: float) -> list[str]:
        size = r"\bigg" if expr.has(sympy.Sum) else r"\big"
        return _between(f"{size}l(", self.pieces(expr, room - _BRACKETS / 2), f"{size}r)")

    def factor(self, expr: sympy.Expr, room: float, *, last: bool = True) -> list[str]:
        if needs_brackets(expr, last=last):
            return self.bracketed(expr, room)
        return self.pieces(expr, room)

    def sum(self, expr: sympy.Add, room: float) -> list[str]:
        def signed(terms: list[sympy.Expr]) -> list[str]:
            pieces = []
            for term in terms:
                sign, size = ("-", -term) if is_negative(term) else ("+", term)
                pieces += _between(sign, self.factor(size, room - 3))
            return pieces

        terms, kept = ordered_terms(expr), self.terms // 2
        if len(terms) > self.terms + 2:
            gap = rf"+ \cdots \text{{({len(terms) - 2 * kept:,} terms omitted)}} \cdots"
            pieces = [*signed(terms[:kept]), gap, *signed(terms[-kept:])]
        else:
            pieces = signed(terms)
        return [pieces[0].removeprefix("+"), *pieces[1:]]

    def product(self, expr: sympy.Expr, room: float) -> list[str]:
        if is_negative(expr):
            return _between("-", self.factor(-expr, room - 3))
        above, below, after = split_product(expr)
        if below and after:
            front = sympy.Mul(*(factor for factor in expr.args if factor not in after))
            return self.factor(front, room) + _as_factor(self.factors(after, room))
        pieces = self.factors(above + after, room) or ["1"]
        if len(below) > 1:
            return pieces + _between(
                r"\big/ \bigl(", self.factors(below, room - _BRACKETS), r"\bigr)"
            )
        return pieces + (_between(r"\big/", self.factors(below, room - 2)) if below else [])

    def factors(self, factors: list[sympy.Expr], room: float) -> list[str]:
        pieces: list[str] = []
        for position, factor in enumerate(factors, 1):
            parts = self.factor(factor, room - 2, last=position == len(factors))
            pieces += _as_factor(parts) if pieces else parts
        return pieces

    def cases(self, expr: sympy.Piecewise, room: float) -> list[str]:
        pieces: list[str] = []
        for value, test in expr.args:
            ending = "" if test is sympy.true else ";"
            pieces += _between(_NEW_LINE if pieces else "", self.pieces(value, room))
            pieces.append(rf"\quad {self.printer.condition(test)}{ending}")
        return pieces
