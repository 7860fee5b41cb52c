"""Numbers as other programs and spreadsheets print them."""

import math
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from exactprob.errors import ParameterError, brief
from exactprob.numbers.ratios import DECIMAL, ratio_of, read_plain_number

_PLAIN = re.compile(r"(-?[0-9]{1,99})(?:\.([0-9]{1,99}))?(?:[eE]([-+]?[0-9]{1,3}))?")
_MISSING = re.compile(
    r"[-+]?([qs]?nan(\(\w*\))?|1\.#(ind|qnan)0*)|n/?a|<na>|none|null|nil|missing"
    r"|#(n/a|num!|div/0!|value!|name\?|ref!|null!)"
)
_INFINITE = re.compile(r"[-+]?(inf(inity)?|∞|1\.#inf0*)")
_HEX = re.compile(r"[-+]?0x[0-9a-f]*\.?[0-9a-f]*(p[-+]?[0-9]+)?")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([., '])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]*)?")
_MARKED = re.compile(r"[-+]?[0-9]*([.,])[0-9]")
_UNCLEAR = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_FIGURES = re.compile(r"[-+]?[.,]?[0-9]\S*|\S+:[0-9]\S*|[0-9][0-9 .,]*%?")

# A spreadsheet takes a cell that starts so for a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*\s*[-+=@]")
_NUMBER = re.compile(rf"[-+]?{DECIMAL}(/[0-9]+)?|-inf")

# With no evidence, 1.000 is taken as one, but 1,000 is not taken as a thousand.
_PRESUMED_POINT = "presumed ."


class Printed(NamedTuple):
    value: Fraction | float
    """A float only for NaN and the infinities."""

    digits: int | None = None
    """The significant digits shown, if it is a decimal."""

    places: int = 0
    """How many places after the point the last digit stands."""


def guarded(cell: str) -> str:
    """Keep text a spreadsheet's text. Numbers stay as they are."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def typed_number(text: str) -> str:
    """Write a number that JSON or a workbook stores as one, so that 1.234 cannot be 1234."""
    return f"{text}e0" if _UNCLEAR.fullmatch(text) else text


def is_missing(cell: str) -> bool:
    return not cell or bool(_MISSING.fullmatch(_tidied(cell)))


def looks_like_a_value(cell: str) -> bool:
    text = _tidied(cell)
    return any(pattern.fullmatch(text) for pattern in (_FIGURES, _MISSING, _INFINITE))


def _tidied(cell: str) -> str:
    return " ".join(cell.lower().replace("\N{MINUS SIGN}", "-").split()).removeprefix("'")


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """Return the file's decimal mark, as its clear numbers show it, or None if they conflict."""
    marked = filter(None, map(_MARKED.match, cells))
    marks = {match[1] for match in marked if not _GROUPED.fullmatch(match.string)}
    if not marks and delimiter != ";":
        return _PRESUMED_POINT
    return marks.pop() if len(marks) == 1 else None


def read_cell(cell: str, name: str, mark: str | None) -> Printed:
    if (plain := _PLAIN.fullmatch(cell)) and not _UNCLEAR.fullmatch(cell):  # As nearly all are.
        whole, fraction, exponent = plain.groups("")
        figures, places = whole + fraction, len(fraction) - int(exponent or 0)
        value = Fraction(int(figures) * 10 ** max(-places, 0), 10 ** max(places, 0))
        return Printed(value, len(figures.lstrip("-0")), places)
    text = _tidied(cell)
    if _MISSING.fullmatch(text):
        return Printed(math.nan)
    if _INFINITE.fullmatch(text):
        return Printed(-math.inf if text[0] == "-" else math.inf)
    if _HEX.fullmatch(text):
        try:
            return Printed(Fraction(float.fromhex(text)))
        except (ValueError, OverflowError):
            raise ParameterError(f"{name} is {brief(cell)}, which is no hex double") from None
    text = _with_point(text, name, mark)
    # Fortran writes D for E, and drops the letter before an exponent of three digits.
    text = re.sub(r"(?<=[0-9.])d(?=[-+]?[0-9])", "e", text)
    text = re.sub(r"^([-+]?[0-9]*\.[0-9]+)(?=[-+][0-9]{3}$)", r"\1e", text)
    number = read_plain_number(text, name)
    if number is None:
        raise ParameterError(f"{name} is {_why_no_number(cell, name)}")
    value = Fraction(*ratio_of(number))
    if "/" in text:
        return Printed(value)
    mantissa, _, exponent = text.rstrip("% ").partition("e")
    places = len(mantissa.partition(".")[2]) - int(exponent or 0) + 2 * text.endswith("%")
    return Printed(value, len(mantissa.replace(".", "").lstrip("+-0")), places)


def _why_no_number(cell: str, name: str) -> str:
    if cell.startswith("="):
        return (
            f"the formula {brief(cell)}, with no stored value; open the file in a spreadsheet "
            "program, and save it from there"
        )
    if re.match(r"#\s*[0-9]", cell):
        return f"{brief(cell)}; a row is checked even after a #, so delete the # or the row"
    if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}.*|[0-9]+-[A-Za-z]{3}|[A-Za-z]{3}-[0-9]+", cell):
        return f"the date {brief(cell)}, which may once have been a fraction; write a decimal"
    found = f"{brief(cell)}, which is not a number" if cell else "empty"
    return f"{found}; write one, or NA for none" if name == "result" else f"{found}; write one"


def _with_point(text: str, name: str, mark: str | None) -> str:
    """Drop thousands separators, and make a decimal comma a point."""
    if unclear := _UNCLEAR.fullmatch(text):
        if mark and mark.endswith(unclear[1]):
            return text.replace(",", ".")
        if mark not in (".", ","):
            whole, point = (
                text.replace(unclear[1], ""),
                text.replace(",", ".").rstrip("0").rstrip("."),
            )
            raise ParameterError(
                f"{name} is {text!r}, which may be {whole} or {point}; write one of those"
            )
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    return text.replace(",", ".")
