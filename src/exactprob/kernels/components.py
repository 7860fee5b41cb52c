"""Strongly connected parts of a graph, without recursion."""

from collections.abc import Iterable, Sequence


def strong_components(successors: Sequence[Iterable[int]]) -> list[list[int]]:
    """Return the parts by Tarjan's method, each after all those that it leads to."""
    count = len(successors)
    order, lowest = [-1] * count, [0] * count
    parts: list[list[int]] = []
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
                parts.append(open_nodes[order[node] :])
                del open_nodes[order[node] :]
                for member in parts[-1]:
                    lowest[member] = count
    return parts
