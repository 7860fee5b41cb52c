"""The questions that a chain is asked, each put as a sum over its paths."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import sympy
from flint import fmpq

from exactprob.arith.outcomes import plain
from exactprob.arith.parse import Size, require_numbers, sign_of
from exactprob.distribution.distribution import Distribution
from exactprob.errors import ParameterError, brief
from exactprob.markov import powers
from exactprob.markov.conditioning import Conditioned
from exactprob.markov.display import moves_of
from exactprob.markov.elimination import dot
from exactprob.markov.explore import Exact, expression_of, read_amount
from exactprob.markov.paths import Algebra, Paths, Question
from exactprob.markov.states import key_of
from exactprob.markov.sums import Sum, winning
from exactprob.markov.vanishing import Asked, Values, one_with_cases, with_cases
from exactprob.symbolic.faces import put
from exactprob.symbolic.fields import raised

_ONE = fmpq(1)
_REWARD = "the reward in the state {}"


def probability(
    paths: Paths, predicate: Callable[[Any], object], digits: int | None = None
) -> sympy.Expr:
    return _answer(paths, lambda x: winning(x, predicate).answer(digits), digits)


def _answer(
    paths: Paths, answer: Callable[[Paths], sympy.Expr], digits: int | None, **rest: Any
) -> sympy.Expr:
    if digits is not None:
        require_numbers("digits", (*paths.basis, *paths.symbolic))
    return one_with_cases(paths, answer, **rest)


def require_an_end_is_meant(paths: Paths, predicate: Callable[[Any], object]) -> None:
    """Refuse to count for nothing a state that the user may have taken for an end."""
    is_matrix = paths.rules.order is not None
    stuck = [x[0] for x in paths.recurrent_classes if len(x) == 1 and paths.rules.is_users]
    for number in paths.members if is_matrix and not paths.absorbing else stuck:
        state, is_meant = paths.model.states[number], False
        with suppress(TypeError, ValueError, LookupError, AttributeError):  # It is for ends alone.
            is_meant = bool(predicate(state))
        if is_meant:
            cause = "play stays there for ever" if stuck else "the chain never ends"
            raise ParameterError(
                f"the predicate is true in the state {brief(state)}, which is no end: {cause}. "
                "For the chance to come there use ever(), and for its share of the time "
                "long_run(); to end there, return None for it"
            )


def ever(paths: Paths, predicate: Callable[[Any], object], digits: int | None = None) -> sympy.Expr:
    return _answer(paths, lambda x: hitting(x, predicate).answer(digits), digits, halts=predicate)


def hitting(paths: Paths, predicate: Callable[[Any], object]) -> Sum:
    hits = {number for number in paths.members if predicate(paths.model.states[number])}
    # In a recurrent class the game comes to every one of its states.
    hits.update(*(members for members in paths.recurrent_classes if not hits.isdisjoint(members)))
    return Sum(paths, dict.fromkeys(hits, _ONE), hits)


def outcome(paths: Paths) -> Distribution:
    """Where a chance that vanishes keeps the game from ending, these add up to less than 1."""
    return _by_keys(paths, with_cases(paths, Asked(partial(_settled, ends_only=True))))


def long_run(paths: Paths) -> Distribution:
    return _by_keys(paths, with_cases(paths, Asked(_settled, endless="shares")))


def _settled(paths: Paths, ends_only: bool = False) -> dict[Any, sympy.Expr]:
    """Return the long-run share of each state, by its key."""
    algebra = paths.algebra()
    arrivals = paths.arrivals(
        algebra, [*([end] for end in paths.absorbing), *paths.recurrent_classes]
    )
    weights = list(zip(paths.absorbing, arrivals, strict=False))
    for members, arrival in zip(
        () if ends_only else paths.recurrent_classes, arrivals[len(paths.absorbing) :], strict=False
    ):
        shares = paths.shares(algebra, members)
        weights += zip(members, (arrival * share for share in shares), strict=True)
    return {key_of(paths.model.states[i]): paths.expression(algebra, x) for i, x in weights}


def _of_moves(paths: Paths, answer: Callable[[Paths], Values]) -> Values:
    """Answer a question about the moves alone. Under a condition, they rest on all that follows."""
    is_conditioned = isinstance(paths.rules.step, Conditioned)
    return with_cases(paths, Asked(answer)) if is_conditioned else answer(paths)


def transitions(paths: Paths) -> Values:
    """Return the chance of each move, by the keys of its two states. An end stays put."""

    def on_a_face(paths: Paths) -> Values:
        keys = {i: key_of(paths.model.states[i]) for i in paths.members}
        rows = ((i, moves_of(paths.model, i) or {i: sympy.S.One}) for i in paths.members)
        return {(keys[i], keys[j]): chance for i, row in rows for j, chance in row.items()}

    return _of_moves(paths, on_a_face)


def after(paths: Paths, steps: Size) -> Distribution:
    return _by_keys(paths, _of_moves(paths, partial(powers.after, steps=steps)))


def _by_keys(paths: Paths, by_key: dict[Any, sympy.Expr]) -> Distribution:
    chances = sorted((paths.model.numbers[key], chance) for key, chance in by_key.items())
    states, first = {i: plain(paths.model.states[i]) for i, _ in chances}, dict[Any, int]()
    for number, state in states.items():
        if first.setdefault(state, number) != number:
            raise ParameterError(
                f"the states {brief(states[first[state]])} and {brief(state)} are one outcome to "
                "Python; write them alike if they are the same, or else rename one"
            )
    return Distribution._of(((states[i], chance) for i, chance in chances), paths.basis)


def in_total(
    paths: Paths,
    reward: Callable[[Any], object] | None,
    answer: Callable[[Paths, Mapping[int, Exact]], sympy.Expr],
    digits: int | None = None,
) -> sympy.Expr:
    """Answer a question about the total of the rewards, or with None about the steps."""
    return _answer(
        paths,
        lambda x: answer(x, rewards_of(x, reward)),
        digits,
        endless=lambda state: expression_of(_amount(reward, state)),
    )


def rewards_of(paths: Paths, reward: Callable[[Any], object] | None) -> dict[int, Exact]:
    """Return those that are not 0."""
    if reward is None:
        return dict.fromkeys(paths.moving(), _ONE)
    amounts = {i: _amount(reward, paths.model.states[i]) for i in paths.moving()}
    if paths.face:
        amounts = {i: _put(expression_of(x), paths) for i, x in amounts.items()}
    return {i: x for i, x in amounts.items() if x != 0}


def _amount(reward: Callable[[Any], object] | None, state: Any) -> Exact:
    return _ONE if reward is None else read_amount(reward(state), _REWARD, state)


def _put(amount: sympy.Expr, paths: Paths) -> Exact:
    return read_amount(put(amount, paths.face), "a reward")


def expected_total(
    paths: Paths, rewards: Mapping[int, Exact], digits: int | None = None
) -> sympy.Expr:
    endless = {expression_of(rewards[number]) for number in paths.recurrent if number in rewards}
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
    return Sum(paths, rewards).answer(digits)


def _drift(paths: Paths, rewards: Mapping[int, Exact], members: Sequence[int]) -> int | None:
    """Return the sign of the mean reward for each step in a recurrent class, if it is known."""
    algebra = paths.algebra(rewards.values())
    paid = (algebra.lift(rewards.get(number, fmpq(0))) for number in members)
    mean = dot(paths.shares(algebra, members), paid, algebra.zero)
    return sign_of(paths.expression(algebra, mean), "the mean reward")


def total_pgf(paths: Paths, rewards: Mapping[int, Exact], z: sympy.Expr) -> sympy.Expr:
    z = expression_of(_put(z, paths))
    exponents = {number: _whole(paths, number, reward) for number, reward in rewards.items()}
    # A recurrent class that pays nothing has settled the total. One that pays makes it infinite,
    # which counts 0.
    settled = [
        i
        for members in paths.recurrent_classes
        if exponents.keys().isdisjoint(members)
        for i in members
    ]
    if not z.free_symbols and not _converges(paths, exponents, abs(z)):
        raise ParameterError(
            f"the series is not known to converge at z = {brief(z)}; use a z nearer to 1 in size, "
            "or a symbol"
        )
    algebra, scales = _scales(paths, exponents, z)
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
    paths: Paths, exponents: Mapping[int, int], z: sympy.Expr
) -> tuple[Algebra, dict[int, Any]]:
    algebra = paths.algebra([z])
    lifted = {power: algebra.lift(raised(z, power)) for power in set(exponents.values())}
    return algebra, {number: lifted[power] for number, power in exponents.items()}


def _converges(paths: Paths, exponents: Mapping[int, int], size: sympy.Expr) -> bool:
    side = sign_of(size - 1, "z") or 0
    if all(side * power <= 0 for power in exponents.values()) or not paths.cycles():
        return True
    # The powers of a matrix with no negative entry add up just if x = 1 + A x has x > 0.
    algebra, scales = _scales(paths, exponents, size)
    with suppress(ParameterError):
        question = Question(algebra, dict.fromkeys(paths.members, algebra.one), scales)
        if type(algebra.one) is fmpq:
            values = paths.sums(question, paths.members)
            return all(values[number] > 0 for number in paths.members)
    return False
