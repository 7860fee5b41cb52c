"""The mathematics of each law in symbols: its parameters, support, moments and formulas."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import sympy
from flint import fmpq
from sympy import Expr

from exactprob.errors import ParameterError, brief
from exactprob.kernels import laws
from exactprob.kernels.contests import Value
from exactprob.numbers.outcomes import listed
from exactprob.numbers.reading import sign_of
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
from exactprob.stats.model import CompleteBeta, Model, raised
from exactprob.symbolic.beta import RegularizedBeta
from exactprob.symbolic.feasibility import require_feasible
from exactprob.symbolic.fields import total
from exactprob.symbolic.inert import BetaRatio, RisingFactorial, binomial, factorial
from exactprob.symbolic.names import Names
from exactprob.symbolic.operators import Coefficient

_ZERO, _ONE = sympy.S.Zero, sympy.S.One
_MOST_SHOWN_CHANCES = 12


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
        return binomial(n, k) * raised(p, k) * raised(1 - p, n - k)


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
        return ways * raised(p, n) * raised(1 - p, k)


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
        failing = raised(1 - self.parameters[0], k)
        return failing if upper else 1 - failing

    shown_tail = tail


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
        return sympy.exp(-mu) * raised(mu, k) / factorial(k)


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
        read = [CHANCE.read(chance, f"p[{i}]") for i, chance in enumerate(chances)]
        require_feasible(read, "the chances in p")
        return cls(*read)

    def arguments(self) -> tuple[Any, ...]:
        return (self.parameters,)

    def named_kinds(self) -> Iterable[tuple[str, Kind]]:
        return [("each p", CHANCE)] * len(self.parameters)

    def support(self) -> tuple[Expr, Expr]:
        return _ZERO, sympy.Integer(len(self.parameters))

    def statement(self) -> Words:
        return words("the successes in trials with chances {p}", p=series(self.parameters))

    def mean(self) -> Expr:
        return total(self.parameters, self.parameters)

    def var(self) -> Expr:
        return total([p * (1 - p) for p in self.parameters], self.parameters)

    def mass(self, k: Expr) -> Expr:
        z = Names([k, *self.parameters]).variable("z")
        return Coefficient(sympy.Mul(*(1 - p + p * z for p in self.parameters)), z, k)

    def shown_mass(self, k: Expr) -> Expr:
        if len(self.parameters) <= _MOST_SHOWN_CHANCES:
            return self.mass(k)
        z, i, p = sympy.symbols("z i p_i")
        return Coefficient(sympy.Product(1 - p + p * z, (i, 1, len(self.parameters))), z, k)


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
        return raised(k, a - 1) * raised(1 - k, b - 1) / CompleteBeta(a, b)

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
