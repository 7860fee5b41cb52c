"""The strongly connected components (SCCs) of a graph, and the sweep that solves them in turn."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

from flint import arb

from exactprob.arith.rational_function import Element
from exactprob.limits import require
from exactprob.progress import Deadline

# Values that are no longer needed are looked for once so many bits are held, and so many for each.
_BITS_BEFORE_DROPPING, _SHORT_BITS = 1e8, 400
BITS_BETWEEN_CHECKS = 20_000


def strong_components(successors: Sequence[Sequence[int]]) -> list[Sequence[int]]:
    """Return the SCCs, each after all that it leads to, by Tarjan's method without recursion."""
    count = len(successors)
    ranks = [node if later else count for node, later in enumerate(successors)]
    rank_of = ranks.__getitem__
    if all(min(map(rank_of, later)) >= node for node, later in enumerate(successors) if later):
        return list(zip(sorted(range(count), key=rank_of, reverse=True)))  # As in a race.
    order, lowest = [-1] * count, [0] * count
    sccs: list[Sequence[int]] = []
    open_nodes: list[int] = []
    for root in range(count):
        if order[root] >= 0:
            continue
        order[root] = lowest[root] = 0
        open_nodes.append(root)
        path = [(root, iter(successors[root]))]
        while path:
            node, remaining = path[-1]
            for other in remaining:
                if order[other] < 0:
                    order[other] = lowest[other] = len(open_nodes)
                    open_nodes.append(other)
                    path.append((other, iter(successors[other])))
                    break
                if lowest[other] < lowest[node]:
                    lowest[node] = lowest[other]
            else:
                path.pop()
                if lowest[node] < order[node]:
                    parent = path[-1][0]
                    lowest[parent] = min(lowest[parent], lowest[node])
                    continue
                sccs.append(tuple(open_nodes[order[node] :]))
                del open_nodes[order[node] :]
                for member in sccs[-1]:
                    lowest[member] = count
    return sccs


def postorder(successors: Sequence[Sequence[int]]) -> list[int]:
    """Return the nodes as a depth-first search from the last one leaves them."""
    order, is_met = [], [False] * len(successors)
    path: list[tuple[int, Iterator[int]]] = [(-1, reversed(range(len(successors))))]
    while path:
        for other in path[-1][1]:
            if not is_met[other]:
                is_met[other] = True
                path.append((other, iter(successors[other])))
                break
        else:
            order.append(path.pop()[0])
    return order[:-1]


def closed_components(
    successors: Sequence[Sequence[int]], sccs: list[Sequence[int]]
) -> list[Sequence[int]]:
    """Return the SCCs that have moves, but none that leads out."""
    closed = []
    for scc in sccs:
        first = successors[scc[0]]
        if first and first[-1] in scc:
            inside = set(scc)
            if all(inside.issuperset(successors[node]) for node in scc):
                closed.append(scc)
    return closed


def drop_dead_ends(
    is_kept: list[bool],
    dead: list[int],
    counts: list[int],
    owners: Sequence[int],
    users_of: Callable[[int], Iterable[int]],
) -> None:
    """Drop each action that may lead to a dead state, which is one whose count of them is 0."""
    for state in dead:
        for action in users_of(state):
            if is_kept[action]:
                is_kept[action] = False
                counts[owner := owners[action]] -= 1
                if not counts[owner]:
                    dead.append(owner)


def sweep(
    job: str,
    successors: Sequence[Sequence[int]],
    sccs: Sequence[Sequence[int]],
    values: list[Any],
    solve_state: Callable[[int], Any],
    solve_scc: Callable[[Sequence[int], Sequence[int], Deadline], Iterable[Any]],
    wanted: Collection[int] | None = None,
) -> None:
    """Fill in the values of the wanted states, or of all, each SCC after those that it leads to.

    ``solve_state`` gives the value of an SCC of one state. ``solve_scc`` takes a larger one and
    those of its states that are needed, and gives their values. Any other may be set to None.
    """
    last_uses: dict[int, float] = {}

    def is_needed(state: int, position: int) -> bool:
        if wanted is not None and not last_uses:
            last_uses.update(
                {j: n for n, scc in enumerate(sccs) for i in scc for j in successors[i]}
            )
            last_uses.update(dict.fromkeys(wanted, math.inf))
        return wanted is None or last_uses.get(state, 0) > position

    total = sum(map(len, sccs))
    held, checked, done, most = 0, 0, 0, _BITS_BEFORE_DROPPING + _SHORT_BITS * total
    with Deadline(job, "states", total) as deadline:
        for position, scc in enumerate(sccs):
            if len(scc) == 1:
                value = values[scc[0]] = solve_state(scc[0])
                held, done = held + bits_of(value) + 100, done + 1
            else:
                needed = [state for state in scc if is_needed(state, position)]
                for state, value in zip(needed, solve_scc(scc, needed, deadline), strict=True):
                    values[state], held = value, held + bits_of(value)
            if held > checked + BITS_BETWEEN_CHECKS:
                if held > most:
                    values[:] = (
                        x if is_needed(i, position) else None for i, x in enumerate(values)
                    )
                    held = sum(bits_of(value) for value in values if value is not None)
                    require_room(held / 3)
                    most = held * 1.25 + _BITS_BEFORE_DROPPING
                deadline.advance(done)
                checked, done = held, 0
        deadline.advance(done)


def bits_of(value: Element | arb) -> int:
    return value.bits() if isinstance(value, arb) else value.height_bits()


def require_room(bits: float) -> None:
    require("the exact numbers", memory=bits)  # A byte a bit, for scratch.
