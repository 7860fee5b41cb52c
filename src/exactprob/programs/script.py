"""The draws of one stretch of a program. The stretch is run again for each way that they can fall.

This is a depth-first walk of the tree of draws: a run follows the picks so far, and takes the first
outcome of each further draw.
"""

import inspect
import threading
from collections.abc import Callable, Hashable, Sequence
from contextvars import ContextVar
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any, NoReturn, TypeAlias

import sympy
from flint import fmpq

from exactprob import limits
from exactprob.arith.parse import read_number
from exactprob.errors import ExactProbError, ParameterError, TooLargeError, brief
from exactprob.markov.explore import Exact, expression_of
from exactprob.symbolic.faces import is_rational_in_cases
from exactprob.symbolic.fields import total

Row: TypeAlias = tuple[Exact, ...]
"""The chances of a draw's outcomes. None is 0."""
_MOST_DRAWS = 300


class Stop(BaseException):
    """Ends a run. It is noted in the script too, in case the user's code catches it."""


class Refusal(Stop):
    def __init__(self, error: ExactProbError) -> None:
        self.error = error


class Restart(Stop):
    """A shortcut has been given up, so the states that were found with it are void."""


class Script:
    stand_in: Callable[[Any], Any]
    """Gives what the program is to use in place of a module or a library's function."""

    runner: CodeType
    """The code that makes a run."""
    asks_for_floats = False
    """Whether the program tests for a float in a way that no stand-in for isinstance sees."""
    reverses_sets = False
    """Whether the copy of a set is filled in the opposite order."""
    has_loose_sets = False
    """Whether the order of some set has depended on that."""

    def __init__(
        self,
        on_new_draw: Callable[[], None],
        rewrite_caller: Callable[[], None],
        where: Callable[[], str],
    ) -> None:
        self._on_new_draw, self.where, self._thread = on_new_draw, where, threading.get_ident()
        self.rewrite_caller = rewrite_caller
        self.picks: list[int] = []
        self.rows: list[Row] = []
        self.done = 0
        """How many draws this run has made."""
        self.stop: Stop | None = None
        self.told: list[str] | None = None
        """If it is a list, each draw is described in it."""
        self.given_up: set[Hashable] = set()
        """The shortcuts that the program does not allow."""
        self.sizes: dict[Hashable, int] = {}
        """How much each history must keep."""
        self.symbolic: dict[sympy.Expr, None] = {}

    def calls(self) -> list[FrameType]:
        """Return the calls within this run, the innermost first. Outside a run there are none."""
        frame, found = inspect.currentframe(), list[FrameType]()
        while frame and frame.f_code is not self.runner:
            found.append(frame)
            frame = frame.f_back
        return found if frame else []

    def pick(self, chances: Row, outcomes: Sequence[Any]) -> int:
        """Return the place of the outcome that this run takes."""
        done = self.done
        self.done = done + 1
        if done == len(self.picks):
            self._on_new_draw()
            if threading.get_ident() != self._thread:
                self.refuse("it draws in another thread")
            if done == _MOST_DRAWS:
                self.too_many(f"over {_MOST_DRAWS} draws in a row")
            self.picks.append(0)
            self.rows.append(chances)
        elif self.rows[done] is not chances and self.rows[done] != chances:
            self.refuse(
                "the same draws led to another one than before, so something else is random"
            )
        if self.told is not None:
            self.told.append(f"{brief(outcomes[self.picks[done]])} in {self.where()}")
        return self.picks[done]

    def advance(self) -> bool:
        """Turn to the next way, if there is one."""
        picks, rows = self.picks, self.rows
        while picks:
            picks[-1] += 1
            if picks[-1] < len(rows[-1]):
                return True
            picks.pop()
            rows.pop()
        return False

    def evenly(self, outcomes: Sequence[Any]) -> int:
        count = len(outcomes)
        return self.pick(even_chances(count), outcomes) if count > 1 else 0

    def weighed(self, weights: Sequence[Any], outcomes: Sequence[Any]) -> int:
        """Pick in proportion to the weights, which are read as chances are."""
        try:
            places, chances = _shares(*weights)
        except ParameterError as error:
            self.refuse(str(error))
        if len(places) == 1:
            self.rewrite_caller()
            return places[0]
        self.note(chances)
        return places[
            self.pick(chances, [outcomes[i] for i in places] if self.told is not None else ())
        ]

    def note(self, chances: Row) -> None:
        for chance in chances:
            if type(chance) is not fmpq and chance not in self.symbolic:
                if not is_rational_in_cases(chance):
                    self.refuse(
                        f"the chance {brief(chance)} is no rational function; use a symbol, and "
                        "put the value into the answer"
                    )
                self.symbolic[chance] = None

    def end(self, stop: Stop) -> NoReturn:
        self.stop = self.stop or stop
        raise stop

    def refuse(self, reason: str) -> NoReturn:
        self.end(Refusal(ParameterError(f"exact cannot follow {self.where()}: {reason}")))

    def too_many(self, what: str) -> NoReturn:
        self.end(
            Refusal(
                TooLargeError(
                    f"{self.where()} has {what}, where alike states cannot be merged. That is so "
                    "within one call such as size= or sorted(deck), a generator, a callback or a "
                    "with block; draw one at a time, in a plain loop"
                )
            )
        )

    def give_up(self, *shortcuts: Hashable) -> NoReturn:
        self.given_up.update(shortcuts)
        self.end(Restart())

    def keep(self, what: Hashable, size: int) -> NoReturn:
        self.sizes[what] = size
        self.end(Restart())


running: ContextVar[Script] = ContextVar("running")


def most_states() -> float:
    """A program's states are slow to find, and its forecasts need a count to go by."""
    return limits.current().states or 500_000


@lru_cache(maxsize=256)
def even_chances(count: int) -> Row:
    if count > most_states():
        running.get().too_many(f"a draw with {count:,} outcomes")
    return (fmpq(1, count),) * count


def exact_number(value: Any, name: str) -> Exact:
    """Read a number of the program's. A float is the fraction that it stands for."""
    if type(value) is int or type(value).__name__ in ("bool", "bool_"):
        return fmpq(int(value))
    if isinstance(value, str):
        raise TypeError(f"{name} must be a number, not {brief(value)}")
    try:
        return lowest_terms(read_number(value, name))
    except ParameterError as error:
        mend = ". To work a chance out exactly, start from a Fraction" * isinstance(value, float)
        raise ParameterError(f"{error}{mend}") from None


def lowest_terms(value: sympy.Expr) -> Exact:
    value = total([value, sympy.S.Zero])
    return fmpq(value.p, value.q) if value.is_Rational else value


@lru_cache(maxsize=4096, typed=True)
def _shares(*weights: Any) -> tuple[tuple[int, ...], Row]:
    numbers = [exact_number(weight, "a weight") for weight in weights]
    if not all(type(x) is fmpq for x in numbers):
        whole = total(expressions := list(map(expression_of, numbers)))
        shares = expressions if whole == 1 else [x / whole for x in expressions]
        numbers = [fmpq(x.p, x.q) if x.is_Rational else x for x in shares]
    elif min(numbers) < 0 or not (whole := sum(numbers)):
        raise ParameterError(f"the weights {brief(weights)} must be 0 or more, and not all 0")
    else:
        numbers = [x / whole for x in numbers]
    places = tuple(place for place, x in enumerate(numbers) if x != 0)
    return places, tuple(numbers[place] for place in places)
