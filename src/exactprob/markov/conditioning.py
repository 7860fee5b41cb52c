"""A chain on the condition that it ends well: Doob's h-transform."""

from collections.abc import Callable, Mapping
from typing import Any

import sympy

from exactprob.errors import ParameterError, brief
from exactprob.markov.paths import Algebra, Paths
from exactprob.markov.rules import Rules
from exactprob.markov.states import key_of
from exactprob.markov.sums import winning
from exactprob.markov.watch import Watch


class Weighed(dict[Any, sympy.Expr]):
    """The chances of the starts on a condition."""

    prior: Mapping[Any, sympy.Expr]
    """Their chances without it."""


class Conditioned:
    """The step function of such a chain.

    With h the chance to end so, Bayes' rule gives a move from s to t its chance times h(t) / h(s).
    """

    def __init__(self, rules: Rules, predicate: Callable[[Any], object]) -> None:
        self.rules, self._predicate, self.watch = rules, predicate, Watch(predicate)
        self._verdicts: dict[object, bool] = {}
        self._last: tuple[Paths, Algebra, dict[int, Any]] | None = None

    def predicate(self, end: Any) -> bool:
        return self._verdicts[key_of(end)]

    def _chances(self, paths: Paths) -> tuple[Paths, Algebra, dict[int, Any]]:
        ends = {key_of(end): end for end in map(paths.model.states.__getitem__, paths.absorbing)}
        if new := [key for key in ends if key not in self._verdicts]:
            verdicts = self.watch.run(lambda: [bool(self._predicate(ends[key])) for key in new])
            self._verdicts.update(zip(new, verdicts, strict=True))
        algebra = paths.algebra()
        values = paths.sums(winning(paths, self.predicate).question(algebra), paths.members)
        found = self._last = paths, algebra, {i: values[i] for i in paths.members}
        return found

    def start(self, paths: Paths) -> Weighed:
        """Return the chances of a plain chain's starts, on the condition."""
        _, algebra, values = self._chances(paths)
        if not (whole := paths.mixed(algebra, values)):
            raise ParameterError("the game cannot end in such a state; widen the condition")
        shares = {i: algebra.lift(x) * values[i] / whole for i, x in paths.start.items()}
        states = paths.model.states
        start = Weighed({states[i]: paths.expression(algebra, x) for i, x in shares.items() if x})
        start.prior = paths.given_start
        return start

    def __call__(self, state: Any) -> Any:
        last = self._last
        if last is None or last[0].model.numbers.get(key_of(state)) not in last[2]:
            last = self._chances(Paths(self.rules, {state: sympy.S.One}, is_shared=True))
        paths, algebra, values = last
        model, number = paths.model, paths.model.numbers[key_of(state)]
        if not values[number]:
            raise ParameterError(
                f"the game cannot end as given from the state {brief(state)}; start elsewhere"
            )
        return [
            (
                model.states[other],
                paths.expression(algebra, chance * values[other] / values[number]),
            )
            for other, chance in zip(model.targets[number], algebra.weights[number], strict=True)
        ] or None
