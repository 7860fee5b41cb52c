"""Correct rounding, to decimal digits and to doubles. Ties go to even."""

import math
from typing import NamedTuple

from flint import arb, fmpq, fmpz

from exactprob.arith.numerals import integer_text
from exactprob.arith.real import Ratio, Real, ball_of, endpoints, precision, ratio_of, working_bits

_BEYOND_DOUBLES = 1200


class Digits(NamedTuple):
    """A number rounded to ``mantissa * 10**exponent``, and a ball round the number itself."""

    mantissa: int
    exponent: int
    ball: arb
    is_exact: bool = False

    def text(self, *, trim: bool = False) -> str:
        """Return the decimal; ``trim`` drops trailing zeros if nothing follows them."""
        digits = integer_text(abs(self.mantissa))
        point = len(digits) + self.exponent
        if trim and self.is_exact:
            digits = (digits.rstrip("0") or "0").ljust(min(point, len(digits)), "0")
        if -4 < point <= 0:
            body = "0." + "0" * -point + digits
        elif 0 < point <= len(digits):
            body = f"{digits[:point]}.{digits[point:]}".rstrip(".")
        else:
            body = f"{digits[0]}.{digits[1:]}".rstrip(".") + f"e{integer_text(point - 1)}"
        return f"-{body}" if self.mantissa < 0 else body


def round_to_digits(real: Real, digits: int) -> Digits:
    bits = digits * 3322 // 1000 + 24
    return real.settle(
        bits,
        lambda ratio: _ratio_digits(ratio, digits, bits),
        lambda ball: _ball_digits(ball, digits, bits),
    )


def _ratio_digits(ratio: Ratio, digits: int, bits: int) -> Digits:
    with precision(bits + 32):
        ball = ball_of(ratio)
    top, bottom = abs(fmpz(ratio[0])), fmpz(ratio[1])
    if not top:
        return Digits(0, 0, ball, is_exact=True)
    smallest = fmpz(10) ** (digits - 1)
    exponent = math.floor((top.bit_length() - bottom.bit_length() - 1) * math.log10(2)) - digits
    scale = fmpz(10) ** abs(exponent)
    top, bottom = (top * scale, bottom) if exponent < 0 else (top, bottom * scale)
    while top >= 10 * smallest * bottom:
        bottom, exponent = bottom * 10, exponent + 1
    mantissa, rest = divmod(top, bottom)
    if 2 * rest + mantissa % 2 > bottom:
        mantissa += 1
    if mantissa == 10 * smallest:
        mantissa, exponent = smallest, exponent + 1
    return Digits(int(-mantissa if ratio[0] < 0 else mantissa), exponent, ball, is_exact=not rest)


def _ball_digits(ball: arb, digits: int, bits: int) -> Digits | None:
    if ball.is_zero():
        return Digits(0, 0, ball, is_exact=True)
    if ball.rel_accuracy_bits() < bits:
        return None
    # Bring the ball near 1, where its ends can be written as fractions.
    with precision(max(bits, working_bits()) + binary_parts(ball)[1].bit_length() + 64):
        shift = (abs(ball).log() / arb.const_log10()).mid().floor().unique_fmpz()
        if shift is None:
            return None
        ends = endpoints(ball * arb(10) ** -shift, bits)
    low, high = (_ratio_digits(ratio_of(end), digits, bits) for end in ends)
    if (low.mantissa, low.exponent) != (high.mantissa, high.exponent):
        return None
    return Digits(low.mantissa, low.exponent + int(shift), ball)


def nearest_double(ratio: Ratio) -> float:
    """Round correctly, subnormals included, as Python's division of integers does."""
    try:
        return ratio[0] / ratio[1]
    except OverflowError:
        return math.inf if ratio[0] > 0 else -math.inf


def round_to_double(real: Real) -> float:
    def from_ball(ball: arb) -> float | None:
        low, high = (nearest_double(ratio_of(end)) for end in endpoints(ball, _BEYOND_DOUBLES))
        return high if low == high else None

    return real.settle(53, nearest_double, from_ball)


def round_to_bits(real: Real, bits: int) -> tuple[int, int]:
    """Return a mantissa and a power of two that are right to more than ``bits`` bits."""

    def from_ball(ball: arb) -> tuple[int, int] | None:
        return binary_parts(ball) if ball.rel_accuracy_bits() >= bits + 10 else None

    def from_exact(ratio: Ratio) -> tuple[int, int]:
        with precision(bits + 32):
            return binary_parts(ball_of(ratio))

    return real.settle(bits, from_exact, from_ball)


def binary_parts(ball: arb) -> tuple[int, int]:
    mantissa, exponent = ball.mid().man_exp()
    return int(mantissa), int(exponent)


def stays_near(candidate: arb, rounded: Digits) -> bool:
    """Tell whether ``candidate`` rounds to these digits with room for a printer's own error."""
    distance = candidate * arb(10) ** -rounded.exponent - rounded.mantissa
    if rounded.mantissa < 0:
        distance = -distance
    # Just under a power of ten the digits are ten times closer together.
    is_power_of_ten = integer_text(abs(rounded.mantissa)).rstrip("0") == "1"
    below = fmpq(-499, 10000 if is_power_of_ten else 1000)
    return bool(distance > below and distance < fmpq(499, 1000))
