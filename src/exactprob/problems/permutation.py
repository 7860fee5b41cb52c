"""The problems about a uniform permutation with forbidden squares, by inclusion and exclusion."""

import random
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import sympy
from flint import arb

from exactprob.arith.parse import Number, Size, read_number, require_numbers
from exactprob.arith.real import Ratio
from exactprob.derivation import MOST_WRITTEN_TERMS, Step, step
from exactprob.display.ordering import WrittenProduct, WrittenSum
from exactprob.display.words import words
from exactprob.distribution.distribution import Distribution
from exactprob.limits import (
    ENTRY_BYTES,
    STEP,
    TERM,
    Cost,
    capped,
    choose_method,
    require,
    require_outcomes,
)
from exactprob.problem import Problem, Trial
from exactprob.problems import rooks
from exactprob.problems.rooks import Way
from exactprob.stats.laws import hypergeom
from exactprob.symbolic.fields import raised
from exactprob.symbolic.formula import rational
from exactprob.symbolic.functions import Coefficient, FiniteSum, binomial, factorial
from exactprob.symbolic.names import Names

_LARGEST_WRITTEN_BLOCK = 6


class RookProblem(Problem):
    """The chance that a uniform permutation meets no forbidden square of a board."""

    methods: tuple[str, ...] = ("rook",)
    forms: tuple[str, ...] = ("inclusion_exclusion",)

    _axis_names = ("card", "place in the deal")
    _arrangement = "deals"
    """What the permutations are called."""

    def matches(self) -> Distribution:
        """Return the distribution of the number of matches. A symbol raises ParameterError.

        >>> from exactprob import LonelyCards
        >>> LonelyCards(3, 1).matches()
        Distribution({0: '1/3', 1: '1/2', 3: '1/6'})
        """
        require_numbers("matches", self._sizes())
        if (certain := self._certain_matches()) is not None:
            return Distribution._of([(certain, sympy.S.One)])
        side, parts = self._side(), self._boards()
        chances = _hypergeometric_matches(side, rooks.sides(parts)) or rooks.match_counts(
            side, parts
        )
        return Distribution._of(enumerate(map(rational, chances)))

    def rook_polynomial(self, x: Number) -> sympy.Expr:
        """Return the board's rook polynomial in ``x``, with a factor for each independent part.

        The coefficient of x**j counts the ways to pick j forbidden squares, no two in one row or
        column.

        >>> from exactprob import LonelyCards
        >>> LonelyCards(3, 2).rook_polynomial("x")
        (2*x**2 + 4*x + 1)**3
        """
        variable = read_number(x, "x")
        if not self._has_numeric_sizes():
            return self._polynomial(variable, Names([*self._sizes(), variable]).index("i"))
        return written_out(self._boards(), variable)

    # What such a problem supplies.

    @abstractmethod
    def _side(self) -> Size:
        """Return the number of things that are permuted."""

    @abstractmethod
    def _boards(self) -> rooks.Parts: ...

    @abstractmethod
    def _matcher(self) -> Callable[[int, int], bool]:
        """Return the test of whether a row and a column, from 0, make a forbidden square."""

    @abstractmethod
    def _polynomial(self, x: sympy.Expr, i: sympy.Symbol) -> sympy.Expr:
        """Return the rook polynomial for a formula, with ``i`` as the index of any sum in it."""

    @abstractmethod
    def _board_steps(
        self, board: Any, x: sympy.Symbol, i: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        """Yield the steps that end in the rook polynomial, which is called ``board``."""

    @abstractmethod
    def _evident_reason(self) -> str:
        """Return why the answer is 0 or 1, where that is evident."""

    def _remarks(self, answer: sympy.Symbol, x: sympy.Symbol, names: Names) -> Iterator[Step]:
        return iter(())

    def _certain_matches(self) -> int | None:
        """Return the number of matches if it is plainly always the same."""
        return None if any(part.squares and times for part, times in self._boards()) else 0

    def _dealt(self) -> Size:
        """Return how many rows, from the first, can hold a match."""
        return self._side()

    def _most_matches(self) -> Size:
        return self._dealt()

    def _ways(self) -> dict[str, Way]:
        """Return the ways to the answer, by the names of their methods."""
        return {"rook": rooks.by_expansion(self._side(), self._boards())}

    # What is built on those.

    def _evident(self) -> int | None:
        certain = self._certain_matches()
        return None if certain is None else int(certain == 0)

    def _exact(self, method: str | None) -> sympy.Expr:
        ways = self._ways()
        costs = {name: way.cost for name, way in ways.items()}
        return rational(ways[choose_method(costs, method, "the exact probability")].run())

    def _ball(self) -> arb:
        return rooks.enclosure(self._side(), self._boards())

    def _inclusion_exclusion(self, rook_number: sympy.Expr, j: sympy.Symbol) -> sympy.Expr:
        side = sympy.S(self._side())
        term = (-1) ** j * factorial(side - j) / factorial(side) * rook_number
        return FiniteSum(term, (j, 0, self._most_matches()))

    def _formula(self, form: str, names: Names) -> sympy.Expr:
        x, j, i = names.variable("x"), names.index("j"), names.index("i")
        return self._inclusion_exclusion(Coefficient(self._polynomial(x, i), x, j), j)

    def _steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        if self._dealt() == 0:
            yield step(answer, 1, "Nothing is given out, so there is no match.")
            return
        if self._has_numeric_sizes() and (evident := self._evident()) is not None:
            yield step(answer, evident, self._evident_reason())
            return
        x, j = names.variable("x"), names.index("j")
        yield from self._main_line(answer, x, j, names)
        yield from self._remarks(answer, x, names)

    def _main_line(
        self, answer: sympy.Symbol, x: sympy.Symbol, j: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        i, side = names.index("i"), sympy.S(self._side())
        board, number = names.function("F")(x), names.function("r")(j)
        defining = list(self._board_steps(board, x, i, names))
        yield from defining
        if self._is_short():
            expanded = sympy.expand(written_out(self._boards(), x))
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
                arrangements=self._arrangement,
            ),
        )
        if self._is_short():
            counts = enumerate(reversed(sympy.Poly(expanded, x).all_coeffs()))
            terms = [
                (-1) ** n * WrittenProduct(count, factorial(side - n) / factorial(side))
                for n, count in counts
                if n
            ]
            yield step(answer, WrittenSum(1, *terms), "Write its terms out.")
        else:
            formula = self._inclusion_exclusion(Coefficient(self._polynomial(x, i), x, j), j)
            yield step(
                answer, formula, "Putting the polynomial in gives a formula." + self._scope()
            )

    def _is_short(self) -> bool:
        """Tell whether the sum has so few terms that they are written out."""
        return self._has_numeric_sizes() and self._most_matches() < MOST_WRITTEN_TERMS

    def _trial(self, generator: random.Random) -> Trial:
        side, dealt, is_match = self._side(), self._dealt(), self._matcher()

        def play() -> bool:
            moved: dict[int, int] = {}  # A Fisher-Yates shuffle that stores only what it moved.
            for place in range(dealt):
                pick = generator.randrange(place, side)
                if is_match(place, moved.get(pick, pick)):
                    return False
                moved[pick] = moved.pop(place, place)
            return True

        size = capped(dealt)
        return Trial(play, Cost(3 * STEP * (size + 1), ENTRY_BYTES * size))

    def _legend(self) -> tuple[str, str]:
        return "no match", "a match"

    def _is_win(self, outcome: Any) -> bool:
        return bool(outcome == 0)


