"""The gambler's ruin as SymPy functions, which stay right where the textbook's formulas fail.

Those are 0/0 for a fair game, divide by zero at p = 0, cancel in floats near the fair game, and
take for ever to multiply out at a far barrier.
"""

from collections.abc import Callable
from typing import Any

import sympy
from flint import fmpq

from exactprob.numbers.evaluation import CannotEvaluateError, Evaluator, Scope, Value
from exactprob.problems.walk.pieces import Piecewise, condition, plain_power, shown_power
from exactprob.rendering.tex import TexPrinter, to_power
from exactprob.symbolic.fields import Field
from exactprob.symbolic.inert import worked_out
from exactprob.symbolic.names import Names
from exactprob.symbolic.numeric import Rigorous
from exactprob.symbolic.operators import FiniteSum

_FREE_BITS = 200_000  # subs works out a fraction of up to this length unasked.
_FRACTION_WIDTH = 500  # With barriers further apart, an answer in symbols stays in closed form.


def textbook_chance(a: Any, b: Any, odds: sympy.Expr) -> sympy.Expr:
    return (1 - shown_power(odds, a)) / (1 - shown_power(odds, a + b))


def _is_past(distance: sympy.Expr) -> Any:
    return condition(sympy.Le, distance)


class _Ruin(Rigorous, sympy.Function):
    """A function of (a, b, p, q): the walk starts a above one barrier and b below the other.

    It steps up with chance p and down with chance q. If a or b is 0 or less, it is over at once.
    """

    nargs = 4

    @classmethod
    def eval(cls, a: Any, b: Any, p: Any, q: Any) -> sympy.Expr | None:
        if a.is_nonpositive or b.is_nonpositive:
            return cls.at_once(b.is_nonpositive)
        if p == 0 or q == 0 or (p - q).expand() == 0:
            return cls.special(a, b, p, q)
        if a.is_Integer and b.is_Integer and p.is_Rational and q.is_Rational:
            odds = q / p
            if (a + b) * max(abs(odds.p), odds.q).bit_length() <= _FREE_BITS:
                return worked_out(cls(a, b, p, q, evaluate=False))
        return None

    @staticmethod
    def at_once(is_won: bool) -> sympy.Expr:
        raise NotImplementedError

    @staticmethod
    def special(a: Any, b: Any, p: Any, q: Any) -> sympy.Expr:
        """Return the plain formula for a fair or one-way game."""
        raise NotImplementedError

    @staticmethod
    def fair(a: Any, b: Any, p: Any, q: Any) -> Any:
        raise NotImplementedError

    @staticmethod
    def unfair(a: Any, b: Any, p: Any, q: Any, chance: Any) -> Any:
        """Return the value, given the chance to win."""
        raise NotImplementedError

    def sums(self, run: Callable[[Any], sympy.Expr], names: Names) -> sympy.Expr:
        """Return the value in sums of positive terms, where run(n) is (p**n - q**n)/(p - q)."""
        raise NotImplementedError

    @classmethod
    def in_numbers(cls, a: Any, b: Any, p: Any, q: Any, raised: Callable[[Any, Any], Any]) -> Any:
        """Return the value in any kind of number, where p is neither 0 nor q."""
        return cls.unfair(a, b, p, q, (1 - raised(q / p, a)) / (1 - raised(q / p, a + b)))

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        a, b, p, q = (evaluator(part, scope) for part in self.args)
        if a <= 0 or b <= 0:
            return evaluator(self.at_once(b <= 0), scope)
        if p + q == 0:
            raise CannotEvaluateError("a walk that never moves")
        if p == q:
            return self.fair(a, b, p, q)
        if p == 0:
            return self.unfair(a, b, p, q, fmpq(0))
        return self.in_numbers(a, b, p, q, evaluator.power)

    def doit(self, **hints: Any) -> sympy.Expr:
        if (value := worked_out(self)) is not None:
            return value
        a, b, p, q = (part.doit(**hints) for part in self.args)
        if not (a.is_Integer and b.is_Integer) or a + b > _FRACTION_WIDTH or self.has(sympy.Float):
            return self.func(a, b, p, q)
        field = Field([p, q])
        up, down = field.element(p), field.element(q)
        if up == down:
            return self.special(a, b, p, p)
        return field.expression(self.in_numbers(int(a), int(b), up, down, pow))

    def _eval_derivative(self, x: sympy.Symbol) -> sympy.Expr | None:
        a, b, p, q = self.args
        if a.has(x) or b.has(x):
            return None
        if not isinstance(value := self.doit(), _Ruin):
            return value.diff(x)
        names = Names(self.args)
        j = names.index("j")
        sums = self.sums(lambda n: FiniteSum(p ** (n - 1 - j) * q**j, (j, 0, n - 1)), names)
        return Piecewise((0, _is_past(a) | _is_past(b)), (sums.diff(x), True))

    def as_printed(self) -> sympy.Expr:
        """Return the textbook's formula, for a start from one barrier to the other."""
        a, b, p, q = self.args
        unfair = self.unfair(a, b, p, q, textbook_chance(a, b, q / p))
        is_fair = condition(sympy.Eq, p - q)
        if is_fair is sympy.false:
            return unfair
        return Piecewise((self.fair(a, b, p, q), is_fair), (unfair, True), evaluate=False)

    def _eval_rewrite_as_Piecewise(self, a: Any, b: Any, p: Any, q: Any, **hints: Any) -> Any:
        return Piecewise(
            (self.at_once(False), _is_past(a)),
            (self.at_once(True), _is_past(b)),
            (self.fair(a, b, p, q), condition(sympy.Eq, p - q)),
            (self.unfair(a, b, p, q, 0), condition(sympy.Eq, p)),
            (self.in_numbers(a, b, p, q, plain_power), True),
        )

    def textbook(self, printer: TexPrinter, exp: str | None = None) -> str:
        return to_power(printer.tex(self.as_printed()), exp)

    def _sympystr(self, printer: Any) -> str:
        shown = self.as_printed()
        return str(printer._print(shown) if shown.is_Piecewise else f"({printer._print(shown)})")


