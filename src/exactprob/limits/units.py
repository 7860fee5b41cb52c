"""The units in which jobs are estimated.

A time is in seconds on one core of a server, with Python 3.11 and python-flint 0.9, as the best
of many runs of the operation named. ``python -m benchmarks units`` measures each again. An estimate
counts these units, with factors that were fitted to its kernel's own times, and stands beside that
kernel. It may be off a few times either way, but it is the same on every machine.
"""

import math
from typing import SupportsFloat

STEP = 1e-7
"""One operation on short FLINT numbers, called from a Python loop."""

BIT = 1e-11
"""One bit of a pass over a long integer, as in an addition."""

NUMBER = 2e-6
"""Making a SymPy fraction, and storing it under its outcome."""

VISIT = 4e-5
"""Evaluating one term of a formula's sum."""

TERM = 1.5e-4
"""Building one term of a SymPy expression."""

ENTRY_BYTES = 100
"""A short number in a dict."""

TERM_BYTES = 2000
"""One term of a SymPy expression."""

# FLINT multiplies by Toom and Cook's method up to about this length, and then by FFT.
_FFT_BITS = 4e6
_FFT_BIT = 450 * BIT
_TOOM_EXPONENT = 0.36
_LARGEST_SIZE = 1e40


def capped(size: SupportsFloat) -> float:
    """Return a size as a float that is small enough for estimates not to overflow."""
    try:
        return min(float(size), _LARGEST_SIZE)
    except OverflowError:
        return _LARGEST_SIZE


def multiplication(bits: float) -> float:
    """Estimate the seconds that FLINT needs for one product of two integers of this length."""
    if bits < _FFT_BITS:
        return STEP + _FFT_BIT * bits * math.pow(bits / _FFT_BITS, _TOOM_EXPONENT)
    return _FFT_BIT * bits * math.log2(bits / 1e3) / 12


def gcd(bits: float) -> float:
    """Estimate the seconds that FLINT needs for one gcd of two integers of this length."""
    return multiplication(bits) * 2 * math.log2(bits + 2)


def splitting(bits: float, leaves: float) -> float:
    """Estimate the seconds for a balanced product of ``leaves`` factors with ``bits`` in all."""
    return multiplication(bits) * (1 + math.log2(leaves + 1) / 6)
