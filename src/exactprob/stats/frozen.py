"""What every law offers, whether it is frozen or called directly."""

import inspect
from collections.abc import Callable
from functools import update_wrapper
from types import MethodType
from typing import Any, ClassVar, TypeVar

import sympy
from sympy import Expr

from exactprob import limits
from exactprob.distribution import Distribution, trusted
from exactprob.errors import ParameterError
from exactprob.limits.units import TERM
from exactprob.numbers.reading import Number, read_chance
from exactprob.quantity import require_numbers
from exactprob.rendering.document import Lines, Passage
from exactprob.rendering.lines import break_lines
from exactprob.rendering.tex import TexPrinter
from exactprob.rendering.text import source
from exactprob.rendering.widths import PAGE
from exactprob.rendering.words import Words, words
from exactprob.stats.formulas import formula_class, fraction, kernel_of
from exactprob.stats.kinds import read_point
from exactprob.stats.models import Model
from exactprob.symbolic.names import Names

_SECONDS_PER_FORMULA = 20 * TERM
_ROOM_FOR_NAME = 12

T = TypeVar("T")


class _Twofold:
    """A method of a frozen law, and on its class a function that takes the parameters too."""

    def __init__(self, method: Callable[..., Any]) -> None:
        update_wrapper(self, method)  # type: ignore[arg-type]
        self._method = method
        self._direct: dict[type, Callable[..., Any]] = {}

    def __get__(self, frozen: object, law: type) -> Any:
        if frozen is not None:
            return MethodType(self._method, frozen)
        return self._direct.get(law) or self._direct.setdefault(law, _direct(self._method, law))


def _direct(method: Callable[..., T], law: type) -> Callable[..., T]:
    own = inspect.signature(method)
    _, *point = own.parameters.values()
    signature = own.replace(parameters=[*point, *inspect.signature(law).parameters.values()])

    def function(*values: Any, **named: Any) -> T:
        if named or len(values) != len(signature.parameters):
            values = signature.bind(*values, **named).args
        return method(law(*values[len(point) :]), *values[: len(point)])

    function.__name__, function.__qualname__ = method.__name__, f"{law.__name__}.{method.__name__}"
    function.__module__, function.__doc__ = law.__module__, method.__doc__
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def _twofold(method: Callable[..., T]) -> Callable[..., T]:
    return _Twofold(method)  # type: ignore[return-value]


class Law(Passage):
    """A law of one variable X. Each method is also a function of the class: see ``stats``."""

    _kind: ClassVar[type[Model]]
    _model: Model

    def _freeze(self, *values: Any) -> None:
        self._model = self._kind.read(*values)

    def _formula(self, function: str, *point: Expr) -> Expr:
        return formula_class(self._kind, function)(*point, *self._model.parameters)

    @_twofold
    def mean(self) -> Expr:
        """Return the expected value.

        >>> from exactprob import stats
        >>> stats.hypergeom.mean(52, 13, 5), stats.geom("p").mean()
        (5/4, 1/p)
        """
        return self._formula("mean")

    @_twofold
    def var(self) -> Expr:
        """Return the variance, the expected square of the distance from the mean.

        >>> from exactprob import stats
        >>> stats.binom.var("n", "p")
        n*p*(1 - p)
        """
        return self._formula("var")

    @_twofold
    def std(self) -> Expr:
        """Return the standard deviation, the square root of the variance.

        >>> from exactprob import stats
        >>> stats.binom.std(100, "1/2"), stats.poisson.std(2)
        (5, sqrt(2))
        """
        return self._formula("std")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and model_of(other).parameters == self._model.parameters

    def __hash__(self) -> int:
        return hash((self._kind.name, self._model.parameters))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._model.arguments()

    def __repr__(self) -> str:
        return f"{self._kind.name}({', '.join(map(source, self._model.arguments()))})"

    def _names(self) -> tuple[sympy.Symbol, sympy.Symbol]:
        names = Names(self._model.parameters)
        return names.symbol("X"), names.symbol("k" if self._kind.is_discrete else "x")

    def _question(self) -> Words:
        verb = "counts" if self._kind.is_discrete else "is"
        return words(
            "{X} {verb} {what}.", X=self._names()[0], verb=verb, what=self._model.statement()
        )

    def _parts(self) -> list[object]:
        (name, point), (low, high) = self._names(), self._model.support()
        variable, at = map(TexPrinter().tex, (name, point))
        left = f"P({variable} = {at})" if self._kind.is_discrete else f"f({at})"

        def lines(terms: int) -> list[str]:
            first, *rest = break_lines(self._model.mass(point), PAGE - _ROOM_FOR_NAME, terms)
            return [f"{left} = {first}", *rest]

        span = "from {low} on" if high is sympy.oo else "from {low} to {high}"
        where = words(f" For {{point}} {span},", point=point, low=low, high=high)
        return [self._question() + where, Lines(lines)]


