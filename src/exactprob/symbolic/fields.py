"""SymPy expressions as rational functions in FLINT, and back in lowest terms."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import add
from typing import Any, cast

import sympy
from flint import fmpq, fmpz_mpoly, fmpz_mpoly_ctx

from exactprob import limits
from exactprob.errors import ParameterError, brief
from exactprob.kernels.bernstein import HIGHEST_EXPANDED_DEGREE, well_conditioned
from exactprob.kernels.fractions import Element, RationalFunction, product_size
from exactprob.kernels.trees import product
from exactprob.limits.units import TERM, TERM_BYTES
from exactprob.numbers.ratios import weighted_sum
from exactprob.numbers.reading import read_chance
from exactprob.numbers.writing import from_fmpq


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
    """The rational functions in the generators of some expressions; with none, the fmpq."""

    def __init__(
        self,
        chances: Iterable[sympy.Expr],
        others: Iterable[sympy.Expr] = (),
        *,
        positive: Iterable[sympy.Expr] = (),
    ) -> None:
        found = {part for expr in (*chances, *others, *positive) for part in generators(expr)}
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
            return reduce(add, map(self.element, expr.args))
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
        if (number := constant(value)) is not None:
            return number
        # Show 1 - p, not p - 1, below the bar.
        sign = -1 if value.denominator.coefficient(len(value.denominator) - 1) < 0 else 1
        return self._polynomial(sign * value.numerator) / self._polynomial(sign * value.denominator)

    def coefficient(self, value: Element, x: sympy.Symbol, power: int) -> sympy.Expr:
        """Return the coefficient of a power of x, which must not be in the denominator."""
        place = self.generators.index(x)
        terms = {
            (*powers[:place], 0, *powers[place + 1 :]): coefficient
            for powers, coefficient in value.numerator.terms()
            if powers[place] == power
        }
        return self.quotient(self._ring.from_dict(terms), value.denominator)

    def quotient(self, numerator: Any, denominator: Any) -> sympy.Expr:
        """Return the quotient of two integers or polynomials."""
        if not self.generators:
            return from_fmpq(fmpq(numerator, denominator))
        zero = self._ring.constant(0)
        return self.expression(RationalFunction.reduced(zero + numerator, zero + denominator))

    def _polynomial(self, expanded: fmpz_mpoly) -> sympy.Expr:
        self._require_terms(len(expanded) / 10)
        variables = tuple(i for i, part in enumerate(self.generators) if part.free_symbols)
        polynomial, groups = well_conditioned(expanded, variables)
        self._require_terms(len(polynomial))
        bases = [
            *self.generators,
            *(1 - sum(self.generators[i] for i in group) for group in groups),
        ]

        def term(powers: Sequence[Any], coefficient: Any) -> sympy.Expr:
            factors = (base ** int(n) for base, n in zip(bases, powers, strict=True) if n)
            return sympy.Mul(sympy.Integer(int(coefficient)), *factors)

        return sympy.Add(*(term(*pair) for pair in polynomial.terms()))

    def _require_terms(self, terms: float) -> None:
        seconds = terms * TERM * (1 + len(self.generators) / 4)
        limits.require(limits.Cost(seconds, terms * TERM_BYTES), "the formula")


def constant(value: Element) -> sympy.Rational | None:
    """Return the element as a number, or None if it depends on a generator."""
    if not isinstance(value, RationalFunction):
        return from_fmpq(cast(fmpq, value))
    if not (value.numerator.is_constant() and value.denominator.is_constant()):
        return None
    return from_fmpq(
        fmpq(value.numerator.leading_coefficient(), value.denominator.leading_coefficient())
    )


def read_settled_chance(value: Any, name: str) -> sympy.Expr:
    """Read a chance, and see the number that one such as p*(1 - p) - p + p**2 hides."""
    chance = read_chance(value, name)
    number = constant(Field([chance]).element(chance)) if chance.has(sympy.Add) else None
    return chance if number is None else read_chance(number, name)


def total(terms: Sequence[sympy.Expr]) -> sympy.Expr:
    """Add expressions in FLINT. A sum of rational functions comes back in lowest terms."""
    if len(terms) == 1:
        return terms[0]
    if all(term.is_Rational for term in terms):
        return from_fmpq(weighted_sum((term.p, term.q) for term in terms))
    field = Field(terms)
    value = reduce(add, map(field.element, terms))
    # Multiplied out, a long sum of irrational numbers cancels too much for SymPy's evalf.
    is_long = (
        max(value.numerator.total_degree(), value.denominator.total_degree())
        > HIGHEST_EXPANDED_DEGREE
    )
    if is_long and not any(part.free_symbols for part in field.generators):
        return sympy.Add(*terms)
    return field.expression(value)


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
