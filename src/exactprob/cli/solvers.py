"""A user's solver, found from ``file.py:name`` or ``module:name``."""

import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

from exactprob.errors import ParameterError
from exactprob.verification.signatures import signature_of


class Solver:
    """The function at an address, which another process finds there too, and need not copy."""

    def __init__(self, address: str) -> None:
        # Loading may change the working folder.
        is_file = not _is_module(address.rpartition(":")[0])
        self._address = os.path.join(os.getcwd(), address) if is_file else address
        self.__wrapped__ = _function_at(address)
        self.__signature__ = signature_of(self.__wrapped__)

    def __call__(self, *inputs: Any, **named: Any) -> Any:
        return self.__wrapped__(*inputs, **named)

    def __reduce__(self) -> tuple[Any, ...]:
        return _function_at, (self._address,)


def _function_at(address: str) -> Callable[..., Any]:
    source, _, name = address.rpartition(":")
    if not source or not name:
        raise ParameterError(f"--solver takes file.py:name or module:name, not {address!r}")
    try:
        found = _find(_load(source), name, source)
    except ParameterError:
        raise
    except (Exception, SystemExit) as error:
        raise ParameterError(f"loading {address} raised {type(error).__name__}: {error}") from None
    if not callable(found) or inspect.isclass(found):
        raise ParameterError(f"{name} in {source} is not a function; name one, or Class.method")
    solver: Callable[..., Any] = found
    return solver


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Keep what a solver prints, from Python or from native code, out of the report."""
    sys.stdout.flush()
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)


def _is_module(source: str) -> bool:
    return Path(source).suffix != ".py" and len(Path(source).parts) == 1


def _load(source: str) -> ModuleType:
    path = Path(source)
    if _is_module(source):
        sys.path.insert(0, "")
        return import_module(source)
    if not path.is_file():
        raise ParameterError(f"there is no file {source}")
    sys.path.insert(0, str(path.resolve().parent))
    name = path.stem.replace(".", "_")  # A dot would make it part of a package.
    while name in sys.modules:
        name += "_solver"
    loader = SourceFileLoader(name, source)
    spec = spec_from_loader(name, loader)
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    loader.exec_module(module)
    return module


def _find(module: ModuleType, name: str, source: str) -> Any:
    found: Any = module
    for part in name.split("."):
        if not hasattr(found, part):
            raise ParameterError(f"{source} has no {name}; check the spelling of {part!r}")
        owner, found = found, getattr(found, part)
        if inspect.isclass(owner) and _needs_instance(owner, part):
            found = _on_new_instances(owner, part)
    return found


def _needs_instance(owner: type, name: str) -> bool:
    member = inspect.getattr_static(owner, name)
    return callable(member) and not isinstance(member, staticmethod | classmethod | type)


def _on_new_instances(owner: type, name: str) -> Callable[..., Any]:
    """Give each case an instance of its own, as online judges do, so that no memo carries over."""

    def solver(*inputs: Any) -> Any:
        return getattr(owner(), name)(*inputs)

    vars(solver)["__signature__"] = inspect.signature(getattr(owner(), name))
    solver.__name__ = name
    return solver
