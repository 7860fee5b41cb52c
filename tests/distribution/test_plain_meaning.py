from decimal import Decimal
from fractions import Fraction

import numpy
import pytest
import sympy
from sympy import Rational

from exactprob import Distribution, ParameterError, stats

D6 = Distribution.uniform(range(1, 7))
p = sympy.Symbol("p")


@pytest.mark.parametrize(
    "tenths",
    [
        D6 * 0.1,
        D6.map(lambda v: v * 0.1),
        D6.map(lambda v: sum([0.1] * v)),
        D6.map(lambda v: v / 10),
    ],
)
def test_outcomes_in_floats_mean_their_fractions(tenths):
    assert tenths.probability(lambda v: v <= 0.3) == tenths.cdf(0.3) == Rational(1, 2)
    assert tenths.probability(lambda v: v == 0.3) == tenths.pmf(0.1 + 0.2) == Rational(1, 6)
    assert tenths.probability(lambda v: v + 0.1 > 0.3) == Rational(2, 3)
    assert tenths.given(lambda v: v >= 0.3).mean() == Rational(9, 20)
    assert {type(v) for v in tenths.map(lambda v: v - 0.3)} <= {float, Fraction}
    assert tenths.map(lambda v: v - 0.3).pmf(0) == Rational(1, 6)


def test_floats_that_differ_by_rounding_are_one_outcome():
    sums = D6.joint(D6).map(lambda pair: pair[0] * 0.1 + pair[1] * 0.1)
    assert list(sums.values()) == list((D6 + D6).values())
    assert D6.map(lambda v: v * 0.1 - 0.3).pmf(0) == Rational(1, 6)
    assert Distribution({1: 1 / 6, 0: 1 - 1 / 6}).mean() == Rational(1, 6)


@pytest.mark.parametrize(
    ("job", "mend"),
    [
        (lambda: D6.pmf(lambda v: v > 3), "probability"),
        (lambda: D6.cdf(range(3)), "probability"),
        (lambda: D6.pmf({1, 2}), "probability"),
        (lambda: D6.pmf(D6), "difference"),
        (lambda: D6.pmf(stats.poisson(1)), "difference"),
        (lambda: D6.map(D6.sum_of).pmf(3), "bind"),
        (lambda: D6.probability(D6.sum_of), "bind"),
        (lambda: D6 > 3, r"d\.sf\(3\)"),
        (lambda: 3 >= D6, r"d\.sf\(3\)"),  # noqa: SIM300
        (lambda: D6 < D6, r"\(d - e\)"),
    ],
)
def test_a_misunderstanding_is_not_answered_with_0(job, mend):
    with pytest.raises(ParameterError, match=mend):
        job()


def test_chances_in_other_shapes_are_the_same_distribution():
    tosses = Distribution({0: 1 - p, 1: p}).sum_of(4)
    expanded = Distribution({heads: sympy.expand(chance) for heads, chance in tosses.items()})
    assert (tosses, hash(tosses)) == (expanded, hash(expanded))
    assert tosses != tosses.subs(p, 1 - p)


@pytest.mark.parametrize(
    "tenths", [Distribution.uniform([0.1, 0.2, 0.3]), D6.given(lambda v: v < 4) * 0.1]
)
def test_a_float_outcome_beside_any_kind_of_number(tenths):
    third = Rational(1, 3)
    for middle in (tenths.mean(), Fraction(1, 5), numpy.float64(0.2)):
        assert tenths.probability(lambda v, m=middle: v > m) == third
        assert tenths.probability(lambda v, m=middle: m < v) == third
        assert tenths.probability(lambda v, m=middle: m == v) == third
    assert tenths.probability(lambda v: v == Decimal("0.2")) == third
    assert tenths.probability(lambda v: round(v, 1) + 0.2 <= 0.3) == third
    assert tenths.probability(lambda v: v in {0.1, 0.3}) == 2 * third
    assert tenths.map(lambda v: divmod(v, 0.1)[0]).mean() == 2
    assert tenths.map({0.1: 1, 0.2: 2, 0.3: 6}.__getitem__).mean() == 3
    assert tenths.probability(lambda v: v not in {Fraction(1, 10)}) == 2 * third
