from fractions import Fraction

import brute_force
import numpy
import pytest
import sympy
from brute_force import fraction, fractions
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from exactprob import BetaPrior, Fermat, ParameterError
from exactprob.arith.real import ball_of

p, q, d, alpha, beta = sympy.symbols("p q d alpha beta")
chances = st.fractions(0, 1, max_denominator=30)
positive = st.fractions(Fraction(1, 9), 9, max_denominator=9)
any_chances = (
    chances | st.lists(chances, min_size=59, max_size=62) | st.builds(BetaPrior, positive, positive)
)


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (Fermat(9, 5), "31/32"),
        (Fermat(8, 7), "11/16"),
        (Fermat(9, 7), "7/8"),
        (Fermat(9, 5, p=BetaPrior(1, 1)), "1271/1292"),
    ],
)
def test_published_values(problem, expected):
    assert fraction(problem.probability()) == Fraction(expected)


@given(st.integers(0, 29), st.integers(0, 29), any_chances)
def test_longer_matches_agree_with_brute_force(a, b, chance):
    problem = Fermat(a, b, 30, chance)
    endings = brute_force.fermat_endings(problem)
    assert fractions(problem.final_score()) == endings
    for method in problem.methods:
        won = sum(chance for score, chance in endings.items() if score[0] == 30)
        assert fraction(problem.probability(method=method)) == won


@pytest.mark.parametrize("target", [4, 14])
@pytest.mark.parametrize(
    "make",
    [
        lambda k, x, y: Fermat(1, 0, k, x),
        lambda k, x, y: Fermat(1, 2, k, x, draw=y),
        lambda k, x, y: Fermat(0, 2, k, x / (x + y)),
        lambda k, x, y: Fermat(2, 1, k, BetaPrior(x, y)),
        lambda k, x, y: Fermat(1, 1, k, [x, y, "1/2"] * k),
    ],
)
def test_symbolic_chances_give_the_numeric_answers(make, target):
    values = {p: sympy.Rational(2, 7), q: sympy.Rational(1, 3)}
    symbolic, numeric = make(target, p, q), make(target, *values.values())
    answers = {symbolic.probability(method=method) for method in (None, *symbolic.methods)}
    assert {answer.subs(values) for answer in answers} == {numeric.probability()}
    assert symbolic.final_score().subs(values) == numeric.final_score()


def test_a_symbol_gives_a_polynomial_in_that_very_symbol():
    mine = sympy.Symbol("p", positive=True)
    assert Fermat(8, 8, p=mine).probability() == mine**2 * (3 - 2 * mine)


def test_a_long_polynomial_keeps_its_digits_under_a_float():
    value = Fermat(0, 0, 100, p).probability().subs(p, 0.6)
    assert float(value) == pytest.approx(float(Fermat(0, 0, 100, "0.6")), rel=1e-12)


def test_irrational_chance():
    assert Fermat(8, 9, p=1 / sympy.sqrt(2)).probability() == sympy.S.Half
    assert Fermat(9, 8, p="pi/4").probability() == sympy.pi / 2 - sympy.pi**2 / 16


def test_trivial_cases_at_any_size():
    huge = 10**400
    assert [Fermat(0, 0, huge, chance).probability() for chance in (0, "1/2", 1)] == [
        0,
        sympy.S.Half,
        1,
    ]
    assert Fermat(huge, 3, huge, p).probability() == 1
    assert dict(Fermat(1, 2, huge, 0).final_score()) == {(1, huge): 1}
    assert Fermat(0, 0, huge, p, draw=1 - p).probability() == 1


def test_a_schedule_may_be_an_array():
    assert Fermat(9, 8, p=numpy.array([0.5, 0.2])) == Fermat(9, 8, p=["1/2", "1/5"])


