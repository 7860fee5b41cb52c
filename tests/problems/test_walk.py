"""Walks in numbers, against elimination in Fractions and against published values."""

from fractions import Fraction

import brute_force
import flint
import pytest
import sympy
from brute_force import fraction, fractions
from hypothesis import given, settings
from hypothesis import strategies as st

from exactprob import Distribution, New21, ParameterError, TooLargeError, Walk
from exactprob.problems.track import enclosed_endings, exact_endings
from exactprob.problems.walk_formulas import WalkDuration

FAIR = {1: "1/2", -1: "1/2"}
CARD = Distribution.uniform([*range(1, 10), 10, 10, 10, 10])


def shares(weights):
    return {step: Fraction(weight, sum(weights.values())) for step, weight in weights.items()}


any_steps = st.builds(
    lambda weights, stride: shares({step * stride: weight for step, weight in weights.items()}),
    st.dictionaries(st.integers(-4, 4), st.integers(1, 4), min_size=1, max_size=5).filter(any),
    st.sampled_from([1, 1, 1, 2, 3]),
)
two_way_steps = any_steps.filter(lambda steps: min(steps) < 0 < max(steps))


def assert_encloses(ball, value):
    with flint.ctx.workprec(2000):
        assert ball.contains(flint.arb(value.numerator) / value.denominator)
        assert ball.rad() < 1e-30


@given(any_steps, st.integers(-9, 9), st.integers(1, 16), st.integers(-1, 17))
def test_two_barriers_agree_with_elimination(steps, low, width, offset):
    walk = Walk(steps, low + offset, low=low, high=low + width)
    ends, duration = brute_force.walk_endings(steps, walk.start, low, walk.high)
    chance = sum(share for end, share in ends.items() if end >= walk.high)
    assert fractions(walk.final_position()) == ends
    assert fraction(walk.expected_steps()) == duration
    assert {fraction(walk.probability(method=m)) for m in (None, *walk.methods)} == {chance}
    assert fraction(walk.formula().doit()) == chance
    with flint.ctx.workprec(160):
        assert_encloses(walk._ball(), Fraction(chance))


@given(any_steps, st.integers(1, 30), st.integers(1, 30))
def test_both_kernels_agree_with_elimination_at_every_position(steps, below, above):
    track = Walk(steps, low=-below, high=above)._track
    ends, duration = brute_force.walk_endings(steps, 0, -below, above)
    found = exact_endings(track)
    ratios = {end * track.stride: found.ratio(weight) for end, weight in found.weights.items()}
    assert {end: ratio for end, ratio in ratios.items() if ratio[0]} == {
        end: chance.as_integer_ratio() for end, chance in ends.items()
    }
    with flint.ctx.workprec(200):
        assert_encloses(WalkDuration.of(track).enclosed(track), duration)
        for end, ball in enclosed_endings(track).items():
            assert_encloses(ball, ends.get(end * track.stride, Fraction(0)))


@settings(max_examples=30)
@given(two_way_steps, st.integers(1, 7), st.booleans())
def test_one_barrier_is_the_limit_of_a_far_second_one(steps, distance, is_high):
    near, far = ("high", "low") if is_high else ("low", "high")
    side = 1 if is_high else -1
    one = Walk(steps, **{near: side * distance})
    two = Walk(steps, **{near: side * distance, far: -side * 10**20})
    assert abs(one.evalf(20) - two.evalf(20)) < 1e-17
    assert abs(one.probability().evalf(20) - two.evalf(20)) < 1e-17
    drift = side * sum(step * chance for step, chance in steps.items())
    if drift > 0:
        assert abs(one.expected_steps().evalf(20) / two.expected_steps().evalf(20) - 1) < 1e-17
    else:
        assert one.expected_steps() is sympy.oo
    if drift >= 0:
        final = {end: float(chance) for end, chance in one.final_position().items()}
        assert sum(final.values()) == pytest.approx(1, abs=1e-14)
        assert all(side * end >= distance for end in final)
    if drift > 0:
        mean = sum(side * end * chance for end, chance in final.items())
        assert mean == pytest.approx(float(two.expected_steps()) * drift, rel=1e-13)


