"""Lonely Cards as the ranks grow."""

import math

import sympy

from exactprob import limits
from exactprob.kernels import series
from exactprob.numbers.reading import Size
from exactprob.problems.growth import evaluated, line_of, tidy, with_remainder


def expansion(ranks: Size, suits: Size, size: sympy.Symbol, order: int) -> sympy.Expr | None:
    """Return the series in 1/size. A symbol for the suits stands for 1 or more."""
    line = line_of(ranks, size)
    if line is None or sympy.S(suits).has(size):
        return None
    if suits == 0:
        return sympy.S.One
    limits.require(series.cost(order + 1), "the expansion")
    _, *in_cards = evaluated(series.lonely_cards(order + 1), suits)
    in_ranks = [coefficient / suits**k for k, coefficient in enumerate(in_cards, 1)]
    limit = sympy.exp(-sympy.S(suits))
    terms = [limit]
    for k in range(1, order + 1):
        # The binomial series turns powers of 1/(x + offset) into powers of 1/x.
        parts = (math.comb(k - 1, i) * (-line.offset) ** i * in_ranks[k - 1 - i] for i in range(k))
        terms.append(tidy(sum(parts) / line.slope**k, limit, size**-k))
    return with_remainder(terms, size ** (-order - 1), size)
