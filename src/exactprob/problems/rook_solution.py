"""Inclusion-exclusion over a board of forbidden squares: solved, written and played."""

import random
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import sympy
from flint import arb

from exactprob import limits
from exactprob.derivation import Step, step
from exactprob.kernels import rooks
from exactprob.limits.units import ENTRY_BYTES, STEP, TERM
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Size
from exactprob.problem import Solution, Trial
from exactprob.symbolic.fields import raised
from exactprob.symbolic.inert import binomial, factorial
from exactprob.symbolic.names import Names
from exactprob.symbolic.operators import Coefficient, FiniteSum

_LARGEST_WRITTEN_BLOCK = 6


class RookSolution(Solution):
    axis_names = ("card", "place in the deal")
    board_reason = (
        "A match is a forbidden square, and the rook polynomial of those squares is the product "
        "over the parts that share no row or column."
    )

    @abstractmethod
    def side(self) -> Size:
        """Return the number of things that are permuted."""

    @abstractmethod
    def parts(self) -> rooks.Parts: ...

    @abstractmethod
    def matcher(self) -> Callable[[int, int], bool]:
        """Return the test of whether a row and a column, from 0, make a forbidden square."""

    @abstractmethod
    def polynomial(self, x: sympy.Expr, i: sympy.Symbol) -> sympy.Expr:
        """Return the rook polynomial for a formula, with ``i`` as the index of any sum in it."""

    def board_steps(
        self, board: Any, x: sympy.Symbol, i: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        """Yield the steps that end in the rook polynomial, which is called ``board``."""
        yield step(board, self.polynomial(x, i), self.board_reason)

    def certain_matches(self) -> int | None:
        """Return the number of matches if it is plainly always the same."""
        return None if any(part.squares and times for part, times in self.parts()) else 0

    def evident(self) -> Ratio | None:
        certain = self.certain_matches()
        return None if certain is None else (int(certain == 0), 1)

    def ways(self) -> dict[str, limits.Way]:
        """Return the ways to the answer, by the names of their methods."""
        return {"rook": rooks.by_expansion(self.side(), self.parts())}

    def solve(self, method: str | None) -> Ratio:
        ways = self.ways()
        costs = {name: way.cost for name, way in ways.items()}
        ratio: Ratio = ways[limits.choose_method(costs, method, "the exact probability")].run()
        return ratio

    def enclose(self) -> arb:
        return rooks.enclosure(self.side(), self.parts())

    def _inclusion_exclusion(self, rook_number: sympy.Expr, j: sympy.Symbol) -> sympy.Expr:
        side = sympy.S(self.side())
        return FiniteSum(
            (-1) ** j * factorial(side - j) / factorial(side) * rook_number,
            (j, 0, self.most_matches()),
        )

    def form(self, form: str | None, names: Names) -> sympy.Expr:
        x, j, i = names.variable("x"), names.index("j"), names.index("i")
        return self._inclusion_exclusion(Coefficient(self.polynomial(x, i), x, j), j)

    def steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        x, j, i = names.variable("x"), names.index("j"), names.index("i")
        board, number = names.function("F")(x), names.function("r")(j)
        yield from self.board_steps(board, x, i, names)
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
            self._inclusion_exclusion(Coefficient(self.polynomial(x, i), x, j), j),
            "Putting the polynomial in gives a formula that holds for all whole sizes, none "
            "negative.",
        )

    def dealt(self) -> Size:
        """Return how many rows, from the first, can hold a match."""
        return self.side()

    def most_matches(self) -> Size:
        return self.dealt()

    def trial(self, generator: random.Random) -> Trial:
        side, dealt, is_match = self.side(), self.dealt(), self.matcher()

        def play() -> bool:
            moved: dict[int, int] = {}  # A Fisher-Yates shuffle that stores only what it moved.
            for place in range(dealt):
                pick = generator.randrange(place, side)
                if is_match(place, moved.get(pick, pick)):
                    return False
                moved[pick] = moved.pop(place, place)
            return True

        size = limits.capped(dealt)
        return Trial(play, limits.Cost(3 * STEP * (size + 1), ENTRY_BYTES * size))

    def win_and_loss(self) -> tuple[str, str]:
        return "no match", "a match"

    def is_win(self, outcome: Any) -> bool:
        return bool(outcome == 0)


def written_out(parts: rooks.Parts, x: sympy.Expr) -> sympy.Expr:
    """Return the product of the parts' polynomials."""
    terms = limits.capped(sum(part.most_rooks + 1 for part, times in parts if times))
    seconds, memory = rooks.counting_cost(parts)
    limits.require(limits.Cost(seconds + terms * TERM, memory), "the rook polynomial")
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
