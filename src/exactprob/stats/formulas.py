"""Each function of each law as a SymPy function, which stays as written unless it is cheap."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar

import sympy
from flint import arb, fmpq
from sympy import Expr

from exactprob import limits
from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.kernels import laws, quantiles
from exactprob.kernels.contests import Value
from exactprob.kernels.products import whole_power
from exactprob.limits.units import BIT
from exactprob.numbers.balls import Real, precision
from exactprob.numbers.evaluation import CannotEvaluateError, Evaluator, Scope, real_of
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import read_count
from exactprob.numbers.rounding import round_to_double
from exactprob.numbers.writing import Rational, decimal_float, rational
from exactprob.rendering.tex import TexPrinter, to_power
from exactprob.stats.kinds import CHANCE
from exactprob.stats.models import MODELS, Model
from exactprob.symbolic.inert import Power
from exactprob.symbolic.names import Names
from exactprob.symbolic.numeric import Rigorous

# A fraction is cheap if its estimate, which goes by size alone, fits these limits.
_CHEAP = limits.Limits(seconds=0.005)
_ROUGH_BITS = 128  # For telling on which side of an edge an irrational parameter lies.
_NORMAL_BITS = 1000  # SymPy's own float of a fraction may misround past this length.
_LONGEST_ROOT_BITS = 1000  # SymPy tries to factor what stands under a root.


def fraction(ratio: Ratio) -> sympy.Rational:
    """Return a Rational whose ``float`` is correctly rounded, even if it is subnormal."""
    is_tiny = ratio[1].bit_length() - ratio[0].bit_length() > _NORMAL_BITS
    return Rational.from_coprime_ints(*ratio) if is_tiny else rational(ratio)


def _value(expr: Expr, scope: Scope) -> Value:
    """Return a fraction if one is cheap, so that edges are certain, and otherwise a ball."""
    if expr.is_Rational:
        return fmpq(expr.p, expr.q)
    ratio = real_of(expr, scope).cheaply()
    value: Value = Evaluator(exact=False)(expr, scope) if ratio is None else fmpq(*ratio)
    return value


def kernel_of(model: Model, scope: Scope | None = None) -> Any:
    """Return the law in FLINT, at the working precision."""
    return model.at([_value(parameter, scope or {}) for parameter in model.parameters])


class Formula(Rigorous, sympy.Function):
    """One function of one law, at a point or level if it takes one, and then the parameters."""

    law: ClassVar[type[Model]]
    function: ClassVar[str]
    points: ClassVar[int] = 1

    @classmethod
    def eval(cls, *args: Expr) -> Expr | None:
        # Wrong parameters are reported when a value is asked for: SymPy's tools try any number.
        with suppress(TooLargeError, ParameterError), limits.using(_CHEAP):
            return cls._evident(cls.law(*args[cls.points :]), *args[: cls.points])
        return None

    @classmethod
    def _evident(cls, model: Model, *point: Expr) -> Expr | None:
        raise NotImplementedError

    @property
    def model(self) -> Model:
        return self.law(*self.args[self.points :])

    def evalf(self, n: int = 15, subs: Any = None, *args: Any, **options: Any) -> Expr:
        if self.free_symbols:
            return super().evalf(n, subs, *args, **options)
        try:
            return decimal_float(real_of(self), read_count(15 if n is None else n, "n", 1))
        except CannotEvaluateError:
            return self

    n = evalf

    def __float__(self) -> float:
        return super().__float__() if self.free_symbols else round_to_double(real_of(self))

    def shown(self) -> Expr:
        """Return the formula that LaTeX shows."""
        raise NotImplementedError

    def textbook(self, printer: TexPrinter, exp: str | None = None) -> str:
        shown = self.shown()
        return to_power(printer.tex(shown), exp)

    def _sympystr(self, printer: Any) -> str:
        given = (*self.args[: self.points], *self.model.arguments())
        shown = (printer._print(list(x) if type(x) is tuple else x) for x in given)
        return f"{self.law.name}.{self.function}({', '.join(shown)})"


class Chance(Formula):
    """``pmf``, ``pdf``, ``cdf`` or ``sf``."""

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
        with precision(_ROUGH_BITS):
            return cls.real(kernel_of(model), _value(x, {}))

    @classmethod
    def _evident(cls, model: Model, *point: Expr) -> Expr | None:
        if (real := cls._known(model, *point)) is laws.INFINITE:
            return sympy.oo
        ratio = None if real is None else real.exact()
        return None if ratio is None else fraction(ratio)

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        real = self.real(kernel_of(self.model, scope), _value(self.args[0], scope))
        if not evaluator.exact and real is not laws.INFINITE:
            return real.ball()
        if (ratio := real.exact()) is None:
            raise CannotEvaluateError(self)
        return fmpq(*ratio)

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
        limits.require(self._powers_cost(), "the exact value")
        return written.doit(**hints)

    def _powers_cost(self) -> limits.Cost:
        """Estimate the powers of numbers that SymPy would multiply out."""
        are_bases = [not self.law.is_discrete, *(k.is_base for _, k in self.model.named_kinds())]
        exponent = length = 0.0
        for arg, is_base in zip(self.args, are_bases, strict=True):
            if is_base and (arg.is_number or arg.is_Mul):
                length = max(length, sum(map(_bits, arg.atoms(sympy.Rational))))
            elif not is_base and arg.is_Rational:
                exponent += limits.capped(abs(arg.p) // arg.q)
        return limits.Cost((exponent * length) ** 2 * BIT / 10, exponent * length)

    def _eval_derivative(self, x: sympy.Symbol) -> Expr:
        point, *parameters = self.args
        if not self.law.is_discrete and not any(shape.has(x) for shape in parameters):
            density = formula_class(self.law, "pdf")(*self.args)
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

    def shown(self) -> Expr:
        if self.function in ("pmf", "pdf"):
            return self._written()
        return self.model.shown_tail(self._point(), upper=self.function == "sf")


def _bits(number: sympy.Rational) -> float:
    return math.log2(max(abs(number.p), number.q))


def _is_hard_root(power: Expr) -> bool:
    base, exponent = power.args
    length = sum(map(_bits, base.atoms(sympy.Rational)))
    return bool(
        exponent.is_Rational and length * limits.capped(exponent.q - 1) > _LONGEST_ROOT_BITS
    )


class Logarithm(Chance):
    """``logpmf``, ``logpdf``, ``logcdf`` or ``logsf``."""

    @classmethod
    def _evident(cls, model: Model, *point: Expr) -> Expr | None:
        if (real := cls._known(model, *point)) is None:
            return None
        if real is laws.ZERO or real is laws.INFINITE:
            return -sympy.oo if real is laws.ZERO else sympy.oo
        return sympy.S.Zero if cls._is_one(real) else None

    @classmethod
    def _is_one(cls, real: Real) -> bool:
        return real is laws.ONE or (cls.function == "logpdf" and real.exact() == (1, 1))

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        law, x = kernel_of(self.model, scope), _value(self.args[0], scope)
        real = self.real(law, x)
        if real is laws.ONE or (evaluator.exact and self._is_one(real)):
            return fmpq(0)
        if evaluator.exact or real is laws.ZERO or real is laws.INFINITE:
            raise CannotEvaluateError(self)
        if self.function in ("logpmf", "logpdf"):
            return arb(law.log_mass(x))
        return arb(law.log_tail(x, upper=self.function == "logsf"))

    def _chance(self) -> Any:
        return formula_class(self.law, self.function.removeprefix("log"))(
            *self.args, evaluate=False
        )

    def doit(self, **hints: Any) -> Expr:
        chance = self._chance().doit(**hints)
        return self if isinstance(chance, Formula) else sympy.log(chance)

    def _eval_derivative(self, x: sympy.Symbol) -> Expr:
        return self._chance().diff(x) / self._chance()

    def _eval_rewrite_as_Sum(self, *args: Expr, **hints: Any) -> Expr:
        return sympy.log(self._chance().rewrite(sympy.Sum), evaluate=False)

    def shown(self) -> Expr:
        return sympy.log(self._chance().shown(), evaluate=False)


class Quantile(Formula):
    """``ppf`` or ``isf``."""

    @classmethod
    def eval(cls, *args: Expr) -> Expr | None:
        if (edge := cls._at_edge(cls.law(*args[1:]), args[0])) is not None:
            return edge
        if all(arg.is_number for arg in args):
            with suppress(ParameterError):
                return sympy.Integer(cls._search(args, {}))
        return None

    @classmethod
    def _at_edge(cls, model: Model, level: Expr) -> Expr | None:
        if level not in (0, 1):
            return None
        low, high = model.support()
        return low - 1 if (level == 0) == (cls.function == "ppf") else high

    @classmethod
    def _search(cls, args: tuple[Expr, ...], scope: Scope) -> int:
        model = cls.law(*args[1:])

        def setting() -> tuple[laws.Discrete, Value]:
            level = _value(args[0], scope)
            if CHANCE.is_wrong(level):
                raise ParameterError(f"q must be {CHANCE.wanted}, not {brief(level)}")
            return kernel_of(model, scope), level

        def moments() -> tuple[arb, arb]:
            return arb(_value(model.mean(), scope)), arb(_value(model.var(), scope))

        return quantiles.least(setting, moments, upper=cls.function == "isf")

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        with precision(_ROUGH_BITS):
            level = _value(self.args[0], scope)
        if level == 0 or level == 1:
            kernel_of(self.model, scope)
            return evaluator(self._at_edge(self.model, sympy.S(int(level == 1))), scope)
        return fmpq(self._search(self.args, scope))

    def textbook(self, printer: TexPrinter, exp: str | None = None) -> str:
        k = Names(self.args).index("k")
        tail = self.model.tail(k, upper=self.function == "isf")
        relation = r"\le" if self.function == "isf" else r"\ge"
        condition = f"{printer.tex(tail)} {relation} {printer.tex(self.args[0])}"
        return to_power(rf"\min\left\{{{printer.tex(k)} : {condition}\right\}}", exp)


class Moment(Formula):
    """``mean``, ``var`` or ``std``, where it is an irrational number."""

    points = 0

    @classmethod
    def eval(cls, *args: Expr) -> Expr | None:
        model = cls.law(*args)
        value = model.mean() if cls.function == "mean" else model.var()
        if value.free_symbols:
            return sympy.sqrt(value) if cls.function == "std" else value
        if cls.function != "std":
            return fraction((value.p, value.q)) if value.is_Rational else None
        if value.is_Rational and (root := whole_power(fmpq(value.p, value.q), fmpq(1, 2))):
            return fraction((int(root[0].p), int(root[0].q)))
        return None

    def shown(self) -> Expr:
        value = self.model.mean() if self.function == "mean" else self.model.var()
        return Power(value, sympy.S.Half) if self.function == "std" else value

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        return evaluator(self.shown(), scope)

    def doit(self, **hints: Any) -> Expr:
        return self.shown().doit(**hints)

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(self.shown()))


def _classes(law: type[Model]) -> Iterator[type[Formula]]:
    chances = ["pmf" if law.is_discrete else "pdf", "cdf", "sf"]
    for parent, functions in (
        (Chance, chances),
        (Logarithm, [f"log{name}" for name in chances]),
        (Quantile, ["ppf", "isf"] if law.is_discrete else []),
        (Moment, ["mean", "var", "std"]),
    ):
        for function in functions:
            members = {"law": law, "function": function, "__module__": __name__}
            yield type(parent)(f"{law.name}_{function}", (parent,), members)


# SymPy tells functions apart by their classes, and pickles find those here by name.
globals().update({made.__name__: made for law in MODELS for made in _classes(law)})


def formula_class(law: type[Model], function: str) -> Any:
    return globals()[f"{law.name}_{function}"]
