"""A model's first moves and choices, in words and as tables."""

import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, TypeAlias

import sympy

from exactprob.arith.outcomes import plain
from exactprob.display.escaping import text_in_math
from exactprob.display.latex import Notation, TexPrinter, name_tex
from exactprob.display.tables import Cell, Table
from exactprob.display.text import label
from exactprob.display.words import series, words
from exactprob.distribution.weights import gathered
from exactprob.errors import TooLargeError
from exactprob.markov.explore import expression_of
from exactprob.markov.model import Model
from exactprob.markov.rules import Rules
from exactprob.markov.states import key_of
from exactprob.pickles import portable

Moves: TypeAlias = Collection[tuple[Any, sympy.Expr]]
_SHOWN_STATES = 6
_SHOWN_MOVES = 6
_LONGEST_NAME = 48  # A board of 4 by 4.


@portable
class Unknown(sympy.Symbol):
    """A letter with a state's name under it, such as ``h[(1, 0)]``. The name stays text."""

    __slots__ = ()
    stands_after = True

    def typeset(self, printer: TexPrinter) -> Notation:
        letter, _, state = self.name[:-1].partition("[")
        return Notation(f"{{{name_tex(letter)}}}_{{{text_in_math(state)}}}")

    def _latex(self, printer: Any) -> str:
        return self.typeset(printer).head


def name_of(state: Any) -> str:
    name = label(state := plain(state)) or repr(state)
    if len(name) <= _LONGEST_NAME:
        return name
    mark = zlib.crc32(ascii(name).encode()) % 10**6  # States that begin alike must not read alike.
    return f"{name[: _LONGEST_NAME - 11]}... #{mark:06}"


def moves_of(model: Model, action: int) -> dict[int, sympy.Expr]:
    """Return the chance of each next state's number. A chain's action is its state."""
    chances = map(expression_of, model.chances[action])
    return gathered(zip(model.targets[action], chances, strict=True))


def named_moves(model: Model, action: int) -> Moves:
    return [(model.states[other], chance) for other, chance in moves_of(model, action).items()]


def first_moves(
    rules: Rules, starts: Iterable[Any], most: int = _SHOWN_STATES
) -> tuple[list[tuple[Any, Moves]], bool]:
    """Return the moves of the nearest states, and whether there are no others."""
    met, found = {key_of(state): state for state in starts}, list[tuple[Any, Moves]]()

    def search() -> None:
        while len(found) < min(len(met), most):
            state = next(islice(met.values(), len(found), None))
            model, _ = rules.explore([state], depth=1)
            moves = named_moves(model, model.numbers[key_of(state)])
            found.append((state, moves))
            met.update((key_of(other), other) for other, _ in moves)

    with suppress(TooLargeError):
        if rules.knows(met.values()):
            search()
        else:
            rules.watched(search)  # As one job, since a large table takes long to compare.
    return found, len(found) == len(met)


def with_chances(moves: Moves, word: str) -> str:
    """Return such as "to 1 with chance p or to 2 with chance q", where ``word`` is "to"."""
    listed = [
        words("{state} with chance {chance}", state=f"{word} {name_of(state)}", chance=chance)
        if len(moves) > 1
        else f"{word} {name_of(state)}"
        for state, chance in islice(moves, _SHOWN_MOVES)
    ]
    return series([*listed, *[""] * (len(moves) - _SHOWN_MOVES)], "or", _SHOWN_MOVES)


def _move_rows(opening: list[Cell], moves: Moves) -> Iterator[list[Cell]]:
    """Yield a row for each of the first moves, with the opening cells on the first alone."""
    for state, chance in islice(moves, _SHOWN_MOVES):
        yield [*opening, name_of(state), chance]
        opening = [""] * len(opening)
    if len(moves) > _SHOWN_MOVES:
        yield [*opening, f"({len(moves) - _SHOWN_MOVES:,} more)", ""]


def chain_parts(rules: Rules, start: Mapping[Any, sympy.Expr]) -> list[object]:
    found, is_all = first_moves(rules, start)
    rows: list[list[Cell]] = []
    for state, moves in found:
        rows += _move_rows([name_of(state)], moves) if moves else [[name_of(state), "(an end)", ""]]
    opening = words(
        "A chain that starts {start}. {which} moves:",
        start=with_chances(start.items(), "in"),
        which="Its" if is_all else "Its first",
    )
    return [opening, Table(["from", "to", "chance"], rows)]


def first_actions(model: Model) -> Table:
    """Return the moves from the start, for a game that is not solved yet."""
    rows: list[list[Cell]] = []
    for name, action in islice(zip(model.labels[0], model.actions(0), strict=False), _SHOWN_MOVES):
        rows += _move_rows(
            [name_of(name)], named_moves(model, action) or [(model.states[0], sympy.S.One)]
        )
    return Table(["first action", "to", "chance"], rows)


def first_choices(
    model: Model,
    best_of: Callable[[int], list[int]],
    totals_of: Callable[[int], list[sympy.Expr]],
    has_opponent: bool,
) -> Table:
    """Return the actions of the first states that have a choice, the best first."""
    rows: list[list[Cell]] = []
    choosing = (number for number, names in enumerate(model.labels) if len(names) > 1)
    for number in islice(choosing, _SHOWN_STATES - 2):
        best, totals, sign = best_of(number), totals_of(number), model.signs[number]
        name = name_of(model.states[number]) + (" (opponent)" if sign < 0 and has_opponent else "")
        ranks = [sympy.oo if total is sympy.nan else -sign * total for total in totals]
        others = sorted(set(range(len(totals))) - set(best), key=ranks.__getitem__)
        for place in [*best, *others][:_SHOWN_MOVES]:
            action = name_of(model.labels[number][place])
            total = "no value" if totals[place] is sympy.nan else totals[place]
            rows.append([name, action, total, "best" if place in best else ""])
            name = ""
        if (more := len(totals) - _SHOWN_MOVES) > 0:
            tied = len(best) - _SHOWN_MOVES
            rows.append(["", f"({more:,} more)", "", f"{tied:,} best" if tied > 0 else ""])
    return Table(["state", "action", "total", ""], rows)
