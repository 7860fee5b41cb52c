"""The Chain class."""

from collections.abc import Callable, Iterable
from typing import Any

import sympy

from exactprob import limits
from exactprob.chain import answers, matrices, showing
from exactprob.chain.course import Conditioned, Course, read_start, warn
from exactprob.chain.graph import Rules
from exactprob.chain.problem import ChainProblem
from exactprob.distribution import Distribution
from exactprob.errors import ParameterError
from exactprob.limits.units import ENTRY_BYTES, NUMBER, STEP
from exactprob.numbers.outcomes import plain, require_function
from exactprob.numbers.reading import Number, read_count, read_number
from exactprob.problem import Problem
from exactprob.rendering.document import Passage


class Chain(Passage):
    """A game that moves from ``start`` by ``step(state)``, until that returns None.

    A state is any hashable value. Otherwise ``step`` returns ``{next state: chance}``, pairs or a
    Distribution, with chances that are rational numbers or rational functions of symbols. It is
    called when a question needs it, and its results are kept. An answer in symbols holds for all
    values at which no move's chance becomes 0.

    Chances that do not add up to 1 raise ParameterError, and too many states TooLargeError.

    >>> def lead(score):
    ...     return None if abs(score) == 2 else {score + 1: "p", score - 1: "1 - p"}
    >>> Chain(0, lead).probability(lambda score: score == 2)
    p**2/(2*p**2 - 2*p + 1)
    """

    def __init__(self, start: Any, step: Callable[[Any], Any]) -> None:
        require_function(step, "step")
        if isinstance(start, Distribution):
            warn(
                "start is a Distribution, which is taken as one state; to start at random, "
                "use Chain(state, step).starting_at(distribution)"
            )
        self._course = Course(Rules(step), {plain(start): sympy.S.One})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._course = state.get("_course") or Course(
            Rules(state["_step"]), {state["_start"]: sympy.S.One}
        )

    @classmethod
    def from_matrix(
        cls,
        matrix: Any,
        start: Any,
        *,
        states: Iterable[Any] | None = None,
        normalize: bool = False,
    ) -> "Chain":
        """Make a chain from a square matrix, whose row i holds the chances of the moves from i.

        It may be nested lists, a NumPy or SymPy matrix, or a pandas DataFrame. The states are
        ``states``, the DataFrame's labels, or else 0, 1, .... A row that stays put is an end.
        ``start`` is a state or a Distribution over states.

        A row that does not add up to 1 raises ParameterError. ``normalize=True`` is for computed
        doubles: it takes their exact binary values, and divides each row by its sum if that is
        within 0.25% of 1.

        >>> weather = Chain.from_matrix([[0.9, 0.1], [0.5, 0.5]], "dry", states=["dry", "wet"])
        >>> weather.after(2)["wet"]
        7/50
        """
        rules = matrices.rules_of(matrix, states, normalize)
        return chain_of(Course(rules, read_start(start, rules)))

    @property
    def states(self) -> tuple[Any, ...]:
        """The states that can be reached: nearest first, or in the order of the given matrix.

        >>> Chain(0, lambda n: {n + 1: "1/2", n + 2: "1/2"} if n < 2 else None).states
        (0, 1, 2, 3)
        """
        return self._course.states()

    def matrix(self) -> sympy.Matrix:
        """Return the transition matrix, in the order of :attr:`states`. An end stays put.

        >>> Chain("try", {"try": {"try": "1 - p", "done": "p"}}.get).matrix().tolist()
        [[1 - p, p], [0, 1]]
        """
        graph, states = self._course.reach.graph, self.states
        cells, moves = len(states) ** 2, sum(map(len, graph.targets))
        limits.require(
            limits.Cost(cells * STEP + moves * 10 * NUMBER, cells * ENTRY_BYTES), "the matrix"
        )
        place = {state: position for position, state in enumerate(states)}
        entries = {
            (row, place[other]): chance
            for state, row in place.items()
            for other, chance in (
                showing.moves_from(graph, graph.numbers[state]) or {state: 1}
            ).items()
        }
        return sympy.Matrix(sympy.SparseMatrix(len(states), len(states), entries))

    def starting_at(self, start: Any) -> "Chain":
        """Return this chain with another start: a state, or a Distribution over states.

        Such chains share their work, so one question from every state costs about one solve.

        >>> ruin = Chain(1, lambda n: {n + 1: "1/2", n - 1: "1/2"} if 0 < n < 4 else None)
        >>> [ruin.starting_at(n).expected_steps() for n in range(5)]
        [0, 3, 4, 3, 0]
        """
        rules = self._course.rules
        return chain_of(Course(rules, read_start(start, rules), is_shared=True))

    def given(self, predicate: Callable[[Any], object]) -> "Chain":
        """Return the chain on the condition that it ends, in a state where ``predicate`` is true.

        If that cannot happen, it raises ParameterError.

        >>> rolls = {"roll": {"six": "1/6", "roll": "2/6", "odd": "3/6"}}
        >>> Chain("roll", rolls.get).given(lambda end: end == "six").expected_steps()
        3/2
        """
        require_function(predicate, "predicate")
        self._course.to_its_end()
        return chain_of(Conditioned(self._course.rules, predicate).course(self._course))

    def probability(self, predicate: Callable[[Any], object]) -> sympy.Expr:
        """Return the chance that the game ends, in a state for which ``predicate`` is true.

        >>> Chain(0, lambda n: {n + 1: "1/2", -1: "1/2"} if 0 <= n < 3 else None).probability(
        ...     lambda n: n == 3
        ... )
        1/8
        """
        require_function(predicate, "predicate")
        reach = self._course.to_its_end()
        ends = answers.winning_ends(reach, predicate)
        return answers.expression(reach, answers.ending_in(reach.algebra(), ends))

    def problem(self, predicate: Callable[[Any], object]) -> Problem:
        """Return :meth:`probability` as a :class:`Problem`, with digits, derivation and simulation.

        Its digits come from enclosures where the fraction is out of reach.

        >>> ruin = Chain(1, lambda n: {n + 1: "3/5", n - 1: "2/5"} if 0 < n < 4 else None)
        >>> ruin.problem(lambda n: n == 4).evalf(5)
        0.41538
        """
        require_function(predicate, "predicate")
        return ChainProblem(self._course, predicate)

    def ever(self, predicate: Callable[[Any], object]) -> sympy.Expr:
        """Return the chance to be in such a state at some time, the start included.

        States past those are not looked for, so the chain may be endless beyond them.

        >>> hops = Chain(0, lambda n: {n + 1: "1/2", n + 2: "1/2"} if n < 9 else None)
        >>> hops.ever(lambda n: n == 2)
        3/4
        """
        require_function(predicate, "predicate")
        return answers.ever(self._course.explore(halts=predicate), predicate)

    def outcome(self) -> Distribution:
        """Return the distribution of the state in which the game ends.

        If it may never end, that raises ParameterError.

        >>> Chain(0, lambda n: {n + 1: "1/2", n + 2: "1/2"} if n < 2 else None).outcome()
        Distribution({2: '3/4', 3: '1/4'})
        """
        reach = self._course.reach
        if reach.traps:
            raise ParameterError(
                f"the game may never end: it cannot from the state {reach.a_trap()}; "
                "return None to end it there, or use probability() or long_run()"
            )
        return answers.long_run(reach)

    def long_run(self) -> Distribution:
        """Return the expected share of time in each state, in the long run. An end stays put.

        That is the limit of the mean of ``after(1)``, ..., ``after(n)``, which a periodic chain has
        too. Where the game can settle in several ways, each is weighed by its chance.

        >>> Chain.from_matrix([[0.9, 0.1], [0.5, 0.5]], 0).long_run()
        Distribution({0: '5/6', 1: '1/6'})
        """
        return answers.long_run(self._course.reach)

    def after(self, steps: int) -> Distribution:
        """Return the distribution of the state after so many steps. An ended game stays put.

        >>> Chain(0, lambda n: {n + 1: "1/2", n - 1: "1/2"}).after(2)
        Distribution({-2: '1/4', 0: '1/2', 2: '1/4'})
        """
        count = read_count(steps, "steps")
        return answers.after(self._course.explore(depth=count), count)

    def expected_steps(self) -> sympy.Expr:
        """Return the expected number of steps, which is infinite if the game may never end.

        >>> Chain("try", {"try": {"try": "1 - p", "done": "p"}}.get).expected_steps()
        1/p
        """
        reach = self._course.to_its_end()
        return answers.expected_total(reach, answers.each_step(reach))

    def steps_variance(self) -> sympy.Expr:
        """Return the variance of the number of steps; infinite if the game may never end.

        >>> Chain("try", {"try": {"try": "5/6", "done": "1/6"}}.get).steps_variance()
        30
        """
        return answers.steps_variance(self._course.to_its_end())

    def steps_pgf(self, z: Number) -> sympy.Expr:
        """Return the sum of z**n times the chance that the game ends after exactly n steps.

        A number at which that is not known to converge raises ParameterError.

        >>> Chain("try", {"try": {"try": "1/2", "done": "1/2"}}.get).steps_pgf("z")
        z/(2 - z)
        """
        base, reach = read_number(z, "z"), self._course.to_its_end()
        return answers.total_pgf(reach, answers.each_step(reach), base)

    def expected_total(self, reward: Callable[[Any], Number]) -> sympy.Expr:
        """Return the expected sum of ``reward(state)``, earned on each step from that state.

        Rewards that go on for ever give ``oo`` or ``-oo``, or ParameterError if they cancel.

        >>> Chain(3, lambda n: {n - 1: 1} if n else None).expected_total(lambda n: n * n)
        14
        """
        require_function(reward, "reward")
        reach = self._course.to_its_end()
        return answers.expected_total(reach, answers.rewards_of(reach, reward))

    def total_pgf(self, reward: Callable[[Any], Number], z: Number) -> sympy.Expr:
        """Return the sum of z**t times the chance that the rewards add up to t.

        ``reward(state)`` is a whole number, earned on each step from that state. Play whose total
        grows for ever adds nothing. A number z is treated as in :meth:`steps_pgf`.

        >>> flips = {"flip": {"heads": "1/2", "stop": "1/2"}, "heads": {"flip": 1}}
        >>> Chain("flip", flips.get).total_pgf(lambda state: 3 * (state == "heads"), "z")
        1/(2 - z**3)
        """
        require_function(reward, "reward")
        base, reach = read_number(z, "z"), self._course.to_its_end()
        return answers.total_pgf(reach, answers.rewards_of(reach, reward), base)

    def __repr__(self) -> str:
        return showing.call(self._course)

    def _question(self) -> "Chain":
        return self

    def _parts(self) -> Iterable[object]:
        return showing.chain_parts(self._course)


def chain_of(course: Course) -> Chain:
    chain = Chain.__new__(Chain)
    chain.__setstate__({"_course": course})
    return chain


def course_of(chain: Chain) -> Course:
    return chain._course  # noqa: SLF001
