"""The exact values of a large game, from a policy that floats suggest.

Its one chain is solved exactly. Those are the game's values if no action gains on them, and
neither player gains by circling for ever on tied actions. Those must pay nothing. Circling then
forfeits the state's value, which must not be negative for the maximizer, nor positive for the
minimizer.

Only the actions that floats cannot tell from the policy's are compared exactly. If one gains,
those gains are the rewards of a game with the same best play, in which floats see further.
"""

from collections.abc import Collection, Iterable

import numpy as np
from flint import fmpq
from scipy.sparse.csgraph import connected_components

from exactprob.markov import linear
from exactprob.markov.floating import howard
from exactprob.markov.floating.arrays import STOP, Array, Arrays, objects
from exactprob.markov.floating.howard import Suggestion
from exactprob.markov.model import Model
from exactprob.markov.policy_iteration import Values
from exactprob.markov.scc import drop_dead_ends
from exactprob.progress import Deadline, require_time_left

_ZERO = fmpq(0)
_SHOWN_STATES = 64
_ALIKE = 2.0**-42
_BITS_AT_ONCE = 4e6
_WORST, _LEAST = fmpq(-(2**60)), 2.0**-400  # Of the gains in that game, whose largest is 1.


def confirm(model: Model, arrays: Arrays, suggestion: Suggestion) -> Values | None:
    """Return the values, or None where they are infinite or rewards cancel."""
    tried, sides = set[bytes](), arrays.signs[arrays.owners]
    circling = np.zeros(arrays.size, int)  # The place of the action that each STOP stands for.
    while not suggestion.would_circle and (key := suggestion.policy.tobytes()) not in tried:
        tried.add(key)
        policy = suggestion.policy.copy()
        is_played = arrays.played(np.where(policy == STOP, circling, policy))
        doubtful = np.flatnonzero(_is_doubtful(arrays, suggestion, is_played))
        values, gains = _evaluated(model, arrays, suggestion, doubtful)
        is_tied = arrays.played(policy)
        is_tied[doubtful] = ~gains.astype(bool)
        untied = doubtful[~is_tied[doubtful]]
        gains = gains[~is_tied[doubtful]] * sides[untied].astype(object)
        if (largest := max(gains, default=_ZERO)) > 0:
            rewards = np.where(is_tied, 0, float(_WORST))
            sizes = [_relative_size(gain, largest) for gain in gains]
            rewards[untied] = np.where(gains > 0, 1, -1) * sizes
            policy = howard.improve(arrays, rewards * sides, arrays.signs, policy).policy
        elif (is_played & ~is_tied).any():  # The other player has broken a circle.
            resumed = np.where(policy == STOP, circling, policy)
            free = arrays.ending(resumed)
            policy[free] = resumed[free]
        else:
            is_endless = _end_components(arrays, is_tied)[0]
            if arrays.pays[is_endless].any():
                return None
            better = _worth_circling(arrays, values, is_endless, is_played)
            if not len(better):
                forced = np.flatnonzero(is_played)[np.unique(arrays.owners[is_endless])]
                states = arrays.owners[forced]
                places = zip(states.tolist(), (forced - arrays.first[states]).tolist(), strict=True)
                return Values(values, {}, dict(places), {}, is_tied)
            better = better[[values[i] * int(arrays.signs[i]) < 0 for i in arrays.owners[better]]]
            states = arrays.owners[better]
            policy[states], circling[states] = STOP, better - arrays.first[states]
        suggestion = howard.improve(arrays, arrays.rewards, arrays.signs, policy)
    return None


def _relative_size(gain: fmpq, largest: fmpq) -> float:
    require_time_left()
    return max(abs(float(max(gain / largest, _WORST))), _LEAST)


