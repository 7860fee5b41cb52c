import math
import pickle
from collections import Counter
from fractions import Fraction
from itertools import combinations_with_replacement

import numpy
import pandas
import pytest
import scipy.stats
import sympy

from exactprob import (
    Distribution,
    ParameterError,
    latex,
    stats,
    verify_samples,
)

DIE = Distribution.uniform(range(1, 7))


@pytest.fixture
def generator():
    return numpy.random.default_rng(1)


def worst(report):
    return report._misfits[0][0]


@pytest.mark.parametrize(
    ("reference", "outcomes", "size"),
    [
        (Distribution({0: "1/3", 1: "2/3"}), 2, 1),
        (Distribution({0: "1/3", 1: "2/3"}), 2, 40),
        (Distribution.from_weights({0: 1, 1: 5, 2: 30}), 3, 14),
        (Distribution.from_weights(enumerate([1, 9, 4, 2, 1])), 5, 6),
        (stats.binom(3, "1/4"), 4, 6),
        (stats.geom("3/4"), 9, 2),
    ],
)
def test_a_right_sampler_fails_with_at_most_alpha_for_every_alpha(reference, outcomes, size):
    chance_of = Counter()
    chances = {k: Fraction(str(reference.pmf(k))) for k in range(outcomes) if reference.pmf(k)}
    for samples in combinations_with_replacement(chances, size):
        counts = Counter(samples)
        orders = math.factorial(size) // math.prod(map(math.factorial, counts.values()))
        p_value = verify_samples(counts, reference).p_value
        chance_of[p_value] += orders * math.prod(chances[k] for k in samples)
    at_most = tightest = 0
    for p_value in sorted(chance_of):
        at_most += chance_of[p_value]
        assert at_most <= p_value
        if p_value < 1:
            tightest = max(tightest, at_most / p_value)
    assert tightest > 0.1  # A test that never failed would keep the bound too.


def test_the_p_value_is_the_worst_of_scipys_binomial_tails(generator):
    chances = numpy.array([1, 2, 3, 4, 5, 6, 7, 8, 9, 5]) / 50
    reference = Distribution(enumerate(chances))
    sets = [[i] for i in range(10)] + [list(range(i)) for i in range(2, 9)]
    for _ in range(20):
        counts = generator.multinomial(500, chances[[1, 0, 2, 3, 6, 5, 4, 7, 8, 9]])
        laws = [(counts[part].sum(), scipy.stats.binom(500, chances[part].sum())) for part in sets]
        tail = min(min(law.cdf(seen), law.sf(seen - 1)) for seen, law in laws)
        report = verify_samples(dict(enumerate(counts)), reference, alpha=0.01)
        assert report.p_value == pytest.approx(min(1, 2 * len(sets) * tail))
        assert report.passed == (2 * len(sets) * tail > 0.01)


def test_its_power_against_a_face_at_17_and_a_half_percent():
    """The face's own test depends on its count alone, so this bounds the power from below."""
    report = verify_samples({1: 16_570, 2: 16_570, 3: 17_150, 4: 16_570, 5: 16_570, 6: 16_570}, DIE)
    assert (report.passed, worst(report)) == (False, "3")
    assert scipy.stats.binom.sf(17_149, 100_000, 0.175) > 0.998


def test_its_power_against_a_tail_that_is_cut_off(generator):
    wide = Distribution.uniform(range(10_000))
    report = verify_samples(generator.integers(9990, size=100_000), wide)
    assert (report.passed, worst(report)) == (False, "9990 to 9999")
    for law, theirs in [
        (stats.poisson(4), scipy.stats.poisson(4)),
        (stats.geom("1e-6"), scipy.stats.geom(1e-6)),
        (stats.beta(2, 3), scipy.stats.beta(2, 3)),
    ]:
        samples = theirs.rvs(100_000, random_state=generator)
        report = verify_samples(samples[samples <= theirs.isf(0.001)], law)
        assert report.p_value < 1e-20
        assert report._misfits[0][1] == 0
        assert worst(report).endswith((" or more", " to 1"))


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("binom", (10**12, 0.3), (10**12, 0.3000001)),
        ("binom", (5, 1), (5, 0.999)),
        ("nbinom", (0.5, 0.01), (0.55, 0.011)),
        ("poisson", (0.01,), (0.02,)),
        ("hypergeom", (52, 13, 45), (52, 13, 44)),
        ("betabinom", (30, 0.5, 2), (30, 0.6, 2.4)),
        ("beta", (0.01, 0.02), (0.012, 0.024)),
        ("beta", (10**6, 10**5), (1_210_000, 121_000)),
    ],
)
def test_scipys_samplers(generator, name, right, wrong):
    law, sampler = getattr(stats, name)(*right), getattr(scipy.stats, name)
    assert verify_samples(sampler.rvs(*right, size=50_000, random_state=generator), law)
    assert not verify_samples(sampler.rvs(*wrong, size=50_000, random_state=generator), law)


