"""Tells when the variables that a user's rules read have changed since a chain or game was made.

Rules are called only as questions need them. After a change, an answer would fit neither the old
rules nor the new. The variables are found as a reader would find them: the globals, closures and
defaults of the user's own functions, and the attributes that their code names.
"""

import dis
import io
import pickle
import re
import sys
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import lru_cache, partial
from hashlib import blake2b
from inspect import getattr_static
from itertools import compress
from numbers import Number, Real
from types import (
    CodeType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import sympy

from exactprob.display.document import Shown
from exactprob.errors import ParameterError

T = TypeVar("T")
_MISSING = object()
_CONSTANTS = str, bytes, range, type(None), Number, sympy.Basic
_MAPPINGS = dict, MappingProxyType
_CONTAINERS = *_MAPPINGS, list, tuple, set, frozenset, deque
# By these a decorated function, a method, a partial and the like lead to the user's code or data.
_WRAPPERS = "__wrapped__", "registry"
_LINKS = (
    "__self__",
    "__func__",
    "func",
    "args",
    "keywords",
    "fget",
    "default_factory",
    "pyfunc",
    "mapping",
    "obj",
)
# A dataclass's own methods name every field, of which the rules may read few.
_NOT_RULES = ("__repr", "__str", "__del", "__eq", "__hash", "__getstate", "__replace", "__annotate")
_READING_ALL = "vars", "__dict__", "asdict", "astuple", "fields", "MATCH_CLASS"
_SENTENCE = 40


@dataclass(eq=False)
class _Variable:
    name: str
    fetch: Callable[[], Any]
    held: list[Any] = field(default_factory=list)

    def read(self) -> tuple[list[Any], list[Any]]:
        """Return a flat copy of its value, and the objects in that which need a closer look."""
        try:
            level = [self.fetch()]
        except (AttributeError, LookupError, ValueError):
            return [], []
        copy, objects, seen = [], [], set()
        while level:
            kinds, following = list(map(type, level)), list[Any]()
            open_kinds = {kind for kind in set(kinds) if not _is_constant(kind)}
            for place in compress(range(len(level)), map(open_kinds.__contains__, kinds)):
                value = level[place]
                if isinstance(value, _CONTAINERS):
                    level[place] = len(value)
                    if id(value) not in seen:
                        seen.add(id(value))
                        following += value
                        following += value.values() if isinstance(value, _MAPPINGS) else ()
                else:
                    level[place] = _token(value)
                if kinds[place] not in _CONTAINERS:
                    objects.append(value)
            copy += [kinds, level]
            level = following
        return copy, objects


# Chains share a variable, so that one chain's call counter or memo is no change to another.
_latest: "WeakValueDictionary[tuple[int, str], _Variable]" = WeakValueDictionary()


_running: "ContextVar[Watch | None]" = ContextVar("running", default=None)


class Watch:
    """What some functions read when it was made. What they change themselves does not count."""

    def __init__(self, *roots: Any) -> None:
        self._roots, self._lock = roots, threading.RLock()
        self._variables = _Search(roots).variables

    def __eq__(self, other: object) -> bool:
        """Tell whether two watches of the same functions saw the same values."""
        return isinstance(other, Watch) and set(self._variables) == set(other._variables)

    def run(self, job: Callable[[], T]) -> T:
        """Do a job that calls the functions, unless a variable has changed."""
        if _running.get() is self:  # It is part of a larger job.
            return job()
        with self._lock:
            for variable in self._variables:
                # A name that is defined only later, such as a helper's, had no other meaning.
                if variable.held and variable.read()[0] != variable.held:
                    raise ParameterError(
                        f"the rules read {variable.name}, which has changed since this was made; "
                        "make it again. In a loop, give each function its own value, as with "
                        "lambda state, m=m: ..."
                    )
            context = copy_context()
            context.run(_running.set, self)
            try:
                return context.run(job)
            finally:
                self._refresh()

    def _refresh(self) -> None:
        is_stale = False
        for variable in self._variables:
            before, variable.held = variable.held, variable.read()[0]
            is_stale |= before != variable.held
        if is_stale:
            self._variables = _Search(self._roots).variables


class _Search:
    """Finds the variables."""

    def __init__(self, roots: tuple[Any, ...]) -> None:
        self._found: dict[tuple[int, str], _Variable] = {}
        self._seen: dict[int, Any] = {}
        self._names: set[str] = set()
        self._optional: set[str] = set()
        self.functions: list[FunctionType] = []
        self._holders: list[tuple[str, Any]] = []
        self._waiting: deque[tuple[str, Any]] = deque()
        # Rules from an installed package are the user's too.
        functions = (getattr(root, "__func__", root) for root in roots)
        self._homes = {package_of(x) for x in functions if isinstance(x, FunctionType)}
        for root in roots:
            self._add(root, "its own table", partial(_same, root))
        while self._waiting:
            while self._waiting:
                self._open(*self._waiting.popleft())
            for name, holder in self._holders:  # New code may have named more attributes.
                self._add_attributes(name, holder)
        self.variables = list(self._found.values())

    def _add_attributes(self, name: str, holder: Any) -> None:
        kinds = (holder if isinstance(holder, type) else type(holder)).__mro__
        is_whole = not self._names.isdisjoint(_READING_ALL)
        for owner in (holder, *(kind for kind in kinds if not is_library(package_of(kind)))):
            for attribute, value in list(getattr(owner, "__dict__", {}).items()):
                if attribute.startswith("__"):  # Python calls these without their names.
                    is_read = isinstance(value, FunctionType) and not attribute.startswith(
                        _NOT_RULES
                    )
                    is_read &= isinstance(holder, type) or "init__" not in attribute
                else:
                    is_read = attribute in self._names or (is_whole and not callable(value))
                if is_read:
                    fetch = getattr if isinstance(value, MemberDescriptorType) else getattr_static
                    self._add(holder, f"{name}.{attribute}", partial(fetch, holder, attribute))
                    if isinstance(value, FunctionType | property):  # super() may lead to it.
                        self._waiting += [] if id(value) in self._seen else [(name, value)]
        for attribute in self._optional:
            fetch_or_none = partial(getattr_static, holder, attribute, None)
            self._add(holder, f"{name}.{attribute}", fetch_or_none)

    def _add(
        self, holder: object, name: str, fetch: Callable[[], Any], is_followed: bool = True
    ) -> None:
        if (key := (id(holder), name.rpartition(".")[2])) in self._found:
            return
        variable = _Variable(name, fetch)
        variable.held, objects = variable.read()
        shared = _latest.get(key)
        if shared is not None and shared.held == variable.held:
            variable = shared
        self._found[key] = _latest[key] = variable
        self._waiting.extend((name, value) for value in objects if is_followed)

    def _open(self, name: str, value: Any) -> None:
        if id(value) in self._seen:
            return
        self._seen[id(value)] = value
        is_users = package_of(value) in self._homes or not is_library(package_of(value))
        if is_users or type(value) is SimpleNamespace:
            self._holders.append((name if name != "its own table" else "self", value))
            if isinstance(value, FunctionType):
                self._open_function(value)
        elif isinstance(value, Hashable) and not callable(value):
            for part in list(getattr(value, "__dict__", {}).values()):  # As of a graph.
                if type(part) in _CONTAINERS and not isinstance(value, ModuleType):
                    self._add(part, name, partial(_same, part), is_followed=False)
        if not isinstance(value, ModuleType | type):
            for link in _WRAPPERS if is_users else (*_WRAPPERS, *_LINKS):
                if getattr_static(value, link, _MISSING) is not _MISSING:
                    self._add(getattr(value, link), name, partial(_same, getattr(value, link)))

    def _open_function(self, function: FunctionType) -> None:
        self.functions.append(function)
        names, spelled = names_in(function.__code__)
        self._names |= spelled.union(*(names[x] for x in names if not x.startswith("STORE")))
        global_names = names["LOAD_GLOBAL"] | names["LOAD_NAME"]
        if not global_names.isdisjoint(("getattr", "hasattr")):
            self._optional |= spelled
        if any(not each.isdisjoint(("eval", "globals", "query")) for each in names.values()):
            global_names |= spelled
        for name in global_names:
            self._add(function.__globals__, name, partial(function.__globals__.__getitem__, name))
        for name in names["IMPORT_NAME"] & sys.modules.keys():
            self._waiting.append((name, sys.modules[name]))
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        for name, cell in cells:
            self._add(cell, name, partial(getattr, cell, "cell_contents"))
        if defaults := (function.__defaults__ or ()) + (*(function.__kwdefaults__ or {}).values(),):
            self._add(function, f"a default of {function.__name__}", partial(_same, defaults))


def reads_a_number_from(least: int, *roots: Any) -> bool:
    """Tell whether some functions may read so large a number, or so long a table."""
    search = _Search(roots)
    codes = (x for function in search.functions for x in with_inner(function.__code__))
    values = [x for code in codes for x in code.co_consts]
    for value in values:
        values += value if type(value) in (tuple, frozenset) else ()
    values += (x for variable in search.variables for level in variable.held for x in level)
    values += [end for x in values if type(x) is range for end in (x.start, x.stop)]
    numbers: list[Any] = [x for x in values if isinstance(x, Real)]
    # An array is held as its digest.
    return bytes in map(type, values) or any(abs(x) >= least for x in numbers)


def _same(value: T) -> T:
    return value


@lru_cache(maxsize=1024)
def names_in(code: CodeType) -> tuple[dict[str, set[str]], set[str]]:
    """Return the names that each kind of instruction uses, and the words in the code's strings."""
    every = list(with_inner(code))
    names: dict[str, set[str]] = {"LOAD_GLOBAL": set(), "LOAD_NAME": set(), "IMPORT_NAME": set()}
    for instruction in (x for each in every for x in dis.get_instructions(each)):
        if instruction.opcode in dis.hasname:
            names.setdefault(instruction.opname, set()).add(instruction.argval)
        elif instruction.opname in _READING_ALL:
            names[instruction.opname] = {instruction.opname}
    constants = (x for each in every for x in each.co_consts)
    texts = (x for each in constants for x in (each if type(each) is tuple else [each]))
    # A sentence is a docstring or a message, and names nothing.
    short = (x for x in texts if type(x) is str and len(x) < _SENTENCE)
    return names, {word for text in short for word in re.findall(r"\w+", text)}


def with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_inner(constant)


def package_of(value: Any) -> str:
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0]
    owner = value if isinstance(value, FunctionType | type) else type(value)
    return str(owner.__module__).partition(".")[0]


