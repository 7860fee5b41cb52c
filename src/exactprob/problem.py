"""What every problem can do, and the Solution by which a new one joins in."""

import numbers
import random
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any, NamedTuple, cast

import sympy
from flint import arb

from exactprob import limits
from exactprob.derivation import Derivation, Remark, Step, derived, step
from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.limits.progress import Progress
from exactprob.limits.units import STEP
from exactprob.numbers.balls import ball_of
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import read_choice, read_count
from exactprob.numbers.writing import rational
from exactprob.quantity import Quantity, Valued, quantity_of, require_numbers, symbols_in
from exactprob.rendering.document import Lines
from exactprob.rendering.text import source
from exactprob.rendering.words import sentence_lines, series, words
from exactprob.symbolic.names import Names

_BATCH_SECONDS = 0.05  # Of simulated games, between looks at the progress.
_COVERED = (
    "there is one for LonelyCards in its ranks, Fermat in its target with one rational p, New21 in "
    "stop_at with limit a fixed distance past it, and a Walk with steps of -1, 0 and 1 in its goal"
)


class Trial(NamedTuple):
    play: Callable[[], bool]
    """Plays once, and tells whether that was a win."""

    cost: limits.Cost


class Solution(Quantity):
    """How one problem's probability is found, written and played."""

    is_probability = True

    @abstractmethod
    def sizes(self) -> Iterable[Any]:
        """Return the parameters that count things."""

    @abstractmethod
    def solve(self, method: str | None) -> Ratio | None:
        """Return an answer that is not evident, or None if it is not known to be rational."""

    @abstractmethod
    def enclose(self) -> arb:
        """Return a ball round an answer that is not evident, at the working precision."""

    @abstractmethod
    def form(self, form: str | None, names: Names) -> sympy.Expr:
        """Return the formula in one of the problem's forms; for None, in its first."""

    @abstractmethod
    def statement(self) -> str:
        """Return the question in a few sentences, with the problem's own numbers or symbols.

        Write it with ``rendering.words``. It is short at any size, takes no long work, and gives
        no part of the answer, since a problem sheet shows it.
        """

    @abstractmethod
    def steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        """Yield the derivation: each ``step`` of the main line, and any ``remark``.

        Write the reasons with ``rendering.words``. Remarks, such as other forms and limits, are
        shown after the answer. For numeric sizes ``answer = value`` is added to the main line,
        unless that is its last step. Otherwise the last must be ``answer = formula``, in the
        user's symbols alone.
        """

    @abstractmethod
    def trial(self, generator: random.Random) -> Trial: ...

    @abstractmethod
    def is_win(self, outcome: Any) -> bool:
        """Tell whether this outcome of the problem's first distribution is a win."""

    def win_and_loss(self) -> tuple[str, str]:
        """Return what a legend calls the outcomes that are wins, and the others."""
        return "won", "lost"

    def evident(self) -> Ratio | None:
        """Return the answer for numeric sizes, if it takes no work at any size."""
        return None

    def expression(self, method: str | None) -> sympy.Expr:
        """Return the answer where ``solve`` has none."""
        return self.formula().doit()

    def expressions(self) -> Iterable[Any]:
        return self.sizes()

    def has_digits_beyond_exact(self) -> bool:
        return self.is_numeric()

    def asymptotic(self, size: sympy.Symbol, order: int) -> sympy.Expr | None:
        """Return the expansion as a symbol of the problem grows, or None if it is not covered."""
        return None

    # What is built on those.

    def has_numeric_sizes(self) -> bool:
        return all(type(size) is int for size in self.sizes())

    def formula(self) -> sympy.Expr:
        return self.form(None, self.names())

    def value(self, method: str | None = None) -> sympy.Expr:
        if not self.has_numeric_sizes():
            return self.formula()
        ratio = self.evident() or self.solve(method)
        return self.expression(method) if ratio is None else rational(ratio)

    def ratio(self) -> Ratio | None:
        if ratio := self.evident() or self.solve(None):
            return ratio
        value = self.expression(None)
        return (value.p, value.q) if value.is_Rational else None

    def ball(self) -> arb:
        evident = self.evident()
        return ball_of(evident) if evident else self.enclose()

    def scope(self) -> str:
        """Return a sentence on the sizes for which a formula holds, if any is a symbol."""
        symbols = sorted(symbols_in(self.sizes()), key=str)
        if not symbols:
            return ""
        return words(
            " It holds for all {symbols} that the question allows.", symbols=series(symbols)
        )

    def derivation(self, value: sympy.Expr | None) -> Derivation:
        """Return the derivation, given the exact value or None if that is out of reach."""
        names = self.names()
        answer = names.symbol("P")
        steps = list(self.steps(answer, names))
        main = [x.equation.args for x in steps if not isinstance(x, Remark)]
        if self.has_numeric_sizes() and value is not None and main[-1:] != [(answer, value)]:
            steps.append(step(answer, value, "Working this out gives the answer."))
        return derived(self.statement(), steps, self.shown_digits(value))

    def running_wins(self, counts: list[int], seed: int | None) -> list[int]:
        """Return the wins after each of these rising numbers of games."""
        if isinstance(seed, bool) or not isinstance(seed, numbers.Integral | None):
            raise ParameterError(f"seed must be an integer or None, not {brief(seed)}")
        require_numbers("simulate", self.expressions())
        # Random would drop the sign of a negative seed.
        play, cost = self.trial(random.Random(None if seed is None else hex(int(seed))))
        limits.require(
            cost._replace(seconds=cost.seconds * limits.capped(counts[-1])), "the simulation"
        )
        tallies, wins, played = [], 0, 0
        with Progress("the simulation", "games", counts[-1]) as progress:
            for count in counts:
                while batch := min(count - played, int(_BATCH_SECONDS / (cost.seconds + STEP)) + 1):
                    wins, played = wins + sum(play() for _ in range(batch)), played + batch
                    progress.advance(batch)
                tallies.append(wins)
        return tallies