@pytest.mark.parametrize("steps", [{2: 1, -1: 5}, {3: 1, 1: 1, -2: 9}, {1: 3, -1: 1, -3: 4}])
def test_one_barrier_agrees_with_elimination_on_a_long_line(steps):
    ends, _ = brute_force.walk_endings(shares(steps), 0, -120, 4)
    chance = sum(share for end, share in ends.items() if end > 0)
    assert float(Walk(shares(steps), high=4)) == float(chance)
    mirror = {-step: share for step, share in shares(steps).items()}
    assert float(Walk(mirror, low=-4)) == float(1 - chance)


def test_published_values():
    assert Walk({1: "1/2", -2: "1/2"}, high=1).probability() == (sympy.sqrt(5) - 1) / 2
    assert Walk({1: "1/3", -1: "2/3"}, high=1).probability() == sympy.S.Half  # Mosteller's cliff.
    # Pascal's problem, as Huygens gives it: three dice show 14 in 15 ways, and 11 in 27.
    dice = {1: Fraction(15, 216), -1: Fraction(27, 216), 0: Fraction(174, 216)}
    chance = fraction(Walk(dice, low=-12, high=12).probability())
    assert chance / (1 - chance) == Fraction(244140625, 282429536481)


def test_one_barrier_is_exact_where_it_can_be():
    root = Walk({1: "1/2", -3: "1/2"}, high=1).probability()
    assert isinstance(root, sympy.CRootOf)
    assert root.poly.all_coeffs() == [1, 1, 1, -1]
    assert Walk({2: "1/4", -1: "3/4"}, high=3).probability() == sympy.Rational(11, 27)
    assert Walk({1: "3/4", -1: "1/4"}, 2, low=0).probability() == sympy.Rational(8, 9)
    assert Walk({1: "3/4", -2: "1/4"}, high=5).expected_steps() == 20
    fair = Walk({2: "1/3", -1: "2/3"}, high=3).final_position()
    assert fractions(fair) == {3: Fraction(5, 8), 4: Fraction(3, 8)}


def test_a_repeated_root_does_no_harm():
    steps = shares({3: 3, 2: 22, -1: 125})  # The roots are those of (y - 1) (5y + 1)**2 (5y - 3).
    ends, _ = brute_force.walk_endings(steps, 0, -150, 5)
    chance = float(sum(share for end, share in ends.items() if end > 0))
    assert float(fraction(Walk(steps, high=5).probability())) == chance
    assert float(Walk(steps, low=-(10**15), high=5)) == chance


def test_a_long_step_away_from_the_barrier():
    walk = Walk({1: "0.99", -300: "0.01"}, high=1)
    r = sympy.Rational(walk.evalf(40))
    assert r < 0.999
    assert abs((99 + r**301) / 100 - r) < 1e-39
    assert abs(walk.probability().evalf(40) - r) < 1e-39
    with flint.ctx.workprec(64):
        ball = walk._ball()
    with flint.ctx.workprec(200):
        assert ball.contains(flint.fmpq(r.p, r.q))


def test_a_fair_walk_gets_there_surely_in_an_infinite_time():
    walk = Walk(FAIR, high=10**30)
    assert (walk.probability(), walk.expected_steps()) == (1, sympy.oo)
    assert dict(walk.final_position()) == {10**30: 1}
    assert Walk(FAIR, low=-3).probability() == 0
    with pytest.raises(ParameterError, match="expected number of steps is infinite"):
        walk.simulate(1)


