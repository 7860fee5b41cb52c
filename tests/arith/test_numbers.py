"""Numbers on their way in and out."""

import pickle
import random
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy
import pytest
import sympy
from flint import fmpq
from hypothesis import given
from hypothesis import strategies as st

from exactprob import Chain, Fermat, New21, ParameterError
from exactprob.display.text import decimal
from exactprob.symbolic.fields import total

p, q = sympy.symbols("p q")
SPELLINGS = ["3/5", "0.6", "60%", "0,6", " 6e-1 ", "1 - 2/5", 0.6, Decimal("0.60"), Fraction(3, 5)]
SPELLINGS += [sympy.Rational(3, 5), sympy.Float(0.6), numpy.float64(0.6), numpy.float32(0.6)]
SPELLINGS += [mpmath.mpf("0.6"), Fraction(numpy.int8(3), numpy.int8(5))]


@pytest.mark.parametrize("spelling", SPELLINGS, ids=repr)
def test_spellings_of_one_chance(spelling):
    assert Fermat(9, 5, p=spelling).probability() == sympy.Rational(3093, 3125)


def test_numpy_sizes_do_not_overflow():
    assert (
        New21(*numpy.array([120, 117, 10], numpy.int8)).probability()
        == New21(120, 117, 10).probability()
    )


def test_a_long_float_is_refused_with_both_spellings():
    with pytest.raises(ParameterError, match=r'"0.7071067811865476".*Fraction\(0\.7071'):
        Fermat(9, 5, p=0.5**0.5)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (1 / 6, "1/6"),
        (1 - 0.7, "3/10"),
        (0.1 + 0.2, "3/10"),
        (1 - 0.999, "1/1000"),
        (1 - 18 / 37 - 1 / 37, "18/37"),
        (0.333333333333333, "1/3"),
        (0.333333, "333333/1000000"),
        (123457 / 999983, "123457/999983"),
        (numpy.float32(1 / 3), "1/3"),
    ],
)
def test_a_float_within_rounding_of_a_fraction_is_that_fraction(typed, meant):
    assert Fermat(9, 5, p=typed).p == sympy.Rational(meant)


def test_other_floats_are_still_refused():
    generator, taken = random.Random(1), 0
    for _ in range(2000):
        with suppress(ParameterError):
            taken += bool(Fermat(9, 5, p=generator.random()).p)
    assert taken <= 3
    for nearly_certain in (1 - 2**-53, 0.1 + 0.2 - 0.3):
        with pytest.raises(ParameterError, match="rounded"):
            Fermat(9, 5, p=nearly_certain)


@pytest.mark.parametrize("name", ["E", "I", "N", "S", "beta", "lambda"])
def test_names_are_plain_symbols(name):
    assert Fermat(9, 5, p=name).p == sympy.Symbol(name)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "nan",
        "inf",
        "1/0",
        "1 1/2",
        "1,000",
        "9**9**9",
        "1e-999999999",
        "p.real",
        "sqrt(-1)",
        "(" * 500,
        "exp(10**9)",
    ],
    ids=lambda text: text[:12],
)
def test_bad_text(text):
    with pytest.raises(ParameterError, match=r"^p "):
        Fermat(9, 5, p=text)


def test_text_is_not_run(tmp_path, monkeypatch):
    # The name is short and plain, so that only the call itself can be what is refused.
    monkeypatch.chdir(tmp_path)
    text = "open('made', 'w').close()"
    with pytest.raises(ParameterError, match="the functions are"):
        Fermat(9, 5, p=text)
    assert not list(tmp_path.iterdir())
    eval(text)  # Had it been run, it would have shown.
    assert list(tmp_path.iterdir())


def test_a_fraction_past_the_digit_limit_prints_and_reads_back():
    value = Fermat(0, 0, 5000, "3/5").probability()
    assert isinstance(value, sympy.Rational)
    assert len(str(value)) > 13_000
    assert Fermat(9, 9, p=repr(value)).probability() == value == pickle.loads(pickle.dumps(value))
    assert "digits omitted" in sympy.latex(value)
    assert hash(value) == hash(sympy.Rational(value.p, value.q))


