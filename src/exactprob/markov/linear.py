"""Sparse systems x = b + A x, in fractions, rational functions or balls.

A is a chain's matrix on its transient states, or the transpose of that, so no pivot is 0.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from operator import mul
from typing import Any, NamedTuple, TypeVar

from flint import fmpq

from exactprob.arith.rational_function import RationalFunction
from exactprob.markov import elimination, lumping
from exactprob.markov.elimination import CONSTANT, Row, dot
from exactprob.markov.scc import strong_components, sweep
from exactprob.progress import Deadline, require_time_left

T = TypeVar("T")
# Whole numbers of one length beat fractions, with their gcds, up to about these sizes.
_MOST_SCALED_BITS = 20_000
_MOST_SCALED_BITS_IN_ALL = 2e9


class System(NamedTuple):
    """Row i has ``weights[i]`` in the columns ``targets[i]``, which may repeat."""

    targets: Sequence[Sequence[int]]
    weights: Sequence[Sequence[Any]]
    constants: Sequence[Any]


def distinct(values: Sequence[T]) -> dict[int, T]:
    """Return each object once, by its id: many rows share one, and FLINT's hashes are slow."""
    return dict(zip(map(id, values), values, strict=True))


def solve(
    system: System, wanted: Collection[int], sccs: Sequence[Sequence[int]] | None = None
) -> dict[int, Any]:
    """Return the wanted unknowns. ``sccs`` are the SCCs that they lead to, if known."""
    require_time_left()
    if sccs is None:
        sccs = strong_components(system.targets)
    kind = type(system.constants[sccs[0][0]])
    order = list(chain.from_iterable(sccs))
    if len(order) > len(sccs):
        if kind is RationalFunction and (lumped := lumping.lumped(*system, order)):
            blocks, *smaller = lumped
            merged = System(*smaller)
            values = _by_sccs(merged, {blocks[i] for i in wanted}, strong_components(merged[0]))
            return {i: values[blocks[i]] for i in wanted}
    elif kind is fmpq and (scaled := _without_gcds(system, wanted, order)) is not None:
        return scaled
    return _by_sccs(system, wanted, sccs)


def _without_gcds(system: System, wanted: Iterable[int], order: list[int]) -> dict[int, Any] | None:
    """Solve a system with no cycle in whole numbers, if they stay short.

    With d the weights' common denominator, d to the longest path clears every denominator.
    """
    targets, weights, constants = system
    rows, unit = distinct(weights), 1
    for row in rows.values():
        unit = math.lcm(unit, *(int(a.q) for a in row))
        if unit.bit_length() > 64:
            return None
    most_bits = min(_MOST_SCALED_BITS, _MOST_SCALED_BITS_IN_ALL / len(order))
    longest, heights = most_bits / max(math.log2(unit), 1e-9), [0] * len(targets)
    height_of = heights.__getitem__
    for i in order:
        if row_targets := targets[i]:
            heights[i] = height = 1 + max(map(height_of, row_targets))
            if height > longest or i in row_targets:
                return None
    scale, kinds = unit ** max(heights), distinct(constants)
    for constant in kinds.values():
        scale = math.lcm(scale, int(constant.q) * unit ** max(heights)) if constant.q > 1 else scale
        if max(scale.bit_length(), constant.height_bits()) > 2 * most_bits:
            return None
    whole_rows = {key: [int((a * unit).p) for a in row] for key, row in rows.items()}
    whole = {key: int(b.p) * (scale // int(b.q)) for key, b in kinds.items()}
    values = [whole[id(b)] for b in constants]
    value_of = values.__getitem__
    for i in order:
        if row_targets := targets[i]:
            values[i] += (
                sum(map(mul, whole_rows[id(weights[i])], map(value_of, row_targets))) // unit
            )
    return {i: fmpq(values[i], scale) for i in wanted}


def _by_sccs(
    system: System, wanted: Collection[int], sccs: Sequence[Sequence[int]]
) -> dict[int, Any]:
    targets, weights, constants = system
    values: list[Any] = [None] * len(targets)
    zero, repeats = constants[sccs[0][0]] * 0, dict[tuple[int, int], Any]()

    def solve_state(i: int) -> Any:
        row, value = targets[i], constants[i]
        if len(row) == 2 and i not in row:  # The commonest case.
            (a, b), (j, k) = weights[i], row
            return a * values[j] + b * values[k] + value
        values[i] = zero
        if len(row) >= elimination.SHORTEST_SUM:
            value = dot(weights[i], map(values.__getitem__, row), value)
        else:
            for j, a in zip(row, weights[i]):  # noqa: B905  # strict= is slow.
                if j != i:
                    value = value + a * values[j]
        return value * _returns(i, row, weights[i], repeats) if i in row else value

    def solve_scc(scc: Sequence[int], needed: Sequence[int], deadline: Deadline) -> Iterable[Any]:
        found = elimination.solve({i: _row(system, i, values) for i in scc}, needed, deadline)
        return map(found.__getitem__, needed)

    sweep("solving the chain", targets, sccs, values, solve_state, solve_scc, wanted)
    return {i: values[i] for i in wanted}


def _returns(i: int, row: Sequence[int], weights: Sequence[Any], known: dict[Any, Any]) -> Any:
    """Return the expected stays in a state that may stay put. Equal rows share the result."""
    if row.count(i) > 1:
        return 1 / (1 - sum(a for j, a in zip(row, weights, strict=True) if j == i))
    key = id(weights), row.index(i)
    if key not in known:
        known[key] = 1 / (1 - weights[key[1]])
    return known[key]


def _row(system: System, i: int, known: Sequence[Any]) -> Row:
    """Return row i with the known values put in."""
    row: Row = {}
    weights, values = [], []
    for j, a in zip(system.targets[i], system.weights[i], strict=False):
        if known[j] is not None:
            weights.append(a)
            values.append(known[j])
        else:
            row[j] = row[j] + a if j in row else a
    row[CONSTANT] = dot(weights, values, system.constants[i])
    return row


def transposed(system: System, rows: Iterable[int]) -> System:
    """Return the system with the same constants, and these rows of the matrix as its columns."""
    sources: list[list[int]] = [[] for _ in system.targets]
    weights: list[list[Any]] = [[] for _ in system.targets]
    for i in rows:
        for j, a in zip(system.targets[i], system.weights[i], strict=False):
            sources[j].append(i)
            weights[j].append(a)
    return System(sources, weights, system.constants)


def stationary(system: System, members: Sequence[int], one: Any) -> list[Any]:
    """Return the long-run shares of the states of a recurrent class, periodic or not.

    They are in proportion to the expected visits from one return to the first state to the next.
    """
    place = {i: position for position, i in enumerate(members)}
    local = System(
        [[place[j] for j in system.targets[i]] for i in members],
        [system.weights[i] for i in members],
        [one, *[one - one] * (len(members) - 1)],
    )
    sources, weights, constants = transposed(local, range(len(members)))
    visits = solve(System([(), *sources[1:]], weights, constants), range(len(members))).values()
    whole = dot([one] * len(members), visits, one - one)
    return [count / whole for count in visits]
