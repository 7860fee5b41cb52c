from fractions import Fraction
from math import factorial

import brute_force
import pytest
import sympy
from brute_force import fraction, fractions, marginal
from hypothesis import given
from hypothesis import strategies as st

from exactprob import LonelyCards

x = sympy.Symbol("x")


def test_the_classic_deck():
    assert fraction(LonelyCards().probability()) == Fraction(
        4610507544750288132457667562311567997623087869,
        284025438982318025793544200005777916187500000000,
    )


def test_two_suits_give_oeis_a000459():
    deals = [LonelyCards(r, 2).probability() * factorial(2 * r) / 2**r for r in range(1, 7)]
    assert deals == [0, 1, 10, 297, 13756, 925705]


def test_matches_give_oeis_a059056():
    matches = LonelyCards(3, 2).matches()
    assert [90 * matches.pmf(count) for count in range(7)] == [10, 24, 27, 16, 12, 0, 1]


@given(st.integers(2, 60), st.integers(1, 7))
def test_methods_agree(ranks, suits):
    problem = LonelyCards(ranks, suits)
    assert problem.probability(method="rook") == problem.probability(method="recurrence")


def test_one_suit_gives_derangements():
    assert LonelyCards(300, 1).probability() == sympy.subfactorial(300) / sympy.factorial(300)


@pytest.mark.parametrize(("ranks", "suits"), [(0, 2), (1, 3), (2, 3), (3, 2), (4, 2), (6, 1)])
def test_first_match(ranks, suits):
    deals = brute_force.lonely_deals(ranks, suits)
    expected = marginal(deals, lambda matched: matched.index(True) + 1 if any(matched) else None)
    assert fractions(LonelyCards(ranks, suits).first_match()) == expected


def test_the_mean_number_of_matches_is_the_number_of_suits():
    assert LonelyCards(13, 4).matches().mean() == 4


def test_the_rook_polynomial_is_factored():
    expected = (1 + 16 * x + 72 * x**2 + 96 * x**3 + 24 * x**4) ** 13
    assert LonelyCards().rook_polynomial(x) == expected
    general = LonelyCards("R", "S").rook_polynomial(x)
    assert general.subs({"R": 13, "S": 4}).doit() == expected


def test_trivial_cases_at_any_size():
    assert LonelyCards(1, 10**400).probability() == 0
    assert LonelyCards(10**400, 0).probability() == 1
