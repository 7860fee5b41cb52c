"""The settings of this interpreter on which a solver's results may depend."""

import decimal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import mpmath

from exactprob import limits

Setting = tuple[str, Callable[[], object]]


def current() -> Iterator[Setting]:
    """Yield calls that set up another interpreter alike, each with the module that it is for."""
    yield "sys", partial(sys.setrecursionlimit, sys.getrecursionlimit())
    yield "sys", partial(setattr, sys, "argv", sys.argv)
    if hasattr(sys, "get_int_max_str_digits"):
        yield "sys", partial(sys.set_int_max_str_digits, sys.get_int_max_str_digits())
    if threading.current_thread() is not threading.main_thread():
        yield "threading", partial(threading.stack_size, stack_size())
    yield "decimal", partial(decimal.setcontext, decimal.getcontext())
    for context in (mpmath.mp, mpmath.iv):
        yield "mpmath", partial(setattr, context, "prec", context.prec)
    yield "exactprob.limits", partial(_set_limits, limits.current())
    if numpy := sys.modules.get("numpy"):
        yield "numpy", partial(numpy.seterr, **numpy.geterr())
    if flint := sys.modules.get("flint"):
        yield "flint", partial(_set_flint_precision, flint.ctx.prec)
    filters: Any = warnings.filters
    for action, message, category, module, line in reversed(filters):
        text, place = (getattr(x, "pattern", x or "") for x in (message, module))
        yield (
            category.__module__,
            partial(warnings.filterwarnings, action, text, category, place, line),
        )


def stack_size() -> int:
    """Return the bytes of stack that a new thread gets, or 0 for the system's choice."""
    size = threading.stack_size()
    threading.stack_size(size)  # To ask for it also resets it.
    return size


def _set_limits(chosen: limits.Limits) -> None:
    limits.set_limits(seconds=chosen.seconds, memory=chosen.memory, states=chosen.states)


def _set_flint_precision(bits: int) -> None:
    sys.modules["flint"].ctx.prec = bits
