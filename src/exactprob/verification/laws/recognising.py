"""From a reference to its Interface."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from exactprob.numbers.interface import Interface
from exactprob.problems import interface_of
from exactprob.verification.laws.interfaces import LAW_INTERFACES, MOMENTS, LawInterface


@dataclass(frozen=True)
class _FrozenInterface(LawInterface):
    """A method of a frozen law, which takes the point or the level alone."""

    frozen: Any = field(default=None, compare=False)

    @property
    def title(self) -> str:
        return f"{self.frozen!r}.{self.function}"

    def load(self) -> Any:
        return getattr(self.frozen, self.function)

    def cases(self) -> Iterable[tuple[Any, ...]]:
        from exactprob.verification.laws.cases import frozen_cases

        return frozen_cases(self.frozen, self.function)


def interface_for(reference: object) -> Interface | None:
    """Return the interface of a problem class or of a law's function; None for anything else."""
    if not str(getattr(reference, "__module__", "")).startswith("exactprob.stats"):
        return interface_of(reference)
    alike = [x for x in LAW_INTERFACES if x.function == getattr(reference, "__name__", None)]
    if not alike:
        return None
    if found := next((x for x in alike if x.load() == reference), None):
        return found
    law = getattr(reference, "__self__", None)
    model = alike[0] if hasattr(law, "ppf") else alike[-1]  # The last law is the continuous one.
    parameters = () if model.function in MOMENTS else model.parameters[:1]
    return _FrozenInterface(model.command, model.home, model.summary, parameters, (), (), law)
