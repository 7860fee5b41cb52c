"""A solver that takes NumPy arrays, called on many cases at once."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from exactprob.verification.judging.result import Result
from exactprob.verification.running.calling import Case

_INT64 = range(-(2**63), 2**63)


@dataclass(frozen=True)
class OnArrays:
    """Takes cases as its arguments, and gives the solver one array for each of its own."""

    solver: Callable[..., Any]

    def __call__(self, *cases: Case) -> list[Any]:
        returned = self.solver(*map(_array, zip(*cases, strict=True)))
        if not hasattr(returned, "__len__") or getattr(returned, "ndim", 1) == 0:
            raise ValueError("vectorized=True needs an array with a result for each case")
        if len(returned) != len(cases):
            raise ValueError(f"it returned {len(returned):,} results for {len(cases):,} cases")
        return list(returned.tolist() if hasattr(returned, "tolist") else returned)


def solve_together(solve: Callable[[Case], Result], cases: list[Case]) -> list[Result]:
    """Return a result for each case, where ``solve`` calls an :class:`OnArrays`.

    Only cases with the same types and lengths share a call, so that no whole number becomes a
    float on its way into an array.
    """
    groups = defaultdict(list)
    for place, case in enumerate(cases):
        groups[_layout(case)].append(place)
    results: dict[int, Result] = {}
    for places in groups.values():
        found = _solve_group(solve, tuple(cases[place] for place in places))
        results.update(zip(places, found, strict=True))
    return [results[place] for place in range(len(cases))]


def _solve_group(solve: Callable[[Case], Result], cases: tuple[Case, ...]) -> list[Result]:
    whole = solve(cases)
    if whole.entries is not None:
        return list(whole.entries.values())
    if len(cases) == 1:
        return [whole]
    # Find the cases to blame. If there are none, the fault is in how the solver treats arrays.
    alone = [_solve_group(solve, (case,))[0] for case in cases]
    if whole.failure == "timeout" or any(result.failure == whole.failure for result in alone):
        return alone
    return [whole._replace(note=f"only on an array of several cases: {whole.note}")] * len(cases)


def _layout(value: Any) -> Any:
    if type(value) in (tuple, list):
        return tuple(map(_layout, value))
    return object if type(value) is int and value not in _INT64 else type(value)


def _array(column: tuple[Any, ...]) -> Any:
    import numpy

    layout = _layout(column[0])
    kinds = set(layout) if isinstance(layout, tuple) else {layout}
    if kinds <= {int, float, bool} or kinds == {str}:
        return numpy.array(column)
    return numpy.fromiter(column, dtype=object)
