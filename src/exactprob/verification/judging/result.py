"""What a solver gave for one input, as a plain number."""

from typing import Any, NamedTuple

from exactprob.errors import brief
from exactprob.numbers.native import native_real


class Result(NamedTuple):
    value: Any
    """An int, a float or a Fraction, or None."""

    failure: str | None = None
    """The status, if there is no number to measure."""

    note: str = ""


def result_of(returned: Any) -> Result:
    if getattr(returned, "size", None) == 1 and hasattr(returned, "reshape"):
        returned = returned.reshape(-1)[0]
    value = returned if type(returned) in (float, int) else native_real(returned)
    if value is None:
        return Result(None, "nan", f"returned {brief(returned)}, which is not a real number")
    return Result(value, "nan" if value != value else None)
