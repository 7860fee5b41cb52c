"""How the reports of statistical tests are shown."""

from collections.abc import Iterator

from exactprob.rendering.document import Passage
from exactprob.rendering.lines import Decimal
from exactprob.rendering.tables import Table, html_text
from exactprob.verification.judging.verdict import POWER_OF_TEN, verdict_html, with_powers


class Summary(Passage):
    """A verdict and its figures, in lines that hold no text of the user's, and perhaps a table."""

    passed: bool
    _summary: str

    def _tables(self) -> list[Table]:
        return []

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return "\n".join([self._summary, *(table.text() for table in self._tables())])

    def _parts(self) -> Iterator[object]:
        yield from map(with_powers, self._summary.splitlines())
        yield from self._tables()

    def _repr_html_(self) -> str:
        text = POWER_OF_TEN.sub(lambda found: Decimal(found[0]).unicode(), self._summary)
        verdict, *lines = text.splitlines()
        body = [f"<p>{html_text(line)}</p>" for line in lines]
        return verdict_html(verdict, "".join(body + [table.html() for table in self._tables()]))
