"""What is known of a chain's states and moves. It is replaced as it grows, and never changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import sympy

from exactprob.chain.finding import Exact, Finder
from exactprob.errors import ParameterError, brief
from exactprob.kernels.components import closed_parts, strong_components
from exactprob.symbolic.feasibility import require_feasible

_MOST_CHANCES_COMPARED = 200  # Each row is checked alone too.


@dataclass(eq=False)
class Graph:
    states: list[Any] = field(default_factory=list)
    numbers: dict[Any, int] = field(default_factory=dict)
    targets: list[tuple[int, ...]] = field(default_factory=list)
    """For each state, the next ones; empty at an end, and where it is unexplored."""

    chances: list[tuple[Exact, ...]] = field(default_factory=list)
    unexplored: frozenset[int] = frozenset()
    symbolic: tuple[sympy.Expr, ...] = ()
    kept: dict[object, Any] = field(default_factory=dict)
    """Results that chains with other starts can use. Each is stored whole, and not changed."""

    @cached_property
    def parts(self) -> list[Sequence[int]]:
        return strong_components(self.targets)

    @cached_property
    def traps(self) -> list[Sequence[int]]:
        """The sets of states that are no end, and to which the game always comes back."""
        return closed_parts(self.targets, self.parts)

    @cached_property
    def _part_of(self) -> dict[int, int]:
        return {number: part[0] for part in self.parts for number in part}

    def reached_from(self, starts: Sequence[int]) -> list[int]:
        key = frozenset(map(self._part_of.__getitem__, starts))
        last = self.kept.get("reached")
        if last is None or last[0] != key:
            reached, fresh = set(starts), set(starts)
            while fresh:
                fresh = set().union(*map(self.targets.__getitem__, fresh)) - reached
                reached |= fresh
            last = self.kept["reached"] = key, sorted(reached)
        members: list[int] = last[1]
        return members


@dataclass(eq=False)
class Rules:
    """A step function with the graph found so far, which chains with other starts share."""

    step: Callable[[Any], Any]
    warns: bool = True
    """Whether a state that stays put may have been meant as an end."""

    order: tuple[Any, ...] | None = None
    """Every state, where the user has listed them."""

    basis: tuple[sympy.Expr, ...] | None = None
    """The user's own chances, where those of ``step`` are derived from them."""

    graph: Graph = field(default_factory=Graph)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.step, self.warns, self.order, self.basis)

    def explore(
        self,
        starts: Sequence[Any],
        depth: int | None = None,
        halts: Callable[[Any], object] | None = None,
    ) -> tuple[Graph, list[int]]:
        """Return a graph and the states met in it, not going past those where ``halts`` is true."""
        old = self.graph
        if depth is None and not old.unexplored and all(state in old.numbers for state in starts):
            return old, old.reached_from([old.numbers[state] for state in starts])
        finder, step = Finder(old.states), self.step
        states, read_moves = finder.states, finder.moves
        found: dict[int, Any] = {}
        known = len(old.states)

        def successors(number: int) -> Sequence[int]:
            state = states[number]
            if halts is not None and halts(state):
                return ()
            if number < known and number not in old.unexplored:
                return old.targets[number]
            returned = step(state)
            try:
                moves = found[number] = ((), ()) if returned is None else read_moves(returned)
            except ParameterError as error:
                raise ParameterError(
                    f"in the step from the state {brief(state)}, {error}"
                ) from None
            return moves[0]

        mend = "use after(steps) if it is endless, " if depth is None else "take fewer steps, "
        met = finder.search([finder.numbers[state] for state in starts], successors, mend, depth)
        require_feasible(list(finder.symbolic)[:_MOST_CHANCES_COMPARED], "the chain's chances")
        if found or len(states) > known:
            self.graph = old = _grown(old, finder, found)
        return old, met


def _grown(old: Graph, finder: Finder, found: dict[int, Any]) -> Graph:
    new = range(len(old.states), len(finder.states))
    targets, chances = old.targets + [()] * len(new), old.chances + [()] * len(new)
    for number, moves in found.items():
        targets[number], chances[number] = moves
    unexplored = old.unexplored.union(new).difference(found)
    symbolic = tuple(dict.fromkeys([*old.symbolic, *finder.symbolic]))
    return Graph(finder.states, dict(finder.numbers), targets, chances, unexplored, symbolic)
