"""Expansions against the problems' own digits: the error must fall at the rate of the O term."""

import pickle

import pytest
import sympy
from sympy import O, Rational, exp, oo, pi, sqrt

from exactprob import BetaPrior, Fermat, LonelyCards, New21, ParameterError, TooLargeError, latex

n, a, b, c, S, W = sympy.symbols("n a b c S W")
DIGITS = 250


def error_ratios(make, expansion, sizes):
    """Return the error over the O term's expression, at each size."""
    series, rest = expansion.removeO(), expansion.getO().expr
    errors = (make(size).evalf(DIGITS) - series.subs(n, size).evalf(DIGITS) for size in sizes)
    return [error / rest.subs(n, size).evalf(30) for error, size in zip(errors, sizes, strict=True)]


def assert_sharp(make, expansion, sizes):
    first, second = error_ratios(make, expansion, sizes)
    assert 0.8 < first / second < 1.25


@pytest.mark.parametrize("order", [0, 1, 2, 5])
@pytest.mark.parametrize(
    "make",
    [
        lambda n: LonelyCards(n, 2),
        lambda n: LonelyCards(n, 4),
        lambda n: LonelyCards(3 * n - 2, 5),
        lambda n: Fermat(3, 0, n),
        lambda n: Fermat(1, 5, 2 * n + 1),
        lambda n: Fermat(n + 2, n, 4 * n, "1/4", draw="1/2"),
    ],
)
def test_the_error_is_the_stated_power(make, order):
    assert_sharp(make, make(n).asymptotic(n, order), [1000, 4000])


@pytest.mark.parametrize("order", [0, 1, 2, 4])
@pytest.mark.parametrize(
    "make",
    [
        lambda n: Fermat(0, 0, n, "2/5"),
        lambda n: Fermat(3, 1, n, "3/5"),
        lambda n: Fermat(0, 4, 2 * n + 1, "1/100"),
        lambda n: Fermat(2, 0, n, "2/5", draw="1/3"),
    ],
)
def test_the_error_of_an_unfair_match_is_the_stated_exponential(make, order):
    assert_sharp(make, make(n).asymptotic(n, order), [2000, 8000])


def test_known_expansions():
    cards = 1 - 3 / (2 * n) + 1 / (4 * n**2) + 3 / (8 * n**3) + 39 / (128 * n**4)
    assert LonelyCards(n, 4).asymptotic(n, 4) == (exp(-4) * cards).expand() + O(n**-5, (n, oo))
    assert LonelyCards(n, S).asymptotic(n).removeO().equals(exp(-S) * (1 - (S - 1) / (2 * n)))
    assert LonelyCards(n, 1).asymptotic(n, 6) == exp(-1) + O(n**-7, (n, oo))
    fair = Fermat(a, b, n).asymptotic("n")
    assert fair.getO() == O(n ** Rational(-3, 2), (n, oo))
    assert (fair.removeO() - (a - b) / (2 * sqrt(pi) * sqrt(n))).expand() == Rational(1, 2)


@pytest.mark.parametrize(
    "make",
    [
        lambda a, b: LonelyCards(2 * n + a, b),
        lambda a, b: Fermat(a, b, n),
        lambda a, b: Fermat(a, b, 3 * n - a, "2/7"),
        lambda a, b: Fermat(a, b, n, "9/10"),
    ],
)
def test_symbols_for_the_other_sizes_stand_for_any_numbers(make):
    general = make(a, b).asymptotic(n, 3)
    for values in [(0, 1), (5, 2), (3, 3)]:
        special = general.removeO().subs(zip((a, b), values, strict=True))
        assert (special - make(*values).asymptotic(n, 3).removeO()).expand() == 0
    assert pickle.loads(pickle.dumps(general)) == general
    assert (1 - general).getO() == general.getO()
    assert "O" in latex(general)


@pytest.mark.parametrize(("past", "w", "slope"), [(0, 2, 1), (1, 3, 2), (4, 10, 1), (7, 30, 3)])
def test_new21_nears_its_limit_at_the_stated_rate(past, w, slope):
    def make(n):
        return New21(slope * n + 1 + past, slope * n + 1, w)

    expansion = make(n).asymptotic(n)
    # The error swings, so its largest value in a stretch is what counts.
    early, late = (
        max(map(abs, error_ratios(make, expansion, range(start, start + w))))
        for start in (100, 300)
    )
    assert 0.7 < late / early < 1.3


def test_new21_in_symbols_holds_on_both_sides_of_its_range():
    general = New21(n + c, n, W).asymptotic(n)
    assert (1 - general).getO() == general.getO()
    for w in (1, 2, 5):
        for past in range(-2, w + 3):
            limit = general.removeO().subs({c: past, W: w})
            assert limit == New21(n + past, n, w).asymptotic(n).removeO()
            assert limit == New21(n + past, n, W).asymptotic(n).removeO().subs(W, w)
            assert limit == New21(n + c, n, w).asymptotic(n).removeO().subs(c, past)
            error = New21(60 + past, 60, w).probability() - limit
            assert abs(error) <= general.getO().expr.subs({W: w, n: 60})


def test_new21_with_a_large_draw_has_a_true_bound():
    def make(n):
        return New21(n + 3, n, 150)

    assert max(map(abs, error_ratios(make, make(n).asymptotic(n), [1000, 3000]))) < 1


@pytest.mark.parametrize(
    ("problem", "value"),
    [
        (Fermat(1, 0, n, 0), 0),
        (Fermat(a, b, n, 1), 1),
        (Fermat(a, a, n), Rational(1, 2)),
        (LonelyCards(n, 0), 1),
        (New21(n + 9, n, 10), 1),
        (New21(n - 1, n, W), 0),
    ],
)
def test_a_chance_that_does_not_change_has_no_remainder(problem, value):
    assert problem.asymptotic(n, 3) == value


@pytest.mark.parametrize(
    "problem",
    [
        LonelyCards(13, n),
        LonelyCards(n, n),
        LonelyCards(n**2, 2),
        LonelyCards(a * n, 2),
        Fermat(n, 0, 2 * n),
        Fermat(n, 0, 10),
        Fermat(0, 0, n, "p"),
        Fermat(0, 0, n, 1 / n),
        Fermat(1, 0, n, BetaPrior(1, 1)),
        New21(21, n, 10),
        New21(2 * n, n, 10),
        New21(n + 1, n, n),
        New21(21, 17, n),
    ],
)
def test_other_cases_say_which_are_covered(problem):
    with pytest.raises(ParameterError, match="LonelyCards in its ranks"):
        problem.asymptotic(n)


@pytest.mark.parametrize("problem", [LonelyCards(n, 4), Fermat(1, 0, n)])
def test_a_huge_order_is_refused(problem):
    with pytest.raises(TooLargeError, match="the expansion"):
        problem.asymptotic(n, 10**6)


@pytest.mark.parametrize(
    "problem", [LonelyCards(n, 4), Fermat(a, b, n), Fermat(0, 0, n, "3/5"), New21(n + 4, n, 10)]
)
def test_sympy_guesses_no_limit_and_each_form_nears_ours(problem):
    limit = problem.asymptotic(n, 0).removeO()
    for formula in map(problem.formula, problem.forms):
        assert isinstance(sympy.limit(formula, n, oo), sympy.Limit)
        early, late = (abs(float(formula.subs({a: 1, b: 0, n: x}) - limit)) for x in (10, 160))
        assert late < early / 3
