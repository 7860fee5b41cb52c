"""A reference of any kind, and the one way in which a result is judged against it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

from exactprob.distribution import Distribution
from exactprob.errors import ParameterError
from exactprob.numbers.interface import Interface
from exactprob.numbers.ratios import ratio_of
from exactprob.numbers.rounding import nearest_double
from exactprob.stats.frozen import DiscreteLaw
from exactprob.verification.judging.check import Check
from exactprob.verification.judging.measuring import measure
from exactprob.verification.judging.outcomes import measure_outcomes
from exactprob.verification.judging.quantiles import as_quantile
from exactprob.verification.judging.result import Result, result_of
from exactprob.verification.judging.tolerance import Tolerance
from exactprob.verification.judging.truth import truth_of
from exactprob.verification.laws.interfaces import LOGS, QUANTILES, LawInterface

_CHANCES = ("pmf", "cdf", "sf", "logpmf", "logcdf", "logsf")


@dataclass(frozen=True)
class Reference:
    answer: Callable[..., Any]
    """Takes exact arguments by position."""

    kind: str = ""
    """For a function of a law, its name, such as "cdf"."""

    @classmethod
    def of(
        cls, answer: Callable[..., Any], interface: Interface | None, tolerance: Tolerance
    ) -> "Reference":
        kind = interface.function if isinstance(interface, LawInterface) else ""
        if tolerance.log and kind in (*LOGS, *QUANTILES):
            what = "is a log already" if kind in LOGS else "gives whole numbers"
            raise ParameterError(f"log does not go with {kind}, which {what}; leave it out")
        return cls(answer, kind)

    def judge(
        self,
        inputs: tuple[Any, ...],
        arguments: tuple[Any, ...],
        answer: Any,
        result: Result,
        tolerance: Tolerance,
    ) -> Check:
        """Judge the result for ``inputs``, given the answer for them as exact ``arguments``."""
        if isinstance(answer, DiscreteLaw):
            answer = answer.distribution()
        if isinstance(answer, Distribution):
            return measure_outcomes(inputs, result, answer, tolerance)
        truth = truth_of(answer)
        if not self.kind:
            return measure(inputs, result, truth, tolerance)
        truth = truth._replace(is_probability=self.kind in _CHANCES, is_log=self.kind in LOGS)
        check = measure(inputs, result, truth, tolerance)
        if self.kind not in QUANTILES:
            return check
        level, *others = arguments
        return as_quantile(
            check, Fraction(level), lambda q: self.answer(q, *others), tolerance.dtype
        )


def exact(value: Any) -> Any:
    """Return a case with each float as its exact binary value."""
    if type(value) is float:
        return Fraction(*value.as_integer_ratio())
    if type(value) in (tuple, list):
        return type(value)([item if type(item) is int else exact(item) for item in value])
    return value


def _answer_in_order(interface: Interface, names: tuple[str, ...], *arguments: Any) -> Any:
    return interface.answer(dict(zip(names, arguments, strict=True)))


def judge_row(
    interface: Interface, row: Mapping[str, Any], computed: Fraction | float, tolerance: Tolerance
) -> Check:
    """Judge one row of another program's results.

    ``row`` holds the exact arguments by name, as they were written. The program may have taken
    0.6 as 3/5, as a double or as its own type, so a result passes if it is right for any of them.
    """
    given = [p for p in interface.parameters if p.name in row]
    answer = partial(_answer_in_order, interface, tuple(p.name for p in given))
    reference = Reference.of(answer, interface, tolerance)

    def rounded(nearest: Callable[[Any], float]) -> tuple[Any, ...]:
        return tuple(_each(nearest, row[p.name]) if p.is_float else row[p.name] for p in given)

    def narrowed(value: Any) -> float:
        return tolerance.dtype.nearest(_double(value))

    def against(arguments: tuple[Any, ...]) -> Check:
        return reference.judge(doubles, arguments, answer(*arguments), result, tolerance)

    doubles, result = rounded(_double), result_of(narrowed(computed))
    readings = [tuple(row[p.name] for p in given)]
    checks = [against(readings[0])]
    for reading in (doubles, rounded(narrowed)):
        if reading not in readings:
            readings.append(reading)
            # As floats, p and draw can add up to more than 1, and a shape can be 0 or infinite.
            with suppress(ParameterError, OverflowError):
                checks.append(against(exact(reading)))
    return min(checks, key=lambda check: (check.status != "ok", check.ulps))


def _each(function: Callable[[Any], float], value: Any) -> Any:
    return tuple(map(function, value)) if isinstance(value, tuple | list) else function(value)


def _double(value: Any) -> float:
    return nearest_double(ratio_of(value)) if isinstance(value, Fraction) else float(value)
