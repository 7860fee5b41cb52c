"""Right floats from a symbolic answer, beside SymPy's own way to get them."""

from collections.abc import Callable, Iterator
from functools import partial

import sympy

from benchmarks.timing import best, ratio, require_equal, shown
from exactprob import Fermat, to_function

_P = sympy.Symbol("p")
_CHANCES = [n / 7 for n in range(1, 6)]


def _by_sympy(answer: sympy.Expr, chance: float) -> float:
    exact = answer.subs(_P, sympy.Rational(chance))
    return float(exact.p / exact.q)


def _at_each(function: Callable[[float], float]) -> list[float]:
    return list(map(function, _CHANCES))


def floats() -> Iterator[list[str]]:
    yield ["answer, at 5 floats", "`to_function`", "exact `subs`", "times faster"]
    for target in (10, 80):
        answer = Fermat(0, 0, target, _P).probability()
        name = f"a race to {target} wins"
        ours, values = best(partial(_at_each, to_function(answer, _P)))
        theirs, others = best(partial(_at_each, partial(_by_sympy, answer)))
        require_equal(values, others, name)
        yield [name, shown(ours), shown(theirs), ratio(theirs, ours)]
