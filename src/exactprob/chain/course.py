"""A chain without its public face: rules, and where play starts."""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import sympy
from flint import fmpq

from exactprob.chain import answers
from exactprob.chain.finding import Exact
from exactprob.chain.graph import Rules
from exactprob.chain.reach import Reach
from exactprob.distribution import Distribution
from exactprob.errors import ParameterError, brief
from exactprob.numbers.outcomes import plain
from exactprob.symbolic.fields import is_rational_function

_PACKAGE = str(Path(__file__).parents[1])


@dataclass(eq=False)
class Course:
    rules: Rules
    start: dict[Any, sympy.Expr]
    is_shared: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.rules, self.start, self.is_shared)

    def explore(
        self, depth: int | None = None, halts: Callable[[Any], object] | None = None
    ) -> Reach:
        graph, members = self.rules.explore(list(self.start), depth, halts)
        start: dict[int, Exact] = {
            graph.numbers[state]: fmpq(chance.p, chance.q) if chance.is_Rational else chance
            for state, chance in self.start.items()
        }
        is_whole = graph.unexplored.isdisjoint(members)
        return Reach(self.rules, graph, members, start, self.is_shared and is_whole)

    @cached_property
    def reach(self) -> Reach:
        return self.explore()

    def to_its_end(self) -> Reach:
        """Return the reach, for a question whose answer depends on what counts as an end."""
        reach = self.reach
        stuck = next((trap[0] for trap in reach.traps if len(trap) == 1), None)
        if stuck is not None and self.rules.warns:
            warn(
                f"the state {brief(reach.graph.states[stuck])} stays put, which counts as playing "
                "on for ever; if it is meant as an end, return None for it"
            )
        if self.rules.order is not None and not reach.ends:
            warn(
                "the chain never ends, since it comes to no row that stays put; for the chance to "
                "come to a state use ever(), and for its share of the time long_run()"
            )
        return reach

    def states(self) -> tuple[Any, ...]:
        reach = self.reach
        if self.rules.order is not None:
            met = {reach.graph.states[number] for number in reach.members}
            return tuple(state for state in self.rules.order if state in met)
        nearest_first = self.explore(depth=len(reach.members))
        return tuple(nearest_first.graph.states[number] for number in nearest_first.members)


def warn(message: str) -> None:
    """Warn at the user's own line."""
    frame, level = sys._getframe(), 1  # noqa: SLF001
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def read_start(start: Any, rules: Rules) -> dict[Any, sympy.Expr]:
    """Read a state, or a Distribution over states."""
    if isinstance(start, list | dict):
        raise ParameterError(
            f"start is {brief(start)}; give one state, or Distribution({{state: chance}}) to start "
            "at random"
        )
    chances = dict(start) if isinstance(start, Distribution) else {plain(start): sympy.S.One}
    for state, chance in chances.items():
        if rules.order is not None and state not in rules.order:
            raise ParameterError(
                f"start is {brief(state)}, which is not among the states {brief(rules.order)}"
            )
        if not is_rational_function(chance):
            raise ParameterError(
                f"the chance to start in {brief(state)} is {brief(chance)}, not a rational "
                "function; use a symbol and put the value into the answer"
            )
    return chances


class Conditioned:
    """The step function of a chain on the condition that it ends well (Doob's h-transform).

    With h the chance to end so, Bayes' rule gives a move from s to t its chance times h(t) / h(s).
    """

    def __init__(self, rules: Rules, predicate: Callable[[Any], object]) -> None:
        self._rules, self._predicate = rules, predicate
        self._last: tuple[Reach, Any, Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._rules, self._predicate)

    def _chances(self, course: Course) -> tuple[Reach, Any, Any]:
        reach = course.reach
        question = answers.ending_in(reach.algebra(), answers.winning_ends(reach, self._predicate))
        found = self._last = reach, question.algebra, reach.sums(question, reach.members)
        return found

    def course(self, course: Course) -> Course:
        """Return the conditioned chain that goes with a plain one."""
        reach, algebra, values = self._chances(course)
        whole = reach.mixed(algebra, values)
        if not whole:
            raise ParameterError("the game cannot end in such a state; widen the condition")
        start = {
            reach.graph.states[number]: algebra.expression(
                algebra.lift(chance) * values[number] / whole
            )
            for number, chance in reach.start.items()
            if values[number]
        }
        basis = reach.graph.symbolic if self._rules.basis is None else self._rules.basis
        return Course(Rules(self, False, self._rules.order, basis), start)

    def __call__(self, state: Any) -> Any:
        last = self._last
        if last is None or last[0].graph.numbers.get(state) not in last[2]:
            last = self._chances(Course(self._rules, {state: sympy.S.One}, is_shared=True))
        reach, algebra, values = last
        graph = reach.graph
        number = graph.numbers[state]
        if not values[number]:
            raise ParameterError(
                f"the game cannot end as given from the state {brief(state)}; start elsewhere"
            )
        return [
            (graph.states[other], algebra.expression(chance * values[other] / values[number]))
            for other, chance in zip(graph.targets[number], algebra.weights[number], strict=True)
        ] or None
