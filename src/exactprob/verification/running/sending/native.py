"""Functions of ctypes and cffi, sent as the way to load them again."""

import ctypes
import gc
import operator
import os
import re
import sys
import types
from contextlib import suppress
from importlib import import_module
from typing import Any

from exactprob.verification.running.sending.remaking import Reduction

_FUNCTION: Any = ctypes.CFUNCTYPE(None).__base__
_POINTER: Any = ctypes.POINTER(ctypes.c_int).__base__
_CFFI = ("cffi.api", "_cffi_backend")
_DECLARED = ("restype", "argtypes", "errcheck")


def reduce_native(value: Any) -> Reduction:
    kind = type(value)
    if issubclass(kind, type):
        return _ctypes_type(value)
    if issubclass(kind, ctypes.CDLL):
        functions = {name: x for name, x in vars(value).items() if isinstance(x, _FUNCTION)}
        return kind, (_located(vars(value)["_name"]),), functions, None, None, _set_functions
    if issubclass(kind, _FUNCTION):
        return _ctypes_function(value)
    if kind.__module__ in _CFFI:
        return _cffi(value)
    return None


def _located(library: Any) -> Any:
    """Make a path absolute, but leave a bare name to the system's search."""
    return os.path.abspath(library) if library and os.path.dirname(library) else library


def _set_functions(library: Any, functions: dict[str, Any]) -> None:
    vars(library).update(functions)


def _ctypes_type(kind: Any) -> Reduction:
    """ctypes makes these types as they are asked for, so they have no name to be found by."""
    members = vars(kind)
    if kind.__base__ is _POINTER:
        return ctypes.POINTER, (members["_type_"],)
    if kind.__base__ is ctypes.Array:
        return operator.mul, (members["_type_"], members["_length_"])
    if kind.__base__ is _FUNCTION and "_argtypes_" in members:
        return ctypes.CFUNCTYPE, (members["_restype_"], *members["_argtypes_"])
    if kind.__name__.startswith("ndpointer_") and "_dtype_" in members:
        traits = tuple(members[name] for name in ("_dtype_", "_ndim_", "_shape_", "_flags_"))
        return import_module("numpy.ctypeslib").ndpointer, traits
    if kind.__base__ in (ctypes.Structure, ctypes.Union) and "_fields_" in members:
        made = {"__dict__", "__weakref__", "_fields_", *(field[0] for field in kind._fields_)}
        layout = {name: x for name, x in members.items() if name not in made}
        layout["_fields_"] = kind._fields_  # Last, as it makes the type final.
        return types.new_class, (kind.__name__, kind.__bases__), layout, None, None, _declare
    return None


def _ctypes_function(function: Any) -> Reduction:
    declared = {name: getattr(function, name) for name in _DECLARED}
    declared = {name: x for name, x in declared.items() if x is not None or name == "restype"}
    for kept in (function._objects or {}).values():  # noqa: SLF001
        if isinstance(kept, ctypes.CDLL) and hasattr(function, "__name__"):
            return operator.getitem, (kept, function.__name__), declared, None, None, _declare
        if type(kept).__name__ == "CThunkObject":  # A Python function, wrapped for C to call.
            inner = (x for x in gc.get_referents(kept) if callable(x) and not isinstance(x, type))
            return type(function), (next(inner),)
    if found := _symbol_at(ctypes.c_void_p.from_buffer_copy(function)):
        return type(function), (found,), declared, None, None, _declare
    return None


def _symbol_at(address: ctypes.c_void_p) -> tuple[str, ctypes.CDLL] | None:
    """Name a function that a prototype or a cast has left with nothing but its address."""
    if sys.platform == "win32":
        return None
    found: Any = (ctypes.c_void_p * 4)()  # The file's name and start, and the symbol's.
    if not ctypes.CDLL(None).dladdr(address, found) or found[3] != address.value:
        return None
    file, name = (os.fsdecode(ctypes.string_at(found[place])) for place in (0, 2))
    return name, ctypes.CDLL(file)


def _declare(target: Any, attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        setattr(target, name, value)


def _cffi(value: Any) -> Reduction:
    kind = type(value).__name__
    if kind == "FFI" and hasattr(value, "_cdefsources"):
        return _ffi, (vars(value)["_cdefsources"],)
    if kind.startswith("FFILibrary"):
        name = kind.partition("_")[2] or None
        ffi = next(x for x in _alive("FFI") if value in getattr(x, "_libraries", ()))
        return _opened, (ffi, _located(name))
    if kind == "Lib":
        name = re.findall(r"'(.*)'", repr(value))[0]
        if getattr(sys.modules.get(name), "lib", None) is value:  # A compiled module's.
            return getattr, (sys.modules[name], "lib")
        ffi = next(x for x in gc.get_referents(value) if type(x).__name__ == "FFI")
        return _opened, (ffi, _located(name))
    return _cffi_data(value) if kind.lstrip("_").startswith("CData") else None


def _cffi_data(value: Any) -> Reduction:
    ffi = sys.modules["_cffi_backend"].FFI()
    kind = ffi.typeof(value)
    if kind.kind == "function":
        for library in _alive("FFILibrary", "Lib"):
            for name in dir(library):
                with suppress(AttributeError, NotImplementedError):  # Declared, but not there.
                    if getattr(library, name) is value:
                        return getattr, (library, name)
    elif " owning " in repr(value) and kind.item.kind == "primitive":
        items = list(value) if kind.kind == "array" else value[0]
        return _new_cffi_data, (kind.cname, items)
    return None


def _alive(*kinds: str) -> list[Any]:
    """A library or function of cffi does not say where it came from, so all are asked."""
    return [
        x
        for x in gc.get_objects()
        if type(x).__name__.partition("_")[0] in kinds and type(x).__module__ in _CFFI
    ]


def _new_cffi_data(kind: str, items: Any) -> Any:
    return import_module("_cffi_backend").FFI().new(kind, items)


def _ffi(sources: list[str]) -> Any:
    ffi = import_module("cffi").FFI()
    for source in sources:
        ffi.cdef(source, override=True)
    return ffi


def _opened(ffi: Any, name: str | None) -> Any:
    return ffi.dlopen(name)
