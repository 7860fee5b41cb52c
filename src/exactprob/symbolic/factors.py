"""Rational functions written as products, as a person would write them."""

from collections.abc import Sequence

import sympy
from flint import fmpq, fmpq_mpoly, fmpz_mpoly

from exactprob.kernels.fractions import Element
from exactprob.numbers.reading import Size
from exactprob.numbers.writing import from_fmpq
from exactprob.symbolic.fields import constant


def substituted(polynomial: fmpz_mpoly | fmpq_mpoly, values: Sequence[Size]) -> sympy.Expr:
    """Return the polynomial, term by term, with these values for the variables that it holds."""
    terms = (
        sympy.Mul(from_fmpq(fmpq(coefficient)), *map(pow, values, map(int, powers)))
        for powers, coefficient in polynomial.terms()
    )
    return sympy.Add(*terms)


def factored(value: Element, generators: Sequence[sympy.Expr], *others: sympy.Expr) -> sympy.Expr:
    """Return the element as a number times powers of irreducible polynomials, and ``others``.

    They are multiplied all at once, since SymPy would multiply a number into a lone sum.
    """
    if (number := constant(value)) is not None:
        return sympy.Mul(number, *others)
    (top, above), (bottom, below) = value.numerator.factor(), value.denominator.factor()
    factors = [*above, *((factor, -power) for factor, power in below)]
    content = fmpq(top, bottom)
    for place, (factor, power) in enumerate(factors):
        if content < 0 and power % 2 and factor.coeffs()[-1] < 0:  # 1 - p, and not -(p - 1).
            content, factors[place] = -content, (-factor, power)
    powers = (substituted(factor, generators) ** int(power) for factor, power in factors)
    return sympy.Mul(from_fmpq(content), *powers, *others)