@lru_cache(maxsize=256)
def is_library(package: str) -> bool:
    path = str(getattr(sys.modules.get(package), "__file__", ""))
    is_installed = "site-packages" in path or "dist-packages" in path
    return is_installed or package in sys.stdlib_module_names or package == "exactprob"


@lru_cache(maxsize=256)
def _is_constant(kind: type) -> bool:
    return issubclass(kind, _CONSTANTS) or (
        issubclass(kind, Shown) and package_of(kind) == "exactprob"
    )


def _token(value: Any) -> object:
    """Return what tells whether this is still the same. Running a cell again changes nothing."""
    if isinstance(value, FunctionType):
        if value.__closure__ or value.__defaults__ or value.__kwdefaults__ or vars(value):
            return value
        return [
            (x.co_code, x.co_names, [repr(c) for c in x.co_consts if type(c) is not CodeType])
            for x in with_inner(value.__code__)
        ]
    is_data = type(value).__hash__ is None and type(value) is not SimpleNamespace
    if is_data and is_library(package_of(value)):  # Such as an array or a DataFrame.
        with suppress(pickle.PicklingError, TypeError, AttributeError):
            _Copier(data := io.BytesIO()).dump(value)
            return blake2b(data.getvalue()).digest()
    return id(value), _Kept(value)


class _Copier(pickle.Pickler):
    def persistent_id(self, value: object) -> int | None:
        """A table may hold functions, and the very chain whose rules read it."""
        return id(value) if isinstance(value, FunctionType | Shown) else None


@dataclass
class _Kept:
    """Keeps an object's id in use, and compares as equal to any other."""

    value: object = field(compare=False)
