"""The check that chances in symbols can all be valid at once."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import sympy
from flint import fmpq, fmpz_mpoly

from exactprob.errors import ParameterError, brief
from exactprob.kernels.inequalities import never_all_positive
from exactprob.kernels.regions import require_values
from exactprob.symbolic.fields import Field, constant, generators

_MOST_NAMED = 6


def require_feasible(chances: Iterable[sympy.Expr], name: str) -> None:
    """Raise ParameterError if it is proved that the chances are never all between 0 and 1.

    A symbol may be any real number of the sign that its assumptions allow. Values at which a
    chance that depends on them is just 0 or 1 do not count, so p with -p is refused.

    >>> p = sympy.Symbol("p")
    >>> require_feasible([p, -p], "the chances")
    Traceback (most recent call last):
    exactprob.errors.ParameterError: the chances can never all be valid: ...
    """
    symbolic = frozenset(c for c in chances if not c.is_Rational and not c.is_number)
    if symbolic and _contradict(symbolic):
        named = sorted(symbolic, key=sympy.default_sort_key)
        listed = ", ".join(map(brief, named[:_MOST_NAMED]))
        if len(named) > _MOST_NAMED:
            listed += ", ..."
        raise ParameterError(
            f"{name} can never all be valid: no values of the symbols put each of {listed} "
            "strictly between 0 and 1; check their signs and sizes"
        )


@lru_cache(maxsize=256)
def _contradict(chances: frozenset[sympy.Expr]) -> bool:
    real = [c for c in chances if all(_over_reals(part).is_real for part in generators(c))]
    field = Field(real)
    if not field.generators:
        return False
    conditions = list(_conditions(real, field))
    require_values(conditions)
    count = len(field.generators)
    guesses = [fmpq(1, 2 * count + 1)] * count, [fmpq(i + 2, 2 * count + 3) for i in range(count)]
    if any(all(_value(each, guess) > 0 for each in conditions) for guess in guesses):
        return False
    return never_all_positive(conditions)


def _conditions(chances: list[sympy.Expr], field: Field) -> Iterator[fmpz_mpoly]:
    """Yield polynomials that are all positive at some point, if the chances can be valid."""
    positive = []
    for chance in chances:
        value = field.element(chance)
        if constant(value) is None:
            positive += [value, 1 - value]
        squares = (part for part in _powers(chance) if part.exp.is_even)
        positive += filter(None, map(field.element, squares))
    for part in field.generators:
        if _over_reals(part).is_nonnegative:
            positive.append(field.element(part))
        elif _over_reals(part).is_nonpositive:
            positive.append(-field.element(part))
    return (value.numerator * value.denominator for value in positive)


def _powers(expr: sympy.Expr) -> Iterator[sympy.Pow]:
    if expr.is_Add or expr.is_Mul:
        for part in expr.args:
            yield from _powers(part)
    elif expr.is_Pow and expr.exp.is_Integer:
        yield expr


@lru_cache(maxsize=256)
def _over_reals(part: sympy.Expr) -> sympy.Expr:
    unknown = (symbol for symbol in part.free_symbols if symbol.is_real is None)
    return part.xreplace({symbol: sympy.Dummy(real=True) for symbol in unknown})


def _value(polynomial: fmpz_mpoly, point: list[fmpq]) -> fmpq:
    total = fmpq(0)
    for powers, coefficient in polynomial.terms():
        term = fmpq(coefficient)
        for x, power in zip(point, powers, strict=True):
            if power:
                term *= x**power
        total += term
    return total
