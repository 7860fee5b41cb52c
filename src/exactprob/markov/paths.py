"""The states that a chain can reach from its start, and the sums over its paths.

Every question about a chain is such a sum, and so a linear system, by first-step analysis.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import filterfalse
from typing import Any, NamedTuple, cast

import sympy
from flint import arb, fmpq

from exactprob.arith.evaluate import enclose
from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.markov import linear
from exactprob.markov.elimination import dot
from exactprob.markov.explore import Exact, expression_of
from exactprob.markov.model import Model
from exactprob.markov.rules import Rules, symbolic_in
from exactprob.markov.states import key_of
from exactprob.symbolic.faces import WHOLE, Face
from exactprob.symbolic.fields import Field

_MOST_KEPT_QUESTIONS = 32


class Algebra:
    """A model's chances as numbers that can be computed with: in a field, or as balls."""

    def __init__(self, model: Model, field: Field | None) -> None:
        self.field = field
        self.zero, self.one = self.lift(fmpq(0)), self.lift(fmpq(1))
        self.weights: Sequence[Sequence[Any]] = model.chances
        if type(self.one) is not fmpq:
            rows = linear.distinct(model.chances)
            lifted = {key: tuple(map(self.lift, row)) for key, row in rows.items()}
            self.weights = list(map(lifted.__getitem__, map(id, model.chances)))

    @staticmethod
    def ball(value: Exact) -> arb:
        if isinstance(value, fmpq):
            return arb(value)
        return arb.nan() if value.free_symbols else enclose(value)  # Only another start meets one.

    def lift(self, value: Exact) -> Any:
        if self.field is None:
            return self.ball(value)
        is_ready = isinstance(value, fmpq) and not self.field.generators
        return value if is_ready else self.field.element(expression_of(value))


class Question(NamedTuple):
    """The sum, over a path, of what each state pays times the scales of the states before it."""

    algebra: Algebra
    pays: Mapping[int, Any]
    """0 where it is missing. In a recurrent class the path stops, and it is paid once."""

    scales: Mapping[int, Any] = {}
    """1 where it is missing."""


class _Kept(NamedTuple):
    question: Question
    values: dict[int, Any]


