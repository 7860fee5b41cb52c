"""The exceptions that users meet."""

import reprlib


class ExactProbError(Exception):
    """Base class of every error that exactprob raises on purpose.

    >>> issubclass(ParameterError, ExactProbError), issubclass(TooLargeError, ExactProbError)
    (True, True)
    """


class ParameterError(ExactProbError, ValueError):
    """An argument or an input file is wrong. The message names the cause and the mend.

    It is a ValueError too.

    >>> from exactprob import Fermat
    >>> Fermat(9, 5, p=2)
    Traceback (most recent call last):
    exactprob.errors.ParameterError: p must be a chance from 0 to 1, such as 3/5 or 60%, not 2
    """


class OperandError(ParameterError, TypeError):
    """An operator does not apply. Python's own code, such as ``sorted``, expects a TypeError."""


class TooLargeError(ExactProbError):
    """A job would pass a limit on time, memory or states. See :func:`set_limits`.

    >>> from exactprob import LonelyCards
    >>> LonelyCards(10**9, 4).probability()
    Traceback (most recent call last):
    exactprob.errors.TooLargeError: the exact probability would take ...
    """


class UndecidedError(TooLargeError):
    """No precision within reach tells on which side of a boundary a number lies."""


class MissingExtraError(ExactProbError, ImportError):
    """An optional package is not installed."""

    def __init__(self, package: str, extra: str) -> None:
        super().__init__(
            f'this needs {package}: run pip install ".[{extra}]" in the folder of exactprob '
            f"(the extra exactprob[{extra}]), or pip install {package}"
        )


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxstring = self.maxother = 80
        self.maxtuple = self.maxlist = self.maxdict = 12

    def repr_int(self, x: int, level: int) -> str:
        # Python refuses to print very long integers.
        if x.bit_length() > 2000:
            return f"<{'negative ' if x < 0 else ''}integer of {x.bit_length():,} bits>"
        return super().repr_int(x, level)


def brief(value: object) -> str:
    """Return a one-line ``repr`` for a message, however large the value is."""
    return " ".join(_Brief().repr(value).splitlines())