def test_draws_are_replayed_in_a_simulation():
    problem = Fermat(8, 7, p="3/10", draw="1/2")
    assert problem.simulate(20_000, seed=3) / 20_000 == pytest.approx(float(problem), abs=0.012)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"a": 10, "b": 10}, "both at the target"),
        ({"a": 11}, "a is 11, past the target"),
        ({"target": 0}, "target must be"),
        ({"p": "6/5"}, "p must be a chance"),
        ({"p": sympy.sqrt(2)}, "p must be a chance"),
        ({"p": sympy.I / 2}, "p must be real"),
        ({"p": True}, "p must be a number"),
        ({"p": {0.5}}, "p must be a number"),
        ({"p": [0.5] * 5}, "can last 6 more games"),
        ({"p": [0.5] * 5 + [2]}, r"p\[5\]"),
        ({"p": 0.6, "draw": 0.5}, "p \\+ draw"),
        ({"p": 0, "draw": 1}, "draw is 1"),
        ({"p": BetaPrior(), "draw": 0.1}, "draw goes with"),
        ({"p": [0.5] * 6, "draw": 0.1}, "draw goes with"),
        ({"p": [0.5] * 6, "target": "K"}, "needs numbers"),
    ],
)
def test_bad_matches(arguments, message):
    with pytest.raises(ParameterError, match=message):
        Fermat(**{"a": 8, "b": 5} | arguments)


@pytest.mark.parametrize("bad", [0, -1, float("inf"), None])
def test_bad_priors(bad):
    with pytest.raises(ParameterError, match="beta"):
        BetaPrior(1, bad)


@pytest.mark.parametrize("needed", [48, 49, 50, 97, 2305, 2306, 2353, 5000])
def test_long_sums_agree_with_plain_integers(needed):
    games = 5000 + needed - 1
    term = won = 3**games
    for losses in range(1, needed):
        term = term * (games - losses + 1) * 4 // (losses * 3)
        won += term
    with_prior = Fermat(0, 5000 - needed, 5000, BetaPrior("1/2", 3))
    for method in ("binomial", "negative_binomial"):
        assert Fermat(0, 5000 - needed, 5000, "3/7").probability(method=method) == sympy.Rational(
            won, 7**games
        )
        ball, exact = with_prior._ball(), with_prior.probability(method=method)
        assert ball.overlaps(ball_of((exact.p, exact.q)))
        assert ball.rel_accuracy_bits() > 40


@pytest.mark.parametrize(
    "arguments", [{"p": ["p", "-p"]}, {"p": "p", "draw": "-p"}, {"p": "2 + p**2"}], ids=str
)
def test_chances_that_can_never_be_valid(arguments):
    with pytest.raises(ParameterError, match="can never"):
        Fermat(9, 8, **arguments)


@pytest.mark.parametrize(
    ("problem", "chances"),
    [
        (Fermat(8, 7), [0.5] * 4),
        (Fermat(0, 90, 100), [0.5] * 109),
        (Fermat(0, 0, 500, "1/5"), [0.2] * 999),
        (Fermat(3, 1, 10, "1/4", draw="3/8"), [0.4] * 15),
        (Fermat(8, 8, p=["0.1", "0.5", "0.7", "0.9"]), [0.1, 0.5, 0.7]),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_the_normal_approximation_is_the_textbooks(problem, chances):
    spread = sum(chance * (1 - chance) for chance in chances) ** 0.5
    expected = norm.sf(problem.target - problem.a - 0.5, sum(chances), spread)
    assert float(problem.normal_approximation()) == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("chance", [0, 1, sympy.Rational(1, 50)])
@pytest.mark.parametrize("score", [(99, 0), (0, 99), (99, 98), (98, 99), (98, 98), (0, 95)])
def test_the_normal_approximation_in_symbols_holds_at_the_edges(score, chance):
    problem = Fermat(*score, 99, chance)
    values = {"a": score[0], "b": score[1], "K": 99, "p": chance}
    found = Fermat("a", "b", "K", "p").normal_approximation().subs(values)
    assert float(found) == pytest.approx(float(problem.normal_approximation()), abs=0)
    if 99 in score or chance in (0, 1):
        assert found == problem.normal_approximation() == problem.probability()


@pytest.mark.parametrize("schedule", [[1, 0, 1], [0, 0, 1]])
def test_the_normal_approximation_of_certain_games(schedule):
    problem = Fermat(8, 8, p=schedule)
    assert problem.normal_approximation() == problem.probability()
    found = Fermat(8, 8, p=[p, 0, 1]).normal_approximation().subs(p, schedule[0])
    assert found == problem.probability()


def test_a_belief_has_no_normal_approximation():
    with pytest.raises(ParameterError, match="BetaPrior"):
        Fermat(1, 2, p=BetaPrior(1, 1)).normal_approximation()
