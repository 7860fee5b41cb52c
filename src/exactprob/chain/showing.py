"""A chain's start and first moves, in words and as a table."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TypeAlias

import sympy

from exactprob.chain.course import Course
from exactprob.chain.finding import Exact, expression_of
from exactprob.chain.graph import Graph
from exactprob.errors import TooLargeError, brief
from exactprob.rendering.tables import Cell, Table
from exactprob.rendering.text import label
from exactprob.rendering.words import series, words

Chances: TypeAlias = dict[Any, sympy.Expr]

SHOWN_STATES = 6
SHOWN_MOVES = 6
_LONGEST_NAME = 48  # A board of 4 by 4.


def name_of(state: Any) -> str:
    name = label(state) or repr(state)
    if len(name) <= _LONGEST_NAME:
        return name
    mark = zlib.crc32(ascii(name).encode()) % 10**6  # States that begin alike must not read alike.
    return f"{name[: _LONGEST_NAME - 11]}... #{mark:06}"


def call(course: Course) -> str:
    first, *others = course.start
    start = brief(course.start) if others else brief(first)
    return f"Chain({start}, {getattr(course.rules.step, '__name__', 'step')})"


def merged(states: Sequence[Any], targets: Sequence[int], chances: Sequence[Exact]) -> Chances:
    """Return {next state: chance}, with repeats added up."""
    moves: Chances = {}
    for other, chance in zip(targets, chances, strict=True):
        moves[states[other]] = moves.get(states[other], sympy.S.Zero) + expression_of(chance)
    return moves


def moves_from(graph: Graph, number: int) -> Chances:
    return merged(graph.states, graph.targets[number], graph.chances[number])


def first_moves(course: Course, most: int = SHOWN_STATES) -> tuple[dict[Any, Chances], bool]:
    """Return the moves of the nearest states, and whether there are no others."""
    met, found = dict.fromkeys(course.start), dict[Any, Chances]()
    with suppress(TooLargeError):
        while len(found) < min(len(met), most):
            state = next(islice(met, len(found), None))
            graph = course.rules.graph
            if state not in graph.numbers or graph.numbers[state] in graph.unexplored:
                graph, _ = course.rules.explore([state], depth=1)
            found[state] = moves_from(graph, graph.numbers[state])
            met.update(dict.fromkeys(found[state]))
    return found, len(found) == len(met)


def with_chances(chances: Chances, word: str) -> str:
    """Return such as "to 1 with chance p or to 2 with chance q", where ``word`` is "to"."""
    if len(chances) == 1:
        return f"{word} {name_of(next(iter(chances)))}"
    listed = (
        words("{state} with chance {chance}", state=f"{word} {name_of(state)}", chance=chance)
        for state, chance in islice(chances.items(), SHOWN_MOVES)
    )
    return series([*listed, *[""] * (len(chances) - SHOWN_MOVES)], "or", SHOWN_MOVES)


def move_rows(opening: list[Cell], moves: Chances) -> Iterator[list[Cell]]:
    """Yield a row for each of the first moves, with the opening cells on the first alone."""
    for state, chance in islice(moves.items(), SHOWN_MOVES):
        yield [*opening, name_of(state), chance]
        opening = [""] * len(opening)
    if len(moves) > SHOWN_MOVES:
        yield [*opening, f"({len(moves) - SHOWN_MOVES:,} more)", ""]


def chain_parts(course: Course) -> list[object]:
    found, is_all = first_moves(course)
    rows: list[list[Cell]] = []
    for state, moves in found.items():
        rows += move_rows([name_of(state)], moves) if moves else [[name_of(state), "(an end)", ""]]
    opening = words(
        "A chain that starts {start}. {which} moves:",
        start=with_chances(course.start, "in"),
        which="Its" if is_all else "Its first",
    )
    return [opening, Table(["from", "to", "chance"], rows)]
