"""Sums, integrals and coefficients that stay as written until their sizes are numbers."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import sympy
from flint import arb_poly, fmpq, fmpq_poly

from exactprob import limits
from exactprob.kernels.fractions import Element
from exactprob.limits.units import TERM
from exactprob.numbers.evaluation import CannotEvaluateError, Evaluator, Scope, Value
from exactprob.rendering.tex import TexPrinter
from exactprob.symbolic.fields import Field
from exactprob.symbolic.guarded import guarded_if_long
from exactprob.symbolic.inert import BetaRatio, rising_ratio, worked_out
from exactprob.symbolic.numeric import Rigorous

_SECONDS_PER_SYMBOLIC_TERM = 20 * TERM


def _whole_if_float(value: sympy.Basic) -> sympy.Basic:
    return sympy.Integer(int(value)) if value.is_Float and (value % 1).is_zero else value


class FiniteSum(Rigorous, sympy.Sum):
    """A Sum that is only ever added up term by term, and is empty if its limits are reversed."""

    __slots__ = ()

    def _outermost(self) -> tuple[sympy.Expr, sympy.Symbol, sympy.Expr, sympy.Expr]:
        *inner, (index, low, high) = self.limits
        return (FiniteSum(self.function, *inner) if inner else self.function), index, low, high

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        term, index, *ends = self._outermost()
        low, high = (evaluator.whole(evaluator(end, scope)) for end in ends)
        total = fmpq(0)
        with evaluator.repeating(high - low + 1):
            for value in range(low, high + 1):
                total += evaluator(term, {**scope, index: fmpq(value)})
        return total

    def doit(self, **hints: Any) -> sympy.Expr:
        if (value := worked_out(self)) is not None:
            return value
        term, index, *ends = self._outermost()
        low, high = (_whole_if_float(end.doit(**hints)) for end in ends)
        if not (low.is_Integer and high.is_Integer):
            return self
        seconds = limits.capped(max(0, int(high - low))) * _SECONDS_PER_SYMBOLIC_TERM
        limits.require(limits.Cost(seconds), "writing out the sum")
        terms = (term.subs(index, i).doit(**hints) for i in range(low, high + 1))
        return guarded_if_long(sympy.Add(*terms))

    def _eval_derivative(self, x: sympy.Symbol) -> sympy.Expr | None:
        if any(limit.has(x) for limit in self.limits):
            return None
        return FiniteSum(
            sympy.Add(*_slopes(self.function.replace(BetaRatio, rising_ratio), x)), *self.limits
        )

    def _eval_rewrite_as_Sum(self, function: sympy.Expr, *ranges: Any, **hints: Any) -> sympy.Expr:
        return sympy.Sum(function, *ranges)

    def textbook(self, printer: TexPrinter) -> str:
        return printer.sum(self)


def _slopes(expr: sympy.Expr, x: sympy.Symbol) -> Iterator[sympy.Expr]:
    """Yield the derivative's terms. SymPy's own j * p**j / p would be NaN at p = 0."""
    for term in sympy.Add.make_args(expr):
        factors = sympy.Mul.make_args(term)
        for position, factor in enumerate(factors):
            base, power = factor.as_base_exp()
            if not factor.has(x):
                continue
            if isinstance(base, sympy.RisingFactorial) and not base.args[1].has(x):
                start, steps = base.args
                step = sympy.Dummy("i", integer=True)
                slope = (
                    power
                    * factor
                    * start.diff(x)
                    * FiniteSum(1 / (start + step), (step, 0, steps - 1))
                )
            elif factor.is_Pow and not power.is_number and not power.has(x):
                # Powers that depend on an index or a size count games, so they are whole and >= 0.
                slope = power * base ** sympy.Max(power - 1, 0) * base.diff(x)
            else:
                slope = factor.diff(x)
            yield sympy.Mul(*factors[:position], *factors[position + 1 :], slope)


def _coefficients(
    polynomial: sympy.Expr, x: sympy.Symbol, evaluator: Evaluator, scope: Scope
) -> list[Value]:
    key = (polynomial, *(id(scope.get(symbol)) for symbol in polynomial.free_symbols - {x}))
    if key not in evaluator.memo:
        with evaluator.once():
            value = evaluator(polynomial, {**scope, x: evaluator.variable()})
        # The scope is kept so that the ids in the key stay in use.
        evaluator.memo[key] = (
            scope,
            value.coeffs() if isinstance(value, fmpq_poly | arb_poly) else [value],
        )
    coefficients: list[Value] = evaluator.memo[key][1]
    return coefficients


@lru_cache(maxsize=1)  # A sum asks for one coefficient after another.
def _in_field(polynomial: sympy.Expr, x: sympy.Symbol) -> tuple[Field, Element]:
    field = Field([], [polynomial, x])
    return field, field.element(polynomial)


class Coefficient(Rigorous, sympy.Expr):
    """``Coefficient(f, x, j)`` is the coefficient of x**j in the polynomial f."""

    is_commutative = True
    stands_after = True

    def __new__(cls, polynomial: sympy.Expr, x: sympy.Symbol, power: Any) -> "Coefficient":
        made: Coefficient = sympy.Expr.__new__(cls, sympy.S(polynomial), x, sympy.S(power))
        return made

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        polynomial, x, power = self.args
        return set((polynomial.free_symbols - {x}) | power.free_symbols)

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        polynomial, x, power = self.args
        known = _coefficients(polynomial, x, evaluator, scope)
        position = evaluator.whole(evaluator(power, scope))
        return known[position] if 0 <= position < len(known) else fmpq(0)

    def doit(self, **hints: Any) -> sympy.Expr:
        if (value := worked_out(self)) is not None:
            return value
        polynomial, x, power = (part.doit(**hints) for part in self.args)
        if not power.is_Integer or polynomial.has(sympy.Sum) or not polynomial.is_polynomial(x):
            return self
        field, value = _in_field(polynomial, x)
        return field.coefficient(value, x, int(power))

    def _eval_derivative(self, symbol: sympy.Symbol) -> sympy.Expr:
        polynomial, x, power = self.args
        return Coefficient(polynomial.diff(symbol), x, power)

    def _eval_rewrite_as_Derivative(self, polynomial: Any, x: Any, power: Any, **hints: Any) -> Any:
        return sympy.Subs(sympy.Derivative(polynomial, (x, power)), x, 0) / sympy.factorial(power)

    def textbook_parts(self, printer: TexPrinter) -> tuple[str, sympy.Expr, str]:
        polynomial, x, power = self.args
        return rf"\bigl[{printer.tex(x)}^{{{printer.tex(power)}}}\bigr]", polynomial, ""

    def textbook(self, printer: TexPrinter) -> str:
        head, body, _ = self.textbook_parts(printer)
        return f"{head} {printer.factor(body, last=True)}"


class ExponentialIntegral(Rigorous, sympy.Integral):
    """The integral from 0 to infinity of exp(-x) times a polynomial, in which x**k gives k!."""

    __slots__ = ()

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        ((x, low, high),) = self.limits
        if (low, high) != (0, sympy.oo):
            raise CannotEvaluateError(self)
        front, body = (self.function * sympy.exp(x)).as_independent(x, as_Add=False)
        total = fmpq(0)
        for power, coefficient in reversed(
            list(enumerate(_coefficients(body, x, evaluator, scope)))
        ):
            total = total * (power + 1) + coefficient
        return evaluator(front, scope) * total

    def doit(self, **hints: Any) -> sympy.Expr:
        value = worked_out(self)
        return self if value is None else value

    def _eval_rewrite_as_Integral(self, function: sympy.Expr, *ranges: Any, **hints: Any) -> Any:
        return sympy.Integral(function, *ranges)

    def textbook_parts(self, printer: TexPrinter) -> tuple[str, sympy.Expr, str]:
        return printer.operator_parts(self)

    def textbook(self, printer: TexPrinter) -> str:
        head, body, tail = self.textbook_parts(printer)
        return f"{head} {printer.factor(body, last=True)}{tail}"
