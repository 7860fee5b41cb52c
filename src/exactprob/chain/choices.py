"""A game's functions read into an arena."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from flint import fmpq

from exactprob.chain.finding import Finder, read_amount
from exactprob.errors import ParameterError, brief
from exactprob.kernels.arenas import Arena, Option

_NOTHING = fmpq(0)
_WAIT: Option = _NOTHING, (), ()
_IN_SYMBOLS = "to study one strategy in symbols, write it as a Chain"


class Found(NamedTuple):
    """A game's states, which are numbered from 0, the start."""

    states: list[Any]
    numbers: dict[Any, int]
    actions: list[tuple[Any, ...]]
    arena: Arena


@dataclass(frozen=True)
class Choices:
    start: Any
    choices: Callable[[Any], Any]
    payoff: Callable[[Any], Any] | None
    reward: Callable[[Any, Any], Any] | None
    minimize: bool | Callable[[Any], object]

    def explore(self) -> Found:
        finder, arena = Finder([self.start]), Arena([], {}, [], [])
        actions: list[tuple[Any, ...]] = []

        def successors(number: int) -> Sequence[int]:
            # States are met in the order of their numbers.
            state = finder.states[number]
            names, options = self.options(finder, number)
            following = tuple([other for option in options for other in option[1]])
            if not options:
                arena.payoffs[number] = self._payoff(state)
            actions.append(names)
            arena.options.append(options)
            arena.successors.append(following)
            arena.signs.append(-1 if options and self.is_minimizing(state) else 1)
            return following

        finder.search([0], successors, "")
        return Found(finder.states, dict(finder.numbers), actions, arena)

    def is_minimizing(self, state: Any) -> bool:
        return bool(self.minimize(state) if callable(self.minimize) else self.minimize)

    def options(self, finder: Finder, number: int) -> tuple[tuple[Any, ...], tuple[Option, ...]]:
        """Return a state's actions, and what each does."""
        state = finder.states[number]
        returned = self.choices(state)
        if returned is None:
            return (), ()
        if not (type(returned) is dict or isinstance(returned, Mapping)) or not returned:
            raise ParameterError(
                f"the state {brief(state)} has no action, since choices gives {brief(returned)}; "
                "return {action: {next state: chance}}, or None at an end"
            )
        options = []
        for action, result in returned.items():
            given = 0 if self.reward is None else self.reward(state, action)
            try:
                targets, chances = finder.moves(result)
                if finder.symbolic:
                    _require_rational(next(iter(finder.symbolic)), "a chance")
                reward = (
                    _NOTHING
                    if type(given) is int and not given
                    else read_amount(given, "the reward")
                )
                _require_rational(reward, "the reward")
            except ParameterError as error:
                raise ParameterError(
                    f"in the action {brief(action)} of the state {brief(state)}, {error}"
                ) from None
            is_wait = targets[0] == number and not reward and set(targets) == {number}
            options.append(_WAIT if is_wait else (reward, targets, chances))
        return tuple(returned), tuple(options)

    def _payoff(self, state: Any) -> fmpq:
        given = 0 if self.payoff is None else self.payoff(state)
        amount = read_amount(given, "the payoff in the state {}", state)
        if type(amount) is not fmpq:
            _require_rational(amount, f"the payoff in the state {brief(state)}")
        return amount


def _require_rational(amount: Any, name: str) -> None:
    if type(amount) is not fmpq:
        mend = _IN_SYMBOLS if amount.free_symbols else "use a fraction near it"
        raise ParameterError(
            f"{name} is {brief(amount)}, and only rational numbers can be compared; {mend}"
        )
