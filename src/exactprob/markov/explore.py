"""The search for a model's states, and the reading of the moves that the user's function gives."""

import sys
import time
from collections.abc import Callable, Collection, Hashable, Iterable
from fractions import Fraction
from itertools import compress
from typing import Any, TypeAlias

import sympy
from flint import fmpq

from exactprob import limits
from exactprob.arith.outcomes import pairs_of
from exactprob.arith.parse import read_number
from exactprob.display.text import text
from exactprob.distribution.distribution import Distribution
from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.limits import ENTRY_BYTES, require
from exactprob.markov.model import Model
from exactprob.markov.states import Numbers, key_of
from exactprob.progress import Deadline
from exactprob.symbolic.faces import generic, is_rational_in_cases
from exactprob.symbolic.fields import read_settled_chance, require_feasible, total
from exactprob.symbolic.formula import from_fmpq

# Rational numbers stay out of SymPy, which would take longer than all the rest.
Exact: TypeAlias = fmpq | sympy.Expr
_ZERO, _ONE = fmpq(0), fmpq(1)
_SURE = (_ONE,)
_ELSEWHERE = (object(),)  # Stands for states that a Distribution has left out.
_SECONDS_BETWEEN_LOOKS = 0.02
_BYTES_PER_STATE = 4 * ENTRY_BYTES
_BYTES_PER_MOVE = 16
_LARGEST_STATE_BYTES = 2**17  # A few more squarings would take minutes.
_MOST_WEIGHED_PARTS = 8
_ROOM_TO_SOLVE = 1.5  # Times what the states take.
# Rows are known again by their values, or sooner by holding the very same objects. Where rows keep
# differing, plain Fractions are just read.
_MOST_KEPT_ROWS = 500
_MOST_SAME_ROWS = 500


def expression_of(value: Exact) -> sympy.Expr:
    return from_fmpq(value) if isinstance(value, fmpq) else value


def read_amount(value: Any, name: str, *fields: object) -> Exact:
    """Read a reward or a payoff, of which True is 1. The name is filled in only if needed."""
    if type(value) is int:
        return fmpq(value)
    if type(value) is Fraction:
        return fmpq(*map(int, value.as_integer_ratio()))
    if type(value).__name__ in ("bool", "bool_"):
        return fmpq(int(value))
    number = read_number(value, name.format(*map(brief, fields)))
    return fmpq(number.p, number.q) if number.is_Rational else number


