"""Names for the variables that a formula adds to the user's own."""

from collections.abc import Iterable
from itertools import chain, count
from typing import Any

import sympy

from exactprob.pickles import portable

_SPARE_LETTERS = "ijlhtvyz"


@portable
class Index(sympy.Dummy):
    """A bound variable: equal to no symbol of the user's, and printed as its bare name."""

    def _sympystr(self, printer: Any) -> str:
        return str(self.name)


class Names:
    """Hands out names that the parameters do not use, and each of them once."""

    def __init__(self, parameters: Iterable[object]) -> None:
        expressions = (value for value in parameters if isinstance(value, sympy.Basic))
        self._taken = {symbol.name for expr in expressions for symbol in expr.atoms(sympy.Symbol)}

    def _take(self, wanted: str, spares: str = "") -> str:
        candidates = chain([wanted], spares, (f"{wanted}_{number}" for number in count(1)))
        name = next(name for name in candidates if name not in self._taken)
        self._taken.add(name)
        return name

    def index(self, wanted: str) -> sympy.Symbol:
        # The fixed dummy_index makes the same formula equal to itself when it is built again.
        return Index(self._take(wanted, _SPARE_LETTERS), dummy_index=0, integer=True)

    def variable(self, wanted: str) -> sympy.Symbol:
        return Index(self._take(wanted), dummy_index=0)

    def symbol(self, wanted: str) -> sympy.Symbol:
        return sympy.Symbol(self._take(wanted))

    def function(self, wanted: str) -> Any:
        return sympy.Function(self._take(wanted))
