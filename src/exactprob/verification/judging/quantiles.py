"""A quantile against the truth. No tolerance applies, since the next whole number is wrong."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any

import sympy

from exactprob.verification.judging.check import Check
from exactprob.verification.judging.tolerance import FloatFormat

# A solver finds a quantile by comparing the level with a rounded cdf, so it cannot tell on which
# side of a step the level lies when the two are this many ulps apart or less.
_ROUNDING_ULPS = 4

NEAR_A_STEP = "the level is within rounding of a step"


def as_quantile(
    check: Check, level: Fraction, quantile: Callable[[Fraction], Any], dtype: FloatFormat
) -> Check:
    """Revise a check that was measured as a real number. ``quantile`` is exact at any level."""
    computed = check.computed
    if computed is None or not (-math.inf < computed < math.inf and check.expected.is_finite):
        return check
    if _is_between(computed, [check.expected], dtype):
        return replace(check, status="ok")
    if 0 < level < 1 and computed == int(computed):
        # The slack never reaches 0 or 1, where the quantile leaps to the end of the support.
        spacing = Fraction(dtype.spacing(float(level)))
        slack = min(_ROUNDING_ULPS * spacing, level / 2, (1 - level) / 2)
        if _is_between(computed, [quantile(level - slack), quantile(level + slack)], dtype):
            return replace(check, status="ok", ulps=0.0, note=NEAR_A_STEP)
    return replace(check, status="wrong")


def _is_between(computed: Any, ends: list[sympy.Expr], dtype: FloatFormat) -> bool:
    low, high = min(ends), max(ends)
    if isinstance(computed, float):  # It cannot hold every large whole number.
        return bool(dtype.nearest(float(low)) <= computed <= dtype.nearest(float(high)))
    return bool(int(low) <= computed <= int(high))
