"""The chance that a chain ends well, as a Problem."""

import math
import random
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from typing import Any

import sympy
from flint import arb, fmpq

from exactprob import limits
from exactprob.chain import answers, first_steps, showing
from exactprob.chain.course import Course
from exactprob.chain.reach import Algebra, Question
from exactprob.derivation import Step
from exactprob.errors import TooLargeError
from exactprob.kernels.linear import distinct
from exactprob.limits.units import STEP
from exactprob.numbers.balls import Real
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.rounding import round_to_bits
from exactprob.problem import Problem, Solution, Trial
from exactprob.symbolic.names import Names

_SECONDS_PER_MOVE = 8 * STEP


class ChainSolution(Solution):
    def __init__(self, course: Course, predicate: Callable[[Any], object]) -> None:
        self.course, self.predicate = course, predicate

    @cached_property
    def _wins(self) -> list[int]:
        return answers.winning_ends(self.course.to_its_end(), self.predicate)

    @cached_property
    def _value(self) -> sympy.Expr:
        reach = self.course.reach
        return answers.expression(reach, answers.ending_in(reach.algebra(), self._wins))

    def sizes(self) -> tuple[()]:
        return ()

    def expressions(self) -> Iterable[Any]:
        return self.course.reach.symbolic_chances()

    def names(self) -> Names:
        with suppress(TooLargeError):  # Then only the name of the answer is asked for.
            return super().names()
        return Names([])

    def has_digits_beyond_exact(self) -> bool:
        return "reach" in vars(self.course) and self.is_numeric()

    def solve(self, method: str | None) -> Ratio | None:
        return None

    def expression(self, method: str | None) -> sympy.Expr:
        return self._value

    def form(self, form: str | None, names: Names) -> sympy.Expr:
        return self._value

    def enclose(self) -> arb:
        reach = self.course.reach
        return arb(reach.from_start(answers.ending_in(Algebra(reach.graph, None), self._wins)))

    def statement(self) -> str:
        return first_steps.statement(self.course, self.predicate)

    def steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        return first_steps.steps(self.course, self._wins, answer, names)

    def is_win(self, outcome: Any) -> bool:
        return bool(self.predicate(outcome))

    def trial(self, generator: random.Random) -> Trial:
        """Play until an end, or until a trap, from which no end can be reached."""
        reach, wins = self.course.reach, set(self._wins)
        targets = [() if i in reach.trapped else row for i, row in enumerate(reach.graph.targets)]
        chances, starts = reach.graph.chances, tuple(reach.start)
        rows = distinct([chances[number] for number in reach.members])
        lotteries = {key: _tickets(row) for key, row in rows.items()}
        opening = _tickets(list(reach.start.values()))

        def play() -> bool:
            following, tickets = starts, opening
            while True:
                number = following[bisect_right(tickets, generator.randrange(tickets[-1]))]
                if not (following := targets[number]):
                    return number in wins
                tickets = lotteries[id(chances[number])]

        return Trial(play, limits.Cost(_SECONDS_PER_MOVE * (1 + self._expected_moves())))

    def _expected_moves(self) -> float:
        reach = self.course.reach

        def ball() -> arb:
            algebra = Algebra(reach.graph, None)
            return arb(
                reach.from_start(Question(algebra, dict.fromkeys(reach.moving(), algebra.one)))
            )

        mantissa, exponent = round_to_bits(Real(lambda: None, ball), 4)
        return limits.capped(mantissa * sympy.S(2) ** exponent)


def _tickets(chances: Sequence[fmpq]) -> list[int]:
    """Return the running totals of the chances, as whole numbers."""
    unit = math.lcm(*(int(chance.q) for chance in chances))
    return list(accumulate(int((chance * unit).p) for chance in chances))


class ChainProblem(Problem):
    """What :meth:`Chain.problem` returns."""

    methods = ("elimination",)
    forms = ("solved",)

    def __init__(self, course: Course, predicate: Callable[[Any], object]) -> None:
        self._solution = ChainSolution(course, predicate)

    def _quantity(self) -> ChainSolution:
        return self._solution

    def _key(self) -> tuple[Any, ...]:
        course = self._solution.course
        return course.rules.step, frozenset(course.start.items()), self._solution.predicate

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ChainProblem) and self._key() == ChainProblem._key(other)

    def __hash__(self) -> int:
        return hash(self._key()[1])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._solution.course, self._solution.predicate)

    def __repr__(self) -> str:
        name = getattr(self._solution.predicate, "__name__", "predicate")
        return f"{showing.call(self._solution.course)}.problem({name})"
