"""The search for a game's states, and the reading of its moves. Chains and Games share both."""

import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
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

_STATES_BETWEEN_CHECKS = 256
_SECONDS_BETWEEN_WEIGHINGS = 0.02
_BYTES_PER_STATE = 4 * ENTRY_BYTES
_BYTES_PER_MOVE = 16
_ROOM_TO_SOLVE = 1.5  # Times what the states take.
_MOST_KEPT_ROWS = 50_000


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

    def __missing__(self, given: Any) -> int:
        state, count = plain(given), len(self.states)
        number = self.setdefault(state, count)
        if number == count:
            self.states.append(state)
        return number


class Finder:
    """One search. It belongs to one thread, and is thrown away if it is interrupted."""

    def __init__(self, known_states: Iterable[Any] = ()) -> None:
        self.numbers = _Numbers(known_states)
        self.states = self.numbers.states
        self.symbolic: dict[sympy.Expr, None] = {}
        """The chances that hold symbols."""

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
        met, most = list(starts), limits.current().states
        seen, done, moves, scales = set(met), 0, 0, _Scales()
        layers, layer_end = 0, len(met)
        with Progress("finding the states", "states", None, timed=True) as progress:
            while done < len(met) and layers != depth:
                batch = met[done : min(layer_end, done + _STATES_BETWEEN_CHECKS)]
                for number in batch:
                    following = successors(number)
                    moves += len(following)
                    for other in following:
                        if other not in seen:
                            seen.add(other)
                            met.append(other)
                    if len(met) > most:
                        raise TooLargeError(
                            f"there are more than {most:,.0f} states, such as "
                            f"{brief(self.states[met[-1]])}; merge states that are alike, {mend}"
                            "or raise the limit with set_limits(states=...)"
                        )
                done += len(batch)
                if done == layer_end:
                    layers, layer_end = layers + 1, len(met)
                scales.weigh(_BYTES_PER_STATE * len(met) + _BYTES_PER_MOVE * moves, progress, done)
            scales.weigh(0, progress, done, always=True)
        return met

    def moves(self, returned: Any) -> Moves:
        """Read what Distribution takes."""
        states: Any
        given: Iterable[Any]
        if type(returned) is dict:
            states, given = returned, returned.values()
            key: object = _row_key(given)
        elif isinstance(returned, Distribution) and (weighed := weights_of(returned)):
            states, weights, whole = weighed
            key = whole, *weights, None
            if key not in self._rows:
                self._rows[key] = tuple(fmpq(weight, whole) for weight in weights)
        else:
            pairs = list(pairs_of(returned, "the result"))
            states, given = [state for state, _ in pairs], [chance for _, chance in pairs]
            key = _row_key(given)
        try:
            chances = self._rows.get(key)
        except TypeError:
            key = chances = None
        if chances is None:
            chances = self._read_row(states, given)
            if not all(chances):
                states = [state for state, chance in zip(states, chances, strict=True) if chance]
                chances = tuple(filter(None, chances))
            elif key is not None and len(self._rows) < _MOST_KEPT_ROWS:
                self._rows[key] = chances
        try:
            return tuple(map(self.numbers.__getitem__, states)), chances
        except TypeError:  # An array may be one number; a list gets its message.
            return tuple(self.numbers[plain(state)] for state in states), chances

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


def _row_key(chances: Iterable[Any]) -> tuple[object, ...]:
    """Return a key that is quick to hash, and in which True is not 1, nor 0.1 its binary value."""
    return tuple([c.as_integer_ratio() if type(c) is Fraction else (type(c), c) for c in chances])


class _Scales:
    """Weighs the states by the process's growth, since they may hold anything and share it."""

    def __init__(self) -> None:
        self._next, self._counted = 0.0, 0
        self._weighings, self._first = 0, 0

    def weigh(self, least: int, progress: Progress, done: int, *, always: bool = False) -> None:
        now = time.monotonic()
        if now < self._next and not always:
            return
        progress.advance(done - self._counted)
        self._next, self._counted = now + _SECONDS_BETWEEN_WEIGHINGS, done
        self._weighings += 1
        if self._weighings > 1 and not always:  # A short search does not wait for the import.
            import psutil

            used = psutil.Process().memory_info().rss
            self._first = self._first or used
            least = max(least, int(_ROOM_TO_SOLVE * (used - self._first)))
        limits.require(limits.Cost(0, least), "the states")
