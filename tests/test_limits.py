import math

import pytest

from exactprob import (
    BetaPrior,
    Fermat,
    LonelyCards,
    New21,
    ParameterError,
    TooLargeError,
    set_limits,
)


@pytest.mark.parametrize("size", [10**10, 10**400], ids=["1e10", "1e400"])
@pytest.mark.parametrize(
    "job",
    [
        lambda n: New21(n + 3, n, 10).probability(),
        lambda n: New21(n + 3, n, 10).probability(method="recurrence"),
        lambda n: New21(n, n, 10).final_score(),
        lambda n: New21(1, 1, n).final_score(),
        lambda n: New21(n, n, 10).draws(),
        lambda n: New21(n, n, 10).simulate(1),
        lambda n: New21(n + 3, n, 10).formula().doit(),
        lambda n: New21().simulate(n),
        lambda n: New21().evalf(n),
        lambda n: Fermat(0, 0, n, "3/5").probability(),
        lambda n: Fermat(0, 0, n, "3/5").probability(method="dp"),
        lambda n: Fermat(0, 0, n, "3/5").final_score(),
        lambda n: Fermat(0, 0, n, "3/5").formula("negative_binomial").doit(),
        lambda n: Fermat(0, 0, n, "p").probability(),
        lambda n: Fermat(0, 0, n, "p").final_score(),
        lambda n: Fermat(0, 1, n, BetaPrior()).probability(),
        lambda n: Fermat(0, 1, n, BetaPrior()).final_score(),
        lambda n: Fermat(0, 1, n, BetaPrior("a", "b")).probability(),
        lambda n: Fermat(0, 0, 30, [f"p{game}" for game in range(59)]).probability(),
        lambda n: LonelyCards(n, 4).probability(),
        lambda n: LonelyCards(4, n).probability(),
        lambda n: LonelyCards(n, 4).matches(),
        lambda n: LonelyCards(n, 4).first_match(),
        lambda n: LonelyCards(4, n).rook_polynomial("x"),
        lambda n: LonelyCards(n, 4).rook_polynomial(2),
        lambda n: LonelyCards().matches().moment(n),
    ],
)
def test_huge_jobs_are_refused(job, size):
    with pytest.raises(TooLargeError):
        job(size)


def test_a_refusal_points_to_digits_and_to_the_limit():
    with pytest.raises(TooLargeError, match=r"set_limits.*evalf"):
        LonelyCards(10**9, 4).probability()


@pytest.mark.parametrize("tight", [{"seconds": 1e-4}, {"memory": 1000}])
def test_limits_can_be_lowered_and_raised(tight):
    problem = LonelyCards(500, 4)
    with set_limits(**tight):
        with pytest.raises(TooLargeError):
            problem.probability()
        with set_limits(seconds=math.inf, memory=math.inf):
            lifted = problem.probability()
    assert problem.probability() == lifted


def test_the_machines_memory_bounds_a_lifted_limit():
    with (
        set_limits(seconds=math.inf, memory=math.inf),
        pytest.raises(TooLargeError, match="process"),
    ):
        Fermat(0, 0, 10**14, "3/5").probability()


@pytest.mark.parametrize("bad", [0, -1, math.nan, "9", True])
def test_bad_limits(bad):
    with pytest.raises(ParameterError, match="seconds"):
        set_limits(seconds=bad)


@pytest.mark.parametrize(
    "problem",
    [New21(10**6 + 4, 10**6, 10), Fermat(0, 0, 10**6, "3/5"), LonelyCards(25_000, 4)],
    ids=repr,
)
def test_large_jobs_fit_in_a_gigabyte_and_agree_with_the_enclosure(problem):
    with set_limits(memory=1e9):
        exact = problem.probability()
    assert exact.p / exact.q == float(problem)
