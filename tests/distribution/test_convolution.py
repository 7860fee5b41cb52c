"""Arithmetic on distributions, against every roll written out."""

import math
import operator
import pickle
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import combinations, product

import numpy
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, sqrt

from exactprob import Distribution, ParameterError, TooLargeError, set_limits
from exactprob.distribution.convolution import most_sums

p, q, x = sympy.symbols("p q x")
D4, D6 = Distribution.uniform(range(1, 5)), Distribution.uniform(range(1, 7))
COIN = Distribution({0: 1 - p, 1: p})

FACES = st.one_of(
    st.integers(-6, 6),
    st.fractions(-2, 2, max_denominator=4),
    st.sampled_from([10**12, 10**12 + 1, -(10**30)]),
)
WEIGHTS = st.one_of(st.integers(1, 6), st.just(3**400))


def dice(faces=FACES, least=1, most=4):
    weights = st.dictionaries(faces, WEIGHTS, min_size=least, max_size=most)
    return weights.map(lambda given: Distribution(dict(Distribution.from_weights(given))))


def fractions_of(distribution):
    return {outcome: Fraction(chance.p, chance.q) for outcome, chance in distribution.items()}


def every_roll(function, *distributions):
    found = defaultdict(Fraction)
    for roll in product(*(fractions_of(each).items() for each in distributions)):
        found[function(*(face for face, _ in roll))] += math.prod(chance for _, chance in roll)
    return found


def assert_same(distribution, chances):
    assert fractions_of(distribution) == chances
    assert list(distribution) == sorted(chances)


@given(dice(), dice(), st.sampled_from([operator.add, operator.sub, operator.mul]), FACES)
def test_operators(first, second, operation, number):
    assert_same(operation(first, second), every_roll(operation, first, second))
    assert_same(operation(first, number), every_roll(lambda x: operation(x, number), first))
    assert_same(operation(number, first), every_roll(lambda x: operation(number, x), first))
    assert_same(-first, every_roll(operator.neg, first))


@settings(max_examples=15)
@given(st.data(), st.sampled_from([FACES, st.integers(-20, 20)]))
def test_long_dice_are_added_as_polynomials(data, faces):
    first, second = (data.draw(dice(faces, 15, 18)) for _ in range(2))
    assert_same(first - second, every_roll(operator.sub, first, second))


@given(dice(), st.integers(0, 4), st.integers(0, 4))
def test_sums_of_all_or_some(die, count, kept):
    kept, rolls = min(kept, count), [die] * count
    assert_same(die.sum_of(count), every_roll(lambda *roll: sum(roll), *rolls))
    highest = every_roll(lambda *roll: sum(sorted(roll)[count - kept :]), *rolls)
    assert_same(die.sum_of(count, highest=kept), highest)
    lowest = every_roll(lambda *roll: sum(sorted(roll)[:kept]), *rolls)
    assert_same(die.sum_of(count, lowest=kept), lowest)


@given(dice(most=3), dice(st.integers(0, 4)), st.sampled_from([None, 1, 2]))
def test_a_random_count(die, counts, kept):
    expected = every_roll(lambda n, *roll: sum(sorted(roll[:n])[:kept]), counts, *[die] * 4)
    assert_same(die.sum_of(counts, lowest=kept), expected)


@given(dice(), dice(), dice())
def test_joint_and_bind(first, second, third):
    assert_same(Distribution.joint(first, second), every_roll(lambda *both: both, first, second))
    assert first.joint(second) == Distribution.joint(first, dict(second))
    expected = every_roll(lambda a, b, c: b if a > 0 else a + c, first, second, third)
    assert_same(first.bind(lambda a: list(second.items()) if a > 0 else third + a), expected)


@given(st.lists(st.sampled_from("abcde"), max_size=9), st.integers(0, 9))
def test_deals(urn, count):
    count = min(count, len(urn))
    expected = Distribution.uniform(combinations(sorted(urn), count))
    assert list(Distribution.deal(urn, count).items()) == list(expected.items())
    assert Distribution.deal({**Counter(urn), "z": 0}, count) == expected


def test_deals_from_odd_urns():
    assert Distribution.deal([2, "a", None], 2) == Distribution.uniform(
        [(2, "a"), (2, None), ("a", None)]
    )
    assert Distribution.deal({"a": 10**30, "b": 1}, 2)["a", "b"] == Rational(2, 10**30 + 1)
    assert len(Distribution.deal(range(300), 299)) == 300
    assert list(Distribution.deal(["1/2", "007"], 2)) == [("007", "1/2")]


