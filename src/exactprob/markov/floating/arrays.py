"""A model in flat arrays of floats, and its states in batches that can be solved in turn."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from flint import fmpq
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from exactprob.limits import require
from exactprob.markov.model import Model

T = TypeVar("T")
Array: TypeAlias = NDArray[Any]
STOP = -1
"""In place of an action: play goes round for ever from here, and is paid nothing more."""
ULP = 2.0**-52
TINY = 2.0**-800  # More than underflow can lose, while values stay under the largest.
LARGEST_AMOUNT, LARGEST_VALUE = 2.0**100, 2.0**250
_BATCH_STATES = 4000
_BYTES_PER_MOVE, _BYTES_PER_ACTION = 50, 100


class Table(NamedTuple):
    """Fractions, of which many are one object: the entry at i is ``values[places[i]]``."""

    values: Sequence[fmpq]
    places: Array

    def floats(self) -> Array:
        """Return each to within an ULP. One that is too large raises OverflowError."""
        rounded = np.fromiter(map(float, self.values), float, len(self.values))
        if np.abs(rounded).max(initial=0) > LARGEST_AMOUNT:
            raise OverflowError
        return rounded[self.places]


class Batch(NamedTuple):
    """Whole SCCs that lead only to one another and to earlier batches, counted from 0.

    After the states' actions comes one more, which is ``STOP``.
    """

    states: Array
    actions: Array
    first: Array
    owners: Array
    inside: csr_array
    outside: csr_array
    """The moves to earlier batches, by the model's own numbers."""
    leaves: Array
    largest_scc: int


class Arrays:
    def __init__(self, model: Model) -> None:
        self.first = np.array(model.first_action)
        self.size = len(self.first) - 1
        self.signs = np.array(model.signs, np.int8)
        self.owners = np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.first))
        self.lengths = np.fromiter(map(len, model.targets), np.int64, len(model.targets))
        count = int(self.lengths.sum())
        require("the moves", memory=count * _BYTES_PER_MOVE + len(self.owners) * _BYTES_PER_ACTION)
        targets = np.fromiter(chain.from_iterable(model.targets), np.int32, count)
        rows, kinds = _distinct(model.chances)
        places = ranges(starts_of(list(map(len, rows)))[kinds], self.lengths)
        self.exact_chances = Table(list(chain.from_iterable(rows)), places.astype(np.int32))
        self.exact_rewards = Table(*_distinct(model.rewards))
        self.rewards = self.exact_rewards.floats()
        self.pays = np.array(list(map(bool, self.exact_rewards.values)))[self.exact_rewards.places]
        self.moves = csr_array(
            (self.exact_chances.floats(), targets, starts_of(self.lengths)),
            (len(self.owners), self.size),
        )
        # SciPy may sort a matrix in place, which would part the moves from their exact chances.
        self.moves.indices.flags.writeable = False
        self.graph = graph_of(self.moves, self.first)
        # Pearce's method numbers each SCC after all that it leads to.
        self.sccs: Array = connected_components(self.graph, connection="strong")[1]

    def has_cycles(self) -> bool:
        return bool(self.sccs.max() + 1 < self.size or self.graph.diagonal().any())

    def rounding(self, rewards: Array, values: Array, unit: float = TINY) -> Array:
        """Bound the error in ``gains``, that of the floats for the chances and rewards included.

        A reward may also be off by a ``unit`` for each move, and by four more.
        """
        sizes = np.where(np.abs(values) < LARGEST_VALUE, np.abs(values), np.nan)
        total = np.abs(rewards) + self.moves @ sizes + sizes[self.owners]
        bounds: Array = (self.lengths + 4) * (ULP * total + unit + TINY)
        return bounds

    def gains(self, rewards: Array, values: Array) -> Array:
        """Return what each action is worth, less the value of its state."""
        gains: Array = rewards + self.moves @ values - values[self.owners]
        return gains

    def shrinks(self, radii: Array, excesses: Array) -> Array:
        """Tell for each action whether its excess and the next radii are surely under its own."""
        is_under: Array = self.gains(excesses, radii) + self.rounding(excesses, radii, 0) < 0
        return is_under

    def played(self, policy: Array) -> Array:
        """Tell which actions a policy plays. It holds their places in their states."""
        is_played = np.zeros(len(self.owners), bool)
        is_played[(self.first[:-1] + policy)[policy != STOP]] = True
        return is_played

    def links(self, is_kept: Array) -> csr_array:
        """Return the graph of the states, with these actions alone."""
        return graph_of(self.moves[np.flatnonzero(is_kept)], starts_of(is_kept)[self.first])

    def ending(self, policy: Array) -> Array:
        """Return the states from which a policy may end, the nearest to an end first."""
        is_played = self.played(policy)
        ends = np.append(self.owners[is_played & (self.lengths == 0)], np.flatnonzero(policy < 0))
        return leading_to(self.links(is_played), ends)

    def sums(self, actions: Array, chances: Array, values: Array) -> Array:
        """Return each action's sum of chance times value, in Python's own objects.

        ``chances`` stand for ``exact_chances.values``.
        """
        lengths = self.lengths[actions]
        moves = ranges(self.moves.indptr[actions], lengths)
        terms = chances[self.exact_chances.places[moves]] * values[self.moves.indices[moves]]
        sums = np.zeros(len(actions), object)
        if len(terms):
            sums[lengths > 0] = np.add.reduceat(terms, starts_of(lengths)[:-1][lengths > 0])
        return sums

    @cached_property
    def batches(self) -> list[Batch]:
        order = np.lexsort((-np.arange(self.size), self.sccs))  # What was met later comes first.
        ends = np.flatnonzero(np.diff(self.sccs[order], append=-1)) + 1
        marks = [*range(_BATCH_STATES, self.size, _BATCH_STATES), self.size]
        cuts = np.unique(ends[np.searchsorted(ends, marks)])
        rank = np.empty(self.size, np.int32)
        rank[order] = np.arange(self.size)
        return [self._batch(order[a:b], rank, a) for a, b in pairwise([0, *cuts])]

    def _batch(self, states: Array, rank: Array, offset: int) -> Batch:
        counts = self.first[states + 1] - self.first[states]
        actions = ranges(self.first[states], counts)
        moves = self.moves[actions]
        places = rank[moves.indices] - offset
        is_inside = (places >= 0) & (places < len(states))

        def part(is_kept: Array, columns: Array, width: int) -> csr_array:
            starts = starts_of(is_kept)[np.append(moves.indptr, moves.nnz)]
            entries = moves.data[is_kept], columns[is_kept], starts
            return csr_array(entries, (len(actions) + 1, width))

        inside = part(is_inside, places, len(states))
        outside = part(~is_inside, moves.indices, self.size)
        leaves = (np.diff(outside.indptr) > 0) | (np.diff(inside.indptr) == 0)
        owners = np.repeat(np.arange(len(states)), counts)
        largest = int(np.bincount(self.sccs[states] - self.sccs[states[0]]).max())
        return Batch(states, actions, starts_of(counts), owners, inside, outside, leaves, largest)


