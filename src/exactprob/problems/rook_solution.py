"""Inclusion-exclusion over a board of forbidden squares: solved, written and played."""

import random
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import sympy
from flint import arb

from exactprob import limits
from exactprob.derivation import MOST_WRITTEN_TERMS, Step, step
from exactprob.kernels import rooks
from exactprob.limits.units import ENTRY_BYTES, STEP, TERM
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Size
from exactprob.problem import Solution, Trial
from exactprob.rendering.words import words
from exactprob.rendering.written import WrittenProduct, WrittenSum
from exactprob.symbolic.fields import raised
from exactprob.symbolic.inert import binomial, factorial
from exactprob.symbolic.names import Names
from exactprob.symbolic.operators import Coefficient, FiniteSum

_LARGEST_WRITTEN_BLOCK = 6


class RookSolution(Solution):
    axis_names = ("card", "place in the deal")
    arrangement = "deals"
    """What the permutations are called."""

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

    @abstractmethod
    def board_steps(
        self, board: Any, x: sympy.Symbol, i: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        """Yield the steps that end in the rook polynomial, which is called ``board``."""

    @abstractmethod
    def evident_reason(self) -> str:
        """Return why the answer is 0 or 1, where that is evident."""

    def remarks(self, answer: sympy.Symbol, x: sympy.Symbol, names: Names) -> Iterator[Step]:
        return iter(())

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
        term = (-1) ** j * factorial(side - j) / factorial(side) * rook_number
        return FiniteSum(term, (j, 0, self.most_matches()))

    def form(self, form: str | None, names: Names) -> sympy.Expr:
        x, j, i = names.variable("x"), names.index("j"), names.index("i")
        return self._inclusion_exclusion(Coefficient(self.polynomial(x, i), x, j), j)

    def steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        if self.dealt() == 0:
            yield step(answer, 1, "Nothing is given out, so there is no match.")
            return
        if self.has_numeric_sizes() and (evident := self.evident()):
            yield step(answer, evident[0], self.evident_reason())
            return
        x, j = names.variable("x"), names.index("j")
        yield from self.main_line(answer, x, j, names)
        yield from self.remarks(answer, x, names)

    def main_line(
        self, answer: sympy.Symbol, x: sympy.Symbol, j: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        i, side = names.index("i"), sympy.S(self.side())
        board, number = names.function("F")(x), names.function("r")(j)
        defining = list(self.board_steps(board, x, i, names))
        yield from defining
        if self.is_short():
            expanded = sympy.expand(written_out(self.parts(), x))
            if expanded != defining[-1].equation.rhs:
                yield step(board, expanded, "Multiply it out.")
        yield step(
            number,
            Coefficient(board, x, j),
            words(
                "Its coefficient of {power} counts the sets of {j} matches that can happen "
                "together. Call that {number}.",
                power=x**j,
                j=j,
                number=number,
            ),
        )
        yield step(
            answer,
            self._inclusion_exclusion(number, j),
            words(
                "Such a set happens in {some} of the {every} {arrangements}, since the rest may "
                "come in any order. Inclusion-exclusion gives the chance of no match.",
                some=factorial(side - j),
                every=factorial(side),
                arrangements=self.arrangement,
            ),
        )
        if self.is_short():
            counts = enumerate(reversed(sympy.Poly(expanded, x).all_coeffs()))
            terms = [
                (-1) ** n * WrittenProduct(count, factorial(side - n) / factorial(side))
                for n, count in counts
                if n
            ]
            yield step(answer, WrittenSum(1, *terms), "Write its terms out.")
        else:
            formula = self._inclusion_exclusion(Coefficient(self.polynomial(x, i), x, j), j)
            yield step(answer, formula, "Putting the polynomial in gives a formula." + self.scope())

    def is_short(self) -> bool:
        """Tell whether the sum has so few terms that they are written out."""
        return self.has_numeric_sizes() and self.most_matches() < MOST_WRITTEN_TERMS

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
