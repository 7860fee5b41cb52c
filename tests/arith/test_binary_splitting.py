"""The balanced sums and products, against plain loops."""

import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactprob.arith import binary_splitting


@pytest.mark.parametrize("stop", [3, 4, 27, 28, 200])
def test_fold_keeps_the_order(stop):
    joined = binary_splitting.fold(3, stop, lambda low, high: list(range(low, high)), list.__add__)
    assert joined == list(range(3, stop))


@given(
    st.lists(st.integers(-9, 9), min_size=1, max_size=20), st.integers(-5, 5), st.integers(-5, 5)
)
def test_products_and_homogeneous_sums(numbers, x, y):
    assert binary_splitting.product(numbers) == math.prod(numbers)
    last = len(numbers) - 1
    terms = (c * x ** (last - j) * y**j for j, c in enumerate(numbers))
    assert binary_splitting.homogeneous(numbers, x, y) == sum(terms)


@pytest.mark.parametrize("count", [0, 1, 47, 48, 49, 96, 97, 145, 2304, 2305, 2400])
def test_series(count):
    top = bottom = total = 1
    for i in range(count):
        top, bottom = top * (7 - 2 * i), bottom * (3 * i + 1)
        total = total * (3 * i + 1) + top
    assert binary_splitting.hypergeometric_sum(count, lambda i: (7 - 2 * i, 3 * i + 1)) == total


@given(st.integers(-50, 50), st.integers(0, 900), st.integers(0, 900), st.integers(0, 700))
def test_a_fraction_over_a_power_is_in_lowest_terms(rest, twos, threes, exponent):
    numerator = rest * 2**twos * 3**threes
    expected = Fraction(numerator, 12**exponent).as_integer_ratio()
    assert binary_splitting.over_power(numerator, 12, exponent) == expected
