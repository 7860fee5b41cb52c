"""One call of a solver, with whatever it does turned into a plain result."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any, TypeAlias

from exactprob.verification.judging.result import Result, result_of

Case: TypeAlias = tuple[Any, ...]

_LONGEST_NOTE = 200


def call(solver: Callable[..., Any], inputs: Case) -> Result:
    try:
        return result_of(solver(*_copy(inputs)))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A solver's sys.exit is its failure too.
        message = " ".join(str(error).split())[:_LONGEST_NOTE]
        return Result(None, "raised", f"{type(error).__name__}: {message}".removesuffix(": "))


def _copy(value: Any) -> Any:
    """Keep a solver that changes a list, a dict or a set from changing the case."""
    if type(value) in (tuple, list):
        return type(value)([item if type(item) in (int, float) else _copy(item) for item in value])
    return copy(value) if isinstance(value, dict | set) else value


@dataclass(frozen=True)
class ByKeyword:
    """Takes every argument by position, and passes on those after the first ``count`` by name."""

    function: Callable[..., Any]
    count: int
    names: tuple[str, ...]

    def __call__(self, *arguments: Any) -> Any:
        if not self.count < len(arguments) <= self.count + len(self.names):
            return self.function(*arguments)  # With too many, it can say best what is wrong.
        named = dict(zip(self.names, arguments[self.count :], strict=False))
        return self.function(*arguments[: self.count], **named)
