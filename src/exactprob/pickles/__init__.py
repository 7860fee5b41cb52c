"""What the pickles of earlier releases need from today's package.

A pickle names each class by its module, and stores its attributes by name. Those of each release
are in tests/released, so a move or a renaming that is not told here fails a test.
"""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

# {a module that is gone: {a name in it: where that is now}}
_MOVED = {
    "verification.check": {"Check": "verification.judging.check"},
    "verification.report": {"Report": "verification.judging.report"},
    "verification.tolerance": dict.fromkeys(
        ("FloatFormat", "Tolerance"), "verification.judging.tolerance"
    ),
}


def keep_old_addresses() -> None:
    """Let each module that is gone be imported still, without loading anything yet."""
    for old, homes in _MOVED.items():
        module = sys.modules[f"exactprob.{old}"] = ModuleType(f"exactprob.{old}")
        vars(module)["__getattr__"] = partial(_find, homes)


def _find(homes: dict[str, str], name: str) -> object:
    if name not in homes:
        raise AttributeError(name)
    return getattr(import_module(f"exactprob.{homes[name]}"), name)


def run_of_old_report(state: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of a Run, which 0.1.0 kept in the Report itself."""
    fields = ("solver", "reference", "names", "tolerance", "timeout", "notes", "command")
    return {name: state[f"_{name}"] for name in fields}
