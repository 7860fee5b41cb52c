"""What the formulas of all the laws have in common."""

from contextlib import suppress
from typing import Any, ClassVar

import sympy
from flint import fmpq
from sympy import Expr

from exactprob import limits
from exactprob.errors import TooLargeError
from exactprob.kernels.contests import Value
from exactprob.numbers.evaluation import CannotEvaluateError, Evaluator, Scope, real_of
from exactprob.numbers.rounding import round_to_double
from exactprob.rendering.tex import TexPrinter, to_power
from exactprob.rendering.text import text
from exactprob.stats.model import Model
from exactprob.stats.results import right_decimal
from exactprob.symbolic.numeric import Rigorous

ROUGH_BITS = 128  # For telling on which side of an edge an irrational parameter lies.
_SHORT_SECONDS = 1.0


def value_of(expr: Expr, scope: Scope) -> Value:
    """Return a fraction if one is cheap, so that edges are certain, and otherwise a ball."""
    if expr.is_Rational:
        return fmpq(expr.p, expr.q)
    if expr in scope:
        given: Value = scope[expr]
        return given
    ratio = real_of(expr, scope).cheaply()
    value: Value = Evaluator(exact=False)(expr, scope) if ratio is None else fmpq(*ratio)
    return value


def kernel_of(model: Model, scope: Scope | None = None) -> Any:
    """Return the law in FLINT, at the working precision."""
    return model.at([value_of(parameter, scope or {}) for parameter in model.parameters])


class Formula(Rigorous, sympy.Function):
    """One function of one law. Its arguments are a point or a level, and then the parameters.

    Wrong parameters are reported once a value is asked for, since SymPy's tools try any number.
    """

    law: ClassVar[type[Model]]
    function: ClassVar[str]
    family: ClassVar[dict[str, Any]]
    """The classes of all the law's functions, by name."""

    stands_after = True

    @property
    def model(self) -> Model:
        return self.law(*self.args[1:])

    def evalf(self, n: int = 15, *args: Any, **options: Any) -> Expr:
        if not self.free_symbols:
            with suppress(CannotEvaluateError):
                return right_decimal(self, n)
        return super().evalf(n, *args, **options)

    n = evalf

    def __float__(self) -> float:
        return super().__float__() if self.free_symbols else round_to_double(real_of(self))

    def _eval_is_extended_real(self) -> bool:
        return True

    def _eval_is_finite(self) -> bool | None:
        return True if self.is_number else None  # An infinite value does not stay a formula.

    def written_out(self) -> Expr | None:
        # A number needs no writing out for SymPy's tools, and may be far too long for it.
        if self.free_symbols:
            return super().written_out()
        with suppress(TooLargeError):
            return limits.within(_SHORT_SECONDS, super().written_out)
        return None

    def textbook_parts(self, printer: TexPrinter) -> tuple[str, Expr, str]:
        """Return the formula that LaTeX shows, between what stands before and after it."""
        raise NotImplementedError

    def textbook(self, printer: TexPrinter, exp: str | None = None) -> str:
        head, body, tail = self.textbook_parts(printer)
        inner = printer.tex(body) if head else printer.factor(body, last=True)
        return to_power(f"{head} {inner} {tail}".strip(), exp)

    def _sympystr(self, printer: Any) -> str:
        def written(x: Any) -> str:
            return f"[{', '.join(map(written, x))}]" if type(x) is tuple else text(x, whole=True)

        shown = map(written, (self.args[0], *self.model.arguments()))
        return f"{self.law.name}.{self.function}({', '.join(shown)})"

    def _pretty(self, printer: Any) -> Any:
        return printer.emptyPrinter(self)
