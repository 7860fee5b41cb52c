"""Best play by exact policy iteration, SCC by SCC, whether or not play ends.

Where play can go on for ever, the best action is not simply the one that keeps the value. So the
future is discounted by a rate r that tends to 0. A policy's value is then a series g / r + h + h1 r
+ ..., with g its reward for each step in the long run and h its total, and policies are compared
term by term (Veinott, 1969; Blackwell optimality). The term in r prefers the same total sooner,
which is what rules out waiting for ever for a gain.

Some play has no total: a mixture of oo and -oo, or rewards that cancel and never settle. A solve
leans one way, and counts such play as the most that it could be worth, or the least. A state has
a value if the two agree.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import count, islice
from typing import Any, NamedTuple

from flint import arb, fmpq

from exactprob.arith.real import precision
from exactprob.errors import TooLargeError
from exactprob.markov import enclosures, linear
from exactprob.markov.component import Action, Component, Policy
from exactprob.markov.elimination import dot
from exactprob.markov.induction import backward_induction
from exactprob.markov.model import Model
from exactprob.markov.scc import closed_components, strong_components
from exactprob.progress import require_time_left

_ZERO, _ONE = fmpq(0), fmpq(1)
_SMALLEST_SCC_FOR_BALLS = 30  # Which find the policy, so that the exact solve runs once.
_SUGGESTING_BITS = 96
_BOTH_WAYS = "rewards of both signs may go on for ever from it"
_SWINGING = "best play may circle for ever there, with rewards that cancel and never settle"


class Values(NamedTuple):
    finite: Any
    """Each state's value by its number, or 0 if that is infinite."""

    infinite: dict[int, int]
    """The sign of each value that is infinite."""

    forced: dict[int, int]
    """The action to play, where some that keep the value would never collect it."""

    doubts: dict[int, str]
    """The states from which play may have no total, with the cause. With none, no lean matters."""

    is_best: Any = None
    """For each action, whether it keeps the value, if that is known."""


def solve(model: Model, lean: int, start: Policy | None = None) -> Values:
    """Return upper bounds for a lean of 1, and lower ones for -1. ``start`` is a good policy."""
    values = Values([_ZERO] * len(model.states), {}, {}, {})
    iterate = partial(_solve_scc, model, values, lean, start)
    backward_induction(model, values.finite, (max, min), iterate, values.infinite)
    return values


def _solve_scc(
    model: Model, values: Values, lean: int, start: Policy | None, members: Sequence[int]
) -> list[fmpq]:
    """Settle first the states that the lean decides, and then solve the rest again."""
    finite, infinite, rest = values.finite, values.infinite, list(members)
    policy = [start[number] for number in members] if start else None
    while rest:
        scc = Component.of(model, rest, finite.__getitem__, fmpq)
        drifts = _drifts(model, scc, infinite, lean) if infinite else []
        is_endless = bool(scc.end_components([range(len(row)) for row in scc.actions]))
        policy = policy or _suggestion(model, scc, finite)
        policy, series = _iterate(scc, policy, drifts, depth=int(is_endless))
        rates, totals = series.term(-1), series.term(0)
        forced = [state for state, rate in enumerate(rates) if rate]
        if settled := {state for state in forced if lean * rates[state] > 0}:
            infinite.update((rest[state], lean) for state in settled)
        else:
            tied = _tied(scc, policy, rates, totals) if is_endless else []
            circles = scc.end_components(tied) if tied else []
            paying = (i for x in circles if _pays(model, scc, x) for i in x)
            values.doubts.update((rest[state], _SWINGING) for state in paying)
            settled, swing = _swinging(model, scc, tied, totals, lean)
            if swing is None:
                infinite.update((rest[state], lean) for state in settled)
            else:
                for state in settled or range(len(rest)):
                    finite[rest[state]] = _ZERO if rates[state] else totals[state] + lean * swing
            if not settled:
                infinite.update((rest[state], -lean) for state in forced)
                forced += [state for circle in circles for state in circle]
        values.forced.update((rest[state], policy[state]) for state in settled or forced)
        left = [state for state in range(len(rest)) if settled and state not in settled]
        rest, policy = [rest[state] for state in left], [policy[state] for state in left]
    for number in members if infinite else ():
        for action in model.actions(number):
            if {infinite.get(other) for other in model.targets[action]} >= {1, -1}:
                values.doubts[number] = _BOTH_WAYS
    return [finite[number] for number in members]


