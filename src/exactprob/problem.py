"""What every problem can do, and the hooks by which a new one joins in."""

import numbers
import random
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import fields
from typing import Any, NamedTuple

import sympy
from flint import arb

from exactprob import limits
from exactprob.derivation import Derivation, Step, step
from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.numbers.balls import Real, ball_of
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import read_choice, read_count
from exactprob.numbers.rounding import Digits, round_to_digits, round_to_double
from exactprob.numbers.writing import decimal_float, rational
from exactprob.progress import Progress
from exactprob.rendering.lines import TERMS_IN_A_BLOCK, answer_lines, stacked, text_lines
from exactprob.rendering.text import source
from exactprob.symbolic.names import Names

_DISPLAY_SECONDS = 0.2
_SHOWN_DIGITS = 15


class Game(NamedTuple):
    play: Callable[[], bool]
    """Plays once, and tells whether that was a win."""

    cost: limits.Cost


class Problem(ABC):
    """A question whose answer is one probability. It is frozen, hashable and picklable."""

    methods: tuple[str, ...]
    """The names that ``probability(method=...)`` takes."""

    forms: tuple[str, ...]
    """The names that ``formula(form)`` takes; the first is the default."""

    def probability(self, *, method: str | None = None) -> sympy.Expr:
        """Return the exact answer: a Rational for rational numbers, or else an expression.

        With a symbol for a size, that is :meth:`formula`. ``method`` changes the algorithm and
        never the value; None takes the fastest.
        """
        if method is not None:
            read_choice(method, "method", self.methods)
            self._require_numbers(f"method {method!r}", self._sizes())
        elif not self._has_numeric_sizes():
            return self.formula()
        try:
            ratio = self._ratio(method)
            return self._expression(method) if ratio is None else rational(ratio)
        except TooLargeError as error:
            if not self._has_digits_beyond_exact():
                raise
            raise TooLargeError(
                f"{error}. For digits alone, try evalf(), float() or --digits"
            ) from None

    def formula(self, form: str | None = None) -> sympy.Expr:
        """Return the answer unevaluated, as a textbook would print it. ``doit()`` works it out."""
        chosen = self.forms[0] if form is None else read_choice(form, "form", self.forms)
        return self._formula(chosen, self._names())

    def derivation(self) -> Derivation:
        """Return the steps from the model to the answer, each an equation with its reason."""
        names = self._names()
        answer = names.symbol("P")
        steps = list(self._steps(answer, names))
        if self._has_numeric_sizes():
            with suppress(TooLargeError):
                steps.append(step(answer, self.probability(), "Working this out gives the answer."))
        return Derivation(tuple(steps))

    def evalf(self, digits: int = 15) -> sympy.Float:
        """Return the answer rounded to this many significant digits, all of them right."""
        return decimal_float(self._real(), read_count(digits, "digits", 1))

    def __float__(self) -> float:
        return round_to_double(self._real())

    def simulate(self, trials: int, *, seed: int | None = None) -> int:
        """Play the game ``trials`` times and return the number of wins."""
        return self._running_wins([read_count(trials, "trials")], seed)[0]

    # A problem is a frozen dataclass with these methods.

    @abstractmethod
    def _sizes(self) -> Iterable[Any]:
        """Return the parameters that count things."""

    @abstractmethod
    def _evident(self) -> Ratio | None:
        """Return the answer for numeric sizes, if it takes no work at any size."""

    @abstractmethod
    def _solve(self, method: str | None) -> Ratio | None:
        """Return an answer that is not evident, or None if a chance is not rational."""

    @abstractmethod
    def _enclose(self) -> arb:
        """Return a ball round an answer that is not evident, at the working precision."""

    @abstractmethod
    def _formula(self, form: str, names: Names) -> sympy.Expr: ...

    @abstractmethod
    def _steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]: ...

    @abstractmethod
    def _game(self, generator: random.Random) -> Game: ...

    @abstractmethod
    def _is_win(self, outcome: Any) -> bool:
        """Tell whether this outcome of the problem's first distribution is a win."""

    @classmethod
    @abstractmethod
    def _cases(cls) -> Iterator[tuple[Any, ...]]:
        """Yield arguments on which to verify a solver. A prefix of each may be used instead."""

    def _expressions(self) -> Iterable[Any]:
        """Return every parameter that may hold a symbol."""
        return self._sizes()

    def _expression(self, method: str | None) -> sympy.Expr:
        """Return the answer where ``_solve`` has none."""
        return self.formula().doit()

    def _has_digits_beyond_exact(self) -> bool:
        return not self._symbols(self._expressions())

    # What is built on those.

    def _ratio(self, method: str | None) -> Ratio | None:
        return self._evident() or self._solve(method)

    def _ball(self) -> arb:
        evident = self._evident()
        return ball_of(evident) if evident else self._enclose()

    def _running_wins(self, counts: list[int], seed: int | None) -> list[int]:
        """Return the wins after each of these rising numbers of games."""
        if isinstance(seed, bool) or not isinstance(seed, numbers.Integral | None):
            raise ParameterError(f"seed must be an integer or None, not {brief(seed)}")
        self._require_numbers("simulate", self._expressions())
        # Random would drop the sign of a negative seed.
        play, cost = self._game(random.Random(None if seed is None else hex(int(seed))))
        limits.require(
            cost._replace(seconds=cost.seconds * limits.capped(counts[-1])), "the simulation"
        )
        tallies, wins, played = [], 0, 0
        with Progress("the simulation", "games", counts[-1]) as progress:
            for count in counts:
                while batch := min(count - played, int(0.05 / (cost.seconds + 1e-7)) + 1):
                    wins, played = wins + sum(play() for _ in range(batch)), played + batch
                    progress.advance(batch)
                tallies.append(wins)
        return tallies

    def _has_numeric_sizes(self) -> bool:
        return all(type(size) is int for size in self._sizes())

    @staticmethod
    def _symbols(values: Iterable[Any]) -> set[sympy.Symbol]:
        unknown = (x for x in values if type(x) is not int and not x.is_Rational)
        return {symbol for value in unknown for symbol in value.free_symbols}

    def _require_numbers(self, job: str, values: Iterable[Any]) -> None:
        if symbols := self._symbols(values):
            raise ParameterError(
                f"{job} needs numbers, and meets the symbol {min(map(str, symbols))}; "
                "give a number for it"
            )

    def _names(self) -> Names:
        return Names(self._expressions())

    def _real(self) -> Real:
        self._require_numbers("a decimal value", self._expressions())
        return Real(self._exact, self._ball)

    def _exact(self) -> Ratio | None:
        if (ratio := self._ratio(None)) is not None:
            return ratio
        value = self._expression(None)
        return (value.p, value.q) if value.is_Rational else None

    def _digits(self, digits: int) -> Digits:
        return round_to_digits(self._real(), digits)

    def _arguments(self) -> dict[str, Any]:
        dataclass: Any = self
        return {field.name: getattr(self, field.name) for field in fields(dataclass)}

    def __repr__(self) -> str:
        shown = (f"{name}={source(value)}" for name, value in self._arguments().items())
        return f"{type(self).__name__}({', '.join(shown)})"

    def _latex_lines(self, terms: int) -> list[str]:
        """Return the problem and its answer, with as much of that as is in reach."""
        value = digits = None
        with suppress(TooLargeError):
            value = self.probability()
        with suppress(TooLargeError, ParameterError):
            digits = self._digits(_SHOWN_DIGITS)
        if value is None:
            with suppress(TooLargeError):
                value = self.formula()
        return self._answer_lines(value, digits, terms)

    def _answer_lines(self, value: Any, digits: Digits | None, terms: int) -> list[str]:
        answer = self._names().symbol("P")
        return [
            *text_lines(re.sub(r"'([0-9]+/[0-9]+)'", r"\1", repr(self))),
            *answer_lines(answer, value, digits, terms),
        ]

    def _repr_latex_(self) -> str:
        with limits.within(_DISPLAY_SECONDS):
            return rf"$\displaystyle {stacked(self._latex_lines(TERMS_IN_A_BLOCK))}$"