class Problem(Valued):
    """A question whose answer is one probability. It is frozen, hashable and picklable.

    >>> from exactprob import New21
    >>> isinstance(New21(), Problem), float(New21(6, 1, 10))
    (True, 0.6)
    """

    methods: tuple[str, ...]
    """The names that ``probability(method=...)`` takes."""

    forms: tuple[str, ...]
    """The names that ``formula(form)`` takes; the first is the default."""

    @abstractmethod
    def _quantity(self) -> Solution: ...

    def probability(self, *, method: str | None = None) -> sympy.Expr:
        """Return the exact answer: a Rational for rational numbers, or else an expression.

        With a symbol for a size, that is :meth:`formula`. ``method`` changes the algorithm and
        never the value; None takes the fastest. A job past the limits raises TooLargeError.

        >>> from exactprob import Fermat
        >>> Fermat(8, 7).probability(method="dp")
        11/16
        """
        solution = self._quantity()
        if method is not None:
            read_choice(method, "method", self.methods)
            require_numbers(f"method {method!r}", solution.sizes())
        try:
            return solution.value(method)
        except TooLargeError as error:
            if not solution.has_digits_beyond_exact():
                raise
            raise TooLargeError(
                f"{error}. For digits alone, try evalf(), float() or --digits"
            ) from None

    def formula(self, form: str | None = None) -> sympy.Expr:
        """Return the answer unevaluated, as a textbook would print it. ``doit()`` works it out.

        ``form`` is one of ``forms``; another raises ParameterError.

        >>> from exactprob import Fermat
        >>> Fermat(8, 7).formula("negative_binomial").doit()
        11/16
        """
        solution = self._quantity()
        chosen = None if form is None else read_choice(form, "form", self.forms)
        return solution.form(chosen, solution.names())

    def statement(self) -> str:
        """Return the question in words, with the problem's own numbers or symbols.

        It is a plain string, whose mathematics ``latex`` and Jupyter typeset.

        >>> from exactprob import Board
        >>> Board(3, [(0, 0), (1, 2)]).statement()
        'On a board with 3 rows and 3 columns, each row is given a column of its own, ...'
        """
        return self._quantity().statement()

    def derivation(self) -> Derivation:
        """Return the steps from the model to the answer, each an equation with its reason.

        It opens with :meth:`statement`, and other forms of the answer follow as remarks. Where
        the fraction is out of reach, the last step is the formula.

        >>> from exactprob import Fermat
        >>> Fermat(8, 7).derivation().steps[-1].equation
        Eq(P, 11/16)
        """
        solution = self._quantity()
        value = solution.reachable_value() if solution.has_numeric_sizes() else None
        return solution.derivation(value)

    def asymptotic(self, size: sympy.Symbol | str, order: int = 1) -> sympy.Expr:
        """Return the probability as the symbol ``size`` grows, with an O term for the rest.

        ``order`` counts the corrections after the limit. The expansion is derived, never fitted,
        and a case that is not covered raises ParameterError.

        >>> from exactprob import LonelyCards
        >>> LonelyCards("R", 4).asymptotic("R")
        -3*exp(-4)/(2*R) + exp(-4) + O(R**(-2), (R, oo))
        """
        solution = self._quantity()
        symbols = symbols_in(solution.sizes())
        meant = [x for x in symbols if x == size or (isinstance(size, str) and x.name == size)]
        if not meant and str(size) in map(str, symbols):
            raise ParameterError(
                f"the symbol {size} here has other assumptions than the one given; pass that very "
                f"symbol, or its name {str(size)!r}"
            )
        if len(meant) != 1:
            raise ParameterError(
                f"size must be a symbol among the sizes of {self!r}, or its name, not {brief(size)}"
            )
        expansion = solution.asymptotic(meant[0], read_count(order, "order"))
        if expansion is None:
            raise ParameterError(f"no expansion of {self!r} in {meant[0]} is known; {_COVERED}")
        return expansion

    def simulate(self, trials: int, *, seed: int | None = None) -> int:
        """Play the game ``trials`` times and return the number of wins.

        A seed repeats a run, in every release. A symbol among the parameters raises ParameterError.

        >>> from exactprob import New21
        >>> New21(21, 17, 10).simulate(1000, seed=1) in range(690, 780)
        True
        """
        return self._quantity().running_wins([read_count(trials, "trials")], seed)[0]

    def _arguments(self) -> dict[str, Any]:
        if not is_dataclass(self):
            return {}
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __repr__(self) -> str:
        shown = (f"{name}={source(value)}" for name, value in self._arguments().items())
        return f"{type(self).__name__}({', '.join(shown)})"

    def _question(self) -> str:
        return self.statement()

    def _answer(self) -> Lines:
        return Lines(partial(self._quantity().lines, "P"))

    def _latex_lines(self, terms: int) -> list[str]:
        return [*sentence_lines(self.statement()), *self._quantity().lines("P", terms)]


def solution_of(problem: Problem) -> Solution:
    return cast(Solution, quantity_of(problem))
