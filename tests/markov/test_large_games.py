import random
import subprocess
import sys
from contextlib import suppress
from fractions import Fraction
from itertools import count

import flint
import numpy as np
import pytest
from sympy import Rational, oo

from exactprob import Game, ParameterError, TooLargeError, set_limits
from exactprob.markov.enclosures import NeedsExactError
from exactprob.markov.floating import arrays, howard, refinement, sparse

HALF, HAIR, SLIP = Fraction(1, 2), Fraction(1, 10**25), Fraction(1, 10)


def sure(s):
    return {"l": {max(s - 1, 0): 1}, "r": {s + 1: 1}}


def slipping(s):
    back = max(s - 1, 0)
    return {"l": {back: 1 - SLIP, s + 1: SLIP}, "r": {back: SLIP, s + 1: 1 - SLIP}}


def jumping(s):
    return {**sure(s), "j": {s + 2: 1}}


def fair(s):
    return {"stop": {-1: 1}, "go": {s - 1: HALF, s + 1: HALF}}


def corridor(moves, size, *amounts, start=0, **options):
    """It has an end on the left too, unless it starts at 0."""
    first = min(start, 1)
    return Game(start, lambda s: moves(s) if first <= s < size else None, *amounts, **options)


def nim(size):
    def takes(state):
        left, player = state
        moves = ((n, (left - n, 1 - player)) for n in (1, 3, 4) if n <= left)
        return {n: {after: 1 - HAIR, (size, 0): HAIR} for n, after in moves} or None

    return Game((size, 0), takes, lambda end: end[1], minimize=lambda state: state[1])


def steps_with_slips(size):
    """To go from s to s + 1 takes 5/4 - 5/4 / 9**(s + 1) steps."""
    return sum(Fraction(5, 4) * (1 - Fraction(1, 9 ** (s + 1))) for s in range(size))


