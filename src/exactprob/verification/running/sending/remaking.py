"""Objects that pickle refuses, though another process can make their like."""

import functools
import gc
import io
import os
import struct
import sys
import tempfile
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, TypeAlias

import mpmath

from exactprob.verification.running.sending.modules import imported

Reduction: TypeAlias = tuple[Any, ...] | None

CACHED = type(functools.cache(abs))

_FILES = (io.TextIOWrapper, io.BufferedReader, io.BufferedWriter, io.BufferedRandom, io.FileIO)
_LOCKS = {type(threading.Lock()): threading.Lock, type(threading.RLock()): threading.RLock}
_WEAK_MAPPINGS = (weakref.WeakKeyDictionary, weakref.WeakValueDictionary)
_SINGLETONS = {sys: ("stdin", "stdout", "stderr"), mpmath: ("mp", "fp", "iv"), os: ("environ",)}


def remake(value: Any) -> Reduction:
    kind = type(value)
    for module, names in _SINGLETONS.items():
        for name in names:
            if value is getattr(module, name):
                return imported, (module.__name__, name)
    if kind is mpmath.MPContext:
        return _mpmath_context, (value.prec,)
    if str(kind.__module__).startswith("scipy.stats."):
        return _reduce_law(value)
    if kind in _LOCKS:
        return _LOCKS[kind], ()
    if kind in _FILES:
        return _reduce_file(value, getattr(value, "name", None))
    if kind.__name__ == "_TemporaryFileWrapper":  # Its copy would delete the file.
        return _reduce_file(value.file, value.name)
    if kind.__module__ == "multiprocessing.synchronize" and kind.__name__ in ("Lock", "RLock"):
        return getattr(threading, kind.__name__), ()
    if kind is struct.Struct:
        return kind, (value.format,)
    if kind is threading.local:
        return kind, (), vars(value).copy(), None, None, _set_attributes
    if kind in _WEAK_MAPPINGS:
        return kind, (), None, None, iter(list(value.items()))
    if kind is ThreadPoolExecutor:
        return kind, (value._max_workers,)  # noqa: SLF001
    if kind is ContextVar:
        return _context_variable, (value.name, *_current(value))
    if kind.__name__ == "ufunc" and value.__name__.endswith(" (vectorized)"):
        function = gc.get_referents(value)[0]  # That which frompyfunc was given.
        return sys.modules["numpy"].frompyfunc, (function, value.nin, value.nout)
    return None


def _reduce_law(law: Any) -> Reduction:
    """Send SciPy's laws by name, since a copy of its poisson_binom gives wrong answers."""
    unfrozen = getattr(law, "dist", law)
    name = getattr(unfrozen, "name", None)
    named = getattr(sys.modules["scipy.stats"], name, None) if isinstance(name, str) else None
    if named is law:
        return imported, ("scipy.stats", name)
    if name == "poisson_binom" and unfrozen is not law:
        return _frozen, (named, law.args, law.kwds)
    return None


def _frozen(law: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    return law(*arguments, **keywords)


def reduce_mpmath(value: Any) -> Reduction:
    """Send a context's number types and constants by name. To pickle a constant works it out."""
    owner = value if issubclass(type(value), type) else type(value)
    context = vars(owner).get("context")
    if type(context) is not mpmath.MPContext or not (owner is value or owner is context.constant):
        return None
    name = next((name for name, member in vars(context).items() if member is value), None)
    return None if name is None else (getattr, (context, name))


def _mpmath_context(bits: int) -> Any:
    context = mpmath.MPContext()
    context.prec = bits
    return context


def reduce_cached(function: Any) -> Reduction:
    """Send a ``functools.cache`` wrapper by value, with its cache empty."""
    attributes = {name: x for name, x in vars(function).items() if name != "cache_parameters"}
    arguments = function.__wrapped__, function.cache_parameters()
    return _cached, arguments, attributes, None, None, _set_attributes


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _set_attributes(value: Any, attributes: dict[str, Any]) -> None:
    vars(value).update(attributes)


def _current(variable: ContextVar[Any]) -> tuple[Any, ...]:
    try:
        return (variable.get(),)
    except LookupError:
        return ()


def _context_variable(name: str, *value: Any) -> ContextVar[Any]:
    return ContextVar(name, default=value[0]) if value else ContextVar(name)


def _reduce_file(file: Any, name: object) -> Reduction:
    if file.closed:
        return _closed_file, ()
    file.flush()
    encoding, position = getattr(file, "encoding", None), file.tell() if file.seekable() else 0
    if isinstance(name, str | bytes) and os.path.exists(name):
        mode = "r+" if file.readable() and file.writable() else "r" if file.readable() else "a"
        return _reopened, (os.path.abspath(name), mode, encoding, position)
    if not file.seekable() or not file.readable():  # A pipe or a socket, say.
        return None
    binary = getattr(file, "buffer", file)
    binary.seek(0)
    content = binary.read()
    file.seek(position)
    return _temporary, (content, encoding, position)


def _reopened(path: str, mode: str, encoding: str | None, position: int) -> Any:
    """Open a file without emptying it, and with no buffer to lose when the process is killed."""
    buffering = -1 if mode == "r" else 0
    return _positioned(open(path, f"{mode}b", buffering), encoding, position)


def _temporary(content: bytes, encoding: str | None, position: int) -> Any:
    file = tempfile.TemporaryFile()  # noqa: SIM115
    file.write(content)
    return _positioned(file, encoding, position)


def _positioned(file: Any, encoding: str | None, position: int) -> Any:
    if encoding is not None:
        file = io.TextIOWrapper(file, encoding, write_through=True)
    if file.seekable():
        file.seek(position)
    return file


def _closed_file() -> Any:
    with io.StringIO() as file:
        return file
