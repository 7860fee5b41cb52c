"""The mathematics of each law in symbols: its parameters, support, moments and formulas."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

import sympy
from flint import fmpq
from sympy import Expr

from exactprob.errors import ParameterError, brief
from exactprob.kernels import laws
from exactprob.kernels.contests import Value, whole
from exactprob.numbers.outcomes import listed
from exactprob.numbers.reading import sign_of
from exactprob.rendering.tex import TexPrinter, to_power
from exactprob.rendering.words import Words, counted, series, words
from exactprob.stats.kinds import (
    CHANCE,
    COUNT,
    POSITIVE_CHANCE,
    POSITIVE_COUNT,
    RATE,
    SHAPE,
    Kind,
)
from exactprob.symbolic.beta import RegularizedBeta
from exactprob.symbolic.fields import total
from exactprob.symbolic.inert import BetaRatio, Power, RisingFactorial, binomial, factorial, power
from exactprob.symbolic.names import Names
from exactprob.symbolic.operators import Coefficient, FiniteSum

_ZERO, _ONE = sympy.S.Zero, sympy.S.One
_LARGEST_WORKED_SHAPE = 1000


def _raised(base: Expr, exponent: Expr) -> Expr:
    """Return a power as it is written. SymPy would try to factor a number under a root."""
    is_root = exponent.is_Rational and not exponent.is_Integer and not base.is_Symbol
    return Power(base, exponent) if is_root else power(base, exponent)


class CompleteBeta(sympy.Function):
    """B(a, b), which waits for ``doit``."""

    def doit(self, **hints: Any) -> Expr:
        for a, b in (self.args, self.args[::-1]):
            if b.is_Integer and not (a.is_Integer and a < b):
                return (factorial(b - 1) / RisingFactorial(a, b)).doit(**hints)
        is_long = any(shape.is_Rational and shape > _LARGEST_WORKED_SHAPE for shape in self.args)
        return sympy.beta(*self.args, evaluate=not is_long)

    def _eval_rewrite_as_Sum(self, a: Expr, b: Expr, **hints: Any) -> Expr:
        return sympy.beta(a, b, evaluate=False)

    def textbook(self, printer: TexPrinter, exp: str | None = None) -> str:
        a, b = map(printer.tex, self.args)
        return to_power(rf"\mathrm{{B}}\left({a}, {b}\right)", exp)


class Model(ABC):
    """A law with its parameters, which have been read."""

    name: ClassVar[str]
    kinds: ClassVar[Mapping[str, Kind]]
    kernel: ClassVar[Callable[..., laws.Law]]
    is_discrete: ClassVar[bool] = True
    least: ClassVar[int] = 0
    """No outcome is lower, whatever the parameters."""

    def __init__(self, *parameters: Expr) -> None:
        self.parameters = parameters

    @classmethod
    def read(cls, *values: Any) -> "Model":
        named = zip(cls.kinds.items(), values, strict=True)
        return cls(*(kind.read(value, name) for (name, kind), value in named))

    def arguments(self) -> tuple[Any, ...]:
        """Return what ``read`` takes."""
        return self.parameters

    def named_kinds(self) -> Iterable[tuple[str, Kind]]:
        return self.kinds.items()

    def at(self, values: Sequence[Value]) -> laws.Law:
        """Return the law in FLINT, given the parameters' values."""
        numbers: list[Value | int] = []
        for (name, kind), value in zip(self.named_kinds(), values, strict=True):
            if kind.is_wrong(value):
                raise ParameterError(f"{name} must be {kind.wanted}, not {brief(value)}")
            numbers.append(whole(value) if kind in (COUNT, POSITIVE_COUNT) else value)
        return type(self).kernel(*numbers)

    def support(self) -> tuple[Expr, Expr]:
        """Return its ends as SciPy has them, even where a chance of 0 or 1 leaves one outcome."""
        return sympy.S(self.least), sympy.oo

    @abstractmethod
    def statement(self) -> Words:
        """Return what the variable X is."""

    @abstractmethod
    def mean(self) -> Expr: ...

    @abstractmethod
    def var(self) -> Expr: ...

    @abstractmethod
    def mass(self, k: Expr) -> Expr:
        """Return the formula for the chance of k, or the density, within the support."""

    def tail(self, k: Expr, *, upper: bool) -> Expr:
        """Return the formula for the chance of more than k, or else of k or less."""
        j, (low, high) = Names([k, *self.parameters]).index("j"), self.support()
        if upper and high.is_finite is not False:
            return FiniteSum(self.mass(j), (j, k + 1, high))
        term = self.mass(j)
        front, body = term.as_independent(j, as_Add=False) if high is sympy.oo else (1, term)
        below = front * FiniteSum(body, (j, low if low.is_Integer else 0, k))
        return 1 - below if upper else below

    def shown_tail(self, k: Expr, *, upper: bool) -> Expr:
        """Return the same as a textbook prints it."""
        return self.tail(k, upper=upper)


