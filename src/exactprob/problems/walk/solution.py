"""A walk solved, written and played."""

import math
import random
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import sympy
from flint import arb

from exactprob import limits
from exactprob.derivation import Step
from exactprob.errors import ParameterError
from exactprob.limits.units import STEP
from exactprob.numbers.evaluation import enclose, exact_value, real_of
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Size
from exactprob.numbers.rounding import round_to_double
from exactprob.problem import Solution, Trial
from exactprob.problems.fermat.race import tickets
from exactprob.problems.walk import asymptotics, derivation, endings, formulas, writing
from exactprob.problems.walk.functions import WalkChance
from exactprob.problems.walk.track import Track
from exactprob.rendering.text import source
from exactprob.symbolic.names import Names


@dataclass
class WalkSolution(Solution):
    track: Track

    def sizes(self) -> tuple[Size, ...]:
        return self.track.sizes()

    def expressions(self) -> tuple[Size, ...]:
        return *self.sizes(), *self.track.steps.values()

    def evident(self) -> Ratio | None:
        value = self.track.evident()
        return None if value is None else (value, 1)

    def solve(self, method: str | None) -> Ratio | None:
        track = self.track
        if method is None and track.has_unit_moves() and track.has_rational_chances():
            return exact_value(self.formula())
        return endings.exact_chance(track, method)

    def expression(self, method: str | None) -> sympy.Expr:
        return formulas.worked_out_chance(self.track)

    def ratio(self) -> Ratio | None:
        return self.evident() or self.solve(None)  # Digits need not wait for an irrational formula.

    def enclose(self) -> arb:
        track = self.track
        return enclose(self.formula() if track.has_unit_moves() else WalkChance.of(track))

    def form(self, form: str | None, names: Names) -> sympy.Expr:
        return formulas.chance(self.track)

    def statement(self) -> str:
        return writing.statement(self.track)

    def steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        return derivation.steps(self.track, answer, names)

    def asymptotic(self, size: sympy.Symbol, order: int) -> sympy.Expr | None:
        return asymptotics.expansion(self.track, size, order)

    def trial(self, generator: random.Random) -> Trial:
        track = self.track
        formulas.require_an_end(track, "simulate")
        if track.is_over_at_once():
            return Trial(track.is_won_at_once, limits.Cost(STEP))
        duration = formulas.duration(track)
        if duration is sympy.oo:
            raise ParameterError(
                "simulate cannot play a fair walk with one barrier, whose expected number of steps "
                "is infinite; give it both low and high"
            )
        moves, shares = list(track.moves), list(map(tickets, track.moves.values()))
        scale = math.lcm(*(lots for _, lots in shares))
        *bounds, lots = accumulate(won * (scale // lots) for won, lots in shares)
        low = -math.inf if track.below is None else -track.below
        high = math.inf if track.above is None else track.above

        def play() -> bool:
            position = 0
            while low < position < high:
                position += moves[bisect_right(bounds, generator.randrange(lots))]
            return position > 0

        played = round_to_double(real_of(duration * track.moment(0)))  # Steps of 0 are left out.
        return Trial(play, limits.Cost(6 * STEP * limits.capped(played)))

    def is_win(self, outcome: Any) -> bool:
        return self.track.high is not None and bool(outcome >= self.track.high)

    def win_and_loss(self) -> tuple[str, str]:
        low, high = self.track.low, self.track.high
        won = "never ends" if high is None else f"{source(high)} or above"
        return won, "never ends" if low is None else f"{source(low)} or below"
