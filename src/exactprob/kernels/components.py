"""Strongly connected parts of a graph, without recursion."""

from collections.abc import Sequence


def strong_components(successors: Sequence[Sequence[int]]) -> list[Sequence[int]]:
    """Return the parts by Tarjan's method, each after all those that it leads to."""
    count = len(successors)
    ranks = [node if later else count for node, later in enumerate(successors)]
    rank_of = ranks.__getitem__
    if all(min(map(rank_of, later)) >= node for node, later in enumerate(successors) if later):
        return list(zip(sorted(range(count), key=rank_of, reverse=True)))  # As in a race.
    order, lowest = [-1] * count, [0] * count
    parts: list[Sequence[int]] = []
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
                parts.append(tuple(open_nodes[order[node] :]))
                del open_nodes[order[node] :]
                for member in parts[-1]:
                    lowest[member] = count
    return parts


def closed_parts(
    successors: Sequence[Sequence[int]], parts: list[Sequence[int]]
) -> list[Sequence[int]]:
    """Return the strong parts that have moves, but none that leads out."""
    closed = []
    for part in parts:
        first = successors[part[0]]
        if first and first[-1] in part:
            inside = set(part)
            if all(inside.issuperset(successors[node]) for node in part):
                closed.append(part)
    return closed
