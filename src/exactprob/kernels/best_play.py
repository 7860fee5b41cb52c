"""The exact values of a game under best play, strong part by strong part.

Where play can go on for ever, the best action is not simply the one that keeps the value. So the
future is discounted by a rate r that tends to 0. A policy's value is then a series g / r + h + h1 r
+ ..., with g its reward for each step in the long run and h its total, and policies are compared
term by term (Veinott, 1969; Blackwell optimality). The term in r prefers the same total sooner,
which is what rules out waiting for ever for a gain.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from operator import mul
from typing import Any, NamedTuple

from flint import arb, fmpq

from exactprob.errors import TooLargeError
from exactprob.kernels import best_balls, linear
from exactprob.kernels.arenas import Arena, Move, NoValueError, Part, Policy
from exactprob.kernels.components import closed_parts, strong_components
from exactprob.kernels.elimination import dot, require_room
from exactprob.kernels.pace import Pace
from exactprob.numbers.balls import precision

_ZERO, _ONE = fmpq(0), fmpq(1)
_BITS_BETWEEN_CHECKS = 50_000
_SMALLEST_PART_FOR_BALLS = 30  # Which find the policy, so that the exact solve runs once.
_SUGGESTING_BITS = 96
_BOTH_WAYS = "rewards of both signs may go on for ever from it"
_SWINGING = "best play may circle for ever there, with rewards that cancel and never settle"


class Values(NamedTuple):
    finite: list[fmpq]
    infinite: dict[int, int]
    """The sign of each value that is infinite."""

    forced: dict[int, int]
    """The option to play, where some that keep the value would never collect it."""


def solve(arena: Arena) -> Values:
    options, payoffs, signs = arena.options, arena.payoffs, arena.signs
    values = Values([_ZERO] * len(options), {}, {})
    finite, infinite = values.finite, values.infinite
    held, checked, done, value_of = 0, 0, 0, finite.__getitem__
    with Pace("finding best play", len(options)) as pace:
        for members in arena.parts:
            number = members[0]
            if number in payoffs:
                finite[number] = payoffs[number]
            elif len(members) > 1 or infinite or number in arena.successors[number]:
                _solve_part(arena, members, values)
            else:
                best, is_higher_better = None, signs[number] > 0
                for reward, targets, chances in options[number]:
                    if len(targets) == 1:  # Its chance is 1.
                        total = reward + finite[targets[0]]
                    else:
                        total = sum(map(mul, chances, map(value_of, targets)), reward)
                    if best is None or (total > best) is is_higher_better:
                        finite[number] = best = total
            held, done = (
                held + (finite[number].height_bits() + 100) * len(members),
                done + len(members),
            )
            if held > checked + _BITS_BETWEEN_CHECKS:
                require_room((checked := held) / 3)
                pace.advance(done)
                done = 0
    return values


def _solve_part(arena: Arena, members: Sequence[int], values: Values) -> None:
    finite, infinite = values.finite, values.infinite
    part = Part.of(arena, members, finite.__getitem__, fmpq)
    options = [arena.options[number] for number in members]
    # An infinite value outside counts as a reward of 1 or -1 on each step for ever.
    drifts = [
        [
            dot(chances, (fmpq(infinite.get(j, 0)) for j in targets), _ZERO)
            for _, targets, chances in row
        ]
        for row in (options if infinite else [])
    ]
    is_endless = any(part.endless([range(len(row)) for row in options]))
    policy, series = _iterate(part, _suggestion(arena, part, finite), drifts, depth=int(is_endless))
    if is_endless or infinite:
        _mark_infinite(arena, part, series, values)
    for number, total in zip(members, series.term(0), strict=True):
        finite[number] = _ZERO if number in infinite else total
    can_circle = is_endless and _can_circle(arena, part, policy, series, values)
    for number, choice in zip(members, policy, strict=True):
        if can_circle or number in infinite:
            values.forced[number] = choice


def _suggestion(arena: Arena, part: Part, finite: Sequence[fmpq]) -> Policy:
    if len(part.members) == 1:
        return [0]
    policy = part.suggestion()
    if len(policy) >= _SMALLEST_PART_FOR_BALLS:
        with suppress(TooLargeError), precision(_SUGGESTING_BITS):
            rough = Part.of(arena, part.members, lambda number: +arb(finite[number]), arb)
            return best_balls.improved(rough, policy)[0]
    return policy


class _Series:
    """The terms of one policy's values, from that in 1 / r. Each follows from the one before."""

    def __init__(self, part: Part, policy: Policy, drifts: Sequence[Sequence[fmpq]]) -> None:
        self._system = system = part.system(policy)
        # A move out of the part counts as one to a state after all the others.
        moves = [[*m.targets, len(policy)] if m.leaves else m.targets for m in part.played(policy)]
        self.traps = closed_parts([*moves, []], strong_components([*moves, []]))
        self._shares = [linear.stationary(system, trap, _ONE) for trap in self.traps]
        drift = [row[choice] for row, choice in zip(drifts, policy, strict=False)]
        rates = self._means(system.constants)
        is_still = not any(drift) and not any(rates)
        zeros = [_ZERO] * len(policy)
        self._terms = [zeros if is_still else self._solved(drift or zeros, rates)]

    def _means(self, values: Sequence[fmpq]) -> list[fmpq]:
        pairs = zip(self._shares, self.traps, strict=True)
        return [dot(shares, map(values.__getitem__, trap), _ZERO) for shares, trap in pairs]

    def _solved(self, constants: Sequence[fmpq], means: Sequence[fmpq]) -> list[fmpq]:
        """Solve x = b + A x. In a trap that leaves a constant open, which its mean settles."""
        targets, weights, pinned = (
            list(self._system.targets),
            list(self._system.weights),
            list(constants),
        )
        for first, *_ in self.traps:
            targets[first], weights[first], pinned[first] = (), (), _ZERO
        system, states = linear.System(targets, weights, pinned), range(len(targets))
        values = list(linear.solve(system, states).values())
        if (found := self._means(values)) == means:
            return values
        for (first, *_), wanted, mean in zip(self.traps, means, found, strict=True):
            pinned[first] = wanted - mean
        return list(linear.solve(system, states).values())

    def term(self, power: int) -> list[fmpq]:
        while len(self._terms) <= power + 1:
            last = self._terms[-1]
            rewards = self._system.constants if len(self._terms) == 1 else [_ZERO] * len(last)
            constants = [reward - x for reward, x in zip(rewards, last, strict=True)]
            self._terms.append(self._solved(constants, [_ZERO] * len(self.traps)))
        return self._terms[power + 1]

    def gains(self, state: int, move: Move, drift: fmpq) -> Iterator[fmpq]:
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
    part: Part, policy: Policy, drifts: Sequence[Sequence[fmpq]], depth: int
) -> tuple[Policy, _Series]:
    """Improve the policy until no option gains in the terms up to r**depth.

    That settles g and h. Two players could go round in a circle on so few terms; then one more is
    taken, and with as many as there are states the comparison is complete.
    """
    tried: set[tuple[int, ...]] = set()
    while True:
        if tuple(policy) in tried:
            depth, tried = depth + 1, set()
        tried.add(tuple(policy))
        series, gains = _Series(part, policy, drifts), dict[tuple[int, int], Any]()
        for state, moves in enumerate(part.moves):
            for choice in set(range(len(moves))) - {policy[state]}:
                drift = drifts[state][choice] if drifts else _ZERO
                terms = enumerate(islice(series.gains(state, moves[choice], drift), depth + 2))
                place, gain = next(((n, x * part.signs[state]) for n, x in terms if x), (0, _ZERO))
                if gain > 0:
                    gains[state, choice] = -place, gain
        if not gains:
            return policy, series
        policy = part.switched(policy, gains)


def _mark_infinite(arena: Arena, part: Part, series: _Series, values: Values) -> None:
    """Mark the states that may come to rewards that go on for ever, and refuse a mixture."""
    members, infinite, rates = part.members, values.infinite, series.term(-1)
    infinite.update((members[i], 1 if rates[i] > 0 else -1) for i in range(len(rates)) if rates[i])
    for number in members:
        for _, targets, _ in arena.options[number]:
            if {infinite.get(other) for other in targets} >= {1, -1}:
                raise NoValueError(number, _BOTH_WAYS)


def _can_circle(arena: Arena, part: Part, policy: Policy, series: _Series, values: Values) -> bool:
    """Tell whether options that keep a finite value can go on for ever; they must pay nothing."""
    tied = [[choice] for choice in policy]
    for state, choice, gain in part.advantages(series.term(0), policy):
        if not gain:
            tied[state].append(choice)
    for state, number in enumerate(part.members):
        if number in values.infinite:
            tied[state] = []
    endless = part.endless(tied)
    for number, choices in zip(part.members, endless, strict=True):
        if any(arena.options[number][choice][0] for choice in choices):
            raise NoValueError(number, _SWINGING)
    return any(endless)
