"""The probability as a size grows."""

import sympy

from exactprob.numbers.reading import Size


def expansion(r: Size, s: Size, p: sympy.Expr, size: sympy.Symbol, order: int) -> sympy.Expr | None:
    return None
