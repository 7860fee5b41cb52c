"""What the command line, results files and explorers know of a problem, without loading SymPy."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Alternative:
    """A flag that gives a parameter a value of another kind."""

    flag: str
    words: tuple[str, ...]
    help: str
    read: Callable[..., object]


@dataclass(frozen=True)
class Parameter:
    name: str
    help: str
    default: str | None = None
    """As it would be typed; None if the parameter is required."""

    aliases: tuple[str, ...] = ()
    """Other names of its column in a results file."""

    read: Callable[[str], object] = str
    """Turns text into an argument, where the problem does not read the text itself."""

    write: Callable[[Any], str] | None = None
    """The reverse of ``read``, for a value that is not a number."""

    alternatives: tuple[Alternative, ...] = ()
    is_chance: bool = False
    keyword_only: bool = False
    slider: tuple[int, int, int] | None = None
    """The lowest, first and highest value in an explorer; for a chance, in percent."""

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


@dataclass(frozen=True)
class Interface:
    command: str
    home: str
    """Where the class is, as ``module:name``."""

    summary: str
    parameters: tuple[Parameter, ...]
    distributions: tuple[str, ...]
    """The methods that return one. The first tells wins from losses."""

    examples: tuple[str, ...]

    @property
    def positional(self) -> tuple[Parameter, ...]:
        return tuple(parameter for parameter in self.parameters if not parameter.keyword_only)

    def load(self) -> Any:
        module, name = self.home.split(":")
        return getattr(import_module(module), name)

    def cases(self) -> Iterable[tuple[Any, ...]]:
        """Return arguments on which to verify a solver. A prefix of each may be used instead."""
        package = self.home.rpartition(".")[0]
        found: Iterable[tuple[Any, ...]] = import_module(f"{package}.cases").cases()
        return found
