import enum
import pickle
from collections import namedtuple
from dataclasses import dataclass
from fractions import Fraction

import numpy
import pytest
from sympy import Rational, oo

from exactprob import Chain, Distribution, Game, ParameterError, latex, stats

H = Rational(1, 2)
D6 = Distribution.uniform(range(1, 7))
Won, Lost = namedtuple("Won", "score"), namedtuple("Lost", "score")
Flag = enum.IntEnum("Flag", "UP")


@pytest.mark.parametrize("end", [lambda n: {n: 1}, lambda n: [(n, H), (n, H)], lambda n: {n: 1.0}])
def test_a_state_that_only_stays_put_is_an_end(end):
    ruin = Chain(1, lambda n: {n + 1: H, n - 1: H} if 0 < n < 4 else end(n))
    assert (ruin.probability(bool), ruin.expected_steps()) == (Rational(1, 4), 3)
    assert ruin.outcome() == Distribution({0: "3/4", 4: "1/4"})


def test_a_state_that_is_stuck_by_a_chance_of_0_is_no_end():
    chain = Chain(0, {0: {"stuck": H, "won": H}, "stuck": {"stuck": 1, "won": 0}}.get)
    assert (chain.probability(lambda s: s == "won"), chain.expected_steps()) == (H, oo)
    assert chain.probability({"won": True}.__getitem__) == H
    for ask in (chain.probability, lambda test: chain.problem(test).evalf()):
        with pytest.raises(ParameterError, match=r"'stuck', which is no end.*ever\(\)"):
            ask(lambda s: s != "won")


NEVER = Distribution({0: 1, 1: 0})


@pytest.mark.parametrize(
    "row",
    [
        NEVER,
        pickle.loads(pickle.dumps(NEVER)),
        Distribution.from_weights({0: 5, 1: 0}),
        Distribution({0: "1 - p", 1: "p"}).subs("p", 0),
        stats.binom(2, 0).distribution(),
    ],
)
def test_a_distribution_that_is_stuck_by_a_chance_of_0_is_no_end(row):
    assert Chain(0, {0: row}.get).expected_steps() == oo
    assert Game(0, {0: {"try": row}}.get, lambda end: 1).value() == 0


@pytest.mark.parametrize(
    "row", [NEVER.map(abs), 0 + NEVER, NEVER.sum_of(2), D6.bind(lambda face: {0: 1, face: 0})]
)
def test_it_is_not_guessed_where_a_chance_of_0_would_have_led(row):
    for job in (Chain(0, {0: row}.get).expected_steps, Game(0, {0: {"try": row}}.get, abs).value):
        with pytest.raises(ParameterError, match="perhaps only because a chance is 0"):
            job()


def test_a_chance_of_0_to_stay_leaves_an_end_an_end():
    capped = Chain(0, lambda n: [(min(n + 1, 2), 1), (min(n + 2, 2), 0)])
    assert capped.expected_steps() == 2
    assert Chain(0, lambda n: D6.map(lambda face: min(n + face, 1))).expected_steps() == 1


def test_a_games_state_whose_moves_stay_put_and_pay_nothing_is_an_end():
    moves = {0: {"bet": {1: H, 2: H}}, 1: {"wait": {1: 1}}, 2: {"a": {2: 1}, "b": {2: 1}}}
    game = Game(0, moves.get, lambda end: 10 * end)
    assert (game.value(), game.best(2), game.chain().expected_steps()) == (15, (), 1)
    assert Game(0, moves.get, abs, reward=lambda state, action: action == "b").value() == oo
    stuck = moves | {2: {"try": {2: 1, 1: 0}}}
    assert Game(0, stuck.get, lambda end: 10 * end).value() == 5


def test_a_distribution_is_a_random_start():
    assert Chain(D6, lambda n: {n - 1: 1} if n else None).expected_steps() == Rational(7, 2)
    choices = {face: {"keep": {"kept": 1}, "swap": {"swapped": 1}} for face in D6}
    game = Game(D6, choices.get, reward=lambda face, action: face if action == "keep" else 3)
    assert (game.value(), game.best(2), float(game)) == (4, ("swap",), 4)
    assert game.chain().outcome()["swapped"] == Rational(1, 3)
    assert "object" not in latex(game)
    assert Chain(Distribution({D6: 1}), {}.get).states == (D6,)


@pytest.mark.parametrize(
    ("going", "won"),
    [
        (1, True),
        (0, False),
        (1, numpy.True_),
        (1, Flag.UP),
        ((3, 1), (3, True)),
        (((1,), 2.5), ((True,), 2.5)),
        (Lost(1), Won(1)),
        ((1,), Won(1)),
    ],
)
def test_states_that_python_takes_for_equal_are_kept_apart(going, won):
    def step(state):
        if state == "start":
            return [(going, H), (won, H)]
        return {"lost": 1} if repr(state) == repr(going) else None

    chain = Chain("start", step)
    assert chain.probability(lambda end: end != "lost") == H
    assert (len(chain.states), chain.matrix().shape) == (4, (4, 4))
    assert (chain.starting_at(going).expected_steps(), chain.starting_at(won).states) == (1, (won,))
    with pytest.raises(ParameterError, match="one outcome to Python"):
        chain.after(1)
    game = Game("start", lambda s: step(s) and {"go": step(s)}, lambda end: end != "lost")
    assert game.value() == H


@pytest.mark.parametrize("start", [0.3, 0.1 + 0.2, numpy.float64(0.3), Fraction(3, 10)])
def test_a_walk_in_floats_keeps_to_its_fractions(start):
    walk = Chain(start, lambda x: {x + 0.1: H, x - 0.1: H} if 0 < x < 0.5 else None)
    assert walk.probability(lambda x: x >= 0.5) == Rational(3, 5)
    assert walk.expected_steps() == 6
    assert walk.outcome() == Distribution({0: "2/5", 0.5: "3/5"})
    assert {type(x) for x in walk.states} <= {float, Fraction}


def test_floats_in_tuples_and_in_games():
    def choices(state):
        purse, bets = state
        if 0 < purse < 0.5:
            return {"bet": {(purse + 0.1, bets): 1 / 3, (purse - 0.1, bets): 1 - 1 / 3}}
        return None

    game = Game((0.3, "small"), choices, lambda end: end[0] == 0.5)
    assert (game.value(), game.best((0.1 + 0.2, "small"))) == (Rational(7, 31), ("bet",))


@dataclass(frozen=True)
class Place:
    x: float


def test_a_float_is_meant_in_a_later_state_and_inside_a_dataclass():
    late = Chain(
        "start", lambda x: {0.1: 1} if x == "start" else {0: 1} if x + 0.2 <= 0.3 and x else None
    )
    assert late.expected_steps() == 2
    assert (
        Chain(Place(0.0), lambda s: {Place(s.x + 0.1): 1} if s.x < 1 else None).expected_steps()
        == 10
    )
    wealth = Chain(1.0, lambda x: {x * 1.1: H, x * 0.9: H}).after(16)
    assert (len(wealth), wealth.mean()) == (17, 1)
    halving = Chain(0.5, lambda x: [((1 + x) / 2, 1)] if 1 - x > 1e-18 else None)
    assert halving.expected_steps() == 59