def _hypergeometric_matches(n: int, blocks: Sequence[tuple[int, int]]) -> list[Ratio] | None:
    """Return the chances of 0, 1, ... matches for one block, or two that take up both sides.

    The first block's matches are hypergeometric. Its other columns then go to the second's rows,
    and the rest of those rows match.
    """
    if len(blocks) == 1:
        step, shift = 1, 0
    elif blocks and all(sum(side) == n for side in zip(*blocks, strict=True)):
        step, shift = 2, blocks[1][0] - blocks[0][1]
    else:
        return None
    law = hypergeom(n, *blocks[0])._in_numbers()
    low, high = (step * k + shift for k in law._reach())
    require_outcomes(high // 3)
    counts = [(0, 1)] * (high + 1)
    counts[low::step] = law._masses()
    return counts


def written_out(parts: rooks.Parts, x: sympy.Expr) -> sympy.Expr:
    """Return the product of the parts' polynomials."""
    terms = capped(sum(part.most_rooks + 1 for part, times in parts if times))
    seconds, memory = rooks.counting_cost(parts)
    require("the rook polynomial", seconds + terms * TERM, memory)
    factors = []
    for part, times in parts:
        numbers = part.rook_numbers(part.most_rooks + 1) if times else ()
        factors.append(raised(sympy.Add(*(int(n) * x**j for j, n in enumerate(numbers))), times))
    return sympy.Mul(*factors)


def block_polynomial(rows: Size, columns: Size, x: sympy.Expr, i: sympy.Symbol) -> sympy.Expr:
    """Return the rook polynomial of a full rectangle: term by term if it is short, or as a sum."""
    if type(rows) is type(columns) is int and min(rows, columns) <= _LARGEST_WRITTEN_BLOCK:
        return written_out([(rooks.Block(rows, columns), 1)], x)
    ways = binomial(rows, i) * binomial(columns, i) * factorial(i)
    return FiniteSum(ways * x**i, (i, 0, sympy.Min(rows, columns)))
