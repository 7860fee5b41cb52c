"""The user's own modules: which can be imported again, and what has changed in them since."""

import pickle
import site
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, reduce
from importlib import import_module
from importlib.machinery import ModuleSpec, all_suffixes
from importlib.util import spec_from_file_location
from os.path import abspath, isfile, join
from types import FunctionType, ModuleType
from typing import Any

_INSTALLED = tuple(
    join(folder, "")
    for folder in (
        *map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib", "platlib")),
        *site.getsitepackages(),
        site.getusersitepackages(),
    )
)


def _loaded() -> dict[str, dict[str, Any]]:
    """Return each module's globals, without waking one that loads lazily."""
    modules = ((name, x) for name, x in sys.modules.copy().items() if ModuleType in type(x).__mro__)
    return {name: object.__getattribute__(module, "__dict__") for name, module in modules}


def own_files() -> dict[str, str]:
    """Return the file of each module that is neither installed nor ours."""
    files = {name: values.get("__file__") for name, values in _loaded().items()}
    return {
        name: abspath(file)
        for name, file in files.items()
        if isinstance(file, str)
        and not file.startswith(_INSTALLED)
        and name.partition(".")[0] not in ("exactprob", "__main__", "__mp_main__")
    }


class Finder:
    """Finds a module where it was, even if it was loaded by its file's name."""

    def __init__(self, files: dict[str, str]) -> None:
        self._files = files

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return spec_from_file_location(name, self._files[name]) if name in self._files else None


class Homes:
    """What another process can get by an import."""

    def __init__(self) -> None:
        self._loaded, self._files = _loaded(), own_files()
        self._running = set(_running_modules())
        self.reached: set[str] = set()
        """Those of the user's modules that a pickle has named."""

    def can_import(self, name: str) -> bool:
        if name not in self._loaded or name in ("__main__", "__mp_main__"):
            return False
        if name not in self._files:
            values = self._loaded[name]
            return bool(values.get("__spec__") or values.get("__file__") or "." in name)
        # To import one that has not finished would run its call of verify once more.
        file, package = self._files[name], name.rpartition(".")[0]
        is_there = isfile(file) and file.endswith(tuple(all_suffixes()))
        is_finished = id(self._loaded[name]) not in self._running
        return is_there and is_finished and (not package or self.can_import(package))

    def reach(self, name: str) -> bool:
        """Take note that a pickle needs a module, and tell whether that can be imported."""
        if not self.can_import(name):
            return False
        if name in self._files:
            self.reached.add(name)
        return True

    def address(self, value: object) -> tuple[str, str] | None:
        """Return a module that has the value as a global, and its name there."""
        return next((x for x in self._globals.get(id(value), ()) if self.can_import(x[0])), None)

    @cached_property
    def _globals(self) -> dict[int, list[tuple[str, str]]]:
        found: dict[int, list[tuple[str, str]]] = {}
        for module, values in self._loaded.items():
            for name, value in values.copy().items():
                if not name.startswith("__") and module not in ("builtins", "sys"):
                    found.setdefault(id(value), []).append((module, name))
        return found


def _running_modules() -> Iterator[int]:
    for innermost in sys._current_frames().values():  # noqa: SLF001
        for frame, _ in traceback.walk_stack(innermost):
            if frame.f_code.co_name == "<module>" and frame.f_locals is frame.f_globals:
                yield id(frame.f_globals)


def imported(module: str, name: str) -> Any:
    return getattr(import_module(module), name)


def slots(module: str) -> Iterator[tuple[str, Any]]:
    """Yield what may have been set in a module or its classes, or edited in its file since."""

    def within(owner: object, prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in vars(owner).copy().items():
            if name.startswith(("__", "_abc_")):
                continue
            path = prefix + name
            yield path, value
            if type(value) is FunctionType and value.__module__ == module:
                yield f"{path}.__code__", value.__code__
            elif type(value) is type and (value.__module__, value.__qualname__) == (module, path):
                yield from within(value, f"{path}.")

    return within(sys.modules[module], "")


def restore(module: str, state: dict[str, bytes], dumps: Callable[[Any], bytes | None]) -> None:
    """Import a module, and set those of its slots that the import leaves otherwise."""
    root = import_module(module)
    fresh = dict(slots(module))
    for path, data in state.items():
        if path not in fresh or dumps(fresh[path]) != data:
            *owners, name = path.split(".")
            with suppress(Exception):  # The solver may have no use for it. It stays as imported.
                setattr(reduce(getattr, owners, root), name, pickle.loads(data))
