"""The Chain class."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import sympy

from exactprob import limits
from exactprob.chain.graph import Graph
from exactprob.distribution import Distribution, trusted
from exactprob.errors import ParameterError, brief
from exactprob.kernels import linear
from exactprob.kernels.components import strong_components
from exactprob.kernels.fractions import Element
from exactprob.limits.progress import Progress
from exactprob.limits.units import STEP
from exactprob.numbers.outcomes import plain, require_function
from exactprob.numbers.reading import Number, read_count, read_number, sign_of
from exactprob.symbolic.fields import Field

_ZERO, _ONE = sympy.S.Zero, sympy.S.One


class Chain:
    """A game that moves from ``start`` by ``step(state)``, until that returns None.

    A state is any hashable value. Otherwise ``step`` returns ``{next state: chance}``, or pairs,
    with chances that are rational numbers or rational functions of symbols. It is called once for
    each state. An answer in symbols holds for all values at which no move's chance becomes 0.

    >>> def lead(score):
    ...     return None if abs(score) == 2 else {score + 1: "p", score - 1: "1 - p"}
    >>> Chain(0, lead).probability(lambda score: score == 2)
    p**2/(2*p**2 - 2*p + 1)
    """

    def __init__(self, start: Any, step: Callable[[Any], Any]) -> None:
        require_function(step, "step")
        self._start, self._step = plain(start), step
        self._graph = Graph(self._start, step)

    def __repr__(self) -> str:
        return f"Chain({brief(self._start)}, {getattr(self._step, '__name__', 'step')})"

    def probability(self, predicate: Callable[[Any], object]) -> sympy.Expr:
        """Return the chance that the game ends, in a state for which ``predicate`` is true."""
        require_function(predicate, "predicate")
        pairs = zip(self._graph.states, self._moves, strict=True)
        return self._total(
            [_ONE if not moves and predicate(state) else _ZERO for state, moves in pairs]
        )

    def outcome(self) -> Distribution:
        """Return the distribution of the state in which the game ends."""
        if self._trapped:
            raise ParameterError(
                f"the game may never end: it cannot from the state {self._a_trap()}; "
                "end it there, or use probability()"
            )
        field, rows = self._rows()
        ends = [number for number, moves in enumerate(self._moves) if not moves]
        arrivals = [field.element(_ONE)] + [field.element(_ZERO)] * (len(rows) - 1)
        visits = _solve(linear.transposed(rows, len(rows)), arrivals, ends)
        return self._distribution(field, ((end, visits[end]) for end in ends))

    def after(self, steps: int) -> Distribution:
        """Return the distribution of the state after so many steps. An ended game stays put."""
        count, graph = read_count(steps, "steps"), self._graph
        explored = graph.explore(count)
        field = Field(graph.chances)
        chances, zero = list(map(field.element, graph.chances)), field.element(_ZERO)
        playing = {0: field.element(_ONE)}
        ended: dict[int, Element] = {}
        with Progress("playing the chain", "steps", min(count, 10**18), timed=True) as progress:
            for done in range(count):
                if done == len(explored) + 1:  # It has a cycle, so it will not stop early.
                    limits.require(limits.Cost(limits.capped(count) * 40 * STEP), "so many steps")
                arrivals: dict[int, list[tuple[Element, Element]]] = {}
                for number, weight in playing.items():
                    if not graph.moves[number]:
                        ended[number] = ended.get(number, zero) + weight
                    for following, chance in graph.moves[number].items():
                        arrivals.setdefault(following, []).append((chances[chance], weight))
                playing = {number: linear.dot(pairs, zero) for number, pairs in arrivals.items()}
                if not playing:
                    break
                linear.require_room(sum(weight.height_bits() for weight in playing.values()))
                progress.advance()
        return self._distribution(field, [*playing.items(), *ended.items()])

    def expected_steps(self) -> sympy.Expr:
        """Return the expected number of steps, which is infinite if the game may never end."""
        return self.expected_total(lambda state: 1)

    def steps_variance(self) -> sympy.Expr:
        """Return the variance of the number of steps; infinite if the game may never end."""
        if self._trapped:
            return sympy.oo
        field, rows = self._rows()
        zero, one = field.element(_ZERO), field.element(_ONE)
        means = _solve(rows, [one if row else zero for row in rows], range(len(rows)))
        # The square of the steps left falls by 2 * (steps left) - 1 with each step.
        falls = [2 * means[number] - 1 if row else zero for number, row in enumerate(rows)]
        return field.expression(_solve(rows, falls, [0])[0] - means[0] * means[0])

    def steps_pgf(self, z: Number) -> sympy.Expr:
        """Return the sum of z**n times the chance that the game ends after exactly n steps."""
        base = read_number(z, "z")
        if (
            not base.free_symbols
            and sign_of(abs(base) - 1, "z") == 1
            and not self._converges(abs(base))
        ):
            raise ParameterError(
                f"the series is not known to converge at z = {brief(z)}; use a z from -1 to 1, "
                "or a symbol"
            )
        return self._total([_ZERO if moves else _ONE for moves in self._moves], base)

    def expected_total(self, reward: Callable[[Any], Number]) -> sympy.Expr:
        """Return the expected sum of ``reward(state)``, earned on each step from that state."""
        require_function(reward, "reward")
        pairs = zip(self._graph.states, self._moves, strict=True)
        rewards = [_read_reward(reward(state), state) if moves else _ZERO for state, moves in pairs]
        endless = {rewards[number] for number in self._trapped} - {_ZERO}
        signs = {sign_of(value, "a reward") for value in endless} - {0}
        if signs - {1} and signs - {-1}:
            raise ParameterError(
                f"the total has no value: the game cannot end from the state {self._a_trap()}, and "
                "the rewards that go on for ever are not known to have one sign; end it there, "
                "or make their symbols positive=True"
            )
        return sympy.oo * signs.pop() if signs else self._total(rewards)

    @cached_property
    def _moves(self) -> list[dict[int, int]]:
        return [self._graph.moves[number] for number in sorted(self._graph.explore())]

    @cached_property
    def _trapped(self) -> set[int]:
        """The states that are no end, and to which the game always comes back."""
        trapped: set[int] = set()
        for part in map(set, strong_components(self._moves)):
            if all(self._moves[number] and part >= self._moves[number].keys() for number in part):
                trapped |= part
        return trapped

    def _a_trap(self) -> str:
        return brief(self._graph.states[min(self._trapped)])

    def _rows(
        self, others: Iterable[sympy.Expr] = (), discount: sympy.Expr = _ONE
    ) -> tuple[Field, list[linear.Row]]:
        """Return the matrix of moves, without those of trapped states."""
        trapped, field = self._trapped, Field({*self._graph.chances, *others, discount})
        chances = [
            field.element(chance) * field.element(discount) for chance in self._graph.chances
        ]
        return field, [
            {} if number in trapped else {other: chances[chance] for other, chance in moves.items()}
            for number, moves in enumerate(self._moves)
        ]

    def _total(self, rewards: list[sympy.Expr], discount: sympy.Expr = _ONE) -> sympy.Expr:
        field, rows = self._rows(rewards, discount)
        elements = {reward: field.element(reward) for reward in set(rewards)}
        return field.expression(_solve(rows, [elements[reward] for reward in rewards], [0])[0])

    def _converges(self, size: sympy.Expr) -> bool:
        field, rows = self._rows(discount=size)
        if all(len(part) == 1 and part[0] not in rows[part[0]] for part in strong_components(rows)):
            return True
        # The powers of a matrix with no negative entry add up just if x = 1 + A x has x > 0.
        with suppress(ParameterError):
            ones = [field.element(_ONE)] * len(rows)
            return not field.generators and all(
                x.numerator > 0 for x in _solve(rows, ones, range(len(rows))).values()
            )
        return False

    def _distribution(self, field: Field, weights: Iterable[tuple[int, Element]]) -> Distribution:
        states = self._graph.states
        return trusted((states[number], field.expression(weight)) for number, weight in weights)


def _solve(
    rows: Sequence[linear.Row], constants: Sequence[Element], wanted: Collection[int]
) -> dict[int, Element]:
    try:
        return linear.solve(rows, constants, wanted)
    except ZeroDivisionError:
        raise ParameterError(
            "the chain has no solution, so a chance is negative or z is at a pole; check them"
        ) from None


def _read_reward(value: Any, state: Any) -> sympy.Expr:
    if type(value) is int or type(value).__name__ == "bool":
        return sympy.Integer(int(value))
    return read_number(value, f"the reward in the state {brief(state)}")
