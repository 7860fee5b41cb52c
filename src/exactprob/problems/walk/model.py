"""The Walk class."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import sympy

from exactprob.distribution import Distribution, trusted
from exactprob.errors import ParameterError, brief
from exactprob.numbers.outcomes import is_number
from exactprob.numbers.reading import Number, Size, read_number
from exactprob.problem import Problem
from exactprob.problems.walk import formulas, writing
from exactprob.problems.walk.solution import WalkSolution
from exactprob.problems.walk.track import Track
from exactprob.rendering.equations import Equations
from exactprob.rendering.text import source


@dataclass(frozen=True, init=False, repr=False)
class Walk(Problem):
    """Start at ``start`` and add independent ``steps``, until a barrier is reached or passed.

    The probability is that of getting to ``high`` or above before ``low`` or below. ``steps`` is
    what a :class:`Distribution` takes, over whole numbers. The start, the barriers and the chances
    may be symbols. None is no barrier on that side. Without ``high``, a win is never to get to
    ``low``, which is the limit of a far goal. A start at or past a barrier ends the walk at once.

    Steps that are not whole, barriers in the wrong order or both missing, and a walk that never
    moves raise ParameterError.

    >>> Walk({1: "2/3", -1: "1/3"}, 1, low=0, high=3).probability()
    4/7
    >>> Walk({1: "1/2", -2: "1/2"}, high=1).probability()
    -1/2 + sqrt(5)/2
    """

    steps: Distribution
    start: Size
    low: Size | None
    high: Size | None

    methods = ("power", "chain")
    forms = ("solution",)

    def __init__(
        self,
        steps: Mapping[Any, Number] | Iterable[tuple[Any, Number]],
        start: Number = 0,
        *,
        low: Number | None = None,
        high: Number | None = None,
    ) -> None:
        vars(self).update(
            steps=_read_steps(steps),
            start=_read_position(start, "start"),
            low=None if low is None else _read_position(low, "low"),
            high=None if high is None else _read_position(high, "high"),
        )
        if self.low is None and self.high is None:
            raise ParameterError("a walk needs a barrier to end at; give low, high or both")
        if not (self.low is None or self.high is None):
            _require_order(self.low, self.high)

    def expected_steps(self) -> sympy.Expr:
        """Return the expected number of steps, those of 0 included.

        With one barrier it is ``oo`` unless the walk drifts towards it. Where the fraction is out
        of reach or there is none, it is a formula, whose ``evalf`` gives right digits.

        >>> Walk({1: "1/2", -1: "1/2"}, 3, low=0, high=10).expected_steps()
        21
        >>> Walk({1: "1/2", -1: "1/2"}, high=1).expected_steps()
        oo
        """
        return formulas.worked_out_duration(self._track())

    def final_position(self) -> Distribution:
        """Return the distribution of the position on which the walk ends, overshoot included.

        A walk that may never end, or a symbol for the start or a barrier, raises ParameterError.

        >>> Walk({2: "1/2", -1: "1/2"}, 1, low=0, high=3).final_position()
        Distribution({0: '1/2', 3: '1/2'})
        """
        return trusted(formulas.final_positions(self._track()).items())

    def recurrence(self) -> tuple[sympy.Eq, ...]:
        """Return the recurrence for h(i), the probability from i, and then its boundary values.

        The recurrence holds strictly between the barriers. The values are those at every position
        past a barrier that one step can reach.

        >>> Walk({2: "p", -1: "1 - p"}, low=-3, high=5).recurrence()
        (Eq(h(i), p*h(i + 2) + (1 - p)*h(i - 1)), Eq(h(-3), 0), Eq(h(5), 1), Eq(h(6), 1))
        """
        return Equations(writing.recurrence(self._track(), self._quantity().names()))

    def _track(self) -> Track:
        return Track(dict(self.steps.items()), self.start, self.low, self.high)

    def _quantity(self) -> WalkSolution:
        return WalkSolution(self._track())

    def _arguments(self) -> dict[str, Any]:
        return {name: value for name, value in super()._arguments().items() if value is not None}


def _read_steps(given: Any) -> Distribution:
    try:
        steps = given if isinstance(given, Distribution) else Distribution(given)
    except ParameterError as error:
        raise ParameterError(f"in steps, {error}") from None
    if not all(type(step) is int for step in steps):
        steps = steps.map(_whole_step)
    if not any(steps):
        raise ParameterError("the only step is 0, so the walk never moves; give it another")
    return steps


def _whole_step(step: Any) -> int:
    value = read_number(step, "a step") if is_number(step) and type(step) is not bool else None
    if value is None or not value.is_Integer:
        raise ParameterError(
            f"steps must be whole numbers, and {brief(step)} is not; "
            "if they are fractions, multiply them, the start and the barriers by one number"
        )
    return int(value)


def _read_position(value: Any, name: str) -> Size:
    if type(value) is int:
        return value
    if name != "start" and is_number(value) and abs(value) == sympy.oo:
        raise ParameterError(f"{name} must be finite; for no barrier on that side, give None")
    position = read_number(value, name)
    if position.is_Integer:
        return int(position)
    if position.free_symbols and position.is_integer is not False:
        return position
    raise ParameterError(f"{name} must be a whole number or a symbol, not {brief(value)}")


def _require_order(low: Size, high: Size) -> None:
    if sympy.S(high - low).is_nonpositive:
        raise ParameterError(
            f"low is {source(low)}, which is not below high, {source(high)}; swap or change them"
        )
