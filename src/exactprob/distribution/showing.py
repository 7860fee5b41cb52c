"""A distribution as a table: whole, or its likeliest stretch."""

from contextlib import suppress
from itertools import accumulate

import sympy

from exactprob import limits
from exactprob.distribution.chances import Chances, Weights, complement
from exactprob.errors import ExactProbError
from exactprob.limits.units import ENTRY_BYTES, VISIT
from exactprob.rendering.lines import Decimal
from exactprob.rendering.tables import Cell, Table
from exactprob.rendering.text import decimal, label
from exactprob.rendering.widths import SCREEN
from exactprob.rendering.words import Inline, Words, sentence_lines

SHOWN_DIGITS = 6
_SHOWN_ROWS = 30
_LEFT_OUT_DIGITS = 3
# Irrational chances are slow to weigh, so of more than this many the first are shown.
_MOST_WEIGHED = 500


class WholeTable(Table):
    """Every row of a distribution: text when printed, a table in Jupyter and in ``latex``."""

    # MathJax and KaTeX cannot set thousands of rows.
    _repr_latex_ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return self.html()


def table(chances: Chances, digits: int) -> Table:
    """Return every row, with decimals unless there are symbols."""
    count = len(chances.outcomes)
    bits = chances.denominator.bit_length() if isinstance(chances, Weights) else 0
    seconds, memory = VISIT + limits.gcd(bits), 5 * ENTRY_BYTES + bits / 4
    limits.require(limits.Cost(count * seconds, count * memory), "the table")
    return _rows(chances, range(count), None if chances.has_symbols() else digits)


def _rows(chances: Chances, places: range, digits: int | None) -> Table:
    rows: list[list[Cell]] = [[label(chances.outcomes[i]), chances.at(i)] for i in places]
    if digits is None:
        return WholeTable(["outcome", "probability"], rows)
    rows = [[outcome, chance, Decimal(decimal(chance, digits))] for outcome, chance in rows]
    return WholeTable(["outcome", "probability", "decimal"], rows)


def summary(chances: Chances) -> list[str]:
    """Return lines of LaTeX for a screenful of rows, which say what they leave out."""
    count = len(chances.outcomes)
    first = range(min(count, _SHOWN_ROWS))
    opening = f"The first {_SHOWN_ROWS} of {count:,} outcomes are shown."
    if not chances.has_symbols():
        with suppress(ExactProbError):  # A formula may have no decimal within reach.
            if not (chances.is_rational or count <= _MOST_WEIGHED):
                return _lines(chances, first, SHOWN_DIGITS, opening)
            places = _likeliest(chances)
            return _lines(chances, places, SHOWN_DIGITS, _left_out(chances, places))
    return _lines(chances, first, None, opening)


def _lines(chances: Chances, places: range, digits: int | None, note: str) -> list[str]:
    lines = [_rows(chances, places, digits).array()]
    if len(places) < len(chances.outcomes):
        lines += sentence_lines(note + " Use .table() for every row.", SCREEN)
    return lines


def _left_out(chances: Chances, places: range) -> str:
    if chances.is_rational:
        rest = complement(chances.among(places))
    else:
        rest = sympy.Add(*(c for i, c in enumerate(chances.expressions()) if i not in places))
    chance = Decimal(decimal(rest, _LEFT_OUT_DIGITS))
    return Words(
        f"These {len(places)} of the {len(chances.outcomes):,} outcomes ",
        "are the likeliest stretch. ",
        "Those left out have a chance of ",
        Inline(chance.text, chance.tex()),
        " in all.",
    )


def _likeliest(chances: Chances) -> range:
    """Return the stretch that gains the most chance over the first one."""
    heights = chances.doubles()
    changes = (new - old for new, old in zip(heights[_SHOWN_ROWS:], heights, strict=False))
    gains = list(accumulate(changes, initial=0.0))
    start = gains.index(max(gains))
    return range(len(heights))[start : start + _SHOWN_ROWS]
