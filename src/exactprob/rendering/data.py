"""Values as strict JSON data."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from fractions import Fraction
from typing import Any

import sympy

from exactprob.numbers.ratios import integer_text, ratio_of, ratio_text
from exactprob.rendering.text import text

_LONGEST_BARE_INTEGER_BITS = 2000  # Python's own parser refuses much longer ones.


def as_data(value: Any, *, as_text: bool = False) -> Any:
    """Return the value in JSON's types. What they cannot hold exactly becomes text."""
    if isinstance(value, sympy.Integer) and not as_text:
        value = int(value)
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, int):
        return value if value.bit_length() <= _LONGEST_BARE_INTEGER_BITS else integer_text(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else repr(float(value))
    if isinstance(value, Fraction):
        return ratio_text(ratio_of(value))
    if isinstance(value, sympy.Basic):
        return text(value, whole=True)
    if isinstance(value, Mapping):
        return {str(key): as_data(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [as_data(item, as_text=as_text) for item in value]
    if is_dataclass(value):
        return {
            field.name: as_data(getattr(value, field.name), as_text=as_text)
            for field in fields(value)
        }
    return repr(value)
