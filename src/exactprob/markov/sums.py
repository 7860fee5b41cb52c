"""A chain's questions that have one number for an answer: exactly, or to so many digits."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from operator import mul
from typing import Any

import sympy
from flint import arb, fmpq

from exactprob.arith.evaluate import exact_value
from exactprob.arith.parse import require_numbers
from exactprob.arith.real import Ratio, Real, working_bits
from exactprob.limits import ENTRY_BYTES, STEP, require
from exactprob.markov import best_play
from exactprob.markov.explore import expression_of
from exactprob.markov.linear import distinct
from exactprob.markov.model import Model
from exactprob.markov.paths import Algebra, Paths, Question
from exactprob.progress import Deadline, as_one_job
from exactprob.symbolic.formula import decimal_float

_SECONDS_PER_STATE = 10 * STEP  # At the least, for a fraction.
_BITS_AT_ONCE = 100_000


@dataclass
class Sum:
    """The expected sum of what the states on a path pay, up to an end or the first of ``stops``.

    A recurrent class stops it too. A pay may be a ball, if only balls are asked for.
    """

    paths: Paths
    pays: Mapping[int, Any]
    stops: Collection[int] = ()

    def answer(self, digits: int | None = None) -> sympy.Expr:
        if digits is not None:
            amounts = [x for x in self._amounts.values() if not isinstance(x, fmpq)]
            require_numbers("digits", amounts)
            return as_one_job(lambda: decimal_float(Real(self._ratio, self.ball), digits))
        return self.paths.answer(self.question(self.paths.algebra(self._amounts.values())))

    def question(self, algebra: Algebra) -> Question:
        every = map(self._lifted(algebra).__getitem__, map(id, self.pays.values()))
        pays = dict(zip(self.pays, every, strict=True))
        return Question(algebra, pays, dict.fromkeys(self.stops, algebra.zero))

    def ball(self) -> arb:
        start = self.paths.start
        ball_of = self.balls(list(start))
        return sum((Algebra.ball(chance) * ball_of(i) for i, chance in start.items()), arb(0))

    def balls(self, wanted: Sequence[int]) -> Callable[[int], arb]:
        """Return the function from each of the wanted states to an enclosure."""
        model = self.paths.model
        if model.runs_forward and len(self.paths.members) == len(model.states):
            return self._backwards().__getitem__
        if self._floats is not None and (ball_of := best_play.refined(*self._floats, wanted)):
            return ball_of
        return self.paths.sums(self.question(Algebra(model, None)), wanted).__getitem__

    def _backwards(self) -> list[arb]:
        """Solve a race from its last state to its first, three times as fast as SCC by SCC."""
        model, stops = self.paths.model, self.stops
        size, algebra = len(model.states), Algebra(model, None)
        require("the digits", memory=size * (ENTRY_BYTES + working_bits() / 8))
        values, lifted = [algebra.zero] * size, self._lifted(algebra)
        for number, pay in self.pays.items():
            values[number] = lifted[id(pay)]
        rows = zip(
            reversed(range(size)), reversed(model.targets), reversed(algebra.weights), strict=True
        )
        count = _BITS_AT_ONCE // working_bits() + 1
        with Deadline("solving the chain", "states", size) as deadline:
            for done in range(0, size, count):
                for number, row, weights in islice(rows, count):
                    if number in stops:
                        continue
                    if len(row) == 2:
                        values[number] += weights[0] * values[row[0]] + weights[1] * values[row[1]]
                    elif row:
                        values[number] = sum(
                            map(mul, weights, map(values.__getitem__, row)), values[number]
                        )
                deadline.advance(min(count, size - done))
        return values

    def _lifted(self, algebra: Algebra) -> dict[int, Any]:
        """Return the pays in an algebra, by their ids."""
        return {
            key: x if isinstance(x, arb) else algebra.lift(x) for key, x in self._amounts.items()
        }

    def _ratio(self) -> Ratio | None:
        require("the fraction", _SECONDS_PER_STATE * len(self.paths.members))
        return exact_value(expression_of(self.answer()))

    @cached_property
    def _amounts(self) -> dict[int, Any]:
        return distinct(list(self.pays.values()))

    @cached_property
    def _floats(self) -> "best_play.Floats | None":
        """The same sum as a game with no choice, solved in floats if that pays."""
        paths, model = self.paths, self.paths.model
        if not model.may_have_many_cycles() or set(map(type, self._amounts.values())) != {fmpq}:
            return None
        size = len(model.states)
        targets: list[tuple[int, ...]] = [()] * size
        chances: list[tuple[Any, ...]] = [()] * size
        rewards, stops = [fmpq(0)] * size, {*self.stops, *paths.recurrent}
        for number in paths.members:
            if number not in stops:
                targets[number], chances[number] = model.targets[number], model.chances[number]
        for number, pay in self.pays.items():
            rewards[number] = pay
        known = model.states, model.numbers, model.first_action
        arrays = best_play.in_arrays(Model(*known, targets, chances, rewards, [1] * size))
        return best_play.in_floats(arrays)


def winning(paths: Paths, predicate: Callable[[Any], object]) -> Sum:
    """Return the chance to end in a state for which ``predicate`` is true."""
    wins = (number for number in paths.absorbing if predicate(paths.model.states[number]))
    return Sum(paths, dict.fromkeys(wins, fmpq(1)))
