"""Best play in balls, by policy iteration, SCC by SCC.

A policy that is sure to leave its SCC, and that every other action is certainly worse than, is the
best one. Where balls cannot tell, ties are bounded instead: see ``_slack``. A game that may go on
for ever under best play is left to the exact method.
"""

from collections.abc import Sequence
from functools import partial, reduce

from flint import arb

from exactprob.arith.real import plus_or_minus, working_bits
from exactprob.errors import TooLargeError
from exactprob.limits import ENTRY_BYTES, require
from exactprob.markov import linear
from exactprob.markov.component import Action, Component, Policy
from exactprob.markov.induction import backward_induction
from exactprob.markov.model import Model


class NeedsExactError(TooLargeError):
    def __init__(self) -> None:
        super().__init__(
            "best play may go on for ever here, so its digits need the exact value, which is out "
            "of reach; raise the limits with set_limits, or leave out actions that make no progress"
        )


def enclose(model: Model, start: Policy | None = None) -> list[arb]:
    """Return a ball round each state's value. ``start`` is a good policy that is sure to end."""
    require("the digits", memory=len(model.states) * (2 * ENTRY_BYTES + working_bits() / 8))
    balls = [arb(0)] * len(model.states)

    backward_induction(model, balls, (arb.max, arb.min), partial(_enclose_scc, model, balls, start))
    return balls


def _enclose_scc(
    model: Model, values: Sequence[arb], start: Policy | None, members: Sequence[int]
) -> list[arb]:
    # No value moves further than the values outside do. So their midpoints serve, and their error
    # is added once, where in the balls it would grow from SCC to SCC.
    outside = set().union(*map(model.successors.__getitem__, members)).difference(members)
    if not all(values[number].is_finite() for number in outside):
        return [arb.nan()] * len(members)
    middles = {number: values[number].mid() for number in outside}
    inherited = max((values[number].rad() for number in outside), default=arb(0))
    scc = Component.of(model, members, middles.__getitem__, arb)
    policy, inside, gains = improved(
        scc, [start[i] for i in members] if start else scc.suggestion()
    )
    error = plus_or_minus(inherited + _slack(scc, policy, gains))
    return [value + error for value in inside]


def improved(
    scc: Component, policy: Policy
) -> tuple[Policy, list[arb], dict[tuple[int, int], arb]]:
    """Switch while that certainly gains. Return the policy, its values and the others' gains."""
    tried = set()
    while tuple(policy) not in tried and not scc.never_left(policy):
        tried.add(tuple(policy))
        states = range(len(policy))
        values = list(linear.solve(scc.system(policy), states).values())
        gains = {(state, choice): gain for state, choice, gain in scc.advantages(values, policy)}
        certain = {action: gain.mid() for action, gain in gains.items() if gain > 0}
        if not certain:
            return policy, values, gains
        policy = scc.switched(policy, certain)
    raise NeedsExactError


def _slack(scc: Component, policy: Policy, gains: dict[tuple[int, int], arb]) -> arb:
    """Bound how far the best values can be from the policy's, which no action certainly beats.

    If the actions in doubt gain at most g a step, and play among them lasts at most t steps on
    average, that is g t, provided that every other action loses more than that.
    """
    doubtful = {action: gain for action, gain in gains.items() if not gain < 0}
    if not doubtful:
        return arb(0)
    if not all(gain.is_finite() for gain in doubtful.values()):
        return arb.nan()
    allowed = [[choice] for choice in policy]
    for state, choice in doubtful:
        allowed[state].append(choice)
    steps = [
        [Action(arb(1), *moves[choice][1:]) for choice in choices]
        for choices, moves in zip(allowed, scc.actions, strict=True)
    ]
    longest = Component(scc.members, [1] * len(steps), steps)
    _, lengths, excesses = improved(longest, [0] * len(steps))
    bound = 2 * reduce(arb.max, lengths) * max(gain.abs_upper() for gain in doubtful.values())
    # Twice the lengths fall by at least 1 with each step, so they bound every way to play.
    is_sound = all(excess < 0.5 for excess in excesses.values()) and all(
        gain < -bound for action, gain in gains.items() if action not in doubtful
    )
    return bound if is_sound else arb.nan()
