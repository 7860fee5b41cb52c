"""Chances in symbols that can never all be valid."""

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational

from exactprob import ParameterError
from exactprob.symbolic.fields import require_feasible

p, q, r = sympy.symbols("p q r")
up, down = sympy.Symbol("up", positive=True), sympy.Symbol("down", nonpositive=True)


@pytest.mark.parametrize(
    "chances",
    [
        [p, -p, sympy.S.One],
        [p + 1, -p - 1],
        [p, p + 1],
        [2 + p**2],
        [1 + (p - q) ** 2],
        [p**2 - p + 2],
        [p, 5 * p * (1 - p) - 2],
        [p, 1 / p],
        [p - q, q - r, r - p],
        [p, q, -p * q],
        [p - Rational(1, 2), q - Rational(1, 2), 1 - p - q],
        [1 + up],
        [up * down],
        [1 + sympy.exp(p)],
        [*(p / n for n in range(1, 500)), -p],
    ],
    ids=lambda chances: str(chances[:3]),
)
def test_refused(chances):
    with pytest.raises(ParameterError, match=r"^the moves can never all be valid"):
        require_feasible(chances, "the moves")


@pytest.mark.parametrize(
    "chances",
    [
        [p + 1, -p],
        [1 / p, 1 - 1 / p],
        [p - 1000, 1001 - p],
        [p**2 - 2, 3 - p**2, -p / 2],
        [-p, -q, p * q],
        [-down],
        [p * (1 - p) - p + p**2, p],
        [sympy.sqrt(p), sympy.sqrt(2) * p],
        [Rational(1, 10**40) - (p - 7) ** 2],
        [q - p, p - r, r - Rational(99, 100)],
    ],
    ids=str,
)
def test_accepted(chances):
    assert require_feasible(chances, "the moves") is None


@given(
    st.lists(st.lists(st.integers(-4, 4), min_size=5, max_size=5), min_size=1, max_size=5),
    st.tuples(st.integers(-9, 9), st.integers(-9, 9)),
    st.booleans(),
)
def test_chances_that_are_valid_somewhere_are_never_refused(rows, point, one_symbol):
    y = p**3 if one_symbol else q
    monomials = p, y, p * y, p**2, (p - y) ** 2
    shapes = [sum(c * m for c, m in zip(row, monomials, strict=True)) for row in rows]
    at = dict(zip((p, q), point, strict=True))
    assert require_feasible([s - s.subs(at) + Rational(1, 99) for s in shapes], "them") is None
