"""A walk's steps and barriers: what can be seen from them at a glance, and where the walk ends."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy
from flint import arb

from exactprob.arith.evaluate import Evaluator
from exactprob.arith.parse import Size, sign_of
from exactprob.limits import (
    ENTRY_BYTES,
    NUMBER,
    STEP,
    Cost,
    capped,
    choose_method,
    gcd,
    multiplication,
    require,
)
from exactprob.markov.chain import Chain
from exactprob.problems import wiener_hopf
from exactprob.problems.wiener_hopf import mirrored
from exactprob.symbolic.faces import generic
from exactprob.symbolic.fields import generators, total
from exactprob.symbolic.formula import rational

_JOB = "the exact answer"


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

    def odds(self) -> tuple[sympy.Expr, sympy.Expr]:
        """Return the chances of one stride up and of one down."""
        return self.moves.get(1, sympy.S.Zero), self.moves.get(-1, sympy.S.Zero)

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


# Where a walk ends, in strides from its start. Its sizes are numbers, and it is not over at once.


def chosen_method(track: Track, method: str | None = None) -> str:
    """Return the method to use, if the job is in reach."""
    if not track.is_confined():
        return "power"  # A chain would have no end of states.
    costs = {"chain": _chain_cost(track)}
    if not track.has_rational_chances():
        return choose_method(costs, None, _JOB)
    total = sum(track.weights().values())
    costs["power"] = wiener_hopf.cost(track.up, track.down, _width(track), total)
    return choose_method(costs, method, _JOB)


def _width(track: Track) -> int:
    sides = (track.below, track.down), (track.above, track.up)
    return sum(distance for distance, longest in sides if longest and distance is not None)


def _chain_cost(track: Track) -> Cost:
    width, moves = _width(track), track.moves
    states, links = capped(width), capped(len(moves))
    if track.up and track.down:
        links += min(capped(track.up), states) * min(capped(track.down), states)
    elif len(moves) < 8:  # A few long steps reach few positions.
        states = min(states, capped(width // min(map(abs, moves)) + 1) ** len(moves))
    links = min(links, states * len(moves))
    if track.has_rational_chances():
        steps = capped(width // min(map(abs, moves)))
        bits = min(states, steps) * sum(track.weights().values()).bit_length() / 2
    else:  # A polynomial with a term for each state, and a few bits for each in every term.
        bits = 4 * states * (64 + states)
    each = 10 * STEP + gcd(bits) / 4
    return Cost(states * (len(moves) * 2 * NUMBER + links * each), states * 4 * ENTRY_BYTES + bits)


def by_chain(track: Track, question: Callable[[Chain], Any]) -> Any:
    """Ask a question of a confined walk as a Chain, which knows only symbols and fractions.

    The answer leaves out the case of a walk that never moves.
    """
    parts = {part for chance in track.steps.values() for part in generators(chance)}
    hidden = {part: sympy.Dummy() for part in parts if not part.is_Symbol}
    chances = {move: x.xreplace(hidden) for move, x in track.in_strides().steps.items()}
    if hidden:
        whole = sympy.Add(*chances.values())
        chances = {move: chance / whole for move, chance in chances.items()}
    below, above = track.below, track.above

    def step(position: int) -> dict[int, sympy.Expr] | None:
        if (below is not None and position <= -below) or (above is not None and position >= above):
            return None
        return {position + move: chance for move, chance in chances.items()}

    answer = question(Chain(0, step))
    shown = {dummy: part for part, dummy in hidden.items()}
    if isinstance(answer, sympy.Expr):
        return generic(answer).xreplace(shown)
    return {end: generic(chance).xreplace(shown) for end, chance in answer.items()}


def exact_endings(track: Track) -> wiener_hopf.Endings | None:
    """Return the final positions by the method "power", or None if they may be irrational."""
    if not track.has_rational_chances():
        return None
    if (facing := track.facing_up()) is not track:
        found = exact_endings(facing)
        return found and found.mirrored()
    weights, below, above = track.weights(), track.below, track.above
    if track.down and below is not None:
        return wiener_hopf.between(weights, below, above)
    ladder = wiener_hopf.rational_ladder(weights)
    if ladder is None:
        return None
    require(_JOB, *wiener_hopf.cost(track.up, 0, above, sum(map(abs, ladder.coeffs())) // 2 + 1))
    return wiener_hopf.first_past(ladder, above)


def enclosed_endings(track: Track) -> dict[int, arb]:
    """Return a ball round each final position's chance."""
    if (facing := track.facing_up()) is not track:
        return mirrored(enclosed_endings(facing))
    evaluator, below, above = Evaluator(exact=False), track.below, track.above
    chances = {move: evaluator(chance, {}) for move, chance in track.moves.items()}
    if track.down and below is not None:
        return wiener_hopf.enclosed_between(chances, below, above, is_fair=track.direction == 0)
    return wiener_hopf.enclosed_first_past(chances, above)


def final_chances(track: Track) -> dict[int, sympy.Expr] | None:
    """Return each final position's chance, unless that takes the roots of a polynomial."""
    if chosen_method(track) == "chain":
        found: dict[int, sympy.Expr] = by_chain(track, Chain.outcome)
        return found
    endings = exact_endings(track)
    if endings is None:
        return None
    bits = max(weight.bit_length() for weight in endings.weights.values())
    each = NUMBER + (2 * multiplication(bits) if endings.divisor == 1 else gcd(bits))
    require("the distribution", len(endings.weights) * each)
    return {end: rational(endings.ratio(weight)) for end, weight in endings.weights.items()}
