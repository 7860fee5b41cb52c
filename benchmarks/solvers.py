"""The three problems' exact answers, from the public call down to the reduced Rational."""

import multiprocessing
import re
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from functools import partial
from math import factorial
from pathlib import Path
from typing import Any

from sympy.functions.combinatorial.numbers import nD

from benchmarks import baselines, peers
from benchmarks.timing import best, is_installed, ratio, require_equal, shown
from exactprob import Fermat, LonelyCards, New21


def _call(problem: type, arguments: tuple[Any, ...]) -> str:
    return f"`{problem.__name__}{arguments}`"


def _exact(problem: type, arguments: tuple[Any, ...]) -> tuple[int, int]:
    value = problem(*arguments).probability()
    return value.p, value.q


def _race(problem: type, arguments: tuple[Any, ...], rival: Callable[..., Fraction]) -> list[str]:
    ours, answer = best(partial(_exact, problem, arguments))
    theirs, other = best(partial(rival, *arguments))
    require_equal(answer, other.as_integer_ratio(), _call(problem, arguments))
    return [shown(ours), shown(theirs), ratio(theirs, ours)]


def against_baselines() -> Iterator[list[str]]:
    yield ["call", "exactprob", "baseline", "times faster", "target"]
    for problem, arguments, baseline, target in [
        (New21, (50004, 50000, 10), baselines.new21, 80),
        (New21, (10050, 10000, 100), baselines.new21, 3),
        (New21, (10000, 9000, 5000), baselines.new21, 25),
        (Fermat, (0, 0, 50000, "3/5"), baselines.fermat, 40),
        (LonelyCards, (1000, 4), baselines.lonely_cards, 250),
    ]:
        yield [_call(problem, arguments), *_race(problem, arguments, baseline), str(target)]


def _time_and_memory(problem: type, arguments: tuple[Any, ...]) -> tuple[float, str]:
    seconds, _ = best(partial(_exact, problem, arguments))
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return seconds, f"{int(peak[1]) / 1000:.0f} MB" if peak else "unknown"


def scaling() -> Iterator[list[str]]:
    yield ["call", "time", "times that of a tenth the size", "peak memory of the process"]
    for problem, small, large in [
        (New21, (10**5 + 4, 10**5, 10), (10**6 + 4, 10**6, 10)),
        (Fermat, (0, 0, 10**5, "3/5"), (0, 0, 10**6, "3/5")),
        (LonelyCards, (2500, 4), (25000, 4)),
    ]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            tenth, _ = fresh.submit(_time_and_memory, problem, small).result()
            seconds, memory = fresh.submit(_time_and_memory, problem, large).result()
        yield [_call(problem, large), shown(seconds), ratio(seconds, tenth), memory]


def small_cases() -> Iterator[list[str]]:
    yield ["call", "exactprob", "baseline"]
    for problem, arguments, baseline in [
        (New21, (21, 17, 10), baselines.new21),
        (Fermat, (9, 5, 10, "3/5"), baselines.fermat),
        (LonelyCards, (13, 4), baselines.lonely_cards),
    ]:
        jobs = partial(_exact, problem, arguments), partial(baseline, *arguments)
        yield [
            _call(problem, arguments),
            *(shown(min(timeit.repeat(job, number=1000)) / 1000) for job in jobs),
        ]


def _by_sympy(ranks: int, suits: int) -> Fraction:
    deals = factorial(ranks * suits) // factorial(suits) ** ranks
    return Fraction(int(nD(m={suits: ranks})), deals)


def against_peers() -> Iterator[list[str]]:
    yield ["call", "peer", "exactprob", "peer's time", "times faster"]
    for problem, arguments, peer, rival in [
        (New21, (304, 300, 10), "icepool", peers.icepool_new21),
        (New21, (1050, 1000, 100), "stormpy", peers.storm_new21),
        (Fermat, (0, 0, 200, "3/5"), "icepool", peers.icepool_fermat),
        (Fermat, (0, 0, 200, "3/5"), "stormpy", peers.storm_fermat),
        (LonelyCards, (13, 4), "sympy", _by_sympy),
    ]:
        times = (
            _race(problem, arguments, rival) if is_installed(peer) else ["", "not installed", ""]
        )
        yield [_call(problem, arguments), peer, *times]
