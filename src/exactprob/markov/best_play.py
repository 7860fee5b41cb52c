"""The values and best actions of an explored game, each by the method that suits its size."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import sympy
from flint import arb

from exactprob import limits
from exactprob.arith.real import precision, working_bits
from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.markov import enclosures, policy_iteration
from exactprob.markov.elimination import dot
from exactprob.markov.enclosures import NeedsExactError
from exactprob.markov.model import Model
from exactprob.markov.policy_iteration import Values
from exactprob.progress import load
from exactprob.symbolic.formula import from_fmpq

if TYPE_CHECKING:
    from exactprob.markov.floating.arrays import Arrays
    from exactprob.markov.floating.howard import Suggestion

    Floats: TypeAlias = tuple[Arrays, Suggestion]

# Past this many states the best action is looked for in balls first, where the game has cycles.
_MOST_STATES_AT_ONCE = 5000
_DECIDING_BITS = 96
_MOST_REFINED_BITS = 600  # Each round of floats gives some 40, and balls give all at once.
_EXACT_SECONDS_PER_STATE = 1e-4  # To try, before balls are tried where floats have failed.


class BestPlay:
    """States go by their numbers, and actions by their places in their states."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._enclosed: tuple[int, Callable[[int], arb]] = 0, arb
        self._solved: tuple[Values, Values] | None = None

    def is_solved(self) -> bool:
        return self._solved is not None

    def value(self, state: int) -> sympy.Expr:
        """Return the exact value; ParameterError if there is none."""
        low, high = self._bounds
        value = _value(low, state)
        if low is high or value == _value(high, state):
            return value
        causes = low.doubts | high.doubts
        at_fault = (i for i in self.model.nearest_first([state]) if i in causes)
        culprit = next(i for i in at_fault if _value(low, i) != _value(high, i))
        raise ParameterError(
            f"the state {brief(self.model.states[culprit])} has no value, since {causes[culprit]}; "
            "make the game end, as with a chance to stop on each move"
        )

    def totals(self, state: int) -> list[sympy.Expr]:
        """Return what each action is worth if best play follows it, or nan if that has no value."""
        lows = self._totals(state, -1)
        highs = lows if self._bounds[0] is self._bounds[1] else self._totals(state, 1)
        return [x if x == high else sympy.nan for x, high in zip(lows, highs, strict=True)]

    def best(self, state: int) -> list[int]:
        """Return the actions that keep the value, with one that collects it first.

        Where the state has no value, they keep what the chooser can be sure of.
        """
        model, actions = self.model, self.model.actions(state)
        if len(actions) < 2:
            return list(range(len(model.labels[state])))
        waits = [place for place, action in enumerate(actions) if not model.targets[action]]
        if (plainly_best := self._plainly_best(state)) is not None:
            return [plainly_best, *(place for place in waits if place != plainly_best)]
        lean = -model.signs[state]
        values = self._bounds[lean > 0]
        if values.is_best is None:
            value = _value(values, state)
            is_best = [total == value for total in self._totals(state, lean)]
        else:
            is_best = values.is_best[actions.start : actions.stop]
        tied = [place for place in range(len(actions)) if is_best[place] or place in waits]
        return sorted(tied, key=lambda place: (place != values.forced.get(state), place in waits))

    def require_a_value(self, state: int) -> None:
        if self.is_solved() and self._bounds[0] is not self._bounds[1]:
            self.value(state)

    def ball(self, state: int) -> arb:
        """Return an enclosure at the working precision. It is narrowest at the start."""
        bits, ball_of = self._enclosed
        if bits < working_bits():
            ball_of = self._balls()
            self._enclosed = working_bits(), ball_of
        return ball_of(state)

    @cached_property
    def _arrays(self) -> "Arrays | None":
        return in_arrays(self.model)

    @cached_property
    def _floats(self) -> "Floats | None":
        return in_floats(self._arrays)

    @property  # Up to Python 3.11, cached_property would take a lock inside that of the precision.
    def _bounds(self) -> tuple[Values, Values]:
        """The least and the most that the states are worth. They are one object if they agree."""
        bounds = self._solved = self._solved or self._solve()
        return bounds

    def _solve(self) -> tuple[Values, Values]:
        start = None
        if self._floats is not None:
            from exactprob.markov.floating import certificate, howard

            arrays, suggestion = self._floats
            if (values := certificate.confirm(self.model, arrays, suggestion)) is not None:
                return values, values
            start = howard.discounted(arrays, suggestion.policy).tolist()
        high = policy_iteration.solve(self.model, 1, start)
        return policy_iteration.solve(self.model, -1, start) if high.doubts else high, high

    def _balls(self) -> Callable[[int], arb]:
        if self._floats is None:
            return enclosures.enclose(self.model).__getitem__
        if (ball_of := refined(*self._floats, [0])) is not None:
            return ball_of
        if not self._enclosed[0]:
            with suppress(TooLargeError):
                seconds = _EXACT_SECONDS_PER_STATE * len(self.model.states)
                limits.within(seconds, lambda: self._bounds)
        if self.is_solved():
            raise NeedsExactError
        return enclosures.enclose(self.model, self._floats[1].policy.clip(0).tolist()).__getitem__

    def _totals(self, state: int, lean: int) -> list[sympy.Expr]:
        model, values, totals = self.model, self._bounds[lean > 0], []
        for action in model.actions(state):
            targets = model.targets[action] or (state,)
            if signs := {values.infinite[other] for other in targets if other in values.infinite}:
                totals.append((lean if lean in signs else -lean) * sympy.oo)
            else:
                later = map(values.finite.__getitem__, targets)
                total = dot(model.chances[action] or [1], later, model.rewards[action])
                totals.append(from_fmpq(total))
        return totals

    def _plainly_best(self, state: int) -> int | None:
        """Return the one best action of a large game, if enclosures show it."""
        model = self.model
        if len(model.states) <= _MOST_STATES_AT_ONCE or self.is_solved() or self._arrays is None:
            return None
        with suppress(NeedsExactError), precision(self._enclosed[0] or _DECIDING_BITS):
            totals = [
                model.signs[state]
                * dot(model.chances[a], map(self.ball, model.targets[a]), arb(model.rewards[a]))
                for a in model.actions(state)
            ]
            for place, total in enumerate(totals):
                if sum(total > other for other in totals) == len(totals) - 1:
                    return place
        return None


def _value(values: Values, state: int) -> sympy.Expr:
    sign = values.infinite.get(state)
    return sign * sympy.oo if sign else from_fmpq(values.finite[state])


def in_arrays(model: Model) -> "Arrays | None":
    """Return the arrays of a model, if it has so many states in cycles that they pay."""
    if not model.may_have_many_cycles():
        return None
    load("exactprob.markov.floating.howard")
    from exactprob.markov.floating.arrays import Arrays

    with suppress(OverflowError):
        return arrays if (arrays := Arrays(model)).has_cycles() else None
    return None


def in_floats(arrays: "Arrays | None") -> "Floats | None":
    if arrays is None:
        return None
    from exactprob.markov.floating import howard

    return arrays, howard.suggest(arrays)


def refined(
    arrays: "Arrays", suggestion: "Suggestion", wanted: Sequence[int]
) -> Callable[[int], arb] | None:
    """Return the function from a state to its ball, if floats are fine enough to find it."""
    from exactprob.markov.floating import refinement

    is_in_reach = working_bits() <= _MOST_REFINED_BITS
    balls = refinement.enclose(arrays, suggestion, wanted) if is_in_reach else None
    return None if balls is None else balls.of
