"""What a reference's answer is, in the form that a result is judged against."""

import math
from typing import Any, NamedTuple

import sympy

from exactprob.errors import ParameterError, brief
from exactprob.numbers.balls import Real
from exactprob.numbers.evaluation import real_of
from exactprob.numbers.reading import read_number
from exactprob.quantity import Valued, quantity_of


class Truth(NamedTuple):
    value: Real | float
    """A float only for the infinities."""

    is_probability: bool | None = None
    """Whether it is a chance or, with ``is_log``, the log of one. None if that is not known."""

    is_log: bool = False


def truth_of(answer: Any) -> Truth:
    """Read a problem, a game, an exact number or an infinity. A rounded number is refused."""
    if isinstance(answer, Valued):
        quantity = quantity_of(answer)
        return Truth(quantity.real(), quantity.is_probability)
    is_expression = isinstance(answer, sympy.Expr)
    if is_expression and (answer is sympy.oo or answer is sympy.S.NegativeInfinity):
        return Truth(float(answer))
    is_float = type(answer).__name__.startswith("float") or hasattr(answer, "_mpf_")
    if is_float and answer in (math.inf, -math.inf):
        return Truth(float(answer))
    if is_float or (is_expression and answer.has(sympy.Float)):
        raise ParameterError(
            f"it gives the float {brief(answer)}, which is not exact; return a Problem or a "
            "Fraction"
        )
    number = read_number(answer, "its answer")
    if number.free_symbols:
        raise ParameterError(f"it gives {brief(answer)}, which is not a number")
    return Truth(real_of(number))
