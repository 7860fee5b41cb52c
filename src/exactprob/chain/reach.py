"""The states that a chain can reach from its start, and the sums over its paths."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import sympy
from flint import arb, fmpq

from exactprob.chain.finding import Exact, expression_of
from exactprob.chain.graph import Graph, Rules
from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.kernels import linear
from exactprob.kernels.elimination import dot
from exactprob.symbolic.fields import Field

_MOST_KEPT_QUESTIONS = 32


class Algebra:
    """A graph's chances as numbers that can be computed with: in a field, or as balls."""

    def __init__(self, graph: Graph, field: Field | None) -> None:
        self.field = field
        self.lift: Callable[[Any], Any] = _ball if field is None else self._element
        self.zero, self.one = self.lift(fmpq(0)), self.lift(fmpq(1))
        self.weights: Sequence[Sequence[Any]] = graph.chances
        if type(self.one) is not fmpq:
            rows = linear.distinct(graph.chances)
            lifted = {key: tuple(map(self.lift, row)) for key, row in rows.items()}
            self.weights = [lifted[id(row)] for row in graph.chances]

    def _element(self, value: Exact) -> Any:
        assert self.field is not None
        is_ready = isinstance(value, fmpq) and not self.field.generators
        return value if is_ready else self.field.element(expression_of(value))

    def expression(self, value: Any) -> sympy.Expr:
        assert self.field is not None
        return self.field.expression(value)


def _ball(value: Exact) -> arb:
    return (
        arb(value) if isinstance(value, fmpq) else arb.nan()
    )  # Only another start meets a symbol.


class Question(NamedTuple):
    """The sum, over a path, of what each state pays times the scales of the states before it."""

    algebra: Algebra
    pays: Mapping[int, Any]
    """0 where it is missing. In a trap the path stops, and it is paid once."""

    scales: Mapping[int, Any] = {}
    """1 where it is missing."""


class _Kept(NamedTuple):
    question: Question
    values: dict[int, Any]


