"""Enclosures of a large game's values, by iterative refinement. A chain is a game with no choice.

The values are held as long whole numbers. What each action gains on them is worked out in those,
and is the reward of a game whose values are the corrections. Floats solve that one.

Radii prove the result if they shrink along every action by more than it may gain: the values plus
the radii then bound whatever the maximizer does, and endless play would lose without end. The
values less the radii do the same for the minimizer.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from flint import arb

from exactprob.arith.real import plus_or_minus, working_bits
from exactprob.limits import require
from exactprob.markov.enclosures import NeedsExactError
from exactprob.markov.floating import howard
from exactprob.markov.floating.arrays import LARGEST_VALUE, STOP, Array, Arrays, Table, objects
from exactprob.markov.floating.howard import Suggestion
from exactprob.progress import Deadline

_SPARE_BITS = 24  # Of the working precision, which holds more than is asked for.
_GUARD_BITS = 64  # For the errors of the whole numbers to add up in.
_GAIN_BITS = 96  # Kept of each gain, in units of the last error.
_UNIT, _WORST = 2.0**-_GAIN_BITS, 2 ** (_GAIN_BITS + 60)
_WIDEST_RANGE = 2.0**-300  # A value so far under the largest would take too many rounds.
_MOVES_AT_ONCE = 100_000


class Balls(NamedTuple):
    middles: Array
    exponent: int
    radii: Array
    radius_exponent: int

    def of(self, state: int) -> arb:
        radius = arb(float(self.radii[state])) * arb((1, self.radius_exponent))
        return arb((self.middles[state], self.exponent)) + plus_or_minus(radius)


def enclose(arrays: Arrays, suggestion: Suggestion, wanted: Sequence[int]) -> Balls | None:
    """Return balls that are narrow at the wanted states, or None where floats are too coarse."""
    policy, values, noise, would_circle = suggestion
    if would_circle or (policy == STOP).any():
        raise NeedsExactError
    size, largest = np.abs(values[wanted]).max(), np.abs(values).max()
    is_in_range = _WIDEST_RANGE * max(largest, _WIDEST_RANGE) < size
    if not (is_in_range and largest + noise.max() < LARGEST_VALUE):
        return None
    # A unit of the whole numbers is 2**exponent, and their error about 2**shift units.
    goal = _log2(size) - working_bits() + _SPARE_BITS
    exponent = goal - _GUARD_BITS
    bits = _log2(largest) - exponent
    require("the digits", memory=(arrays.size + len(arrays.owners)) * (50 + bits / 6))
    first_bits = _GUARD_BITS - _log2(size)
    middles = _whole(np.ldexp(values, first_bits)) << (-exponent - first_bits)
    chances = _fixed(arrays.exact_chances, bits + 2)
    rewards = _fixed(arrays.exact_rewards, -exponent)
    shift, before = max(_log2(noise.max()) - exponent, _GAIN_BITS), math.inf
    while shift < before:
        gains = _gains(arrays, middles, chances, rewards, bits + 2, shift - _GAIN_BITS)
        step = howard.improve(arrays, gains, arrays.signs, policy, unit=_UNIT)
        policy, corrections, noise, would_circle = step
        if would_circle:
            raise NeedsExactError
        if not np.abs(corrections).max() + noise.max() < LARGEST_VALUE:
            return None
        middles += _whole(np.ldexp(corrections, _GAIN_BITS)) << (shift - _GAIN_BITS)
        if _log2(noise[wanted].max()) + shift + exponent <= goal:
            if (radii := _radii(arrays, gains, step)) is None:
                return None
            return Balls(middles, exponent, 2 * (radii + _UNIT), shift + exponent)
        shift, before = max(shift + _log2(noise.max()), _GAIN_BITS), shift
    return None


def _log2(size: float) -> int:
    return math.frexp(size)[1]


def _whole(floats: Array) -> Array:
    return objects(map(int, floats.tolist()))


def _fixed(table: Table, bits: int) -> Array:
    """Return the fractions in units of 2**-bits."""
    return objects((int(x.p) << max(bits, 0)) // (int(x.q) << max(-bits, 0)) for x in table.values)


def _gains(
    arrays: Arrays, values: Array, chances: Array, rewards: Array, chance_bits: int, dropped: int
) -> Array:
    """Return each action's gain, less its last bits. One that is far out is cut to the worst."""
    gains, total = np.empty(len(arrays.owners)), len(arrays.owners)
    count = int(_MOVES_AT_ONCE / (1 + arrays.lengths.mean())) + 1
    with Deadline("finding the digits", "actions", total) as deadline:
        for start in range(0, total, count):
            some = np.arange(start, min(start + count, total))
            totals = arrays.sums(some, chances, values) >> chance_bits
            totals += rewards[arrays.exact_rewards.places[some]] - values[arrays.owners[some]]
            gains[some] = np.clip(totals >> dropped, -_WORST, _WORST).astype(float) * _UNIT
            deadline.advance(len(some))
    return gains


def _radii(arrays: Arrays, rewards: Array, step: Suggestion) -> Array | None:
    """Return proved bounds on the errors of a game's values."""
    is_played, sides = arrays.played(step.policy), arrays.signs[arrays.owners]
    # A reward that was cut does no harm if it is bad for the chooser, who leaves it.
    if (np.where(is_played, np.abs(rewards), sides * rewards) >= _WORST * _UNIT).any():
        return None
    gains = arrays.gains(rewards, step.values)
    excesses = np.where(is_played, np.abs(gains), sides * gains)
    excesses += arrays.rounding(rewards, step.values, _UNIT)
    if arrays.shrinks(step.noise, excesses).all():
        return step.noise
    # With ties, the radii must allow for the longest play among them.
    ones = np.ones_like(arrays.signs)
    longest = howard.improve(arrays, excesses + excesses.max(), ones, step.policy)
    if longest.would_circle:
        raise NeedsExactError
    with np.errstate(all="ignore"):
        return longest.values if arrays.shrinks(longest.values, excesses).all() else None
