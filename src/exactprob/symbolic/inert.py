"""SymPy functions that wait for ``doit``, so that a formula shows 52! and not its 68 digits.

A subclass of one of SymPy's has its parent's name, because SymPy's printers go by class name.
"""

from typing import Any

import sympy
from flint import fmpq
from sympy.core.function import PoleError

from exactprob.numbers.evaluation import Evaluator, Scope, Value, exact_value
from exactprob.numbers.writing import rational
from exactprob.rendering.tex import TexPrinter, to_power
from exactprob.symbolic.numeric import right_digits

_LARGEST_FREE_POWER = 10_000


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
        if (value := worked_out(self)) is not None:
            return value
        parent: Any = type(self).__bases__[-1]
        value = parent(*(part.doit(**hints) for part in self.args))
        return type(self)(*value.args) if isinstance(value, parent) else value

    def _kept(self: Any, *args: Any, **hints: Any) -> sympy.Expr:
        return self

    # SymPy's simplifiers go by way of gamma functions, whose poles make 0 or NaN of a sum's ends.
    _eval_rewrite_as_gamma = _eval_rewrite_as_factorial = _eval_expand_func = _kept
    _eval_evalf = right_digits

    def _eval_rewrite_as_tractable(
        self: Any, *args: Any, limitvar: Any = None, **hints: Any
    ) -> Any:
        # A limit asks for this, and the parent would go round and round by way of gamma functions.
        if limitvar is not None and self.has_free(limitvar):
            raise PoleError(f"no limit in {limitvar} is taken of a formula as it is written")
        return self


class binomial(_Inert, sympy.binomial):
    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        return evaluator.binomial(*(evaluator(part, scope) for part in self.args))


class factorial(_Inert, sympy.factorial):
    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        return evaluator.rising(fmpq(1), evaluator(self.args[0], scope))


class RisingFactorial(_Inert, sympy.RisingFactorial):
    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        return evaluator.rising(*(evaluator(part, scope) for part in self.args))


class laguerre(_Inert, sympy.laguerre):
    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        order, x = (evaluator(part, scope) for part in self.args)
        n = evaluator.whole(order)
        value = fmpq(1)
        with evaluator.repeating(n * n):
            for i in range(n, 0, -1):
                value = 1 - value * x * fmpq(n - i + 1, i * i)
        return value


class Power(_Inert, sympy.Function):
    """A power of a number, which SymPy would multiply out however long it came to be."""

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        return evaluator.power(*(evaluator(part, scope) for part in self.args))

    def doit(self, **hints: Any) -> sympy.Expr:
        value = worked_out(self)
        return self.args[0] ** self.args[1] if value is None else value

    def _eval_derivative(self, x: sympy.Symbol) -> sympy.Expr:
        base, exponent = self.args
        if exponent.is_Integer:
            return exponent * power(base, exponent - 1) * base.diff(x)
        return (base**exponent).diff(x)

    def shown_base_exp(self) -> Any:
        return self.args

    def _eval_rewrite_as_Sum(self, base: Any, exponent: Any, **hints: Any) -> Any:
        return base**exponent

    def textbook(self, printer: TexPrinter, exp: str | None = None) -> str:
        return to_power(printer.tex(sympy.Pow(*self.args, evaluate=False)), exp)

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(sympy.Pow(*self.args, evaluate=False)))


def power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    """Return a power that stays as written, where SymPy would make (1/2)**j into 2**(-j) too."""
    if exponent.is_Integer:
        holds_number = base.is_number or base.as_coeff_Mul()[0] != 1
        is_held = exponent > _LARGEST_FREE_POWER or (
            holds_number and not base.is_Integer and exponent > 1
        )
    else:
        is_held = base.is_Rational and base.p in (0, 1) and base != 1
    return Power(base, exponent) if is_held else base**exponent


def rising_ratio(alpha: Any, beta: Any, wins: Any, losses: Any) -> sympy.Expr:
    """Return the chance of one order of so many wins and losses, under a Beta belief."""
    both = RisingFactorial(alpha + beta, wins + losses)
    return RisingFactorial(alpha, wins) * RisingFactorial(beta, losses) / both


class BetaRatio(_Inert, sympy.Function):
    """The same chance, written B(alpha + wins, beta + losses) / B(alpha, beta)."""

    stands_after = True

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        return evaluator(rising_ratio(*self.args), scope)

    def doit(self, **hints: Any) -> sympy.Expr:
        return rising_ratio(*self.args).doit(**hints)

    def _eval_rewrite_as_beta(
        self, alpha: Any, beta: Any, wins: Any, losses: Any, **hints: Any
    ) -> Any:
        return sympy.beta(alpha + wins, beta + losses) / sympy.beta(alpha, beta)

    _eval_rewrite_as_Sum = _eval_rewrite_as_beta

    def textbook(self, printer: TexPrinter, exp: str | None = None) -> str:
        alpha, beta, wins, losses = self.args
        top, bottom = (
            rf"\mathrm{{B}}\left({printer.tex(first)}, {printer.tex(second)}\right)"
            for first, second in ((alpha + wins, beta + losses), (alpha, beta))
        )
        return to_power(rf"\frac{{{top}}}{{{bottom}}}", exp)