def test_published_values():
    assert round(float((D4.sum_of(9) - D6.sum_of(6)).sf(0)), 7) == 0.5731441  # Project Euler 205
    assert D6.sum_of(4, highest=3).mean() == Rational(15869, 1296)
    ranks = Distribution.deal(dict.fromkeys(range(13), 4), 5)
    full_house = ranks.probability(lambda hand: sorted(Counter(hand).values()) == [2, 3])
    assert full_house == Rational(3744, 2598960)


def test_large_sums():
    many = D6.sum_of(1000)
    assert (many.mean(), many.variance()) == (3500, Rational(35000, 12))
    assert many.cdf(3499) == many.sf(3500) == (1 - many[3500]) / 2
    d20 = Distribution.uniform(range(1, 21))
    assert d20.sum_of(60, highest=25).mean() + d20.sum_of(60, lowest=35).mean() == 630
    assert len(Distribution.uniform([0, 1, 2, 3, 4, 5, 10**12]).sum_of(60)) == 9211
    scattered = Distribution.uniform(7**k for k in range(20))
    assert scattered.sum_of(3) == scattered + scattered + scattered
    assert scattered.sum_of({0: 0.5, 2: 0.5}).mean() == scattered.mean()
    assert dict(Distribution({2: 1}).sum_of(10**30)) == {2 * 10**30: 1}
    assert D6.sum_of(Distribution.uniform(range(201))).mean() == 350


@given(st.lists(st.sampled_from([0, 1, 2, 5, 100, 101, 200, 10**9]), min_size=1), st.integers(1, 5))
def test_the_bound_on_the_number_of_sums(faces, count):
    assert most_sums(faces, count) >= len(Distribution.uniform(faces).sum_of(count))


@pytest.mark.parametrize(
    "job",
    [
        lambda d: d + d,
        lambda d: d * d - D4,
        lambda d: d.sum_of(4),
        lambda d: d.sum_of(5) + Distribution.uniform(range(20)),
        lambda d: d.sum_of(4, highest=2),
        lambda d: d.sum_of(3, lowest=1),
        lambda d: D4.sum_of(d + 1),
        lambda d: d.sum_of(D4, highest=2),
        lambda d: d.joint(D4, d),
        lambda d: d.bind(lambda face: d * face if face else D4),
    ],
)
def test_symbolic_chances(job):
    die = Distribution.from_weights({-1: p, 0: q, 3: 1})
    values = {p: Rational(2, 7), q: 5}
    assert job(die).subs(values) == job(die.subs(values))


def test_a_symbolic_coin():
    assert sympy.expand(COIN.sum_of(3)[2] - 3 * p**2 * (1 - p)) == 0
    assert float(COIN.sum_of(60)[30].subs(p, 0.9)) == pytest.approx(math.comb(60, 30) * 0.09**30)
    assert Distribution.from_weights({0: 1, 1: sqrt(2)}).sum_of(2)[2].equals(6 - 4 * sqrt(2))


def test_floats_are_safe_wherever_the_first_chances_are_valid():
    die = Distribution({1: p, -1: Rational(3, 4) - p, 0: Rational(1, 4)})

    def answers(die):
        walk = die.sum_of(20) + die.sum_of(20)
        best = die.sum_of(30, highest=12).given(lambda total: total % 2)
        return walk[4], walk.sf(0), walk.map(abs).variance(), best.mean(), best.cdf(7)

    formulas = answers(die)
    for value in (0.01, 0.4, 0.74):
        exact = pytest.approx(list(map(float, answers(die.subs(p, value)))), abs=1e-9)
        assert [float(formula.subs(p, value)) for formula in formulas] == exact
        assert [sympy.lambdify(p, formula)(value) for formula in formulas] == exact


def test_irrational_chances_keep_their_digits():
    wins = Distribution({0: 1 - sympy.exp(-1), 1: sympy.exp(-1)}).sum_of(150)
    assert float(wins[0]) == pytest.approx((1 - math.exp(-1)) ** 150, rel=1e-12, abs=0)


def test_outcomes_that_are_not_fractions():
    die = Distribution.uniform([1, sqrt(2), 2 - sqrt(2) / 3])
    three = Distribution.joint(die, die, die)
    assert die.sum_of(3) == die + die + die == three.map(sum)
    assert die.sum_of(3, highest=2) == three.map(lambda roll: sum(roll) - min(roll))
    assert (D6 * x + 1).sum_of(2).subs(x, 3) == 3 * D6.sum_of(2) + 2
    assert list(Distribution.uniform([0.1, 0.2]).sum_of(2))[1] == Fraction(3, 10)
    assert D6.map(lambda face: face == 6).sum_of(2).pmf(2) == Rational(1, 36)
    assert {type(outcome) for outcome in D6 * Fraction(1, 2) * 2} == {int}


