"""The cells in which samples are counted, and those of a finite distribution."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import sympy

from exactprob.distribution import Distribution, chances_of
from exactprob.errors import ParameterError, brief
from exactprob.numbers.balls import Real
from exactprob.numbers.evaluation import real_of
from exactprob.numbers.outcomes import as_number, plain
from exactprob.numbers.rounding import round_to_double
from exactprob.rendering.text import label
from exactprob.verification.sampling.tally import Tally


class ImpossibleError(Exception):
    """Its arguments are a sample that cannot occur, and how often it came."""


class Finding(NamedTuple):
    """One test of one set of outcomes."""

    p_value: float
    name: str
    seen: int
    chance: float
    places: range
    """The cells in which the outcomes lie."""


class Cells(ABC):
    """Sets of outcomes, in a row, that hold every outcome once.

    They may depend on the reference and on the number of samples, but never on the samples.
    """

    counts: Sequence[int]
    chances: Sequence[float]

    @abstractmethod
    def chance(self, places: range) -> Real: ...

    @abstractmethod
    def name(self, places: range) -> str: ...

    def further_tests(self) -> list[Finding]:
        """Test what the counts of the cells do not show. The number of tests is fixed."""
        return []


class Outcomes(Cells):
    """A cell for each outcome of a distribution."""

    def __init__(self, reference: Distribution, tally: Tally) -> None:
        self._chances = chances_of(reference)
        if self._chances.has_symbols():
            raise ParameterError("reference has symbolic chances; put numbers in with .subs(...)")
        self.chances = self._chances.doubles()
        self.counts = [0] * len(reference)
        places = {outcome: place for place, outcome in enumerate(reference)}
        spellings = None
        for sample, count in tally.pairs():
            try:
                outcome = plain(sample)
            except ParameterError:  # NaN
                raise ImpossibleError(sample, count) from None
            if outcome not in places:
                spellings = spellings or _other_spellings(reference, tally)
                outcome = _meant(outcome, count, spellings)
            self.counts[places[outcome]] += count

    def chance(self, places: range) -> Real:
        return real_of(self._chances.among(places))

    def name(self, places: range) -> str:
        first, last = (label(self._chances.outcomes[places[end]]) for end in (0, -1))
        return first if len(places) == 1 else f"{first} to {last}"


def _other_spellings(reference: Distribution, tally: Tally) -> dict[Any, list[Any]]:
    """Return {another way to write outcomes: those outcomes}, such as 0.1 for 1/10."""
    width = tally.values.dtype.type if tally.is_array and tally.values.dtype.kind == "f" else float
    spellings: dict[Any, list[Any]] = {}
    for outcome in reference:
        for spelling in set(_spelled(outcome, width)):
            spellings.setdefault(spelling, []).append(outcome)
    return spellings


def _spelled(outcome: Any, width: Any) -> Iterator[Any]:
    if type(outcome) is tuple:
        parts = ([*_spelled(part, width), part, part][:2] for part in outcome)
        yield from zip(*parts, strict=True)
    elif isinstance(outcome, float) and math.isfinite(outcome):
        yield float(width(outcome))
        yield Fraction(repr(outcome))
    elif isinstance(outcome, Fraction) or (isinstance(outcome, sympy.Expr) and outcome.is_number):
        yield float(width(round_to_double(real_of(as_number(outcome, "a sample")))))


def _meant(sample: Any, count: int, spellings: dict[Any, list[Any]]) -> Any:
    if sample not in spellings:
        raise ImpossibleError(sample, count)
    first, *others = spellings[sample]
    if others:
        raise ParameterError(
            f"the sample {brief(sample)} may be {brief(first)} or {brief(others[0])} rounded; "
            "give exact samples"
        )
    return first
