"""Howard's policy iteration in floats, batch by batch. It only suggests, and proves nothing.

It keeps to policies that are sure to end, and switches only where the gain is more than the noise,
so that ties do not make it circle.

In a long, narrow game a better action spreads by one state a round, which would take quadratic
time. So when the rounds drag on, the neighbours try it too, twice as far each time that it pays.
A sweep of Gauss and Seidel's does the same for a long line of choices that each rest on the next.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import count, pairwise
from operator import mul
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from exactprob.markov.floating import sparse
from exactprob.markov.floating.arrays import (
    STOP,
    TINY,
    ULP,
    Array,
    Arrays,
    Batch,
    graph_of,
    leading_to,
)
from exactprob.markov.scc import postorder
from exactprob.progress import Deadline, require_time_left

_DISCOUNT = 1 - 2.0**-33  # With this on each step, any policy has a value that floats can find.
_PLAIN_ROUNDS, _ROUNDS_BETWEEN_SWEEPS, _BOLD_ROUNDS = 8, 6, 60
_STEPS_AHEAD = 20
_FEW_ACTIONS = 8  # Up to here a padded table is several times as quick as reduceat.
_MOST_NOISE = 2.0**-10


class Suggestion(NamedTuple):
    policy: Array
    """For each state, the place of its action, or STOP."""
    values: Array
    noise: Array
    """About twice the error that rounding can have left in each value."""
    would_circle: bool
    """Whether a gain was passed over since play would then never end."""


def _towards_the_ends(arrays: Arrays) -> Array:
    """Return a policy that ends soon. It stops in an SCC that has no way out."""
    graph, sccs, owners, moves = arrays.graph, arrays.sccs, arrays.owners, arrays.moves
    is_last = arrays.lengths == 0
    sources = np.repeat(sccs, np.diff(graph.indptr))
    is_open = np.zeros(arrays.size, bool)
    is_open[sources[sources != sccs[graph.indices]]] = is_open[sccs[owners[is_last]]] = True
    is_closed = ~is_open[sccs]
    goals = np.union1d(owners[is_last], np.flatnonzero(is_closed))
    rank = np.empty(arrays.size)
    rank[leading_to(graph, goals)] = np.arange(arrays.size)
    nearest = np.minimum.reduceat(np.append(rank[moves.indices], np.inf), moves.indptr[:-1])
    scores = np.where(is_last | (nearest < rank[owners]), arrays.size + 1 - moves @ rank, 0)
    scores[is_last] += 1
    actions = _greedy(scores, arrays.first, owners, arrays.first[:-1])
    return np.where(is_closed, STOP, actions - arrays.first[:-1])


def suggest(arrays: Arrays) -> Suggestion:
    """Return what seems best among the policies that end."""
    first = improve(arrays, arrays.rewards, arrays.signs, _towards_the_ends(arrays))
    if not first.would_circle:
        return first
    # One player's circling may make the other choose anew, and then it is no longer a gain.
    policy, endless = first.policy.copy(), discounted(arrays, first.policy)
    free = arrays.ending(endless)
    policy[free] = endless[free]
    return improve(arrays, arrays.rewards, arrays.signs, policy)


def discounted(arrays: Arrays, policy: Array) -> Array:
    """Return what seems best where play may go on for ever."""
    start = np.maximum(policy, 0)
    return improve(arrays, arrays.rewards, arrays.signs, start, discount=_DISCOUNT).policy


def improve(
    arrays: Arrays,
    rewards: Array,
    signs: Array,
    policy: Array,
    *,
    unit: float = TINY,
    discount: float = 1.0,
) -> Suggestion:
    """Start from a policy that is sure to end; with a discount, from any.

    ``unit`` is for the rewards' own error, as in ``Arrays.rounding``.
    """
    policy, values, noise = policy.copy(), np.zeros(arrays.size), np.zeros(arrays.size)
    sizes, would_circle = np.zeros(arrays.size), False
    with (
        Deadline("finding best play", "states", arrays.size) as deadline,
        np.errstate(all="ignore"),
    ):
        for batch in arrays.batches:
            states, paid = batch.states, np.append(rewards[batch.actions], 0.0)
            terms = np.append(arrays.lengths[batch.actions], 0) + 4
            rounding = terms * (ULP * (np.abs(paid) + batch.outside @ sizes) + unit + TINY)
            constants, inherited = paid + batch.outside @ values, batch.outside @ noise
            game = _Game(batch, constants, inherited + 2 * rounding, terms, discount, deadline)
            rows = np.where(policy[states] == STOP, STOP, batch.first[:-1] + policy[states])
            rows, values[states], noise[states] = game.iterate(rows, signs[states])
            policy[states] = np.where(rows == STOP, STOP, rows - batch.first[:-1])
            sizes[states] = np.abs(values[states])
            would_circle |= game.would_circle
            deadline.advance(len(states))
    return Suggestion(policy, values, noise, would_circle)


class _Valued(NamedTuple):
    rows: Array
    """The action of each state, by its number in the batch."""
    values: Array
    noise: Array


class _Game:
    """One batch, with what its moves out are worth, and the noise in that."""

    def __init__(
        self,
        batch: Batch,
        constants: Array,
        inherited: Array,
        terms: Array,
        discount: float,
        deadline: Deadline,
    ) -> None:
        self._batch, self._constants, self._inherited = batch, constants, inherited
        self._ulps, self._discount, self._deadline = terms * ULP, discount, deadline
        self._reach, self.would_circle = 4, False

    def iterate(self, rows: Array, signs: Array) -> _Valued:
        """Both players switch at once. If that circles, the minimizer goes first."""
        batch, now = self._batch, self._valued(rows)
        tried, is_bold = {hash(rows.tobytes())}, True
        for done in count(1):
            gains = self._gains(now, signs)
            if not (gains > 0).any():
                break
            if not is_bold and (gains[signs[batch.owners] < 0] > 0).any():
                gains[signs[batch.owners] > 0] = 0
            wished = _greedy(gains, batch.first, batch.owners, now.rows)
            rows = self._ending(wished, now.rows)
            if is_bold and (rows != now.rows).any():
                ahead = self._gains(self._looking_ahead(now, signs), signs)
                farther = self._ending(_greedy(ahead, batch.first, batch.owners, rows), rows)
                rows = rows if hash(farther.tobytes()) in tried else farther
            switched = np.flatnonzero(rows != now.rows)
            is_known = (key := hash(rows.tobytes())) in tried
            if not len(switched) or (is_known and not is_bold):
                self.would_circle = bool((wished != rows).any())
                break
            if is_bold and (is_known or done > _BOLD_ROUNDS):
                is_bold, tried = False, set()
            tried.add(key)
            now = self._valued(rows)
            if done > _PLAIN_ROUNDS:
                is_swept = done % _ROUNDS_BETWEEN_SWEEPS == 0
                now = (
                    self._swept(now, switched, signs)
                    if is_swept
                    else self._spread(now, switched, signs)
                )
        return now

    def _valued(self, rows: Array, discount: float | None = None) -> _Valued:
        self._deadline.advance(0)
        discount = discount or self._discount
        moves, constants = self._batch.inside[rows], self._constants[rows]
        solve = sparse.solver(moves * discount, self._batch.largest_scc, self._deadline)
        sizes = np.abs(values := solve(constants))
        residuals = np.abs(constants + discount * (moves @ values) - values)
        rounding = self._ulps[rows] * (sizes + moves @ sizes)
        noise = np.abs(solve(self._inherited[rows] + 2 * (residuals + rounding)))
        allowed = _MOST_NOISE * sizes.max() + self._inherited[rows].max() / _MOST_NOISE**4
        if not noise.max() <= allowed and discount == 1:  # Play lasts too long for floats.
            return self._valued(rows, _DISCOUNT)
        return _Valued(rows, values, noise)

    def _gains(self, now: _Valued, signs: Array) -> Array:
        """Return what each action's chooser gains by it, less the noise."""
        inside, owners = self._batch.inside, self._batch.owners
        totals = (self._constants + self._discount * (inside @ now.values))[:-1]
        played = totals[now.rows] * (now.rows != STOP)
        noise = (self._inherited + inside @ now.noise)[:-1] + now.noise[owners]
        gains: Array = signs[owners] * (totals - played[owners]) - noise / 4
        return gains

    def _looking_ahead(self, now: _Valued, signs: Array) -> _Valued:
        """Take steps of value iteration, which cost far less than a round."""
        inside, values = self._batch.inside, now.values
        sides, stopped = signs[self._batch.owners] * 1.0, np.flatnonzero(now.rows == STOP)
        for _ in range(_STEPS_AHEAD):
            totals = (self._constants + inside @ (self._discount * values))[:-1]
            values = signs * self._highest(sides * totals)
            values[stopped] = 0
        return now._replace(values=values)

    @cached_property
    def _highest(self) -> Callable[[Array], Array]:
        """The function from a number for each action to the highest in each state."""
        first, counts = self._batch.first[:-1], np.diff(self._batch.first)
        if counts.max() > _FEW_ACTIONS:
            return lambda numbers: np.maximum.reduceat(numbers, first)
        table = first + np.minimum.outer(np.arange(counts.max()), counts - 1)
        return lambda numbers: numbers.take(table).max(axis=0)

    def _ending(self, rows: Array, before: Array) -> Array:
        """Take back the switches from which play could not end."""
        if self._discount < 1 or (rows == before).all():
            return rows
        batch, kept = self._batch, before.copy()
        free = leading_to(batch.inside[rows], np.flatnonzero(batch.leaves[rows]))
        kept[free] = rows[free]
        return kept

    @cached_property
    def _graph(self) -> csr_array:
        return graph_of(self._batch.inside, self._batch.first)

    @cached_property
    def _neighbours(self) -> csr_array:
        return sparse.without_hubs(self._graph)[0]

    @cached_property
    def _later_first(self) -> list[int]:
        targets = self._graph.indices.tolist()
        return postorder([targets[a:b] for a, b in pairwise(self._graph.indptr.tolist())])

    def _spread(self, now: _Valued, switched: Array, signs: Array) -> _Valued:
        """Let states try the action in the same place as the nearest one that has just switched."""
        first = self._batch.first
        *_, sources = dijkstra(
            self._neighbours,
            indices=switched,
            limit=self._reach,
            min_only=True,
            return_predecessors=True,
        )
        near = np.flatnonzero(sources >= 0)
        copied = first[near] + (now.rows - first[:-1])[sources[near]]
        fits = (copied < first[near + 1]) & (signs[near] == signs[sources[near]])
        rows = now.rows.copy()
        rows[near[fits]] = copied[fits]
        is_tried = (rows := self._ending(rows, now.rows)) != now.rows
        pays = is_tried
        if is_tried.any():
            trial = self._valued(rows)
            pays = is_tried & (signs * (trial.values - now.values) > (trial.noise + now.noise) / 4)
        has_paid = 2 * pays.sum() >= is_tried.sum()
        self._reach = min(2 * self._reach, len(rows)) if has_paid else max(2, self._reach // 2)
        if not pays.any():
            return now
        return self._valued(self._ending(np.where(pays, rows, now.rows), now.rows))

    def _swept(self, now: _Valued, switched: Array, signs: Array) -> _Valued:
        """Choose state by state, each in the light of the choices before it.

        One sweep goes back from where play leads, and one from the states that have just switched.
        """
        inside, constants = self._batch.inside, self._constants.tolist()
        starts, targets = inside.indptr.tolist(), inside.indices.tolist()
        chances, noise = (inside.data * self._discount).tolist(), now.noise.tolist()
        rows, values, sides = now.rows.tolist(), now.values.tolist(), signs.tolist()
        first = self._batch.first.tolist()
        for state in (*self._later_first, *leading_to(self._graph, switched).tolist()):
            require_time_left()
            totals = {STOP: 0.0} if rows[state] == STOP else {}
            for row in range(first[state], first[state + 1]):
                moves = slice(starts[row], starts[row + 1])
                later = map(values.__getitem__, targets[moves])
                totals[row] = sides[state] * sum(map(mul, chances[moves], later), constants[row])
            best = max(totals, key=totals.__getitem__)
            if totals[best] > totals[rows[state]] + noise[state]:
                rows[state] = best
            values[state] = sides[state] * totals[rows[state]]
        return self._valued(self._ending(np.array(rows), now.rows))


def _greedy(gains: Array, first: Array, owners: Array, otherwise: Array) -> Array:
    """Return each state's action with the largest gain, if that is positive."""
    highest = np.fmax.reduceat(gains, first[:-1])
    best = np.flatnonzero((gains == highest[owners]) & (gains > 0))[::-1]
    chosen = otherwise.astype(np.int64)
    chosen[owners[best]] = best
    return chosen
