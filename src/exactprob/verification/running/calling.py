"""One call of a solver, with whatever it does turned into a plain result."""

from collections.abc import Callable
from typing import Any

from exactprob.verification.judging.result import Result, result_of

_LONGEST_NOTE = 200


def call(solver: Callable[..., Any], inputs: tuple[Any, ...]) -> Result:
    try:
        return result_of(solver(*_copy(inputs)))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A solver's sys.exit is its failure too.
        message = " ".join(str(error).split())[:_LONGEST_NOTE]
        return Result(None, "raised", f"{type(error).__name__}: {message}".removesuffix(": "))


def _copy(value: Any) -> Any:
    """Keep a solver that changes a list from changing the case."""
    return type(value)(map(_copy, value)) if type(value) in (tuple, list) else value
