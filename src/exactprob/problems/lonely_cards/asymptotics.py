"""The probability as a size grows."""

import sympy

from exactprob.numbers.reading import Size


def expansion(ranks: Size, suits: Size, size: sympy.Symbol, order: int) -> sympy.Expr | None:
    return None