@pytest.mark.parametrize(
    "operation",
    [
        lambda x: 1 - x,
        lambda x: -abs(x - 1),
        lambda x: sum([x, x * x]) / 7,
        lambda x: 3 / x**2 % 1,
        lambda x: x / x / 3 - x**-1,
        lambda x: (x * x.denominator + 1) ** 2 // 3,
    ],
)
def test_arithmetic_on_a_long_fraction_prints_too(operation):
    plain = Fraction(3**10_000, 5**8000 + 2)
    value, right = operation(Fermat(9, 9, p=plain).probability()), Fraction(operation(plain))
    assert (value.p, value.q) == (right.numerator, right.denominator)
    assert value == pickle.loads(pickle.dumps(value))
    assert fmpq(str(value)) == fmpq(value.p, value.q)
    for shown in (sympy.latex(value), value._repr_latex_(), sympy.pretty(value, wrap_line=False)):
        assert "digits omitted" in shown


def test_a_shortened_fraction_shows_its_decimal_and_stays_whole_in_latex():
    value = Fermat(9, 9, p=Fraction(10**90 + 1, 3 * 10**99)).probability()
    assert value._repr_latex_().endswith(r"\approx 3.33333333333333 \times 10^{-10}$")
    assert sympy.latex(value) == rf"\frac{{{value.p}}}{{{value.q}}}"
    assert 1 / (value - value) is sympy.zoo is value / 0


def race(moves):
    def step(score):
        return (
            None
            if 25 in score
            else {(score[0] + i, score[1] + j): c for (i, j), c in moves.items()}
        )

    return Chain((0, 0), step).probability(lambda score: score[0] == 25)


@pytest.mark.parametrize(
    ("make", "values"),
    [
        (lambda: Fermat(0, 0, 30, [p] * 59).probability(), (0.9, 0)),
        (lambda: Fermat(0, 0, 30, [p] * 59).formula().doit(), (0.9, 0)),
        (lambda: Fermat(0, 0, 30, [p, q] * 30).probability(), (0.9, 0.8)),
        (lambda: Fermat(0, 0, 30, [p * q] * 59).probability(), (0.9, 0.8)),
        (lambda: Fermat(0, 0, 10, p).final_score().probability(lambda s: s[1] == 10), (0.99, 0)),
        (lambda: Fermat(0, 0, 40, [p, 1 - p] * 40).probability(), (0.9, 0)),
        (lambda: Fermat(0, 0, 30, [p] * 59).final_score()[30, 29], (0.9, 0)),
        (lambda: Fermat(0, 0, 30, p).final_score().map(sum).variance(), (0.9, 0)),
        (lambda: Fermat(0, 0, 60, p).final_score().map(sum).cdf(100), (0.9, 0)),
        (lambda: Fermat(0, 0, 100, p).formula("negative_binomial").diff(p), (0.9, 0)),
        (lambda: race({(1, 0): p, (0, 1): 1 - p}), (0.99, 0)),
        (lambda: race({(1, 0): p, (0, 1): q, (1, 1): 1 - p - q}), (0.5, 0.45)),
        (
            lambda: Chain(
                50, lambda n: {n + 1: p, n - 1: 1 - p} if n % 99 else None
            ).expected_steps(),
            (0.9, 0),
        ),
    ],
)
def test_a_float_in_a_long_answer_keeps_its_digits(make, values):
    answer = make()
    exact = answer.subs(
        {p: sympy.Rational(str(values[0])), q: sympy.Rational(str(values[1]))}
    ).doit()
    assert float(answer.subs({p: values[0], q: values[1]})) == pytest.approx(
        float(exact), rel=1e-9, abs=0
    )


def test_the_form_for_floats_is_the_same_polynomial():
    assert sympy.expand(race({(1, 0): p, (0, 1): 1 - p})) == sympy.expand(
        Fermat(0, 0, 25, p).probability()
    )
    three_ways = race({(1, 0): p, (0, 1): q, (1, 1): 1 - p - q})
    third = sympy.Rational(1, 3)
    assert three_ways.subs({p: third, q: third / 2}) == race(
        {(1, 0): third, (0, 1): third / 2, (1, 1): "1/2"}
    )


@given(st.lists(st.tuples(st.integers(-9, 9), *[st.integers(0, 6)] * 4), min_size=2, max_size=4))
def test_any_polynomial_keeps_its_value_in_that_form(terms):
    parts = [
        c * p**i * (1 - p) ** j * (1 - p - q) ** k * (1 - p * q) ** m for c, i, j, k, m in terms
    ]
    point = {p: sympy.Rational(2, 7), q: sympy.Rational(5, 11)}
    assert total(parts).xreplace(point) == sum(part.xreplace(point) for part in parts)


def test_digits_are_found_close_to_a_tie():
    tie, nudge = sympy.Rational(5, 4), sympy.sqrt(2) / 10**200
    assert [decimal(tie + sign * nudge, 2) for sign in (1, -1)] == ["1.3", "1.2"]
