"""New 21 as the stopping score grows.

The chance u(i) that the total is ever i tends to one over the mean draw, 2/(w + 1), and a score c
past the stop is reached from w - c totals. What is left of u(i) is a sum of z**i over the roots of
1 + 2z + ... + w z**(w - 1), which are simple. So no power of 1/i corrects the limit, at any order.
"""

from typing import Any

import sympy
from flint import fmpz_poly

from exactprob.numbers.balls import precision
from exactprob.numbers.reading import Size
from exactprob.problems.growth import line_of, with_remainder

_LARGEST_SOLVED_DRAW = 100  # Its roots take a tenth of a second.
_RATE_SCALE = 10_000  # The rate is rounded up to four decimals.


def expansion(
    limit: Size, stop_at: Size, max_draw: Size, size: sympy.Symbol, order: int
) -> sympy.Expr | None:
    line, past, w = line_of(stop_at, size), sympy.expand(limit - stop_at), sympy.S(max_draw)
    if line is None or past.has(size) or w.has(size):
        return None
    if past.is_negative:
        return sympy.S.Zero
    if (past + 1 - w).is_nonnegative:
        return sympy.S.One
    chance = (past + 1) * (2 * w - past) / (w * (w + 1))
    # The formula is 1 at w - 1 and at w, so it holds for every w if past is 0 or 1.
    is_inside = past in (0, 1) or past <= w
    chance = sympy.Piecewise((0, past < 0), (chance, is_inside), (1, True))
    return chance if w == 1 else with_remainder([chance], _decay(w, line.slope * size), size)


def _decay(w: sympy.Expr, k: sympy.Expr) -> sympy.Expr:
    """Return a bound on the k-th powers of the roots."""
    if not w.is_Integer or w > _LARGEST_SOLVED_DRAW:
        # Enestrom and Kakeya's theorem keeps them within 1 - 1/w. Order must see that w > 0.
        return sympy.exp(-k / sympy.Max(1, w))
    with precision(64):
        roots: Any = fmpz_poly(list(range(1, w + 1))).complex_roots()
        bounds = [(abs(root) * _RATE_SCALE).upper().ceil().unique_fmpz() for root, _ in roots]
    return sympy.Rational(int(max(bounds)), _RATE_SCALE) ** k
