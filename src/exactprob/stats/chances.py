"""The chances of a law and their logs, as formulas that work themselves out if that is cheap."""

import math
from contextlib import suppress
from typing import Any

import sympy
from flint import arb, fmpq
from sympy import Expr

from exactprob import limits
from exactprob.errors import ParameterError, TooLargeError
from exactprob.kernels import laws, tails
from exactprob.kernels.contests import Value
from exactprob.limits.units import BIT
from exactprob.numbers.balls import Real, precision
from exactprob.numbers.evaluation import CannotEvaluateError, Evaluator, Scope
from exactprob.rendering.tex import TexPrinter
from exactprob.stats.formula import ROUGH_BITS, Formula, kernel_of, value_of
from exactprob.stats.model import Model
from exactprob.stats.results import fraction, rounding_rightly, safe_in_floats
from exactprob.symbolic.inert import Power

# A fraction is cheap if its estimate, which goes by size alone, fits these limits, and it is short
# enough for SymPy's own arithmetic.
_CHEAP = limits.Limits(seconds=0.01)
_LONGEST_CHEAP_BITS = 100_000
_LONGEST_ROOT_BITS = 1000  # SymPy tries to factor what stands under a root.


class Chance(Formula):
    """``pmf``, ``pdf``, ``cdf`` or ``sf``."""

    @classmethod
    def eval(cls, x: Expr, *parameters: Expr) -> Expr | None:
        def evident() -> Expr | None:
            real = cls._known(cls.law(*parameters), x)
            return None if real is None else cls._evident(real)

        with suppress(TooLargeError, ParameterError):
            return limits.using(_CHEAP, evident)
        return None

    @classmethod
    def real(cls, law: laws.Law, x: Value) -> Real:
        if cls.function.endswith(("pmf", "pdf")):
            return law.mass(x)
        return law.tail(x, upper=cls.function.endswith("sf"))

    @classmethod
    def _outside(cls, model: Model, x: Expr) -> Real | None:
        """Return the chance if the point alone decides it, whatever symbols the law holds."""
        low, high = model.support()
        if not (x.is_Rational or x.is_infinite):
            return None
        is_mass = cls.function.endswith(("pmf", "pdf"))
        is_below = x < (low if low.is_Integer else model.least)
        is_above = x is sympy.oo or (high.is_Integer and (x > high if is_mass else x >= high))
        if is_mass:
            return laws.ZERO if is_below or is_above or (model.is_discrete and x.q > 1) else None
        if is_below or is_above:
            return laws.ONE if bool(is_below) == cls.function.endswith("sf") else laws.ZERO
        return None

    @classmethod
    def _known(cls, model: Model, x: Expr) -> Real | None:
        if x.is_infinite or not all(arg.is_number for arg in (x, *model.parameters)):
            return cls._outside(model, x)
        with precision(ROUGH_BITS):
            return cls.real(kernel_of(model), value_of(x, {}))

    @classmethod
    def _evident(cls, real: Real) -> Expr | None:
        if real is laws.INFINITE:
            return sympy.oo
        ratio = real.exact()
        return fraction(ratio) if ratio and max(ratio).bit_length() <= _LONGEST_CHEAP_BITS else None

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        real = self.real(kernel_of(self.model, scope), value_of(self.args[0], scope))
        if not evaluator.exact and real is not laws.INFINITE:
            return real.ball()
        if (ratio := real.exact()) is None:
            raise CannotEvaluateError(self)
        return fmpq(*ratio)

    def __rsub__(self, other: Any) -> Any:
        """Take 1 minus a tail as the other tail: SymPy's subtraction could leave nothing."""
        opposite = {"cdf": "sf", "sf": "cdf"}.get(self.function)
        if opposite and isinstance(other, int | float) and other == 1:
            return self.family[opposite](*self.args)
        return super().__rsub__(other)

    def _point(self) -> Expr:
        x = self.args[0]
        return sympy.floor(x) if x.is_number and self.law.is_discrete else x

    def _written(self) -> Expr:
        """Return the formula, which holds within the support."""
        if self.function in ("pmf", "pdf"):
            return self.model.mass(self.args[0])
        return self.model.tail(self._point(), upper=self.function == "sf")

    def _is_written_right(self) -> bool:
        k = self._point()
        return not self.law.is_discrete or bool(
            k.is_integer and (k - self.law.least).is_nonnegative
        )

    def doit(self, **hints: Any) -> Expr:
        if (real := self._known(self.model, self.args[0])) and (ratio := real.exact()):
            return fraction(ratio)
        if not self._is_written_right():
            return self
        written = self._written()
        if written.has(sympy.Integral) or any(map(_is_hard_root, written.atoms(Power))):
            return self
        if all(arg.is_Rational for arg in self.args) and self.law.is_discrete:
            return rounding_rightly(self._from_first())
        limits.require(self._powers_cost(self.args[0]), "the exact value")
        return safe_in_floats(written.doit(**hints))

    def _from_first(self) -> Expr:
        """Return an irrational chance as a fraction of the chance of 0."""
        law, k = kernel_of(self.model), int(self._point())
        multiple = fraction(tails.from_first(k, law.step(), is_summed=self.function != "pmf"))
        limits.require(self._powers_cost(sympy.S.Zero), "the exact value")
        value = multiple * self.model.mass(sympy.S.Zero).doit()
        return 1 - value if self.function == "sf" else value

    def _powers_cost(self, x: Expr) -> limits.Cost:
        """Estimate the powers of numbers that SymPy would multiply out."""
        are_bases = [not self.law.is_discrete, *(k.is_base for _, k in self.model.named_kinds())]
        exponent = length = 0.0
        for arg, is_base in zip((x, *self.args[1:]), are_bases, strict=True):
            if is_base and (arg.is_number or arg.is_Mul):
                length = max(length, sum(map(_bits, arg.atoms(sympy.Rational))))
            elif not is_base and arg.is_Rational:
                exponent += limits.capped(abs(arg.p) // arg.q)
        return limits.Cost((exponent * length) ** 2 * BIT / 10, exponent * length)

    def _eval_derivative(self, x: sympy.Symbol) -> Expr:
        point, *parameters = self.args
        if not self.law.is_discrete and not any(shape.has(x) for shape in parameters):
            density = self.family["pdf"](*self.args)
            if self.function != "pdf":
                return (density if self.function == "cdf" else -density) * point.diff(x)
            return self._written().diff(x).doit()
        kinds = zip(parameters, self.model.named_kinds(), strict=True)
        is_in_chances = not point.has(x) and all(k.is_base or not p.has(x) for p, (_, k) in kinds)
        if is_in_chances and self._is_written_right():
            return self._written().diff(x)
        return sympy.Derivative(self, x, evaluate=False)

    def _eval_rewrite_as_Sum(self, *args: Expr, **hints: Any) -> Expr:
        return self._written().rewrite(sympy.Sum)

    def textbook_parts(self, printer: TexPrinter) -> tuple[str, Expr, str]:
        if self.function.endswith(("pmf", "pdf")):
            return "", self.model.shown_mass(self.args[0]), ""
        return "", self.model.shown_tail(self._point(), upper=self.function.endswith("sf")), ""


def _bits(number: sympy.Rational) -> float:
    return math.log2(max(abs(number.p), number.q))


def _is_hard_root(power: Expr) -> bool:
    base, exponent = power.args
    length = sum(map(_bits, base.atoms(sympy.Rational)))
    return bool(
        exponent.is_Rational and length * limits.capped(exponent.q - 1) > _LONGEST_ROOT_BITS
    )


def _logarithm(chance: Expr) -> Expr:
    # SymPy would ask for the sign of a difference, and for the log's digits, in floating point.
    return rounding_rightly(sympy.log(chance, evaluate=not (chance.is_Add and chance.is_number)))


class Logarithm(Chance):
    """``logpmf``, ``logpdf``, ``logcdf`` or ``logsf``."""

    @classmethod
    def _evident(cls, real: Real) -> Expr | None:
        if real is laws.ZERO or real is laws.INFINITE:
            return -sympy.oo if real is laws.ZERO else sympy.oo
        return sympy.S.Zero if cls._is_one(real) else None

    @classmethod
    def _is_one(cls, real: Real) -> bool:
        return real is laws.ONE or (cls.function == "logpdf" and real.exact() == (1, 1))

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        law, x = kernel_of(self.model, scope), value_of(self.args[0], scope)
        real = self.real(law, x)
        if real is laws.ONE or (evaluator.exact and self._is_one(real)):
            return fmpq(0)
        if evaluator.exact or real is laws.ZERO or real is laws.INFINITE:
            raise CannotEvaluateError(self)
        if self.function in ("logpmf", "logpdf"):
            return arb(law.log_mass(x))
        return arb(law.log_tail(x, upper=self.function == "logsf"))

    def _chance(self) -> Any:
        return self.family[self.function.removeprefix("log")](*self.args, evaluate=False)

    def doit(self, **hints: Any) -> Expr:
        chance = self._chance().doit(**hints)
        return self if isinstance(chance, Formula) else _logarithm(chance)

    def _eval_derivative(self, x: sympy.Symbol) -> Expr:
        return self._chance().diff(x) / self._chance()

    def _eval_rewrite_as_Sum(self, *args: Expr, **hints: Any) -> Expr:
        return sympy.log(self._chance().rewrite(sympy.Sum), evaluate=False)

    def textbook_parts(self, printer: TexPrinter) -> tuple[str, Expr, str]:
        return r"\log\biggl(", super().textbook_parts(printer)[1], r"\biggr)"
