"""Tells a function that is plain arithmetic on constants, and so can be reasoned about."""

import builtins
from fractions import Fraction
from types import FunctionType
from typing import Any

import sympy

from exactprob.markov.watch import names_in

_CONSTANTS = frozenset({int, bool, float, str, Fraction, range, type(None)})
_PURE = abs, all, any, bool, dict, divmod, enumerate, int, len, max, min, range, sum, zip, Fraction
_PURE_METHODS = frozenset({"fromkeys"})
_DEEPEST = 6


def fingerprint(function: object) -> object | None:
    """Return all that its results rest on, or None if it could read or change anything else."""
    try:
        return _contents(function, _DEEPEST)
    except (LookupError, ValueError):  # The last is for a variable that has no value yet.
        return None


def _contents(value: Any, depth: int) -> object:
    kind = type(value)
    if kind in _CONSTANTS or isinstance(value, sympy.Expr) or any(value is x for x in _PURE):
        return kind, value
    if depth and kind in (tuple, frozenset):
        return kind, [_contents(part, depth - 1) for part in value]
    if not depth or kind is not FunctionType:
        raise LookupError
    names, _ = names_in(value.__code__)
    if any(used - _PURE_METHODS for use, used in names.items() if use != "LOAD_GLOBAL"):
        raise LookupError  # It has an attribute, an import or a store to a global.
    spaces = value.__globals__, vars(builtins)
    read = (
        *(spaces[name not in spaces[0]][name] for name in sorted(names["LOAD_GLOBAL"])),
        *(cell.cell_contents for cell in value.__closure__ or ()),
        *(value.__defaults__ or ()),
        *(value.__kwdefaults__ or {}).values(),
    )
    return value.__code__, _contents(read, depth - 1)
