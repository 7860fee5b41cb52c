"""A chain's step function, with what is known of its states. Chains with other starts share it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import sympy
from flint import fmpq

from exactprob.errors import ParameterError, brief
from exactprob.markov.endless import Source
from exactprob.markov.explore import Exact, Explorer
from exactprob.markov.linear import distinct
from exactprob.markov.model import Model
from exactprob.markov.states import key_of
from exactprob.markov.watch import Watch
from exactprob.symbolic.faces import generic
from exactprob.symbolic.fields import require_feasible

T = TypeVar("T")
MOST_CHANCES_COMPARED = 200  # Each row is checked alone too.


@dataclass(eq=False)
class Rules:
    """The step function is called once for each state, however many searches meet that."""

    step: Callable[[Any], Any]
    is_users: bool = False
    """Whether ``step`` is the user's own, in which a state that only stays put is an end."""
    watch: Watch = field(default_factory=Watch)
    order: tuple[Any, ...] | None = None
    """Every state, where the user has listed them."""
    basis: tuple[sympy.Expr, ...] | None = None
    """The user's own chances, where those of ``step`` are derived from them.

    Derived chances may be valid at no more than a point, as on a face, and are not refused for it.
    """
    ends: tuple[tuple[Callable[[Any], object], Watch], ...] = ()
    """Predicates of the states in which the game ends, whatever ``step`` says."""

    answers: dict[object, Any] = field(default_factory=dict)
    """What ``starts`` has found, by the kind of question."""

    _largest: Model | None = None
    """The largest model that was explored to its ends."""
    _latest: tuple[Model, Collection[int]] | None = None
    """The last model with its visited states, whose moves are not yet among the known ones."""
    _known: dict[Any, tuple[tuple[Any, ...], tuple[Exact, ...]]] = field(default_factory=dict)

    @staticmethod
    def of_model(model: Model, basis: tuple[sympy.Expr, ...]) -> "Rules":
        """Return the rules of a chain that is explored already."""
        return Rules(model.numbers.__getitem__, basis=basis or None, _largest=model)

    def explore(
        self,
        starts: Sequence[Any],
        depth: int | None = None,
        halts: Callable[[Any], object] | None = None,
    ) -> tuple[Model, Sequence[int]]:
        """Return a model and the states met in it, not going past those where ``halts`` is true."""
        is_complete, model = depth is None and halts is None, self._largest
        if model is not None and self.knows(starts):
            numbers = [model.numbers[key_of(state)] for state in starts]
            if is_complete:
                return model, model.reached_from(numbers)
            return model, model.nearest_first(numbers, depth, halts)
        found, visited = self.watched(lambda: self._search(starts, depth, halts))
        self._latest = found, visited
        if len(visited) == len(found.states) > (0 if model is None else len(model.states)):
            self._largest = found
        return found, range(len(found.states))

    def cut_at(self, starts: Sequence[Any], halts: Callable[[Any], object]) -> "Rules":
        """Return the rules of the states that are met, which end where ``halts`` is true."""
        model, members = self.explore(starts, None, halts)
        places = {number: place for place, number in enumerate(members)}
        states = [model.states[number] for number in members]
        part = Model(
            states, {key_of(x): i for i, x in enumerate(states)}, [*range(len(states) + 1)]
        )
        for number, state in zip(members, states, strict=True):
            is_end = halts(state)
            part.targets.append(
                () if is_end else tuple(map(places.__getitem__, model.targets[number]))
            )
            part.chances.append(() if is_end else model.chances[number])
        return Rules(self.step, self.is_users, basis=self.basis, _largest=part)

    def until(self, predicate: Callable[[Any], object]) -> "Rules":
        ends = *self.ends, (predicate, Watch(predicate))
        return Rules(self.step, self.is_users, self.watch, self.order, self.basis, ends)

    def watched(self, job: Callable[[], T]) -> T:
        """Do a job that calls the user's functions, unless what they read has changed."""
        for _, watch in self.ends:
            job = partial(watch.run, job)
        return self.watch.run(job)

    def knows(self, starts: Iterable[Any]) -> bool:
        """Tell whether all that these states lead to is known, with no need of ``step``."""
        model = self._largest
        return model is not None and all(key_of(state) in model.numbers for state in starts)

    def _search(
        self, starts: Sequence[Any], depth: int | None, halts: Callable[[Any], object] | None
    ) -> tuple[Model, Collection[int]]:
        explorer, step, known = Explorer(starts, self.basis is None), self.step, self._known_moves()
        model, read_moves, ends = explorer.model, explorer.moves, self.ends
        add_targets, add_chances = model.targets.append, model.chances.append
        halted: set[int] = set()

        def visit(number: int, state: Any) -> None:
            targets: tuple[int, ...] = ()
            chances: tuple[Exact, ...] = ()
            if halts is not None and halts(state):
                halted.add(number)
            elif known and (moves := known.get(key_of(state))):
                targets, chances = explorer.numbers_of(moves[0]), moves[1]
            elif ends and any(is_end(state) for is_end, _ in ends):
                pass
            elif (returned := step(state)) is not None:
                try:
                    targets, chances = read_moves(returned)
                except ParameterError as error:
                    raise ParameterError(
                        f"in the step from the state {brief(state)}, {error}"
                    ) from None
                stays = targets[0] == number and set(targets) == {number}
                if stays and self.is_users and explorer.is_an_end(state, [number]):
                    targets = chances = ()
            add_targets(targets)
            add_chances(chances)

        stops = [*(is_end for is_end, _ in ends), *([halts] if halts else [])]
        source = Source([step, *stops], lambda x: [() if any(f(x) for f in stops) else step(x)])
        mend = "use after(steps) if it is endless, " if depth is None else "take fewer steps, "
        explorer.explore(visit, mend, depth, source if self.basis is None else None)
        visited: Collection[int] = range(explorer.visited)
        visited = [i for i in visited if i not in halted] if halted else visited
        if not (known or explorer.symbolic):
            model.kept["symbolic"] = ()
        elif self.basis is None:
            compared = symbolic_in(model.chances)[:MOST_CHANCES_COMPARED]
            require_feasible(map(generic, compared), "the chain's chances")
        return model, visited

    def _known_moves(self) -> dict[Any, tuple[tuple[Any, ...], tuple[Exact, ...]]]:
        """Return each visited state's next states and chances. One search alone needs none."""
        if (latest := self._latest) is not None:
            model, visited = latest
            state_of = model.states.__getitem__
            for i in visited:
                if (key := key_of(state_of(i))) not in self._known:
                    self._known[key] = tuple(map(state_of, model.targets[i])), model.chances[i]
            self._latest = None
        return self._known


def symbolic_in(rows: Sequence[Iterable[Exact]]) -> tuple[sympy.Expr, ...]:
    """Return the chances in these rows that hold symbols."""
    chances = (chance for row in distinct(rows).values() for chance in row)
    return tuple(dict.fromkeys(chance for chance in chances if type(chance) is not fmpq))
