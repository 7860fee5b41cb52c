"""The probability as a size grows."""

import sympy

from exactprob.numbers.reading import Size


def expansion(
    limit: Size, stop_at: Size, max_draw: Size, size: sympy.Symbol, order: int
) -> sympy.Expr | None:
    return None
