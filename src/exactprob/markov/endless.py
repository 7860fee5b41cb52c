"""A proof by induction that the states never end, so that a search need not fill the memory.

Say that a state has come from an earlier one by a shift d. The rules are then run once on
state + t d, for every whole t >= 0 at once. If they lead to state + (t + 1) d, there is no end.
A comparison that depends on t gives the proof up, as does all but sums, multiples and remainders.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import combinations, islice, pairwise
from typing import Any, TypeAlias

from exactprob.markov.model import Model

Rows: TypeAlias = Callable[[Any], Iterable[Any]]
"""The user's rows of next states and chances in a state."""
_LONGEST_ROUND = 12
_MOST_SEARCHED = 20_000  # States, for the way to the last one.


class _Ray:
    """The number base + slope * t. Hashing is counted, as a look-up would miss what it equals."""

    def __init__(self, base: int, slope: int, hashed: list[None]) -> None:
        self.base, self.slope, self._hashed = base, slope, hashed

    def __add__(self, other: Any) -> "_Ray":
        base, slope = _terms(other)
        return _Ray(self.base + base, self.slope + slope, self._hashed)

    def __mul__(self, other: Any) -> "_Ray":
        return _Ray(self.base * operator.index(other), self.slope * other, self._hashed)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "_Ray":
        return self * -1

    def __sub__(self, other: Any) -> "_Ray":
        return self.__add__(-other)

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __mod__(self, other: int) -> int:
        if self.slope % operator.index(other):
            raise TypeError
        return self.base % other

    def __abs__(self) -> "_Ray":
        return -self if self < 0 else self

    def _sign(self) -> int:
        if self.slope and self.base * self.slope <= 0:
            raise TypeError
        return self.base

    def __bool__(self) -> bool:
        return self._sign() != 0

    def __eq__(self, other: object) -> bool:
        return not (other is None or type(other) in (str, tuple) or self - other)

    def __lt__(self, other: Any) -> bool:
        return self.__sub__(other)._sign() < 0

    def __gt__(self, other: Any) -> bool:
        return self.__sub__(other)._sign() > 0

    def __le__(self, other: Any) -> bool:
        return not self > other

    def __ge__(self, other: Any) -> bool:
        return not self < other

    def __hash__(self) -> int:
        self._hashed.append(None)
        return hash((self.base, self.slope))

    def __repr__(self) -> str:
        raise TypeError


def endless_run(model: Model, rows: Rows, is_possible: Callable[[Any], object]) -> list[Any]:
    """Return two states that start a run with no end, or none if that is not proved.

    ``is_possible`` tells a chance that is not 0.
    """
    way = list(map(model.states.__getitem__, islice(_way_back(model), _LONGEST_ROUND + 1)))
    for last, first in combinations(range(len(way)), 2):
        with suppress(Exception):  # The rules are run on a stand-in, which may fail in any way.
            if _repeats(way[last : first + 1][::-1], rows, is_possible):
                return [way[first], way[last]]
    return []


def _way_back(model: Model) -> Iterator[int]:
    """Yield the last state, one that leads to it, and so on."""
    first, targets, state = model.first_action, model.targets, len(model.states) - 1
    yield state
    for source in reversed(range(len(first) - 1)[-_MOST_SEARCHED:]):
        if source < state and any(state in targets[a] for a in model.actions(source)):
            yield (state := source)


def _repeats(way: list[Any], rows: Rows, is_possible: Callable[[Any], object]) -> bool:
    """Tell whether play can take this way however often it has been shifted by its own length."""
    first, last, hashed = _parts(way[0]), _parts(way[-1]), list[None]()
    slopes = [0 if a == b else operator.index(b - a) for a, b in zip(first, last, strict=True)]

    def shifted(state: Any) -> Any:
        pairs = zip(_parts(state), slopes, strict=True)
        parts = tuple(_Ray(operator.index(x), slope, hashed) if slope else x for x, slope in pairs)
        return parts if type(state) is tuple else parts[0]

    for state, following in pairwise(way):
        hashed.clear()
        given = list(rows(shifted(state)))
        keys = (part for row in given if type(row) is dict for key in row for part in _parts(key))
        if len(hashed) != sum(type(part) is _Ray for part in keys):
            return False
        moves = (pair for row in given for pair in (row.items() if type(row) is dict else row))
        wanted = _form(shifted(following))
        if not any(_form(other) == wanted and is_possible(chance) for other, chance in moves):
            return False
    return any(slopes)


def _parts(state: Any) -> tuple[Any, ...]:
    return state if type(state) is tuple else (state,)


def _terms(number: Any) -> tuple[int, int]:
    return (number.base, number.slope) if type(number) is _Ray else (operator.index(number), 0)


def _form(state: Any) -> object:
    return type(state), [(type(x), _terms(x) if type(x) is _Ray else x) for x in _parts(state)]
