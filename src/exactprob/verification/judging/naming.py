"""What to call a solver or a reference: in a report's title, and in code that runs."""

import sys
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any, NamedTuple


class Spelling(NamedTuple):
    """How the parts of a call of ``verify`` are written where it was called."""

    verify: str
    solver: str
    reference: str
    imports: tuple[str, ...] = ()
    blanks: tuple[str, ...] = ()
    """The names that stand for something that only the user can supply."""


def title_of(function: Any, role: str) -> str:
    """Return a function's short name, or ``role`` if it has none."""
    name = getattr(function, "__name__", "")
    if not (isinstance(name, str) and name.isidentifier()):
        return role
    owner = _owner(function)
    if owner is None or isinstance(owner, type):
        return name
    home = _home(function)
    return ".".join(home) if home else f"{type(owner).__name__}().{name}"


def spell(functions: Mapping[str, Any], namespace: Mapping[str, Any]) -> Spelling:
    """Write the function of each role in the caller's own names, with imports for the rest."""
    imports: set[str] = set()
    written, blanks = [], []
    for role, function in functions.items():
        code = _in_namespace(function, namespace, imports)
        if code is None:
            title = title_of(function, role)
            blanks.append(code := title if title.isidentifier() else role)
        written.append(code)
    verify, solver, reference = written
    return Spelling(verify, solver, reference, tuple(sorted(imports)), tuple(blanks))


def _in_namespace(thing: Any, namespace: Mapping[str, Any], imports: set[str]) -> str | None:
    own = getattr(thing, "__name__", None)
    if isinstance(own, str) and namespace.get(own) is thing:
        return own
    if home := _home(thing):
        module, path = home
        if (reached := _reached(f"{module}.{path}".split("."), namespace)) is None:
            imports.add(module)
        return reached or f"{module}.{path}"
    if (owner := _owner(thing)) is not None:
        if (code := _in_namespace(owner, namespace, imports)) is not None:
            return f"{code}.{own}"
        is_blank = type(owner).__init__ is object.__init__ and not getattr(owner, "__dict__", None)
        if is_blank and (code := _in_namespace(type(owner), namespace, imports)) is not None:
            return f"{code}().{own}"
    return next(_variables(thing, namespace), None)


def _variables(thing: Any, namespace: Mapping[str, Any]) -> Iterator[str]:
    """Yield the names that hold this, but not Jupyter's for its last outputs, which move on."""
    for name, value in namespace.items():
        if value is thing and name.isidentifier() and not name.startswith("_"):
            yield name


def _reached(parts: list[str], namespace: Mapping[str, Any]) -> str | None:
    """Return a dotted path from the last of its parts that the namespace has."""
    for count in reversed(range(1, len(parts))):
        start = _follow(sys.modules[parts[0]], parts[1:count])
        names = list(_variables(start, namespace))
        # A module's other name lasts, while another object's may be the variable of a loop.
        if parts[count - 1] in names or (names and isinstance(start, ModuleType)):
            name = parts[count - 1] if parts[count - 1] in names else names[0]
            return ".".join([name, *parts[count:]])
    return None


def _follow(start: Any, path: list[str]) -> Any:
    for name in path:
        start = getattr(start, name, None)
    return start


def _owner(function: Any) -> Any:
    return getattr(function, "__self__", None) if hasattr(function, "__func__") else None


def _home(thing: Any) -> tuple[str, str] | None:
    """Return the shortest module from which this can be imported, and its path in that."""
    if (owner := _owner(thing)) is not None:
        home = _home(owner)
        return home and (home[0], f"{home[1]}.{thing.__name__}")
    # SciPy's laws are objects with a name.
    paths = (getattr(thing, key, None) for key in ("__qualname__", "__name__", "name"))
    path = next((path for path in paths if isinstance(path, str)), None)
    if path is None:
        return None
    for module in _modules(thing, path):
        if module != "__main__" and _follow(sys.modules.get(module), path.split(".")) is thing:
            return module, path
    return None


def _modules(thing: Any, name: str) -> list[str]:
    if isinstance(module := getattr(thing, "__module__", None), str):
        parts = module.split(".")
        return [".".join(parts[: count + 1]) for count in range(len(parts))]
    # A ufunc does not know its module, so look for one that exports it.
    loaded = list(sys.modules.items())
    exporting = (key for key, x in loaded if name in getattr(x, "__dict__", {}).get("__all__", ()))
    return sorted(exporting, key=len)
