"""What every law offers, whether it is frozen or called directly."""

import inspect
from collections.abc import Callable
from functools import update_wrapper
from types import MethodType
from typing import Any, ClassVar, TypeVar

import sympy
from sympy import Expr

from exactprob.rendering.document import Lines, Passage
from exactprob.rendering.lines import break_lines
from exactprob.rendering.tex import TexPrinter
from exactprob.rendering.text import source
from exactprob.rendering.widths import PAGE
from exactprob.rendering.words import Words, words
from exactprob.stats.formulas import FAMILIES
from exactprob.stats.model import Model
from exactprob.stats.results import rounding_rightly, square_root
from exactprob.symbolic.names import Names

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


def twofold(method: Callable[..., T]) -> Callable[..., T]:
    return _Twofold(method)  # type: ignore[return-value]


class Law(Passage):
    """A law of one variable X. Each method is also a function of the class: see ``stats``."""

    _kind: ClassVar[type[Model]]
    _model: Model

    def _freeze(self, *values: Any) -> None:
        self._model = self._kind.read(*values)

    def _formula(self, function: str, point: Expr) -> Expr:
        return FAMILIES[self._kind][function](point, *self._model.parameters)

    @twofold
    def mean(self) -> Expr:
        """Return the expected value.

        >>> from exactprob import stats
        >>> stats.hypergeom.mean(52, 13, 5), stats.geom("p").mean()
        (5/4, 1/p)
        """
        return rounding_rightly(self._model.mean())

    @twofold
    def var(self) -> Expr:
        """Return the variance, the expected square of the distance from the mean.

        >>> from exactprob import stats
        >>> stats.binom.var("n", "p")
        n*p*(1 - p)
        """
        return rounding_rightly(self._model.var())

    @twofold
    def std(self) -> Expr:
        """Return the standard deviation, the square root of the variance.

        >>> from exactprob import stats
        >>> stats.binom.std(100, "1/2"), stats.poisson.std(2)
        (5, sqrt(2))
        """
        return rounding_rightly(square_root(self._model.var()))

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
            first, *rest = break_lines(self._model.shown_mass(point), PAGE - _ROOM_FOR_NAME, terms)
            return [f"{left} = {first}", *rest]

        span = "from {low} on" if high is sympy.oo else "from {low} to {high}"
        where = words(f" For {{point}} {span},", point=point, low=low, high=high)
        return [self._question() + where, Lines(lines)]


def model_of(law: Any) -> Model:
    """Return a frozen law's ``name``, ``parameters``, ``support()`` and ``is_discrete``."""
    model: Model = law._model  # noqa: SLF001
    return model
