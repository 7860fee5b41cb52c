"""How many checks ``verify`` makes in a second, on one core."""

from collections.abc import Iterator
from contextlib import redirect_stderr
from functools import partial
from io import StringIO
from itertools import cycle, islice, product
from math import comb

from benchmarks.timing import best, ratio, require_equal, shown
from exactprob import Fermat, stats, verify


def _points(a: int, b: int, target: int, p: float) -> float:
    games = 2 * target - a - b - 1
    return sum(comb(games, j) * p**j * (1 - p) ** (games - j) for j in range(target - a, games + 1))


def checks_per_second() -> Iterator[list[str]]:
    yield ["cases of `Fermat`", "time", "checks a second", "times that of the first"]
    first = None
    for count in (10_000, 100_000):
        cases = list(islice(cycle(product(range(10), range(10), [10], [0.5, 0.6])), count))
        with redirect_stderr(StringIO()):
            seconds, report = best(partial(verify, _points, Fermat, cases))
        require_equal(report.passed, True, "the sweep")
        first = first or seconds
        yield [
            f"{count:,}",
            shown(seconds),
            f"{round(count / seconds, -2):,.0f}",
            ratio(seconds, first),
        ]


def audits_of_a_law() -> Iterator[list[str]]:
    import scipy.stats

    yield ["SciPy's function", "checks", "one at a time", "on arrays", "times faster"]
    for law, function in (("geom", "cdf"), ("binom", "logsf")):
        pair = [getattr(getattr(home, law), function) for home in (scipy.stats, stats)]
        with redirect_stderr(StringIO()):
            single, report = best(partial(verify, *pair))
            together, same = best(partial(verify, *pair, vectorized=True))
        require_equal(same.to_json(), report.to_json(), "the report")
        times = [shown(single), shown(together), ratio(single, together)]
        yield [f"`{law}.{function}`", f"{len(report.checks):,}", *times]
