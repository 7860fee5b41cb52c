"""The chance that a chain is absorbed in a winning state, as a Problem with its derivation."""

import math
import random
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, islice
from typing import TYPE_CHECKING, Any

import sympy
from flint import arb, fmpq

from exactprob import limits
from exactprob.arith.outcomes import in_order
from exactprob.arith.parse import Size
from exactprob.arith.real import Real
from exactprob.arith.rounding import round_to_bits
from exactprob.derivation import Step, step
from exactprob.display.words import Words, counted, series, words
from exactprob.errors import TooLargeError, brief
from exactprob.limits import STEP, Cost, capped
from exactprob.markov import questions
from exactprob.markov.display import Unknown, first_moves, moves_of, name_of, with_chances
from exactprob.markov.explore import expression_of
from exactprob.markov.linear import distinct
from exactprob.markov.model import Model
from exactprob.markov.paths import Paths
from exactprob.markov.states import key_of
from exactprob.markov.sums import Sum
from exactprob.markov.watch import Watch
from exactprob.problem import Problem, Trial
from exactprob.symbolic.names import Names

if TYPE_CHECKING:
    from exactprob.markov.chain import Chain

_SECONDS_PER_MOVE = 8 * STEP
# A chain is written out up to the first of each pair, and otherwise cut to the second.
_MOST_ENDS, _FIRST_ENDS = 8, 4
_MOST_EQUATIONS, _FIRST_EQUATIONS = 12, 5
_MOST_STATES_STATED = 12
_MOST_STATES_SEARCHED = 2000  # For the winning ends, since showing the question must be quick.


