"""Tells that the states never end, so that a search need not fill the memory to find out.

Say that a state has come from an earlier one by a shift d. If state + t d leads to
state + (t + 1) d for every whole t >= 0, there is no end.

Rules that are plain arithmetic are run once for every t, which is a proof by induction. Others are
tried at many t. That could miss an end such as ``n == 10**6``, so it is not done for rules that
read a large number.
"""

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, combinations, islice, pairwise
from typing import Any, NamedTuple

from exactprob.arith.outcomes import pairs_of
from exactprob.markov.model import Model
from exactprob.markov.purity import fingerprint
from exactprob.markov.watch import reads_a_number_from
from exactprob.progress import Deadline

_LONGEST_ROUND = 12
_MOST_SEARCHED = 20_000  # States, for the way to the last one.
_MOST_SUMS = 2000
_LARGE = 10_000
_FAR = range(2**22, 0, -(2**13 - 1))


class Source(NamedTuple):
    """The user's functions, and the rows of next states and chances that they give in a state."""

    functions: Sequence[Callable[..., Any]]
    rows: Callable[[Any], Iterable[Any]]


class _DependsOnTError(Exception):
    pass


class _Ray:
    """The number base + slope * t. Hashing is counted, as a look-up would miss what it equals."""

    def __init__(self, base: int, slope: int, uses: Counter[str]) -> None:
        self.base, self.slope, self._uses = base, slope, uses
        uses["made"] += 1
        if uses["made"] > _MOST_SUMS:  # As when ``in`` goes through a long range.
            raise TypeError

    def __add__(self, other: Any) -> "_Ray":
        base, slope = _terms(other)
        return _Ray(self.base + base, self.slope + slope, self._uses)

    def __mul__(self, other: Any) -> "_Ray":
        return _Ray(self.base * operator.index(other), self.slope * other, self._uses)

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
            raise _DependsOnTError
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
        self._uses["hashed"] += 1
        return hash((self.base, self.slope))

    def __repr__(self) -> str:
        raise TypeError


class Runs:
    """The last states of a search, as the start of a run. ``is_possible`` tells a chance from 0."""

    def __init__(self, model: Model, source: Source, is_possible: Callable[[Any], object]) -> None:
        self._first, self._source, self._is_possible = model.states[0], source, is_possible
        numbers = list(islice(_way_back(model), _LONGEST_ROUND + 1))
        states = [model.states[number] for number in reversed(numbers)]
        self._ways = [states[a : b + 1] for a, b in combinations(range(len(states)), 2)]
        self._ways.sort(key=len)

    def proved(self) -> list[Any] | None:
        """Return a way that repeats for ever. Any other at which t decides something is dropped."""
        if not all(map(fingerprint, self._source.functions)):
            return None
        for way in list(self._ways):
            with suppress(Exception):  # The rules are run on a stand-in, which may fail in any way.
                try:
                    uses = Counter[str]()
                    if self._repeats(way, _Ray(0, 1, uses), uses):
                        return way
                except _DependsOnTError:
                    self._ways.remove(way)
        return None

    def likely(self, deadline: Deadline) -> list[Any] | None:
        """Return the shortest way that repeats at far values of t, if it does at the first too."""
        if reads_a_number_from(_LARGE, self._first, *self._source.functions):
            return None

        def repeats(way: list[Any], t: int) -> bool:
            deadline.advance(0)
            with suppress(Exception):  # The rules need not be meant for such states.
                return self._repeats(way, t, Counter())
            return False

        way = next((way for way in self._ways if all(repeats(way, t) for t in _FAR)), None)
        return way if way and all(repeats(way, t) for t in range(2 * _LARGE)) else None

    def _repeats(self, way: list[Any], t: Any, uses: Counter[str]) -> bool:
        """Tell whether play can take this way when it is shifted by t times its own length."""
        ends = zip(_parts(way[0]), _parts(way[-1]), strict=True)
        slopes = [0 if a == b else operator.index(b - a) for a, b in ends]

        def shifted(state: Any) -> Any:
            pairs = zip(_parts(state), slopes, strict=True)
            parts = [t * slope + x if slope else x for x, slope in pairs]
            return getattr(state, "_make", tuple)(parts) if isinstance(state, tuple) else parts[0]

        for state, following in pairwise(way):
            uses["hashed"] = 0
            rows = list(self._source.rows(shifted(state)))
            keys = (
                part for row in rows if type(row) is dict for key in row for part in _parts(key)
            )
            if uses["hashed"] != sum(type(part) is _Ray for part in keys):
                return False
            moves = chain.from_iterable(pairs_of(row, "the result") for row in rows)
            wanted = _form(shifted(following))
            if not any(_form(other) == wanted and self._is_possible(x) for other, x in moves):
                return False
        return any(slopes)


def _way_back(model: Model) -> Iterator[int]:
    """Yield the last state, one that leads to it, and so on."""
    first, targets, state = model.first_action, model.targets, len(model.states) - 1
    yield state
    for source in reversed(range(len(first) - 1)[-_MOST_SEARCHED:]):
        if source < state and any(state in targets[a] for a in model.actions(source)):
            yield (state := source)


def _parts(state: Any) -> tuple[Any, ...]:
    return state if isinstance(state, tuple) else (state,)


def _terms(number: Any) -> tuple[int, int]:
    return (number.base, number.slope) if type(number) is _Ray else (operator.index(number), 0)


def _form(state: Any) -> object:
    return type(state), [(type(x), _terms(x) if type(x) is _Ray else x) for x in _parts(state)]