def _is_doubtful(arrays: Arrays, suggestion: Suggestion, is_played: Array) -> Array:
    """Tell which actions are not surely worse than the policy's, those for a STOP among them."""
    policy, values, radii, _ = suggestion
    is_solved = arrays.played(policy)
    with np.errstate(all="ignore"):
        gains = arrays.gains(arrays.rewards, values)
        errors = arrays.rounding(arrays.rewards, values)
        # Then the policy's true values are within the radii.
        is_sound = arrays.shrinks(radii, np.abs(gains) + errors)[is_solved].all()
        is_sound &= (np.abs(values) <= radii)[policy == STOP].all()
        reach = errors + arrays.moves @ radii + radii[arrays.owners]
        is_worse = is_sound & (arrays.signs[arrays.owners] * gains < -2 * reach)
    is_doubtful: Array = ~is_solved & (is_played | ~is_worse)
    return is_doubtful


class _ChainValues:
    """A policy's exact values, as they are asked for. The states of a class share one."""

    def __init__(self, model: Model, arrays: Arrays, policy: Array, heads: Array) -> None:
        """``heads`` has the state that stands for each one's class."""
        states, self.classes = np.unique(heads, return_inverse=True)
        class_of = self._classes = self.classes.tolist()
        actions = np.where(policy == STOP, STOP, arrays.first[:-1] + policy)[states].tolist()
        self._system = linear.System(
            [
                () if a == STOP else tuple(map(class_of.__getitem__, model.targets[a]))
                for a in actions
            ],
            [() if a == STOP else model.chances[a] for a in actions],
            [_ZERO if a == STOP else model.rewards[a] for a in actions],
        )
        self._known: dict[int, fmpq] = {}
        self.is_plainly_tied = _is_plainly_tied(arrays, self.classes)

    def solve(self, classes: Collection[int] | None = None) -> Array:
        """Return the states' values, or those of some classes and None for the rest."""
        every = range(len(self._system.targets))
        known = self._known = linear.solve(self._system, every if classes is None else classes)
        values: Array = objects(map(known.get, every))[self.classes]
        return values

    def __getitem__(self, state: int) -> fmpq:
        while (value := self._known.get(self._classes[state])) is None:
            self.solve()
        return value


def _evaluated(
    model: Model, arrays: Arrays, suggestion: Suggestion, doubtful: Array
) -> tuple[_ChainValues, Array]:
    """Return the policy's values, and what the doubtful actions gain on them."""
    policy = suggestion.policy
    is_played = arrays.played(policy)
    heads, alike = _after_sure_moves(arrays, is_played), _alike_in_floats(arrays, suggestion)
    if 2 * len(np.unique(alike)) < len(np.unique(heads)):
        values = _ChainValues(model, arrays, policy, alike)
        known = values.solve()
        is_right = not any(known[policy == STOP]) and not any(
            _gains(arrays, np.flatnonzero(is_played), values.is_plainly_tied, known)
        )
        if is_right:
            return values, _gains(arrays, doubtful, values.is_plainly_tied, known)
    values = _ChainValues(model, arrays, policy, heads)
    asked = doubtful[~values.is_plainly_tied[doubtful]]
    asked = np.append(asked, np.arange(arrays.first[min(_SHOWN_STATES, arrays.size)]))
    wanted = np.append(arrays.owners[asked], arrays.moves[asked].indices)
    known = values.solve(set(values.classes[wanted].tolist()))
    return values, _gains(arrays, doubtful, values.is_plainly_tied, known)


def _after_sure_moves(arrays: Arrays, is_played: Array) -> Array:
    """Return the state that each one comes to, by moves that have no chance and no reward."""
    sure = np.flatnonzero(is_played & (arrays.lengths == 1) & ~arrays.pays)
    heads = np.arange(arrays.size)
    heads[arrays.owners[sure]] = arrays.moves.indices[arrays.moves.indptr[sure]]
    for _ in range(arrays.size.bit_length()):
        heads = heads[heads]
    return heads