def _drifts(model: Model, scc: Component, infinite: dict[int, int], lean: int) -> list[list[fmpq]]:
    """Count an infinite value outside as a reward of 1 or -1 on each step for ever.

    An action that may lead to the infinity of the lean is made to lead only there.
    """
    drifts: list[list[fmpq]] = []
    for number, moves in zip(scc.members, scc.actions, strict=True):
        drifts.append([])
        for choice, action in enumerate(model.actions(number)):
            signs = [infinite.get(other, 0) for other in model.targets[action]]
            if lean in signs:
                moves[choice] = Action(_ZERO, [], [], leaves=True)
            drift = (
                fmpq(lean) if lean in signs else dot(model.chances[action], map(fmpq, signs), _ZERO)
            )
            drifts[-1].append(drift)
    return drifts


def _suggestion(model: Model, scc: Component, finite: Sequence[fmpq]) -> Policy:
    if len(scc.members) == 1:
        return [0]
    policy = scc.suggestion()
    if len(policy) >= _SMALLEST_SCC_FOR_BALLS:
        with suppress(TooLargeError), precision(_SUGGESTING_BITS):
            rough = Component.of(model, scc.members, lambda number: +arb(finite[number]), arb)
            return enclosures.improved(rough, policy)[0]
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
            require_time_left()
            for choice in set(range(len(moves))) - {policy[state]}:
                drift = drifts[state][choice] if drifts else _ZERO
                terms = enumerate(islice(series.gains(state, moves[choice], drift), depth + 2))
                place, gain = next(((n, x * scc.signs[state]) for n, x in terms if x), (0, _ZERO))
                if gain > 0:
                    gains[state, choice] = -place, gain
        if not gains:
            return policy, series
        policy = scc.switched(policy, gains)


def _tied(
    scc: Component, policy: Policy, rates: Sequence[fmpq], totals: Sequence[fmpq]
) -> list[list[int]]:
    """Return the actions that keep each value that is finite, the policy's first."""
    tied = [[choice] for choice in policy]
    for state, choice, gain in scc.advantages(totals, policy):
        if not gain:
            tied[state].append(choice)
    return [[] if rate else choices for rate, choices in zip(rates, tied, strict=True)]


def _pays(model: Model, scc: Component, circle: dict[int, list[int]]) -> bool:
    first = model.first_action
    return any(model.rewards[first[scc.members[i]] + c] for i, cs in circle.items() for c in cs)


def _swinging(
    model: Model,
    scc: Component,
    tied: list[list[int]],
    totals: Sequence[fmpq],
    lean: int,
) -> tuple[set[int], fmpq | None]:
    """Return where the lean's player can circle so that the total swings past the value; how far.

    On tied actions, the expected total so far is the value less that of the state that play is in.
    But a player who bets fairly and has a choice may stop when far ahead: that swing is None.
    """
    if not tied:
        return set(), _ZERO
    own = [x if scc.signs[state] == lean else x[:1] for state, x in enumerate(tied)]
    states, swing = set[int](), _ZERO
    for circle in (x for x in scc.end_components(own) if _pays(model, scc, x)):
        rows = (scc.actions[i][choice].targets for i, cs in circle.items() for choice in cs)
        is_a_bet = any(totals[j] != totals[row[0]] for row in rows for j in row)
        if is_a_bet and any(scc.signs[i] == lean and len(scc.actions[i]) > 1 for i in circle):
            return set(circle), None
        if (reach := max(-lean * totals[i] for i in circle)) > 0:
            states.update(circle)
            swing = max(swing, reach)
    return states, swing