@pytest.mark.parametrize(
    ("walk", "chance"),
    [
        (Walk({1: "1/3", -1: "2/3"}, high=1), "1/2"),
        (Walk({-2: 1}, high=1), "0"),
        (Walk({2: "1/2", 0: "1/2"}, low=-1), "1"),
    ],
)
def test_a_walk_that_may_never_end(walk, chance):
    assert (walk.probability(), walk.expected_steps()) == (sympy.Rational(chance), sympy.oo)
    for job in (walk.final_position, lambda: walk.simulate(1)):
        with pytest.raises(ParameterError, match="sure to end"):
            job()


def test_a_start_past_the_only_barrier_is_an_end():
    for walk, wins in [(Walk({-1: 1}, 7, high=5), 1), (Walk({1: 1}, -7, low=-5), 0)]:
        assert (walk.probability(), walk.expected_steps()) == (wins, 0)
        assert dict(walk.final_position()) == {walk.start: 1}
        assert walk.simulate(3) == 3 * wins


@pytest.mark.parametrize(("goal", "faces"), [(17, 10), (1, 6), (10**4, 10), (40, 100)])
def test_equal_steps_up_are_new_21(goal, faces):
    walk = Walk(Distribution.uniform(range(1, faces + 1)), high=goal)
    assert walk.final_position() == New21(0, goal, faces).final_score()


def test_a_deck_of_cards():
    ends, duration = brute_force.walk_endings(fractions(CARD), 0, None, 17)
    assert fractions(Walk(CARD, high=17).final_position()) == ends
    assert fraction(Walk(CARD, high=17).expected_steps()) == duration
    assert Walk(-CARD, low=-17).final_position() == -Walk(CARD, high=17).final_position()
    # Far away, a total is hit with one over the mean card, and then overshot by 9 with a ten.
    assert float(Walk(CARD, high=10**5).final_position()[10**5 + 9]) == 4 / 85


