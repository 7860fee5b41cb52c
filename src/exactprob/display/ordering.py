"""The order in which a person writes terms and factors, or in which a derivation gives them."""

import math
from typing import Any

import sympy
from mpmath.libmp import prec_to_dps
from sympy.core.function import AppliedUndef
from sympy.printing.precedence import PRECEDENCE

from exactprob.arith.evaluate import Evaluator, Operand, Scope
from exactprob.display.escaping import GREEK
from exactprob.pickles import portable


class _Written(sympy.Expr):
    is_commutative = True

    def __new__(cls, *parts: Any) -> Any:
        if len(parts) == 1:
            return sympy.S(parts[0])
        return sympy.Expr.__new__(cls, *map(sympy.S, parts))

    def _eval_evalf(self, prec: int) -> Any:
        return self.doit().evalf(prec_to_dps(prec) + 2)


@portable
class WrittenSum(_Written):
    """Terms in the order given, none gathered.

    >>> WrittenSum(sympy.S.Half, -1, 1), WrittenSum(sympy.S.Half, -1, 1).doit()
    (1/2 - 1 + 1, 1/2)
    """

    precedence = PRECEDENCE["Add"]

    def doit(self, **hints: Any) -> sympy.Expr:
        return sympy.Add(*(term.doit(**hints) for term in self.args))

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Operand:
        return sum(evaluator(term, scope) for term in self.args)

    def _sympystr(self, printer: Any) -> str:
        return " + ".join(map(printer._print, self.args)).replace("+ -", "- ")

    _latex = _sympystr


@portable
class WrittenProduct(_Written):
    """Factors in the order given, none multiplied out."""

    precedence = PRECEDENCE["Mul"]

    def doit(self, **hints: Any) -> sympy.Expr:
        return sympy.Mul(*(factor.doit(**hints) for factor in self.args))

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Operand:
        return math.prod(evaluator(factor, scope) for factor in self.args)

    def _sympystr(self, printer: Any) -> str:
        return "*".join(printer.parenthesize(factor, self.precedence) for factor in self.args)

    def _latex(self, printer: Any) -> str:
        factors = (printer.parenthesize(x, self.precedence, strict=True) for x in self.args)
        return r" \cdot ".join(factors)


def degree(term: sympy.Expr) -> int:
    powers = (factor.as_base_exp() for factor in sympy.Mul.make_args(term))
    return sum(int(power) for base, power in powers if power.is_Integer and not base.is_number)


def is_negative(term: sympy.Expr) -> bool:
    return bool(term.as_coeff_Mul()[0] < 0)


def is_sum(expr: sympy.Basic) -> bool:
    return isinstance(expr, sympy.Add | WrittenSum)


def ordered_terms(expr: sympy.Expr) -> list[sympy.Expr]:
    """Return a sum's terms as a person writes them: 1 + 4x + 2x^2, but K - a - 1 + j."""
    if isinstance(expr, WrittenSum):
        return list(expr.args)
    if (rest := expr.getO()) is not None and rest.variables:
        terms = sympy.Add.make_args(expr.removeO())
        return [*sorted(terms, key=lambda term: _smallness(term, rest)), rest]
    powers = [part for term in expr.args for part in sympy.Mul.make_args(term) if part.is_Pow]
    if any(degree(power) > 1 for power in powers):
        return sorted(expr.args, key=lambda term: (degree(term), _name(term)))
    # A formula's own variable, the x of a generating function, comes after the constant.
    is_series = bool(powers) or any(not x.is_integer for x in expr.atoms(sympy.Dummy))
    terms = sorted(
        expr.args, key=lambda term: (is_negative(term), term.is_Number != is_series, _name(term))
    )
    if terms[0].is_Number or _has_index(terms[0]):
        return terms
    return sorted(terms, key=_has_index)


def _smallness(term: sympy.Expr, rest: sympy.Order) -> tuple[bool, Any]:
    """Return the key that runs an expansion from its limit down to its O term."""
    size, point = rest.variables[0], rest.point[0]
    powers = (factor.as_base_exp() for factor in sympy.Mul.make_args(term))
    total = sum(power for base, power in powers if base == size and power.is_Rational)
    return term.has(size), -total if point.is_infinite else total


def _has_index(term: sympy.Expr) -> bool:
    return any(isinstance(symbol, sympy.Dummy) for symbol in term.free_symbols)


def _name(term: sympy.Expr) -> tuple[bool, bool, Any]:
    rest = term.as_coeff_Mul()[1]
    is_greek = rest.is_Symbol and rest.name.partition("_")[0] in GREEK
    return _has_index(rest), not is_greek, rest.sort_key()


def is_operator(factor: sympy.Expr) -> bool:
    """Tell whether the factor reaches over all that follows it, as a sum sign does."""
    return isinstance(factor, sympy.Sum | sympy.Integral)


def needs_brackets(factor: sympy.Expr, *, last: bool) -> bool:
    return is_sum(factor) or (is_operator(factor) and not last)


def _stands_after(factor: sympy.Expr) -> bool:
    """Tell whether a factor is too tall to stand above a fraction's bar."""
    is_tall = is_operator(factor) or isinstance(factor, sympy.erfc)
    return is_tall or getattr(factor, "stands_after", False)


def _place(factor: sympy.Expr) -> tuple[int, bool]:
    base, exponent = factor.args if getattr(factor, "is_power", False) else factor.as_base_exp()
    return _rank(factor, base), exponent.is_Add and base.is_number


def _rank(factor: sympy.Expr, base: sympy.Expr) -> int:
    if factor.is_Number:
        return 0
    if base == -1:
        return 1
    if isinstance(base, sympy.binomial) or (
        isinstance(base, sympy.factorial) and base.args[0].is_Dummy
    ):
        return 2
    if isinstance(factor, sympy.exp) or base.is_Atom:
        return 3
    if isinstance(base, AppliedUndef):
        return 6
    if isinstance(base, sympy.factorial):
        return 7
    return 5 if base.is_Add and is_negative(ordered_terms(base)[-1]) else 4


def split_product(expr: sympy.Expr) -> tuple[list[sympy.Expr], list[sympy.Expr], list[sympy.Expr]]:
    """Return the factors above the bar, those below it, and those that stand after it."""
    above: list[sympy.Expr] = []
    below: list[sympy.Expr] = []
    after: list[sympy.Expr] = []
    for factor in sorted(sympy.Mul.make_args(expr), key=_place):
        base, power = factor.as_base_exp()
        if factor.is_Rational:
            above += [] if factor.p == 1 else [sympy.Integer(factor.p)]
            below += [] if factor.q == 1 else [sympy.Integer(factor.q)]
        elif factor.is_Pow and power.is_Rational and power < 0:
            below.append(base if power == -1 else sympy.Pow(base, -power, evaluate=False))
        else:
            (after if _stands_after(factor) else above).append(factor)
    return above, below, sorted(after, key=is_operator)
