"""Rows of results, told from the titles, comments and rules around them."""

import re
from collections.abc import Iterable, Sequence

from exactprob.errors import ParameterError
from exactprob.verification.files.cells import looks_like_a_value
from exactprob.verification.files.rows import RESULT, Headings, Row

_RULE = re.compile(r"(:?-+:?)?")
_PLACES_LISTED = 10


class Shape:
    """What a row looks like under a header."""

    def __init__(self, header: Row, headings: Headings) -> None:
        self.header = header
        meanings = list(map(headings.meaning, header.cells))
        self.used = [place for place, meaning in enumerate(meanings) if meaning]
        self._result = meanings.index(RESULT)

    def is_like_data(self, cells: Sequence[str]) -> bool:
        """Tell whether a line where no row should be is one all the same."""
        if cells and cells[0].startswith("#"):
            return self._fits(cells)
        values = sum(map(looks_like_a_value, cells))
        is_mostly_values = 2 * values > sum(map(bool, cells))
        return values >= 2 and (is_mostly_values or len(cells) == len(self.header.cells))

    def _fits(self, cells: Sequence[str]) -> bool:
        """A first cell such as #case2 or #N/A starts no comment if the rest is a row."""
        values = {place for place, cell in enumerate(cells) if looks_like_a_value(cell)}
        if 2 * len(values.intersection(self.used)) > len(self.used):
            return True
        beyond = range(len(self.header.cells), len(cells))
        return self._result in values and all(x in values or not cells[x] for x in beyond)

    def sift(self, lines: Iterable[Row]) -> tuple[list[Row], tuple[str, ...]]:
        """Return the rows among the lines under the header, and a note on those left out."""
        rows, skipped = [], []
        for row in lines:
            if all(map(_RULE.fullmatch, row.cells)):
                continue
            is_comment = row.cells[0].startswith("#") and not self._fits(row.cells)
            if is_comment or row.cells == self.header.cells:
                skipped.append(row.place)
            else:
                rows.append(row)
        listed = ", ".join(skipped[:_PLACES_LISTED])
        if len(skipped) > _PLACES_LISTED:
            listed += f" and {len(skipped) - _PLACES_LISTED:,} more"
        return rows, (f"skipped as a comment or a repeated header: {listed}",) if skipped else ()


def require_no_rows_above(lines: Iterable[Row], shape: Shape) -> None:
    for row in lines:
        if sum(map(looks_like_a_value, row.cells)) >= 2 and shape.is_like_data(row.cells):
            raise ParameterError(
                f"{row.place} looks like a row of results, but stands above the header on "
                f"{shape.header.place}; move it below, or delete it"
            )
