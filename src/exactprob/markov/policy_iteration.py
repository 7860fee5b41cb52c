"""Best play by policy iteration, SCC by SCC: exactly, or in balls where fractions are too long.

Where play can go on for ever, the best action is not simply the one that keeps the value. So the
future is discounted by a rate r that tends to 0. A policy's value is then a series g / r + h + h1 r
+ ..., with g its reward for each step in the long run and h its total, and policies are compared
term by term (Veinott, 1969; Blackwell optimality). The term in r prefers the same total sooner,
which is what rules out waiting for ever for a gain.

In balls, a policy that is sure to leave its SCC, and that every other action is certainly worse
than, is the best one. Where balls cannot tell, ties are bounded instead: see ``_slack``. A game
that may go on for ever under best play is left to the exact method.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial, reduce
from itertools import count, islice
from operator import mul
from typing import Any, NamedTuple

from flint import arb, fmpq

from exactprob.arith.real import plus_or_minus, precision, working_bits
from exactprob.errors import TooLargeError
from exactprob.limits import ENTRY_BYTES, require
from exactprob.markov import linear
from exactprob.markov.component import Action, Component, Policy
from exactprob.markov.elimination import dot
from exactprob.markov.model import Model
from exactprob.markov.scc import closed_components, strong_components, sweep
from exactprob.progress import Deadline

_ZERO, _ONE = fmpq(0), fmpq(1)
_SMALLEST_SCC_FOR_BALLS = 30  # Which find the policy, so that the exact solve runs once.
_SUGGESTING_BITS = 96
_BOTH_WAYS = "rewards of both signs may go on for ever from it"
_SWINGING = "best play may circle for ever there, with rewards that cancel and never settle"


class NoValueError(Exception):
    """The total from a state has no value. The arguments are the state's number and the cause."""


class NeedsExactError(TooLargeError):
    def __init__(self) -> None:
        super().__init__(
            "best play may go on for ever here, so its digits need the exact value, which is out "
            "of reach; raise the limits with set_limits, or leave out actions that make no progress"
        )


class Values(NamedTuple):
    finite: list[fmpq]
    infinite: dict[int, int]
    """The sign of each value that is infinite."""

    forced: dict[int, int]
    """The action to play, where some that keep the value would never collect it."""


def solve(model: Model) -> Values:
    values = Values([_ZERO] * len(model.states), {}, {})
    _sweep(model, values.finite, (max, min), partial(_solve_scc, model, values), values.infinite)
    return values


def enclose(model: Model) -> list[arb]:
    """Return a ball round each state's value."""
    require("the digits", memory=len(model.states) * (2 * ENTRY_BYTES + working_bits() / 8))
    balls = [arb(0)] * len(model.states)

    def picker(pick: Callable[[arb, arb], arb]) -> Callable[[list[Any]], arb]:
        return lambda totals: reduce(pick, map(arb, totals))

    _sweep(model, balls, (picker(arb.max), picker(arb.min)), partial(_enclose_scc, model, balls))
    return balls


def _sweep(
    model: Model,
    values: list[Any],
    highest_and_lowest: tuple[Callable[[list[Any]], Any], Callable[[list[Any]], Any]],
    iterate: Callable[[Sequence[int]], list[Any]],
    infinite: Collection[int] = (),
) -> None:
    """Take the best total of a state in no cycle (backward induction), and iterate elsewhere."""
    successors, signs, (highest, lowest) = model.successors, model.signs, highest_and_lowest
    totals_of = action_totals(model, values)

    def solve_state(state: int) -> Any:
        if infinite or state in successors[state]:
            return iterate([state])[0]
        return (highest if signs[state] > 0 else lowest)(totals_of(state))

    def solve_scc(members: Sequence[int], _: object, deadline: Deadline) -> list[Any]:
        found = iterate(members)
        deadline.advance(len(members))
        return found

    sweep("finding best play", successors, model.sccs, values, solve_state, solve_scc)