class Binomial(Model):
    name, kernel = "binom", laws.Binomial
    kinds: ClassVar = {"n": COUNT, "p": CHANCE}

    def support(self) -> tuple[Expr, Expr]:
        return _ZERO, self.parameters[0]

    def statement(self) -> Words:
        n, p = self.parameters
        return words("the successes in {n} with chance {p}", n=counted(n, "trial"), p=p)

    def mean(self) -> Expr:
        n, p = self.parameters
        return n * p

    def var(self) -> Expr:
        n, p = self.parameters
        return sympy.Mul(n, p, 1 - p)

    def mass(self, k: Expr) -> Expr:
        n, p = self.parameters
        return binomial(n, k) * _raised(p, k) * _raised(1 - p, n - k)


class NegativeBinomial(Model):
    name, kernel = "nbinom", laws.NegativeBinomial
    kinds: ClassVar = {"n": SHAPE, "p": POSITIVE_CHANCE}

    def statement(self) -> Words:
        n, p = self.parameters
        successes = counted(n, "success", "successes")
        return words("the failures before {n} in trials with chance {p}", n=successes, p=p)

    def mean(self) -> Expr:
        n, p = self.parameters
        return sympy.Mul(n, 1 - p, 1 / p)

    def var(self) -> Expr:
        return self.mean() / self.parameters[1]

    def mass(self, k: Expr) -> Expr:
        n, p = self.parameters
        ways = binomial(k + n - 1, k) if n.is_integer else RisingFactorial(n, k) / factorial(k)
        return ways * _raised(p, n) * _raised(1 - p, k)


class Geometric(Model):
    name, least = "geom", 1
    kinds: ClassVar = {"p": POSITIVE_CHANCE}

    @staticmethod
    def kernel(p: Value) -> laws.Law:
        return laws.NegativeBinomial(fmpq(1), p, start=1)

    def statement(self) -> Words:
        return words("the trials with chance {p} up to the first success", p=self.parameters[0])

    def mean(self) -> Expr:
        return 1 / self.parameters[0]

    def var(self) -> Expr:
        (p,) = self.parameters
        return (1 - p) / p**2

    def mass(self, k: Expr) -> Expr:
        return self.parameters[0] * self.tail(k - 1, upper=True)

    def tail(self, k: Expr, *, upper: bool) -> Expr:
        failing = _raised(1 - self.parameters[0], k)
        return failing if upper else 1 - failing


class Poisson(Model):
    name, kernel = "poisson", laws.Poisson
    kinds: ClassVar = {"mu": RATE}

    def statement(self) -> Words:
        return words("events that come at random, {mu} on average", mu=self.mean())

    def mean(self) -> Expr:
        return self.parameters[0]

    var = mean

    def mass(self, k: Expr) -> Expr:
        (mu,) = self.parameters
        return sympy.exp(-mu) * _raised(mu, k) / factorial(k)


class Hypergeometric(Model):
    name, kernel = "hypergeom", laws.Hypergeometric
    kinds: ClassVar = {"M": POSITIVE_COUNT, "n": COUNT, "N": COUNT}

    @classmethod
    def read(cls, *values: Any) -> Model:
        model = super().read(*values)
        size, *parts = model.parameters
        cls._require_room([sign_of(size - part, "M") == -1 for part in parts])
        return model

    def at(self, values: Sequence[Value]) -> laws.Law:
        self._require_room([part > values[0] for part in values[1:]])
        return super().at(values)

    @staticmethod
    def _require_room(are_too_many: list[bool]) -> None:
        if any(are_too_many):
            raise ParameterError(
                f"{'n' if are_too_many[0] else 'N'} is more than M; the order is M objects in all, "
                "n of them good, and N drawn"
            )

    def support(self) -> tuple[Expr, Expr]:
        size, good, drawn = self.parameters
        if all(n.is_Integer for n in self.parameters):  # SymPy's Max and Min are slow.
            return max(_ZERO, good + drawn - size), min(good, drawn)
        return sympy.Max(0, good + drawn - size), sympy.Min(good, drawn)

    def statement(self) -> Words:
        size, good, drawn = self.parameters
        template = "the good objects among {drawn} drawn from {size}, of which {good} are good"
        return words(template, drawn=drawn, size=size, good=good)

    def mean(self) -> Expr:
        size, good, drawn = self.parameters
        return good * drawn / size

    def var(self) -> Expr:
        size, good, drawn = self.parameters
        if size == 1:
            return _ZERO
        return sympy.Mul(good, drawn, size - good, size - drawn, size**-2, 1 / (size - 1))

    def mass(self, k: Expr) -> Expr:
        size, good, drawn = self.parameters
        return binomial(good, k) * binomial(size - good, drawn - k) / binomial(size, drawn)


