"""A model's first moves and choices, in words and as tables."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, TypeAlias

import sympy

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
from exactprob.pickles import portable

Chances: TypeAlias = dict[Any, sympy.Expr]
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
    name = label(state) or repr(state)
    if len(name) <= _LONGEST_NAME:
        return name
    mark = zlib.crc32(ascii(name).encode()) % 10**6  # States that begin alike must not read alike.
    return f"{name[: _LONGEST_NAME - 11]}... #{mark:06}"


def moves_of(model: Model, action: int) -> Chances:
    """Return {next state: chance}, with repeats added up. A chain's action is its state."""
    moves = zip(model.targets[action], model.chances[action], strict=True)
    return gathered((model.states[other], expression_of(chance)) for other, chance in moves)


def first_moves(
    rules: Rules, starts: Iterable[Any], most: int = _SHOWN_STATES
) -> tuple[dict[Any, Chances], bool]:
    """Return the moves of the nearest states, and whether there are no others."""
    met, found = dict.fromkeys(starts), dict[Any, Chances]()
    with suppress(TooLargeError):
        while len(found) < min(len(met), most):
            state = next(islice(met, len(found), None))
            model, _ = rules.explore([state], depth=1)
            found[state] = moves_of(model, model.numbers[state])
            met.update(dict.fromkeys(found[state]))
    return found, len(found) == len(met)


def with_chances(chances: Chances, word: str) -> str:
    """Return such as "to 1 with chance p or to 2 with chance q", where ``word`` is "to"."""
    if len(chances) == 1:
        return f"{word} {name_of(next(iter(chances)))}"
    listed = (
        words("{state} with chance {chance}", state=f"{word} {name_of(state)}", chance=chance)
        for state, chance in islice(chances.items(), _SHOWN_MOVES)
    )
    return series([*listed, *[""] * (len(chances) - _SHOWN_MOVES)], "or", _SHOWN_MOVES)


def _move_rows(opening: list[Cell], moves: Chances) -> Iterator[list[Cell]]:
    """Yield a row for each of the first moves, with the opening cells on the first alone."""
    for state, chance in islice(moves.items(), _SHOWN_MOVES):
        yield [*opening, name_of(state), chance]
        opening = [""] * len(opening)
    if len(moves) > _SHOWN_MOVES:
        yield [*opening, f"({len(moves) - _SHOWN_MOVES:,} more)", ""]


def chain_parts(rules: Rules, start: Chances) -> list[object]:
    found, is_all = first_moves(rules, start)
    rows: list[list[Cell]] = []
    for state, moves in found.items():
        rows += _move_rows([name_of(state)], moves) if moves else [[name_of(state), "(an end)", ""]]
    opening = words(
        "A chain that starts {start}. {which} moves:",
        start=with_chances(start, "in"),
        which="Its" if is_all else "Its first",
    )
    return [opening, Table(["from", "to", "chance"], rows)]


def first_actions(model: Model) -> Table:
    """Return the moves from the start, for a game that is not solved yet."""
    rows: list[list[Cell]] = []
    for name, action in islice(zip(model.labels[0], model.actions(0), strict=False), _SHOWN_MOVES):
        rows += _move_rows(
            [name_of(name)], moves_of(model, action) or {model.states[0]: sympy.S.One}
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
        others = sorted(set(range(len(totals))) - set(best), key=lambda i: -sign * totals[i])
        for place in [*best, *others][:_SHOWN_MOVES]:
            action = name_of(model.labels[number][place])
            rows.append([name, action, totals[place], "best" if place in best else ""])
            name = ""
        if (more := len(totals) - _SHOWN_MOVES) > 0:
            tied = len(best) - _SHOWN_MOVES
            rows.append(["", f"({more:,} more)", "", f"{tied:,} best" if tied > 0 else ""])
    return Table(["state", "action", "total", ""], rows)
