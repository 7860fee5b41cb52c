"""One SCC of a Markov decision process or stochastic game, with the values outside it known."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from operator import mul
from typing import Any, NamedTuple, TypeAlias

from flint import arb

from exactprob.markov import linear
from exactprob.markov.elimination import dot
from exactprob.markov.model import Model
from exactprob.markov.scc import drop_dead_ends, strong_components
from exactprob.progress import Deadline, require_time_left

Policy: TypeAlias = list[int]
"""For each state of an SCC, the place of its chosen action."""
_SUGGESTING_SWEEPS = 8
_LARGEST_FLOAT = 1e100


class Action(NamedTuple):
    """An action seen from inside an SCC, whose states are counted from 0."""

    constant: Any
    """The reward, and what the moves out of the SCC are worth."""

    targets: list[int]
    weights: list[Any]
    leaves: bool


@dataclass
class Component:
    members: Sequence[int]
    signs: list[int]
    actions: list[list[Action]]

    @classmethod
    def of(
        cls, model: Model, members: Sequence[int], value_of: Callable[[int], Any], lift: Any
    ) -> "Component":
        """Take the values outside it as known. ``lift`` gives the type to compute in."""
        place = {number: position for position, number in enumerate(members)}

        def from_inside(action: int) -> Action:
            require_time_left()
            constant, targets, weights = lift(model.rewards[action]), [], []
            for other, chance in zip(model.targets[action], model.chances[action], strict=True):
                if other in place:
                    targets.append(place[other])
                    weights.append(lift(chance))
                else:
                    constant += chance * value_of(other)
            leaves = len(targets) < len(model.targets[action]) or not targets
            return Action(constant, targets, weights, leaves)

        actions = [list(map(from_inside, model.actions(number))) for number in members]
        return cls(members, [model.signs[number] for number in members], actions)

    def played(self, policy: Policy) -> list[Action]:
        return [actions[choice] for actions, choice in zip(self.actions, policy, strict=True)]

    def system(self, policy: Policy) -> linear.System:
        constants, targets, weights, _ = zip(*self.played(policy), strict=True)
        return linear.System(targets, weights, constants)

    def advantages(self, values: Sequence[Any], policy: Policy) -> Iterator[tuple[int, int, Any]]:
        """Yield each state and action that is not played, with its chooser's gain from it."""
        value_of = values.__getitem__
        for state, actions in enumerate(self.actions):
            for choice, (constant, targets, weights, _) in enumerate(actions):
                if choice != policy[state]:
                    gain = dot(weights, map(value_of, targets), constant) - values[state]
                    yield state, choice, gain if self.signs[state] > 0 else -gain

    def switched(self, policy: Policy, gains: Mapping[tuple[int, int], Any]) -> Policy:
        """Take each state's largest gain: the minimizer's first, until it has none.

        That is Hoffman and Karp's iteration. The maximizer moves only against a best reply, so its
        strategy gets strictly better, and none comes twice.
        """
        side = min(self.signs[state] for state, _ in gains)
        better = list(policy)
        for state, choice in sorted(gains, key=gains.__getitem__):
            if self.signs[state] == side:
                better[state] = choice
        return better

    def suggestion(self) -> Policy:
        """Return a policy that is often best, and that leaves the SCC wherever one can."""
        rows = [
            [(_rough(m.constant), m.targets, list(map(float, m.weights))) for m in actions]
            for actions in self.actions
        ]
        values, policy = [0.0] * len(rows), [0] * len(rows)
        value_of = values.__getitem__
        for _ in range(_SUGGESTING_SWEEPS):
            for state in reversed(range(len(rows))):  # Tarjan's order has later states last.
                totals = [b + sum(map(mul, a, map(value_of, js))) for b, js, a in rows[state]]
                values[state] = best = max(totals) if self.signs[state] > 0 else min(totals)
                policy[state] = totals.index(best)
        return self._leaving(policy)

    def _leaving(self, policy: Policy) -> Policy:
        """Give each state that is stuck a move to one that is not, the nearest first."""
        stuck, policy = self.never_left(policy), list(policy)
        users: list[list[tuple[int, int]]] = [[] for _ in range(len(policy) + 1)]
        for state in sorted(stuck):
            for choice, action in enumerate(self.actions[state]):
                for other in [-1] if action.leaves else action.targets:
                    users[other].append((state, choice))
        free = [-1, *(state for state in range(len(policy)) if state not in stuck)]
        for other in free:
            for state, choice in users[other]:
                if state in stuck:
                    stuck.remove(state)
                    policy[state] = choice
                    free.append(state)
        return policy

    def never_left(self, policy: Policy) -> set[int]:
        """Return the states from which this policy cannot leave the SCC."""
        played = self.played(policy)
        sources: list[list[int]] = [[] for _ in played]
        for state, action in enumerate(played):
            if not action.leaves:
                for other in action.targets:
                    sources[other].append(state)
        stuck = {state for state, action in enumerate(played) if not action.leaves}
        free = [state for state, action in enumerate(played) if action.leaves]
        for state in free:
            free += (found := stuck.intersection(sources[state]))
            stuck -= found
        return stuck

    def end_components(self, allowed: Sequence[Collection[int]]) -> list[dict[int, list[int]]]:
        """Return the end components of the allowed actions, each as its states with their choices.

        Those are the actions that play can take again and again. One that may lead out of its SCC
        cannot be such; without it the SCCs may split.
        """
        pairs = [
            (i, c) for i, cs in enumerate(allowed) for c in cs if not self.actions[i][c].leaves
        ]
        owners, rows = [i for i, _ in pairs], [self.actions[i][c].targets for i, c in pairs]
        users: list[list[int]] = [[] for _ in allowed]
        for action, row in enumerate(rows):
            for other in row:
                users[other].append(action)
        is_kept = [True] * len(pairs)
        with Deadline("finding where play can circle", "rounds") as deadline:
            while True:
                counts = Counter(compress(owners, is_kept))
                every = range(len(allowed))
                dead = [i for i in every if not counts[i]]
                drop_dead_ends(is_kept, dead, [counts[i] for i in every], owners, users.__getitem__)
                kept = list(compress(range(len(pairs)), is_kept))
                successors: list[list[int]] = [[] for _ in every]
                for action in kept:
                    successors[owners[action]] += rows[action]
                home = {i: scc[0] for scc in strong_components(successors) for i in scc}
                for action in kept:
                    is_kept[action] = all(home[j] == home[owners[action]] for j in rows[action])
                if sum(is_kept) == len(kept):
                    break
                deadline.advance()
        components: dict[int, dict[int, list[int]]] = {}
        for state, choice in compress(pairs, is_kept):
            components.setdefault(home[state], {}).setdefault(state, []).append(choice)
        return list(components.values())


def _rough(value: Any) -> float:
    return float(max(-_LARGEST_FLOAT, min(float(arb(value)), _LARGEST_FLOAT)))
