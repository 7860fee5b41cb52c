"""Guessing, beside the same search made with exact null spaces in SymPy."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, partial
from itertools import product
from typing import Any

import sympy
from sympy.polys.matrices import DomainMatrix

from benchmarks.timing import best, ratio, require_equal, shown
from exactprob import Board, Chain, Fermat, LonelyCards, guess_formula

_N, _P = sympy.symbols("n p")


def _coupons(n: int) -> sympy.Expr:
    chain = Chain(0, lambda k: None if k == n else {k: Fraction(k, n), k + 1: Fraction(n - k, n)})
    return chain.expected_steps()


def _ruin(n: int) -> sympy.Expr:
    return Chain(1, lambda k: {k + 1: _P, k - 1: 1 - _P} if 0 < k < n else None).probability(bool)


def _menage(n: int) -> sympy.Expr:
    return Board(n, {(i, (i + j) % n) for i in range(n) for j in (0, 1)}).probability()


def _has_recurrence(terms: dict[int, sympy.Expr]) -> bool:
    """Try the shapes, smallest first, with all the terms in hand. It solves nothing."""
    field, values = sympy.construct_domain(list(terms.values()), field=True)
    shapes = product(range(1, 13), range(21), (0, 1), (1, -1))
    for order, degree, forced, power in sorted(
        shapes, key=lambda s: (s[0] + 1 + s[2]) * (s[1] + 1)
    ):
        unknowns = (order + 1 + forced) * (degree + 1)
        if order + unknowns + 9 > len(values) or (power < 0 and not all(values)):
            continue
        rows = [
            [
                value * n**j
                for value in [*(x**power for x in values[n - order : n + 1]), field.one][
                    : order + 1 + forced
                ]
                for j in range(degree + 1)
            ]
            for n in range(order, len(values))
        ]
        if DomainMatrix(rows, (len(rows), unknowns), field).nullspace().shape[0]:
            return True
    return False


def guessing() -> Iterator[list[str]]:
    yield ["sequence", "terms", "in all", "guessing alone", "SymPy, not solving", "times faster"]
    functions: dict[str, Callable[[int], Any]] = {
        "the coupon collector's mean": _coupons,
        "gambler's ruin in p": _ruin,
        "`Fermat(1, 0, n, p)`": lambda n: Fermat(1, 0, n, _P).probability(),
        "the ménage problem": _menage,
        "`LonelyCards(n, 2)`": lambda n: LonelyCards(n, 2).probability(),
    }
    for name, function in functions.items():
        whole, guess = best(partial(guess_formula, function, _N))
        known = cache(function)
        terms = {n: known(n) for n in guess.checked}
        ours, _ = best(partial(guess_formula, known, _N))
        theirs, is_found = best(partial(_has_recurrence, terms))
        require_equal(True, is_found, name)
        times = map(shown, (whole, ours, theirs))
        yield [name, str(guess.checked[-1]), *times, ratio(theirs, ours)]
