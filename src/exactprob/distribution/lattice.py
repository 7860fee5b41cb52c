"""Outcomes as small whole exponents, in such a way that to add outcomes is to add exponents."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import sympy

from exactprob.limits.units import NUMBER, STEP, TERM
from exactprob.numbers.outcomes import exact


def outcome_seconds(kinds: set[type]) -> float:
    """Estimate the seconds to make one outcome from numbers of these types, and to sort it."""
    if kinds == {int}:
        return 3 * STEP
    return 5 * NUMBER if kinds <= {int, Fraction} else 15 * TERM


class _Axis(NamedTuple):
    """A sum holds (start + step * i) / scale of the unit, where i is one of 0, ..., length - 1."""

    unit: Any
    start: int
    step: int
    scale: int
    length: int


class Lattice:
    """The sums of ``repeats`` outcomes from each of some lists of exact numbers.

    Rational outcomes are moved to start at 0, and divided by their common step. Where they hold
    other units too, such as sqrt(2) or a symbol, each unit has one digit of the exponent, in a
    base so large that no sum carries.
    """

    def __init__(self, lists: Sequence[Sequence[Any]], repeats: int = 1) -> None:
        self.exponents = [[0] * len(outcomes) for outcomes in lists]
        self._axes: list[_Axis] = []
        self.outcome_seconds = outcome_seconds({type(x) for outcomes in lists for x in outcomes})
        base = 1
        for unit, amounts in _by_unit(lists).items():
            scale = math.lcm(*{x.denominator for row in amounts for x in row})
            rows = [[x.numerator * (scale // x.denominator) for x in row] for row in amounts]
            starts = list(map(min, rows))
            rows = [[x - start for x in row] for row, start in zip(rows, starts, strict=True)]
            step = math.gcd(*(x for row in rows for x in row)) or 1
            self.exponents = [
                [exponent + x // step * base for exponent, x in zip(known, row, strict=True)]
                for known, row in zip(self.exponents, rows, strict=True)
            ]
            length = repeats * sum(map(max, rows)) // step + 1
            self._axes.append(_Axis(unit, repeats * sum(starts), step, scale, length))
            base *= length

    def outcomes(self, exponents: Iterable[int]) -> list[Any]:
        """Return the sums for which these sums of exponents stand."""
        unit, start, step, scale, _ = self._axes[0]
        if len(self._axes) == 1 and unit == scale == 1:
            return [start + step * exponent for exponent in exponents]
        return list(map(self._outcome, exponents))

    def _outcome(self, exponent: int) -> Any:
        value = 0
        for axis in self._axes:
            exponent, digit = divmod(exponent, axis.length)
            value += axis.unit * Fraction(axis.start + axis.step * digit, axis.scale)
        return exact(value, "a sum")


def _by_unit(lists: Sequence[Sequence[Any]]) -> dict[Any, Sequence[Sequence[Any]]]:
    """Return {unit: how much of it each outcome holds}."""
    if all({int, Fraction}.issuperset(map(type, outcomes)) for outcomes in lists):
        return {1: lists}
    rows = [[sympy.S(x).as_coefficients_dict() for x in outcomes] for outcomes in lists]
    units = dict.fromkeys(unit for row in rows for amounts in row for unit in amounts)
    return {unit: [[amounts.get(unit, 0) for amounts in row] for row in rows] for unit in units}
