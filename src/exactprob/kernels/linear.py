"""Sparse systems x = b + A x, in fmpq or in rational functions.

A is a chain's matrix on states that are sure to be left, or its transpose, so no pivot is 0.
"""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mat

from exactprob import limits
from exactprob.kernels.components import strong_components
from exactprob.limits.progress import Progress
from exactprob.limits.units import BIT, ENTRY_BYTES
from exactprob.numbers.ratios import weighted_sum

Row: TypeAlias = dict[int, Any]

_CONSTANT = -1  # The key of b in a row that is being eliminated.
_SMALLEST_DENSE = 12


def dot(pairs: Sequence[tuple[Any, Any]], start: Any) -> Any:
    """Return ``start`` plus the sum of the pairs' products."""
    if len(pairs) > 4 and type(start) is fmpq:
        return weighted_sum([(start.p, start.q), *((a.p * x.p, a.q * x.q) for a, x in pairs)])
    for a, x in pairs:
        start = start + a * x
    return start


def solve(rows: Sequence[Row], constants: Sequence[Any], wanted: Collection[int]) -> dict[int, Any]:
    """Return the wanted unknowns. Others are dropped once used, as they can be very long."""
    parts = strong_components(rows)
    uses = Counter(wanted)
    for part in parts:
        inside = set(part)
        uses.update(j for i in part for j in rows[i] if j not in inside)
    known: dict[int, Any] = {}
    held_bits = 0
    with Progress("solving the chain", "states", len(rows), timed=True) as progress:
        for part in parts:
            inside, system = set(part), {}
            for i in part:
                outside = [j for j in rows[i] if j not in inside]
                system[i] = {j: rows[i][j] for j in rows[i].keys() & inside}
                system[i][_CONSTANT] = dot(
                    [(rows[i][j], known[j]) for j in outside if known[j]], constants[i]
                )
                for j in outside:
                    uses[j] -= 1
                    if not uses[j]:
                        held_bits -= known.pop(j).height_bits()
            needed = {i for i in part if uses[i]}
            values = _solve_part(system, needed, progress)
            for i in needed:
                known[i] = values[i]
                held_bits += values[i].height_bits()
            require_room(held_bits)
    return known


def require_room(bits: float) -> None:
    if bits > 1e4:
        limits.require(limits.Cost(0, bits), "the chain's numbers")  # A byte a bit, for scratch.


def _without_loop(i: int, row: Row) -> Row:
    if i not in row:
        return row
    scale = 1 / (1 - row.pop(i))
    return {j: a * scale for j, a in row.items()}


def _solve_part(system: dict[int, Row], needed: set[int], progress: Progress) -> dict[int, Any]:
    if len(system) == 1:
        progress.advance()
        return {i: _without_loop(i, row)[_CONSTANT] for i, row in system.items()}
    eliminated, needed = _eliminate(system, progress), set(needed)
    values = _solve_dense(system) if system else {}
    progress.advance(len(system))
    for i, row in eliminated:
        if i in needed:
            needed.update(row)
    held_bits = 0
    for i, row in reversed(eliminated):
        if i in needed:
            constant = row.pop(_CONSTANT)
            values[i] = dot([(a, values[j]) for j, a in row.items()], constant)
            require_room(held_bits := held_bits + values[i].height_bits())
            progress.advance(0)
    return values


def _eliminate(system: dict[int, Row], progress: Progress) -> list[tuple[int, Row]]:
    """Remove unknowns in the order that makes the least fill, until what is left is dense."""
    users: dict[int, set[int]] = {j: set() for j in (*system, _CONSTANT)}
    for i, row in system.items():
        for j in row:
            users[j].add(i)

    def entry(i: int) -> tuple[int, int, int]:
        # Among equals, the one changed longest ago: a path then halves, and numbers stay short.
        return (
            (len(system[i]) - 1 - (i in system[i])) * (len(users[i]) - (i in users[i])),
            changed[i],
            i,
        )

    changed = dict.fromkeys(system, 0)
    queue = sorted(map(entry, system))
    eliminated: list[tuple[int, Row]] = []
    is_numeric, held_bits = type(system[queue[0][2]][_CONSTANT]) is fmpq, 0
    while system:
        fill, _, pivot = popped = heapq.heappop(queue)
        if pivot not in system or popped != entry(pivot):
            continue
        if is_numeric and _is_dense(fill, len(system)):
            break
        row = _without_loop(pivot, system.pop(pivot))
        eliminated.append((pivot, row))
        row_bits = sum(a.height_bits() for a in row.values())
        held_bits += row_bits
        require_room(held_bits / 4 + row_bits * len(users[pivot]))
        sources = users.pop(pivot) - {pivot}
        for i in sources:
            _substitute(system[i], pivot, row)
            progress.advance(0)
        for j in row:
            users[j].discard(pivot)
            users[j] |= sources
        for i in sources.union(row) - {_CONSTANT}:
            changed[i] = len(eliminated)
            heapq.heappush(queue, entry(i))
        progress.advance()
    return eliminated


def _substitute(target: Row, pivot: int, row: Row) -> None:
    weight = target.pop(pivot)
    for j, a in row.items():
        target[j] = target[j] + weight * a if j in target else weight * a


def _is_dense(fill: int, remaining: int) -> bool:
    """Tell whether one more sparse step would cost more than it saves the dense solver."""
    return remaining >= _SMALLEST_DENSE and fill > 2 * remaining


def _solve_dense(system: dict[int, Row]) -> dict[int, fmpq]:
    size = len(system)
    bits = sum(max(a.height_bits() for a in row.values()) for row in system.values()) + size
    cells = float(size) ** 2
    cost = limits.Cost(
        cells * (size * 100 * BIT + bits * 10 * BIT * (1 + bits / size / 200)),
        cells * (ENTRY_BYTES + bits / size),
    )
    limits.require(cost, f"solving {size:,} interlinked states")
    place = {i: position for position, i in enumerate(system)}
    matrix, constants = fmpq_mat(size, size), fmpq_mat(size, 1)
    for i, row in system.items():
        constants[place[i], 0] = row.pop(_CONSTANT)
        matrix[place[i], place[i]] = 1 - row.pop(i, 0)
        for j, a in row.items():
            matrix[place[i], place[j]] = -a
    return dict(zip(system, matrix.solve(constants).entries(), strict=True))


def transposed(rows: Iterable[Row], size: int) -> list[Row]:
    columns: list[Row] = [{} for _ in range(size)]
    for i, row in enumerate(rows):
        for j, a in row.items():
            columns[j][i] = a
    return columns
