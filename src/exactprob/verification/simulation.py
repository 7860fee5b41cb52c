"""Whether a Monte Carlo count fits an exact chance."""

from dataclasses import dataclass
from typing import Any

from flint import arb

from exactprob.errors import ParameterError, brief
from exactprob.kernels import binomial
from exactprob.kernels.points import guard_bits
from exactprob.numbers.balls import Real, ball_of, precision
from exactprob.numbers.evaluation import real_of
from exactprob.numbers.reading import Number, read_chance, read_count
from exactprob.numbers.rounding import round_to_double
from exactprob.problem import Problem
from exactprob.quantity import quantity_of
from exactprob.rendering.document import Block
from exactprob.rendering.escaping import prose

_BITS = 56
_BEYOND_DOUBLES_BITS = 1200


@dataclass(frozen=True, repr=False)
class SimulationReport(Block):
    """What :func:`verify_simulation` found. Its truth value is ``passed``."""

    passed: bool
    """Whether ``p_value`` is at least ``alpha``."""

    p_value: float
    """The chance of a count that is no likelier than the one seen."""

    interval: tuple[float, float]
    """The Clopper-Pearson interval for the simulated chance, at confidence 1 - ``alpha``."""

    _summary: str

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self._summary

    def _latex_block(self) -> str:
        return "\n\n".join(map(prose, self._summary.splitlines()))


def verify_simulation(
    wins: int, trials: int, reference: Problem | Number, *, alpha: Number = 0.001
) -> SimulationReport:
    """Test a count of wins against a problem or a chance, by the two-sided exact binomial test.

    A right simulation fails with a chance of at most ``alpha``.

    >>> from exactprob import LonelyCards
    >>> result = verify_simulation(1639, 100_000, LonelyCards())
    >>> result.passed, round(result.p_value, 3)
    (True, 0.689)
    """
    wins, trials = read_count(wins, "wins"), read_count(trials, "trials", 1)
    if wins > trials:
        raise ParameterError(
            f"wins is {brief(wins)}, more than the {brief(trials)} trials; are they swapped?"
        )
    level = round_to_double(_real(alpha, "alpha"))
    if not 1e-300 <= level < 1:
        raise ParameterError(f"alpha must be from 1e-300 to less than 1, not {brief(alpha)}")
    chance = _real(reference, "reference")
    p_value, (low, high) = _p_value(wins, trials, chance), clopper_pearson(wins, trials, level)
    passed = p_value >= level
    summary = (
        f"{'PASSED' if passed else 'FAILED'}: {wins:,} wins in {trials:,} trials "
        f"{'fit' if passed else 'do not fit'} the chance {round_to_double(chance):.6g}\n"
        f"p-value {p_value:.3g} against alpha {level:g}; interval {low:.6g} to {high:.6g}"
    )
    return SimulationReport(passed, p_value, (low, high), summary)


def _real(value: Any, name: str) -> Real:
    if isinstance(value, Problem):
        return quantity_of(value).real()
    if isinstance(value, type) and issubclass(value, Problem):
        raise ParameterError(
            f"{name} must be a problem, not its class: write {value.__name__}(...)"
        )
    chance = read_chance(value, name)
    if chance.free_symbols:
        raise ParameterError(f"{name} must be a number, not the symbolic {brief(value)}")
    return real_of(chance)


def _p_value(wins: int, trials: int, chance: Real) -> float:
    ratio, bits = chance.cheaply(), _BITS + guard_bits(trials)
    with precision(2 * bits):
        if ratio is not None:
            p, q = ball_of(ratio), ball_of((ratio[1] - ratio[0], ratio[1]))
        else:
            p, q = _with_complement(chance, bits)
    if not (p > 0 and q > 0):
        return float(wins == (trials if p > q else 0))
    with precision(bits):
        return min(1.0, float(binomial.two_sided(wins, trials, p, q)))


def _with_complement(chance: Real, bits: int) -> tuple[arb, arb]:
    """Return p and 1 - p. One that stays unclear is so small that no float can tell it from 0."""
    working = 2 * bits
    while True:
        with precision(working):
            p = chance.ball()
            q = 1 - p
        if (
            min(p.rel_accuracy_bits(), q.rel_accuracy_bits()) >= bits
            or working > _BEYOND_DOUBLES_BITS + 2 * bits
        ):
            return p, q
        working *= 4


def clopper_pearson(wins: int, trials: int, alpha: float) -> tuple[float, float]:
    with precision(_BITS + guard_bits(trials)):
        low, high = 0.0, 1.0
        if wins > 0:
            low = float(1 / (1 + (-binomial.lower_log_odds(wins, trials, alpha / 2)).exp()))
        if wins < trials:
            high = float(1 / (1 + binomial.lower_log_odds(trials - wins, trials, alpha / 2).exp()))
    return low, high
