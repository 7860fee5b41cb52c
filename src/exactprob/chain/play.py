"""Best play in one game: its exact values, their enclosures, and the actions that get them."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

import sympy
from flint import arb

from exactprob.chain.choices import Choices, Found
from exactprob.errors import ParameterError, brief
from exactprob.kernels import best_balls, best_play
from exactprob.kernels.arenas import NoValueError
from exactprob.kernels.elimination import dot
from exactprob.numbers.balls import precision, working_bits
from exactprob.numbers.outcomes import plain
from exactprob.numbers.writing import from_fmpq
from exactprob.quantity import Quantity

# Past this many states the best action is looked for in balls first, where the game has cycles.
_MOST_STATES_AT_ONCE = 5000
_DECIDING_BITS = 96


class Play(Quantity):
    def __init__(self, choices: Choices) -> None:
        self.choices = choices
        self._enclosed: tuple[int, list[arb]] = 0, []

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.choices,)

    @cached_property
    def found(self) -> Found:
        return self.choices.explore()

    @cached_property
    def _exact(self) -> best_play.Values:
        try:
            return best_play.solve(self.found.arena)
        except NoValueError as error:
            number, cause = error.args
            raise ParameterError(
                f"the state {brief(self.found.states[number])} has no value, since {cause}; "
                "make the game end, as with a chance to stop on each move"
            ) from None

    def is_explored(self) -> bool:
        return "found" in vars(self)

    def is_solved(self) -> bool:
        return "_exact" in vars(self)

    def _balls(self) -> list[arb]:
        bits, balls = self._enclosed
        if bits < working_bits():
            balls = best_balls.enclose(self.found.arena)
            self._enclosed = working_bits(), balls
        return balls

    def expressions(self) -> Iterable[Any]:
        return ()

    def value(self, number: int = 0) -> sympy.Expr:
        sign = self._exact.infinite.get(number)
        return sign * sympy.oo if sign else from_fmpq(self._exact.finite[number])

    def ball(self) -> arb:
        return self._balls()[0]

    def number_of(self, state: Any) -> int:
        number = self.found.numbers.get(plain(state))
        if number is None:
            raise ParameterError(
                f"the state {brief(state)} cannot be reached from the start; check it, or make a "
                "Game that starts there"
            )
        return number

    def totals(self, number: int) -> list[sympy.Expr]:
        """Return what each action is worth, if best play follows it."""
        finite, infinite, _ = self._exact
        totals = []
        for reward, targets, chances in self.found.arena.options[number]:
            targets = targets or (number,)
            sign = next((infinite[other] for other in targets if other in infinite), 0)
            total = dot(chances or [1], map(finite.__getitem__, targets), reward)
            totals.append(sign * sympy.oo if sign else from_fmpq(total))
        return totals

    def best(self, number: int) -> list[int]:
        """Return the places of the actions that keep the value, with one that collects it first."""
        options = self.found.arena.options[number]
        if len(options) < 2:
            return list(range(len(options)))
        if (plain_best := self._plainly_best(number)) is not None:
            return [
                plain_best,
                *(
                    place
                    for place, option in enumerate(options)
                    if not option[1] and place != plain_best
                ),
            ]
        value, forced = self.value(number), self._exact.forced.get(number)
        tied = [place for place, total in enumerate(self.totals(number)) if total == value]
        return sorted(tied, key=lambda place: (place != forced, not options[place][1]))

    def _plainly_best(self, number: int) -> int | None:
        """Return the one best action of a large game, if enclosures show it."""
        arena = self.found.arena
        is_small = len(arena.options) <= _MOST_STATES_AT_ONCE or len(arena.parts) == len(
            arena.options
        )
        if is_small or self.is_solved():
            return None
        with suppress(best_balls.UndecidedError), precision(self._enclosed[0] or _DECIDING_BITS):
            totals = [
                arena.signs[number] * x for x in best_balls.totals(arena, number, self._balls())
            ]
            for place, total in enumerate(totals):
                if sum(total > other for other in totals) == len(totals) - 1:
                    return place
        return None

    def step(self, state: Any) -> Any:
        """The step function of the chain that one best strategy plays."""
        number, (states, _, _, arena) = self.number_of(state), self.found
        if number in arena.payoffs:
            return None
        _, targets, chances = arena.options[number][self.best(number)[0]]
        moves = zip(map(states.__getitem__, targets), map(from_fmpq, chances), strict=True)
        return list(moves) or {state: 1}
