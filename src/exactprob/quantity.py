"""The one idea of an exact quantity, on which digits, display and verification are built."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import sympy
from flint import arb

from exactprob.errors import ParameterError, TooLargeError
from exactprob.numbers.balls import Real
from exactprob.numbers.evaluation import real_of
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import read_count
from exactprob.numbers.rounding import Digits, round_to_digits, round_to_double
from exactprob.numbers.writing import decimal_float
from exactprob.rendering.document import Mathematics
from exactprob.rendering.lines import DECIMAL_DIGITS, answer_lines
from exactprob.symbolic.names import Names


class Quantity(ABC):
    """A value with three faces: exact, enclosed and as a formula. Each may raise TooLargeError."""

    is_probability = False

    @abstractmethod
    def expressions(self) -> Iterable[Any]:
        """Return every parameter that may hold a symbol."""

    @abstractmethod
    def value(self) -> sympy.Expr:
        """Return the exact value."""

    @abstractmethod
    def ball(self) -> arb:
        """Return an enclosure at the working precision, where no parameter holds a symbol."""

    def formula(self) -> sympy.Expr | None:
        """Return the value unevaluated, if it has such a form."""
        return None

    def ratio(self) -> Ratio | None:
        """Return the exact value, if it is rational."""
        value = self.value()
        return (value.p, value.q) if value.is_Rational else None

    def is_numeric(self) -> bool:
        return not symbols_in(self.expressions())

    def names(self) -> Names:
        return Names(self.expressions())

    def real(self) -> Real:
        require_numbers("a decimal value", self.expressions())
        return Real(self.ratio, self.ball)

    def digits(self, count: int, value: sympy.Expr | None = None) -> Digits:
        """Return so many digits, from the exact value if that is already in hand."""
        is_known = value is not None and value.is_Rational
        return round_to_digits(real_of(value) if is_known else self.real(), count)

    def reachable_value(self) -> sympy.Expr | None:
        with suppress(TooLargeError):
            return self.value()
        return None

    def shown_digits(self, value: sympy.Expr | None) -> Digits | None:
        """Return the decimal to show beside the exact value, if there is one in reach."""
        with suppress(TooLargeError, ParameterError):
            return self.digits(DECIMAL_DIGITS, value)
        return None

    def lines(self, name: str, terms: int) -> list[str]:
        """Return ``name = value = decimal`` in LaTeX, with as much of that as is in reach."""
        value = self.reachable_value()
        digits = self.shown_digits(value)
        if value is None:
            with suppress(TooLargeError):
                value = self.formula()
        return answer_lines(self.names().symbol(name), value, digits, terms)


class Valued(Mathematics, ABC):
    """A public object that stands for one quantity."""

    @abstractmethod
    def _quantity(self) -> Quantity: ...

    def evalf(self, digits: int = 15) -> sympy.Float:
        """Return the value rounded to this many significant digits, all of them right.

        Ties go to even. Where the fraction is out of reach, the digits come from an enclosure.
        A symbol among the parameters raises ParameterError.

        >>> from exactprob import LonelyCards
        >>> LonelyCards(10**9, 4).evalf(10)
        0.01831563886
        """
        return decimal_float(self._quantity().real(), read_count(digits, "digits", 1))

    def __float__(self) -> float:
        return round_to_double(self._quantity().real())


def quantity_of(valued: Valued) -> Quantity:
    return valued._quantity()  # noqa: SLF001


def symbols_in(values: Iterable[Any]) -> set[sympy.Symbol]:
    unknown = (x for x in values if type(x) is not int and not x.is_Rational)
    return {symbol for value in unknown for symbol in value.free_symbols}


def require_numbers(job: str, values: Iterable[Any]) -> None:
    if symbols := symbols_in(values):
        raise ParameterError(
            f"{job} needs numbers, and meets the symbol {min(map(str, symbols))}; "
            "give a number for it"
        )
