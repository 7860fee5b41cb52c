"""A game's functions read into an arena."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from flint import fmpq

from exactprob.chain.finding import Finder, read_amount
from exactprob.errors import ParameterError, brief
from exactprob.kernels.arenas import Arena, Option, Options

_WAIT: Option = fmpq(0), (), ()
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
        finder, arena = Finder([self.start]), Arena(Options(), {}, [], [])
        actions: list[tuple[Any, ...]] = []
        is_minimizing = self.minimize if callable(self.minimize) else lambda state: self.minimize

        def visit(number: int, state: Any) -> int:
            names, options, following = self.options(finder, number)
            if not options:
                arena.payoffs[number] = self._payoff(state)
            actions.append(names)
            arena.options.append(options)
            arena.successors.append(following)
            arena.signs.append(
                -1 if self.minimize is not False and options and is_minimizing(state) else 1
            )
            return len(following)

        finder.visit_all(visit)
        return Found(finder.states, dict(finder.numbers), actions, arena)

    def options(
        self, finder: Finder, number: int
    ) -> tuple[tuple[Any, ...], Sequence[Option], tuple[int, ...]]:
        """Return a state's actions, what each does, and all the states that may follow."""
        state = finder.states[number]
        returned = self.choices(state)
        if returned is None:
            return (), (), ()
        if not (type(returned) is dict or isinstance(returned, Mapping)) or not returned:
            raise ParameterError(
                f"the state {brief(state)} has no action, since choices gives {brief(returned)}; "
                "return {action: {next state: chance}}, or None at an end"
            )
        following: list[int] = []
        options, paid = [], self.reward
        for action, result in returned.items():
            given = 0 if paid is None else paid(state, action)
            try:
                targets, chances = finder.moves(result)
                if finder.symbolic:
                    _rational(next(iter(finder.symbolic)), "a chance")
                reward = _whole(given) if type(given) is int else _rational(given, "the reward")
            except ParameterError as error:
                raise ParameterError(
                    f"in the action {brief(action)} of the state {brief(state)}, {error}"
                ) from None
            if targets[0] == number and not reward and set(targets) == {number}:
                options.append(_WAIT)
            else:
                options.append((reward, targets, chances))
                following += targets
        return tuple(returned), options, tuple(following)

    def _payoff(self, state: Any) -> fmpq:
        given = 0 if self.payoff is None else self.payoff(state)
        return (
            _whole(given)
            if type(given) is int
            else _rational(given, "the payoff in the state {}", state)
        )


_whole = lru_cache(maxsize=1024)(fmpq)


def _rational(given: Any, name: str, *fields: object) -> fmpq:
    amount = read_amount(given, name, *fields)
    if isinstance(amount, fmpq):
        return amount
    mend = _IN_SYMBOLS if amount.free_symbols else "use a fraction near it"
    raise ParameterError(
        f"{name.format(*map(brief, fields))} is {brief(amount)}, and only rational numbers can be "
        f"compared; {mend}"
    )
