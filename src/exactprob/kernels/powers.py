"""Polynomials that are short as a number plus a product of powers, such as 1 - (1 - x)**64.

A square-free decomposition finds the powers. The number is lost in the slope, which keeps a factor
of the product; and it is what remains when the polynomial is divided by that factor.
"""

import math
from collections import defaultdict
from typing import NamedTuple, TypeAlias

from flint import fmpq, fmpq_mpoly

FEW_TERMS = 3
_HIGHEST_FACTORED_DEGREE = 19  # Twice that can take seconds.
_MOST_GUESSES = 3

Factors: TypeAlias = list[tuple[fmpq_mpoly, int]]


class Powers(NamedTuple):
    """``number`` plus some multiple of the product of ``factors``."""

    factors: Factors
    number: fmpq = fmpq(0)

    @property
    def terms(self) -> int:
        return sum(len(factor) for factor, _ in self.factors)

    @property
    def has_power(self) -> bool:
        return any(times > 1 for _, times in self.factors)

    def is_much_shorter(self, terms: int) -> bool:
        return 2 * self.terms <= terms + 1


def as_powers(polynomial: fmpq_mpoly, *, fully: bool = False) -> Powers | None:
    """Return it as powers if that is of use. ``fully`` seeks single factors too."""
    found = factored(polynomial)
    if fully and polynomial.total_degree() <= _HIGHEST_FACTORED_DEGREE:
        finer = Powers(polynomial.factor()[1])
        found = finer if finer.is_much_shorter(found.terms) else found
    if (shifted := _shifted(polynomial, found.terms)) is not None:
        return shifted
    return found if found.has_power or found.is_much_shorter(len(polynomial)) else None


def factored(polynomial: fmpq_mpoly) -> Powers:
    """Return it as a product, in which factors that repeat equally often are joined if shorter."""
    by_times = defaultdict(list)
    for factor, times in _square_free(polynomial):
        by_times[int(times)].append(factor)
    return Powers(
        [
            (factor, times)
            for times, group in by_times.items()
            for factor in (_shortest(group) if times > 1 else group)
        ]
    )


def _shortest(group: list[fmpq_mpoly]) -> list[fmpq_mpoly]:
    whole = math.prod(group[1:], start=group[0])
    if _shifted(whole, sum(map(len, group))) is not None:
        return [whole]
    if whole.total_degree() <= _HIGHEST_FACTORED_DEGREE:
        parts = [part for part, _ in whole.factor()[1]]
        if all(len(part) <= 2 or part.total_degree() == 1 for part in parts):
            return parts
    return group


def _shifted(polynomial: fmpq_mpoly, terms: int) -> Powers | None:
    """Return it as a number, not 0, plus a product that is much shorter than ``terms``."""
    if terms <= FEW_TERMS or polynomial.total_degree() <= 1:
        return None
    variable = next(i for i, degree in enumerate(polynomial.degrees()) if degree > 0)
    guesses = _square_free(polynomial.derivative(variable))
    for guess, _ in sorted(guesses, key=lambda pair: (-pair[1], -len(pair[0])))[:_MOST_GUESSES]:
        if 2 * len(guess) <= terms + 1 and (rest := polynomial % guess) and rest.is_constant():
            found = factored(polynomial - rest)
            if found.is_much_shorter(terms):
                return Powers(found.factors, rest.leading_coefficient())
    return None


def _square_free(polynomial: fmpq_mpoly) -> Factors:
    variables = sum(degree > 0 for degree in polynomial.degrees())
    if variables < 2 or 2 * len(polynomial) > polynomial.total_degree() + 2:
        return polynomial.factor_squarefree()[1]
    # FLINT sees that a sparse polynomial is one in a*b only when it factors it fully.
    by_kind = defaultdict(list)
    for factor, times in polynomial.factor()[1]:
        by_kind[times, tuple(degree > 0 for degree in factor.degrees())].append(factor)
    return [(math.prod(group[1:], start=group[0]), times) for (times, _), group in by_kind.items()]
