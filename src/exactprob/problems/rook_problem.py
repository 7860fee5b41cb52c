"""What the problems about a uniform permutation with forbidden squares have in common."""

import random
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import sympy
from flint import arb

from exactprob import limits
from exactprob.derivation import Step, step
from exactprob.distribution import Distribution
from exactprob.kernels import rooks
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Number, Size, read_number
from exactprob.numbers.writing import rational
from exactprob.problem import Game, Problem
from exactprob.symbolic.fields import SECONDS_PER_SYMPY_TERM, raised
from exactprob.symbolic.inert import binomial, factorial
from exactprob.symbolic.names import Names
from exactprob.symbolic.operators import Coefficient, FiniteSum

_LARGEST_WRITTEN_BLOCK = 6


class RookProblem(Problem):
    """The chance that a uniform permutation meets no forbidden square of a board."""

    methods: tuple[str, ...] = ("rook",)
    forms: tuple[str, ...] = ("inclusion_exclusion",)
    _axis_names = ("card", "place in the deal")
    _board_reason = (
        "A match is a forbidden square, and the rook polynomial of those squares is the product "
        "over the parts that share no row or column."
    )

    def matches(self) -> Distribution:
        """Return the distribution of the number of matches."""
        self._require_numbers("matches", self._sizes())
        if (certain := self._certain_matches()) is not None:
            return Distribution._of([(certain, sympy.S.One)])
        chances = rooks.match_counts(self._side(), self._parts())
        return Distribution._of(enumerate(map(rational, chances)))

    def rook_polynomial(self, x: Number) -> sympy.Expr:
        """Return the board's rook polynomial in ``x``, with a factor for each independent part.

        The coefficient of x**j counts the ways to pick j forbidden squares, no two in one row or
        column.
        """
        variable = read_number(x, "x")
        if not self._has_numeric_sizes():
            return self._polynomial(variable, Names([*self._sizes(), variable]).index("i"))
        return written_out(self._parts(), variable)

    @abstractmethod
    def _side(self) -> Size:
        """Return the number of things that are permuted."""

    @abstractmethod
    def _parts(self) -> rooks.Parts: ...

    @abstractmethod
    def _matcher(self) -> Callable[[int, int], bool]:
        """Return the test of whether a row and a column, from 0, make a forbidden square."""

    @abstractmethod
    def _polynomial(self, x: sympy.Expr, i: sympy.Symbol) -> sympy.Expr:
        """Return the rook polynomial for a formula, with ``i`` as the index of any sum in it."""

    def _board_steps(
        self, board: Any, x: sympy.Symbol, i: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        """Yield the steps that end in the rook polynomial, which is called ``board``."""
        yield step(board, self._polynomial(x, i), self._board_reason)

    def _certain_matches(self) -> int | None:
        """Return the number of matches if it is plainly always the same."""
        return None if any(part.squares and times for part, times in self._parts()) else 0

    def _evident(self) -> Ratio | None:
        certain = self._certain_matches()
        return None if certain is None else (int(certain == 0), 1)

    def _solve(self, method: str | None) -> Ratio:
        side, parts = self._side(), self._parts()
        limits.require(rooks.expansion_cost(side, parts), "the exact probability")
        return rooks.no_match(side, rooks.expand(parts))

    def _enclose(self) -> arb:
        return rooks.enclosure(self._side(), self._parts())

    def _inclusion_exclusion(self, rook_number: sympy.Expr, j: sympy.Symbol) -> sympy.Expr:
        side = sympy.S(self._side())
        return FiniteSum(
            (-1) ** j * factorial(side - j) / factorial(side) * rook_number,
            (j, 0, self._most_matches()),
        )

    def _formula(self, form: str, names: Names) -> sympy.Expr:
        x, j, i = names.variable("x"), names.index("j"), names.index("i")
        return self._inclusion_exclusion(Coefficient(self._polynomial(x, i), x, j), j)

    def _steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        x, j, i = names.variable("x"), names.index("j"), names.index("i")
        board, number = names.function("F")(x), names.function("r")(j)
        yield from self._board_steps(board, x, i, names)
        yield step(
            number,
            Coefficient(board, x, j),
            f"Its coefficient of {x} to the power {j} counts the ways to choose {j} matches that "
            "can happen together.",
        )
        yield step(
            answer,
            self._inclusion_exclusion(number, j),
            "Each such choice leaves the rest in any order, so inclusion-exclusion gives the "
            "chance of no match.",
        )
        yield step(
            answer,
            self._inclusion_exclusion(Coefficient(self._polynomial(x, i), x, j), j),
            "Putting the polynomial in gives a formula that holds for all whole sizes, none "
            "negative.",
        )

    def _dealt(self) -> Size:
        """Return how many rows, from the first, can hold a match."""
        return self._side()

    def _most_matches(self) -> Size:
        return self._dealt()

    def _game(self, generator: random.Random) -> Game:
        side, dealt, is_match = self._side(), self._dealt(), self._matcher()

        def play() -> bool:
            moved: dict[int, int] = {}  # A Fisher-Yates shuffle that stores only what it moved.
            for place in range(dealt):
                pick = generator.randrange(place, side)
                if is_match(place, moved.get(pick, pick)):
                    return False
                moved[pick] = moved.pop(place, place)
            return True

        size = limits.capped(dealt)
        return Game(play, limits.Cost(3e-7 * (size + 1), 100 * size))

    def _is_win(self, outcome: Any) -> bool:
        return bool(outcome == 0)


def written_out(parts: rooks.Parts, x: sympy.Expr) -> sympy.Expr:
    """Return the product of the parts' polynomials."""
    terms = limits.capped(sum(part.most_rooks + 1 for part, times in parts if times))
    seconds, memory = rooks.counting_cost(parts)
    limits.require(
        limits.Cost(seconds + terms * SECONDS_PER_SYMPY_TERM, memory), "the rook polynomial"
    )
    factors = []
    for part, times in parts:
        numbers = part.rook_numbers(part.most_rooks + 1) if times else ()
        factors.append(raised(sympy.Add(*(int(n) * x**j for j, n in enumerate(numbers))), times))
    return sympy.Mul(*factors)


def block_sum(rows: Size, columns: Size, x: sympy.Expr, i: sympy.Symbol) -> sympy.Expr:
    """Return the rook polynomial of a full rectangle, as a sum."""
    ways = binomial(rows, i) * binomial(columns, i) * factorial(i)
    return FiniteSum(ways * x**i, (i, 0, sympy.Min(rows, columns)))


def block_polynomial(rows: Size, columns: Size, x: sympy.Expr, i: sympy.Symbol) -> sympy.Expr:
    """Return the same, term by term if it is short."""
    if type(rows) is type(columns) is int and min(rows, columns) <= _LARGEST_WRITTEN_BLOCK:
        return written_out([(rooks.Block(rows, columns), 1)], x)
    return block_sum(rows, columns, x, i)
