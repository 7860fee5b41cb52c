"""Long expressions broken into lines of LaTeX that fit the page."""

import re
from textwrap import wrap
from typing import NamedTuple

import sympy

from exactprob.numbers.evaluation import real_of
from exactprob.numbers.rounding import Digits, round_to_digits
from exactprob.numbers.writing import SHOWN_DIGITS
from exactprob.rendering.breaking import FEWEST_DIGITS, Breaker, filled
from exactprob.rendering.escaping import text_in_math
from exactprob.rendering.tex import TexPrinter
from exactprob.rendering.widths import PAGE, width

# An aligned block cannot break across pages; a whole document can.
TERMS_IN_A_BLOCK = 24
TERMS_IN_A_DOCUMENT = 500
DECIMAL_DIGITS = 15

_INLINE_DIGITS = 24
_INDENT = 4.0
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_DIGITS_IN_A_LINE = 46
# KaTeX gives up after 1,000 macros. These spaces are macros to it, and a kern is not.
_KERNS = {r"\,": r"\kern.17em ", r"\quad": r"\kern1em ", r"\qquad": r"\kern2em "}


def break_lines(expr: sympy.Basic, room: float = PAGE, terms: int = TERMS_IN_A_BLOCK) -> list[str]:
    """Return the lines, with sums of more than ``terms`` terms abbreviated."""
    breaker = Breaker(TexPrinter(min(SHOWN_DIGITS, max(int(room) - 4, FEWEST_DIGITS))), terms)
    if breaker.fits(expr, room):
        return [breaker.printer.tex(expr)]
    value = expr.rhs if isinstance(expr, sympy.Eq) else expr
    if isinstance(value, sympy.Piecewise):
        return [line for case in value.args for line in _case_lines(expr, case, room, terms)]
    first, *rest = filled(breaker.pieces(expr, room - _INDENT), room - _INDENT)
    return [first, *(rf"\quad {{}} {line}" for line in rest)]


class Decimal(NamedTuple):
    """A decimal as it is shown beside an exact value."""

    text: str
    is_exact: bool = False

    def _halves(self) -> tuple[str, str]:
        mantissa, _, exponent = self.text.partition("e")
        return mantissa, re.sub(r"^\+?(-?)0*", r"\1", exponent)

    def tex(self) -> str:
        mantissa, exponent = self._halves()
        return rf"{mantissa} \times 10^{{{exponent}}}" if exponent else mantissa

    def unicode(self) -> str:
        """Return it for HTML or a plot, with a power of ten as ``tex`` has it."""
        mantissa, exponent = self._halves()
        power = exponent.translate(_RAISED)
        return f"{mantissa} \N{MULTIPLICATION SIGN} 10{power}" if exponent else mantissa


def decimal_of(digits: Digits | None) -> Decimal | None:
    return None if digits is None else Decimal(digits.text(trim=True), digits.is_exact)


def _case_lines(whole: sympy.Basic, case: sympy.Tuple, room: float, terms: int) -> list[str]:
    """Return one case of a formula that is too wide for a brace, with its own left side."""
    value, test = case
    shown = sympy.Eq(whole.lhs, value, evaluate=False) if isinstance(whole, sympy.Eq) else value
    *lines, last = break_lines(shown, room, terms)
    condition = rf"\qquad {TexPrinter().condition(test)}"
    is_roomy = width(last + condition) <= room
    return [*lines, f"{last} {condition}"] if is_roomy else [*lines, last, condition]


def value_lines(value: sympy.Basic, terms: int) -> list[str]:
    """Return the lines of a value alone. A fraction that is abbreviated is given its decimal."""
    lines = break_lines(value, PAGE, terms)
    if not value.is_Rational or "omitted" not in lines[0]:
        return lines
    return with_decimal(lines, decimal_of(round_to_digits(real_of(value), DECIMAL_DIGITS)))


def answer_lines(
    name: sympy.Symbol, value: sympy.Expr | None, digits: Digits | None, terms: int
) -> list[str]:
    """Return the lines of ``name = value = decimal``, where either may be out of reach."""
    if value is None:
        ending = r" \text{ (not computed)}" if digits is None else ""
        return with_decimal([TexPrinter().tex(name) + ending], decimal_of(digits))
    lines = break_lines(sympy.Eq(name, value, evaluate=False), PAGE, terms)
    return lines if value.is_Integer else with_decimal(lines, decimal_of(digits))


def decimal_pieces(decimal: Decimal, room: float = _DIGITS_IN_A_LINE) -> list[str]:
    mantissa, space, power = decimal.tex().partition(" ")
    pieces = wrap(mantissa, max(int(room), 1), break_on_hyphens=False)
    return [*pieces[:-1], pieces[-1] + space + power]


def with_decimal(lines: list[str], decimal: Decimal | None, room: float = PAGE) -> list[str]:
    """Return the lines of a value, with its decimal after them."""
    if decimal is None:
        return lines
    pieces = decimal_pieces(decimal)
    pieces[0] = ("= " if decimal.is_exact else r"\approx ") + pieces[0]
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
    """Return lines as one piece of math-mode LaTeX. An empty line is a small gap."""
    if len(lines) == 1:
        return lines[0]
    rows = " \\\\\n".join(f"&{line}" for line in lines).replace("\\\\\n& \\\\\n", "\\\\[0.5em]\n")
    return f"\\begin{{aligned}}\n{rows}\n\\end{{aligned}}"


def displayed(lines: list[str]) -> str:
    """Return lines as Jupyter's text/latex."""
    tex = re.sub(r"\\(?:[A-Za-z]+|.)", lambda found: _KERNS.get(found[0], found[0]), stacked(lines))
    return rf"$\displaystyle {tex}$"


def inline_pieces(expr: sympy.Basic) -> list[str]:
    """Return mathematics for a sentence, in pieces between which a line may end."""
    printer = TexPrinter(_INLINE_DIGITS)
    if expr.is_Rational and not expr.is_Integer:
        return [f"{printer.tex(sympy.Integer(expr.p))}/{printer.tex(sympy.Integer(expr.q))}"]
    pieces = Breaker(printer, TERMS_IN_A_BLOCK).pieces(expr, PAGE / 2)
    return [pieces[0], *(f"{{}} {piece.strip()}" for piece in pieces[1:])]
