"""A distribution as a table: whole, or its likeliest stretch."""

from itertools import accumulate

from exactprob import limits
from exactprob.distribution.chances import Chances, Weights
from exactprob.limits.units import ENTRY_BYTES, VISIT
from exactprob.rendering.lines import text_lines
from exactprob.rendering.tables import Cell, Table
from exactprob.rendering.text import decimal, label
from exactprob.symbolic.fields import total

SHOWN_DIGITS = 6
_SHOWN_ROWS = 30
_LEFT_OUT_DIGITS = 3
# Irrational chances are slow to weigh, so of more than this many the first are shown.
_MOST_WEIGHED = 2000


class WholeTable(Table):
    """Every row of a distribution: text when printed, a table in Jupyter and in ``latex``."""

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return f'<div style="overflow-wrap: anywhere">{self.html()}</div>'


def table(chances: Chances, digits: int = SHOWN_DIGITS, places: range | None = None) -> WholeTable:
    if places is None:
        places = range(len(chances.outcomes))
        bits = chances.denominator.bit_length() if isinstance(chances, Weights) else 0
        seconds, memory = VISIT + limits.gcd(bits), 5 * ENTRY_BYTES + bits / 4
        limits.require(limits.Cost(len(places) * seconds, len(places) * memory), "the table")
    rows: list[list[Cell]] = [[label(chances.outcomes[i]), chances.at(i)] for i in places]
    if chances.has_symbols():
        return WholeTable(["outcome", "probability"], rows)
    rows = [[outcome, chance, decimal(chance, digits)] for outcome, chance in rows]
    return WholeTable(["outcome", "probability", "decimal"], rows)


def summary(chances: Chances) -> str:
    """Return math-mode LaTeX for a screenful of rows, which says what it leaves out."""
    count = len(chances.outcomes)
    if count <= _SHOWN_ROWS:
        return table(chances).array()
    if chances.has_symbols() or not (chances.is_rational or count <= _MOST_WEIGHED):
        places = range(_SHOWN_ROWS)
        notes = [f"The first {_SHOWN_ROWS} of {count:,} outcomes."]
    else:
        places = _likeliest(chances)
        rest = total([1 - chances.among(places)])
        notes = [
            f"The likeliest stretch of {_SHOWN_ROWS} among {count:,} outcomes.",
            f"Those left out have a chance of {decimal(rest, _LEFT_OUT_DIGITS)} in all.",
        ]
    lines = [table(chances, places=places).array()]
    lines += [line for note in [*notes, "Use .table() for every row."] for line in text_lines(note)]
    return r"\begin{array}{l} " + r" \\ ".join(lines) + r" \end{array}"


def _likeliest(chances: Chances) -> range:
    """Return the stretch with the most chance. A running total would lose the tails to rounding."""
    heights = chances.doubles()
    changes = (new - old for new, old in zip(heights[_SHOWN_ROWS:], heights, strict=False))
    gains = list(accumulate(changes, initial=0.0))
    start = gains.index(max(gains))
    return range(start, start + _SHOWN_ROWS)