def test_faults_that_no_range_shows(generator):
    samples = generator.poisson(10**4, 100_000)
    assert not verify_samples(samples + samples % 2, stats.poisson(10**4))
    for stray, name in ((11_000, "11000 or more"), (9000, "9000 or less")):
        assert worst(verify_samples([*samples[:50], stray], stats.poisson(10**4))) == name
    for stray in (0, 0.999, 1):
        assert not verify_samples([*generator.beta(9, 9, 20), stray], stats.beta(9, 9))


def test_a_chance_repeat_among_very_many_outcomes_is_no_fault(generator):
    """Some pair of 20,000 samples is likely to be equal, though each given pair is not."""
    samples = generator.geometric(1e-9, 20_000)
    samples[0] = samples[1]
    assert verify_samples(samples, stats.geom("1e-9"))
    samples[:5] = samples[0]
    assert worst(verify_samples(samples, stats.geom("1e-9"))) == str(samples[0])


def test_narrow_floats_are_judged_as_rounded(generator):
    samples = generator.beta(0.1, 0.1, 50_000).astype(numpy.float32)
    assert verify_samples(samples, stats.beta(0.1, 0.1))
    assert verify_samples(samples.astype(float), stats.beta(0.1, 0.1))
    assert verify_samples(samples.tolist(), stats.beta(0.1, 0.1))
    assert not verify_samples(samples, stats.beta(0.11, 0.11))


@pytest.mark.parametrize(("dtype", "bits"), [("float16", 11), ("float32", 24), ("float64", 53)])
def test_a_sampler_may_start_from_uniform_numbers_on_a_grid(generator, dtype, bits):
    grid = generator.integers(2**bits, size=200_000) / 2**bits
    grid[0] = grid[0] if dtype == "float64" else 0  # Among doubles, that is as good as impossible.
    assert verify_samples(grid.astype(dtype), stats.beta(1, 1))
    assert verify_samples((1 - grid).astype(dtype), stats.beta(1, 1))
    assert verify_samples(numpy.sqrt(grid).astype(dtype), stats.beta(2, 1))
    for wrong in (grid**1.03, grid[grid > 0.003], numpy.floor(grid * 256) / 256):
        assert not verify_samples(wrong.astype(dtype), stats.beta(1, 1))


def test_floats_that_skip_whole_numbers_are_refused_but_a_stray_one_fails(generator):
    with pytest.raises(ParameterError, match=r"past 2,048.*as integers"):
        verify_samples(generator.poisson(3000, 10_000).astype("float16"), stats.poisson(3000))
    assert not verify_samples(numpy.array([3, 3000], "float16"), stats.poisson(3))


def test_masked_samples_are_left_out(generator):
    rolls = generator.integers(1, 8, (600, 2))
    masked = numpy.ma.masked_equal(rolls, 7)
    assert verify_samples(masked, DIE) == verify_samples(rolls[rolls < 7], DIE)
    pairs = DIE.joint(DIE)
    assert verify_samples(masked, pairs) == verify_samples(rolls[rolls.max(axis=1) < 7], pairs)
    assert not verify_samples(numpy.ma.masked_greater(rolls % 6 + 1, 5), DIE)
    with pytest.raises(ParameterError, match="empty"):
        verify_samples(numpy.ma.masked_all(3), DIE)


