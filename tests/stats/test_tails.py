"""The enclosures of tails, against sums of terms, Arb's own functions and quadrature."""

import itertools
import math
import random
from fractions import Fraction

import mpmath
import pytest
from flint import acb, arb, ctx, fmpq, fmpz

from exactprob import BetaPrior, Fermat, LonelyCards, Matching, TooLargeError, set_limits, stats
from exactprob.arith.real import ratio_of
from exactprob.problems import rooks
from exactprob.stats import saddle_point
from exactprob.stats.tails import Contest, binomial_ball, enclosure

# At few bits, a bound that is too small shows, since the part left out is then large.
BITS = (12, 30, 80, 200)


def shape(generator, most):
    size = math.exp(generator.uniform(0, math.log(most)))
    kinds = [fmpq(int(size)), fmpq(int(3 * size) - 2, 3), fmpq(1, int(size) ** 3)]
    return generator.choices(kinds, [4, 4, 1])[0]


def near(generator, centre):
    """Return a positive number in the middle or far out, for a count with this mean."""
    distance = generator.gauss(0, generator.choice([0.01, 1, 8, 30])) / math.sqrt(centre + 1)
    return centre * fmpq(*math.exp(max(-30, min(distance, 1))).as_integer_ratio())


def assert_encloses(contest, bits, reference):
    """Check both tails, given a function that returns them at the working precision."""
    for extra in (150, 1000, 4000, 20000):
        with ctx.workprec(bits + extra):
            expected = reference()
        if min(value.rel_accuracy_bits() for value in expected) > bits + 60:
            break
    for side, value in zip((contest, contest.opposite()), expected, strict=True):
        ball = enclosure(side, bits)
        assert ball.contains(value), (side, bits)
        assert ball.rel_accuracy_bits() >= bits - 6, (side, bits)


@pytest.mark.parametrize("bits", BITS)
def test_gamma_tails_hold_arbs_tightly(bits):
    generator = random.Random(bits)
    for _ in range(40):
        a = shape(generator, 5000)
        x = near(generator, a + generator.choice([0, 0, 1, 300]))

        def tails(a=a, x=x):
            # Arb's own gamma_lower can take minutes at these precisions, but not its series.
            front = arb(x) ** arb(a) * arb(-x).exp() * arb(a + 1).rgamma()
            lower = front * acb(x).hypgeom([1], [acb(a + 1)], n=int(3 * x.ceil()) + ctx.prec).real
            return 1 - lower, lower

        assert_encloses(Contest((a,), (), x), bits, tails)


@pytest.mark.parametrize("bits", BITS)
def test_beta_tails_hold_arbs_tightly(bits):
    generator = random.Random(bits)
    for _ in range(30):
        a, b = shape(generator, 3000), shape(generator, 3000)
        odds = (b + 1) / (a + 1) * near(generator, min(a, b) + 1) / (min(a, b) + 1)

        def tails(a=a, b=b, x=1 / (1 + odds)):
            return arb(x).beta_lower(arb(a), arb(b), 1), arb(1 - x).beta_lower(arb(b), arb(a), 1)

        assert_encloses(Contest((b,), (a,), odds), bits, tails)


@pytest.mark.parametrize("bits", BITS)
def test_beta_binomial_tails_hold_the_sums_of_terms_tightly(bits):
    generator = random.Random(bits)
    for _ in range(25):
        a, b, n = shape(generator, 10**5), shape(generator, 10**5), generator.randint(1, 3000)
        middle = int(near(generator, n * a / (a + b) + 1).floor())
        k = generator.choice([min(max(middle, 1), n), generator.randint(1, n)])

        def tails(a=a, b=b, n=n, k=k):
            terms, first, second = [arb(1)], arb(a), arb(b)
            for j in range(n):
                terms.append(terms[-1] * (first + j) * (n - j) / ((second + (n - j - 1)) * (j + 1)))
            upper, lower = sum(terms[k:]), sum(terms[:k])
            return upper / (upper + lower), lower / (upper + lower)

        assert_encloses(Contest((a, fmpq(n - k + 1)), (b, fmpq(k))), bits, tails)


@pytest.mark.parametrize("distance", [0, 0.5, 2, 4, 10, 40])
def test_each_bound_of_the_saddle_point_matters(distance):
    a = 10**4
    x = fmpq(a + int(100 * distance))
    with ctx.workprec(3000):
        expected = arb(x).gamma_upper(a, regularized=1)
    for bits in range(4, 40):
        with ctx.workprec(200):
            ball = saddle_point.tail([fmpq(a)], [], x, arb(x - a), bits)
        assert ball.contains(expected)
        assert ball.rel_accuracy_bits() >= bits - 3


def test_a_tiny_shape_costs_no_digits():
    a, b, x = fmpq(1, 3 * 10**30), fmpq(10**15, 3), fmpq(1, 10**50)

    def tails():
        lower = arb(x).beta_lower(arb(a), arb(b), 1)
        return lower, 1 - lower

    assert_encloses(Contest((b,), (a,), (1 - x) / x), 60, tails)


def test_a_small_fractional_shape_keeps_the_digits_of_its_far_tail():
    def tails():
        upper = arb(200).gamma_upper(2.5, regularized=1)
        return upper, 1 - upper

    assert_encloses(Contest((fmpq(5, 2),), (), fmpq(200)), 60, tails)


