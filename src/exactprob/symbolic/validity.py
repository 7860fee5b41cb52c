"""What is left, in answers that were worked out before, to tell where their model is valid."""

from collections.abc import Iterator

import sympy

from exactprob.symbolic.guarded import Guarded

# A product of this degree is taken to come from us, and a sum shows its basis in so many terms.
_LOWEST_DEGREE = 8
_ENOUGH_TERMS = 12


def basis_of(expr: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield the chances in whose powers a long answer is written, such as p and 3/4 - p.

    Only an odd power in a product with others counts, since nothing else shows a sign.
    """
    if expr.is_Add or isinstance(expr, Guarded):
        for term in expr.args[:_ENOUGH_TERMS]:
            yield from basis_of(term)
    elif expr.is_Mul or expr.is_Pow:
        factors = (factor.as_base_exp() for factor in sympy.Mul.make_args(expr))
        powers = {base: n for base, n in factors if n.is_Integer and not base.is_number}
        simple = {base: int(n) for base, n in powers.items() if _is_simple(base) and n > 0}
        if len(simple) > 1 and sum(simple.values()) >= _LOWEST_DEGREE:
            yield from (base for base, n in simple.items() if n % 2)
        for base in powers.keys() - simple.keys():
            yield from basis_of(base)


def _is_simple(base: sympy.Expr) -> bool:
    if isinstance(base, Guarded) or len(base.args) > _LOWEST_DEGREE:
        return False
    factors = (factor for term in base.args for factor in sympy.Mul.make_args(term))
    powers = (factor.as_base_exp() for factor in factors)
    return not any(inner.is_Add or (n.is_Integer and n >= _LOWEST_DEGREE) for inner, n in powers)
