import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from exactprob import Fermat, LonelyCards, ParameterError, latex, verify_simulation


def test_the_classic_count():
    assert verify_simulation(1639, 100_000, LonelyCards()).p_value == pytest.approx(0.689, abs=5e-4)
    assert not verify_simulation(1900, 100_000, LonelyCards())


@given(
    st.integers(1, 300),
    st.integers(0, 300),
    st.integers(0, 20),
    st.sampled_from([0.001, 0.05, 0.9]),
)
def test_agrees_with_scipy(trials, wins, twentieths, alpha):
    wins %= trials + 1
    ours = verify_simulation(wins, trials, f"{twentieths}/20", alpha=alpha)
    theirs = scipy.stats.binomtest(wins, trials, twentieths / 20)
    assert ours.p_value == pytest.approx(theirs.pvalue, rel=1e-9, abs=1e-280)
    assert ours.interval == pytest.approx(tuple(theirs.proportion_ci(1 - alpha)), abs=1e-10)
    if theirs.pvalue != pytest.approx(alpha):
        assert ours.passed == bool(ours) == (theirs.pvalue > alpha)


def test_a_p_value_that_is_just_alpha_passes():
    assert verify_simulation(0, 4, "1/2", alpha="1/8").passed
    assert not verify_simulation(0, 4, "1/2", alpha="0.1251").passed


def test_the_verdict_shows_at_a_glance():
    good, bad = (verify_simulation(wins, 100, "1/2") for wins in (50, 90))
    assert "\N{CHECK MARK} PASSED" in good._repr_html_()
    assert "\N{BALLOT X} FAILED" in bad._repr_html_()
    assert "3.06 \N{MULTIPLICATION SIGN} 10⁻¹⁷" in bad._repr_html_()
    assert r"$3.06 \times 10^{-17}$" in latex(bad)


def test_a_billion_trials():
    result = verify_simulation(500_031_623, 10**9, "1/2", alpha=0.05)
    assert result.p_value == pytest.approx(2 * scipy.stats.norm.sf(2), rel=1e-3)
    assert result.interval[1] - result.interval[0] == pytest.approx(1.96 / 10**4.5, rel=1e-3)


def test_a_chance_next_to_one():
    almost_one = Fermat(0, 0, 10**6, "0.6")
    assert [verify_simulation(wins, 10, almost_one).p_value for wins in (9, 10)] == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "alpha", "message"),
    [
        ((5, 4, 0.5), 0.1, "swapped"),
        ((0, 0, 0.5), 0.1, "trials"),
        ((1, 2, "p"), 0.1, "reference"),
        ((1, 2, 0.5), 0, "alpha"),
    ],
)
def test_mistakes(arguments, alpha, message):
    with pytest.raises(ParameterError, match=message):
        verify_simulation(*arguments, alpha=alpha)
