"""A walk's probability, duration and final position, each in the plainest form that it has."""

from contextlib import suppress
from typing import Any

import sympy

from exactprob import limits
from exactprob.errors import ParameterError, TooLargeError
from exactprob.kernels import ladders
from exactprob.limits.units import TERM
from exactprob.problems.walk import endings
from exactprob.problems.walk.functions import WalkChance, WalkDuration, WalkLanding
from exactprob.problems.walk.pieces import Piecewise, condition, plain_power, shown_power
from exactprob.problems.walk.ruin import RuinChance, RuinDuration
from exactprob.problems.walk.track import Track
from exactprob.quantity import require_numbers

_MOST_COEFFICIENTS = 200  # Of a CRootOf, whose roots SymPy takes seconds to tell apart.


def odds(track: Track) -> tuple[sympy.Expr, sympy.Expr]:
    """Return the chances of one stride up and of one down."""
    return track.moves.get(1, sympy.S.Zero), track.moves.get(-1, sympy.S.Zero)


def _unless_over(track: Track, won: int, *pieces: tuple[Any, Any]) -> sympy.Expr:
    """Put first the cases of a start at or past a barrier, of which a symbol may allow one."""
    start, low, high = sympy.S(track.start), track.low, track.high
    over = [] if low is None else [(0, start <= low)]
    over += [] if high is None else [(won, start >= high)]
    return Piecewise(*over, *pieces)


def _ruin(function: Any, track: Track) -> sympy.Expr:
    """Leave the function of an unfair game in numbers as it is written."""
    is_held = track.direction in (1, -1) and track.has_numeric_sizes()
    return function(track.below, track.above, *odds(track), evaluate=not is_held)


def rise(track: Track) -> sympy.Expr | None:
    """Return the chance ever to rise by one stride, if the drift is down and that has a formula.

    With no longer step up, it is the root below 1 of r = the sum of chance[k] r**(1 - k).
    """
    if track.up != 1:
        return None
    p, q = odds(track)
    if track.down == 1:
        return p / q
    if track.has_rational_chances():
        coefficients = ladders.least_polynomial(track.weights())
        if len(coefficients) > _MOST_COEFFICIENTS:
            return None
        # Its one positive root is its last real one.
        return sympy.Poly(coefficients[::-1], sympy.Symbol("x")).real_roots()[-1]
    if track.down == 2:
        far = track.moves[-2]
        return 2 * p / (q + far + sympy.sqrt((q + far) ** 2 + 4 * p * far))
    return None


def chance(track: Track, raised: Any = shown_power) -> sympy.Expr:
    """Return the probability unevaluated."""
    if track.is_over_at_once():
        return sympy.Integer(int(track.is_won_at_once()))
    if (evident := track.evident()) is not None:
        return _unless_over(track, 1, (evident, True))
    if track.has_two_barriers():
        return _ruin(RuinChance, track) if track.has_unit_moves() else WalkChance.of(track)
    facing = track.facing_up()
    root = rise(facing)
    if root is None:
        return WalkChance.of(track)
    reached, is_sure = raised(root, facing.above), condition(sympy.Ge, facing.drift)
    if facing.direction == -1:
        is_sure = sympy.false
    if track.high is None:
        return _unless_over(track, 1, (0, is_sure), (1 - reached, True))
    return _unless_over(track, 1, (1, is_sure), (reached, True))


def worked_out_chance(track: Track) -> sympy.Expr:
    """Return the probability for numeric sizes, where it is not known to be rational."""
    formula = chance(track, plain_power)
    return _within_reach(formula) if track.has_two_barriers() else formula


def _within_reach(function: sympy.Expr) -> sympy.Expr:
    with suppress(TooLargeError):
        return function.doit()
    return function


def duration(track: Track) -> sympy.Expr:
    """Return the expected number of steps unevaluated."""
    if track.is_over_at_once():
        return sympy.S.Zero
    if track.has_two_barriers() and track.up and track.down:
        return _ruin(RuinDuration, track) if track.has_unit_moves() else WalkDuration.of(track)
    facing = track.facing_up()
    if facing.direction in (0, -1):
        return _unless_over(track, 0, (sympy.oo, True))
    # With no overshoot, Wald's identity needs no more than the distance.
    finite = facing.above / facing.drift if facing.up == 1 else WalkDuration.of(track)
    is_finite = True if facing.direction == 1 else condition(sympy.Gt, facing.drift)
    return _unless_over(track, 0, (finite, is_finite), (sympy.oo, True))


def worked_out_duration(track: Track) -> sympy.Expr:
    """Return it as a fraction if that is in reach, and else as a formula that gives digits."""
    formula = duration(track)
    return _within_reach(formula) if isinstance(formula, RuinDuration | WalkDuration) else formula


def require_an_end(track: Track, job: str) -> None:
    if not (track.is_over_at_once() or track.ends_surely()):
        cause = "drifts" if track.direction else "may drift, for some values of its symbols,"
        raise ParameterError(
            f"{job} needs a walk that is sure to end, and this one {cause} away from its only "
            "barrier; give it both low and high, or use probability()"
        )


def final_positions(track: Track) -> dict[int, sympy.Expr]:
    require_numbers("final_position", track.sizes())
    require_an_end(track, "final_position")
    start, stride = track.start, track.stride
    if track.is_over_at_once():
        return {start: sympy.S.One}
    if track.has_two_barriers() and track.up == track.down == 1:
        won = _ruin(RuinChance, track).doit()
        lost = _ruin(RuinChance, track.mirrored()).doit()
        return {start - stride * track.below: lost, start + stride * track.above: won}
    if track.has_two_barriers() and track.up and track.down:
        found = endings.chances(track) or {}
        return {start + stride * end: chance for end, chance in found.items()}
    return _overshoots(track)


def _overshoots(track: Track) -> dict[int, sympy.Expr]:
    """Return the final positions of a walk that is sure to end, and on one side."""
    facing = track.facing_up()
    start, stride = track.start, track.stride if facing is track else -track.stride
    found = {facing.above: sympy.S.One} if facing.up == 1 else endings.chances(facing)
    if found is not None:
        return {start + stride * end: chance for end, chance in found.items()}
    limits.require(
        limits.Cost(limits.capped(facing.up) * len(track.steps) * TERM), "the distribution"
    )
    ends = (start + stride * (facing.above + over) for over in range(facing.up))
    return {end: WalkLanding.of(track, end) for end in ends}
