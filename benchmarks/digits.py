"""Thirty digits where the fraction is out of reach, beside mpmath's incomplete Beta."""

import multiprocessing
from collections.abc import Iterator
from functools import partial

import mpmath

from benchmarks.timing import best, shown
from exactprob import Fermat, LonelyCards, New21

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
    return shown(seconds) + ", wrong" * (not is_right)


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
    }.items():
        seconds, _ = best(partial(problem.evalf, 30))
        yield [name, str(problem.evalf(6)), shown(seconds), _rival(problem)]
