"""The three ways to say how likely Fermat is to win a game: a chance, a schedule or a belief."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any, TypeAlias

import sympy

from exactprob.errors import ParameterError, brief
from exactprob.numbers.reading import Number, read_chance, read_number, sign_of
from exactprob.rendering.text import source


@dataclass(frozen=True, init=False, repr=False)
class BetaPrior:
    """A Beta belief in an unknown chance, held before the first game; the score updates it.

    ``BetaPrior(1, 1)`` finds every chance equally likely. A parameter that is not above 0 raises
    ParameterError.

    >>> from exactprob import Fermat
    >>> Fermat(9, 5, p=BetaPrior(1, 1)).probability()
    1271/1292
    """

    alpha: sympy.Expr
    beta: sympy.Expr

    def __init__(self, alpha: Number = 1, beta: Number = 1) -> None:
        vars(self).update(alpha=_read_positive(alpha, "alpha"), beta=_read_positive(beta, "beta"))
        if not self.alpha.is_number and (self.alpha / self.beta).cancel().is_negative:
            raise ParameterError("alpha and beta have opposite signs, and both must be more than 0")

    def __repr__(self) -> str:
        return f"BetaPrior(alpha={source(self.alpha)}, beta={source(self.beta)})"


Chances: TypeAlias = sympy.Expr | tuple[sympy.Expr, ...] | BetaPrior


def _read_positive(value: Number, name: str) -> sympy.Expr:
    number = read_number(value, name)
    if sign_of(number, name) in (0, -1) or number.is_nonpositive:
        raise ParameterError(f"{name} must be more than 0, not {brief(value)}")
    return number


def read_chances(p: Any) -> Chances:
    if isinstance(p, BetaPrior):
        return p
    is_single = isinstance(p, str | bytes | Mapping | Set) or not isinstance(p, Iterable)
    if is_single or getattr(p, "ndim", 1) == 0:
        return read_chance(p, "p")
    if not hasattr(p, "__len__"):
        raise ParameterError("p as a schedule must have a length; make it a list")
    return tuple(read_chance(chance, f"p[{game}]") for game, chance in enumerate(p))