def test_digits_at_a_far_barrier():
    n = 10**12
    walk = Walk(
        {1: Fraction(1, 2) + Fraction(1, n), -1: Fraction(1, 2) - Fraction(1, n)},
        n // 4,
        low=0,
        high=n,
    )
    chance = (1 - sympy.exp(-1)) / (1 - sympy.exp(-4))
    assert abs(walk.evalf(30) - chance.evalf(30)) < 1e-23
    duration = (n * chance - n // 4) * n / 2
    assert abs(walk.expected_steps().evalf(30) / duration.evalf(30) - 1) < 1e-22
    with pytest.raises(TooLargeError, match="evalf"):
        walk.probability()
    # With steps of 2 and -1, a tiny chance falls by the root of 4 r**2 = 1 + 3 r**3.
    steps = {2: "1/4", -1: "3/4"}
    near, far = (Walk(steps, low=-n, high=n + more).evalf(25) for more in (0, 1))
    assert abs(far / near - (1 + sympy.sqrt(13)) / 6) < 1e-23


def test_a_tiny_chance_keeps_its_digits():
    steps = shares({3: 1, 1: 2, -1: 1, -2: 3, -3: 1})
    tiny = Walk(steps, high=10**12).evalf(25)
    assert -1e12 < sympy.log(tiny) < -1e9
    assert Walk(steps, low=-(10**12), high=10**12).evalf(25) == tiny


@pytest.mark.parametrize(
    "steps", [{2: 1, -1: 1}, {1: 1, -1: 1}, {1: 1, -2: 3}, {2: 1, -2: 1, 1: 1}]
)
def test_the_narrowest_tracks(steps):
    for below, above in [(1, 1), (1, 2), (2, 1)]:
        ends, _ = brute_force.walk_endings(shares(steps), 0, -below, above)
        won = sum(chance for end, chance in ends.items() if end > 0)
        chance = Walk(shares(steps), low=-below, high=above).probability(method="power")
        assert (chance.p, chance.q) == won.as_integer_ratio()


def test_roots_of_nearly_one_size_are_not_mixed_up():
    # But for the rare step of 1, the roots would come in pairs r and -r.
    steps = shares({2: 10**40, 1: 1, -2: 3 * 10**40})
    finite = 0
    for bits in (20, 60, 200, 600):
        with flint.ctx.workprec(bits):
            balls = enclosed_endings(Walk(steps, low=-5, high=5)._track)
        with flint.ctx.workprec(2000):
            for end, chance in brute_force.walk_endings(steps, 0, -5, 5)[0].items():
                finite += balls[end].is_finite()
                assert balls[end].contains(flint.fmpq(*chance.as_integer_ratio()))
    assert finite >= 4  # A ball that is not finite holds anything.
    assert float(Walk(steps, high=4)) == 1 / 9


def test_steps_far_longer_than_the_width():
    walk = Walk({10**9: "1/2", -1: "1/2"}, low=-10, high=10)
    assert fraction(walk.probability()) == float(walk) == 1 - 2**-10
    assert Walk({10**6: "1/2", 10**6 + 1: "1/2"}, high=10**7).expected_steps() == 10
    for job in ("probability", "evalf", "final_position"):
        with pytest.raises(TooLargeError):
            getattr(Walk({10**9: "1/2", 1 - 10**9: "1/2"}, low=-(10**10), high=10**10), job)()


@pytest.mark.parametrize("barriers", [{"low": -3, "high": 4}, {"high": 2}, {"low": -2}])
@pytest.mark.parametrize("up", [1, 2])
def test_irrational_chances(barriers, up):
    p = sympy.sqrt(2) / 5
    near = sympy.Rational(p.evalf(50))
    walk, close = (Walk({up: x, -1: 1 - x}, **barriers) for x in (p, near))
    assert abs(walk.evalf(30) - close.evalf(30)) < 1e-29
    assert abs(walk.probability().evalf(30) - close.evalf(30)) < 1e-28
    if "low" in barriers:
        assert float(walk.expected_steps()) == pytest.approx(float(close.expected_steps()))
        assert float(walk.final_position().mean()) == pytest.approx(
            float(close.final_position().mean())
        )


def test_simulation_fits_the_answer():
    walk = Walk({3: "1/5", 0: "1/5", -1: "3/5"}, -2, low=-6, high=3)
    assert abs(walk.simulate(5000, seed=1) / 5000 - float(walk)) < 0.025
    assert Walk({2: "1/2", -1: "1/2"}, high=9).simulate(50) == 50
    with pytest.raises(TooLargeError, match="simulation"):
        Walk(FAIR, low=-(10**6), high=10**6).simulate(1)


@pytest.mark.parametrize(
    ("steps", "others", "message"),
    [
        ({0.5: 1}, {"high": 1}, "steps must be whole numbers"),
        ({"up": 1}, {"high": 1}, "steps must be whole numbers"),
        ({True: 1}, {"high": 1}, "steps must be whole numbers"),
        ({sympy.Symbol("k"): 1}, {"high": 1}, "steps must be whole numbers"),
        ({1: "1/2"}, {"high": 1}, "in steps, the chances add up to 1/2"),
        ([1, -1], {"high": 1}, "in steps"),
        ({0: 1, 1: 0}, {"high": 1}, "never moves"),
        (FAIR, {}, "give low, high or both"),
        (FAIR, {"low": 3, "high": 3}, "not below high"),
        (FAIR, {"low": "n + 1", "high": "n"}, "not below high"),
        (FAIR, {"high": 2.5}, "high must be a whole number"),
        (FAIR, {"low": -float("inf"), "high": 1}, "give None"),
        (FAIR, {"start": None, "high": 1}, "start"),
    ],
)
def test_bad_input_is_named(steps, others, message):
    with pytest.raises(ParameterError, match=message):
        Walk(steps, **others)


def test_whole_numbers_of_any_type_make_the_same_walk():
    walk = Walk([(1.0, 0.5), (Fraction(-1), "50%")], "-2", low=-5.0, high=sympy.Integer(4))
    assert walk == Walk(FAIR, -2, low=-5, high=4)
    assert repr(Walk(FAIR, high=4)) == "Walk(steps={-1: '1/2', 1: '1/2'}, start=0, high=4)"
