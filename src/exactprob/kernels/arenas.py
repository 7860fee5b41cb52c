"""Games with choices as plain lists, and one strong part of such a game on its own."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import mul
from typing import Any, NamedTuple, TypeAlias

from flint import arb, fmpq

from exactprob.kernels import linear
from exactprob.kernels.components import strong_components
from exactprob.kernels.elimination import dot

Option: TypeAlias = tuple[fmpq, tuple[int, ...], tuple[fmpq, ...]]
"""An action's reward, next states and chances. With no next state it is a wait, at no reward: a
strategy that looks at the state alone then waits for ever, which is as good as ending on 0."""

Policy: TypeAlias = list[int]
"""For each state of a part, the place of its chosen option."""

_SUGGESTING_SWEEPS = 8
_LARGEST_FLOAT = 1e100


class Options:
    """Each state's options, in one list. Tuples nested deeper keep the garbage collector busy."""

    def __init__(self) -> None:
        self._all: list[Option] = []
        self._bounds = [0]

    def append(self, options: Sequence[Option]) -> None:
        self._all += options
        self._bounds.append(len(self._all))

    def __getitem__(self, state: int) -> list[Option]:
        return self._all[self._bounds[state] : self._bounds[state + 1]]

    def __len__(self) -> int:
        return len(self._bounds) - 1


@dataclass(eq=False)
class Arena:
    options: Options
    """Empty at an end."""

    payoffs: dict[int, fmpq]
    signs: list[int]
    """1 where the chooser wants the total high, and -1 where low."""

    successors: list[tuple[int, ...]]

    @cached_property
    def parts(self) -> list[Sequence[int]]:
        return strong_components(self.successors)


class NoValueError(Exception):
    """The total from a state has no value. The arguments are the state's number and the cause."""


class Move(NamedTuple):
    """An option seen from inside a part, whose states are counted from 0."""

    constant: Any
    """The reward, and what the moves out of the part are worth."""

    targets: list[int]
    weights: list[Any]
    leaves: bool


@dataclass
class Part:
    members: Sequence[int]
    signs: list[int]
    moves: list[list[Move]]

    @classmethod
    def of(
        cls, arena: Arena, members: Sequence[int], value_of: Callable[[int], Any], lift: Any
    ) -> "Part":
        """Take the values outside the part as known. ``lift`` gives the type to compute in."""
        place = {number: position for position, number in enumerate(members)}

        def move(option: Option) -> Move:
            constant, targets, weights = lift(option[0]), [], []
            for other, chance in zip(option[1], option[2], strict=True):
                if other in place:
                    targets.append(place[other])
                    weights.append(lift(chance))
                else:
                    constant += chance * value_of(other)
            return Move(constant, targets, weights, len(targets) < len(option[1]) or not targets)

        moves = [list(map(move, arena.options[number])) for number in members]
        return cls(members, [arena.signs[number] for number in members], moves)

    def played(self, policy: Policy) -> list[Move]:
        return [moves[choice] for moves, choice in zip(self.moves, policy, strict=True)]

    def system(self, policy: Policy) -> linear.System:
        constants, targets, weights, _ = zip(*self.played(policy), strict=True)
        return linear.System(targets, weights, constants)

    def advantages(self, values: Sequence[Any], policy: Policy) -> Iterator[tuple[int, int, Any]]:
        """Yield each state and option that is not played, with its chooser's gain from it."""
        value_of = values.__getitem__
        for state, moves in enumerate(self.moves):
            for choice, (constant, targets, weights, _) in enumerate(moves):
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
        """Return a policy that is often best, and that leaves the part wherever one can."""
        rows = [
            [(_rough(m.constant), m.targets, list(map(float, m.weights))) for m in moves]
            for moves in self.moves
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
        stuck = self.never_left(policy)
        while stuck:
            freed = {
                state: choice
                for state in stuck
                for choice, move in enumerate(self.moves[state])
                if move.leaves or not stuck.issuperset(move.targets)
            }
            if not freed:
                break
            policy = [freed.get(state, choice) for state, choice in enumerate(policy)]
            stuck = self.never_left(policy)
        return policy

    def never_left(self, policy: Policy) -> set[int]:
        """Return the states from which this policy cannot leave the part."""
        played = self.played(policy)
        sources: list[list[int]] = [[] for _ in played]
        for state, move in enumerate(played):
            if not move.leaves:
                for other in move.targets:
                    sources[other].append(state)
        stuck = {state for state, move in enumerate(played) if not move.leaves}
        free = [state for state, move in enumerate(played) if move.leaves]
        for state in free:
            free += (found := stuck.intersection(sources[state]))
            stuck -= found
        return stuck

    def endless(self, allowed: Sequence[Collection[int]]) -> list[list[int]]:
        """Return, for each state, those allowed options that play can take again and again.

        An option that may lead out of its strong part cannot be one; without it the parts may
        split.
        """
        kept = [
            [choice for choice in choices if not moves[choice].leaves]
            for choices, moves in zip(allowed, self.moves, strict=True)
        ]
        while True:
            rows = list(zip(kept, self.moves, strict=True))
            parts = strong_components(
                [[j for c in cs for j in moves[c].targets] for cs, moves in rows]
            )
            home = {state: part[0] for part in parts for state in part}
            fewer = [
                [c for c in choices if all(home[j] == home[state] for j in moves[c].targets)]
                for state, (choices, moves) in enumerate(rows)
            ]
            if fewer == kept:
                return kept
            kept = fewer


def _rough(value: Any) -> float:
    return float(max(-_LARGEST_FLOAT, min(float(arb(value)), _LARGEST_FLOAT)))
