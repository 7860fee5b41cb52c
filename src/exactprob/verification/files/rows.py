"""What every kind of results file is read into."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from exactprob.errors import ParameterError
from exactprob.numbers.interface import Parameter

FORMAT_VERSION = 1
RESULT = "result"


class Row(NamedTuple):
    place: str
    """Such as "line 3", for messages."""

    cells: Sequence[str]


class TableFile(NamedTuple):
    header: Row
    rows: list[Row]
    delimiter: str = ","
    notes: tuple[str, ...] = ()
    """What the user should know of how the file was read."""

    problem: str | None = None
    is_json: bool = False


class Headings:
    """The names by which a header may call the result and each parameter."""

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.names = [parameter.name for parameter in parameters]
        meanings = {name: p.name for p in parameters for name in (p.name, *p.aliases)}
        # Letter case counts only where it has to, as for the n and N of hypergeom.
        self._minds_case = len({name.lower() for name in self.names}) < len(self.names)
        self._meanings = {self._key(name): meaning for name, meaning in meanings.items()}

    def _key(self, heading: str) -> str:
        key = re.sub(r"[\s_.\-]", "", heading)
        return key if self._minds_case and len(key) == 1 else key.lower()

    def meaning(self, heading: str) -> str | None:
        """Return "result" or a parameter's name; None for any other column."""
        key = self._key(heading)
        return RESULT if key == RESULT else self._meanings.get(key)

    def is_header(self, cells: Sequence[str]) -> bool:
        meanings = set(map(self.meaning, cells)) - {None}
        return RESULT in meanings and len(meanings) > 1

    def __str__(self) -> str:
        return f"the columns {RESULT} and one or more of {', '.join(self.names)}"


def require_known_format(version: str) -> None:
    if version.isdecimal() and len(version) < 9 and int(version) > FORMAT_VERSION:
        raise ParameterError(f"it has format {version}, from a later release; upgrade exactprob")