class DiscreteLaw(Law):
    """A law of whole numbers."""

    @_twofold
    def pmf(self, k: Number) -> Expr:
        """Return the chance that X is ``k``: 0 if ``k`` is outside the support or not whole.

        >>> from exactprob import stats
        >>> stats.binom.pmf(2, 4, "1/2"), stats.binom.pmf(2.5, 4, "1/2")
        (3/8, 0)
        """
        return self._formula("pmf", read_point(k, "k"))

    @_twofold
    def cdf(self, k: Number) -> Expr:
        """Return the chance that X is ``k`` or less, for any real ``k``.

        >>> from exactprob import stats
        >>> stats.binom.cdf(3 * 10**7, 10**8, "0.3").evalf(20)
        0.50004933192735230102
        """
        return self._formula("cdf", read_point(k, "k"))

    @_twofold
    def sf(self, k: Number) -> Expr:
        """Return the chance that X is more than ``k``, which is 1 - ``cdf(k)`` with no loss.

        >>> from exactprob import stats
        >>> stats.poisson.sf(100, 1).evalf(5)
        3.9415e-161
        """
        return self._formula("sf", read_point(k, "k"))

    @_twofold
    def logpmf(self, k: Number) -> Expr:
        """Return the natural log of ``pmf(k)``, which is ``-oo`` where that is 0.

        >>> from exactprob import stats
        >>> float(stats.poisson.logpmf(0, "1e-300"))
        -1e-300
        """
        return self._formula("logpmf", read_point(k, "k"))

    @_twofold
    def logcdf(self, k: Number) -> Expr:
        """Return the natural log of ``cdf(k)``, which is ``-oo`` where that is 0.

        >>> from exactprob import stats
        >>> stats.nbinom.logcdf(5, 200, "0.01").evalf(14)
        -899.30562077458
        """
        return self._formula("logcdf", read_point(k, "k"))

    @_twofold
    def logsf(self, k: Number) -> Expr:
        """Return the natural log of ``sf(k)``, which is ``-oo`` where that is 0.

        >>> from exactprob import stats
        >>> stats.hypergeom.logsf(10_000, 10**7, 10**6, 50_000).evalf(9)
        -2239.77125
        """
        return self._formula("logsf", read_point(k, "k"))

    @_twofold
    def ppf(self, q: Number) -> Expr:
        """Return the least k whose ``cdf`` is ``q`` or more.

        As in SciPy, ``q`` = 0 gives one less than the support's lower end, and ``q`` = 1 its upper
        end, which may be ``oo``. A tie that cannot be decided raises TooLargeError.

        >>> from exactprob import stats
        >>> stats.binom.ppf("1/2", 10**30 + 1, "1/2")
        500000000000000000000000000000
        """
        return self._quantile("ppf", "cdf", q)

    @_twofold
    def isf(self, q: Number) -> Expr:
        """Return the least k whose ``sf`` is ``q`` or less. It equals ``ppf(1 - q)``.

        >>> from exactprob import stats
        >>> stats.binom.isf(1e-20, 10**4, 4e-5)
        16
        """
        return self._quantile("isf", "sf", q)

    def _quantile(self, function: str, tail: str, q: Number) -> Expr:
        # No number of digits could show that a level is one of this law's own steps.
        is_step = isinstance(q, formula_class(self._kind, tail)) and not q.free_symbols
        if is_step and q.args[1:] == self._model.parameters:
            return sympy.floor(q.args[0])
        return self._formula(function, read_chance(q, "q"))

    @_twofold
    def distribution(self) -> Distribution:
        """Return the law as a :class:`~exactprob.Distribution`, which can be added and mapped.

        A law with endlessly many outcomes, or with a symbol for a size, raises ParameterError.

        >>> from exactprob import stats
        >>> stats.betabinom.distribution(2, 1, 2)
        Distribution({0: '1/2', 1: '1/3', 2: '1/6'})
        """
        model = self._model
        low, high = model.support()
        if high is sympy.oo:
            raise ParameterError(
                f"{model.name} has endlessly many outcomes, and a Distribution finitely many; "
                "use its pmf, cdf and sf"
            )
        require_numbers("distribution", (low, high))
        if all(parameter.is_Rational for parameter in model.parameters):
            law = kernel_of(model)
            return trusted(enumerate(map(fraction, law.masses()), law.reach()[0]))
        limits.require(
            limits.Cost(limits.capped(high.p) * _SECONDS_PER_FORMULA), "the distribution"
        )
        return trusted((k, model.mass(sympy.S(k)).doit()) for k in range(low, high + 1))


