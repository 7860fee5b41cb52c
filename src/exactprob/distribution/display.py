"""A distribution as a table: whole, or its likeliest stretch."""

from contextlib import suppress
from itertools import accumulate

import sympy

from exactprob.display.linebreak import Decimal
from exactprob.display.tables import Cell, Table
from exactprob.display.text import decimal, label
from exactprob.display.words import Inline, Words
from exactprob.distribution.weights import Chances, Weights, complement
from exactprob.errors import ExactProbError
from exactprob.limits import ENTRY_BYTES, VISIT, gcd, require

_DIGITS = 6
_SHOWN_ROWS = 30
_LEFT_OUT_DIGITS = 3
# Irrational chances are slow to weigh, so of more than this many the first are shown.
_MOST_WEIGHED = 500


def table(chances: Chances, digits: int) -> Table:
    """Return every row, with decimals unless there are symbols."""
    count = len(chances.outcomes)
    bits = chances.denominator.bit_length() if isinstance(chances, Weights) else 0
    seconds, memory = VISIT + gcd(bits), 5 * ENTRY_BYTES + bits / 4
    require("the table", count * seconds, count * memory)
    return _rows(chances, range(count), None if chances.has_symbols() else digits)


def _rows(chances: Chances, places: range, digits: int | None) -> Table:
    rows: list[list[Cell]] = [[label(chances.outcomes[i]), chances.at(i)] for i in places]
    if digits is None:
        return Table(["outcome", "probability"], rows)
    rows = [[outcome, chance, Decimal(decimal(chance, digits))] for outcome, chance in rows]
    return Table(["outcome", "probability", "decimal"], rows)


def summary(chances: Chances) -> list[object]:
    """Return a screenful of rows, and a sentence on what they leave out."""
    count = len(chances.outcomes)
    first = range(min(count, _SHOWN_ROWS))
    opening = f"The first {_SHOWN_ROWS} of {count:,} outcomes are shown."
    if not chances.has_symbols():
        with suppress(ExactProbError):  # A formula may have no decimal within reach.
            if not (chances.is_rational or count <= _MOST_WEIGHED):
                return _with_note(chances, first, _DIGITS, opening)
            places = _likeliest(chances)
            return _with_note(chances, places, _DIGITS, _left_out(chances, places))
    return _with_note(chances, first, None, opening)


def _with_note(chances: Chances, places: range, digits: int | None, note: str) -> list[object]:
    notes = [note + " Use .table() for every row."] if len(places) < len(chances.outcomes) else []
    return [_rows(chances, places, digits), *notes]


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
