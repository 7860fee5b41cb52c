"""The questions that a chain is asked, each put as a sum over its paths."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Any

import sympy
from flint import fmpq

from exactprob.arith.parse import sign_of
from exactprob.distribution.distribution import Distribution
from exactprob.errors import ParameterError, brief
from exactprob.limits import STEP, capped, require
from exactprob.markov.elimination import dot
from exactprob.markov.explore import Exact, expression_of, read_amount
from exactprob.markov.paths import Algebra, Paths, Question
from exactprob.markov.rules import Rules
from exactprob.markov.scc import bits_of, require_room
from exactprob.progress import Deadline
from exactprob.symbolic.fields import raised

_SECONDS_PER_STEP = 40 * STEP


def ever(paths: Paths, predicate: Callable[[Any], object]) -> sympy.Expr:
    algebra = paths.algebra()
    hits = {number for number in paths.members if predicate(paths.model.states[number])}
    # In a recurrent class the game comes to every one of its states.
    hits.update(*(members for members in paths.recurrent_classes if not hits.isdisjoint(members)))
    question = Question(
        algebra, dict.fromkeys(hits, algebra.one), dict.fromkeys(hits, algebra.zero)
    )
    return paths.answer(question)


def long_run(paths: Paths) -> Distribution:
    algebra = paths.algebra()
    arrivals = paths.arrivals(
        algebra, [*([end] for end in paths.absorbing), *paths.recurrent_classes]
    )
    weights = list(zip(paths.absorbing, arrivals, strict=False))
    for members, arrival in zip(
        paths.recurrent_classes, arrivals[len(paths.absorbing) :], strict=True
    ):
        shares = paths.shares(algebra, members)
        weights += zip(members, (arrival * share for share in shares), strict=True)
    return _distribution(paths, algebra, sorted(weights, key=itemgetter(0)))


def after(paths: Paths, steps: int) -> Distribution:
    algebra, targets = paths.algebra(), paths.model.targets
    playing = {number: algebra.lift(chance) for number, chance in paths.start.items()}
    ended: dict[int, Any] = {}
    with Deadline("playing the chain", "steps") as progress:
        for done in range(steps):
            if done == len(paths.members) + 1:  # It has a cycle, so it will not stop early.
                require("so many steps", capped(steps) * _SECONDS_PER_STEP)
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
    return _distribution(paths, algebra, [*playing.items(), *ended.items()])


def _distribution(paths: Paths, algebra: Algebra, weights: list[tuple[int, Any]]) -> Distribution:
    states = paths.model.states
    return Distribution._of(
        ((states[i], paths.expression(algebra, x)) for i, x in weights), paths.basis
    )


def rewards_of(paths: Paths, reward: Callable[[Any], object]) -> dict[int, Exact]:
    """Return the rewards of the states that move, without those of 0."""
    rewards = {}
    for number in paths.moving():
        state = paths.model.states[number]
        amount = read_amount(reward(state), "the reward in the state {}", state)
        if amount != 0:
            rewards[number] = amount
    return rewards


def each_step(paths: Paths) -> dict[int, Exact]:
    return dict.fromkeys(paths.moving(), fmpq(1))


def expected_total(paths: Paths, rewards: Mapping[int, Exact]) -> sympy.Expr:
    endless = {expression_of(rewards[number]) for number in paths.recurrent & rewards.keys()}
    signs = {sign_of(value, "a reward") for value in endless} - {0}
    if signs - {1} and signs - {-1}:
        signs = {
            _drift(paths, rewards, members)
            for members in paths.recurrent_classes
            if not rewards.keys().isdisjoint(members)
        }
    if signs - {1} and signs - {-1}:
        raise ParameterError(
            f"the total has no value: the game cannot end from the state "
            f"{paths.a_recurrent_state()}, and "
            "the rewards that go on for ever are not known to have one sign on average; end it "
            "there, or settle the sign with numbers or with symbols that are positive=True"
        )
    if signs:
        return sympy.oo * signs.pop()
    algebra = paths.algebra(rewards.values())
    return paths.answer(Question(algebra, {i: algebra.lift(x) for i, x in rewards.items()}))


def _drift(paths: Paths, rewards: Mapping[int, Exact], members: Sequence[int]) -> int | None:
    """Return the sign of the mean reward for each step in a recurrent class, if it is known."""
    algebra = paths.algebra(rewards.values())
    paid = (algebra.lift(rewards.get(number, fmpq(0))) for number in members)
    mean = dot(paths.shares(algebra, members), paid, algebra.zero)
    return sign_of(paths.expression(algebra, mean), "the mean reward")


def steps_variance(paths: Paths) -> sympy.Expr:
    if paths.recurrent_classes:
        return sympy.oo
    algebra, moving = paths.algebra(), paths.moving()
    means = paths.sums(Question(algebra, dict.fromkeys(moving, algebra.one)), paths.members)
    # The square of the steps left falls by 2 * (steps left) - 1 with each step.
    square = paths.from_start(Question(algebra, {i: 2 * means[i] - 1 for i in moving}))
    return paths.expression(algebra, square - paths.mixed(algebra, means) ** 2)


def total_pgf(paths: Paths, rewards: Mapping[int, Exact], z: sympy.Expr) -> sympy.Expr:
    powers = {number: _whole(paths, number, reward) for number, reward in rewards.items()}
    # A recurrent class that pays nothing has settled the total. One that pays makes it infinite,
    # which counts 0.
    settled = [
        i
        for members in paths.recurrent_classes
        if powers.keys().isdisjoint(members)
        for i in members
    ]
    if not z.free_symbols and not _converges(paths, powers, abs(z)):
        raise ParameterError(
            f"the series is not known to converge at z = {brief(z)}; use a z nearer to 1 in size, "
            "or a symbol"
        )
    algebra, scales = _scales(paths, powers, z)
    pays = dict.fromkeys([*paths.absorbing, *settled], algebra.one)
    return paths.answer(Question(algebra, pays, scales))


def _whole(paths: Paths, number: int, reward: Exact) -> int:
    if isinstance(reward, fmpq) and reward.q == 1 and (reward > 0 or number not in paths.recurrent):
        return int(reward.p)
    state, amount = brief(paths.model.states[number]), expression_of(reward)
    if amount.is_Integer:
        raise ParameterError(f"the total falls for ever from the state {state}; end the game there")
    raise ParameterError(
        f"total_pgf needs whole rewards, and that in the state {state} is {brief(amount)}; "
        "scale them"
    )


def _scales(
    paths: Paths, powers: Mapping[int, int], z: sympy.Expr
) -> tuple[Algebra, dict[int, Any]]:
    algebra = paths.algebra([z])
    lifted = {power: algebra.lift(raised(z, power)) for power in set(powers.values())}
    return algebra, {number: lifted[power] for number, power in powers.items()}


def _converges(paths: Paths, powers: Mapping[int, int], size: sympy.Expr) -> bool:
    side = sign_of(size - 1, "z") or 0
    if all(side * power <= 0 for power in powers.values()) or not paths.has_cycle():
        return True
    # The powers of a matrix with no negative entry add up just if x = 1 + A x has x > 0.
    algebra, scales = _scales(paths, powers, size)
    with suppress(ParameterError):
        question = Question(algebra, dict.fromkeys(paths.members, algebra.one), scales)
        if type(algebra.one) is fmpq:
            values = paths.sums(question, paths.members)
            return all(values[number] > 0 for number in paths.members)
    return False


class Conditioned:
    """The step function of a chain on the condition that it ends well (Doob's h-transform).

    With h the chance to end so, Bayes' rule gives a move from s to t its chance times h(t) / h(s).
    """

    def __init__(self, rules: Rules, predicate: Callable[[Any], object]) -> None:
        self._rules, self._predicate = rules, predicate
        self._last: tuple[Paths, Algebra, dict[int, Any]] | None = None

    def _chances(self, paths: Paths) -> tuple[Paths, Algebra, dict[int, Any]]:
        algebra = paths.algebra()
        values = paths.sums(paths.ending_in(self._predicate, algebra), paths.members)
        found = self._last = paths, algebra, {i: values[i] for i in paths.members}
        return found

    def start(self, paths: Paths) -> dict[Any, sympy.Expr]:
        """Return the chances of a plain chain's starts, on the condition."""
        _, algebra, values = self._chances(paths)
        if not (whole := paths.mixed(algebra, values)):
            raise ParameterError("the game cannot end in such a state; widen the condition")
        return {
            paths.model.states[i]: paths.expression(
                algebra, algebra.lift(chance) * values[i] / whole
            )
            for i, chance in paths.start.items()
            if values[i]
        }

    def __call__(self, state: Any) -> Any:
        last = self._last
        if last is None or last[0].model.numbers.get(state) not in last[2]:
            last = self._chances(Paths(self._rules, {state: sympy.S.One}, is_shared=True))
        paths, algebra, values = last
        model, number = paths.model, paths.model.numbers[state]
        if not values[number]:
            raise ParameterError(
                f"the game cannot end as given from the state {brief(state)}; start elsewhere"
            )
        return [
            (
                model.states[other],
                paths.expression(algebra, chance * values[other] / values[number]),
            )
            for other, chance in zip(model.targets[number], algebra.weights[number], strict=True)
        ] or None
