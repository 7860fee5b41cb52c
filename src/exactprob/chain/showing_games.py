"""A game's value and first choices, in words and as a table."""

from collections.abc import Iterator
from itertools import islice

import sympy

from exactprob.chain import showing
from exactprob.chain.choices import Choices
from exactprob.chain.finding import Finder
from exactprob.chain.play import Play
from exactprob.errors import ParameterError
from exactprob.rendering.document import Lines
from exactprob.rendering.lines import answer_lines
from exactprob.rendering.tables import Cell, Table
from exactprob.rendering.words import words


def opening(choices: Choices) -> str:
    aim = "as low" if choices.minimize is True else "as high"
    against = ", against an opponent who wants it low" if callable(choices.minimize) else ""
    return words(
        "A game starts in {start}. The player wants the expected total {aim} as can be{against}.",
        start=showing.name_of(choices.start),
        aim=aim,
        against=against,
    )


def parts(play: Play) -> Iterator[object]:
    yield opening(play.choices)
    try:
        is_solved = play.reachable_value() is not None
        lines = play.lines("V", showing.SHOWN_MOVES) if is_solved else _decimal_lines(play)
    except ParameterError as error:
        yield f"It cannot be solved: {error}."
        return
    yield Lines(lambda terms: lines)
    if not is_solved:
        yield from ("Its first choices:", _first_table(play))
    elif rows := list(_solved_rows(play)):
        yield from ("Its first choices:", Table(["state", "action", "total", ""], rows))


def _decimal_lines(play: Play) -> list[str]:
    digits = play.shown_digits(None) if play.is_explored() else None
    return answer_lines(sympy.Symbol("V"), None, digits, showing.SHOWN_MOVES)


def _solved_rows(play: Play) -> Iterator[list[Cell]]:
    """Yield the actions of the first states that have a choice, the best first."""
    states, _, actions, arena = play.found
    choosing = (number for number, names in enumerate(actions) if len(names) > 1)
    for number in islice(choosing, showing.SHOWN_STATES - 2):
        best, totals, name = play.best(number), play.totals(number), showing.name_of(states[number])
        if arena.signs[number] < 0 and callable(play.choices.minimize):
            name += " (opponent)"
        others = sorted(
            set(range(len(totals))) - set(best), key=lambda i: -arena.signs[number] * totals[i]
        )
        for place in [*best, *others][: showing.SHOWN_MOVES]:
            yield [
                name,
                showing.name_of(actions[number][place]),
                totals[place],
                "best" if place in best else "",
            ]
            name = ""
        if len(totals) > showing.SHOWN_MOVES:
            tied = len(best) - showing.SHOWN_MOVES
            yield [
                "",
                f"({len(totals) - showing.SHOWN_MOVES:,} more)",
                "",
                f"{tied:,} best" if tied > 0 else "",
            ]


def _first_table(play: Play) -> Table:
    """Return the moves from the start, for a game that is not solved yet."""
    finder = Finder([play.choices.start])
    rows: list[list[Cell]] = []
    actions, options, _ = play.choices.options(finder, 0)
    for action, (_, targets, chances) in islice(
        zip(actions, options, strict=True), showing.SHOWN_MOVES
    ):
        moves = showing.merged(finder.states, targets or (0,), chances or (sympy.S.One,))
        rows += showing.move_rows([showing.name_of(action)], moves)
    return Table(["first action", "to", "chance"], rows)
