"""The states and moves of a game, found from its step function as they are needed."""

import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy

from exactprob import limits
from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.limits.progress import Progress
from exactprob.numbers.outcomes import pairs_of, plain
from exactprob.rendering.text import text
from exactprob.symbolic.fields import is_rational_function, read_settled_chance, total

_IMPOSSIBLE = 0
_BYTES_PER_STATE = 600
_BYTES_PER_MOVE = 150


class Graph:
    """States are numbered from 0, the start. Each distinct chance is read and numbered once."""

    def __init__(self, start: Any, step: Callable[[Any], Any]) -> None:
        self._step = step
        self.states = [start]
        self.chances: list[sympy.Expr] = [sympy.S.Zero]
        self.moves: dict[int, dict[int, int]] = {}
        """For each explored state, {next state: chance}; empty at an end."""

        self._state_numbers = {start: 0}
        self._chance_numbers: dict[object, int] = {}
        self._whole_rows: set[tuple[int, ...]] = set()

    def explore(self, steps: int | None = None) -> list[int]:
        """Find the moves of all states, or of those met before so many steps, and return them."""
        most, seen, memory = limits.current().states, {0}, 0
        explored, layer, depth = [], [0], 0
        with Progress("finding the chain's states", "states", None, timed=True) as progress:
            while layer and (steps is None or depth < steps):
                following = []
                for number in layer:
                    moves = self._moves_of(number)
                    new = [other for other in moves if other not in seen]
                    seen.update(new)
                    following += new
                    if len(seen) > most:
                        raise TooLargeError(
                            f"the chain has more than {most:,.0f} states, such as "
                            f"{brief(self.states[new[-1]])}, and may be endless; merge states that "
                            "are alike, use after(steps), or raise the limit with "
                            "set_limits(states=...)"
                        )
                    memory += (
                        _BYTES_PER_STATE
                        + sys.getsizeof(self.states[number])
                        + _BYTES_PER_MOVE * len(moves)
                    )
                    limits.require(limits.Cost(0, memory), "the chain's states")
                    progress.advance()
                explored += layer
                layer, depth = following, depth + 1
        return explored

    def _moves_of(self, number: int) -> dict[int, int]:
        if number not in self.moves:
            state = self.states[number]
            returned = self._step(state)
            try:
                self.moves[number] = {} if returned is None else self._read_moves(returned)
            except ParameterError as error:
                raise ParameterError(
                    f"in the step from the state {brief(state)}, {error}"
                ) from None
        return self.moves[number]

    def _read_moves(self, returned: Any) -> dict[int, int]:
        moves: dict[int, int] = {}
        row, previous, chance = [], self, _IMPOSSIBLE
        for state, given in pairs_of(returned, "the result"):
            if given is not previous:
                previous, chance = given, self._chance_number(given, state)
            if chance == _IMPOSSIBLE:
                continue
            row.append(chance)
            number = self._state_number(state)
            if number in moves:
                both = total([self.chances[moves[number]], self.chances[chance]])
                moves[number] = self._chance_number(both, state)
            else:
                moves[number] = chance
        if (key := tuple(row)) not in self._whole_rows:
            whole = total([sympy.S.Zero, *(self.chances[chance] for chance in row)])
            if whole != 1:
                mend = "correct them" if row else "return None at an end"
                raise ParameterError(f"the chances add up to {text(whole)}, not 1; {mend}")
            self._whole_rows.add(key)
        if _IMPOSSIBLE in moves.values():
            raise ParameterError("two chances of one move cancel, so one is negative")
        return moves

    def _state_number(self, state: Any) -> int:
        try:
            return self._state_numbers[state]
        except (KeyError, TypeError):
            state = plain(state)
        number = self._state_numbers.setdefault(state, len(self.states))
        if number == len(self.states):
            self.states.append(state)
        return number

    def _chance_number(self, given: Any, state: Any) -> int:
        is_fraction = type(given) is Fraction or isinstance(given, sympy.Rational)
        key = (given.numerator, given.denominator) if is_fraction else (type(given), given)
        try:
            return self._chance_numbers[key]
        except (KeyError, TypeError):
            name = f"the chance of {brief(state)}"
        chance = read_settled_chance(given, name)
        if not is_rational_function(chance):
            raise ParameterError(
                f"{name} is {brief(chance)}, not a rational function; work a formula out with "
                "doit(), or use a symbol and put the value into the answer"
            )
        self._chance_numbers[key] = _IMPOSSIBLE if chance == 0 else len(self.chances)
        self.chances.append(chance)
        return self._chance_numbers[key]