class Explorer:
    """One breadth-first search. It belongs to one thread, and is thrown away if interrupted."""

    def __init__(self, starts: Iterable[Any], checks_signs: bool = True) -> None:
        numbers, self._checks_signs = Numbers(), checks_signs
        self.model = Model(numbers.states, numbers)
        self.symbolic: dict[sympy.Expr, None] = {}
        """The chances that hold symbols."""
        self._left_out: dict[int, Collection[Any] | None] = {}
        """By action, the states that had a chance of 0; None if it is not known which."""
        self.numbers_of = numbers.of_each
        self.numbers_of(list(starts))
        self._same_rows: dict[tuple[int, ...], tuple[tuple[Exact, ...], object]] = {}
        self._chances: dict[object, Exact] = {}
        self._rows: dict[object, tuple[Exact, ...]] = {}

    def explore(
        self, visit: Callable[[int, Any], None], mend: str = "", depth: int | None = None
    ) -> Model:
        """Visit each state that is fewer than ``depth`` steps away. ``mend`` is for too many.

        ``visit`` takes a state's number and the state, and appends its actions to the model.
        """
        model, most, clock = self.model, limits.current().states, time.monotonic
        states, targets, layers, layer_end = model.states, model.targets, 0, 0
        note_first_action = model.first_action.append
        with _Budget(model) as budget:
            for number, state in enumerate(states):
                if number == layer_end:
                    if layers == depth:
                        break
                    layers, layer_end = layers + 1, len(states)
                try:
                    visit(number, state)
                except MemoryError:
                    raise _swelling(number) from None
                note_first_action(len(targets))
                if len(states) > most:
                    raise TooLargeError(
                        f"there are more than {most:,.0f} states, such as {brief(states[-1])}; "
                        f"merge states that are alike, {mend}or raise the limit with "
                        "set_limits(states=...)"
                    )
                if clock() > budget.next_look:
                    budget.look(number)
        while len(model.first_action) <= len(states):
            targets.append(())
            model.chances.append(())
            note_first_action(len(targets))
        model.numbers = dict(model.numbers)  # Which numbers no more states.
        return model

    def moves(self, returned: Any) -> tuple[tuple[int, ...], tuple[Exact, ...]]:
        """Read what Distribution takes, as the next states' numbers and their chances."""
        states = returned
        if type(returned) is not dict:
            states, chances = self._read_other(returned)
        elif len(returned) == 1:
            [chance] = returned.values()
            if type(chance) is int and chance == 1:
                return self.numbers_of(returned), _SURE
            states, chances = self._read(returned, (chance,))
        elif known := self._same_rows.get(tuple(map(id, given := returned.values()))):
            chances = known[0]
        elif len(self._rows) >= _MOST_KEPT_ROWS and (sound := _sound_fractions(given)):
            chances = sound
        else:
            states, chances = self._read(returned, tuple(given))
        return self.numbers_of(states), chances

    def is_an_end(self, state: Any, actions: Iterable[int]) -> bool:
        """Tell whether a state whose actions all stay put does so not just by chances of 0."""
        rows = [self._left_out.get(action, ()) for action in actions]
        if any(key_of(other) != key_of(state) for row in rows for other in row or ()):
            return False
        if None in rows:
            raise ParameterError(
                f"the state {brief(state)} stays put, perhaps only because a chance is 0; return "
                "None to end there, or a dict such as {state: 1, other: 0} to stay for ever"
            )
        return True

    def _read_other(self, returned: Any) -> tuple[Collection[Any], tuple[Exact, ...]]:
        if isinstance(returned, Distribution) and (zeros := returned._chances.zeros) != "none":
            self._left_out[len(self.model.targets)] = _ELSEWHERE if zeros == "own" else None
        if isinstance(returned, Distribution) and returned._chances.is_rational:
            least = returned._chances.whole()
            states, weights, whole = (
                least.outcomes,
                tuple(map(int, least.weights)),
                int(least.denominator),
            )
            if (key := (whole, weights)) not in self._rows:
                self._rows[key] = tuple(fmpq(weight, whole) for weight in weights)
            return states, self._rows[key]
        pairs = list(pairs_of(returned, "the result"))
        others, given = [state for state, _ in pairs], tuple([chance for _, chance in pairs])
        if len(self._rows) >= _MOST_KEPT_ROWS and (sound := _sound_fractions(given)):
            return others, sound
        return self._read(others, given)

    def _read(
        self, states: Collection[Any], given: tuple[Any, ...]
    ) -> tuple[Collection[Any], tuple[Exact, ...]]:
        """Return the possible moves. Rows that have been seen are not read again."""
        # Quick to hash, and True is not 1, nor 0.1 its binary value.
        key = tuple([c.as_integer_ratio() if type(c) is Fraction else (type(c), c) for c in given])
        try:
            chances, is_hashable = self._rows.get(key), True
        except TypeError:
            chances, is_hashable = None, False
        if chances is None:
            chances = self._read_row(states, given)
            if not all(chances):
                impossible = [x for x, chance in zip(states, chances, strict=True) if not chance]
                self._left_out[len(self.model.targets)] = impossible
                return list(compress(states, chances)), tuple(filter(None, chances))
            if is_hashable:
                self._rows[key] = chances
        elif len(self._same_rows) < _MOST_SAME_ROWS:
            self._same_rows[tuple(map(id, given))] = chances, given  # Which keeps those ids in use.
        return states, chances

    def _read_row(self, states: Iterable[Any], given: Iterable[Any]) -> tuple[Exact, ...]:
        chances = tuple(map(self._read_chance, given, states))
        whole: Any
        if not self.symbolic or all(type(chance) is fmpq for chance in chances):
            whole = sum(chances)
        else:
            expressions = [generic(expression_of(chance)) for chance in chances]
            whole = total(expressions)
            if whole == 1 and self._checks_signs:
                require_feasible(expressions, "the chances")
        if whole != 1:
            mend = "correct them" if any(chances) else "return None at an end"
            shown = text(sympy.S(expression_of(whole)))
            raise ParameterError(f"the chances add up to {shown}, not 1; {mend}")
        return chances

    def _read_chance(self, given: Any, state: Any) -> Exact:
        if type(given) is Fraction:
            top, bottom = given.as_integer_ratio()
            if type(top) is int and 0 <= top <= bottom:
                return fmpq(top, bottom)
        try:
            return self._chances[type(given), given]
        except (KeyError, TypeError):
            name = f"the chance of {brief(state)}"
        chance = read_settled_chance(given, name)
        if not is_rational_in_cases(chance):
            raise ParameterError(
                f"{name} is {brief(chance)}, not a rational function; work a formula out with "
                "doit(), or use a symbol and put the value into the answer"
            )
        if not chance.is_Rational:
            self.symbolic[chance] = None
        exact = fmpq(chance.p, chance.q) if chance.is_Rational else chance
        if isinstance(given, Hashable):
            self._chances[type(given), given] = exact
        return exact


def _sound_fractions(given: Iterable[Any]) -> tuple[fmpq, ...] | None:
    """Return a row of Fractions if nothing is wrong with it, sooner than it could be looked up."""
    chances, whole = [], _ZERO
    for chance in given:
        if type(chance) is not Fraction:
            return None
        top, bottom = chance.as_integer_ratio()
        if type(top) is not int or type(bottom) is not int or top <= 0:
            return None
        chances.append(exact := fmpq(top, bottom))
        whole += exact
    return tuple(chances) if whole == _ONE else None


def _size_of(state: Any) -> int:
    parts = state.as_integer_ratio() if isinstance(state, Fraction) else state
    inner = parts[:_MOST_WEIGHED_PARTS] if isinstance(parts, tuple) else ()
    return sys.getsizeof(state) + sum(map(_size_of, inner))


def _swelling(done: int) -> TooLargeError:
    return TooLargeError(
        f"the states keep growing, and after {done:,} of them one is too large to work with; "
        "end the game, or cap its numbers"
    )


class _Budget(Deadline):
    """Minds time and memory. States may hold anything and share it, so the process is weighed."""

    def __init__(self, model: Model) -> None:
        super().__init__("finding the states", "states")
        self.next_look, self._model = 0.0, model
        self._actions = self._moves = self._first_size = 0

    def look(self, done: int) -> None:
        self.advance(done - self._done)
        first, last = (_size_of(self._model.states[i]) for i in (0, -1))
        if last > max(_LARGEST_STATE_BYTES, first * 1000):
            raise _swelling(done)
        targets = self._model.targets
        self._actions, self._moves = (
            len(targets),
            self._moves + sum(map(len, targets[self._actions :])),
        )
        memory = _BYTES_PER_STATE * len(self._model.states) + _BYTES_PER_MOVE * self._moves
        if self.next_look:  # A short search does not wait for the import.
            import psutil

            size = psutil.Process().memory_info().rss
            self._first_size = self._first_size or size
            memory = max(memory, int(_ROOM_TO_SOLVE * (size - self._first_size)))
        require("the states", memory=memory)
        self.next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
