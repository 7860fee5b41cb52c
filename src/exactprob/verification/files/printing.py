"""Results that fail only because they were printed with too few digits."""

from dataclasses import replace

import sympy

from exactprob.verification.files.cells import Printed
from exactprob.verification.judging.check import Check
from exactprob.verification.judging.tolerance import FloatFormat


def allow_for_printing(
    checks: list[Check], printed: list[Printed], dtype: FloatFormat
) -> tuple[list[Check], list[str]]:
    """Call a failure inaccurate if it is right to the file's last digit, and say so in a note."""
    # Trailing zeros may have been dropped, so the longest numbers show how the file was printed.
    decimals = [number for number in printed if number.digits is not None]
    digits = max((number.digits or 0 for number in decimals), default=0)
    places = max((number.places for number in decimals), default=0)
    needed = dtype.round_trip_digits

    def last_place(number: Printed) -> int | None:
        """Return the place after the point at which a number was cut short, if it was."""
        if number.digits is None or places < 2:
            return None
        if not number.value:
            return None if digits >= needed - 1 and places > needed else places
        last = min(places, number.places + digits - number.digits)
        return last if number.digits + last - number.places < needed else None

    revised, count = list(checks), 0
    for row, (check, number) in enumerate(zip(checks, printed, strict=False)):
        last = None if check.status == "ok" else last_place(number)
        if (
            last is not None
            and abs(check.expected - sympy.Rational(number.value)) < sympy.S(10) ** -last
        ):
            revised[row], count = replace(check, status="inaccurate"), count + 1
    note = (
        f"{count:,} of the failures are right as far as they are printed: {digits} digits are too "
        f"few for this tolerance. Print {needed} (%.{needed}g), or loosen the tolerance."
    )
    return revised, [note] if count else []
