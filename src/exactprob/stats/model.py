"""What the mathematics of a law must give, in symbols."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

import sympy
from sympy import Expr

from exactprob.errors import ParameterError, brief
from exactprob.kernels import laws
from exactprob.kernels.contests import Value, whole
from exactprob.rendering.tex import TexPrinter, to_power
from exactprob.rendering.words import Words
from exactprob.stats.kinds import (
    COUNT,
    POSITIVE_COUNT,
    Kind,
)
from exactprob.symbolic.inert import Power, RisingFactorial, factorial, power
from exactprob.symbolic.names import Names
from exactprob.symbolic.operators import FiniteSum

_LARGEST_WORKED_SHAPE = 1000


def raised(base: Expr, exponent: Expr) -> Expr:
    """Return a power as it is written. SymPy would try to factor a number under a root."""
    is_root = exponent.is_Rational and not exponent.is_Integer and not base.is_Symbol
    return Power(base, exponent) if is_root else power(base, exponent)


class CompleteBeta(sympy.Function):
    """B(a, b), which waits for ``doit``."""

    def doit(self, **hints: Any) -> Expr:
        for a, b in (self.args, self.args[::-1]):
            if b.is_Integer and not (a.is_Integer and a < b):
                return (factorial(b - 1) / RisingFactorial(a, b)).doit(**hints)
        a, b = self.args
        if not self.is_number:
            return sympy.beta(a, b)
        if a + b > _LARGEST_WORKED_SHAPE:
            return sympy.beta(a, b, evaluate=False)
        return sympy.gamma(a) * sympy.gamma(b) / sympy.gamma(a + b)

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

    def shown_mass(self, k: Expr) -> Expr:
        """Return ``mass`` as a textbook prints it, which need not be fit to work with."""
        return self.mass(k)

    def shown_tail(self, k: Expr, *, upper: bool) -> Expr:
        j, (low, high) = Names([k, *self.parameters]).index("j"), self.support()
        return FiniteSum(self.shown_mass(j), (j, k + 1, high) if upper else (j, low, k))
