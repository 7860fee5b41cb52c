"""The questions that a chain is asked, each put as a sum over its paths."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import sympy
from flint import fmpq

from exactprob import limits
from exactprob.chain.finding import Exact, expression_of, read_amount
from exactprob.chain.reach import Algebra, Question, Reach
from exactprob.distribution import Distribution, trusted
from exactprob.errors import ParameterError, brief
from exactprob.kernels.elimination import bits_of, dot, require_room
from exactprob.limits.progress import Progress
from exactprob.limits.units import STEP
from exactprob.numbers.reading import sign_of
from exactprob.symbolic.fields import raised

_SECONDS_PER_STEP = 40 * STEP


def winning_ends(reach: Reach, predicate: Callable[[Any], object]) -> list[int]:
    return [number for number in reach.ends if predicate(reach.graph.states[number])]


def ending_in(algebra: Algebra, ends: Iterable[int]) -> Question:
    return Question(algebra, dict.fromkeys(ends, algebra.one))


def expression(reach: Reach, question: Question) -> sympy.Expr:
    return question.algebra.expression(reach.from_start(question))


def ever(reach: Reach, predicate: Callable[[Any], object]) -> sympy.Expr:
    algebra = reach.algebra()
    hits = {number for number in reach.members if predicate(reach.graph.states[number])}
    # In a trap the game comes to every one of its states.
    hits.update(*(trap for trap in reach.traps if not hits.isdisjoint(trap)))
    question = Question(
        algebra, dict.fromkeys(hits, algebra.one), dict.fromkeys(hits, algebra.zero)
    )
    return expression(reach, question)


def long_run(reach: Reach) -> Distribution:
    algebra = reach.algebra()
    arrivals = reach.arrivals(algebra, [*([end] for end in reach.ends), *reach.traps])
    weights = list(zip(reach.ends, arrivals, strict=False))
    for trap, arrival in zip(reach.traps, arrivals[len(reach.ends) :], strict=True):
        shares = reach.shares(algebra, trap)
        weights += zip(trap, (arrival * share for share in shares), strict=True)
    return _distribution(reach, algebra, sorted(weights))


def after(reach: Reach, steps: int) -> Distribution:
    algebra, targets = reach.algebra(), reach.graph.targets
    playing = {number: algebra.lift(chance) for number, chance in reach.start.items()}
    ended: dict[int, Any] = {}
    with Progress("playing the chain", "steps", min(steps, 10**18), timed=True) as progress:
        for done in range(steps):
            if done == len(reach.members) + 1:  # It has a cycle, so it will not stop early.
                limits.require(
                    limits.Cost(limits.capped(steps) * _SECONDS_PER_STEP), "so many steps"
                )
            flows: dict[int, tuple[list[Any], list[Any]]] = {}
            for number, weight in playing.items():
                if not targets[number]:
                    ended[number] = ended.get(number, algebra.zero) + weight
                for following, chance in zip(targets[number], algebra.weights[number], strict=True):
                    chances, weights = flows.setdefault(following, ([], []))
                    chances.append(chance)
                    weights.append(weight)
            playing = {number: dot(*flow, algebra.zero) for number, flow in flows.items()}
            if not playing:
                break
            require_room(sum(map(bits_of, playing.values())))
            progress.advance()
    return _distribution(reach, algebra, [*playing.items(), *ended.items()])


def _distribution(reach: Reach, algebra: Algebra, weights: list[tuple[int, Any]]) -> Distribution:
    states = reach.graph.states
    return trusted((states[number], algebra.expression(weight)) for number, weight in weights)


def rewards_of(reach: Reach, reward: Callable[[Any], object]) -> dict[int, Exact]:
    """Return the rewards of the states that move, without those of 0."""
    rewards = {}
    for number in reach.moving():
        state = reach.graph.states[number]
        amount = read_amount(reward(state), "the reward in the state {}", state)
        if amount != 0:
            rewards[number] = amount
    return rewards


def each_step(reach: Reach) -> dict[int, Exact]:
    return dict.fromkeys(reach.moving(), fmpq(1))


def expected_total(reach: Reach, rewards: Mapping[int, Exact]) -> sympy.Expr:
    endless = {expression_of(rewards[number]) for number in reach.trapped & rewards.keys()}
    signs = {sign_of(value, "a reward") for value in endless} - {0}
    if signs - {1} and signs - {-1}:
        signs = {
            _drift(reach, rewards, trap)
            for trap in reach.traps
            if not rewards.keys().isdisjoint(trap)
        }
    if signs - {1} and signs - {-1}:
        raise ParameterError(
            f"the total has no value: the game cannot end from the state {reach.a_trap()}, and "
            "the rewards that go on for ever are not known to have one sign on average; end it "
            "there, or settle the sign with numbers or with symbols that are positive=True"
        )
    if signs:
        return sympy.oo * signs.pop()
    algebra = reach.algebra(rewards.values())
    return expression(reach, Question(algebra, {i: algebra.lift(x) for i, x in rewards.items()}))


def _drift(reach: Reach, rewards: Mapping[int, Exact], trap: Sequence[int]) -> int | None:
    """Return the sign of a trap's mean reward for each step, if it is known."""
    algebra = reach.algebra(rewards.values())
    paid = (algebra.lift(rewards.get(number, fmpq(0))) for number in trap)
    mean = dot(reach.shares(algebra, trap), paid, algebra.zero)
    return sign_of(algebra.expression(mean), "the mean reward")