def objects(values: Iterable[Any]) -> Array:
    return np.fromiter(values, object)


def starts_of(lengths: Any) -> Array:
    """Return where each of some runs starts, and then where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=starts[1:])
    return starts


def ranges(starts: Array, lengths: Array) -> Array:
    """Return the runs of numbers from each start, one after the other."""
    ends = starts_of(lengths)
    joined: Array = np.repeat(starts - ends[:-1], lengths) + np.arange(ends[-1])
    return joined


def graph_of(moves: csr_array, first: Array) -> csr_array:
    """Return the states that each state leads to, once each, as SciPy's searches need them."""
    size = len(first) - 1
    entries = np.ones(moves.nnz), moves.indices.copy(), moves.indptr[first]
    graph = csr_array(entries, (size, size))
    graph.sum_duplicates()
    return graph


def leading_to(graph: csr_array, goals: Array) -> Array:
    """Return the states from which the goals can be reached, the nearest first."""
    back, size = graph.tocsc(), graph.shape[0]
    sources = np.append(back.indices, goals).astype(np.int32)
    starts = np.append(back.indptr, len(sources)).astype(np.int32)
    rooted = csr_array((np.ones(len(sources)), sources, starts), (size + 1, size + 1))
    order: Array = breadth_first_order(rooted, size, return_predecessors=False)
    return order[1:]


def _distinct(values: Sequence[T]) -> tuple[list[T], Array]:
    addresses = np.fromiter(map(id, values), np.uint64, len(values))
    _, firsts, places = np.unique(addresses, return_index=True, return_inverse=True)
    return list(map(values.__getitem__, firsts.tolist())), places
