"""Long expressions broken into lines of LaTeX that fit the page."""

import re
from typing import NamedTuple

import sympy

from exactprob.numbers.rounding import Digits
from exactprob.numbers.writing import SHOWN_DIGITS
from exactprob.rendering.escaping import text_in_math
from exactprob.rendering.tex import (
    TexPrinter,
    is_negative,
    is_operator,
    joint,
    ordered_terms,
    split_product,
)
from exactprob.rendering.widths import PAGE, width

# An aligned block cannot break across pages; a whole document can.
TERMS_IN_A_BLOCK = 24
TERMS_IN_A_DOCUMENT = 500

_FEWEST_DIGITS = 20  # Abbreviating a shorter number would make it longer.
_INLINE_DIGITS = 24
_INDENT = 4.0
_BRACKETS = 6.0
_DIGITS_IN_A_LINE = 46


def break_lines(expr: sympy.Basic, room: float = PAGE, terms: int = TERMS_IN_A_BLOCK) -> list[str]:
    """Return the lines, with sums of more than ``terms`` terms abbreviated."""
    breaker = _Breaker(TexPrinter(min(SHOWN_DIGITS, max(int(room) - 4, _FEWEST_DIGITS))), terms)
    if breaker.fits(expr, room):
        return [breaker.printer.tex(expr)]
    first, *rest = _fill(breaker.pieces(expr, room - _INDENT), room - _INDENT)
    return [first, *(rf"\quad {{}} {line}" for line in rest)]


class Decimal(NamedTuple):
    """A decimal as it is shown beside an exact value."""

    text: str
    is_exact: bool


def decimal_of(digits: Digits | None) -> Decimal | None:
    return None if digits is None else Decimal(digits.text(trim=True), digits.is_exact)


def answer_lines(
    name: sympy.Symbol, value: sympy.Expr | None, digits: Digits | None, terms: int
) -> list[str]:
    """Return the lines of ``name = value = decimal``, where either may be out of reach."""
    if value is None:
        ending = r" \text{ (not computed)}" if digits is None else ""
        return with_decimal([TexPrinter().tex(name) + ending], decimal_of(digits))
    lines = break_lines(sympy.Eq(name, value, evaluate=False), PAGE, terms)
    return lines if value.is_Integer else with_decimal(lines, decimal_of(digits))


def with_decimal(lines: list[str], decimal: Decimal | None, room: float = PAGE) -> list[str]:
    """Return the lines of a value, with its decimal after them."""
    if decimal is None:
        return lines
    mantissa, _, exponent = decimal.text.partition("e")
    pieces = [
        mantissa[start : start + _DIGITS_IN_A_LINE]
        for start in range(0, len(mantissa), _DIGITS_IN_A_LINE)
    ]
    pieces[0] = ("= " if decimal.is_exact else r"\approx ") + pieces[0]
    if exponent:
        pieces[-1] += rf" \times 10^{{{exponent}}}"
    if len(pieces) == 1 and width(f"{lines[-1]} {pieces[0]}") <= room:
        return [*lines[:-1], f"{lines[-1]} {pieces[0]}"]
    return [*lines, *(rf"\quad {{}} {piece}" for piece in pieces)]


def text_lines(text: str, room: float = PAGE) -> list[str]:
    """Return text as lines of math-mode LaTeX, broken at spaces where it has them."""
    lines = [""]
    for word in text.split(" "):
        if lines[-1] and width(text_in_math(f"{lines[-1]} {word}")) > room:
            lines.append("")
        for character in f" {word}" if lines[-1] else word:
            if len(lines[-1]) * 10 > room and width(text_in_math(lines[-1] + character)) > room:
                lines.append("")
            lines[-1] += character
    return [text_in_math(line) or "{}" for line in lines]


def stacked(lines: list[str]) -> str:
    """Return lines as one piece of math-mode LaTeX."""
    if len(lines) == 1:
        return lines[0]
    return "\\begin{aligned}\n" + " \\\\\n".join(f"&{line}" for line in lines) + "\n\\end{aligned}"


