"""The Game class."""

from collections.abc import Callable, Iterator
from typing import Any

import sympy

from exactprob.chain import showing_games
from exactprob.chain.choices import Choices
from exactprob.chain.course import Course, warn
from exactprob.chain.graph import Rules
from exactprob.chain.model import Chain, chain_of
from exactprob.chain.play import Play
from exactprob.distribution import Distribution
from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.numbers.outcomes import plain, require_function
from exactprob.numbers.reading import Number, read_count
from exactprob.quantity import Valued
from exactprob.rendering.document import Passage
from exactprob.rendering.words import Words


class Game(Passage, Valued):
    """A game with choices: one player against chance, or two opponents who take turns.

    ``choices(state)`` gives ``{action: {next state: chance}}``, or None at an end; pairs or a
    Distribution will do for the next states. The total is ``payoff(state)`` at the end, plus
    ``reward(state, action)`` for each move. Endless play gets its rewards and no payoff.

    The player wants the expected total high, or with ``minimize=True`` low. If ``minimize`` is a
    function, an opponent who wants it low chooses in the states where that is true.

    Chances and amounts are rational numbers. A symbol, a state with no action, and a total that
    has no value raise ParameterError.

    >>> def rolls(state):  # Keep a die's face, or roll again at a cost of 1.
    ...     if state != "kept":
    ...         again = {"roll": dict.fromkeys(range(1, 7), "1/6")}
    ...         return again if state == "start" else {"keep": {"kept": 1}, **again}
    >>> game = Game("start", rolls, reward=lambda face, action: face if action == "keep" else -1)
    >>> game.value(), game.best(2), game.best(3)
    (3, ('roll',), ('keep', 'roll'))
    """

    def __init__(
        self,
        start: Any,
        choices: Callable[[Any], Any],
        payoff: Callable[[Any], Number] | None = None,
        *,
        reward: Callable[[Any, Any], Number] | None = None,
        minimize: bool | Callable[[Any], object] = False,
    ) -> None:
        require_function(choices, "choices")
        if payoff is None and reward is None:
            raise ParameterError("there is nothing to play for; give a payoff, a reward or both")
        for name, function in (("payoff", payoff), ("reward", reward)):
            if function is not None:
                require_function(function, name)
        if not callable(minimize) and not isinstance(plain(minimize), bool):
            raise ParameterError(
                f"minimize must be True, False or a function of the state, not {brief(minimize)}"
            )
        if isinstance(start, Distribution):
            warn(
                "start is a Distribution, which is taken as one state; to start at random, "
                "add a first state whose one action leads to that distribution"
            )
        self._play = Play(Choices(plain(start), choices, payoff, reward, minimize))

    def _quantity(self) -> Play:
        return self._play

    def value(self) -> sympy.Expr:
        """Return the expected total under best play; ``oo`` or ``-oo`` if rewards go on for ever.

        >>> bets = {"ask": {"safe": {1: 1}, "bold": {0: "1/2", 3: "1/2"}}}
        >>> Game("ask", bets.get, lambda prize: prize).value()
        3/2
        """
        try:
            return self._play.value()
        except TooLargeError as error:
            if not self._play.is_explored():
                raise
            raise TooLargeError(f"{error}. For digits alone, try evalf() or float()") from None

    def evalf(self, digits: int = 15) -> sympy.Expr:
        """Return the value rounded to this many significant digits, all of them right.

        Where the fraction is out of reach, they come from enclosures. An infinite value stays so.

        >>> bets = {"ask": {"safe": {1: 1}, "bold": {0: "1/3", 2: "2/3"}}}
        >>> Game("ask", bets.get, lambda prize: prize).evalf(5)
        1.3333
        """
        count = read_count(digits, "digits", 1)
        return self._unless_infinite(lambda: Valued.evalf(self, count))

    def __float__(self) -> float:
        return float(self._unless_infinite(super().__float__))

    def _unless_infinite(self, rounded: Callable[[], Any]) -> Any:
        try:
            return rounded()
        except TooLargeError:
            if self._play.is_solved() and self._play.value().is_infinite:
                return self._play.value()
            raise

    def best(self, state: Any) -> tuple[Any, ...]:
        """Return every action that best play can take in a state; none at an end.

        Each keeps the value. One such as waiting may never collect it, but the first always does.
        A state that cannot be reached raises ParameterError.

        >>> Game(0, {0: {"wait": {0: 1}, "go": {1: 1}}}.get, lambda end: 5).best(0)
        ('go', 'wait')
        """
        number = self._play.number_of(state)
        return tuple(self._play.found.actions[number][place] for place in self._play.best(number))

    def action_values(self, state: Any) -> dict[Any, sympy.Expr]:
        """Return the expected total of each action in a state, if best play follows it.

        >>> bets = {"ask": {"safe": {1: 1}, "bold": {0: "1/2", 3: "1/2"}}}
        >>> Game("ask", bets.get, lambda prize: prize).action_values("ask")
        {'safe': 1, 'bold': 3/2}
        """
        number = self._play.number_of(state)
        return dict(zip(self._play.found.actions[number], self._play.totals(number), strict=True))

    def chain(self) -> Chain:
        """Return the game as one best strategy plays it, taking ``best(state)[0]`` in each state.

        >>> bets = {"ask": {"safe": {1: 1}, "bold": {0: "1/2", 3: "1/2"}}}
        >>> Game("ask", bets.get, lambda prize: prize).chain().outcome()
        Distribution({0: '1/2', 3: '1/2'})
        """
        rules = Rules(self._play.step, warns=False)
        return chain_of(Course(rules, {self._play.choices.start: sympy.S.One}))

    def __repr__(self) -> str:
        start, choices = self._play.choices.start, self._play.choices.choices
        return f"Game({brief(start)}, {getattr(choices, '__name__', 'choices')})"

    def _question(self) -> str:
        return Words(
            showing_games.opening(self._play.choices), " What is the game worth under best play?"
        )

    def _parts(self) -> Iterator[object]:
        return showing_games.parts(self._play)
