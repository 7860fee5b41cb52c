"""Where a walk from 0 ends, by Wald's identity and Wiener and Hopf's factorisation.

The steps have weights, and none of them is 0. Write a position t as y**-t. A step then multiplies
by the steps' generating function on average, so it changes nothing modulo C(y), the sum of
weight[k] (y**u - y**(u - k)), where u is the longest step up. So the start equals the mean of the
final positions modulo C: this is Wald's identity. C has just as many coefficients as there are
final positions, and they settle the chances: two solutions would differ by a multiple of C, that
is, by visits that no start accounts for. The barriers enter only as exponents, so a far one costs
a few squarings.

Now watch the walk only when it sets a new record. What is seen is a walk that only steps up, and
that may stop for good. Its own C is the ladder polynomial: the Wiener-Hopf factor of C with the u
roots of least size (Feller, volume 2, chapter XII). C is 0 at y = 1 and at one more positive
number, counting a double root; u - 1 roots are smaller than both, the rest larger. Wald's identity
still holds modulo that factor, and there no power of y grows. So balls stay narrow however far the
barriers are, and the factor settles the chances even with one barrier.
"""

import math
from collections.abc import Mapping
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias, TypeVar

from flint import acb, acb_poly, arb, arb_mat, arb_poly, fmpq, fmpq_poly, fmpz, fmpz_mat, fmpz_poly

from exactprob.arith.binary_splitting import over_power
from exactprob.arith.real import Ratio, Whole, precision, reduced, roots_of, working_bits
from exactprob.limits import BIT, ENTRY_BYTES, STEP, Cost, capped, gcd, multiplication, require

T = TypeVar("T")
Weights: TypeAlias = Mapping[int, int]
_FRACTION_FREE = 15  # FLINT eliminates so many unknowns, and solves for more digit by digit.

Chances: TypeAlias = Mapping[int, fmpq | arb]
_JOB = "the roots for steps so long"
_FEW_ROOTS = 50  # Past so many, bisection finds one sooner than Arb finds them all.
_UNKNOWN = arb("nan")  # The caller tries again with more bits.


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


def _characteristic(steps: Mapping[int, Any]) -> list[Any]:
    """Return the coefficients of C(y), lowest first, for a walk that can step up."""
    up = max(steps)
    coefficients = [0] * (up - min(0, *steps) + 1)
    coefficients[up] = sum(steps.values())
    for step, weight in steps.items():
        coefficients[up - step] = -weight
    return coefficients


def _power_of_y(exponent: int, modulus: Any) -> Any:
    """Return y**exponent modulo a monic polynomial, in integers or balls."""
    power = type(modulus)([1])
    for bit in f"{exponent:b}":
        power = (power * power).left_shift(int(bit)) % modulus
    return power


def _padded(polynomial: Any, length: int) -> list[Any]:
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

    ``ladder`` is C for a walk that only steps up, and otherwise its Wiener-Hopf factor.
    """
    modulus, lead = _monic(ladder)
    top = above + modulus.degree() - 1
    return Endings(_positions(_power_of_y(top, modulus).coeffs(), lead, top), lead, top)


def between(steps: Weights, below: int, above: int) -> Endings:
    """Return where a walk that steps both ways first gets to -below or above, or past them."""
    up, down = max(steps), -min(steps)
    if down > up:  # There is an unknown for each final position below.
        return between(mirrored(steps), above, below).mirrored()
    modulus, lead = _monic(fmpz_poly(_characteristic(steps)))
    top = above + up - 1
    start = _padded(_power_of_y(top, modulus), up + down)
    lows = [_power_of_y(top + below, modulus)]
    while len(lows) < down:
        lows.append(lows[-1].left_shift(1) % modulus)
    # The final positions above are the first powers of z, so the higher powers settle the rest.
    rows = [_padded(low, up + down) for low in lows]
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


# In balls, and with one barrier.


def _without_root_one(steps: Chances | Weights) -> list[Any]:
    """Return the coefficients of C(y) / (1 - y), each a sum of terms with one sign."""
    coefficients, up = _characteristic(steps), max(steps)
    falling = accumulate(-c for c in reversed(coefficients[up + 1 :]))
    return [*accumulate(coefficients[:up]), *reversed(list(falling))]


def _require_roots(degree: int) -> None:
    size, bits = capped(degree), working_bits()
    seconds = size**2 * (math.sqrt(size) * STEP + 30 * multiplication(bits))
    require(_JOB, seconds, size * (ENTRY_BYTES + bits))


def _roots(steps: Chances) -> list[acb] | None:
    """Return the roots of C(y) / (1 - y) by size, or None if that takes more bits."""
    up, down = max(steps), -min(steps)
    _require_roots(up + down)
    coefficients = _without_root_one(steps)
    if all(isinstance(chance, fmpq) for chance in steps.values()):
        roots = roots_of(fmpq_poly(coefficients).numer())
    else:
        try:
            roots = acb_poly(coefficients).roots(tol=arb(2) ** -(working_bits() // 2))
        except ValueError:
            return None
    roots.sort(key=lambda root: abs(root).mid())
    middle = abs(roots[up - 1])
    smaller, larger = roots[: up - 1], roots[up:]
    is_sure = all(abs(r) < middle for r in smaller) and all(abs(r) > middle for r in larger)
    return roots if is_sure else None


def _least_root(steps: Chances) -> arb:
    """Return C's least positive root for u = 1, where C(y) / (1 - y) rises through 0 just once."""
    size, bits = capped(-min(steps)), working_bits()
    require(_JOB, 2 * size * bits * multiplication(bits), size * (ENTRY_BYTES + bits))
    rising, low, high = arb_poly(_without_root_one(steps)), arb(0), arb(1)
    for place in range(1, bits):
        gap = arb(2) ** -place
        low += gap if rising(low + gap) < 0 else 0
        high -= gap if rising(high - gap) > 0 else 0
    return low.union(high)