def displayed(lines: list[str]) -> str:
    """Return lines as Jupyter's text/latex."""
    return rf"$\displaystyle {stacked(lines)}$"


def inline_pieces(expr: sympy.Basic) -> list[str]:
    """Return mathematics for a sentence, in pieces between which a line may end."""
    printer = TexPrinter(_INLINE_DIGITS)
    if expr.is_Rational and not expr.is_Integer:
        return [f"{printer.tex(sympy.Integer(expr.p))}/{printer.tex(sympy.Integer(expr.q))}"]
    pieces = _Breaker(printer, TERMS_IN_A_BLOCK).pieces(expr, PAGE / 2)
    return [pieces[0], *(f"{{}} {piece.strip()}" for piece in pieces[1:])]


def _fill(pieces: list[str], room: float) -> list[str]:
    lines, used = [""], 0.0
    for piece in pieces:
        needed = width(piece)
        if lines[-1] and (used + needed > room or piece.startswith("\n")):
            piece = re.sub(r"^\s*\\(,|cdot\b)", r"\\times", piece)
            lines.append("")
            used, needed = 0.0, width(piece)
        lines[-1] = f"{lines[-1]} {piece.strip()}".strip()
        used += needed
    return lines


def _between(before: str, pieces: list[str], after: str = "") -> list[str]:
    pieces = [f"{before} {pieces[0]}", *pieces[1:]]
    return [*pieces[:-1], f"{pieces[-1]} {after}"]


class _Breaker:
    """Cuts an expression into pieces, between any two of which a line may end."""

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
            return [
                TexPrinter(min(self.printer.max_digits, max(int(room) - 2, _FEWEST_DIGITS))).tex(
                    expr
                )
            ]
        if isinstance(expr, sympy.Eq):
            return self.pieces(expr.lhs, room) + _between("=", self.pieces(expr.rhs, room - 3))
        if isinstance(expr, sympy.Piecewise):
            return self.cases(expr, room)
        if expr.is_Add:
            return self.sum(expr, room)
        if expr.is_Mul or (expr.is_Pow and expr.exp.is_Rational and expr.exp < 0):
            return self.product(expr, room)
        if expr.is_Pow:
            power = f"^{{{self.printer.tex(expr.exp)}}}"
            return _between("", self.bracketed(expr.base, room - width(power)), power)
        if isinstance(expr, sympy.Sum) or hasattr(expr, "textbook_parts"):
            parts = getattr(type(expr), "textbook_parts", None)
            head, body, tail = (
                parts(expr, self.printer) if parts else self.printer.operator_parts(expr)
            )
            pieces = _between("", self.factor(body, room - width(tail)), tail)
            is_too_wide = width(head + pieces[0]) > room
            if is_too_wide and body.is_Mul:
                pieces = _between("", self.product(body, room - width(head + tail)), tail)
            return _between(head, pieces) if width(head + pieces[0]) <= room else [head, *pieces]
        return [self.printer.tex(expr)]

    def bracketed(self, expr: sympy.Expr, room: float) -> list[str]:
        size = r"\bigg" if expr.has(sympy.Sum) else r"\big"
        return _between(f"{size}l(", self.pieces(expr, room - _BRACKETS / 2), f"{size}r)")

    def factor(self, expr: sympy.Expr, room: float, *, last: bool = True) -> list[str]:
        needs_brackets = expr.is_Add or (is_operator(expr) and not last)
        return self.bracketed(expr, room) if needs_brackets else self.pieces(expr, room)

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
            return self.factor(front, room) + self.factors(after, room)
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
            pieces += _between(joint(parts[0].strip()) if pieces else "", parts)
        return pieces

    def cases(self, expr: sympy.Piecewise, room: float) -> list[str]:
        pieces: list[str] = []
        for value, test in expr.args:
            condition = rf"\quad {self.printer.condition(test)}" + ";" * (test is not sympy.true)
            pieces += [*_between("\n" * bool(pieces), self.pieces(value, room)), condition]
        return pieces
