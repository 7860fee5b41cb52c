"""Where a walk from 0 ends, in integers. Its steps have weights, and none of them is 0.

Write a position t as y**-t. A step then multiplies by the steps' generating function on average,
so it changes nothing modulo C(y), the sum of weight[k] (y**u - y**(u - k)), where u is the longest
step up. So the start equals the mean of the final positions modulo C: this is Wald's identity.
C has just as many coefficients as there are final positions, and they settle the chances: two
solutions would differ by a multiple of C, that is, by visits that no start accounts for.
The barriers enter only as exponents, so a far one costs a few squarings.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

from flint import fmpz, fmpz_mat, fmpz_poly

from exactprob.kernels.trees import over_power
from exactprob.limits import Cost, capped, gcd, multiplication
from exactprob.limits.units import BIT, ENTRY_BYTES, STEP
from exactprob.numbers.ratios import Ratio, Whole, reduced

T = TypeVar("T")
Weights: TypeAlias = Mapping[int, int]

_FRACTION_FREE = 15  # FLINT eliminates so many unknowns, and solves for more digit by digit.


class Endings(NamedTuple):
    """Each final position's chance, as its weight over ``divisor * base**exponent``."""

    weights: dict[int, fmpz]
    base: int
    exponent: int
    divisor: Whole = 1

    def ratio(self, weight: Whole) -> Ratio:
        if self.divisor == 1:
            return over_power(weight, self.base, self.exponent)
        return reduced(weight, self.divisor * fmpz(self.base) ** self.exponent)

    def mirrored(self) -> "Endings":
        return self._replace(weights=mirrored(self.weights))


def mirrored(steps: Mapping[int, T]) -> dict[int, T]:
    return {-step: value for step, value in steps.items()}


def characteristic(steps: Mapping[int, Any]) -> list[Any]:
    """Return the coefficients of C(y), lowest first, for a walk that can step up."""
    up = max(steps)
    coefficients = [0] * (up - min(0, *steps) + 1)
    coefficients[up] = sum(steps.values())
    for step, weight in steps.items():
        coefficients[up - step] = -weight
    return coefficients


def power_of_y(exponent: int, modulus: Any) -> Any:
    """Return y**exponent modulo a monic polynomial, in integers or balls."""
    power = type(modulus)([1])
    for bit in f"{exponent:b}":
        power = (power * power).left_shift(int(bit)) % modulus
    return power


def padded(polynomial: Any, length: int) -> list[Any]:
    coefficients: list[Any] = polynomial.coeffs()
    return coefficients + [0] * (length - len(coefficients))


def _monic(polynomial: fmpz_poly) -> tuple[fmpz_poly, int]:
    """Return the polynomial in z = lead * y, where it is monic and still whole, and the lead."""
    *rest, lead = polynomial.coeffs()
    scaled = (c * lead ** (len(rest) - 1 - i) if c else 0 for i, c in enumerate(rest))
    return fmpz_poly([*scaled, 1]), int(lead)


def _positions(coefficients: list[fmpz], lead: int, top: int) -> dict[int, fmpz]:
    """Read the coefficient of z**i as the weight of the position top - i."""
    return {top - i: c * fmpz(lead) ** i for i, c in enumerate(coefficients) if c}


def first_past(ladder: fmpz_poly, above: int) -> Endings:
    """Return where a walk first gets to ``above`` or past it.

    ``ladder`` is C for a walk that only steps up, and otherwise the factor of it in ladders.py.
    """
    modulus, lead = _monic(ladder)
    top = above + modulus.degree() - 1
    return Endings(_positions(power_of_y(top, modulus).coeffs(), lead, top), lead, top)


def between(steps: Weights, below: int, above: int) -> Endings:
    """Return where a walk that steps both ways first gets to -below or above, or past them."""
    up, down = max(steps), -min(steps)
    if down > up:  # There is an unknown for each final position below.
        return between(mirrored(steps), above, below).mirrored()
    modulus, lead = _monic(fmpz_poly(characteristic(steps)))
    top = above + up - 1
    start = padded(power_of_y(top, modulus), up + down)
    lows = [power_of_y(top + below, modulus)]
    while len(lows) < down:
        lows.append(lows[-1].left_shift(1) % modulus)
    # The final positions above are the first powers of z, so the higher powers settle the rest.
    rows = [padded(low, up + down) for low in lows]
    system = fmpz_mat([row[up:] for row in rows]).transpose()
    solution: Any = system.solve(fmpz_mat(down, 1, start[up:]))
    shares, divisor = solution.numer_denom()
    taken = shares.transpose() * fmpz_mat([row[:up] for row in rows])
    weights = _positions([divisor * start[i] - taken[0, i] for i in range(up)], lead, top)
    for over, share in enumerate(shares.entries()):
        weights[-below - over] = share * fmpz(lead) ** (top + below + over)
    return Endings(weights, lead, top, divisor)


def cost(up: int, down: int, width: int, total: Whole) -> Cost:
    """Estimate either kernel and its chances in lowest terms, for weights with this total."""
    degree, unknowns = capped(up + down), capped(min(up, down))
    bits = (capped(width) + degree) * math.log2(int(total))
    powering = degree * 20 * STEP + (6 if unknowns else 3) * multiplication(2 * degree * bits)
    if not unknowns:
        return Cost(100 * STEP + powering, degree * (ENTRY_BYTES + 2 * bits))
    solving = gcd(bits) + unknowns**2 * (bits**2 * BIT / 10 + unknowns * STEP / 10)
    if unknowns <= _FRACTION_FREE:
        solving = gcd(bits) + unknowns**3 * multiplication(unknowns * bits / 2) / 2
    memory = degree * (unknowns + 2) * (ENTRY_BYTES + bits)
    return Cost(200 * STEP + powering + solving, memory)
