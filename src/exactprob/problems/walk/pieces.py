"""The plain SymPy of which a walk's formulas are made."""

from typing import Any

import sympy
from sympy.core.function import PoleError
from sympy.core.relational import Relational

from exactprob.symbolic.inert import Power, worked_out
from exactprob.symbolic.numeric import Rigorous
from exactprob.symbolic.tools import WrittenOut

_FREE_EXPONENT = 10_000


class Piecewise(sympy.Piecewise):
    """A Piecewise whose limit can be taken as a size in its conditions grows.

    It has its parent's name, because SymPy's printers go by class name.
    """

    is_Function = WrittenOut.is_Function

    def _eval_is_meromorphic(self, x: sympy.Symbol, at: sympy.Expr) -> bool | None:
        return None if self.has(x) else True

    def _eval_as_leading_term(self, x: sympy.Symbol, logx: Any, cdir: Any) -> sympy.Expr:
        def near_zero(test: Relational) -> Any:
            gap = test.lhs - test.rhs
            if not gap.has(x):
                return test
            return test.func(gap.as_leading_term(x).subs(x, -1 if cdir == -1 else 1), 0)

        pieces = (
            (value.as_leading_term(x, logx=logx, cdir=cdir), test.replace(_is_relation, near_zero))
            for value, test in self.args
        )
        leading = sympy.Piecewise(*pieces)
        if leading.is_Piecewise and leading.has(x):
            raise PoleError(f"the leading term in {x} depends on another symbol")
        return leading

    def _eval_rewrite_as_tractable(self, *pieces: Any, limitvar: Any = None, **hints: Any) -> Any:
        if limitvar is not None and self.has(limitvar):
            raise PoleError(f"the limit in {limitvar} depends on which case holds")
        return self


def _is_relation(part: sympy.Basic) -> bool:
    return isinstance(part, Relational)


def condition(relation: Any, value: sympy.Expr) -> Any:
    """Return relation(value, 0), solved for its one symbol, or else with no minus sign."""
    constant, rest = value.expand().as_coeff_Add()
    slope, symbol = rest.as_coeff_Mul()
    if not symbol.is_Symbol:
        taken = -sympy.Add(*(x for x in sympy.Add.make_args(value) if x.could_extract_minus_sign()))
        return relation(value + taken, taken)
    if slope > 0:
        return relation(symbol, -constant / slope)
    solved = relation(-constant / slope, symbol)
    return solved.reversed if solved.is_Relational else solved


class WaitingPower(Rigorous, Power):
    """A power that is multiplied out only at a small exponent, and gives right digits at any."""

    @classmethod
    def eval(cls, base: Any, exponent: Any) -> sympy.Expr | None:
        is_small = exponent.is_Integer and abs(exponent) <= _FREE_EXPONENT
        return base**exponent if is_small else None

    def doit(self, **hints: Any) -> sympy.Expr:
        value = worked_out(self)
        return plain_power(*self.args) if value is None else value


def shown_power(base: sympy.Expr, exponent: Any) -> sympy.Expr:
    """Return a power that is not multiplied out."""
    return base if exponent == 1 else WaitingPower(base, exponent, evaluate=False)


def plain_power(base: sympy.Expr, exponent: Any) -> sympy.Expr:
    """Return SymPy's own power, unless multiplying it out might take for ever."""
    return WaitingPower(base, exponent) if sympy.S(exponent).is_Integer else base**exponent
