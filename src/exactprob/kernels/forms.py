"""The choice of a way to write a rational function that is short and safe for floats.

The candidates are: multiplied out; as nested powers, such as 1 - (1 - x**6)**64; and in powers of
the model's chances. Each is judged by its rounding error at points all over the valid region.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from exactprob.kernels.bernstein import Basis
from exactprob.kernels.powers import FEW_TERMS, Powers, as_powers, factored
from exactprob.kernels.regions import HIGHEST_WALL_DEGREE, Condition, Region
from exactprob.kernels.rounding_errors import Form, bits

# Up to the first degree an answer stays multiplied out if it is safe, and up to the second if it
# also keeps the digits of tiny values.
_ALWAYS_SHORT_DEGREE = 7
HIGHEST_EXPANDED_DEGREE = 19
_MOST_SHORT_TERMS = 60
_HIGHEST_SPARSE_DEGREE = 10_000  # Past it, exact values at the points cost more than the answer.

SAFE_ROUNDINGS = 10**6  # An error of 1e-10, which leaves room for what lies between the points.
_SPARE_FACTOR = 1000  # A part of a long answer is rewritten unless it is this much safer.
_SAFE_FOR_EVALF = 10**40  # With no symbol there is no float to put in, and evalf adds digits.
_RANGE_BITS = 500  # Half of what doubles span either way, for the same reason.
MOST_TERMS = 2000  # Python cannot compile a sum of some 3,000 terms.
_MOST_WALLS, _MOST_CHANCES = 64, 16  # From which to make a basis.
_LONGEST_COEFFICIENT_BITS = 200


class Quotient(NamedTuple):
    """``whole + top / bottom``."""

    top: Form
    bottom: Form
    whole: int = 0

    @property
    def terms(self) -> int:
        return self.top.terms + self.bottom.terms


class Writer:
    """Writes the answers of one model. ``chances`` are the conditions of its region."""

    def __init__(self, region: Region, chances: Sequence[Condition], *, has_symbols: bool) -> None:
        self._points, self._walls = region.points, region.walls
        self._unbounded = region.unbounded
        self._chances = [top for top, _ in chances if 0 < top.total_degree() <= HIGHEST_WALL_DEGREE]
        self._safe = SAFE_ROUNDINGS if has_symbols else _SAFE_FOR_EVALF
        self._bases: dict[int, tuple[Basis, list[Form | int]]] = {}
        self._last_bottom: tuple[fmpq_mpoly, Form] | None = None

    def write(self, top: fmpq_mpoly, bottom: fmpq_mpoly) -> tuple[Quotient, bool]:
        """Return a form of the quotient, and whether it is safe."""
        scale = min(map(abs, bottom.coeffs()))
        if bottom.is_constant() or bits(scale) > _LONGEST_COEFFICIENT_BITS:
            top, bottom = top / scale, bottom / scale
        plain = Quotient(Form(top), Form(bottom))
        degree = max(top.total_degree(), bottom.total_degree())
        is_sparse = degree > _HIGHEST_SPARSE_DEGREE and 10 * plain.terms < degree
        if is_sparse or not self._points:
            largest = max(plain.top.coefficient_bits, plain.bottom.coefficient_bits)
            is_mild = _keeps_from_zero(bottom) if is_sparse else degree <= _ALWAYS_SHORT_DEGREE
            return plain, is_mild and plain.terms <= MOST_TERMS and 4**largest < self._safe
        if self._runs_away(top, bottom):
            return min(self._candidates(top, bottom), key=lambda form: form.terms), False
        is_short = degree <= HIGHEST_EXPANDED_DEGREE and plain.terms <= _MOST_SHORT_TERMS
        if is_short and self._is_safe(plain, relative=degree > _ALWAYS_SHORT_DEGREE):
            return plain, True
        tried = []
        for quotient in self._candidates(top, bottom):
            if self._is_safe(quotient):
                return quotient, True
            tried.append(quotient)
        return min(*tried, plain, key=lambda quotient: quotient.terms), False

    def _runs_away(self, top: fmpq_mpoly, bottom: fmpq_mpoly) -> bool:
        """Tell whether a symbol with no bound has high powers above and below the bar.

        Past some value those overflow, or wrap round in an array of integers, in every form.
        """
        pairs = enumerate(zip(top.degrees(), bottom.degrees(), strict=True))
        return any(
            i in self._unbounded and below > 0 and max(above, below) > _ALWAYS_SHORT_DEGREE
            for i, (above, below) in pairs
        )

    def _candidates(self, top: fmpq_mpoly, bottom: fmpq_mpoly) -> Iterator[Quotient]:
        last = self._last_bottom  # The chances of a distribution often share it.
        if last is None or last[0] != bottom:
            last = self._last_bottom = bottom, self._nested(bottom, fully=True)
        nested = Quotient(self._nested(top), last[1])
        if not bottom.is_constant() and nested.top.terms > _MOST_SHORT_TERMS / 4:
            rest = top - bottom
            if factored(rest).is_much_shorter(nested.top.terms):
                yield Quotient(self._nested(rest), last[1], 1)
        yield nested
        if nested.terms <= MOST_TERMS:
            yield Quotient(self._sum(top, 1), self._sum(bottom, 1))

    def _is_safe(self, quotient: Quotient, *, relative: bool = False) -> bool:
        """Tell whether the error is small beside the value, or else beside 1."""
        if max(quotient.top.terms, quotient.bottom.terms) > MOST_TERMS:
            return False
        for point in self._points:
            (top, above), (bottom, below) = quotient.top.at(point), quotient.bottom.at(point)
            if not bottom or bits(top) - bits(bottom) > _RANGE_BITS:
                continue
            if above is None or below is None or bits(bottom) < -_RANGE_BITS:
                return False
            if 4 * below > self._safe * abs(bottom):
                return False
            size = abs(top + quotient.whole * bottom)
            if above > self._safe * (size if relative and size else max(size, abs(bottom))):
                return False
        return True

    def _nested(self, polynomial: fmpq_mpoly, *, fully: bool = False) -> Form:
        """Return it as a number plus a product of powers where that is shorter, and so on down."""
        if polynomial.total_degree() <= 1 or len(polynomial) == 1:
            return Form(polynomial)
        if (powers := as_powers(polynomial, fully=fully)) is not None:
            return self._product(polynomial, powers, self._nested)
        return self._sum(polynomial, self._safe // _SPARE_FACTOR)

    def _product(
        self, polynomial: fmpq_mpoly, found: Powers, write: Callable[[fmpq_mpoly], Form]
    ) -> Form:
        bases = [self._tidy(factor) for factor, _ in found.factors]
        bases = [base / _number_in(base) for base in bases]
        powers = tuple(int(times) for _, times in found.factors)
        leading = (base.leading_coefficient() ** n for base, n in zip(bases, powers, strict=True))
        scale = polynomial.leading_coefficient() / math.prod(leading)
        longest = max(range(len(bases)), key=lambda place: len(bases[place]))
        if powers[longest] == 1 and len(bases[longest]) > FEW_TERMS:
            bases[longest], scale = bases[longest] * abs(scale), scale / abs(scale)
        ring = fmpq_mpoly_ctx.get(("x", len(bases)))
        return Form(ring.from_dict({powers: scale}) + found.number, list(map(write, bases)))

    def _tidy(self, factor: fmpq_mpoly) -> fmpq_mpoly:
        """Scale it to be positive, and to read 3/4 - p where it might read 4*p - 3."""
        factor /= reduce(fmpq.gcd, factor.coeffs())
        if factor(*self._points[0]) < 0:
            factor = -factor
        sizes = list(map(abs, factor.coeffs()))
        is_falling = min(factor.coeffs()) < 0 < factor.coeffs()[-1]
        return factor / max(sizes) if is_falling and min(sizes) > 1 else factor

    def _sum(self, polynomial: fmpq_mpoly, enough: int) -> Form:
        """Return the first form that loses no more than ``enough`` roundings, or else the best."""
        tried = []
        for form in self._sums(polynomial):
            if form.terms <= MOST_TERMS and all(
                loss <= math.log2(enough) for loss in self._losses(form)
            ):
                return form
            tried.append(form)
        fitting = [form for form in tried if form.terms <= MOST_TERMS]
        if len(fitting) > 1:
            return min(fitting, key=lambda form: sum(self._losses(form)))
        return min(tried, key=lambda form: form.terms)

    def _losses(self, form: Form) -> Iterator[float]:
        """Yield how many bits it loses at each point; none where no double could tell."""
        for value, error in map(form.at, self._points):
            if error is None:
                yield _RANGE_BITS
            elif bits(value) > -_RANGE_BITS:
                yield bits(error) - bits(value)

    def _sums(self, polynomial: fmpq_mpoly) -> Iterator[Form]:
        yield Form(polynomial)
        for number, atoms in enumerate(self._atoms):
            if number not in self._bases:
                count = len(self._points[0])
                self._bases[number] = Basis(count, atoms), [*range(count), *map(self._atom, atoms)]
            basis, bases = self._bases[number]
            if (rewritten := basis.rewritten(polynomial)) is not None:
                yield Form(rewritten, bases)

    @cached_property
    def _atoms(self) -> list[list[fmpq_mpoly]]:
        """The makings of three bases: the walls, 1 minus each of them, and whole chances."""
        walls = [self._tidy(wall) for wall in self._walls[:_MOST_WALLS]]
        curved = [1 - wall for wall in walls if wall.total_degree() > 1]
        found: list[list[fmpq_mpoly]] = []
        for atoms, sign in ((walls, 1), (walls + curved, -1), (self._chances[:_MOST_CHANCES], -1)):
            tidied = {str(atom): atom for atom in map(self._tidy, atoms)}.values()
            ordered = sorted(tidied, key=lambda atom: (sign * atom.total_degree(), len(atom)))
            if ordered and ordered not in found:
                found.append(ordered)
        return found

    def _atom(self, polynomial: fmpq_mpoly) -> Form:
        if len(polynomial) > 2 and (found := factored(polynomial)).has_power:
            return self._product(polynomial, found, Form)
        return Form(polynomial)


def _keeps_from_zero(polynomial: fmpq_mpoly) -> bool:
    """Tell whether its constant term outweighs the rest, for variables from -1 to 1."""
    constant = polynomial(*[fmpq(0)] * polynomial.context().nvars())
    return bool(2 * abs(constant) > sum(map(abs, polynomial.coeffs())))


def _number_in(base: fmpq_mpoly) -> fmpq:
    """Return the size of the number in a base such as 64 - (4 - 3*p)**3, and otherwise 1."""
    found = as_powers(base) if FEW_TERMS - 1 < len(base) <= _MOST_SHORT_TERMS else None
    return abs(found.number) if found and found.number else fmpq(1)
