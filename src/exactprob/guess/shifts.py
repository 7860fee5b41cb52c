"""Rational functions of n, the first variable of their ring. The others count as constants."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mat, fmpz_mpoly

from exactprob.arith.rational_function import RationalFunction
from exactprob.progress import Deadline, Progress

Function: TypeAlias = RationalFunction


def whole(polynomial: fmpz_mpoly) -> Function:
    return RationalFunction(polynomial, polynomial.context().constant(1))


def variable(like: Function) -> Function:
    return whole(like.numerator.context().gen(0))


def number(f: Function) -> fmpq | None:
    """Return the function as a number, if it holds no variable at all."""
    if not (f.numerator.is_constant() and f.denominator.is_constant()):
        return None
    return fmpq(f.numerator.leading_coefficient(), f.denominator.leading_coefficient())


def shifted(f: Function, steps: int) -> Function:
    """Return f(n + steps)."""
    n, *others = f.numerator.context().gens()
    return RationalFunction(*(part.compose(n + steps, *others) for part in parts(f)))


def at(f: Function, n: int) -> Function:
    """Return the value at a whole number. A pole raises ZeroDivisionError."""
    above, below = (whole(part.subs({0: n})) for part in parts(f))
    return above / below


def parts(f: Function) -> tuple[fmpz_mpoly, fmpz_mpoly]:
    return f.numerator, f.denominator


def degree(polynomial: Function) -> int:
    """Return the degree in n, which is -1 for 0."""
    return int(polynomial.numerator.degrees()[0])


def coefficients(polynomial: Function, length: int = 0) -> list[Function]:
    """Return those of the powers of n, from the constant up, and at least ``length`` of them."""
    grouped: dict[int, dict[Any, Any]] = defaultdict(dict)
    for (power, *others), coefficient in polynomial.numerator.terms():
        grouped[int(power)][(0, *others)] = coefficient
    ring, below = polynomial.numerator.context(), polynomial.denominator
    powers = range(max(degree(polynomial) + 1, length))
    return [RationalFunction.reduced(ring.from_dict(grouped[power]), below) for power in powers]


def from_coefficients(values: Sequence[Function]) -> Function:
    n = variable(values[0])
    return reduce(lambda total, value: total * n + value, reversed(values))


def factors(f: Function) -> list[tuple[Function, int]]:
    """Return the monic irreducible factors that hold n, with negative powers for those below."""
    found = [
        (whole(factor), sign * int(power))
        for sign, part in zip((1, -1), parts(f), strict=True)
        for factor, power in part.factor()[1]
    ]
    return [(x / coefficients(x)[-1], power) for x, power in found if degree(x) > 0]


def whole_root(factor: Function) -> int | None:
    """Return m, if the factor is n - m for a whole number m."""
    root = number(variable(factor) - factor)
    return int(root) if root is not None and root.q == 1 else None


def whole_roots(polynomial: fmpz_mpoly) -> list[int]:
    roots = (whole_root(factor) for factor, _ in factors(whole(polynomial)))
    return sorted(root for root in roots if root is not None)


def cleared(functions: Sequence[Function]) -> list[Function]:
    """Return coprime polynomials in the same proportions, the first with a positive lead."""
    multiple = reduce(lambda x, y: x * (y / x.gcd(y)), (f.denominator for f in functions))
    scaled = [f.numerator * (multiple / f.denominator) for f in functions]
    common = reduce(fmpz_mpoly.gcd, scaled)
    if scaled[0].leading_coefficient() < 0:
        common = -common
    return [whole(polynomial / common) for polynomial in scaled]


def null_space(rows: list[list[Function]]) -> list[list[Function]]:
    """Return a vector for each column that depends on those before it, with a 1 in its place."""
    zero, columns = 0 * rows[0][0], range(len(rows[0]))
    pivots = {next(j for j in columns if row[j]): row for row in _echelon(rows) if any(row)}
    return [
        [-pivots[j][free] if j in pivots else zero + int(j == free) for j in columns]
        for free in columns
        if free not in pivots
    ]


def _echelon(rows: list[list[Function]]) -> list[list[Function]]:
    """Return the reduced row echelon form, with its rows in any order."""
    numbers: list[list[Any]] = [[number(entry) for entry in row] for row in rows]
    if all(entry is not None for row in numbers for entry in row):
        zero = 0 * rows[0][0]
        return [[zero + entry for entry in row] for row in fmpq_mat(numbers).rref()[0].tolist()]
    done: list[list[Function]] = []
    with Deadline("solving for the coefficients", "rows") as progress:
        for column in range(len(rows[0])):
            if not (usable := [row for row in rows if row[column]]):
                continue
            chosen = min(usable, key=lambda row: row[column].height_bits())
            pivot = [entry / chosen[column] for entry in chosen]
            rows = [_minus(row, pivot, column, progress) for row in rows if row is not chosen]
            done = [*(_minus(row, pivot, column, progress) for row in done), pivot]
    return done


def _minus(
    row: list[Function], pivot: list[Function], column: int, progress: Progress
) -> list[Function]:
    progress.advance()
    return [x - row[column] * y if y else x for x, y in zip(row, pivot, strict=True)]
