"""SymPy functions that wait for ``doit``, so that a formula shows 52! and not its 68 digits.

Each has its parent's name, because SymPy's printers go by class name.
"""

from typing import Any

import sympy
from flint import fmpq

from exactprob.numbers.evaluation import Evaluator, Scope, Value, exact_value
from exactprob.numbers.writing import rational
from exactprob.symbolic.numeric import Rigorous


def worked_out(expr: sympy.Expr) -> sympy.Expr | None:
    """Return the value of a formula in rational numbers, and None for any other."""
    ratio = None if expr.free_symbols or expr.has(sympy.Float) else exact_value(expr)
    return None if ratio is None else rational(ratio)


class _Inert:
    __slots__ = ()

    @classmethod
    def eval(cls, *args: sympy.Expr) -> None:
        return None

    def doit(self: Any, **hints: Any) -> sympy.Expr:
        value = worked_out(self)
        return type(self).__bases__[-1](*(part.doit(**hints) for part in self.args)) if value is None else value

    _eval_evalf = Rigorous._eval_evalf


class factorial(_Inert, sympy.factorial):
    def _evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        return evaluator.rising(fmpq(1), evaluator(self.args[0], scope))


class RisingFactorial(_Inert, sympy.RisingFactorial):
    def _evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        return evaluator.rising(*(evaluator(part, scope) for part in self.args))


class laguerre(_Inert, sympy.laguerre):
    def _evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        order, x = (evaluator(part, scope) for part in self.args)
        n = evaluator.whole(order)
        value = fmpq(1)
        with evaluator.repeating(n * n):
            for i in range(n, 0, -1):
                value = 1 - value * x * fmpq(n - i + 1, i * i)
        return value