def _alike_in_floats(arrays: Arrays, suggestion: Suggestion) -> Array:
    """Return, of the states with about the same value as each, the nearest to an end.

    That one has a move to a nearer class, so the chain of the classes ends too.
    """
    order = np.argsort(suggestion.values)
    values, classes = suggestion.values[order], np.zeros(arrays.size, int)
    with np.errstate(all="ignore"):
        classes[order[1:]] = np.cumsum(~(np.diff(values) <= _ALIKE * np.abs(values[1:])))
    nearest = arrays.ending(suggestion.policy)
    heads: Array = nearest[np.unique(classes[nearest], return_index=True)[1]][classes]
    return heads


def _is_plainly_tied(arrays: Arrays, classes: Array) -> Array:
    is_away = classes[arrays.moves.indices] != np.repeat(classes[arrays.owners], arrays.lengths)
    away = np.diff(np.append(0, np.cumsum(is_away))[arrays.moves.indptr])
    is_tied: Array = (away == 0) & (arrays.lengths > 0) & ~arrays.pays
    return is_tied


def _gains(arrays: Arrays, actions: Array, is_tied: Array, values: Array) -> Array:
    gains = np.zeros(len(actions), object)
    places = np.flatnonzero(~is_tied[actions])
    chances, rewards = objects(arrays.exact_chances.values), objects(arrays.exact_rewards.values)
    sample: Iterable[fmpq] = values[arrays.owners[actions[places[:: len(places) // 100 + 1]]]]
    bits = 100 + max((x.height_bits() for x in sample), default=0)
    count = int(_BITS_AT_ONCE / bits / (1 + arrays.lengths.mean())) + 1
    with Deadline("comparing the actions", "actions", len(places)) as deadline:
        for start in range(0, len(places), count):
            some = actions[part := places[start : start + count]]
            totals = arrays.sums(some, chances, values) + rewards[arrays.exact_rewards.places[some]]
            gains[part] = totals - values[arrays.owners[some]]
            deadline.advance(len(part))
    return gains


def _end_components(arrays: Arrays, is_allowed: Array) -> tuple[Array, Array]:
    """Tell which of these actions can be played again and again, and return the states' SCCs."""
    is_kept = is_allowed & (arrays.lengths > 0)
    actions = np.repeat(np.arange(len(is_kept)), arrays.lengths)
    sources, targets = arrays.owners[actions], arrays.moves.indices
    with Deadline("finding where play can circle", "rounds") as deadline:
        while True:
            sccs = connected_components(arrays.links(is_kept), connection="strong")[1]
            leaving = actions[sccs[targets] != sccs[sources]]
            if not is_kept[leaving].any():
                return is_kept, sccs
            is_kept[leaving] = False
            is_kept[is_kept] = _without_dead_ends(arrays, np.flatnonzero(is_kept))
            deadline.advance()


def _without_dead_ends(arrays: Arrays, actions: Array) -> list[bool]:
    back, owners = arrays.moves[actions].tocsc(), arrays.owners[actions]
    counts = np.bincount(owners, minlength=arrays.size)
    dead = np.flatnonzero((counts == 0) & (np.diff(back.indptr) > 0))
    users, starts, is_kept = back.indices.tolist(), back.indptr.tolist(), [True] * len(actions)
    drop_dead_ends(
        is_kept,
        dead.tolist(),
        counts.tolist(),
        owners.tolist(),
        lambda i: users[starts[i] : starts[i + 1]],
    )
    return is_kept


def _worth_circling(
    arrays: Arrays, values: _ChainValues, is_endless: Array, is_played: Array
) -> Array:
    """Return the actions of the end components in which a player may gain by staying."""
    signs = np.zeros(arrays.size, int)
    states = np.unique(arrays.owners[is_endless])
    signs[states] = [(x > 0) - (x < 0) for x in (values[i].p for i in states.tolist())]
    is_better = np.zeros(len(is_endless), bool)
    for side in (1, -1):
        if (signs == -side).any():
            is_own = arrays.signs[arrays.owners] == side
            is_kept, sccs = _end_components(arrays, is_endless & (is_own | is_played))
            losing = arrays.owners[is_kept & (signs[arrays.owners] == -side)]
            is_better |= is_kept & np.isin(sccs[arrays.owners], sccs[losing])
    return np.flatnonzero(is_better)