@pytest.mark.parametrize("kind", [list, numpy.array])
@pytest.mark.parametrize(
    ("reference", "possible", "impossible"),
    [
        (DIE, 1, [0, 2.5, math.nan]),
        (stats.binom(5, 0.5), 1, [-1, 6, 2.5, math.nan, math.inf]),
        (stats.geom(0.5), 1, [0]),
        (stats.beta(1, 1), 0.5, [-0.1, 1.1, math.nan, None]),
    ],
)
def test_an_impossible_outcome_fails(kind, reference, possible, impossible):
    for outcome in impossible:
        report = verify_samples(kind([possible, outcome]), reference, alpha=1e-300)
        assert (report.passed, report.p_value, worst(report)) == (False, 0, str(outcome))
    assert verify_samples({possible: 1, impossible[0]: 0}, reference)


@pytest.mark.parametrize("reference", [DIE, stats.binom(6, 0.6)])
def test_every_way_to_give_samples(reference):
    rolls = [1, 2, 3, 3, 4, 4, 4, 5, 6, 6, 6, 6] * 10
    array = numpy.array(rolls)
    others = [Counter(rolls), iter(rolls), array, array.astype(float), array.reshape(2, -1)]
    others += [pandas.Series(rolls), list(array), map(sympy.Integer, rolls), array.astype("int8")]
    expected = verify_samples(rolls, reference)
    assert expected.p_value < 0.1
    assert [verify_samples(other, reference) for other in others] == [expected] * len(others)


def test_samples_that_are_rounded_or_in_rows(generator):
    rolls = generator.integers(1, 7, (1000, 2))
    thirds = DIE * Fraction(1, 3)
    assert verify_samples(rolls, DIE.joint(DIE))
    assert not verify_samples(numpy.sort(rolls), DIE.joint(DIE))
    assert verify_samples(rolls / 3, thirds.joint(thirds))
    assert verify_samples((rolls / 3).astype("float32"), thirds)
    assert verify_samples([Fraction(1, 10)], {0.1: 1})
    assert not verify_samples([10**20 + 1], {10**20: 1})
    assert not verify_samples(["1"], DIE)
    assert verify_samples(numpy.array(["H", "T"]), Distribution.uniform("HT"))


def test_a_report_keeps_labels_as_text():
    report = verify_samples({"<b>1e-5$": 90, "b": 10}, {"<b>1e-5$": 0.5, "b": 0.5})
    assert pickle.loads(pickle.dumps(report)) == report
    assert "\N{BALLOT X} FAILED" in report._repr_html_()
    assert "&lt;b&gt;1e-5" in report._repr_html_()
    assert r"\$" in latex(report)
    assert "\N{CHECK MARK} PASSED" in verify_samples([1], DIE)._repr_html_()


@pytest.mark.parametrize(
    ("samples", "reference", "message"),
    [
        ([], DIE, "empty"),
        (5, DIE, "must be a list"),
        (DIE, DIE, "samples first"),
        ({1: 0.5}, DIE, "shares"),
        ([[1, 2]], DIE, "tuple"),
        ([1], stats.poisson, "with its parameters"),
        ([1], scipy.stats.poisson(3), "exactprob.stats"),
        ([1], stats.poisson("mu"), "needs numbers"),
        ([1], {0: "p", 1: "1 - p"}, "symbolic"),
        ([0.1], Distribution.uniform([0, Fraction(1, 10**30)]) + "1/10", "rounded"),
    ],
)
def test_mistakes(samples, reference, message):
    with pytest.raises(ParameterError, match=message):
        verify_samples(samples, reference)


def test_counts_in_a_series_and_shares_are_not_taken_for_samples():
    die, rolls = Distribution.uniform(range(1, 7)), pandas.Series([1, 2, 2, 3, 4, 5, 6])
    assert verify_samples(rolls, die)
    with pytest.raises(ParameterError, match="to_dict"):
        verify_samples(rolls.value_counts(), die)
    with pytest.raises(ParameterError, match="shares"):
        verify_samples(rolls.value_counts(normalize=True).to_dict(), die)


def test_a_list_of_narrow_floats_is_allowed_their_rounding():
    drawn = numpy.random.default_rng(1).beta(2, 0.3, 10_000).astype("float32")
    assert verify_samples(list(drawn), stats.beta(2, "0.3"))


def test_constant_doubles_are_not_taken_for_narrower_floats():
    assert not verify_samples(numpy.ones(10**5), stats.beta(10**4, 1)).passed
