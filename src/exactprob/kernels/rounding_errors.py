"""Nested polynomials, and what a double would lose in working them out as they are written.

The terms of a sum are each off by a rounding, so the sum is off by that share of their sizes.
An error in a base reaches the whole through the slope of those sizes.
"""

import math
from functools import cached_property
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly

from exactprob.kernels.regions import Point

# In powers of two: a double ends soon after the first, and one of the second size is all rounding.
LARGEST_BITS = 1000
_UNDERFLOW_BITS = -970


class Estimate(NamedTuple):
    value: fmpq
    error: fmpq | None
    """In roundings of a number of size 1. It is None where a part of the form overflows."""


def bits(number: fmpq) -> float:
    """Return the logarithm of its size to base 2, to within 1."""
    return number.p.bit_length() - number.q.bit_length() if number else -math.inf


class Form:
    """A polynomial in ``bases``, each of which is a variable's number or another Form."""

    def __init__(self, polynomial: fmpq_mpoly, bases: "list[Form | int] | None" = None) -> None:
        self.polynomial = polynomial
        self.bases = bases or list(range(polynomial.context().nvars()))
        degrees = polynomial.degrees()
        self.used = {i: base for i, base in enumerate(self.bases) if degrees[i] > 0}
        self._inner = {i: base for i, base in self.used.items() if isinstance(base, Form)}
        self._known: dict[int, Estimate] = {}

    @property
    def terms(self) -> int:
        return len(self.polynomial) + sum(base.terms - 1 for base in self._inner.values())

    @property
    def _is_exact(self) -> bool:
        """Whether its error is no more than a rounding of the variables would cause."""
        is_simple = len(self.polynomial) <= 2 or self.polynomial.total_degree() <= 1
        return is_simple and not self._inner

    @cached_property
    def _sizes(self) -> fmpq_mpoly:
        if min(self.polynomial.coeffs()) > 0:
            return self.polynomial
        terms = {powers: abs(c) for powers, c in self.polynomial.terms()}
        return self.polynomial.context().from_dict(terms)

    @cached_property
    def coefficient_bits(self) -> float:
        return bits(max(map(abs, self.polynomial.coeffs())))

    def at(self, point: Point) -> Estimate:
        if (
            id(point) not in self._known
        ):  # Points live as long as their Region, and are slow to hash.
            self._known[id(point)] = self._estimate(point)
        return self._known[id(point)]

    def _estimate(self, point: Point) -> Estimate:
        values = [fmpq(0)] * len(self.bases)
        for i, base in self.used.items():
            values[i] = point[base] if isinstance(base, int) else base.at(point).value
        sizes = list(map(abs, values))
        value = self.polynomial(*values)
        is_positive = self._sizes is self.polynomial and sizes == values
        error = value if is_positive else self._sizes(*sizes)
        for i, base in self._inner.items():
            if (inherited := base.at(point).error) is None:
                return Estimate(value, None)
            if not base._is_exact:  # noqa: SLF001
                error += inherited * self._sizes.derivative(i)(*sizes)
        largest = max(self.coefficient_bits, 0) + self._growth(sizes)
        if largest > LARGEST_BITS:
            return Estimate(value, None)
        return Estimate(value, error + fmpq(2) ** (int(largest) + _UNDERFLOW_BITS))

    def _growth(self, sizes: list[fmpq]) -> float:
        """Bound the bits of any product of powers in a term."""
        logs = [math.log2(int(x.p)) - math.log2(int(x.q)) if x > 1 else 0.0 for x in sizes]
        each = sum(log * int(n) for log, n in zip(logs, self.polynomial.degrees(), strict=True))
        return min(each, max(logs) * int(self.polynomial.total_degree()))