M = 1200
NARROW = {
    "to the end": (lambda: corridor(sure, M, lambda s: 1), 1),
    "away from it": (lambda: corridor(sure, M, lambda s: 1, minimize=True), 0),
    "for ever": (lambda: corridor(sure, M, reward=lambda s, a: 1), oo),
    "with slips": (lambda: corridor(slipping, M, reward=lambda s, a: -1), -steps_with_slips(M)),
    "two ends": (lambda: corridor(sure, M, lambda s: s > 0, start=1), 1),
    "two ends, at a cost": (
        lambda: corridor(sure, M, lambda s: HALF * s, reward=lambda s, a: -1, start=M // 3),
        Fraction(-M, 6),
    ),
    "over an opponent": (
        lambda: corridor(jumping, M, lambda s: 1, minimize=lambda s: s % 3 == 1),
        1,
    ),
    "a cliff": (
        lambda: corridor(slipping, M, lambda s: s > 0, start=1),
        Fraction(8, 9) / (1 - Fraction(1, 9**M)),
    ),
    # Going d from the middle takes d**2 steps and pays 600 d, which is best at 300.
    "when to stop": (
        lambda: corridor(
            fair, M, reward=lambda s, a: 600 * abs(s - 600) if a == "stop" else -1, start=600
        ),
        300**2,
    ),
}


@pytest.fixture
def solves(monkeypatch):
    """Counts the linear solves in floats."""
    counter, solver = count(), sparse.solver
    monkeypatch.setattr(sparse, "solver", lambda *given: (next(counter), solver(*given))[1])
    return counter


@pytest.mark.parametrize("name", NARROW)
def test_long_narrow_games_take_few_rounds(name, solves):
    make, value = NARROW[name]
    assert make().value() == value
    assert 0 < next(solves) < M / 12
    assert float(make()) == float(value)


def test_a_long_line_of_choices_takes_few_rounds(solves):
    # With 1, 3 or 4 to take, the player to move loses at 0 and 2 modulo 7.
    assert nim(1401).best((1401, 0)) == (1,)
    assert next(solves) < 100


def random_game(seed):
    generator = random.Random(seed)
    size = generator.randint(5, 30)
    reach, ending = generator.choice([2, 3, size]), generator.choice([0.02, 0.1, 0.3])
    amounts = generator.choice([[0], [0] * 9 + [1], [0, 0, 0, 1, -1], [0, -HAIR], [-1, -1 - HAIR]])
    chances = generator.choice([[HALF], [HALF, HALF + HAIR], [HALF, Fraction(1, 10**9), HAIR]])

    def target(state):
        is_end = generator.random() < ending
        return (
            -generator.randint(1, 2)
            if is_end
            else (state + generator.randint(-reach, reach)) % size
        )

    def row(state):
        chance = generator.choice([1, generator.choice(chances)])
        return [(target(state), chance), (target(state), 1 - chance)][: 1 + (chance < 1)]

    actions = {s: {a: row(s) for a in range(generator.randint(1, 3))} for s in range(size)}
    rewards = {(s, a): generator.choice(amounts) for s in actions for a in actions[s]}
    payoffs = {-1: (payoff := generator.randint(-2, 2)), -2: payoff + generator.choice([1, HAIR])}
    share = generator.choice([0, 0.5, 1])
    low = {s for s in actions if generator.random() < share}
    return Game(
        0,
        actions.get,
        lambda end: payoffs.get(end, 0),
        reward=lambda *move: rewards[move],
        minimize=low.__contains__,
    )


def everything(game):
    found = {}
    for state in game._model.states:
        with suppress(ParameterError):
            found[state] = game.action_values(state), set(game.best(state))
    return found


@pytest.mark.parametrize("method", ["in arrays"], indirect=True)
def test_arrays_agree_with_exact_policy_iteration(method, monkeypatch):
    confirmed = enclosed = 0
    for seed in range(120):
        game = random_game(seed)
        found = everything(game)
        with monkeypatch.context() as patch:
            patch.setattr("exactprob.markov.model._MANY_STATES", 100)
            assert found == everything(random_game(seed))
        confirmed += game._play._bounds[0].is_best is not None
        with suppress(NeedsExactError), flint.ctx.workprec(100):
            if (floats := game._play._floats) and (balls := refinement.enclose(*floats, [0])):
                enclosed += 1
                with flint.ctx.workprec(20_000):
                    for state in range(len(game._model.states)):
                        value = game._play.value(state)
                        assert balls.of(state).contains(flint.fmpq(value.p, value.q))
    assert confirmed > 50
    assert enclosed > 20


@pytest.mark.parametrize("method", ["in arrays"], indirect=True)
@pytest.mark.parametrize("fault", ["policy", "values", "noise"])
def test_a_misleading_suggestion_changes_no_result(method, monkeypatch, fault):
    expected = {seed: everything(random_game(seed)) for seed in range(25)}
    improve, generator = howard.improve, np.random.default_rng(0)

    def misled(flat, rewards, signs, policy, **options):
        found = improve(flat, rewards, -signs if fault == "policy" else signs, policy, **options)
        if fault == "values":
            return found._replace(values=found.values + generator.normal(size=flat.size))
        return found._replace(noise=found.noise * 0) if fault == "noise" else found

    monkeypatch.setattr(howard, "improve", misled)
    for seed, found in expected.items():
        assert everything(random_game(seed)) == found
        with suppress(NeedsExactError), flint.ctx.workprec(100):
            ball = (game := random_game(seed))._play.ball(0)
            with flint.ctx.workprec(20_000):
                assert not ball.is_finite() or ball.overlaps(
                    flint.arb(game.value().p) / game.value().q
                )


def test_values_that_floats_take_for_one_are_told_apart():
    def ring(state):
        if state >= 0:
            return {"on": {(state + 1) % 600: HALF, -1 - (state == 599): HALF}}
        return None

    value = Game(0, ring, lambda end: 1 + (end == -2)).value()
    assert value == 1 + Rational(1, 2**600 - 1)


def test_a_well_knit_game_is_not_factorized(monkeypatch):
    size, generator = 3000, np.random.default_rng(1)
    targets = generator.integers(size, size=(size, 2, 3))
    rewards, values = generator.integers(9, size=(size, 2)), np.zeros(size)
    for _ in range(400):
        values = (rewards + 0.3 * values[targets].sum(axis=2)).max(axis=1)
    choices = {
        state: {a: [*((j, 0.3) for j in row), (-1, 0.1)] for a, row in enumerate(rows)}
        for state, rows in enumerate(targets.tolist())
    }
    monkeypatch.setattr(sparse, "splu", None)
    monkeypatch.setattr(sparse, "_FEW_BRANCHES", 0)
    monkeypatch.setattr(sparse, "_QUICK_SECONDS", 0)
    game = Game(0, choices.get, reward=lambda state, action: rewards[state, action])
    assert float(game) == pytest.approx(values[0], rel=1e-13)


def test_each_batch_leads_only_to_earlier_ones(monkeypatch):
    monkeypatch.setattr(arrays, "_BATCH_STATES", 2)
    for seed in range(30):
        flat, done = arrays.Arrays(random_game(seed)._model), set()
        for batch in flat.batches:
            assert done.issuperset(batch.outside.indices)
            done.update(batch.states)
        assert len(done) == flat.size


def test_amounts_beyond_floats():
    huge = corridor(slipping, 600, reward=lambda s, a: -(10**400))
    tiny = corridor(slipping, 600, reward=lambda s, a: Fraction(-1, 10**400))
    assert huge.evalf(20) == Rational(-steps_with_slips(600) * 10**400).evalf(20)
    assert tiny.evalf(20) == Rational(-steps_with_slips(600) / 10**400).evalf(20)


def test_all_rounds_count_towards_one_time_limit(monkeypatch):
    game, ticks = corridor(sure, 90, lambda s: s > 0, start=1), count()
    assert game._model
    monkeypatch.setattr("exactprob.progress._QUIET_SECONDS", 1e9)
    monkeypatch.setattr("exactprob.progress.time.monotonic", lambda: next(ticks))
    with set_limits(seconds=50), pytest.raises(TooLargeError, match="limit of 50 s"):
        game.value()
    assert next(ticks) < 60


def test_a_small_game_loads_no_numpy():
    code = (
        "import sys, exactprob\n"
        "exactprob.Game(0, {0: {'a': {0: 0.5, 1: 0.5}, 'b': {1: 1}}}.get, abs).evalf()\n"
        "print('numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
