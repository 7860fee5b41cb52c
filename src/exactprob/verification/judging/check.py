"""The verdict on one input."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy

STATUSES = ("ok", "inaccurate", "wrong", "underflow", "nan", "raised", "timeout")


@dataclass(frozen=True)
class Check:
    """One input, what the solver made of it, and the truth.

    Where the reference gives a Distribution, the fields are those of the worst outcome, which
    ``note`` names.

    >>> from exactprob import Fermat, verify
    >>> check = verify(lambda a, b: 0.75, Fermat, [(8, 7)]).checks[0]
    >>> check.inputs, check.computed, check.expected, check.status
    ((8, 7), 0.75, 11/16, 'wrong')
    """

    inputs: tuple[Any, ...]
    """The arguments, as the solver got them."""

    computed: Any
    """The solver's number, or None if it gave none."""

    expected: sympy.Expr
    """The true value: a Rational, an infinity, or a Float of 20 digits if an enclosure was used."""

    ulps: float
    """The error, in spacings of the format at the true value; infinite if there is no number."""

    status: str
    """One of "ok", "inaccurate", "wrong", "underflow", "nan", "raised" and "timeout"."""

    note: str = ""
    """The exception, or what else there is to say."""


def size(case: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return a key by which whole numbers count by their sum, and others by how simple they are."""
    wholes, intricacy = [], 0
    pending = list(reversed(case))
    while pending:
        value = pending.pop()
        if isinstance(value, int):
            wholes.append(abs(value))
        elif isinstance(value, float | Fraction):
            top, bottom = value.as_integer_ratio()
            if abs(top) > bottom:
                wholes.append(abs(top) // bottom)
            intricacy += abs(bottom.bit_length() - 2)
        elif isinstance(value, str | tuple | list):
            wholes.append(len(value))
            pending += [] if isinstance(value, str) else reversed(value)
    return sum(wholes), intricacy, wholes
