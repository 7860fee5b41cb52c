"""What the expansions of the problems share: sizes that grow, and the O term."""

from collections.abc import Iterable
from typing import NamedTuple

import sympy
from flint import fmpq_mpoly

from exactprob import limits
from exactprob.limits.units import TERM, TERM_BYTES
from exactprob.numbers.reading import Size
from exactprob.symbolic.factors import factored, substituted
from exactprob.symbolic.fields import Field


class Line(NamedTuple):
    """A size that is slope * n + offset, where n is the symbol that grows."""

    slope: sympy.Rational
    offset: sympy.Expr


def line_of(size: Size, n: sympy.Symbol) -> Line | None:
    """Return the size as a line with a positive number for its slope, if it is one."""
    offset, growing = sympy.expand(size).as_independent(n, as_Add=True)
    slope = growing / n
    return Line(slope, offset) if slope.is_Rational and slope > 0 else None


def evaluated(polynomials: list[fmpq_mpoly], *values: Size) -> list[sympy.Expr]:
    """Return the polynomials with these values for their first variables."""
    terms = sum(map(len, polynomials))
    limits.require(limits.Cost(4 * terms * TERM, terms * TERM_BYTES), "the expansion")
    return [substituted(polynomial, values) for polynomial in polynomials]


def tidy(coefficient: sympy.Expr, *others: sympy.Expr) -> sympy.Expr:
    """Return a rational function in lowest terms and in factors, times the others."""
    field = Field((), [coefficient])
    return factored(field.element(coefficient), field.generators, *others)


def with_remainder(terms: Iterable[sympy.Expr], rest: sympy.Expr, n: sympy.Symbol) -> sympy.Expr:
    return sympy.Add(*terms, sympy.Order(rest, (n, sympy.oo)))
