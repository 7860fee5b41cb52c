"""cloudpickle, taught the other things that solvers are made of."""

import io
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType, ModuleType
from typing import IO, Any

import cloudpickle

from exactprob.errors import ParameterError, brief
from exactprob.verification.running.sending.modules import Homes, imported
from exactprob.verification.running.sending.native import reduce_native
from exactprob.verification.running.sending.remaking import (
    CACHED,
    reduce_cached,
    reduce_mpmath,
    remake,
)

_REGISTRY_LOCK = threading.Lock()


class Pickler(cloudpickle.Pickler):
    """It copies what cannot be imported and, with ``homes``, imports what cannot be copied."""

    def __init__(self, file: IO[bytes], homes: Homes | None, *, is_trial: bool = False) -> None:
        super().__init__(file)
        self._homes, self._is_trial = homes, is_trial
        self.copied: list[Any] = []
        """The functions and classes that went by value."""

        self.last: Any = None
        """After a failure, what is to blame."""

    def reducer_override(self, value: Any) -> Any:
        self.last = value
        if type(value) is ModuleType:
            return self._module(value)
        if of_mpmath := reduce_mpmath(value):
            return of_mpmath
        is_definition = issubclass(type(value), (FunctionType, type, CACHED))
        if is_definition and _is_named(value) and self._imports(value.__module__):
            return super().reducer_override(value)
        native = reduce_native(value)
        # An import also sets a native library up again, as its module did here.
        if (address := self._address(value)) and (native or not self._can_copy(value)):
            self._imports(address[0])
            return imported, address
        if is_definition and not native:
            return self._by_value(value)
        return native or remake(value) or NotImplemented

    def _address(self, value: Any) -> tuple[str, str] | None:
        if self._homes is None or self._is_trial or issubclass(type(value), type):
            return None
        return self._homes.address(value)

    def _can_copy(self, value: Any) -> bool:
        try:
            Pickler(io.BytesIO(), self._homes, is_trial=True).dump(value)
        except Exception:
            return False
        return type(value) is not object  # A sentinel is nothing but its identity.

    def _imports(self, module: Any) -> bool:
        """Tell whether the other process is to import a module, and take note if so."""
        if self._homes is None:
            return module in sys.modules and module != "__main__"
        return self._homes.reach(module)

    def _module(self, module: ModuleType) -> Any:
        name = module.__name__
        if sys.modules.get(name) is module and (self._imports(name) or name == "__main__"):
            return NotImplemented
        values = {key: x for key, x in vars(module).items() if not key.startswith("__")}
        return ModuleType, (name,), values

    def _by_value(self, definition: Any) -> Any:
        self.copied.append(definition)
        if type(definition) is CACHED:
            return reduce_cached(definition)
        if not _is_named(definition) or definition.__module__ == "__main__":
            return super().reducer_override(definition)
        with _registered(sys.modules[definition.__module__]):
            return super().reducer_override(definition)


def _is_named(definition: Any) -> bool:
    found = sys.modules.get(getattr(definition, "__module__", ""))
    for name in getattr(definition, "__qualname__", "").split("."):
        found = getattr(found, name, None)
    return found is definition


@contextmanager
def _registered(module: ModuleType) -> Iterator[None]:
    """Have cloudpickle copy what a module defines, and then leave its registry as it was."""
    with _REGISTRY_LOCK:
        was_registered = module.__name__ in cloudpickle.list_registry_pickle_by_value()
        cloudpickle.register_pickle_by_value(module)
        try:
            yield
        finally:
            if not was_registered:
                cloudpickle.unregister_pickle_by_value(module)


def dump(pickler: Pickler, value: object, option: str) -> None:
    try:
        pickler.dump(value)
    except Exception as error:
        raise ParameterError(
            f"{option} copies the solver to another process, but {_blamed(pickler)} cannot be "
            f"copied ({error}); make it inside the function, or at the top of a module that you "
            "import"
        ) from error


def _blamed(pickler: Pickler) -> str:
    for function in reversed(pickler.copied):
        for name, value in getattr(function, "__globals__", {}).items():
            if value is pickler.last:
                return f"the global {name}"
    return brief(pickler.last)


def pickled(value: object, option: str) -> bytes:
    file = io.BytesIO()
    dump(Pickler(file, None), value, option)
    return file.getvalue()


def pickled_or_none(value: object, homes: Homes | None = None) -> bytes | None:
    file = io.BytesIO()
    try:
        Pickler(file, homes, is_trial=True).dump(value)
    except Exception:
        return None
    return file.getvalue()