def steps_variance(reach: Reach) -> sympy.Expr:
    if reach.traps:
        return sympy.oo
    algebra, moving = reach.algebra(), reach.moving()
    means = reach.sums(Question(algebra, dict.fromkeys(moving, algebra.one)), reach.members)
    # The square of the steps left falls by 2 * (steps left) - 1 with each step.
    square = reach.from_start(Question(algebra, {i: 2 * means[i] - 1 for i in moving}))
    return algebra.expression(square - reach.mixed(algebra, means) ** 2)


def total_pgf(reach: Reach, rewards: Mapping[int, Exact], z: sympy.Expr) -> sympy.Expr:
    powers = {number: _whole(reach, number, reward) for number, reward in rewards.items()}
    # A trap that pays nothing has settled the total. One that pays makes it infinite, which counts
    # 0.
    settled = [i for trap in reach.traps if powers.keys().isdisjoint(trap) for i in trap]
    if not z.free_symbols and not _converges(reach, powers, abs(z)):
        raise ParameterError(
            f"the series is not known to converge at z = {brief(z)}; use a z nearer to 1 in size, "
            "or a symbol"
        )
    algebra, scales = _scales(reach, powers, z)
    pays = dict.fromkeys([*reach.ends, *settled], algebra.one)
    return expression(reach, Question(algebra, pays, scales))


def _whole(reach: Reach, number: int, reward: Exact) -> int:
    if isinstance(reward, fmpq) and reward.q == 1 and (reward > 0 or number not in reach.trapped):
        return int(reward.p)
    state, amount = brief(reach.graph.states[number]), expression_of(reward)
    if amount.is_Integer:
        raise ParameterError(f"the total falls for ever from the state {state}; end the game there")
    raise ParameterError(
        f"total_pgf needs whole rewards, and that in the state {state} is {brief(amount)}; "
        "scale them"
    )


def _scales(
    reach: Reach, powers: Mapping[int, int], z: sympy.Expr
) -> tuple[Algebra, dict[int, Any]]:
    algebra = reach.algebra([z])
    lifted = {power: algebra.lift(raised(z, power)) for power in set(powers.values())}
    return algebra, {number: lifted[power] for number, power in powers.items()}


def _converges(reach: Reach, powers: Mapping[int, int], size: sympy.Expr) -> bool:
    side = sign_of(size - 1, "z") or 0
    if all(side * power <= 0 for power in powers.values()) or not reach.has_cycle():
        return True
    # The powers of a matrix with no negative entry add up just if x = 1 + A x has x > 0.
    algebra, scales = _scales(reach, powers, size)
    with suppress(ParameterError):
        question = Question(algebra, dict.fromkeys(reach.members, algebra.one), scales)
        if type(algebra.one) is fmpq:
            values = reach.sums(question, reach.members)
            return all(values[number] > 0 for number in reach.members)
    return False