class Paths:
    """The paths from one start. ``members`` are the states of the model that they meet.

    With ``is_shared``, other starts are likely to be asked, so all answers are worth keeping.
    ``face`` has the values that were put into the rules, which a reward must be given too.
    """

    def __init__(
        self,
        rules: Rules,
        start: Mapping[Any, sympy.Expr],
        *,
        is_shared: bool = False,
        depth: int | None = None,
        halts: Callable[[Any], object] | None = None,
        face: Face = WHOLE,
    ) -> None:
        self.rules, self.given_start, self.is_shared, self.face = rules, start, is_shared, face
        self.model, self.members = rules.explore(list(start), depth, halts)
        self.start: dict[int, Exact] = {
            self.model.numbers[key_of(state)]: fmpq(chance.p, chance.q)
            if chance.is_Rational
            else chance
            for state, chance in start.items()
        }

    @cached_property
    def _member_set(self) -> set[int]:
        return set(self.members)

    def _within(self, sccs: list[Sequence[int]]) -> list[Sequence[int]]:
        if len(self.members) == len(self.model.states):
            return sccs
        inside = (list(filter(self._member_set.__contains__, scc)) for scc in sccs)
        return list(filter(None, inside))

    @cached_property
    def recurrent_classes(self) -> list[Sequence[int]]:
        return self._within(self.model.recurrent_classes)

    @cached_property
    def recurrent(self) -> set[int]:
        return {number for members in self.recurrent_classes for number in members}

    @cached_property
    def absorbing(self) -> list[int]:
        return list(filterfalse(self.model.targets.__getitem__, self.members))

    def moving(self) -> list[int]:
        return list(filter(self.model.targets.__getitem__, self.members))

    def cycles(self) -> list[Sequence[int]]:
        """Return the SCCs in which the game can come back to a state, and yet leave it for good."""
        targets, sccs = self.model.targets, self._within(self.model.sccs)
        cyclic = (scc for scc in sccs if len(scc) > 1 or scc[0] in targets[scc[0]])
        return [scc for scc in cyclic if scc[0] not in self.recurrent]

    def a_recurrent_state(self) -> str:
        nearest = filter(self.recurrent.__contains__, self.model.nearest_first(self.start))
        return brief(self.model.states[next(nearest)])

    def in_order(self) -> list[int]:
        """Return the states that are met: in the user's order, or else nearest first."""
        if self.rules.order is None:
            return self.model.nearest_first(self.start)
        numbers = map(self.model.numbers.get, map(key_of, self.rules.order))
        return [number for number in numbers if number in self._member_set]

    def _symbolic_in_model(self) -> tuple[sympy.Expr, ...]:
        if "symbolic" not in self.model.kept:
            self.model.kept["symbolic"] = symbolic_in(self.model.chances)
        return cast(tuple[sympy.Expr, ...], self.model.kept["symbolic"])

    @cached_property
    def symbolic(self) -> tuple[sympy.Expr, ...]:
        """The chances of the start and the moves that hold symbols; not those of other starts."""
        members = self.members if self._symbolic_in_model() else ()
        return symbolic_in([*map(self.model.chances.__getitem__, members), self.start.values()])

    @cached_property
    def basis(self) -> tuple[sympy.Expr, ...]:
        """The user's own chances, in whose powers an answer is written."""
        return self.symbolic if self.rules.basis is None else self.rules.basis

    def algebra(self, others: Iterable[Exact] = ()) -> Algebra:
        """Return the field of the chances and of some other numbers."""
        given = *others, *self.start.values()
        extra = frozenset(x for x in given if not isinstance(x, fmpq) and not x.is_Rational)
        last = self.model.kept.get("algebra")
        if last is None or last[0] != extra:
            field = Field((), [*self._symbolic_in_model(), *(self.rules.basis or ()), *extra])
            last = self.model.kept["algebra"] = extra, Algebra(self.model, field)
        algebra: Algebra = last[1]
        return algebra

    def expression(self, algebra: Algebra, value: Any) -> sympy.Expr:
        assert algebra.field is not None
        return algebra.field.expression(value, self.basis)

    def answer(self, question: Question) -> sympy.Expr:
        return self.expression(question.algebra, self.from_start(question))

    def from_start(self, question: Question) -> Any:
        return self.mixed(question.algebra, self.sums(question, self.start))

    def mixed(self, algebra: Algebra, values: Mapping[int, Any]) -> Any:
        """Return the mean of the states' values at the start."""
        weights = list(map(algebra.lift, self.start.values()))
        return dot(weights, map(values.__getitem__, self.start), algebra.zero)

    def sums(self, question: Question, wanted: Collection[int]) -> Mapping[int, Any]:
        """Return the answer from each of the wanted states. Any other entry may be another's."""
        if self.is_shared and question.algebra.field is not None:
            try:
                return self._shared(question)
            except TooLargeError:  # One value may fit where all of them do not.
                if len(wanted) == len(self.members):
                    raise
        return self._solved(question, wanted, {})

    def _shared(self, question: Question) -> dict[int, Any]:
        """Use what other starts have found, wherever their question is the same as this one."""
        kept: tuple[_Kept, ...] = self.model.kept.get("questions", ())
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
        self.model.kept["questions"] = (_Kept(both, values), *others[: _MOST_KEPT_QUESTIONS - 1])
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
        targets, weights = list(self.model.targets), list(algebra.weights)
        constants = [algebra.zero] * len(targets)
        scaled: dict[tuple[int, int], Sequence[Any]] = {}
        for number, scale in scales.items():
            row = algebra.weights[number]
            if (key := (id(row), id(scale))) not in scaled:
                scaled[key] = [weight * scale for weight in row]
            weights[number] = scaled[key]
        for number in (*self.recurrent, *known, *(i for i, scale in scales.items() if scale == 0)):
            targets[number], weights[number] = (), ()
        for given in (pays, known):
            for number, value in given.items():
                constants[number] = value
        is_cut = bool(scales or known or self.recurrent_classes)
        system = linear.System(targets, weights, constants)
        return _solve(
            system, wanted, self._sccs(targets) if is_cut else self._within(self.model.sccs)
        )

    def _sccs(self, targets: list[tuple[int, ...]]) -> list[Sequence[int]]:
        """Return the SCCs, with the states that have lost their moves set apart."""
        stopped: list[Sequence[int]] = [(number,) for number in self.members if not targets[number]]
        rest = ([i for i in scc if targets[i]] for scc in self._within(self.model.sccs))
        return stopped + [scc for scc in rest if scc]

    def arrivals(self, algebra: Algebra, places: Sequence[Sequence[int]]) -> list[Any]:
        """Return the chance to come to each place, given all the places where play settles."""
        if len(places) == 1:
            return [algebra.one]
        if self.is_shared and len(places) <= _MOST_KEPT_QUESTIONS // 2:
            paying = (dict.fromkeys(place, algebra.one) for place in places)
            return [self.from_start(Question(algebra, pays)) for pays in paying]
        visits = self.visits(algebra, [number for place in places for number in place])
        return [sum((visits[number] for number in place), algebra.zero) for place in places]

    def visits(self, algebra: Algebra, wanted: Collection[int], z: Any = None) -> dict[int, Any]:
        """Return the expected visits to states, which obey the transposed system.

        Play stops in a recurrent class. With ``z`` it goes on, and a visit at step n counts z**n.
        """
        constants = [algebra.zero] * len(self.model.states)
        for number, chance in self.start.items():
            constants[number] = algebra.lift(chance)
        weights = algebra.weights if z is None else [[z * a for a in x] for x in algebra.weights]
        stopped = self.recurrent if z is None else ()
        system = linear.System(self.model.targets, weights, constants)
        flows = linear.transposed(system, (i for i in self.members if i not in stopped))
        sccs = self._sccs([() if i in stopped else x for i, x in enumerate(self.model.targets)])
        return _solve(flows, wanted, sccs[::-1])

    def shares(self, algebra: Algebra, members: Sequence[int]) -> list[Any]:
        """Return the long-run share of each state of a recurrent class, once the game is in it."""
        last = self.model.kept.get(("shares", members[0]))
        if last is None or last[0] is not algebra:
            system = linear.System(self.model.targets, algebra.weights, [])
            last = algebra, linear.stationary(system, members, algebra.one)
            self.model.kept["shares", members[0]] = last
        shares: list[Any] = last[1]
        return shares


def _solve(
    system: linear.System, wanted: Collection[int], sccs: Sequence[Sequence[int]]
) -> dict[int, Any]:
    try:
        return linear.solve(system, wanted, sccs)
    except ZeroDivisionError:
        raise ParameterError(
            "the chain has no solution, so a chance is negative or z is at a pole; check them"
        ) from None