def test_a_wide_chance_gives_a_ball_that_holds_all_its_values():
    for r, s, radius in itertools.product((3, 700, 4000), (5, 900, 5000), (1e-9, 1e-3, 0.2)):
        with ctx.workprec(80):
            p = arb(0.4375, radius)
            ball = binomial_ball(r, s, p, 1 - p)
        with ctx.workprec(400):
            for end in (arb(0.4375) - radius, arb(0.4375) + radius):
                assert ball.overlaps(binomial_ball(r, s, end, 1 - end))


def by_quadrature(log_density, start, width):
    """Return 30 digits of the integral from ``start`` up, of a density like a normal curve."""
    rule = [arb.legendre_p_root(40, i, weight=True) for i in range(40)]
    nodes = (
        (start + (x + middle) * width, weight) for x, weight in rule for middle in range(1, 16, 2)
    )
    total = width * sum(weight * log_density(t).exp() for t, weight in nodes)
    return total.mid().str(30, radius=False)


@pytest.mark.parametrize("power", [9, 16, 30])
def test_thirty_digits_at_any_size(power):
    n, root = 10**power, math.isqrt(10**power)
    k = 3 * n // 10 + root
    with ctx.workprec(400):
        scale = arb(n + 1).lgamma() - arb(k + 1).lgamma() - arb(n - k).lgamma()
        beta = by_quadrature(
            lambda t: scale + k * (1 - t).log() + (n - k - 1) * t.log(),
            arb(7) / 10,
            arb(0.5) / root,
        )
        factorial = arb(n - root + 1).lgamma()
        gamma = by_quadrature(lambda t: (n - root) * t.log() - t - factorial, arb(n), arb(root))
    with set_limits(seconds=0.05):
        for same in (
            stats.binom.sf(k, n, "0.3"),
            stats.nbinom.cdf(n - k - 1, k + 1, "0.3"),
            stats.beta.cdf("0.3", k + 1, n - k),
            Fermat(n - k - 1, k, n, "0.3"),
        ):
            assert str(same.evalf(30)) == beta
        assert str(stats.poisson.cdf(n - root, n).evalf(30)) == gamma


@pytest.mark.parametrize(
    "law",
    [
        stats.hypergeom(10**30, 10**29, 10**28),
        stats.betabinom(10**18, "1/2", "1/3"),
        stats.betabinom(10**12, Fraction(10**12, 3), Fraction(10**13, 7)),
        stats.nbinom("5/2", "1e-15"),
    ],
    ids=repr,
)
def test_neighbouring_tails_of_huge_laws_differ_by_one_term(law):
    for level in ("1e-5", "0.3", "0.999"):
        k = law.ppf(level)
        before, after, term = (
            Fraction(str(value.evalf(70))) for value in (law.sf(k - 1), law.sf(k), law.pmf(k))
        )
        assert abs((before - after) / term - 1) < 1e-30
        assert after <= 1 - Fraction(level) < before


def test_a_whole_prior_at_a_huge_target():
    games = 2 * 10**9 - 1  # With the belief 2 p, j wins have a chance in step with j + 1.
    expected = 1 - Fraction(10**9 * (10**9 + 1), (games + 1) * (games + 2))
    with set_limits(seconds=0.05):
        problem = Fermat(0, 0, 10**9, BetaPrior(2, 1))
        assert problem.probability() == expected
        assert float(problem) == float(expected)
        halfway = Fermat(4 * 10**8 + 10**4, 4 * 10**8, 10**9, BetaPrior("1/2", "1/2"))
        variance = 1 / (4 * 8e8) + 1 / (4 * 12e8)
        distance = (5e3 / 8e8 + 5e3 / 12e8) / math.sqrt(2 * variance)
        assert float(halfway) == pytest.approx((1 + math.erf(distance)) / 2, rel=1e-5)


def test_boards_of_one_or_two_blocks_agree_with_their_rook_polynomials():
    checked = 0
    for n, *sides in itertools.product(range(1, 7), *[range(6)] * 4):
        first, second = rooks.Block(*sides[:2]), rooks.Block(*sides[2:])
        if first.rows + second.rows > n or first.columns + second.columns > n:
            continue
        parts = [(first, 2)] if first == second else [(first, 1), (second, 1)]
        numbers = rooks.expand(parts).coeffs()
        sets = [fmpq(r * math.factorial(n - j), math.factorial(n)) for j, r in enumerate(numbers)]
        expected = [
            sum((-1) ** (j - k) * math.comb(j, k) * sets[j] for j in range(k, len(sets)))
            for k in range(len(sets))
        ]
        assert rooks.match_counts(n, parts) == list(map(ratio_of, expected))
        assert rooks.by_expansion(n, parts).run() == ratio_of(expected[0])
        with ctx.workprec(80):
            assert abs(rooks.enclosure(n, parts) - expected[0]) < 1e-20
        checked += 1
    assert checked > 1000


def test_hypergeometric_boards_at_large_sizes():
    deals = int(fmpz.bin_uiui(2 * 10**5, 10**5))
    for problem in Matching({"r": 10**5, "b": 10**5}, {"r": 10**5}), LonelyCards(2, 10**5):
        value = problem.probability()
        assert (value.p, value.q) == (1, deals)
    with mpmath.workdps(60):
        expected = mpmath.nstr(1 / mpmath.binomial(2 * 10**18, 10**18), 20, strip_zeros=False)
    assert str(LonelyCards(2, 10**18).evalf(20)) == expected
    assert (
        Matching({"r": 3, "b": 10**12}, {"r": 10**11}).matches().mean() * (10**12 + 3) == 3 * 10**11
    )
    assert LonelyCards(2, 3000).matches().mean() == 3000
    with pytest.raises(TooLargeError):
        LonelyCards(2, 10**18).probability()