class ChainProblem(Problem):
    """What :meth:`Chain.problem` returns."""

    methods = ("elimination",)
    forms = ("solved",)

    def __init__(self, chain: "Chain", predicate: Callable[[Any], object]) -> None:
        self._chain, self._predicate, self._watch = chain, predicate, Watch(predicate)

    def _key(self) -> tuple[Any, ...]:
        rules, start = self._chain._rules, self._chain._start.items()
        chances = frozenset((key_of(state), chance) for state, chance in start)
        return rules.step, chances, self._predicate, rules.watch, self._watch

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ChainProblem) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key()[1])

    def __reduce__(self) -> tuple[Any, ...]:
        return self._watch.run(lambda: (self._chain.problem, (self._predicate,)))

    def __repr__(self) -> str:
        return f"{self._chain!r}.problem({getattr(self._predicate, '__name__', 'predicate')})"

    @property
    def _paths(self) -> Paths:
        return self._chain._paths

    @cached_property
    def _wins(self) -> dict[Any, int]:
        """The numbers of the winning ends, by their keys."""
        paths = self._paths

        def find() -> dict[Any, int]:
            questions.require_an_end_is_meant(paths, self._predicate)
            states = paths.model.states
            return {key_of(states[i]): i for i in paths.absorbing if self._predicate(states[i])}

        return self._watch.run(find)

    @cached_property
    def _value(self) -> sympy.Expr:
        wins = self._wins  # Which refuses a stuck state, even where there is no end to ask about.
        return questions.probability(self._paths, lambda end: key_of(end) in wins)

    @cached_property
    def _winning(self) -> Sum:
        return Sum(self._paths, dict.fromkeys(self._wins.values(), fmpq(1)))

    def _sizes(self) -> tuple[()]:
        return ()

    def _parameters(self) -> Iterable[Size]:
        return self._chain._paths.symbolic

    def _names(self) -> Names:
        with suppress(TooLargeError):  # Then only the name of the answer is asked for.
            return super()._names()
        return Names([])

    def _has_digits_beyond_exact(self) -> bool:
        return "_paths" in vars(self._chain) and super()._has_digits_beyond_exact()

    def _exact(self, method: str | None) -> sympy.Expr:
        return self._value

    def _formula(self, form: str, names: Names) -> sympy.Expr:
        return self._value

    def _ball(self) -> arb:
        return self._winning.ball()

    def _is_win(self, outcome: Any) -> bool:
        return key_of(outcome) in self._wins

    def _trial(self, generator: random.Random) -> Trial:
        """Play until an end, or until a recurrent class, from which no end can be reached."""
        paths, model = self._paths, self._paths.model
        wins = set(self._wins.values())
        targets = [() if i in paths.recurrent else row for i, row in enumerate(model.targets)]
        chances, starts = model.chances, tuple(paths.start)
        rows = distinct([chances[number] for number in paths.members])
        lotteries = {key: _tickets(row) for key, row in rows.items()}
        opening = _tickets(list(paths.start.values()))

        def play() -> bool:
            following, tickets = starts, opening
            while True:
                number = following[bisect_right(tickets, generator.randrange(tickets[-1]))]
                if not (following := targets[number]):
                    return number in wins
                tickets = lotteries[id(chances[number])]

        moves = Sum(paths, dict.fromkeys(paths.moving(), fmpq(1)))
        mantissa, exponent = round_to_bits(Real(lambda: None, moves.ball), 4)
        return Trial(
            play, Cost(_SECONDS_PER_MOVE * (1 + capped(mantissa * sympy.S(2) ** exponent)))
        )

    def statement(self) -> str:
        start = self._chain._start
        found, is_all = first_moves(self._chain._rules, start, _MOST_STATES_STATED)
        moving = [(state, moves) for state, moves in found if moves]
        sentences = [
            words("A game starts {start}. ", start=with_chances(start.items(), "in the state"))
        ]
        sentences += [
            words(
                "From {state} it moves {moves}. ",
                state=name_of(state),
                moves=with_chances(moves, "to"),
            )
            for state, moves in (moving if is_all else moving[:2])
        ]
        paths = self._paths_if_few()
        ends = in_order(paths.model.states[number] for number in paths.absorbing) if paths else []
        every, wins = (
            series(map(name_of, x), "or", _MOST_ENDS) for x in (ends, filter(self._is_win, ends))
        )
        if paths and paths.recurrent and not is_all:
            trap = name_of(paths.model.states[min(paths.recurrent)])
            sentences.append(
                words("It has more such rules; from {trap} it never ends. ", trap=trap)
            )
            sentences += [words("It ends if it comes to {ends}. ", ends=every)] if ends else []
        elif ends and not is_all:
            sentences.append(
                words("It goes on by such rules until it comes to {ends}. ", ends=every)
            )
        elif not is_all:
            sentences.append(Words("It goes on by such rules. "))
        wins = wins or Words("a winning state")
        return Words(*sentences, words("What is the chance that it ends in {wins}?", wins=wins))

    def _paths_if_few(self) -> Paths | None:
        few = limits.current()._replace(states=_MOST_STATES_SEARCHED)
        with suppress(TooLargeError):
            paths = limits.using(few, lambda: self._chain._paths)
            return paths if len(paths.members) <= _MOST_STATES_SEARCHED else None
        return None

    def _steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        """Yield the first-step analysis, as a textbook writes it."""
        paths, model, letter = self._paths, self._paths.model, names.symbol("h").name
        question = self._winning.question(paths.algebra())
        order = paths.in_order()
        unknown, hopeful = _unknowns(paths, letter), _leading_to(model, question.pays)
        opening = words(
            "Let {h} be the chance to win from the state s. ", h=Unknown(f"{letter}[s]")
        )
        groups = [
            ([i for i in order if i in question.pays], 1, "It is 1 at a winning end"),
            ([i for i in order if i not in hopeful], 0, "It is 0 where no win can be reached"),
        ]
        for members, value, reason in groups:
            shown = members if len(members) <= _MOST_ENDS else members[:_FIRST_ENDS]
            for number in shown:
                yield step(unknown(number), value, opening + reason + _of(shown, members))
            opening = Words() if shown else opening
        open_ = [i for i in order if i in hopeful and model.targets[i]]
        shown = open_ if len(open_) <= _MOST_EQUATIONS else open_[:_FIRST_EQUATIONS]
        reason = (
            "From any other state, condition on the first move: multiply each move's chance by "
        )
        reason += "the chance to win after it, and add" + _of(shown, open_)
        for number in shown:
            terms = (x * unknown(other) for other, x in moves_of(model, number).items())
            yield step(unknown(number), sympy.Add(*terms), reason)
        if len(shown) < len(open_):
            shown = [number for number in islice(paths.start, _FIRST_EQUATIONS) if number in shown]
        reason = words(
            "A win can be reached from each of those states, so the {system} one solution.",
            system="equation has" if len(open_) == 1 else counted(len(open_), "equation") + " have",
        )
        with suppress(TooLargeError):
            values = paths.sums(question, shown) if shown else {}
            for number in shown:
                yield step(
                    unknown(number), paths.expression(question.algebra, values[number]), reason
                )
        start = (expression_of(chance) * unknown(i) for i, chance in paths.start.items())
        reason = "The answer is the chance from the start."
        if self._paths.basis and self._value.is_Piecewise:
            reason += " Where a chance vanishes, a win may be out of reach: that is solved apart."
        yield step(answer, sympy.Add(*start), reason)


def _tickets(chances: Sequence[fmpq]) -> list[int]:
    """Return the running totals of the chances, as whole numbers."""
    unit = math.lcm(*(int(chance.q) for chance in chances))
    return list(accumulate(int((chance * unit).p) for chance in chances))


def _of(shown: Collection[int], every: Collection[int]) -> str:
    return "." if len(shown) == len(every) else f". Here are {len(shown)} of the {len(every):,}."


def _unknowns(paths: Paths, letter: str) -> Callable[[int], sympy.Symbol]:
    """Name each state's unknown, with quotes or a number where names would be the same."""
    names = {number: name_of(paths.model.states[number]) for number in paths.members}
    counts = Counter(names.values())
    names |= {i: brief(paths.model.states[i]) for i, name in names.items() if counts[name] > 1}
    counts = Counter(names.values())
    names |= {i: f"{name} #{i}" for i, name in names.items() if counts[name] > 1}
    return lambda number: Unknown(f"{letter}[{names[number]}]")


def _leading_to(model: Model, wins: Iterable[int]) -> set[int]:
    hopeful, targets = set(wins), model.targets
    for scc in model.sccs:
        if any(not hopeful.isdisjoint(targets[number]) for number in scc):
            hopeful.update(scc)
    return hopeful
