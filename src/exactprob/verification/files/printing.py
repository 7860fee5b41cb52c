"""Results that fail only because they were printed with too few digits."""

from collections.abc import Iterable
from dataclasses import replace

import sympy

from exactprob.verification.files.cells import Printed
from exactprob.verification.judging.check import Check
from exactprob.verification.judging.tolerance import FloatFormat

# pandas' to_json keeps 10 places by default and 15 at most. Only under 1e-15 has it exponents.
_PANDAS_PLACES = (10, 15)
_PANDAS_SMALLEST_PLAIN = 1e-15


class Printing:
    """How a file's results were printed. Trailing zeros may be gone, so the longest ones tell."""

    def __init__(self, dtype: FloatFormat, *, is_json: bool) -> None:
        self._needed, self._is_json = dtype.round_trip_digits, is_json
        self._digits = self._places = self._plain_places = 0

    def see(self, number: Printed) -> None:
        if number.digits is not None:
            self._digits = max(self._digits, number.digits)
            self._places = max(self._places, number.places)
            if self._is_json and number.places > self._plain_places and not _is_tiny(number):
                self._plain_places = number.places

    def allow_for(self, checks: list[Check], failed: Iterable[tuple[int, Printed]]) -> list[str]:
        """Call a failure inaccurate if it is right to the file's last digit, and return a note."""
        failures = count = 0
        for row, number in failed:
            failures += 1
            last, check = self._last_place(number), checks[row]
            if last is not None and _agree(check.expected, number, last):
                checks[row], count = replace(check, status="inaccurate"), count + 1
        if failures and self._plain_places in _PANDAS_PLACES:
            return [
                f"{count:,} of the failures are right as far as they are printed. The file has "
                f"{self._plain_places} decimal places, as pandas' to_json writes: too few, and it "
                "rounds the inputs too and turns -inf into null. Use to_csv, which keeps all."
            ]
        note = (
            f"{count:,} of the failures are right as far as they are printed: {self._digits} "
            f"digits are too few for this tolerance. Print {self._needed} (%.{self._needed}g), or "
            "loosen the tolerance."
        )
        return [note] if count else []

    def _last_place(self, number: Printed) -> int | None:
        """Return the place after the point at which a number was cut short, if it was."""
        digits, places, needed = self._digits, self._places, self._needed
        if number.digits is None or places < 2:
            return None
        if self._plain_places in _PANDAS_PLACES and not _is_tiny(number):
            return self._plain_places
        if not number.value:
            return None if digits >= needed - 1 and places > needed else places
        last = min(places, number.places + digits - number.digits)
        return last if number.digits + last - number.places < needed else None


def _is_tiny(number: Printed) -> bool:
    return number.value != 0 and -_PANDAS_SMALLEST_PLAIN < number.value < _PANDAS_SMALLEST_PLAIN


def _agree(expected: sympy.Expr, number: Printed, place: int) -> bool:
    return bool(
        expected.is_finite and abs(expected - sympy.Rational(number.value)) < sympy.S(10) ** -place
    )
