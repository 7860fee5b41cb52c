"""SymPy expressions as rational functions in FLINT, and back in lowest terms."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import sympy
from flint import fmpq, fmpz_mpoly, fmpz_mpoly_ctx

from exactprob import limits
from exactprob.errors import ParameterError, brief
from exactprob.kernels.fractions import RationalFunction
from exactprob.kernels.trees import product
from exactprob.numbers.ratios import weighted_sum
from exactprob.numbers.writing import from_fmpq

# An fmpq where the field has no generators, and otherwise a RationalFunction.
Element = Any

SECONDS_PER_SYMPY_TERM = 1.5e-4


def generators(expr: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield the parts in which the expression is a rational function: symbols, sqrt(2), ..."""
    if expr.is_Add or expr.is_Mul:
        for part in expr.args:
            yield from generators(part)
    elif expr.is_Pow and expr.exp.is_Integer:
        yield from generators(expr.base)
    elif not expr.is_Rational:
        yield expr


def is_rational_function(expr: sympy.Expr) -> bool:
    return all(part.is_Symbol for part in generators(expr))


class Field:
    """The rational functions in the generators of some expressions."""

    def __init__(self, expressions: Iterable[sympy.Expr]) -> None:
        found = {part for expr in expressions for part in generators(expr)}
        self.generators = sorted(found, key=sympy.default_sort_key)
        self._known: dict[sympy.Expr, Element] = {}
        if found:
            self._ring = fmpz_mpoly_ctx.get(("x", len(found)))
            one = self._ring.constant(1)
            for part, variable in zip(self.generators, self._ring.gens(), strict=True):
                self._known[part] = RationalFunction(variable, one)

    def element(self, expr: sympy.Expr) -> Element:
        if expr.is_Rational:
            if not self.generators:
                return fmpq(expr.p, expr.q)
            return RationalFunction(self._ring.constant(expr.p), self._ring.constant(expr.q))
        if expr not in self._known:
            self._known[expr] = self._compound(expr)
        return self._known[expr]

    def _compound(self, expr: sympy.Expr) -> Element:
        if expr.is_Add:
            return sum(map(self.element, expr.args))
        if expr.is_Mul:
            return product([self.element(factor) for factor in expr.args])
        base, power = self.element(expr.base), int(expr.exp)
        if power < 0 and not base:
            raise ParameterError(f"{brief(expr)} divides by zero")
        for part in (base.numerator, base.denominator):
            if len(part) > 1:
                terms, bits = product_size([part], abs(power))
                limits.require(
                    limits.Cost(limits.multiplication(terms * bits), terms * bits), "a power"
                )
        return base**power

    def expression(self, value: Element) -> sympy.Expr:
        if not isinstance(value, RationalFunction):
            return from_fmpq(fmpq(value))
        terms = len(value.numerator) + len(value.denominator)
        seconds = terms * SECONDS_PER_SYMPY_TERM * (1 + len(self.generators) / 4)
        limits.require(limits.Cost(seconds, terms * 2000), "the formula")
        if value.numerator.is_constant() and value.denominator.is_constant():
            top, bottom = (
                part.leading_coefficient() for part in (value.numerator, value.denominator)
            )
            return from_fmpq(fmpq(top, bottom))
        # Show 1 - p, not p - 1, below the bar.
        sign = -1 if value.denominator.coefficient(len(value.denominator) - 1) < 0 else 1
        return self._polynomial(sign * value.numerator) / self._polynomial(sign * value.denominator)

    def quotient(self, numerator: Any, denominator: Any) -> sympy.Expr:
        """Return the quotient of two integers or polynomials."""
        if not self.generators:
            return from_fmpq(fmpq(numerator, denominator))
        zero = self._ring.constant(0)
        return self.expression(RationalFunction.reduced(zero + numerator, zero + denominator))

    def _polynomial(self, polynomial: fmpz_mpoly) -> sympy.Expr:
        def term(powers: Sequence[Any], coefficient: Any) -> sympy.Expr:
            factors = (part ** int(n) for part, n in zip(self.generators, powers, strict=True) if n)
            return sympy.Mul(sympy.Integer(int(coefficient)), *factors)

        return sympy.Add(*(term(*pair) for pair in polynomial.terms()))


def product_size(factors: Sequence[Any], power: int = 1) -> tuple[float, float]:
    """Bound the number of terms, and the bits in each, of a power of a product of polynomials."""
    times = limits.capped(power)
    if not isinstance(factors[0], fmpz_mpoly):
        return 1, times * sum(factor.bit_length() for factor in factors)
    degrees = [
        sum(map(int, column)) for column in zip(*(f.degrees() for f in factors), strict=True)
    ]
    degrees = [degree * power for degree in degrees if degree > 0]
    total = power * sum(max(0, int(factor.total_degree())) for factor in factors)
    terms = min(math.prod(d + 1 for d in degrees), math.comb(total + len(degrees), len(degrees)))
    bits = sum(int(sum(map(abs, factor.coeffs()))).bit_length() for factor in factors)
    return limits.capped(terms), 64 + times * bits


def total(terms: Sequence[sympy.Expr]) -> sympy.Expr:
    """Add expressions in FLINT. A sum of rational functions comes back in lowest terms."""
    if len(terms) == 1:
        return terms[0]
    if all(term.is_Rational for term in terms):
        return from_fmpq(weighted_sum((term.p, term.q) for term in terms))
    field = Field(terms)
    exact = field.expression(sum(map(field.element, terms)))
    # Multiplied out, a sum of irrational numbers can cancel too much for SymPy's evalf.
    is_safe = exact.is_Rational or len(terms) <= 30 or exact.free_symbols
    return exact if is_safe else sympy.Add(*terms)


def times(first: sympy.Expr, second: sympy.Expr) -> sympy.Expr:
    """Multiply; for two numbers in FLINT, since Python's gcd takes minutes on long ones."""
    if first.is_Rational and second.is_Rational:
        return from_fmpq(fmpq(first.p, first.q) * fmpq(second.p, second.q))
    return first * second


def raised(base: sympy.Expr, exponent: int, repeats: int = 1) -> sympy.Expr:
    """Return a power, if ``repeats`` of its size are in reach."""
    if base == 0 and exponent < 0:
        raise ParameterError("0 has no negative power; use another value")
    number = base.as_coeff_Mul()[0]
    bits = limits.capped(abs(exponent)) * math.log2(max(abs(number.p), number.q))
    limits.require(limits.Cost(repeats * limits.gcd(bits), repeats * bits / 2), "the power")
    if base.is_Rational and bits:
        return from_fmpq(fmpq(base.p, base.q) ** exponent)
    return base**exponent


def divided(first: sympy.Expr, second: sympy.Expr) -> sympy.Expr:
    """Return the quotient in lowest terms."""
    field = Field([first, second])
    return field.expression(field.element(first) / field.element(second))
