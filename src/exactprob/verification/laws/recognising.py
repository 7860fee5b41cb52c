"""From a reference to its Interface."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from exactprob.numbers.interface import Interface
from exactprob.problems import interface_of
from exactprob.stats.frozen import Law, model_of
from exactprob.stats.laws import identify
from exactprob.verification.laws.cases import frozen_cases
from exactprob.verification.laws.interfaces import LAW_INTERFACES, MOMENTS, LawInterface

_BY_NAMES: dict[object, LawInterface] = {(x.law, x.function): x for x in LAW_INTERFACES}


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
        return frozen_cases(self.frozen, self.function)


def interface_for(reference: object) -> Interface | None:
    """Return the interface of a problem class or of a law's function; None for anything else."""
    law = getattr(reference, "__self__", None)
    if not isinstance(law, Law):
        return _BY_NAMES.get(identify(reference)) or interface_of(reference)
    direct = _BY_NAMES.get((model_of(law).name, getattr(reference, "__name__", "")))
    if direct is None:
        return None
    parameters = () if direct.function in MOMENTS else direct.parameters[:1]
    return _FrozenInterface(direct.command, direct.home, direct.summary, parameters, (), (), law)