def _ladder(roots: list[acb], up: int) -> arb_poly:
    least = [*roots[: up - 1], acb(roots[up - 1].real.min(arb(1)))]
    return arb_poly([*(c.real for c in acb_poly.from_roots(least).coeffs()[:-1]), 1])


def _require_powers(degree: int, distance: int) -> None:
    size, bits = capped(degree), working_bits()
    seconds = distance.bit_length() * (size * 100 * STEP + 20 * multiplication(2 * size * bits))
    require("the digits", seconds, size * (ENTRY_BYTES + 4 * bits))


def enclosed_first_past(steps: Chances, above: int) -> dict[int, arb]:
    """Enclose the chance of each position at which a walk may first get to ``above`` or past it."""
    up = max(steps)
    top = above + up - 1
    _require_powers(up, top)
    if min(steps) > 0:
        *rest, lead = _characteristic(steps)
        ladder = arb_poly([*(arb(c) / lead for c in rest), 1])
    elif up == 1 and -min(steps) > _FEW_ROOTS:
        ladder = arb_poly([-_least_root(steps), 1])
    elif roots := _roots(steps):
        ladder = _ladder(roots, up)
    else:
        return {above + over: _UNKNOWN for over in range(up)}
    return {top - i: arb(c) for i, c in enumerate(_padded(_power_of_y(top, ladder), up))}


def enclosed_between(steps: Chances, below: int, above: int, *, is_fair: bool) -> dict[int, arb]:
    """Enclose the chance of each final position of a walk that steps both ways."""
    up, down = max(steps), -min(steps)
    _require_powers(up + down, below + above)
    size = capped(up + down)
    require("the digits", size**3 * multiplication(working_bits()) / 2)
    positions = [*range(1 - below - down, 1 - below), *range(above, above + up)]
    roots = _roots(steps)
    if roots is None:
        return dict.fromkeys(positions, _UNKNOWN)
    downward = _equations(_ladder([1 / root for root in reversed(roots)], down), above, below, up)
    upward = _equations(_ladder(roots, up), below, above, down)
    rows = [[*row[-2::-1], row[-1]] for row in downward] + upward[::-1]
    if is_fair:  # Both sets say that the chances add up to 1. The mean position is 0, too.
        rows[-1] = [*(arb(position) / (below + above) for position in positions), arb(0)]
    system, constants = arb_mat([row[:-1] for row in rows]), arb_mat([row[-1:] for row in rows])
    chances = system.solve(constants, nonstop=True)
    return dict(zip(positions, chances.entries(), strict=True))


def _equations(ladder: arb_poly, below: int, above: int, down: int) -> list[list[arb]]:
    """Return Wald's identity: a column for each final position, rising, and one for the start."""
    up = ladder.degree()
    top = above + up - 1
    lows = [_power_of_y(top + below, ladder)]
    while len(lows) < down:
        lows.append(lows[-1].left_shift(1) % ladder)
    highs = [arb_poly([1]).left_shift(i) for i in range(up)]
    columns = [*reversed(highs + lows), _power_of_y(top, ladder)]
    return [list(row) for row in zip(*(_padded(column, up) for column in columns), strict=True)]


def _factors(steps: Weights) -> list[tuple[fmpz_poly, int]]:
    size = capped(max(steps) - min(steps))
    require(_JOB, size**2 * 5 * STEP, size**2)
    return list(fmpz_poly(_without_root_one(steps)).factor()[1])


def rational_ladder(steps: Weights) -> fmpz_poly | None:
    """Return the ladder polynomial of a walk that can step up, if its coefficients are rational."""
    up, one = max(steps), fmpz_poly([-1, 1])
    if min(steps) > 0:
        return fmpz_poly(_characteristic(steps))
    ladder = one if sum(step * weight for step, weight in steps.items()) >= 0 else fmpz_poly([1])
    for factor, times in _factors(steps):
        if factor.degree() <= up and factor != one and _has_only_small_roots(factor):
            ladder *= factor**times
    return ladder if ladder.degree() == up else None


def _has_only_small_roots(factor: fmpz_poly, bits: int = 64) -> bool:
    with precision(bits):
        _require_roots(factor.degree())
        sizes = list(map(abs, roots_of(factor)))
        if all(size < 1 or size > 1 for size in sizes):
            return all(size < 1 for size in sizes)
    return _has_only_small_roots(factor, 4 * bits)  # This ends, as only y = 1 has size 1.


def least_polynomial(steps: Weights) -> list[int]:
    """Return the least polynomial of C's root below 1, for a walk that drifts down, with u = 1."""
    (found,) = (factor for factor, _ in _factors(steps) if factor(0) * factor(1) < 0)
    return [int(coefficient) for coefficient in found.coeffs()]
