"""A walk with steps of -1, 0 and 1, as its goal moves away.

From a above the low barrier and with a width of n, the chance is (1 - r**a)/(1 - r**n) for
r = q/p. That is a geometric series in r**n or in r**-n, whichever is small. For a fair game it is
a/n, and a geometric series in 1/size.
"""

import sympy

from exactprob import limits
from exactprob.errors import ParameterError
from exactprob.limits.units import TERM
from exactprob.problems.growth import Line, line_of, with_remainder
from exactprob.problems.walk.formulas import odds
from exactprob.problems.walk.pieces import condition, plain_power
from exactprob.problems.walk.track import Track


def expansion(track: Track, size: sympy.Symbol, order: int) -> sympy.Expr | None:
    if track.stride != 1 or not track.has_unit_moves() or track.high is None:
        return None
    fixed = (track.below, *track.steps.values())
    if line_of(track.above, size) is None or any(
        x is not None and sympy.S(x).has(size) for x in fixed
    ):
        return None
    if track.is_lost_at_once():
        return sympy.S.Zero
    limits.require(limits.Cost(limits.capped(order) * 30 * TERM), "the expansion")
    p, q = odds(track)
    if track.low is None:  # The formula is its own leading term.
        is_sure = condition(sympy.Ge, track.drift)
        return (
            sympy.S.One if q == 0 else sympy.Piecewise((1, is_sure), ((p / q) ** track.above, True))
        )
    a, width = sympy.S(track.below), line_of(track.high - track.low, size)
    assert width is not None
    if p == 0 or q == 0:
        return sympy.Piecewise((0, a <= 0), (int(q == 0), True))
    if track.direction is None:
        raise ParameterError(
            "between two barriers the expansion depends on which way the walk drifts; "
            "give numbers for its chances"
        )
    if track.direction == 0:
        series = _fair(a, width, size, order)
    elif track.direction > 0:
        series = _geometric(1 - plain_power(q / p, a), q / p, 0, width, size, order)
    else:
        series = _geometric(plain_power(q / p, a) - 1, p / q, 1, width, size, order)
    rest = series.getO()
    terms = sympy.Piecewise((0, a < 0), (series.removeO(), True))
    # removeO would not find the O term inside a Piecewise.
    return terms if rest is None else sympy.Add(terms, rest, evaluate=not terms.is_Piecewise)


def _fair(a: sympy.Expr, width: Line, size: sympy.Symbol, order: int) -> sympy.Expr:
    slope, offset = width
    terms = [a * (-offset) ** k / (slope * size) ** (k + 1) for k in range(order)]
    if offset == 0 and order:
        return terms[0]
    return with_remainder(terms, size ** (-order - 1), size)


def _geometric(
    front: sympy.Expr, ratio: sympy.Expr, first: int, width: Line, size: sympy.Symbol, order: int
) -> sympy.Expr:
    """Return the front times the sum of ratio**(k width), from k = first, for a ratio below 1."""
    slope, offset = width
    terms = (
        front * plain_power(ratio, k * offset) * ratio ** (k * slope * size)
        for k in range(first, order + 1)
    )
    return with_remainder(terms, ratio ** ((order + 1) * slope * size), size)
