"""Points spread over the region where a model's chances are valid, its edges included.

The walk moves along one axis at a time. On such a line each condition changes sign only at real
roots, so the valid stretches are the gaps between roots in which none is negative.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import pairwise, product
from operator import xor
from typing import Any, NamedTuple, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_poly

from exactprob import limits
from exactprob.numbers.balls import precision, roots_of

Point: TypeAlias = tuple[fmpq, ...]
Condition: TypeAlias = tuple[fmpq_mpoly, fmpq_mpoly]
"""A numerator and a denominator, whose quotient is not negative in the region."""

_Rule: TypeAlias = tuple[bool, frozenset[int]]
"""Whether a condition is negative where all walls are positive, and the walls that flip it."""

# Where the points lie in a gap, as shares of it; and how far out they lie in an endless gap.
# None is a simple fraction, at which a polynomial might happen to vanish.
_EDGE = fmpq(1, 2**16)
_SHARES = (*(fmpq(n, 128) for n in (61, 13, 37, 89, 107, 123)), _EDGE, 1 - _EDGE)
_DISTANCES = (*(fmpq(n, 128) for n in (61, 13, 107, 123, 389, 4001)), _EDGE, 1 / _EDGE)
_POINT_BITS = 40
_RANDOM_POINTS = 16
_SEARCHES = 12
_NARROWEST_GAP = fmpq(1, 2**40)  # Of its distance from 0: any less is one root, found twice.

# Conditions are factored up to these degrees, each and in all. The rest only sift the points.
HIGHEST_WALL_DEGREE = 19
_MOST_CURVED_DEGREES = 200
_HIGHEST_SOLVED_DEGREE = 4  # Where there are many lines. A higher wall is tried once in each gap.
_MOST_SIEVES = 4


def require_values(polynomials: Sequence[Any]) -> None:
    """Refuse polynomials, such as p**(10**9), whose exact values at the points are out of reach."""
    bits = _POINT_BITS * limits.capped(max([0, *(int(x.total_degree()) for x in polynomials)]))
    limits.require(limits.Cost(limits.gcd(bits + 1), bits), "so high a power of a symbol")


class _Gap(NamedTuple):
    low: fmpq | None
    high: fmpq | None
    walls: tuple[int, ...] = ()

    def at(self, spot: int) -> fmpq:
        if self.low is None:
            return _DISTANCES[spot] if self.high is None else self.high - _DISTANCES[spot]
        if self.high is None:
            return self.low + _DISTANCES[spot]
        width = self.high - self.low
        # Short fractions keep the exact values at the point short.
        grid = fmpq(2) ** (width.p.bit_length() - width.q.bit_length() - 20)
        return ((self.low + width * _SHARES[spot]) / grid).floor() * grid

    def strangeness(self) -> tuple[bool, bool]:
        return self.low is None or self.low < 0, self.high is None


class Region:
    """``points`` lie in the region, the first well inside; ``walls`` vanish on its edges.

    A variable that is in no condition goes from -1 to 1, unless it is ``fixed``. There are no
    points if the search finds none.
    """

    def __init__(
        self, count: int, conditions: Sequence[Condition], fixed: Mapping[int, fmpq]
    ) -> None:
        require_values([part for pair in conditions for part in pair])
        self._walls: list[fmpq_mpoly] = []
        self._places: dict[str, int] = {}
        self._rules: set[_Rule] = set()
        self._curved = 0
        by_length = sorted(conditions, key=lambda pair: len(pair[0]) + len(pair[1]))
        sieves = [pair for pair in by_length if not self._add(pair)][:_MOST_SIEVES]
        self._moving = [variable for variable in range(count) if variable not in fixed]
        self._met: set[int] = set()
        self._random = random.Random(0)
        start = tuple(fixed.get(i, fmpq(61 + 2 * i, 128 * count)) for i in range(count))
        self.points = [
            point
            for point in self._spread(start)
            if self._holds(point)
            and all(top(*point) * bottom(*point) >= 0 for top, bottom in sieves)
        ]
        self.unbounded = {
            i for x in self.points for i in self._moving if abs(x[i]) * _EDGE > fmpq(1, 2)
        }
        self.walls = [self._walls[place] for place in sorted(self._met)]

    def _add(self, condition: Condition) -> bool:
        """Take up a condition, if its roots are cheap to find."""
        if any(part.total_degree() > HIGHEST_WALL_DEGREE for part in condition):
            return False
        scale = fmpq(1)
        odd: set[int] = set()
        for number, walls in (part.factor() for part in condition):
            scale *= number
            for wall, times in walls:
                if (place := self._place(wall)) is None:
                    return False
                if times % 2:
                    odd ^= {place}
        self._rules.add((scale < 0, frozenset(odd)))
        return True

    def _place(self, wall: fmpq_mpoly) -> int | None:
        if (name := str(wall)) not in self._places:
            if wall.total_degree() > 1:
                if self._curved > _MOST_CURVED_DEGREES:
                    return None
                self._curved += int(wall.total_degree())
            self._places[name] = len(self._walls)
            self._walls.append(wall)
        return self._places[name]

    def _spread(self, start: Point) -> Iterator[Point]:
        if (centre := self._inside(start)) is None:
            return
        yield centre
        self._met.clear()
        for variable in self._moving:
            for gap in self._gaps(centre, variable):
                self._met.update(gap.walls)
                if len(self._moving) == 1:
                    yield from (_moved(centre, variable, gap.at(i)) for i in range(len(_SHARES)))
        if len(self._moving) > 1:
            for spots in self._plans():
                yield self._sweep(self._sweep(centre, spots), spots)  # A corner may take two.

    def _plans(self) -> Iterator[Sequence[int]]:
        """Yield a spot for each variable: the same for all, then corners, and then any."""
        count, spots = len(self._moving), range(len(_SHARES))
        yield from ([spot] * count for spot in spots)
        corners = product(spots[-2:], repeat=count)
        if 2**count <= _RANDOM_POINTS:
            yield from (corner for corner in corners if len(set(corner)) > 1)
        else:
            yield from (self._random.choices(spots[-2:], k=count) for _ in range(_RANDOM_POINTS))
        yield from (self._random.choices(spots, k=count) for _ in range(_RANDOM_POINTS))

    def _inside(self, point: Point) -> Point | None:
        for search in range(_SEARCHES):
            for variable in self._moving:
                gap = min(self._gaps(point, variable), key=_Gap.strangeness)
                spot = self._random.randrange(len(_SHARES)) if search else 0
                point = _moved(point, variable, gap.at(spot))
            if self._holds(point):
                return point
        return None

    def _holds(self, point: Point) -> bool:
        signs = [wall(*point) < 0 for wall in self._walls]
        return not any((sum(signs[i] for i in odd) + flip) % 2 for flip, odd in self._rules)

    def _sweep(self, point: Point, spots: Sequence[int]) -> Point:
        """Move along each axis, in a random order, to its spot in a valid gap."""
        for variable, spot in self._random.sample(
            [*zip(self._moving, spots, strict=True)], len(spots)
        ):
            gap = self._random.choice(self._gaps(point, variable))
            self._met.update(gap.walls)
            if abs(value := gap.at(spot)) <= 2 / _EDGE or abs(value) <= 2 * abs(point[variable]):
                point = _moved(point, variable, value)
        return point

    def _gaps(self, point: Point, variable: int) -> list[_Gap]:
        """Return the gaps on the line through the point in which the fewest conditions fail."""
        crossed = {i for i, wall in enumerate(self._walls) if wall.degrees()[variable] > 0}
        if not crossed:
            return [_Gap(fmpq(-1), fmpq(1))]
        rules = [rule for rule in self._rules if not crossed.isdisjoint(rule[1])]
        places = crossed.union(*(odd for _, odd in rules))
        lines = {place: _along(self._walls[place], point, variable) for place in places}
        highest = HIGHEST_WALL_DEGREE if len(self._moving) == 1 else _HIGHEST_SOLVED_DEGREE
        by_failures = defaultdict(list)
        for gap, failures in _failures(lines, rules, highest):
            by_failures[failures].append(gap)
        return by_failures[min(by_failures)]


def _failures(
    lines: dict[int, fmpq_poly], rules: list[_Rule], highest: int
) -> Iterator[tuple[_Gap, int]]:
    """Yield each gap between the roots of the lines, and how many rules fail in it."""
    users = defaultdict(set)
    for number, (_, odd) in enumerate(rules):
        for place in odd:
            users[place].add(number)
    failing = {number for number, (flip, _) in enumerate(rules) if flip}
    roots, unsolved = [], []
    for place, line in lines.items():
        if line.degree() > highest:
            unsolved.append(place)
            continue
        roots += [(root, place) for root in _real_roots(line)]
        if line.leading_coefficient() * (-1) ** (line.degree() % 2) < 0:
            failing ^= users[place]
    for (low, left), (high, right) in pairwise([(None, -1), *sorted(roots), (None, -1)]):
        failing ^= users[left]
        if low is None or high is None or high - low > abs(high) * _NARROWEST_GAP:
            gap = _Gap(low, high, tuple(place for place in (left, right) if place >= 0))
            negative = (users[place] for place in unsolved if lines[place](gap.at(0)) < 0)
            yield gap, len(reduce(xor, negative, failing))


def _moved(point: Point, variable: int, value: fmpq) -> Point:
    return *point[:variable], value, *point[variable + 1 :]


def _along(polynomial: fmpq_mpoly, point: Point, variable: int) -> fmpq_poly:
    others: Any = {
        i: point[i] for i, n in enumerate(polynomial.degrees()) if n > 0 and i != variable
    }
    terms = {int(powers[variable]): c for powers, c in polynomial.subs(others).terms()}
    return fmpq_poly([terms.get(n, 0) for n in range(max(terms, default=0) + 1)])


def _real_roots(line: fmpq_poly) -> list[fmpq]:
    if line.degree() <= 1:
        return [-line[0] / line[1]] if line[1] else []
    with precision(64):
        roots = roots_of(line)
    real = (root.real.mid() for root in roots if root.imag.is_zero())
    return [mantissa * fmpq(2) ** int(power) for mantissa, power in (x.man_exp() for x in real)]
