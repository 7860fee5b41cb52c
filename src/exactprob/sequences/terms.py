"""The terms that the user's function gives: as SymPy values, as residues and in FLINT."""

import numbers
import random
from collections.abc import Callable
from time import monotonic
from typing import Any

import sympy
from flint import fmpq, fmpz_mpoly_ctx

from exactprob import limits
from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.kernels.fractions import Element, RationalFunction
from exactprob.kernels.recurrences.exact import Values
from exactprob.kernels.recurrences.search import PRIME
from exactprob.kernels.recurrences.shifts import whole
from exactprob.numbers.reading import read_number
from exactprob.quantity import Valued, quantity_of
from exactprob.symbolic.fields import Field
from exactprob.symbolic.numeric import Rigorous

_GCDS_IN_A_GUESS = 300  # On numbers as long as the last term, to fit and check a small recurrence.
_TIMED_SECONDS = 0.1  # A quicker call says little about the next.


class Terms:
    """Asks the function for one term after another, and for each only once."""

    def __init__(self, function: Callable[[int], Any], n: sympy.Symbol, start: int) -> None:
        self.n, self.start = n, start
        self.values: dict[int, sympy.Expr] = {}
        self._function = function
        self._seconds: list[float] = [0.0, 0.0]
        self._deadline = monotonic() + limits.current().seconds
        self._points: dict[sympy.Expr, int] = {}
        self._random = random.Random(0)

    def next_residue(self) -> int:
        """Ask for the next term, and return it modulo the prime with its symbols at random."""
        index = self.start + len(self.values)
        self._require_time()
        began = monotonic()
        try:
            given = self._function(index)
        except ParameterError as error:
            raise ParameterError(
                f"function({index}) failed: {error}. "
                + (
                    "The terms must go on for longer"
                    if self.values
                    else "If the terms begin later, raise start"
                )
            ) from error
        value = self._read(given, f"function({index})")
        self._seconds.append(monotonic() - began)
        field = Field((), [value])
        element = field.element(value)
        cost = limits.Cost(_GCDS_IN_A_GUESS * limits.gcd(element.height_bits()))
        limits.require(cost, "fitting terms as long as that")
        self.values[index] = value
        return self._residue(element, field.generators)

    def exact(self) -> tuple[list[sympy.Expr], Values]:
        """Return n and the terms' generators, and the terms in the ring of those."""
        field = Field((), self.values.values())
        ring = fmpz_mpoly_ctx.get(("x", len(field.generators) + 1))

        def lifted(element: Element) -> RationalFunction:
            if isinstance(element, fmpq):
                return whole(ring.constant(0)) + element
            parts = element.numerator, element.denominator
            return RationalFunction(*(part.compose(*ring.gens()[1:], ctx=ring) for part in parts))

        terms = {index: lifted(field.element(value)) for index, value in self.values.items()}
        return [self.n, *field.generators], terms

    def _require_time(self) -> None:
        """Stop if the next term would end too late, were the times to grow as they just did."""
        before, last = self._seconds[-2:]
        expected = last * last / before if last > before > _TIMED_SECONDS else last
        if monotonic() + expected > self._deadline:
            raise TooLargeError(
                f"the next term would pass the limit of {limits.current().seconds:g} s; "
                "raise it with set_limits(seconds=...)"
            )

    def _read(self, given: Any, name: str) -> sympy.Expr:
        if isinstance(given, Valued):
            given = quantity_of(given).value()
        is_float = isinstance(given, numbers.Real) and not isinstance(given, numbers.Rational)
        if is_float or (isinstance(given, sympy.Expr) and given.has(sympy.Float)):
            raise ParameterError(
                f"{name} is {brief(given)}, but a formula needs exact terms; use Fraction or "
                "sympy.Rational in place of floats, or return the problem itself"
            )
        if isinstance(given, sympy.Expr) and (given.has(sympy.Piecewise) or given.atoms(Rigorous)):
            given = given.doit()
            if given.has(sympy.Piecewise) or given.atoms(Rigorous):
                raise ParameterError(
                    f"{name} is {brief(given)}, which has cases or no closed form; a formula "
                    "needs terms that are fractions or plain expressions"
                )
        value = read_number(given, name)
        if any(symbol.name == self.n.name for symbol in value.free_symbols):
            raise ParameterError(
                f"{name} holds the symbol {self.n}, which is to stand for its argument; "
                "use the argument in its place, or another symbol for n"
            )
        return value.doit()

    def _residue(self, element: Element, generators: list[sympy.Expr]) -> int:
        point = [self._points.setdefault(x, self._random.randrange(PRIME)) for x in generators]
        above, below = (
            int((part(*point) if point else part) % PRIME)
            for part in (element.numerator, element.denominator)
        )
        # A multiple of the prime below the bar spoils a fit, and the exact check has the last word.
        return above * pow(below, PRIME - 2, PRIME) % PRIME
