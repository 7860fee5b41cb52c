"""Thirty digits where the fraction is out of reach, beside mpmath and the sum of terms."""

import math
import multiprocessing
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import mpmath
from flint import arb, ctx

from benchmarks.timing import best, ratio, require_equal, shown
from exactprob import BetaPrior, Fermat, LonelyCards, Matching, New21, stats

_PATIENCE_SECONDS = 20


def _by_mpmath(problem: Fermat) -> str:
    r, s = problem.target - problem.a, problem.target - problem.b
    try:
        with mpmath.workdps(35):
            p = mpmath.mpf(problem.p.p) / problem.p.q
            seconds, value = best(lambda: mpmath.betainc(r, s, 0, p, regularized=True))
            is_right = abs(value / mpmath.mpf(problem.evalf(35)._mpf_) - 1) < 1e-30
    except (ValueError, mpmath.libmp.NoConvergence):
        return "raises"
    return shown(seconds) if is_right else f"{shown(seconds)}, wrong"


def _rival(problem: object) -> str:
    if not isinstance(problem, Fermat):
        return ""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(_by_mpmath, [problem]).get(_PATIENCE_SECONDS)
        except multiprocessing.TimeoutError:
            return f"over {_PATIENCE_SECONDS} s"


def thirty_digits() -> Iterator[list[str]]:
    yield ["problem", "value", "`evalf(30)`", "`mpmath.betainc`"]
    for name, problem in {
        "`Fermat(0, 0, 1000, '0.51')`": Fermat(0, 0, 1000, "0.51"),
        "`Fermat(0, 0, 10**9, '0.50001')`": Fermat(0, 0, 10**9, "0.50001"),
        "1,048,704 fair wins needed against 128": Fermat(0, 1048704 - 128, 1048704),
        "1 win needed against 10**15, at p = 1e-18": Fermat(10**15 - 1, 0, 10**15, "1e-18"),
        "`New21(10**9 + 50, 10**9, 100)`": New21(10**9 + 50, 10**9, 100),
        "`LonelyCards(10**9, 4)`": LonelyCards(10**9, 4),
        "`LonelyCards(2, 10**5)`": LonelyCards(2, 10**5),
        "`Matching({'r': 10**5, 'b': 10**5}, {'r': 10**5})`": Matching(
            {"r": 10**5, "b": 10**5}, {"r": 10**5}
        ),
        "`stats.hypergeom.logsf(10**4, 10**7, 10**6, 50000)`": stats.hypergeom.logsf(
            10**4, 10**7, 10**6, 50_000
        ),
    }.items():
        seconds, _ = best(partial(problem.evalf, 30))
        yield [name, str(problem.evalf(6)), shown(seconds), _rival(problem)]


def any_size() -> Iterator[list[str]]:
    """Thirty digits of a tail about one standard deviation out, as the size grows."""
    powers = (9, 16, 30)
    yield ["tail", *(f"n = 10**{power}" for power in powers)]
    tails: dict[str, Callable[[int, int], Any]] = {
        "`Fermat`": lambda n, root: Fermat(root, 0, n),
        "`Fermat` with `BetaPrior(2, 3)`": lambda n, root: Fermat(0, 0, n, BetaPrior(2, 3)),
        "`Fermat` with `BetaPrior(n, n)`": lambda n, root: Fermat(root, 0, n, BetaPrior(n, n)),
        "`binom.cdf`": lambda n, root: stats.binom.cdf(3 * n // 10 + root // 2, n, "0.3"),
        "`nbinom.cdf`": lambda n, root: stats.nbinom.cdf(3 * n + 3 * root, n, "1/4"),
        "`beta.cdf`": lambda n, root: stats.beta.cdf("1/3", n + root, 2 * n),
        "`poisson.cdf`": lambda n, root: stats.poisson.cdf(n + root, n),
        "`hypergeom.cdf`": lambda n, root: stats.hypergeom.cdf(n + root, 9 * n, 3 * n, 3 * n),
        "`betabinom.cdf`": lambda n, root: stats.betabinom.cdf(n // 3, n, "1/2", "1/3"),
    }
    for name, tail in tails.items():
        times = (best(partial(_digits_of, tail, 10**power))[0] for power in powers)
        yield [name, *map(shown, times)]
    quantiles = (best(partial(stats.binom.ppf, "0.975", 10**power, "0.3"))[0] for power in powers)
    yield ["`binom.ppf`, exactly", *map(shown, quantiles)]


def _digits_of(tail: Callable[[int, int], Any], n: int) -> Any:
    return tail(n, math.isqrt(n)).evalf(30)


def _by_terms(k: int, n: int, p: arb) -> arb:
    """Add a binomial law's terms from k down, until they no longer count: the plain way."""
    term = (arb(n + 1).lgamma() - arb(k + 1).lgamma() - arb(n - k + 1).lgamma()).exp()
    total = term = term * p**k * (1 - p) ** (n - k)
    odds, negligible = (1 - p) / p, term * 1e-36
    while term > negligible:
        for j in range(k, k - 100, -1):
            term = term * odds * j / (n - j + 1)
            total += term
        k -= 100
    return total


def beside_the_terms() -> Iterator[list[str]]:
    """A binomial tail to thirty digits, beside the sum of its terms in the same arithmetic."""
    yield ["n", "`binom.cdf(...).evalf(30)`", "sum of terms", "times faster"]
    for power in (6, 9, 11):
        n = 10**power
        k = 3 * n // 10
        ours, value = best(lambda k=k, n=n: stats.binom.cdf(k, n, "0.3").evalf(30))
        with ctx.workprec(200):
            theirs, total = best(partial(_by_terms, k, n, arb(3) / 10))
            require_equal(str(value), total.mid().str(30, radius=False), f"n = {n}")
        yield [f"10**{power}", shown(ours), shown(theirs), ratio(theirs, ours)]
