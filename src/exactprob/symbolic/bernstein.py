"""The feasible set of a model's symbols, and polynomials in the powers of its own chances.

Multiplied out, a probability's coefficients alternate and grow like 3**degree. But it is a sum
over paths, so in the chances themselves its terms are positive and cannot cancel. The factors of
the chances that are known not to be negative are the walls of the feasible set, such as p and
3/4 - p. Some walls become new variables. Each of the others that is a number minus a sum of those
gives a way to write 1, by whose powers all terms are brought to one degree: that is Bernstein's
basis on a simplex. A polynomial with no negative coefficient in it is proved not to be negative.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import chain, product, starmap
from operator import mul
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from exactprob.symbolic.inequalities import by_variable, positive_points

Quotient: TypeAlias = tuple[fmpq_mpoly, fmpq_mpoly]

FAR_BITS = 128
"""A wall is taken to be 0 or at least 2**-FAR_BITS, and a symbol to be under 2**FAR_BITS."""
SHORT_DEGREE = 19
"""Up to here a polynomial is factored in full. At twice that, it can take seconds."""
_FREE_RANGE = 1 - fmpq(1, 2**16)  # A symbol in no chance, as a generating function's, is within it.
_MOST_WORK = 20_000_000  # Steps on terms, past which a rewriting is given up.
_MOST_CORNERS = 64


class FeasibleSet:
    """Where each of ``chances`` is from 0 to 1, and none of ``positive`` is negative.

    ``numbers`` holds the values of the variables that stand for irrational numbers.
    """

    def __init__(
        self,
        ring: fmpq_mpoly_ctx,
        chances: Sequence[Quotient],
        positive: Sequence[Quotient],
        numbers: Mapping[int, fmpq],
    ) -> None:
        complements = [(bottom - top, bottom) for top, bottom in chances]
        conditions = [*chances, *positive, *complements]
        self.factors, self.walls = _factors_and_walls(conditions)
        self._ceilings = {
            str(primitive(top)): abs(bottom.leading_coefficient()) / _content(top)
            for top, bottom in (*chances, *complements)
            if bottom.is_constant()
        }
        degrees = [part.degrees() for pair in conditions for part in pair]
        self._free = [i for i in range(ring.nvars()) if all(row[i] <= 0 for row in degrees)]
        far = fmpq(2) ** FAR_BITS
        self.ranges = [(-far, far)] * ring.nvars()
        for variable, lines in by_variable(w for w in self.walls if w.total_degree() == 1).items():
            lows, highs = ([-f[0] / f[1] for f in lines if f[1] * side > 0] for side in (1, -1))
            self.ranges[variable] = max(lows, default=-far), min(highs, default=far)
        for variable in self._free:
            self.ranges[variable] = -_FREE_RANGE, _FREE_RANGE
        for variable, number in numbers.items():
            self.ranges[variable] = number - abs(number) / 2**40, number + abs(number) / 2**40
        edges = [
            (ring.gen(i) - self.ranges[i][0], self.ranges[i][1] - ring.gen(i)) for i in self._free
        ]
        self._choose_basis(ring.nvars(), [*_tightest(self.walls), *chain(*edges)])

    def _choose_basis(self, count: int, walls: list[fmpq_mpoly]) -> None:
        """Take the ring's variables, followed by one more for each wall of the basis."""
        self._count, self.basis = count, list[fmpq_mpoly]()
        self._ring = fmpq_mpoly_ctx.get(("x", count + min(len(walls), 2 * count)))
        self._changes: list[tuple[fmpq_mpoly, fmpq_mpoly]] = []
        self._ones: list[tuple[list[int], fmpq_mpoly]] = []
        for wall in walls:
            if count + len(self.basis) == self._ring.nvars():
                break
            known, name = self._changed(wall), self._ring.gen(count + len(self.basis))
            group = [i for i, degree in enumerate(known.degrees()) if degree]
            *slopes, last = known.coeffs()
            if group[0] < count:
                self._changes.append((known, name))
            elif (
                known.total_degree() == 1
                and len(slopes) == len(group)
                and max(slopes) < 0 < last
                and all(set(group).isdisjoint(other) for other, _ in self._ones)
            ):
                self._ones.append((group, (name + last - known) / last))
            else:
                continue
            self.basis.append(wall)

    def ceiling(self, wall: fmpq_mpoly) -> fmpq | None:
        """Return the most that a wall can be, if a multiple of it is a chance."""
        most = self._ceilings.get(str(primitive(wall)))
        return most and most * _content(wall)

    def holds_free_symbol(self, polynomial: fmpq_mpoly) -> bool:
        return any(polynomial.degrees()[variable] > 0 for variable in self._free)

    def positive_sum(self, polynomial: fmpq_mpoly) -> fmpq_mpoly | None:
        """Return the polynomial in the basis, if its coefficients there have one sign."""
        if len(polynomial) * polynomial.total_degree() > _MOST_WORK:
            return None
        total: fmpq_mpoly | None = self._changed(polynomial)
        if total is None or any(degree > 0 for degree in total.degrees()[: self._count]):
            return None
        used = [(group, one) for group, one in self._ones if any(total.degrees()[i] for i in group)]
        for group, one in used:
            if not _has_one_sign(total) and (total := _homogenized(total, group, one)) is None:
                return None
        # By Polya's theorem, a positive polynomial gets positive terms as its degree is raised.
        for _, one in used * 2 if polynomial.total_degree() <= SHORT_DEGREE else ():
            if not _has_one_sign(total) and len(total) * len(one) ** 2 < _MOST_WORK / 1000:
                total *= one
        return total if _has_one_sign(total) else None

    def is_nonnegative(self, polynomial: fmpq_mpoly) -> bool:
        total = self.positive_sum(polynomial)
        return total is not None and total.leading_coefficient() >= 0

    def least_size(self, polynomial: fmpq_mpoly) -> fmpq:
        """Return a size that the polynomial does not fall under, but where it is 0.

        Each way to write 1 has a term of at least the mean size. The other walls may be tiny.
        """
        total = self.positive_sum(polynomial)
        if total is None or math.prod(len(one) for _, one in self._ones) > _MOST_CORNERS:
            return fmpq(0)
        sizes = []
        for corner in product(*(one.terms() for _, one in self._ones)):
            point = [fmpq(1, 2**FAR_BITS)] * self._ring.nvars()
            for (powers, slope), (_, one) in zip(corner, self._ones, strict=True):
                point[powers.index(1)] = 1 / (slope * len(one))
            sizes.append(abs(total(*point)))
        return min(sizes)

    def _changed(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        wider = polynomial.project_to_context(self._ring)
        for wall, name in self._changes:
            wider = _in_powers(wider, wall, name)
        return wider


def primitive(polynomial: fmpq_mpoly) -> fmpq_mpoly:
    """Return its positive multiple with whole coefficients that share no factor."""
    return polynomial / _content(polynomial)


def _content(polynomial: fmpq_mpoly) -> fmpq:
    return abs(reduce(fmpq.gcd, polynomial.coeffs()))


def _has_one_sign(polynomial: fmpq_mpoly) -> bool:
    return len({c > 0 for c in polynomial.coeffs()}) <= 1


def _factors_and_walls(conditions: Sequence[Quotient]) -> tuple[list[fmpq_mpoly], list[fmpq_mpoly]]:
    """Return the factors of quotients that are not negative, and the walls that they imply.

    If all of a quotient's factors but one have a known sign, that one has too. Where that gets no
    further, the roots decide for a single variable, and a denominator such as p + q is taken to be
    positive. What is still open then makes a wall as a whole, as p*q does.
    """
    factors: dict[str, fmpq_mpoly] = {}
    rules: list[tuple[int, list[str]]] = []  # The sign of the product of some factors.
    below: set[str] = set()
    for pair in conditions:
        if max(part.total_degree() for part in pair) <= SHORT_DEGREE:
            (a, top), (b, bottom) = (part.factor() for part in pair)
            factors |= {str(factor): factor for factor, _ in top + bottom}
            rules.append((1 if a * b > 0 else -1, [str(f) for f, n in top + bottom if n % 2]))
            below.update(str(factor) for factor, _ in bottom)
    signs: dict[str, int] = {}

    def still_open() -> Iterator[tuple[int, list[str]]]:
        for sign, names in rules:
            if unknown := [name for name in names if name not in signs]:
                yield sign * math.prod(signs.get(name, 1) for name in names), unknown

    def multiplied(sign: int, names: list[str]) -> fmpq_mpoly:
        return sign * reduce(mul, map(factors.__getitem__, names))

    def by_roots() -> Iterator[tuple[str, int]]:
        for variable, group in by_variable(starmap(multiplied, still_open())).items():
            points = positive_points(group := group[: SHORT_DEGREE // 4])
            for name in factors.keys() - signs.keys():
                for line in by_variable([factors[name]]).get(variable, ()):
                    seen = {1 if line(x) > 0 else -1 for x in points}
                    if len(seen) == 1 and any((x % line).is_zero() for x in group):
                        yield name, seen.pop()

    while found := (
        {names[0]: sign for sign, names in still_open() if len(names) == 1}
        or dict(by_roots())
        or {name: 1 for name in below - signs.keys() if _has_one_sign(factors[name])}
    ):
        signs |= found
    walls = [signs[name] * factor for name, factor in factors.items() if name in signs]
    walls += [wall for wall in starmap(multiplied, still_open()) if len(wall) == 1]
    return list(factors.values()), list(map(_as_written, walls))


def _as_written(wall: fmpq_mpoly) -> fmpq_mpoly:
    """Scale a wall to read 3/4 - p where it might read 3 - 4*p."""
    wall = primitive(wall)
    sizes = list(map(abs, wall.coeffs()))
    is_falling = min(wall.coeffs()) < 0 < wall.coeffs()[-1]
    return wall / max(sizes) if is_falling and min(sizes) > 1 else wall


def _tightest(walls: Sequence[fmpq_mpoly]) -> list[fmpq_mpoly]:
    """Of walls that differ by a number, keep the one that implies the rest; flat ones first."""
    kept: dict[str, tuple[fmpq, fmpq_mpoly]] = {}
    for wall in walls:
        scaled = wall / abs(wall.leading_coefficient())
        number = scaled(*[fmpq(0)] * wall.context().nvars())
        if (key := str(scaled - number)) not in kept or number < kept[key][0]:
            kept[key] = number, wall
    return sorted((wall for _, wall in kept.values()), key=lambda wall: wall.total_degree())


def _in_powers(polynomial: fmpq_mpoly, wall: fmpq_mpoly, name: fmpq_mpoly) -> fmpq_mpoly:
    """Write the polynomial as digits in base ``wall``, and call that base ``name``."""
    if wall.total_degree() == 1:
        variables = list(wall.context().gens())
        first = wall.monomial(0).index(1)
        variables[first] += (name - wall) / wall.leading_coefficient()
        return polynomial.compose(*variables)
    total, place = name * 0, name**0
    while not polynomial.is_zero():
        polynomial, digit = divmod(polynomial, wall)
        total, place = total + digit * place, place * name
    return total


def _homogenized(polynomial: fmpq_mpoly, group: list[int], one: fmpq_mpoly) -> fmpq_mpoly | None:
    """Bring all terms to one degree in the group of variables, by powers of ``one``."""
    ring = polynomial.context()
    by_degree: dict[int, dict[Any, Any]] = defaultdict(dict)
    for powers, coefficient in polynomial.terms():
        by_degree[int(sum(powers[i] for i in group))][powers] = coefficient
    total, work = ring.constant(0), 0
    for degree in range(min(by_degree), max(by_degree) + 1):
        total = total * one + ring.from_dict(by_degree[degree])
        work += len(total)
        if work > _MOST_WORK or len(total) > 10 * len(polynomial) + _MOST_WORK / 5000:
            return None
    return total
