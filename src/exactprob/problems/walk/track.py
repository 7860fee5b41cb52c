"""A walk's steps and barriers, and what can be seen from them at a glance."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy

from exactprob.kernels.walks import mirrored
from exactprob.numbers.reading import Size, sign_of
from exactprob.symbolic.fields import total


@dataclass(frozen=True)
class Track:
    """No chance is 0, and some step is not. None stands for no barrier."""

    steps: Mapping[int, sympy.Expr]
    start: Size
    low: Size | None
    high: Size | None

    @cached_property
    def stride(self) -> int:
        """The steps' common divisor. The moves and the distances are counted in it."""
        return math.gcd(*self.steps)

    @cached_property
    def moves(self) -> dict[int, sympy.Expr]:
        """The steps but 0, which only takes time."""
        return {step // self.stride: chance for step, chance in self.steps.items() if step}

    @property
    def up(self) -> int:
        return max(0, *self.moves)

    @property
    def down(self) -> int:
        return -min(0, *self.moves)

    @property
    def below(self) -> Any:
        """The strides down to the low barrier, or None."""
        return None if self.low is None else self._rounded_up(self.start - self.low)

    @property
    def above(self) -> Any:
        return None if self.high is None else self._rounded_up(self.high - self.start)

    def _rounded_up(self, distance: Size) -> Size:
        """Count in strides. A barrier between two positions acts at the further one."""
        if type(distance) is int:
            return -(-distance // self.stride)
        return distance if self.stride == 1 else sympy.ceiling(distance / self.stride)

    def moment(self, order: int) -> sympy.Expr:
        terms = [move**order * chance for move, chance in self.moves.items()]
        return total(terms, self.moves.values())

    @cached_property
    def drift(self) -> sympy.Expr:
        return self.moment(1)

    @cached_property
    def direction(self) -> int | None:
        """The sign of the drift, or None where that depends on a symbol."""
        if not (self.up and self.down):
            return 1 if self.up else -1
        return sign_of(self.drift, "the mean step")

    def sizes(self) -> tuple[Size, ...]:
        return tuple(x for x in (self.start, self.low, self.high) if x is not None)

    def has_numeric_sizes(self) -> bool:
        return all(type(size) is int for size in self.sizes())

    def has_rational_chances(self) -> bool:
        return all(chance.is_Rational for chance in self.moves.values())

    def has_unit_moves(self) -> bool:
        return self.up <= 1 and self.down <= 1

    def has_two_barriers(self) -> bool:
        return self.low is not None and self.high is not None

    def is_won_at_once(self) -> bool:
        return self.high is not None and _is_nonnegative(self.start - self.high)

    def is_lost_at_once(self) -> bool:
        return self.low is not None and _is_nonnegative(self.low - self.start)

    def is_over_at_once(self) -> bool:
        return self.is_won_at_once() or self.is_lost_at_once()

    def is_confined(self) -> bool:
        """Tell whether it steps only towards barriers, and so has finitely many positions."""
        return (self.high is not None or not self.up) and (self.low is not None or not self.down)

    def ends_surely(self) -> bool:
        """Tell whether it is known to end, from anywhere and for all values of its symbols."""
        return self.is_confined() or self.facing_up().direction in (0, 1)

    def evident(self) -> int | None:
        """Return the probability if it is plainly 0 or 1. A symbolic start counts as inside."""
        if self.is_over_at_once():
            return int(self.is_won_at_once())
        if not (self.up and self.down):
            return int(bool(self.up))
        if not self.has_two_barriers() and self.ends_surely():
            return int(self.high is not None)
        return None

    def mirrored(self) -> "Track":
        low, high = (None if x is None else -x for x in (self.high, self.low))
        return Track(mirrored(self.steps), -self.start, low, high)

    def in_strides(self) -> "Track":
        """Return the same walk from 0, with its positions counted in strides."""
        steps = {step // self.stride: chance for step, chance in self.steps.items()}
        return Track(steps, 0, None if self.low is None else -self.below, self.above)

    def facing_up(self) -> "Track":
        """Return the walk, or its mirror image if only the low barrier matters."""
        is_low = self.high is None or (self.low is not None and not self.up)
        return self.mirrored() if is_low else self

    def weights(self) -> dict[int, int]:
        """Return rational chances of the moves as whole numbers with no common divisor."""
        scale = math.lcm(*(chance.q for chance in self.moves.values()))
        weights = {move: chance.p * (scale // chance.q) for move, chance in self.moves.items()}
        common = math.gcd(*weights.values())
        return {move: weight // common for move, weight in weights.items()}


def _is_nonnegative(size: Size) -> bool:
    return bool(sympy.S(size).is_nonnegative)