def action_totals(model: Model, values: Sequence[Any]) -> Callable[[int], list[Any]]:
    """Return the function from a state to what each of its actions is worth, with a wait as 0."""
    first, targets, chances, rewards = (
        model.first_action,
        model.targets,
        model.chances,
        model.rewards,
    )
    value_of = values.__getitem__

    def totals_of(state: int) -> list[Any]:
        totals = []
        for action in range(first[state], first[state + 1]):
            following = targets[action]
            if len(following) == 1:  # Its chance is 1.
                totals.append(rewards[action] + values[following[0]])
            else:
                totals.append(
                    sum(map(mul, chances[action], map(value_of, following)), rewards[action])
                )
        return totals

    return totals_of


# Exactly.


def _solve_scc(model: Model, values: Values, members: Sequence[int]) -> list[fmpq]:
    finite, infinite = values.finite, values.infinite
    scc = Component.of(model, members, finite.__getitem__, fmpq)
    actions = list(map(model.actions, members))
    # An infinite value outside counts as a reward of 1 or -1 on each step for ever.
    drifts = [
        [
            dot(model.chances[a], (fmpq(infinite.get(j, 0)) for j in model.targets[a]), _ZERO)
            for a in row
        ]
        for row in (actions if infinite else [])
    ]
    is_endless = any(scc.end_components([range(len(row)) for row in actions]))
    policy, series = _iterate(scc, _suggestion(model, scc, finite), drifts, depth=int(is_endless))
    if is_endless or infinite:
        _mark_infinite(model, scc, series, values)
    can_circle = is_endless and _can_circle(model, scc, policy, series, values)
    for number, choice in zip(members, policy, strict=True):
        if can_circle or number in infinite:
            values.forced[number] = choice
    totals = zip(members, series.term(0), strict=True)
    return [_ZERO if number in infinite else total for number, total in totals]


def _suggestion(model: Model, scc: Component, finite: Sequence[fmpq]) -> Policy:
    if len(scc.members) == 1:
        return [0]
    policy = scc.suggestion()
    if len(policy) >= _SMALLEST_SCC_FOR_BALLS:
        with suppress(TooLargeError), precision(_SUGGESTING_BITS):
            rough = Component.of(model, scc.members, lambda number: +arb(finite[number]), arb)
            return _improved(rough, policy)[0]
    return policy


class _Series:
    """The terms of one policy's values, from that in 1 / r. Each follows from the one before."""

    def __init__(self, scc: Component, policy: Policy, drifts: Sequence[Sequence[fmpq]]) -> None:
        self._system = system = scc.system(policy)
        # A move out of the SCC counts as one to a state after all the others.
        moves = [[*m.targets, len(policy)] if m.leaves else m.targets for m in scc.played(policy)]
        self._classes = closed_components([*moves, []], strong_components([*moves, []]))
        self._shares = [linear.stationary(system, recurrent, _ONE) for recurrent in self._classes]
        drift = [row[choice] for row, choice in zip(drifts, policy, strict=False)]
        rates = self._means(system.constants)
        is_still = not any(drift) and not any(rates)
        zeros = [_ZERO] * len(policy)
        self._terms = [zeros if is_still else self._solved(drift or zeros, rates)]

    def _means(self, values: Sequence[fmpq]) -> list[fmpq]:
        pairs = zip(self._shares, self._classes, strict=True)
        return [
            dot(shares, map(values.__getitem__, recurrent), _ZERO) for shares, recurrent in pairs
        ]

    def _solved(self, constants: Sequence[fmpq], means: Sequence[fmpq]) -> list[fmpq]:
        """Solve x = b + A x. That leaves a constant open in a recurrent class; its mean sets it."""
        targets, weights, pinned = (
            list(self._system.targets),
            list(self._system.weights),
            list(constants),
        )
        for first, *_ in self._classes:
            targets[first], weights[first], pinned[first] = (), (), _ZERO
        system, states = linear.System(targets, weights, pinned), range(len(targets))
        values = list(linear.solve(system, states).values())
        if (found := self._means(values)) == means:
            return values
        for (first, *_), wanted, mean in zip(self._classes, means, found, strict=True):
            pinned[first] = wanted - mean
        return list(linear.solve(system, states).values())

    def term(self, power: int) -> list[fmpq]:
        while len(self._terms) <= power + 1:
            last = self._terms[-1]
            rewards = self._system.constants if len(self._terms) == 1 else [_ZERO] * len(last)
            constants = [reward - x for reward, x in zip(rewards, last, strict=True)]
            self._terms.append(self._solved(constants, [_ZERO] * len(self._classes)))
        return self._terms[power + 1]

    def gains(self, state: int, move: Action, drift: fmpq) -> Iterator[fmpq]:
        """Yield the terms of the gain from making this move once, and then following the policy."""
        before = _ZERO
        for power in count(-1):
            values, start = self.term(power), {-1: drift, 0: move.constant}.get(power, _ZERO)
            yield (
                dot(move.weights, map(values.__getitem__, move.targets), start)
                - values[state]
                - before
            )
            before = values[state]


