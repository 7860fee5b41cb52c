"""Any board, split into independent parts, each with the cheapest way to its rook numbers.

Rooks in parts that share no row or column cannot attack each other, so the parts' rook polynomials
multiply. A part is then a rectangle, a Ferrers board, a narrow band, the complement of a simpler
board, or else a job for the permanent.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import TypeAlias

from flint import fmpz, fmpz_poly

from exactprob import limits
from exactprob.limits import BIT, STEP, Cost, require
from exactprob.markov.scc import strong_components
from exactprob.problems import permanents, rooks
from exactprob.problems.rooks import Way
from exactprob.problems.transfer_matrix import Band

Rows: TypeAlias = tuple[frozenset[int], ...]
_DEEPEST_COMPLEMENT = 20


def split(squares: Iterable[tuple[int, int]], depth: int = 0) -> rooks.Parts:
    """Return the parts that share no row or column, with equal ones counted together."""
    nodes: dict[int, int] = {}  # Row i is i, and column j is -1 - j.
    neighbours: list[list[int]] = []
    for row, column in squares:
        for line in (row, ~column):
            if line not in nodes:
                nodes[line] = len(nodes)
                neighbours.append([])
        neighbours[nodes[row]].append(nodes[~column])
        neighbours[nodes[~column]].append(nodes[row])
    lines, found = list(nodes), Counter[rooks.Block | Rows]()
    for part in strong_components(neighbours):
        ordered = sorted(part, key=lambda node: abs(lines[node]))
        columns = {node: place for place, node in enumerate(n for n in ordered if lines[n] < 0)}
        rows = tuple(
            frozenset(map(columns.__getitem__, neighbours[n])) for n in ordered if lines[n] >= 0
        )
        is_full = all(len(row) == len(columns) for row in rows)
        found[rooks.Block(*sorted((len(rows), len(columns)))) if is_full else rows] += 1
    return [
        (key if isinstance(key, rooks.Block) else Shape(key, depth), times)
        for key, times in found.items()
    ]


class Shape:
    """A connected board that is not a full rectangle."""

    def __init__(self, rows: Rows, depth: int) -> None:
        self.rows, self.depth = rows, depth
        self.width = 1 + max(map(max, rows))
        self.squares, self.most_rooks = sum(map(len, rows)), min(len(rows), self.width)
        self._known: list[int] = []

    @property
    def cost(self) -> Cost:
        return (
            Cost(0) if len(self._known) > self.most_rooks else self._best(self.most_rooks + 1).cost
        )

    def rook_numbers(self, count: int) -> Sequence[int]:
        count = min(count, self.most_rooks + 1)
        known = self._known  # Another thread may replace it with a shorter list.
        if len(known) < count:
            way = self._best(count)
            require(
                f"the rook numbers of a tangled {len(self.rows)} x {self.width} part", *way.cost
            )
            numbers = [int(number) for number in way.run()]
            known = self._known = numbers + [0] * (count - len(numbers))
        return known[:count]

    def _best(self, count: int) -> Way:
        height, width = len(self.rows), self.width
        bits = count * math.log2(self.squares)
        stepping = Cost(height * count * (10 * STEP + bits * 10 * BIT), count * bits)
        if self._steps is not None:
            return Way(stepping, partial(_ferrers, self._steps, count))
        side = max(height, width)
        ways = [
            Way(
                permanents.cost(side, with_rooks=True),
                partial(permanents.rook_numbers, side, self.rows),
            )
        ]
        ways += [Way(band.cost(count), partial(band.rook_numbers, count)) for band in self._bands]
        if self._complement is not None:
            inner = rooks.expansion_cost(side, self._complement)
            cost = Cost(inner.seconds + stepping.seconds, inner.memory + stepping.memory)
            ways.append(Way(cost, partial(_from_complement, height, width, self._complement)))
        return min(ways, key=lambda way: limits.preference(way.cost))

    @cached_property
    def _steps(self) -> list[int] | None:
        """The rows' lengths, if each row lies within the next longer one."""
        rows = sorted(self.rows, key=len)
        return (
            list(map(len, rows)) if all(short <= long for short, long in pairwise(rows)) else None
        )

    @cached_property
    def _bands(self) -> tuple[Band, Band]:
        columns: list[list[int]] = [[] for _ in range(self.width)]
        for i, row in enumerate(self.rows):
            for j in row:
                columns[j].append(i)
        return Band(map(frozenset, columns), len(self.rows)), Band(self.rows, self.width)

    @cached_property
    def _complement(self) -> rooks.Parts | None:
        area = len(self.rows) * self.width
        if 3 * self.squares < area or self.depth >= _DEEPEST_COMPLEMENT:
            return None
        everything = frozenset(range(self.width))
        parts = split(
            ((i, j) for i, row in enumerate(self.rows) for j in everything - row), self.depth + 1
        )
        for part, _ in parts:
            if isinstance(part, Shape) and (len(part.rows), part.width) == (
                len(self.rows),
                self.width,
            ):
                part.depth = _DEEPEST_COMPLEMENT  # Its complement is this very board.
        return parts


def _ferrers(lengths: list[int], count: int) -> list[fmpz]:
    ways = fmpz_poly([1])
    for length in lengths:  # With j rooks in the shorter rows, length - j squares are free.
        ways = (ways + (length * ways - ways.derivative().left_shift(1)).left_shift(1)).truncate(
            count
        )
    return ways.coeffs()


def _from_complement(height: int, width: int, complement: rooks.Parts) -> list[fmpz]:
    """Count the placings on the rectangle that miss the complement, by inclusion-exclusion."""
    total = fmpz_poly([])
    for j, number in enumerate(rooks.expand(complement).coeffs()):
        rest = rooks.Block(height - j, width - j)
        total += fmpz_poly(rest.rook_numbers(rest.most_rooks + 1)).left_shift(j) * (
            (-1) ** j * number
        )
    return total.coeffs()
