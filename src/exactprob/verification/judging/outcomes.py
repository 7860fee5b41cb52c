"""A solver's whole pmf against a Distribution."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import sympy

from exactprob.numbers.rounding import nearest_double
from exactprob.rendering.text import source
from exactprob.verification.judging.check import Check
from exactprob.verification.judging.measuring import measure
from exactprob.verification.judging.result import Result
from exactprob.verification.judging.tolerance import Tolerance
from exactprob.verification.judging.truth import truth_of


def measure_outcomes(
    inputs: tuple[Any, ...], result: Result, chances: Mapping[Any, Any], tolerance: Tolerance
) -> Check:
    """Return the check of the worst outcome, which its note names.

    An outcome that either side leaves out has the chance 0 there.
    """
    if result.entries is None:
        if result.failure in (None, "nan"):
            note = "returned no mapping or array of chances, though the reference is a Distribution"
            result = Result(None, "nan", note)
        return measure(inputs, result, truth_of(next(iter(chances.values()))), tolerance)

    nothing = Result(-math.inf if tolerance.log else 0.0)
    verdicts = []
    for outcome, entry, chance in _pairs(result.entries, chances):
        truth = truth_of(chance)._replace(is_probability=True)
        check = measure(inputs, entry or nothing, truth, tolerance)
        remark = check.note
        if check.status != "ok" and (entry is None or chance == 0):
            remark = "is missing" if entry is None else "cannot happen"
        verdicts.append((check, outcome, remark))
    check, outcome, remark = max(verdicts, key=lambda v: (v[0].status != "ok", v[0].ulps))
    note = f"outcome {source(outcome)} {remark}".rstrip()
    if (failed := sum(v[0].status != "ok" for v in verdicts)) > 1:
        note += f"; {failed:,} outcomes fail"
    return replace(check, note=note)


def _pairs(
    entries: dict[Any, Result], chances: Mapping[Any, Any]
) -> Iterator[tuple[Any, Result | None, Any]]:
    """Yield each outcome of either side, with the solver's entry and the true chance."""
    unmatched = dict(entries)
    for outcome, chance in chances.items():
        key = outcome
        if isinstance(outcome, Fraction) and outcome not in unmatched:
            key = nearest_double(outcome.as_integer_ratio())
        yield outcome, unmatched.pop(key, None), chance
    for outcome, entry in unmatched.items():
        yield outcome, entry, sympy.S.Zero
