"""What the problems about a uniform permutation with forbidden squares have in common."""

from abc import abstractmethod

import sympy

from exactprob.distribution import Distribution, trusted
from exactprob.kernels import rooks
from exactprob.numbers.reading import Number, read_number
from exactprob.numbers.writing import rational
from exactprob.problem import Problem
from exactprob.problems.rook_solution import RookSolution, written_out
from exactprob.quantity import require_numbers
from exactprob.symbolic.names import Names


class RookProblem(Problem):
    """The chance that a uniform permutation meets no forbidden square of a board."""

    methods: tuple[str, ...] = ("rook",)
    forms: tuple[str, ...] = ("inclusion_exclusion",)

    def matches(self) -> Distribution:
        """Return the distribution of the number of matches. A symbol raises ParameterError.

        >>> from exactprob import LonelyCards
        >>> LonelyCards(3, 1).matches()
        Distribution({0: '1/3', 1: '1/2', 3: '1/6'})
        """
        board = self._quantity()
        require_numbers("matches", board.sizes())
        if (certain := board.certain_matches()) is not None:
            return trusted([(certain, sympy.S.One)])
        chances = rooks.match_counts(board.side(), board.parts())
        return trusted(enumerate(map(rational, chances)))

    def rook_polynomial(self, x: Number) -> sympy.Expr:
        """Return the board's rook polynomial in ``x``, with a factor for each independent part.

        The coefficient of x**j counts the ways to pick j forbidden squares, no two in one row or
        column.

        >>> from exactprob import LonelyCards
        >>> LonelyCards(3, 2).rook_polynomial("x")
        (2*x**2 + 4*x + 1)**3
        """
        variable, board = read_number(x, "x"), self._quantity()
        if not board.has_numeric_sizes():
            return board.polynomial(variable, Names([*board.sizes(), variable]).index("i"))
        return written_out(board.parts(), variable)

    @abstractmethod
    def _quantity(self) -> RookSolution: ...
