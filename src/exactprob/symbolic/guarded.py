"""A wrapper for an answer that has no plain form in which floats are safe."""

from typing import Any

import sympy
from sympy.printing.precedence import precedence

from exactprob.kernels.forms import MOST_TERMS
from exactprob.numbers.evaluation import (
    CannotEvaluateError,
    Evaluator,
    Scope,
    Value,
    exact_value,
    real_of,
)
from exactprob.numbers.rounding import round_to_bits
from exactprob.numbers.writing import binary_float, rational
from exactprob.rendering.lines import break_lines, stacked
from exactprob.rendering.tex import TexPrinter, to_power
from exactprob.rendering.text import text
from exactprob.symbolic.numeric import Rigorous, as_meant

# A power that underflows then costs a term no more than 2**-120.
_LARGEST_COEFFICIENT_BITS = 900


class Guarded(Rigorous, sympy.Function):
    """``Guarded(e)`` equals e and prints as e, but floats put in for its symbols keep their digits.

    ``expand`` takes the guard off.

    >>> p = sympy.Symbol("p")
    >>> Guarded(sympy.expand((1 - p) ** 60)).subs(p, 0.9)
    1.00000000000000e-60
    """

    nargs = 1

    @classmethod
    def eval(cls, expr: sympy.Expr) -> sympy.Expr | None:
        return expr if expr.is_Atom or isinstance(expr, cls) else None

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        return evaluator(self.args[0], scope)

    def written_out(self) -> sympy.Expr:
        return self.args[0]

    def _eval_subs(self, old: sympy.Basic, new: sympy.Basic) -> Any:
        if not (new.is_Float or new.is_Rational) or self.free_symbols != {old}:
            return super()._eval_subs(old, new)
        number = as_meant(new)
        scope = {old: Evaluator(exact=True)(number, {})}
        if new.is_Rational:
            ratio = exact_value(self, scope)
            return None if ratio is None else rational(ratio)
        bits = new._prec  # noqa: SLF001
        try:
            return binary_float(round_to_bits(real_of(self, scope), bits), bits)
        except CannotEvaluateError:
            return self._subs(old, number)

    def _eval_derivative(self, x: sympy.Symbol) -> sympy.Expr:
        return Guarded(self.args[0].diff(x))

    def _eval_simplify(self, **hints: Any) -> sympy.Expr:
        return self

    def _eval_is_polynomial(self, symbols: Any) -> Any:
        return self.args[0].is_polynomial(*symbols)

    @property
    def precedence(self) -> int:
        return int(precedence(self.args[0]))

    def _sympystr(self, printer: Any) -> str:
        return text(self.args[0], whole=True)

    def _pretty(self, printer: Any) -> Any:
        return printer._print_seq(self.args, "(", ")")  # noqa: SLF001

    def textbook(self, printer: TexPrinter, exp: str | None = None) -> str:
        return to_power(rf"\left({stacked(break_lines(self.args[0]))}\right)", exp)


def guarded_if_long(expr: sympy.Expr) -> sympy.Expr:
    """Guard a sum of positive terms that is too long to compile, or whose numbers are."""
    terms = sympy.Add.make_args(expr)
    numbers = (term.as_coeff_Mul(rational=True)[0] for term in terms)
    if len(terms) > MOST_TERMS or any(
        abs(number.p.bit_length() - number.q.bit_length()) > _LARGEST_COEFFICIENT_BITS
        for number in numbers
    ):
        return Guarded(expr) if expr.free_symbols else expr
    return expr
