from fractions import Fraction

import brute_force
import flint
import pytest
import sympy
from brute_force import fraction, fractions, marginal
from hypothesis import given
from hypothesis import strategies as st

from exactprob import New21, ParameterError
from exactprob.problems import renewal


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((10, 1, 10), "1"),
        ((6, 1, 10), "3/5"),
        ((21, 17, 10), "14655555741372161/20000000000000000"),
        ((3, 1, 1), "1"),
        ((100, 17, 10), "1"),
        ((1, 0, 2), "1"),
    ],
)
def test_published_values(arguments, expected):
    assert fraction(New21(*arguments).probability()) == Fraction(expected)


@given(st.integers(1, 400), st.integers(2, 60), st.integers(0, 60))
def test_methods_agree_with_each_other_and_the_distribution(stop_at, max_draw, over):
    problem = New21(stop_at + over % max_draw, stop_at, max_draw)
    answers = {problem.probability(method=method) for method in problem.methods}
    assert answers == {problem.final_score().cdf(problem.limit)}
    (answer,) = answers
    assert sympy.igcd(answer.p, answer.q) == 1


@given(st.integers(0, 25), st.integers(1, 9))
def test_draws(stop_at, max_draw):
    expected = marginal(brute_force.new21_endings(stop_at, max_draw), lambda end: end[1])
    assert fractions(New21(0, stop_at, max_draw).draws()) == expected


@pytest.mark.parametrize("max_draw", [2, 3, 10])
@pytest.mark.parametrize("rounds", [0, 1, 5, 20, 63, 65, 70, 300])
def test_the_ball_is_narrow_and_holds_the_answer(max_draw, rounds):
    stop_at = max_draw * (rounds + 1) + 1
    top, bottom = renewal.probability(stop_at, stop_at, max_draw, "recurrence")
    with flint.ctx.workprec(64):
        ball = renewal.enclosure(stop_at, stop_at, max_draw)
    with flint.ctx.workprec(5000):
        assert ball.contains(flint.arb(top) / bottom)
    assert ball.rel_accuracy_bits() >= 60


def test_the_limit_of_a_long_game_carries_its_error_bound(monkeypatch):
    monkeypatch.setattr(renewal, "working_bits", lambda: 4)  # The limit is then used far too early.
    for stop_at, max_draw in [(13, 2), (20, 3), (70, 10)]:
        top, bottom = renewal.probability(stop_at, stop_at, max_draw, None)
        with flint.ctx.workprec(500):
            assert renewal.enclosure(stop_at, stop_at, max_draw).contains(flint.arb(top) / bottom)


def test_a_long_game_obeys_walds_identity():
    problem = New21(0, 1500, 6)
    assert problem.final_score().mean() == problem.draws().mean() * sympy.Rational(7, 2)
    long = New21(30_002, 30_000, 4)
    assert long.final_score().cdf(30_002) == long.probability(method="recurrence")


def test_trivial_cases_at_any_size():
    huge = 10**400
    assert New21(huge - 1, huge, 10).probability() == 0
    assert New21(2 * huge, huge, huge).probability() == 1
    assert dict(New21(0, huge, 1).final_score()) == {huge: 1}
    assert New21(5, 1, huge).probability() == sympy.Rational(5, huge)


@pytest.mark.parametrize("name", ["limit", "stop_at", "max_draw"])
@pytest.mark.parametrize("bad", [-1, 2.5, True, None, float("nan"), "1 1/2", [3], 1j])
def test_bad_sizes_are_named(name, bad):
    with pytest.raises(ParameterError, match=name):
        New21(**{name: bad})


def test_a_draw_needs_a_face():
    with pytest.raises(ParameterError, match="max_draw must be a whole number, 1 or more"):
        New21(max_draw=0)
