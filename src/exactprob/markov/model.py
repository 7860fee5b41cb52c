"""An explored Markov model, in flat lists. A chain is one in which each state has one action."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, count, filterfalse, pairwise, repeat, starmap
from operator import sub
from typing import Any

from flint import fmpq

from exactprob.markov.scc import closed_components, strong_components

_MANY_STATES = 100  # Fewer are solved in less time than NumPy and SciPy take to load.
_QUICKLY_SEARCHED = 10_000


@dataclass(eq=False)
class Model:
    """States are numbered in the order in which they were met, and so are their actions.

    Every state has an action. One with no targets stops play: it is an absorbing state's, or a
    wait for ever. A model is not changed once it has been explored.
    """

    states: list[Any]
    """As the user's functions are handed them."""
    numbers: dict[Any, int]
    """By their keys: see ``states.key_of``."""
    first_action: list[int] = field(default_factory=lambda: [0])
    """For each state, and then the count of all actions."""
    targets: list[tuple[int, ...]] = field(default_factory=list)
    """For each action, the next states, which may repeat."""
    chances: list[tuple[Any, ...]] = field(default_factory=list)
    """For each action, the targets' chances, none of them 0. Equal rows are often one object."""
    rewards: list[fmpq] = field(default_factory=list)
    """For each action of a game. That of an absorbing state is its payoff."""
    signs: list[int] = field(default_factory=list)
    """For each state of a game: 1 where the chooser wants the total high, and -1 where low."""
    labels: list[tuple[Any, ...]] = field(default_factory=list)
    """For each state of a game, what the user calls its actions; empty if it is absorbing."""
    kept: dict[object, Any] = field(default_factory=dict)
    """Results that other starts can use. Each is stored whole, and not changed."""

    def actions(self, state: int) -> range:
        return range(self.first_action[state], self.first_action[state + 1])

    @cached_property
    def successors(self) -> list[tuple[int, ...]]:
        """For each state, the targets of all its actions."""
        if len(self.targets) == len(self.states):
            return self.targets
        rows = starmap(slice, pairwise(self.first_action))
        return list(map(tuple, map(chain.from_iterable, map(self.targets.__getitem__, rows))))

    @cached_property
    def sccs(self) -> list[Sequence[int]]:
        if (ends := self._ends_met_early) is None:
            return strong_components(self.successors)
        others = filterfalse(ends.__contains__, reversed(range(len(self.states))))
        return list(zip(chain(ends, others)))

    def may_have_many_cycles(self) -> bool:
        """Tell whether many states lie in cycles, or it would take long to find that out."""
        if len(self.states) < _MANY_STATES:
            return False
        if len(self.states) > _QUICKLY_SEARCHED:
            return not self.runs_forward
        cyclic = (x for x in self.sccs if len(x) > 1 or x[0] in self.successors[x[0]])
        return sum(map(len, cyclic)) >= _MANY_STATES

    @property
    def runs_forward(self) -> bool:
        """Whether each move leads to a state that was met later or has no moves, as in a race."""
        return self._ends_met_early is not None

    @cached_property
    def _ends_met_early(self) -> set[int] | None:
        """The states to which a move leads back, unless one of them has moves."""
        first, targets, ends = self.first_action, self.targets, set[int]()
        owners = chain.from_iterable(map(repeat, count(), map(sub, first[1:], first)))
        is_chain = len(targets) == len(self.states)
        for state, row in zip(count() if is_chain else owners, targets, strict=False):
            for other in row:
                if other <= state and other not in ends:
                    if any(targets[first[other] : first[other + 1]]):
                        return None
                    ends.add(other)
        return ends

    @cached_property
    def recurrent_classes(self) -> list[Sequence[int]]:
        """The sets of states that are not absorbing, and to which a chain always comes back."""
        return [] if self.runs_forward else closed_components(self.successors, self.sccs)

    def nearest_first(
        self,
        starts: Iterable[int],
        depth: int | None = None,
        halts: Callable[[Any], object] | None = None,
    ) -> list[int]:
        """Return the states met in so many steps, not going past those where ``halts`` is true."""
        met = dict.fromkeys(starts)
        layer, layers = list(met), 0
        while layer and layers != depth:
            going = (i for i in layer if halts is None or not halts(self.states[i]))
            following = dict.fromkeys(chain.from_iterable(map(self.successors.__getitem__, going)))
            layer, layers = [i for i in following if i not in met], layers + 1
            met.update(following)
        return list(met)

    def reached_from(self, starts: Sequence[int]) -> list[int]:
        """Return the same in the order of their numbers, which serves every start in an SCC."""
        key = frozenset(map(self._scc_of.__getitem__, starts))
        last = self.kept.get("reached")
        if last is None or last[0] != key:
            last = self.kept["reached"] = key, sorted(self.nearest_first(starts))
        members: list[int] = last[1]
        return members

    @cached_property
    def _scc_of(self) -> dict[int, int]:
        return {number: scc[0] for scc in self.sccs for number in scc}
