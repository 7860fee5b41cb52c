"""Sums and products that stay just as a derivation writes them, until ``doit``."""

import math
from typing import Any

import sympy
from mpmath.libmp import prec_to_dps
from sympy.printing.precedence import PRECEDENCE

from exactprob.numbers.evaluation import Evaluator, Scope, Value


class _Written(sympy.Expr):
    is_commutative = True

    def __new__(cls, *parts: Any) -> Any:
        if len(parts) == 1:
            return sympy.S(parts[0])
        return sympy.Expr.__new__(cls, *map(sympy.S, parts))

    def _eval_evalf(self, prec: int) -> Any:
        return self.doit().evalf(prec_to_dps(prec) + 2)


class WrittenSum(_Written):
    """Terms in the order given, none gathered.

    >>> WrittenSum(sympy.S.Half, -1, 1), WrittenSum(sympy.S.Half, -1, 1).doit()
    (1/2 - 1 + 1, 1/2)
    """

    precedence = PRECEDENCE["Add"]

    def doit(self, **hints: Any) -> sympy.Expr:
        return sympy.Add(*(term.doit(**hints) for term in self.args))

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        return sum(evaluator(term, scope) for term in self.args)

    def _sympystr(self, printer: Any) -> str:
        return " + ".join(map(printer._print, self.args)).replace("+ -", "- ")

    def _latex(self, printer: Any) -> str:
        return " + ".join(map(printer._print, self.args)).replace("+ -", "- ")


class WrittenProduct(_Written):
    """Factors in the order given, none multiplied out."""

    precedence = PRECEDENCE["Mul"]

    def doit(self, **hints: Any) -> sympy.Expr:
        return sympy.Mul(*(factor.doit(**hints) for factor in self.args))

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        return math.prod(evaluator(factor, scope) for factor in self.args)

    def _sympystr(self, printer: Any) -> str:
        return "*".join(printer.parenthesize(factor, self.precedence) for factor in self.args)

    def _latex(self, printer: Any) -> str:
        factors = (printer.parenthesize(x, self.precedence, strict=True) for x in self.args)
        return r" \cdot ".join(factors)
