"""What the command line, results files and explorers know of a problem or a law, without SymPy."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from operator import attrgetter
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
    """One argument. It is a whole number, 0 or more, unless a field here says otherwise."""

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

    is_real: bool = False
    """Any real number, such as a mean or a shape."""

    is_signed: bool = False
    """A whole number as a rule, but it may be negative, as an outcome may."""

    is_list: bool = False
    """A tuple of such numbers. ``read`` and ``write`` turn it from and to text."""

    is_labels: bool = False
    """Labels, which are never read as numbers."""

    is_optional: bool = False
    """It may be None, which is typed as ``none``. The class takes it by name alone."""

    first_text: str | None = None
    """What an explorer's text box holds at first, where a slider will not do."""

    @property
    def is_float(self) -> bool:
        """Whether a solver holds it, or each of its items, in floating point."""
        return self.is_chance or self.is_real

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


@dataclass(frozen=True)
class Interface:
    """A problem class or a function of a law: what it takes, and where it is."""

    command: str
    home: str
    """Where the class or function is, as ``module:name``."""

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
        return attrgetter(name)(import_module(module))

    @property
    def title(self) -> str:
        """What a report calls it."""
        return self.home.partition(":")[2]

    def answer(self, arguments: Mapping[str, Any]) -> Any:
        """Return the problem, or the function's exact value, for these arguments by name."""
        return self.load()(**arguments)

    def make(self, problem_class: Any, case: tuple[Any, ...]) -> Any:
        """Return the problem whose parameters have these values, in order."""
        pairs = zip(self.parameters, case, strict=False)
        named = {p.name: value for p, value in pairs if p.is_optional or p.keyword_only}
        return problem_class(*case[: len(case) - len(named)], **named)

    def cases(self) -> Iterable[tuple[Any, ...]]:
        """Return arguments on which to verify a solver. A prefix of each may be used instead."""
        package = self.home.rpartition(".")[0]
        found: Iterable[tuple[Any, ...]] = import_module(f"{package}.cases").cases()
        return found
