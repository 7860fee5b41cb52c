"""Rational functions written as products, as a person would write them."""

from collections.abc import Sequence

import sympy
from flint import fmpq, fmpq_mpoly, fmpz_mpoly

from exactprob.kernels.fractions import Element
from exactprob.numbers.reading import Size
from exactprob.numbers.writing import from_fmpq
from exactprob.symbolic.fields import Field, constant


def substituted(polynomial: fmpz_mpoly | fmpq_mpoly, values: Sequence[Size]) -> sympy.Expr:
    """Return the polynomial, term by term, with these values for the variables that it holds."""
    terms = (
        sympy.Mul(from_fmpq(fmpq(coefficient)), *map(pow, values, map(int, powers)))
        for powers, coefficient in polynomial.terms()
    )
    return sympy.Add(*terms)


def factored(field: Field, value: Element) -> sympy.Expr:
    """Return the element as a number times powers of irreducible polynomials."""
    if (number := constant(value)) is not None:
        return number
    above, below = _factors(field, value.numerator), _factors(field, value.denominator)
    # All at once, since SymPy multiplies a number into a lone sum.
    return sympy.Mul(*above, *(1 / factor for factor in below))


def _factors(field: Field, polynomial: fmpz_mpoly) -> list[sympy.Expr]:
    content, factors = polynomial.factor()
    powers = (substituted(factor, field.generators) ** int(power) for factor, power in factors)
    return [sympy.Integer(int(content)), *powers]
