"""A script with no main guard, whose solvers must give the same in a process of their own."""

import contextvars
import ctypes
import ctypes.util
import dataclasses
import decimal
import enum
import functools
import math
import multiprocessing
import struct
import sys
import tempfile
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cffi
import mpmath
import numpy
import scipy.special
import scipy.stats

from exactprob.verification.running.calling import call
from exactprob.verification.running.isolation import IsolatedSolver

libm = ctypes.CDLL(ctypes.util.find_library("m"))
libm.erf.restype, libm.erf.argtypes = ctypes.c_double, [ctypes.c_double]
frexp = libm["frexp"]
frexp.restype, frexp.argtypes = ctypes.c_double, [ctypes.c_double, ctypes.POINTER(ctypes.c_int)]
Unary = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)
libm.modf.restype = ctypes.c_double
libm.modf.argtypes = [ctypes.c_double, numpy.ctypeslib.ndpointer(numpy.float64, ndim=1)]
buffer = (ctypes.c_double * 2)(1, 2)
ffi = cffi.FFI()
ffi.cdef("double cos(double); double modf(double, double *);")
lib = ffi.dlopen(ctypes.util.find_library("m"))
whole = ffi.new("double[2]", [4, 5])
scratch, unnamed = tempfile.NamedTemporaryFile("w"), tempfile.TemporaryFile("w+")  # noqa: SIM115
unnamed.write("12345")
unnamed.seek(2)
single = struct.Struct("f")
lock, local, pool = threading.Lock(), threading.local(), ThreadPoolExecutor(1)
local.scale = 3
variable = contextvars.ContextVar("variable", default=5)
log = open("log.txt", "w")  # noqa: SIM115
log.write("before\n")
source = open(__file__, "rb")  # noqa: SIM115
source.read(5)
fine = mpmath.mp.clone()
fine.dps = 2000  # At which its rarer constants would take hours.
third = fine.mpf(1) / 3
HIDDEN = 11


class Pair(ctypes.Structure):
    _fields_ = (("low", ctypes.c_int), ("high", ctypes.c_double))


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


@functools.singledispatch
def dispatched(x):
    return 0


dispatched.register(float, lambda x: 2 * x)


def logged(x):
    with lock:
        log.write("called\n")
        return source.read(1)[0] * local.scale


def square(x):
    return x * x


def pooled(x):
    with multiprocessing.get_context("fork").Pool(1) as workers:
        return sum(workers.map(square, [x, 2])) + pool.submit(square, 3).result()


def closure_over(function):
    return lambda x: function(x)


SOLVERS = {
    "a ctypes function": libm.erf,
    "a ctypes library": lambda x: libm.erf(x) + buffer[1] + Pair(1, x).high,
    "a ctypes pointer": lambda x: frexp(x, ctypes.byref(ctypes.c_int())),
    "a ctypes callback": closure_over(Unary(square)),
    "a ctypes prototype": Unary(("erf", libm)),
    "NumPy's pointers": lambda x: libm.modf(x, numpy.zeros(1)),
    "a cffi function": closure_over(lib.cos),
    "a cffi library": lambda x: lib.modf(x, whole) + whole[1],
    "a cache and the recursion limit": lambda x: depth(1500) + depth.cache_info().misses,
    "a cached method": Model(Side.HEADS).solve,
    "a dispatcher": dispatched,
    "locks and files": logged,
    "temporary files": lambda x: scratch.write("a") + int(unnamed.read()),
    "a struct": lambda x: single.unpack(single.pack(x))[0],
    "pools": pooled,
    "a context variable": lambda x: variable.get(),
    "eval": lambda x: eval("HIDDEN"),
    "a builtin": math.erf,
    "a ufunc": scipy.special.ndtr,
    "a ufunc of Python": numpy.frompyfunc(square, 1, 1),
    "vectorize": numpy.vectorize(square),
    "a method of SciPy": functools.partial(scipy.stats.binom.cdf, 3, 10),
    "a law that pickle breaks": lambda x, f=scipy.stats.poisson_binom.mean: f([x, 0.5]),
    "the same, frozen": closure_over(scipy.stats.poisson_binom([0.3, 0.5], loc=-1).cdf),
    "a frozen law": scipy.stats.beta(2, 3).sf,
    "mpmath's precision": lambda x: mpmath.betainc(2, 3, 0, x) + mpmath.exp(x) + mpmath.mp.dps,
    "a context of mpmath": lambda x, pi=fine.pi: third * pi + fine.sqrt(x),
    "decimal's precision": lambda x: decimal.Decimal(1) / 3,
    "NumPy's errors": lambda x: numpy.log(0 * x),
    "warnings as errors": lambda x: warnings.warn("careful", stacklevel=1),
    "standard output": lambda x, out=sys.stdout: out.write(""),
}

sys.setrecursionlimit(3300)
mpmath.mp.dps, decimal.getcontext().prec = 40, 5
numpy.seterr(divide="raise")
warnings.filterwarnings("error", "careful")

with closing(IsolatedSolver(lambda name: SOLVERS[name](0.3), 60)) as solve:
    there = {name: solve((name,)) for name in SOLVERS}
log.seek(0, 2)
for name, solver in SOLVERS.items():
    here = call(solver, (0.3,))
    assert there[name] == here, (name, there[name], here)
    assert (here.failure is None) != name.endswith("errors"), (name, here)
log.close()
scratch.close()
print("all alike")
