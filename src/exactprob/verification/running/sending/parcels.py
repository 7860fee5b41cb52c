"""A solver packed with what a fresh interpreter lacks: settings, modules and their changes."""

import io
import pickle
import sys
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

from exactprob.verification.running.sending import modules, settings
from exactprob.verification.running.sending.modules import Homes
from exactprob.verification.running.sending.pickling import Pickler, dump, pickled_or_none

# Code that names one of these may use any of its globals.
_DYNAMIC = frozenset(("eval", "exec", "globals"))


def pack(solver: Callable[..., Any]) -> bytes:
    file, homes = io.BytesIO(), Homes()
    pickler = Pickler(file, homes)
    pickle.dump((list(sys.path), modules.own_files()), file)
    dump(pickler, solver, "timeout")
    dump(pickler, _hidden_globals(pickler, homes), "timeout")
    dump(pickler, _named_in_main(pickler), "timeout")
    pickle.dump(_module_states(homes), file)
    pickle.dump([(module, pickled_or_none(x)) for module, x in settings.current()], file)
    return file.getvalue()


def unpack(parcel: bytes) -> Any:
    file = io.BytesIO(parcel)
    sys.path[:], files = pickle.load(file)
    sys.meta_path.insert(1, modules.Finder(files))
    unpickler = pickle.Unpickler(file)
    solver = unpickler.load()
    for function, values in unpickler.load():
        function.__globals__.update(values)
    vars(sys.modules["__main__"]).update(unpickler.load())
    for name, state in pickle.load(file).items():
        modules.restore(name, state, pickled_or_none)
    for module, setting in pickle.load(file):
        if setting is not None and module in sys.modules:  # Nothing loads just to be set up.
            pickle.loads(setting)()
    return solver


def _hidden_globals(pickler: Pickler, homes: Homes) -> list[tuple[FunctionType, dict[str, Any]]]:
    def sendable(values: dict[str, Any]) -> dict[str, Any]:
        named = {name: x for name, x in values.items() if not name.startswith("__")}
        return {name: x for name, x in named.items() if pickled_or_none(x, homes)}

    functions = [x for x in pickler.copied if isinstance(x, FunctionType)]
    return [(f, sendable(f.__globals__)) for f in functions if _is_dynamic(f.__code__)]


def _is_dynamic(code: CodeType) -> bool:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return not _DYNAMIC.isdisjoint(code.co_names) or any(map(_is_dynamic, inner))


def _named_in_main(pickler: Pickler) -> dict[str, Any]:
    """A solver that hands its helpers to a process pool needs them found by their names."""
    copied = set(map(id, pickler.copied))
    return {name: x for name, x in list(vars(sys.modules["__main__"]).items()) if id(x) in copied}


def _module_states(homes: Homes) -> dict[str, dict[str, bytes]]:
    """Return the values in those of the user's modules that the solver reaches."""
    states: dict[str, dict[str, bytes]] = {}
    while names := sorted(homes.reached - states.keys()):
        for name in names:
            values = {path: pickled_or_none(x, homes) for path, x in modules.slots(name)}
            states[name] = {path: data for path, data in values.items() if data is not None}
    return states
