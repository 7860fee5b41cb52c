"""A solver on its way to another process: by cloudpickle, with the settings that it may depend on.

What can be imported goes by its name, and a notebook's or a script's functions go by value.
"""

import ctypes
import dis
import functools
import io
import pickle
import sys
import warnings
from collections.abc import Callable, Iterator
from decimal import getcontext, setcontext
from functools import partial
from types import CodeType
from typing import Any

import cloudpickle
import mpmath

from exactprob import limits
from exactprob.errors import ParameterError, brief

_CACHED = type(functools.cache(abs))
_MEND = "put the solver in a module that can be imported, and make there what it needs"


def pickled(value: object, option: str) -> bytes:
    """Return the pickle of something that ``option`` sends, or say what cannot be sent."""
    file = io.BytesIO()
    pickler = _Pickler(file)
    try:
        pickler.dump(value)
    except Exception as error:
        raise ParameterError(
            f"{option} copies the solver to another process, but {brief(pickler.last)} cannot be "
            f"copied ({error}); {_MEND}"
        ) from error
    return file.getvalue()


def not_loaded(where: str, cause: str) -> ParameterError:
    return ParameterError(f"the solver could not be loaded in {where} ({cause}); {_MEND}")


def pack(solver: Callable[..., Any]) -> bytes:
    settings = [(module, pickled(setting, "timeout")) for module, setting in _settings()]
    return pickle.dumps((list(sys.path), pickled(solver, "timeout"), settings))


def unpack(parcel: bytes) -> Any:
    sys.path[:], packed, settings = pickle.loads(parcel)
    solver = pickle.loads(packed)
    for module, setting in settings:
        if module in sys.modules:  # Nothing loads just to be set up.
            pickle.loads(setting)()
    return solver


def _settings() -> Iterator[tuple[str, Callable[[], object]]]:
    """Yield calls that set up another interpreter alike, each with the module that it is for."""
    yield "sys", partial(sys.setrecursionlimit, sys.getrecursionlimit())
    if hasattr(sys, "get_int_max_str_digits"):  # From Python 3.10.7.
        yield "sys", partial(sys.set_int_max_str_digits, sys.get_int_max_str_digits())
    yield "decimal", partial(setcontext, getcontext())
    for context in (mpmath.mp, mpmath.iv):
        yield "mpmath", partial(setattr, context, "prec", context.prec)
    yield "exactprob.limits", partial(limits.set_limits, **limits.current()._asdict())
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


def _set_flint_precision(bits: int) -> None:
    sys.modules["flint"].ctx.prec = bits


class _Pickler(cloudpickle.Pickler):
    """Also sends what cloudpickle would send wrongly."""

    last: object = None
    """After a failure, what is to blame."""

    def reducer_override(self, value: Any) -> Any:
        self.last = value
        if isinstance(value, ctypes.CDLL):  # Its copy would hold an address in this process.
            raise TypeError("it is a loaded library")
        if value is sys.modules.get("__main__"):
            raise TypeError("the other process has its own")
        if isinstance(value, CodeType) and (way := _hidden_lookup(value)):
            self.last = value.co_name
            raise TypeError(f"it may reach globals through {way}, and they would be left behind")
        reduced = _reduce_cached(value) or _reduce_mpmath(value) or _reduce_scipy(value)
        return reduced or super().reducer_override(value)


def _hidden_lookup(code: CodeType) -> str | None:
    """Return how code may reach a global without naming it. Only those that it names are copied."""
    steps = dis.get_instructions(code)
    names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "IMPORT_NAME")}
    if "modules" in code.co_names and ("__name__" in names or "__main__" in code.co_consts):
        return "sys.modules"
    return next((name for name in ("eval", "exec", "globals", "__main__") if name in names), None)


def _reduce_cached(function: Any) -> tuple[Any, ...] | None:
    """Send a ``functools.cache`` wrapper that cannot be imported by value, with its cache empty."""
    if type(function) is functools.cached_property:  # Before Python 3.12 it holds a lock.
        return type(function), (function.func,), {"attrname": function.attrname}
    if type(function) is not _CACHED:
        return None
    if (
        function.__module__ != "__main__"
        and at_address(function.__module__, function.__qualname__) is function
    ):
        return None
    return _cached, (function.__wrapped__, function.cache_parameters())


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _reduce_mpmath(value: Any) -> tuple[Any, ...] | None:
    """Send mpmath's contexts with their precision, and their number types and constants by name."""
    for name in ("mp", "fp", "iv"):
        if value is getattr(mpmath, name):
            return getattr, (mpmath, name)
    if type(value) is mpmath.MPContext:
        return _mpmath_context, (value.prec,)
    owner = value if issubclass(type(value), type) else type(value)
    context = vars(owner).get("context")
    if type(context) is not mpmath.MPContext or not (owner is value or owner is context.constant):
        return None
    return next(
        ((getattr, (context, name)) for name, x in vars(context).items() if x is value), None
    )


def _mpmath_context(bits: int) -> Any:
    context = mpmath.MPContext()
    context.prec = bits
    return context


def _reduce_scipy(law: Any) -> tuple[Any, ...] | None:
    """Send SciPy's laws by name, since a copy of its poisson_binom gives wrong answers."""
    if not str(type(law).__module__).startswith("scipy.stats."):
        return None
    name, module = str(getattr(getattr(law, "dist", law), "name", "")), sys.modules["scipy.stats"]
    if getattr(module, name, None) is law:
        return getattr, (module, name)
    if name == "poisson_binom" and hasattr(law, "dist"):
        return partial(module.poisson_binom, *law.args, **law.kwds), ()
    return None


def at_address(module: str | None, path: str) -> Any:
    """Return what a loaded module holds under a dotted path, or None."""
    found = sys.modules.get(module or "")
    for name in path.split("."):
        found = getattr(found, name, None)
    return found