@pytest.mark.parametrize("two", [2.0, numpy.int64(2), numpy.float32(2), sympy.Integer(2), "2"])
def test_any_kind_of_number_on_either_side(two):
    assert two * D6 == D6 * two == Distribution.uniform(range(2, 13, 2))
    assert two + D6 == D6 + two == Distribution.uniform(range(3, 9))
    assert two - D6 == -(D6 - two) == Distribution.uniform(range(-4, 2))
    assert sum([D6, D6]) == D6.sum_of(two)


def test_weights():
    made = Distribution.from_weights([("a", 0.5), ("b", "1/3"), ("a", 1), ("c", 0)])
    assert dict(made) == {"a": Rational(9, 11), "b": Rational(2, 11)}


def test_no_flint_type_gets_out():
    for made in (D6.sum_of(30), Distribution.uniform([0, 1, 10**12]).sum_of(30)):
        assert {type(outcome) for outcome in made} == {int}
        assert b"flint" not in pickle.dumps(made)
        assert pickle.loads(pickle.dumps(made)) == made


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Distribution.uniform("ab") + D6, "needs numbers"),
        (lambda: Distribution.uniform([(1, 2)]) * 2, "needs numbers"),
        (lambda: Distribution.uniform([1, None]).sum_of(2), "needs numbers"),
        (lambda: Distribution.uniform([1, math.inf]) + 1, "finite"),
        (lambda: D6 + "six", "needs a number"),
        (lambda: numpy.arange(2) * D6, "needs a number"),
        (lambda: D6 * 0.5**0.5, "rounded"),
        (lambda: D6.sum_of(-1), "count must be a whole number"),
        (lambda: D6.sum_of(D6 - 2), "count must be a whole number"),
        (lambda: D6.sum_of(3, highest=4), "swapped"),
        (lambda: D6.sum_of(3, highest=1, lowest=1), "not both"),
        (lambda: (D6 * x).sum_of(3, highest=2), "which of"),
        (lambda: D6.bind(lambda face: face), "after the outcome 1"),
        (lambda: D6.bind(lambda face: {1: "1/2"}), "add up to 1/2"),
        (lambda: Distribution.joint([D6, D6]), "not a pair"),
        (lambda: Distribution.deal("abc", 4), "larger than the urn"),
        (lambda: Distribution.deal({"a": -1}, 0), "the count of 'a'"),
        (lambda: Distribution.deal(52, 5), "urn must be"),
        (lambda: Distribution.from_weights({1: -1, 2: 3}), "the weight of 1"),
        (lambda: Distribution.from_weights({1: 0}), "add up to 0"),
        (lambda: Distribution.from_weights({1: p, 2: -2 * p}), "must be a chance"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(ParameterError, match=message):
        mistake()


@pytest.mark.parametrize(
    "job",
    [
        lambda: D6.sum_of(10**6),
        lambda: D6.sum_of(10**400),
        lambda: D6.sum_of(10**12, highest=1),
        lambda: D6.sum_of(10**6, highest=10**5),
        lambda: D6.sum_of(Distribution.uniform([1, 10**9])),
        lambda: D6.sum_of(Distribution.uniform([1, 10**400]), lowest=3),
        lambda: Distribution.uniform(1000**k for k in range(30)).sum_of(30),
        lambda: COIN.sum_of(10**5),
        lambda: Distribution.joint(*[D6] * 20),
        lambda: Distribution.uniform(range(20_000)) * Distribution.uniform(range(20_000)),
        lambda: Distribution.deal(range(52), 13),
        lambda: Distribution.deal({"a": 10**9, "b": 10**9}, 10**9),
        lambda: Distribution.deal({"a": 10**12}, 10**12),
        lambda: D6.moment(10**12),
    ],
)
def test_what_is_too_large_is_refused(job):
    with pytest.raises(TooLargeError):
        job()


def test_bind_is_refused_before_it_has_made_every_part():
    wide, calls = Distribution.uniform(range(1000)), []
    with set_limits(memory=1e6), pytest.raises(TooLargeError):
        wide.bind(lambda face: calls.append(face) or wide)
    assert len(calls) < 100