def _iterate(
    scc: Component, policy: Policy, drifts: Sequence[Sequence[fmpq]], depth: int
) -> tuple[Policy, _Series]:
    """Improve the policy until no action gains in the terms up to r**depth.

    That settles g and h. Two players could go round in a circle on so few terms; then one more is
    taken, and with as many as there are states the comparison is complete.
    """
    tried: set[tuple[int, ...]] = set()
    while True:
        if tuple(policy) in tried:
            depth, tried = depth + 1, set()
        tried.add(tuple(policy))
        series, gains = _Series(scc, policy, drifts), dict[tuple[int, int], Any]()
        for state, moves in enumerate(scc.actions):
            for choice in set(range(len(moves))) - {policy[state]}:
                drift = drifts[state][choice] if drifts else _ZERO
                terms = enumerate(islice(series.gains(state, moves[choice], drift), depth + 2))
                place, gain = next(((n, x * scc.signs[state]) for n, x in terms if x), (0, _ZERO))
                if gain > 0:
                    gains[state, choice] = -place, gain
        if not gains:
            return policy, series
        policy = scc.switched(policy, gains)


def _mark_infinite(model: Model, scc: Component, series: _Series, values: Values) -> None:
    """Mark the states that may come to rewards that go on for ever, and refuse a mixture."""
    members, infinite, rates = scc.members, values.infinite, series.term(-1)
    infinite.update((members[i], 1 if rates[i] > 0 else -1) for i in range(len(rates)) if rates[i])
    for number in members:
        for action in model.actions(number):
            if {infinite.get(other) for other in model.targets[action]} >= {1, -1}:
                raise NoValueError(number, _BOTH_WAYS)


def _can_circle(
    model: Model, scc: Component, policy: Policy, series: _Series, values: Values
) -> bool:
    """Tell whether actions that keep a finite value can go on for ever; they must pay nothing."""
    tied = [[choice] for choice in policy]
    for state, choice, gain in scc.advantages(series.term(0), policy):
        if not gain:
            tied[state].append(choice)
    for state, number in enumerate(scc.members):
        if number in values.infinite:
            tied[state] = []
    endless = scc.end_components(tied)
    for number, choices in zip(scc.members, endless, strict=True):
        if any(model.rewards[model.actions(number)[choice]] for choice in choices):
            raise NoValueError(number, _SWINGING)
    return any(endless)


# In balls.


def _enclose_scc(model: Model, values: Sequence[arb], members: Sequence[int]) -> list[arb]:
    # No value moves further than the values outside do. So their midpoints serve, and their error
    # is added once, where in the balls it would grow from SCC to SCC.
    outside = set().union(*map(model.successors.__getitem__, members)).difference(members)
    if not all(values[number].is_finite() for number in outside):
        return [arb.nan()] * len(members)
    middles = {number: values[number].mid() for number in outside}
    inherited = max((values[number].rad() for number in outside), default=arb(0))
    scc = Component.of(model, members, middles.__getitem__, arb)
    policy, inside, gains = _improved(scc, scc.suggestion())
    error = plus_or_minus(inherited + _slack(scc, policy, gains))
    return [value + error for value in inside]


def _improved(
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
    _, lengths, excesses = _improved(longest, [0] * len(steps))
    bound = 2 * reduce(arb.max, lengths) * max(gain.abs_upper() for gain in doubtful.values())
    # Twice the lengths fall by at least 1 with each step, so they bound every way to play.
    is_sound = all(excess < 0.5 for excess in excesses.values()) and all(
        gain < -bound for action, gain in gains.items() if action not in doubtful
    )
    return bound if is_sound else arb.nan()