@dataclass(eq=False)
class Reach:
    rules: Rules
    graph: Graph
    members: list[int]
    start: dict[int, Exact]
    is_shared: bool
    """Whether other starts are likely to be asked, so that all answers are worth keeping."""

    @cached_property
    def _member_set(self) -> set[int]:
        return set(self.members)

    def _within(self, parts: list[Sequence[int]]) -> list[Sequence[int]]:
        if len(self.members) == len(self.graph.states):
            return parts
        inside = (list(filter(self._member_set.__contains__, part)) for part in parts)
        return list(filter(None, inside))

    @cached_property
    def traps(self) -> list[Sequence[int]]:
        return self._within(self.graph.traps)

    @cached_property
    def trapped(self) -> set[int]:
        return {number for trap in self.traps for number in trap}

    @cached_property
    def ends(self) -> list[int]:
        return [number for number in self.members if not self.graph.targets[number]]

    def moving(self) -> list[int]:
        return [number for number in self.members if self.graph.targets[number]]

    def has_cycle(self) -> bool:
        """Tell whether the game can come back to a state, and yet leave it for good."""
        targets, parts = self.graph.targets, self._within(self.graph.parts)
        cyclic = (part for part in parts if len(part) > 1 or part[0] in targets[part[0]])
        return any(part[0] not in self.trapped for part in cyclic)

    def a_trap(self) -> str:
        return brief(self.graph.states[min(self.trapped)])

    def symbolic_chances(self) -> tuple[sympy.Expr, ...]:
        """Return those of the start and of the moves, and not those that other starts meet."""
        rows = linear.distinct([self.graph.chances[number] for number in self.members])
        rows_met = (
            [*rows.values(), self.start.values()] if self.graph.symbolic else [self.start.values()]
        )
        return tuple(dict.fromkeys(c for row in rows_met for c in row if not isinstance(c, fmpq)))

    def algebra(self, others: Iterable[Exact] = ()) -> Algebra:
        """Return the field of the chances and of some other numbers."""
        extra = frozenset(x for x in others if not isinstance(x, fmpq) and not x.is_Rational)
        starting = frozenset(x for x in self.start.values() if not isinstance(x, fmpq))
        last = self.graph.kept.get("algebra")
        if last is None or last[0] != (extra, starting):
            basis = self.graph.symbolic if self.rules.basis is None else self.rules.basis
            field = Field([*basis, *starting], [*self.graph.symbolic, *extra])
            last = self.graph.kept["algebra"] = (extra, starting), Algebra(self.graph, field)
        algebra: Algebra = last[1]
        return algebra

    def from_start(self, question: Question) -> Any:
        return self.mixed(question.algebra, self.sums(question, self.start))

    def mixed(self, algebra: Algebra, values: Mapping[int, Any]) -> Any:
        """Return the mean of the states' values at the start."""
        weights = list(map(algebra.lift, self.start.values()))
        return dot(weights, map(values.__getitem__, self.start), algebra.zero)

    def sums(self, question: Question, wanted: Collection[int]) -> Mapping[int, Any]:
        """Return the answer from each of the wanted states, at least."""
        if self.is_shared and question.algebra.field is not None:
            try:
                return self._shared(question)
            except TooLargeError:  # One value may fit where all of them do not.
                if len(wanted) == len(self.members):
                    raise
        return self._solved(question, wanted, {})

    def _shared(self, question: Question) -> dict[int, Any]:
        """Use what other starts have found, wherever their question is the same as this one."""
        kept: tuple[_Kept, ...] = self.graph.kept.get("questions", ())
        alike = [old for old in kept if self._agrees(question, old)]
        best = max(alike, key=lambda old: len(self._member_set & old.values.keys()), default=None)
        if best is not None and self._member_set <= best.values.keys():
            return best.values
        old, known = best or _Kept(question, {})
        values = known | self._solved(question, self.members, known)
        both = Question(
            old.algebra, {**old.pays, **question.pays}, {**old.scales, **question.scales}
        )
        others = [other for other in kept if other is not best]
        self.graph.kept["questions"] = (_Kept(both, values), *others[: _MOST_KEPT_QUESTIONS - 1])
        return values

    def _agrees(self, question: Question, kept: _Kept) -> bool:
        (algebra, *mine), (other, *theirs) = question, kept.question
        common = self._member_set & kept.values.keys()
        return algebra is other and all(
            {i: first[i] for i in common & first.keys()}
            == {i: second[i] for i in common & second.keys()}
            for first, second in zip(mine, theirs, strict=True)
        )

    def _solved(
        self, question: Question, wanted: Collection[int], known: Mapping[int, Any]
    ) -> dict[int, Any]:
        algebra, pays, scales = question
        targets, weights = list(self.graph.targets), list(algebra.weights)
        constants = [algebra.zero] * len(targets)
        scaled: dict[tuple[int, int], Sequence[Any]] = {}
        for number, scale in scales.items():
            row = algebra.weights[number]
            if (key := (id(row), id(scale))) not in scaled:
                scaled[key] = [weight * scale for weight in row]
            weights[number] = scaled[key]
        for number in (*self.trapped, *known, *(i for i, scale in scales.items() if scale == 0)):
            targets[number], weights[number] = (), ()
        for given in (pays, known):
            for number, value in given.items():
                constants[number] = value
        is_cut = bool(scales or known or self.traps)
        system = linear.System(targets, weights, constants)
        return _solve(
            system, wanted, self._parts(targets) if is_cut else self._within(self.graph.parts)
        )

    def _parts(self, targets: list[tuple[int, ...]]) -> list[Sequence[int]]:
        """Return the strong parts, with the states that have lost their moves set apart."""
        stopped: list[Sequence[int]] = [(number,) for number in self.members if not targets[number]]
        rest = ([i for i in part if targets[i]] for part in self._within(self.graph.parts))
        return stopped + [part for part in rest if part]

    def arrivals(self, algebra: Algebra, places: Sequence[Sequence[int]]) -> list[Any]:
        """Return the chance to come to each place, where the places are all the ends and traps."""
        if len(places) == 1:
            return [algebra.one]
        if self.is_shared and len(places) <= _MOST_KEPT_QUESTIONS // 2:
            paying = (dict.fromkeys(place, algebra.one) for place in places)
            return [self.from_start(Question(algebra, pays)) for pays in paying]
        # The expected visits to each state obey the transposed system.
        constants = [algebra.zero] * len(self.graph.states)
        for number, chance in self.start.items():
            constants[number] = algebra.lift(chance)
        system = linear.System(self.graph.targets, algebra.weights, constants)
        flows = linear.transposed(system, (i for i in self.members if i not in self.trapped))
        wanted = [number for place in places for number in place]
        parts = self._parts(
            [() if i in self.trapped else row for i, row in enumerate(self.graph.targets)]
        )
        visits = _solve(flows, wanted, parts[::-1])
        return [sum((visits[number] for number in place), algebra.zero) for place in places]

    def shares(self, algebra: Algebra, trap: Sequence[int]) -> list[Any]:
        """Return the long-run share of each of a trap's states, once the game is in it."""
        last = self.graph.kept.get(("shares", trap[0]))
        if last is None or last[0] is not algebra:
            system = linear.System(self.graph.targets, algebra.weights, [])
            last = algebra, linear.stationary(system, trap, algebra.one)
            self.graph.kept["shares", trap[0]] = last
        shares: list[Any] = last[1]
        return shares


def _solve(system: linear.System, wanted: Collection[int], parts: linear.Parts) -> dict[int, Any]:
    try:
        return linear.solve(system, wanted, parts)
    except ZeroDivisionError:
        raise ParameterError(
            "the chain has no solution, so a chance is negative or z is at a pole; check them"
        ) from None
