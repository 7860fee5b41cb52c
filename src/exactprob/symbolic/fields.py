"""SymPy expressions as rational functions in FLINT, and back in lowest terms."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, reduce
from operator import add
from typing import Any, cast

import sympy
from flint import fmpq, fmpq_mpoly, fmpz_mpoly_ctx

from exactprob import limits
from exactprob.errors import ParameterError, brief
from exactprob.kernels.forms import HIGHEST_EXPANDED_DEGREE, Writer
from exactprob.kernels.fractions import Element, RationalFunction, product_size
from exactprob.kernels.regions import Region
from exactprob.kernels.rounding_errors import Form
from exactprob.kernels.trees import product
from exactprob.limits.units import TERM, TERM_BYTES
from exactprob.numbers.ratios import weighted_sum
from exactprob.numbers.reading import read_chance
from exactprob.numbers.writing import from_fmpq
from exactprob.symbolic.guarded import Guarded
from exactprob.symbolic.validity import basis_of


def generators(expr: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield the parts in which the expression is a rational function: symbols, sqrt(2), ..."""
    if expr.is_Add or expr.is_Mul or isinstance(expr, Guarded):
        for part in expr.args:
            yield from generators(part)
    elif expr.is_Pow and expr.exp.is_Integer:
        yield from generators(expr.base)
    elif not expr.is_Rational:
        yield expr


def is_rational_function(expr: sympy.Expr) -> bool:
    return all(part.is_Symbol for part in generators(expr))


class Field:
    """The rational functions in the generators of some expressions; with none, the fmpq.

    Its members come back in a form that is safe for floats wherever each of ``chances`` is from 0
    to 1 and each of ``positive`` is above 0. Rewards and the like are ``others``.
    """

    def __init__(
        self,
        chances: Iterable[sympy.Expr],
        others: Iterable[sympy.Expr] = (),
        *,
        positive: Iterable[sympy.Expr] = (),
    ) -> None:
        self._chances, self._others, self._positive = (
            [expr for expr in dict.fromkeys(given) if not expr.is_Rational]
            for given in (chances, others, positive)
        )
        everything = *self._chances, *self._others, *self._positive
        found = {part for expr in everything for part in generators(expr)}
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
        if expr.is_Add or isinstance(expr, Guarded):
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
        self._require_terms((len(value.numerator) + len(value.denominator)) / 10)
        # Show 1 - p, not p - 1, below the bar.
        sign = -1 if value.denominator.coefficient(len(value.denominator) - 1) < 0 else 1
        top, bottom = fmpq_mpoly(sign * value.numerator), fmpq_mpoly(sign * value.denominator)
        if max(top.total_degree(), bottom.total_degree()) <= 1:
            return self._written(Form(top)) / self._written(Form(bottom))
        quotient, is_safe = self._writer.write(top, bottom)
        self._require_terms(quotient.terms)
        expr = quotient.whole + self._written(quotient.top) / self._written(quotient.bottom)
        return expr if is_safe else Guarded(expr)

    @cached_property
    def _writer(self) -> Writer:
        bases = {base for expr in (*self._chances, *self._others) for base in basis_of(expr)}
        positive = *self._positive, *sorted(bases, key=sympy.default_sort_key)
        return _writer(tuple(self.generators), tuple(self._chances), positive)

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

    def _written(self, form: Form) -> sympy.Expr:
        bases = {
            place: self.generators[base] if isinstance(base, int) else self._written(base)
            for place, base in form.used.items()
        }

        def term(powers: Sequence[Any], coefficient: fmpq) -> sympy.Expr:
            factors = (base ** int(powers[place]) for place, base in bases.items() if powers[place])
            return sympy.Mul(from_fmpq(coefficient), *factors)

        return sympy.Add(*(term(*pair) for pair in form.polynomial.terms()))

    def _require_terms(self, terms: float) -> None:
        seconds = terms * TERM * (1 + len(self.generators) / 4)
        limits.require(limits.Cost(seconds, terms * TERM_BYTES), "the formula")


@lru_cache(maxsize=8)  # The sums that a distribution asks for all come with the same chances.
def _writer(
    parts: tuple[sympy.Expr, ...], chances: tuple[sympy.Expr, ...], positive: tuple[sympy.Expr, ...]
) -> Writer:
    field = Field((), parts)
    values = list(map(field.element, chances))
    values += [1 - value for value in values] + list(map(field.element, positive))
    conditions = [
        (fmpq_mpoly(value.numerator), fmpq_mpoly(value.denominator))
        for value in values
        if constant(value) is None
    ]
    numbers = {}
    for place, part in enumerate(parts):
        with suppress(TypeError, OverflowError, ValueError):  # It is no real number.
            numbers[place] = fmpq(*float(part).as_integer_ratio())
    region = Region(len(parts), conditions, numbers)
    return Writer(region, conditions, has_symbols=len(numbers) < len(parts))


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
    number = constant(Field([], [chance]).element(chance)) if chance.has(sympy.Add) else None
    return chance if number is None else read_chance(number, name)


def total(terms: Sequence[sympy.Expr], chances: Iterable[sympy.Expr] = ()) -> sympy.Expr:
    """Add expressions in FLINT. A sum of rational functions comes back in lowest terms.

    ``chances`` are those of the model, if they are known: see :class:`Field`.
    """
    if len(terms) == 1:
        return terms[0]
    if all(term.is_Rational for term in terms):
        return from_fmpq(weighted_sum((term.p, term.q) for term in terms))
    field = Field(chances, terms)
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


def divided(
    first: sympy.Expr, second: sympy.Expr, chances: Iterable[sympy.Expr] = ()
) -> sympy.Expr:
    """Return the quotient in lowest terms."""
    field = Field(chances, [first, second])
    return field.expression(field.element(first) / field.element(second))
