"""The search for a game's states, and the reading of its moves. Chains and Games share both."""

import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from itertools import compress
from typing import Any, TypeAlias

import sympy
from flint import fmpq

from exactprob import limits
from exactprob.distribution import Distribution, weights_of
from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.limits.progress import Progress
from exactprob.limits.units import ENTRY_BYTES
from exactprob.numbers.outcomes import pairs_of, plain
from exactprob.numbers.reading import read_number
from exactprob.numbers.writing import from_fmpq
from exactprob.rendering.text import text
from exactprob.symbolic.feasibility import require_feasible
from exactprob.symbolic.fields import is_rational_function, read_settled_chance, total

# Rational numbers stay out of SymPy, which would take longer than all the rest.
Exact: TypeAlias = fmpq | sympy.Expr
Moves: TypeAlias = tuple[tuple[int, ...], tuple[Exact, ...]]
"""The numbers of the next states, which may repeat, and their chances, none of them 0."""

_ZERO, _ONE = fmpq(0), fmpq(1)
_SURE = (_ONE,)
_PLAIN = frozenset({int, str, bool, type(None)})
_SECONDS_BETWEEN_LOOKS = 0.02
_BYTES_PER_STATE = 4 * ENTRY_BYTES
_BYTES_PER_MOVE = 16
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


class _Numbers(dict[Any, int]):
    """Gives each new state the next number."""

    def __init__(self, states: Iterable[Any]) -> None:
        self.states = list(states)
        super().__init__(zip(self.states, range(len(self.states)), strict=True))

    def __missing__(self, state: Any) -> int:
        kind = type(state)
        if kind not in _PLAIN and not (kind is tuple and _PLAIN.issuperset(map(type, state))):
            state = plain(state)
            if state in self:
                return self[state]
        number = self[state] = len(self.states)
        self.states.append(state)
        return number


class Finder:
    """One search. It belongs to one thread, and is thrown away if it is interrupted."""

    def __init__(self, known_states: Iterable[Any] = ()) -> None:
        self.numbers = _Numbers(known_states)
        self.states = self.numbers.states
        self.symbolic: dict[sympy.Expr, None] = {}
        """The chances that hold symbols."""

        self._number_of = self.numbers.__getitem__
        self._same_rows: dict[tuple[int, ...], tuple[tuple[Exact, ...], object]] = {}
        self._chances: dict[object, Exact] = {}
        self._rows: dict[object, tuple[Exact, ...]] = {}

    def search(
        self,
        starts: Iterable[int],
        successors: Callable[[int], Sequence[int]],
        mend: str,
        depth: int | None = None,
    ) -> list[int]:
        """Return the states met in so many steps, nearest first. ``mend`` is for too many."""
        met, most, clock = list(starts), limits.current().states, time.monotonic
        seen, moves, layers, layer_end = set(met), 0, 0, 0
        with _Watch() as watch:
            for done, number in enumerate(met):
                if done == layer_end:
                    if layers == depth:
                        break
                    layers, layer_end = layers + 1, len(met)
                for other in successors(number):
                    moves += 1
                    if other not in seen:
                        seen.add(other)
                        met.append(other)
                if len(met) > most:
                    raise _too_many(self.states[met[-1]], mend)
                if clock() > watch.next_look:
                    watch.look(done, _BYTES_PER_STATE * len(met) + _BYTES_PER_MOVE * moves)
        return met

    def visit_all(self, visit: Callable[[int, Any], int]) -> None:
        """Visit each state in the order of its number. ``visit`` returns its count of moves."""
        states, most, clock, moves = self.states, limits.current().states, time.monotonic, 0
        with _Watch() as watch:
            for number, state in enumerate(states):
                moves += visit(number, state)
                if len(states) > most:
                    raise _too_many(states[-1], "")
                if clock() > watch.next_look:
                    watch.look(number, _BYTES_PER_STATE * len(states) + _BYTES_PER_MOVE * moves)

    def moves(self, returned: Any) -> Moves:
        """Read what Distribution takes."""
        states = returned
        if type(returned) is not dict:
            states, chances = self._read_other(returned)
        elif len(returned) == 1:
            [(state, chance)] = returned.items()
            if type(chance) is int and chance == 1:
                return (self._number_of(state),), _SURE
            states, chances = self._read(returned, (chance,))
        elif known := self._same_rows.get(tuple(map(id, given := returned.values()))):
            chances = known[0]
        elif len(self._rows) >= _MOST_KEPT_ROWS and (sound := _sound_fractions(given)):
            chances = sound
        else:
            states, chances = self._read(returned, tuple(given))
        try:
            return tuple(map(self._number_of, states)), chances
        except TypeError:  # An array may be one number; a list gets its message.
            return tuple(self.numbers[plain(state)] for state in states), chances

    def _read_other(self, returned: Any) -> tuple[Iterable[Any], tuple[Exact, ...]]:
        if isinstance(returned, Distribution) and (weighed := weights_of(returned)):
            states, weights, whole = weighed
            if (key := (whole, weights)) not in self._rows:
                self._rows[key] = tuple(fmpq(weight, whole) for weight in weights)
            return states, self._rows[key]
        pairs = list(pairs_of(returned, "the result"))
        others, given = [state for state, _ in pairs], tuple([chance for _, chance in pairs])
        if len(self._rows) >= _MOST_KEPT_ROWS and (sound := _sound_fractions(given)):
            return others, sound
        return self._read(others, given)

    def _read(
        self, states: Iterable[Any], given: tuple[Any, ...]
    ) -> tuple[Iterable[Any], tuple[Exact, ...]]:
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
            expressions = list(map(expression_of, chances))
            whole = total(expressions)
            if whole == 1:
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
        if not is_rational_function(chance):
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


def _too_many(example: Any, mend: str) -> TooLargeError:
    return TooLargeError(
        f"there are more than {limits.current().states:,.0f} states, such as {brief(example)}; "
        f"merge states that are alike, {mend}or raise the limit with set_limits(states=...)"
    )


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


class _Watch(Progress):
    """Minds time and memory. States may hold anything and share it, so the process is weighed."""

    def __init__(self) -> None:
        super().__init__("finding the states", "states", None, timed=True)
        self.next_look, self._counted = 0.0, 0
        self._first_size: int | None = None

    def __enter__(self) -> "_Watch":
        return self

    def look(self, done: int, least_bytes: int) -> None:
        self.advance(done - self._counted)
        if self.next_look:  # A short search does not wait for the import.
            import psutil

            size = psutil.Process().memory_info().rss
            self._first_size = self._first_size or size
            least_bytes = max(least_bytes, int(_ROOM_TO_SOLVE * (size - self._first_size)))
        limits.require(limits.Cost(0, least_bytes), "the states")
        self.next_look, self._counted = time.monotonic() + _SECONDS_BETWEEN_LOOKS, done
