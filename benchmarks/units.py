"""The units of the cost estimates, measured again."""

import timeit
from collections.abc import Iterator
from itertools import count

import sympy
from flint import fmpq, fmpz

from benchmarks.timing import best
from exactprob import Fermat, limits
from exactprob.arith.evaluate import exact_value
from exactprob.symbolic.formula import from_fmpq

_LONG_BITS = 10**6
_TERMS = 200


def _seconds(job: str, **names: object) -> float:
    return min(timeit.repeat(job, number=2000, globals=names)) / 2000


def against_the_clock() -> Iterator[list[str]]:
    p, long = sympy.Symbol("p"), fmpz(3) ** int(_LONG_BITS / 1.585)
    formula = Fermat(0, 0, _TERMS, "3/5").formula()
    yield ["unit", "seconds assumed", "measured, as a share of that"]
    for name, measured in {
        "STEP": _seconds("a * a", a=fmpq(3, 7)),
        "BIT": _seconds("a + a", a=long) / _LONG_BITS,
        "NUMBER": _seconds("d[next(n)] = f(a)", d={}, n=count(), f=from_fmpq, a=fmpq(3, 7)),
        "VISIT": best(lambda: exact_value(formula))[0] / _TERMS,
        "TERM": best(lambda: [j * p**j * (1 - p) ** j for j in range(_TERMS)])[0] / _TERMS,
        "multiplication": best(lambda: long * (long + 1))[0],
    }.items():
        unit = getattr(limits, name)
        assumed = unit(_LONG_BITS) if callable(unit) else unit
        yield [f"`{name}`", f"{assumed:.2g}", f"{measured / assumed:.1f}"]
