"""The solutions of a recurrence that are polynomials, by undetermined coefficients."""

import math
from collections.abc import Sequence

from exactprob.kernels.recurrences import shifts
from exactprob.kernels.recurrences.shifts import Function, degree

HIGHEST_DEGREE = 48  # Higher ones are slow to find, and a sum can always be left open instead.


def polynomial_solutions(
    coefficients: Sequence[Function], sides: Sequence[Function]
) -> list[tuple[Function, list[Function]]]:
    """Return a basis of the y and weights for which sum c[i] y(n - i) is the weighted sides.

    Each member's last weight that is not 0 is 1, and it needs as few of the later sides as it can.
    """
    cleared = shifts.cleared([*coefficients, *sides])
    coefficients, sides = cleared[: len(coefficients)], cleared[len(coefficients) :]
    length, n = _highest_degree(coefficients, sides) + 1, shifts.variable(cleared[0])
    images = [
        sum((c * (n - i) ** power for i, c in enumerate(coefficients)), 0 * n)
        for power in range(length)
    ]
    columns = [*images, *(-side for side in sides)]
    if not columns:
        return []
    height = max(0, *map(degree, columns)) + 1
    rows = zip(*(shifts.coefficients(column, height) for column in columns), strict=True)
    vectors = shifts.null_space(list(map(list, rows)))
    return [(shifts.from_coefficients([*v[:length], 0 * n]), v[length:]) for v in vectors]


def _highest_degree(coefficients: Sequence[Function], sides: Sequence[Function]) -> int:
    """Return the highest degree that a solution can have, or -1.

    Written in differences, the recurrence takes n**d to a multiple of n**(d + rise) and lower
    powers. So d + rise is at most the degree of the sides, unless that multiple is 0.
    """
    zero = 0 * coefficients[0]
    in_differences = (
        sum((math.comb(i, j) * c for i, c in enumerate(coefficients)), zero) * (-1) ** j
        for j in range(len(coefficients))
    )
    present = {j: q for j, q in enumerate(in_differences) if q}
    rise = max(degree(q) - j for j, q in present.items())
    leads = {j: shifts.coefficients(q)[-1] for j, q in present.items() if degree(q) - j == rise}
    for d in range(HIGHEST_DEGREE, -1, -1):
        is_forced = any(d + rise <= degree(side) for side in sides)
        if is_forced or not sum(lead * math.perm(d, j) for j, lead in leads.items()):
            return d
    return -1
