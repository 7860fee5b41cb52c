"""When two states are one, and the numbers that they are given."""

from collections.abc import Collection
from enum import Enum
from typing import Any

from exactprob.arith.outcomes import PLAIN_TYPES, handed, plain

_OWN_KEYS = PLAIN_TYPES - {bool}
"""States of these types, and plain tuples of them, are their own keys."""
_MARKED = object()
_flat_marks: dict[tuple[type, ...], object] = {}


def key_of(state: Any) -> Any:
    """Return what a state is known by.

    Python takes True for 1, and a named tuple for any other with the same items. Here they differ,
    while 0.1 + 0.2 is 0.3.
    """
    if type(state) in _OWN_KEYS:
        return state
    if isinstance(state, tuple):
        kinds = type(state), *map(type, state)
        if kinds not in _flat_marks and PLAIN_TYPES.issuperset(kinds[1:]):
            _flat_marks[kinds] = _marks(state)
        if (marks := _flat_marks.get(kinds, _MARKED)) is not _MARKED:
            return state if marks is None else (_MARKED, state, marks)
    state = plain(state)
    return state if (marks := _marks(state)) is None else (_MARKED, state, marks)


def _marks(state: Any) -> object:
    kind = type(state)
    if not isinstance(state, tuple):
        return kind if kind is bool or isinstance(state, Enum) else None
    inner = tuple(map(_marks, state))
    return None if kind is tuple and not any(inner) else (kind, inner)


class Numbering:
    """Gives each new state the next number."""

    def __init__(self) -> None:
        self.states: list[Any] = []
        self.numbers: dict[Any, int] = {}

    def of_key(self, key: Any) -> int:
        """Take a state that is its own key."""
        if (number := self.numbers.setdefault(key, len(self.states))) == len(self.states):
            self.states.append(key)
        return number

    def of_any(self, state: Any) -> int:
        if (number := self.numbers.setdefault(key_of(state), len(self.states))) == len(self.states):
            self.states.append(handed(state))
        return number

    def of_each(self, states: Collection[Any]) -> tuple[int, ...]:
        """Most of a search is spent here, so states that are their own keys call nothing more."""
        found, met, numbers = [], self.states, self.numbers
        for state in states:
            if type(state) is tuple:
                for part in state:
                    if type(part) is not int and type(part) not in _OWN_KEYS:
                        return tuple(map(self.of_any, states))
            elif type(state) is not int and type(state) not in _OWN_KEYS:
                return tuple(map(self.of_any, states))
            size = len(met)
            if (number := numbers.setdefault(state, size)) == size:
                met.append(state)
            found.append(number)
        return tuple(found)
