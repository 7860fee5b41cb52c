"""A match as its target grows."""

import sympy

from exactprob import limits
from exactprob.kernels import series
from exactprob.numbers.reading import Size
from exactprob.problems.growth import evaluated, line_of, tidy, with_remainder
from exactprob.symbolic.fields import raised

_HALF = sympy.S.Half


def expansion(r: Size, s: Size, p: sympy.Expr, size: sympy.Symbol, order: int) -> sympy.Expr | None:
    """Return the series for needs r and s that grow, and stay a fixed distance apart."""
    first, second = line_of(r, size), line_of(s, size)
    if first is None or second is None or first.slope != second.slope or not p.is_Rational:
        return None
    if p in (0, 1) or (p == _HALF and first == second):
        return p
    limits.require(series.cost(order), "the expansion")
    length, slope, a, b = max(order, 1), first.slope, -first.offset, -second.offset
    front = _power(2 * p, -a) * _power(2 - 2 * p, -b) / sympy.sqrt(sympy.pi)
    if p == _HALF:
        limit, polynomials = p, series.fair_match(length)
    elif p < _HALF:
        limit, polynomials = 0, series.unfair_match((p.p, p.q), length)
    else:
        # The small term is Pascal's chance.
        limit, polynomials = 1, series.unfair_match((p.q - p.p, p.q), length)
        a, b, front = b, a, -front
    decay = (4 * p * (1 - p)) ** (slope * size)
    terms = (
        tidy(coefficient, front, decay, slope ** (-k - _HALF), size ** (-k - _HALF))
        for k, coefficient in enumerate(evaluated(polynomials[:order], a, b))
    )
    return with_remainder([limit, *terms], decay * size ** (-order - _HALF), size)


def _power(base: sympy.Rational, exponent: sympy.Expr) -> sympy.Expr:
    return raised(base, int(exponent)) if exponent.is_Integer else base**exponent