class BetaBinomial(Model):
    name, kernel = "betabinom", laws.BetaBinomial
    kinds: ClassVar = {"n": COUNT, "a": SHAPE, "b": SHAPE}

    def support(self) -> tuple[Expr, Expr]:
        return _ZERO, self.parameters[0]

    def statement(self) -> Words:
        n, a, b = self.parameters
        template = "the successes in {n} with one chance, a Beta variable of shapes {a} and {b}"
        return words(template, n=counted(n, "trial"), a=a, b=b)

    def mean(self) -> Expr:
        n, a, b = self.parameters
        return n * a / (a + b)

    def var(self) -> Expr:
        n, a, b = self.parameters
        return sympy.Mul(n, a + b + n, Beta(a, b).var())

    def mass(self, k: Expr) -> Expr:
        n, a, b = self.parameters
        return binomial(n, k) * BetaRatio(a, b, k, n - k)


class PoissonBinomial(Model):
    name, kernel = "poisson_binom", laws.PoissonBinomial
    kinds: ClassVar = {"p": CHANCE}

    @classmethod
    def read(cls, *values: Any) -> Model:
        (given,) = values
        is_list = isinstance(given, Iterable) and getattr(given, "ndim", 1) == 1
        if not is_list or isinstance(given, str | bytes | Mapping | set | frozenset):
            raise ParameterError(f"p must be a list with each trial's chance, not {brief(given)}")
        if not (chances := listed(given, "p")):
            raise ParameterError("p is empty; give the chance of at least one trial")
        return cls(*(CHANCE.read(chance, f"p[{i}]") for i, chance in enumerate(chances)))

    def arguments(self) -> tuple[Any, ...]:
        return (self.parameters,)

    def named_kinds(self) -> Iterable[tuple[str, Kind]]:
        return [("each p", CHANCE)] * len(self.parameters)

    def support(self) -> tuple[Expr, Expr]:
        return _ZERO, sympy.Integer(len(self.parameters))

    def statement(self) -> Words:
        return words("the successes in trials with chances {p}", p=series(self.parameters))

    def mean(self) -> Expr:
        return total(self.parameters)

    def var(self) -> Expr:
        return total([p * (1 - p) for p in self.parameters])

    def mass(self, k: Expr) -> Expr:
        z = Names([k, *self.parameters]).variable("z")
        return Coefficient(sympy.Mul(*(1 - p + p * z for p in self.parameters)), z, k)


class Beta(Model):
    name, kernel, is_discrete = "beta", laws.Beta, False
    kinds: ClassVar = {"a": SHAPE, "b": SHAPE}

    def support(self) -> tuple[Expr, Expr]:
        return _ZERO, _ONE

    def statement(self) -> Words:
        a, b = self.parameters
        return words("a Beta variable of shapes {a} and {b}", a=a, b=b)

    def mean(self) -> Expr:
        a, b = self.parameters
        return a / (a + b)

    def var(self) -> Expr:
        a, b = self.parameters
        return sympy.Mul(a, b, (a + b) ** -2, 1 / (a + b + 1))

    def mass(self, k: Expr) -> Expr:
        a, b = self.parameters
        return _raised(k, a - 1) * _raised(1 - k, b - 1) / CompleteBeta(a, b)

    def tail(self, k: Expr, *, upper: bool) -> Expr:
        (a, b), names = self.parameters, Names([k, *self.parameters])
        if a.is_Integer and b.is_Integer:
            return self.shown_tail(k, upper=upper)
        if not (a.is_Integer or b.is_Integer):
            t = names.variable("t")
            return sympy.Integral(self.mass(t), (t, k, 1) if upper else (t, 0, k))
        # With a whole shape it is a negative binomial tail.
        count, law = (
            (b, NegativeBinomial(a, k)) if b.is_Integer else (a, NegativeBinomial(b, 1 - k))
        )
        return law.tail(count - 1, upper=upper == b.is_Integer)

    def shown_tail(self, k: Expr, *, upper: bool) -> Expr:
        a, b = self.parameters
        return RegularizedBeta(b, a, 1 - k) if upper else RegularizedBeta(a, b, k)


MODELS: tuple[type[Model], ...] = (
    Binomial,
    NegativeBinomial,
    Geometric,
    Poisson,
    Hypergeometric,
    BetaBinomial,
    PoissonBinomial,
    Beta,
)
