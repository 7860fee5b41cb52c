"""Enclosures of best play's values, for games whose fractions are out of reach.

A policy that is sure to leave its part, and that every other option is certainly worse than, is the
best one. Where balls cannot tell, ties are bounded instead: see ``_slack``. A game that may go on
for ever under best play is left to the exact method.
"""

from collections.abc import Sequence
from functools import reduce

from flint import arb

from exactprob import limits
from exactprob.errors import TooLargeError
from exactprob.kernels import linear
from exactprob.kernels.arenas import Arena, Move, Part, Policy
from exactprob.kernels.elimination import dot
from exactprob.kernels.pace import Pace
from exactprob.limits.units import ENTRY_BYTES
from exactprob.numbers.balls import plus_or_minus, working_bits

_STATES_BETWEEN_CHECKS = 500


class UndecidedError(TooLargeError):
    def __init__(self) -> None:
        super().__init__(
            "best play may go on for ever here, so its digits need the exact value, which is out "
            "of reach; raise the limits with set_limits, or leave out actions that make no progress"
        )


def enclose(arena: Arena) -> list[arb]:
    """Return a ball round each state's value."""
    size = len(arena.options)
    limits.require(limits.Cost(0, size * (2 * ENTRY_BYTES + working_bits() / 8)), "the digits")
    values, done = [arb(0)] * size, 0
    with Pace("enclosing best play", size) as pace:
        for members in arena.parts:
            number = members[0]
            if number in arena.payoffs:
                values[number] = arb(arena.payoffs[number])
            elif len(members) == 1 and number not in arena.successors[number]:
                pick = arb.max if arena.signs[number] > 0 else arb.min
                values[number] = reduce(pick, totals(arena, number, values))
            else:
                for number, value in zip(
                    members, _enclose_part(arena, members, values), strict=True
                ):
                    values[number] = value
            if (done := done + len(members)) > _STATES_BETWEEN_CHECKS:
                pace.advance(done)
                done = 0
    return values


def totals(arena: Arena, number: int, values: Sequence[arb]) -> list[arb]:
    """Return what each option of a state is worth, with a wait as 0."""
    return [
        dot(chances, map(values.__getitem__, targets), arb(reward))
        for reward, targets, chances in arena.options[number]
    ]


def _enclose_part(arena: Arena, members: Sequence[int], values: Sequence[arb]) -> list[arb]:
    # No value moves further than the values outside do. So their midpoints serve, and their error
    # is added once, where in the balls it would grow from part to part.
    outside = set().union(*map(arena.successors.__getitem__, members)).difference(members)
    if not all(values[number].is_finite() for number in outside):
        return [arb.nan()] * len(members)
    middles = {number: values[number].mid() for number in outside}
    inherited = max((values[number].rad() for number in outside), default=arb(0))
    part = Part.of(arena, members, middles.__getitem__, arb)
    policy, inside, gains = improved(part, part.suggestion())
    error = plus_or_minus(inherited + _slack(part, policy, gains))
    return [value + error for value in inside]


def improved(part: Part, policy: Policy) -> tuple[Policy, list[arb], dict[tuple[int, int], arb]]:
    """Switch while that certainly gains. Return the policy, its values and the others' gains."""
    tried = set()
    while tuple(policy) not in tried and not part.never_left(policy):
        tried.add(tuple(policy))
        states = range(len(policy))
        values = list(linear.solve(part.system(policy), states).values())
        gains = {(state, choice): gain for state, choice, gain in part.advantages(values, policy)}
        certain = {option: gain.mid() for option, gain in gains.items() if gain > 0}
        if not certain:
            return policy, values, gains
        policy = part.switched(policy, certain)
    raise UndecidedError


def _slack(part: Part, policy: Policy, gains: dict[tuple[int, int], arb]) -> arb:
    """Bound how far the best values can be from the policy's, which no option certainly beats.

    If the options in doubt gain at most g a step, and play among them lasts at most t steps on
    average, that is g t, provided that every other option loses more than that.
    """
    doubtful = {option: gain for option, gain in gains.items() if not gain < 0}
    if not doubtful:
        return arb(0)
    if not all(gain.is_finite() for gain in doubtful.values()):
        return arb.nan()
    allowed = [[choice] for choice in policy]
    for state, choice in doubtful:
        allowed[state].append(choice)
    steps = [
        [Move(arb(1), *moves[choice][1:]) for choice in choices]
        for choices, moves in zip(allowed, part.moves, strict=True)
    ]
    longest = Part(part.members, [1] * len(steps), steps)
    _, lengths, excesses = improved(longest, [0] * len(steps))
    bound = 2 * reduce(arb.max, lengths) * max(gain.abs_upper() for gain in doubtful.values())
    # Twice the lengths fall by at least 1 with each step, so they bound every way to play.
    is_sound = all(excess < 0.5 for excess in excesses.values()) and all(
        gain < -bound for option, gain in gains.items() if option not in doubtful
    )
    return bound if is_sound else arb.nan()