class RuinChance(_Ruin):
    """``RuinChance(a, b, p, q)`` is the chance to gain b before losing a.

    That is (1 - (q/p)**a)/(1 - (q/p)**(a + b)), and a/(a + b) where p = q.

    >>> RuinChance(1, 2, sympy.Rational(2, 3), sympy.Rational(1, 3))
    4/7
    """

    @staticmethod
    def at_once(is_won: bool) -> sympy.Expr:
        return sympy.S.One if is_won else sympy.S.Zero

    @staticmethod
    def special(a: Any, b: Any, p: Any, q: Any) -> sympy.Expr:
        if p == 0:
            return Piecewise((1, _is_past(b)), (0, True))
        if q == 0:
            return Piecewise((0, _is_past(a)), (1, True))
        return Piecewise((0, _is_past(a)), (1, _is_past(b)), (a / (a + b), True))

    @staticmethod
    def fair(a: Any, b: Any, p: Any, q: Any) -> Any:
        return a / (a + b)

    @staticmethod
    def unfair(a: Any, b: Any, p: Any, q: Any, chance: Any) -> Any:
        return chance

    def sums(self, run: Callable[[Any], sympy.Expr], names: Names) -> sympy.Expr:
        (a, b, p, q), j = self.args, names.index("j")
        return FiniteSum(p ** (a + b - 1 - j) * q**j, (j, 0, a - 1)) / run(a + b)


class RuinDuration(_Ruin):
    """``RuinDuration(a, b, p, q)`` is the expected number of steps to gain b or lose a.

    >>> RuinDuration(1, 2, sympy.Rational(2, 3), sympy.Rational(1, 3))
    15/7
    """

    @staticmethod
    def at_once(is_won: bool) -> sympy.Expr:
        return sympy.S.Zero

    @staticmethod
    def special(a: Any, b: Any, p: Any, q: Any) -> sympy.Expr:
        moving = a * b if p != 0 and q != 0 else a if p == 0 else b
        value = sympy.oo if p + q == 0 else moving / (p + q)
        return Piecewise((0, _is_past(a) | _is_past(b)), (value, True))

    @staticmethod
    def fair(a: Any, b: Any, p: Any, q: Any) -> Any:
        return a * b / (p + q)

    @staticmethod
    def unfair(a: Any, b: Any, p: Any, q: Any, chance: Any) -> Any:
        return (a + b) * chance / (p - q) - a / (p - q)

    def sums(self, run: Callable[[Any], sympy.Expr], names: Names) -> sympy.Expr:
        """Add up the expected visits to each position, k steps above or below the start."""
        a, b, p, q = self.args
        k = names.index("k")
        above = run(a) * FiniteSum(p**k * run(b - k), (k, 0, b - 1))
        return (above + run(b) * FiniteSum(q**k * run(a - k), (k, 1, a - 1))) / run(a + b)
