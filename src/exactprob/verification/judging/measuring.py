"""A solver's result against the truth: exactly, or at both ends of an enclosure."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import sympy
from flint import arb, fmpq

from exactprob.errors import ParameterError
from exactprob.numbers.balls import Real, ball_of, endpoints, exactly, working_bits
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.rounding import binary_parts, nearest_double
from exactprob.numbers.writing import binary_float, rational
from exactprob.verification.judging.check import Check
from exactprob.verification.judging.result import Result
from exactprob.verification.judging.tolerance import Tolerance
from exactprob.verification.judging.truth import Truth

OUTSIDE = "outside [0, 1]"

_ALREADY_A_LOG = "with log=True the reference must give the probability, not its log"
_ACCURATE_BITS = 90  # Of an enclosure, before it is used: then the ulps have ten decimals.
_EXPECTED_BITS = 70  # Kept of a value that is not exact: 20 digits.
_BITS_TO_MEET_A_POWER = 500  # An enclosure this narrow round a power of two is taken for it.
_REACH_BITS = 20_000  # Values smaller than 2**-20000 are all judged alike.
_BELOW_ALL_FLOATS = fmpq(1, 2**1120)
_TWO = fmpq(2)


class _Verdict(NamedTuple):
    status: str
    ulps: float


def measure(inputs: tuple[Any, ...], result: Result, truth: Truth, tolerance: Tolerance) -> Check:
    """Return the verdict on one number. With ``tolerance.log``, that is the truth's log."""
    real = truth.value
    if tolerance.log:
        real = _logarithm(real)
    elif truth.is_log:
        tolerance = replace(tolerance, log=True)
    top = 0 if tolerance.log else 1
    if isinstance(real, float):
        expected, verdict = sympy.S(real), _against_infinity(result, real)
    else:
        expected, verdict = _settle(result, real, top if truth.is_probability else None, tolerance)
    value, note = result.value, result.note
    is_outside = result.failure is None and (value > top or (value < 0 and not tolerance.log))
    if is_outside and truth.is_probability is None:  # Then it may be one, if it is in range.
        is_outside = bool(expected <= top and (tolerance.log or expected >= 0))
    if is_outside and truth.is_probability is not False:
        note = OUTSIDE
    return Check(inputs, value, expected, verdict.ulps, verdict.status, note)


def _settle(
    result: Result, real: Real, top: int | None, tolerance: Tolerance
) -> tuple[Any, _Verdict]:
    def from_exact(ratio: Ratio) -> tuple[Any, _Verdict]:
        return rational(ratio), _judge(result, fmpq(*ratio), tolerance)

    def from_ball(ball: arb) -> tuple[Any, _Verdict] | None:
        if ball.rel_accuracy_bits() < _ACCURATE_BITS and not (
            tolerance.log and abs(ball) < _BELOW_ALL_FLOATS
        ):
            return None
        low, high = endpoints(ball, _REACH_BITS)
        if top is not None and low < top <= high:
            # The spacing halves just under 1, where such a value lies: a certain one is exact.
            high = top - _TWO ** -(working_bits() + 1200)
        if working_bits() > _BITS_TO_MEET_A_POWER:
            low, high = _onto_power_of_two(low, high, tolerance.dtype.lowest_exponent)
        first, second = (_judge(result, end, tolerance) for end in (low, high))
        if first.status != second.status or not math.isclose(first.ulps, second.ulps, abs_tol=1e-9):
            return None
        ulps = _judge(result, (low + high) / 2, tolerance).ulps
        return binary_float(binary_parts(ball), _EXPECTED_BITS), first._replace(ulps=ulps)

    return real.settle(_ACCURATE_BITS, from_exact, from_ball)


def _onto_power_of_two(low: fmpq, high: fmpq, lowest: int) -> tuple[fmpq, fmpq]:
    """Return a power of two that lies between the ends for them both, if one does.

    The spacing changes there, so no enclosure could settle a value such as log(exp(-1)).
    """
    exponents = [_exponent(abs(end), lowest) for end in (low, high)]
    if exponents[0] == exponents[1]:
        return low, high
    power = _TWO ** max(exponents)
    return (power, power) if high > 0 else (-power, -power)


def _logarithm(real: Real | float) -> Real | float:
    if isinstance(real, float):
        if real < 0:
            raise ParameterError(_ALREADY_A_LOG)
        return real
    ratio = real.cheaply()
    sign = (
        real.settle(10, lambda exact: (exact[0] > 0) - (exact[0] < 0), _sign)
        if ratio is None
        else ratio[0]
    )
    if sign < 0:
        raise ParameterError(_ALREADY_A_LOG)
    if sign == 0:
        return -math.inf
    if ratio is None:
        return Real(lambda: None, lambda: real.ball().log())
    top, bottom = ratio
    if top == bottom:
        return exactly((0, 1))
    if 2 * top < bottom:
        return Real(lambda: None, lambda: ball_of((top, bottom)).log())
    return Real(lambda: None, lambda: ball_of((top - bottom, bottom)).log1p())


def _sign(ball: arb) -> int | None:
    return 1 if ball > 0 else -1 if ball < 0 else 0 if ball.is_zero() else None


def _against_infinity(result: Result, infinity: float) -> _Verdict:
    if result.value == infinity:
        return _Verdict("ok", 0.0)
    return _Verdict(result.failure or "wrong", math.inf)


def _judge(result: Result, truth: fmpq, tolerance: Tolerance) -> _Verdict:
    if result.failure is not None:
        return _Verdict(result.failure, math.inf)
    dtype, size = tolerance.dtype, abs(truth)
    if result.value in (math.inf, -math.inf):
        if dtype.nearest(nearest_double((int(truth.p), int(truth.q)))) == result.value:
            return _Verdict("ok", 0.0)
        is_lost = tolerance.log and result.value < 0 and 10 * truth < -7 * dtype.bits
        return _Verdict("underflow" if is_lost else "wrong", math.inf)
    computed = fmpq(*result.value.as_integer_ratio())
    error = abs(computed - truth)
    ulps = error * _TWO ** (dtype.bits - 1 - _exponent(size, dtype.lowest_exponent))
    is_close = 2 * ulps <= 1 or tolerance.allows(error, size, ulps)
    status = "ok" if is_close else _kind_of_failure(computed, size, error, tolerance)
    return _Verdict(status, nearest_double((int(ulps.p), int(ulps.q))))


def _exponent(size: fmpq, lowest: int) -> int:
    """Return the power of two at or under ``size``, but no less than ``lowest``."""
    if not size:
        return lowest
    exponent = size.p.bit_length() - size.q.bit_length()
    return lowest if exponent <= lowest else exponent - int(size < _TWO**exponent)


def _kind_of_failure(computed: fmpq, size: fmpq, error: fmpq, tolerance: Tolerance) -> str:
    dtype = tolerance.dtype
    epsilon, smallest_normal = _TWO ** (1 - dtype.bits), _TWO**dtype.lowest_exponent
    if (not computed and size < epsilon) or (size and max(size, abs(computed)) < smallest_normal):
        return "underflow"
    if error <= size * fmpq(*dtype.rounding_rel.as_integer_ratio()):
        return "inaccurate"
    # What is left of a subtraction from 1 has an error near epsilon and few bits of its own.
    has_cancelled = not size or (1024 * computed / epsilon).q == 1
    return "inaccurate" if has_cancelled and error <= dtype.bits * epsilon else "wrong"
