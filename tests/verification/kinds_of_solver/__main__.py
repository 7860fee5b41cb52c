"""A script with no main guard, whose solvers must give the same in a process of their own."""

import dataclasses
import decimal
import enum
import functools
import math
import sys
import warnings
from contextlib import closing

import mpmath
import numpy
import scipy.special
import scipy.stats

from exactprob.verification.calling import call
from exactprob.verification.isolation import IsolatedSolver

fine = mpmath.mp.clone()
fine.dps = 2000  # At which its rarer constants would take hours.
third = fine.mpf(1) / 3


class Side(enum.Enum):
    HEADS = 1


@dataclasses.dataclass
class Model:
    side: Side

    @functools.cached_property
    def weight(self):
        return self.side.value / 3

    @functools.lru_cache(maxsize=4)  # noqa: B019
    def solve(self, x):
        return self.weight * x

    __hash__ = object.__hash__


@functools.cache
def depth(n):
    return n and 1 + depth(n - 1)


def square(x):
    return x * x


def closure_over(function):
    return lambda x: function(x)


SOLVERS = {
    "a cache and the recursion limit": lambda x: depth(1500) + depth.cache_info().misses,
    "a cached method": Model(Side.HEADS).solve,
    "a builtin": math.erf,
    "a ufunc": scipy.special.ndtr,
    "vectorize": numpy.vectorize(square),
    "a method of SciPy": functools.partial(scipy.stats.binom.cdf, 3, 10),
    "a law that pickle breaks": lambda x, f=scipy.stats.poisson_binom.mean: f([x, 0.5]),
    "the same, frozen": closure_over(scipy.stats.poisson_binom([0.3, 0.5], loc=-1).cdf),
    "a frozen law": scipy.stats.beta(2, 3).sf,
    "mpmath's precision": lambda x: mpmath.betainc(2, 3, 0, x) + mpmath.exp(x) + mpmath.mp.dps,
    "a context of mpmath": lambda x, pi=fine.pi: third * pi + fine.sqrt(x),
    "decimal's precision": lambda x: decimal.Decimal(1) / 3,
    "the longest int": lambda x: len(str(10**5000)),
    "NumPy's errors": lambda x: numpy.log(0 * x),
    "warnings as errors": lambda x: warnings.warn("careful", stacklevel=1),
    "standard output": lambda x, out=sys.stdout: out.write(""),
}

sys.setrecursionlimit(3300)
sys.set_int_max_str_digits(6000)
mpmath.mp.dps, decimal.getcontext().prec = 40, 5
numpy.seterr(divide="raise")
warnings.filterwarnings("error", "careful")

with closing(IsolatedSolver(lambda name: SOLVERS[name](0.3), 60)) as solve:
    there = {name: solve((name,)) for name in SOLVERS}
for name, solver in SOLVERS.items():
    here = call(solver, (0.3,))
    assert there[name] == here, (name, there[name], here)
    assert (here.failure is None) != name.endswith("errors"), (name, here)
print("all alike")
