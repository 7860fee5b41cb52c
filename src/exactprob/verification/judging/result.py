"""What a solver gave for one input, as plain numbers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from exactprob.errors import brief
from exactprob.numbers.native import native, native_real


class Result(NamedTuple):
    value: Any
    """An int, a float or a Fraction, or None."""

    failure: str | None = None
    """The status, if there is no number to measure."""

    note: str = ""

    entries: "dict[Any, Result] | None" = None
    """What a mapping holds by key, or a list or an array by place."""


_REPEATED = Result(None, "wrong", "is listed more than once")


def result_of(returned: Any) -> Result:
    if type(returned) in (float, int):
        return Result(returned, "nan" if returned != returned else None)
    entries = _entries(returned)
    if getattr(returned, "size", None) == 1 and hasattr(returned, "reshape"):
        returned = returned.reshape(-1)[0]
    value = native_real(returned)
    if value is None:
        note = f"returned {brief(returned)}, which is not a real number"
        return Result(None, "nan", note, entries)
    return Result(value, "nan" if value != value else None, "", entries)


def _entries(returned: Any) -> dict[Any, Result] | None:
    if isinstance(returned, Mapping) or hasattr(returned, "to_dict"):  # Or a pandas Series.
        entries: dict[Any, Result] = {}
        for key, item in ((native(key), item) for key, item in returned.items()):
            entries[key] = _REPEATED if key in entries else result_of(item)
        return entries
    items = returned.tolist() if hasattr(returned, "tolist") else returned
    return dict(enumerate(map(result_of, items))) if isinstance(items, list | tuple) else None