class ContinuousLaw(Law):
    """A law with a density."""

    @_twofold
    def pdf(self, x: Number) -> Expr:
        """Return the density at ``x``: 0 outside the support, and at an end of it the limit.

        >>> from exactprob import stats
        >>> stats.beta.pdf("1/4", 2, 3), stats.beta.pdf(0, "1/2", 3)
        (27/16, oo)
        """
        return self._formula("pdf", read_point(x, "x"))

    @_twofold
    def cdf(self, x: Number) -> Expr:
        """Return the chance that X is ``x`` or less.

        >>> from exactprob import stats
        >>> stats.beta.cdf("3/10", "5/2", "7/2").evalf(26)
        0.29675298929566639863798951
        """
        return self._formula("cdf", read_point(x, "x"))

    @_twofold
    def sf(self, x: Number) -> Expr:
        """Return the chance that X is more than ``x``, which is 1 - ``cdf(x)`` with no loss.

        >>> from exactprob import stats
        >>> stats.beta.sf("1/2", 128, 1048704).evalf(8)
        3.5975555e-315179
        """
        return self._formula("sf", read_point(x, "x"))

    @_twofold
    def logpdf(self, x: Number) -> Expr:
        """Return the natural log of ``pdf(x)``, which is ``-oo`` where that is 0.

        >>> from exactprob import stats
        >>> stats.beta.logpdf("1/4", 2, 3).doit()
        log(27/16)
        """
        return self._formula("logpdf", read_point(x, "x"))

    @_twofold
    def logcdf(self, x: Number) -> Expr:
        """Return the natural log of ``cdf(x)``, which is ``-oo`` where that is 0.

        >>> from exactprob import stats
        >>> stats.beta.logcdf("1/2", 128, 1048704).evalf(8)
        -3.5975555e-315179
        """
        return self._formula("logcdf", read_point(x, "x"))

    @_twofold
    def logsf(self, x: Number) -> Expr:
        """Return the natural log of ``sf(x)``, which is ``-oo`` where that is 0.

        >>> from exactprob import stats
        >>> stats.beta.logsf(1, 2, 3)
        -oo
        """
        return self._formula("logsf", read_point(x, "x"))


def model_of(law: Any) -> Model:
    """Return a frozen law's ``name``, ``parameters``, ``support()`` and ``is_discrete``."""
    model: Model = law._model  # noqa: SLF001
    return model
