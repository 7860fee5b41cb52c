"""A chain's question and its first-step analysis, as a textbook writes them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import sympy

from exactprob import limits
from exactprob.chain import answers
from exactprob.chain.course import Course
from exactprob.chain.reach import Reach
from exactprob.chain.showing import first_moves, moves_from, name_of, with_chances
from exactprob.derivation import Step, step
from exactprob.errors import TooLargeError, brief
from exactprob.numbers.outcomes import in_order
from exactprob.rendering.escaping import text_in_math
from exactprob.rendering.tex import TexPrinter
from exactprob.rendering.words import Words, counted, series, words
from exactprob.symbolic.names import Names

# A chain is written out up to the first of each pair, and otherwise cut to the second.
_MOST_ENDS, _FIRST_ENDS = 8, 4
_MOST_EQUATIONS, _FIRST_EQUATIONS = 12, 5
_MOST_STATES_STATED = 12
_MOST_STATES_SEARCHED = 2000  # For the winning ends, since showing the question must be quick.


class Unknown(sympy.Symbol):
    """A letter with a state's name under it, such as ``h[(1, 0)]``. The name stays text."""

    __slots__ = ()
    stands_after = True

    def textbook(self, printer: TexPrinter, exp: str | None = None) -> str:
        letter, _, state = self.name[:-1].partition("[")
        tex = f"{{{printer.tex(sympy.Symbol(letter))}}}_{{{text_in_math(state)}}}"
        return tex if exp is None else f"{tex}^{{{exp}}}"

    _latex = textbook


def statement(course: Course, predicate: Callable[[Any], object]) -> str:
    found, is_all = first_moves(course, _MOST_STATES_STATED)
    moving = [(state, moves) for state, moves in found.items() if moves]
    sentences = [words("A game starts {start}. ", start=with_chances(course.start, "in the state"))]
    sentences += [
        words(
            "From {state} it moves {moves}. ", state=name_of(state), moves=with_chances(moves, "to")
        )
        for state, moves in (moving if is_all else moving[:2])
    ]
    reach = _if_small(course)
    ends = in_order(reach.graph.states[number] for number in reach.ends) if reach else []
    every, wins = (
        series(map(name_of, x), "or", _MOST_ENDS) for x in (ends, filter(predicate, ends))
    )
    if reach and reach.traps and not is_all:
        trap = name_of(reach.graph.states[min(reach.trapped)])
        sentences.append(words("It has more such rules; from {trap} it never ends. ", trap=trap))
        sentences += [words("It ends if it comes to {ends}. ", ends=every)] if ends else []
    elif ends and not is_all:
        sentences.append(words("It goes on by such rules until it comes to {ends}. ", ends=every))
    elif not is_all:
        sentences.append(Words("It goes on by such rules. "))
    wins = wins or Words("a winning state")
    return Words(*sentences, words("What is the chance that it ends in {wins}?", wins=wins))


def _if_small(course: Course) -> Reach | None:
    few = limits.current()._replace(states=_MOST_STATES_SEARCHED)
    with suppress(TooLargeError):
        reach = limits.using(few, lambda: course.reach)
        return reach if len(reach.members) <= _MOST_STATES_SEARCHED else None
    return None


def steps(
    course: Course, wins: Sequence[int], answer: sympy.Symbol, names: Names
) -> Iterator[Step]:
    reach, letter = course.reach, names.symbol("h").name
    graph = reach.graph
    order = [graph.numbers[state] for state in course.states()]
    unknown = _unknowns(reach, letter)
    hopeful = _leading_to(reach, wins)
    won, open_ = set(wins), [i for i in order if i in hopeful and graph.targets[i]]
    opening = words(
        "Let {h} be the chance to win from the state {s}. ",
        h=Unknown(f"{letter}[s]"),
        s="s",
    )
    groups = [
        ([i for i in order if i in won], 1, "It is 1 at a winning end"),
        ([i for i in order if i not in hopeful], 0, "It is 0 where no win can be reached"),
    ]
    for members, value, reason in groups:
        shown = members if len(members) <= _MOST_ENDS else members[:_FIRST_ENDS]
        for number in shown:
            yield step(unknown(number), value, opening + reason + _of(shown, members))
        opening = Words() if shown else opening
    shown = open_ if len(open_) <= _MOST_EQUATIONS else open_[:_FIRST_EQUATIONS]
    reason = "From any other state, condition on the first move: multiply each move's chance by "
    reason += "the chance to win after it, and add" + _of(shown, open_)
    for number in shown:
        moves = moves_from(graph, number).items()
        terms = (chance * unknown(graph.numbers[state]) for state, chance in moves)
        yield step(unknown(number), sympy.Add(*terms), reason)
    with suppress(TooLargeError):
        yield from _solved(reach, wins, shown, unknown, len(open_))
    start = (course.start[graph.states[i]] * unknown(i) for i in reach.start)
    yield step(answer, sympy.Add(*start), "The answer is the chance from the start.")


def _of(shown: Collection[int], every: Collection[int]) -> str:
    return "." if len(shown) == len(every) else f". Here are {len(shown)} of the {len(every):,}."


def _solved(
    reach: Reach, wins: Sequence[int], shown: list[int], unknown: Callable[[int], Any], count: int
) -> Iterator[Step]:
    question = answers.ending_in(reach.algebra(), wins)
    if len(shown) < count:
        shown = [number for number in islice(reach.start, _FIRST_EQUATIONS) if number in shown]
    if not shown:
        return
    values = reach.sums(question, shown)
    reason = words(
        "A win can be reached from each of those states, so the {system} one solution.",
        system="equation has" if count == 1 else counted(count, "equation") + " have",
    )
    for number in shown:
        yield step(unknown(number), question.algebra.expression(values[number]), reason)


def _unknowns(reach: Reach, letter: str) -> Callable[[int], sympy.Symbol]:
    """Name each state's unknown, with quotes or a number where names would be the same."""
    names = {number: name_of(reach.graph.states[number]) for number in reach.members}
    counts = Counter(names.values())
    names |= {i: brief(reach.graph.states[i]) for i, name in names.items() if counts[name] > 1}
    counts = Counter(names.values())
    names |= {i: f"{name} #{i}" for i, name in names.items() if counts[name] > 1}
    return lambda number: Unknown(f"{letter}[{names[number]}]")


def _leading_to(reach: Reach, wins: Sequence[int]) -> set[int]:
    hopeful, targets = set(wins), reach.graph.targets
    for part in reach.graph.parts:
        if any(not hopeful.isdisjoint(targets[number]) for number in part):
            hopeful.update(part)
    return hopeful
