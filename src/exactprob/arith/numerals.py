"""Whole numbers and fractions as decimal text, read and written at any length."""

import re

from flint import fmpq, fmpz

from exactprob.arith.real import Ratio, Whole
from exactprob.errors import ParameterError, brief

MAX_TEXT_EXPONENT = 1_000_000
DECIMAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_PLAIN_NUMBER = re.compile(rf"([-+]?)({DECIMAL})\s*(?:/\s*({DECIMAL})|(%))?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")

SHOWN_DIGITS = 60


def read_plain_number(text: str, name: str) -> fmpq | None:
    """Read ``3``, ``3/5``, ``0.6``, ``0,6``, ``6e-1`` or ``60%``; return None for other text."""
    text = text.strip()
    if _THOUSANDS_OR_DECIMAL.fullmatch(text):
        raise ParameterError(
            f"{name} is ambiguous: write {text!r} as {text.replace(',', '')} "
            f"or as {text.replace(',', '.')}"
        )
    text = re.sub(r"^([-+]?[0-9]+),(?=[0-9])", r"\1.", text)
    match = _PLAIN_NUMBER.fullmatch(text)
    if match is None:
        return None
    sign, top, bottom, percent = match.groups()
    divisor = read_decimal(bottom or "1", name) * (100 if percent else 1)
    if divisor == 0:
        raise ParameterError(f"{name} divides by zero in {brief(text)}")
    return read_decimal(top, name) / (-divisor if sign == "-" else divisor)


def read_decimal(text: str, name: str) -> fmpq:
    """Return the exact value of unsigned text that matches DECIMAL."""
    mantissa, _, power = text.lower().partition("e")
    whole, _, fraction = mantissa.partition(".")
    exponent = fmpz(power.lstrip("+") or "0")
    if abs(exponent) > MAX_TEXT_EXPONENT:
        raise ParameterError(
            f"{name} has an exponent past {MAX_TEXT_EXPONENT:,} in {brief(text)}; use a smaller one"
        )
    return fmpz(whole + fraction) * fmpq(10) ** (int(exponent) - len(fraction))


def integer_text(value: Whole) -> str:
    """Return all the digits, past the interpreter's limit too."""
    return str(fmpz(value))


def ratio_text(ratio: Ratio) -> str:
    numerator, denominator = map(integer_text, ratio)
    return numerator if denominator == "1" else f"{numerator}/{denominator}"


def abbreviated(value: Whole, max_digits: int) -> tuple[str, int, str]:
    """Return the leading digits, how many are left out after them, and the trailing digits."""
    sign, size = "-" if value < 0 else "", abs(fmpz(value))
    if size < fmpz(10) ** max_digits:
        return sign + str(size), 0, ""
    kept = max(3, min(15, (max_digits - 22) // 2))
    # Only the ends are converted: a full conversion of ten million digits takes seconds.
    dropped = max(0, int(size.bit_length() * 0.30102999) - kept - 2)
    head = str(size // fmpz(10) ** dropped)
    tail = str(size % 10**kept).zfill(kept)
    return sign + head[:kept], len(head) + dropped - 2 * kept, tail


def short_text(value: Whole, max_digits: int = SHOWN_DIGITS) -> str:
    head, omitted, tail = abbreviated(value, max_digits)
    return f"{head}...({omitted:,} digits omitted)...{tail}" if omitted else head


def short_tex(value: Whole, max_digits: int = SHOWN_DIGITS) -> str:
    head, omitted, tail = abbreviated(value, max_digits)
    if not omitted:
        return head
    return rf"{head}\ldots\text{{({omitted:,} digits omitted)}}\ldots{tail}"
