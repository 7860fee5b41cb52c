"""Several results under headings, as one handout."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import count, product
from string import ascii_lowercase
from typing import Any

import sympy

from exactprob.display.document import Block, Shown, parts_of, read_result
from exactprob.display.text import label
from exactprob.display.widths import SCREEN
from exactprob.display.words import Words, sentence_lines, sentence_tex
from exactprob.errors import ParameterError, brief
from exactprob.pickles import public

_HEADING_ROOM = SCREEN / 1.4  # Larger and bolder letters are wider.
_TITLE_ROOM = SCREEN / 1.7
# An empty line, or the start of a list's item.
_PARAGRAPH_END = re.compile(r"\n\s*\n|\n(?=\s*(?:[-*]|\d+[.)]) )")


@public
class Worksheet(Shown):
    r"""A handout: ``items`` is ``{heading: result, or a list of results}``.

    A result is anything that :func:`latex` takes, and ``latex(worksheet, standalone=True)`` is the
    document. The title, the headings and any string among the results are text, whatever they hold.

    With ``solutions=False`` it holds the questions alone: the headings, your own text, and the
    statement of each problem or derivation. Distributions, formulas and other answers are left out,
    so a problem sheet and its solutions can come from the same items. What ``latex`` does not take
    raises ParameterError at once.

    >>> from exactprob import Fermat, latex
    >>> items = {"The problem of points": Fermat(8, 7).derivation()}
    >>> print(latex(Worksheet(items, solutions=False)))
    \subsection*{The problem of points}
    <BLANKLINE>
    Fermat and Pascal play until one of them has won $10$ games. ...
    >>> r"\frac{11}{16}" in latex(Worksheet(items, title="Week 1"))
    True
    """

    def __init__(
        self, items: Mapping[str, object], *, title: str | None = None, solutions: bool = True
    ) -> None:
        if not isinstance(items, Mapping) or isinstance(items, Shown):
            raise ParameterError(f"items must be {{heading: result}}, not {brief(items)}")
        if not isinstance(title, str | None):
            raise ParameterError(f"title must be text or None, not {brief(title)}")
        if not isinstance(solutions, bool):
            raise ParameterError(f"solutions must be True or False, not {brief(solutions)}")
        if not items and not title:
            raise ParameterError("items is empty; give at least one {heading: result}")
        self._title, self._solutions = title, solutions
        sections = ((x if isinstance(x, str) else label(x), items[x]) for x in items)
        self._sections = {name: _results(given, name) for name, given in sections}
        if not solutions:  # Not even its pickle holds an answer.
            self._sections = {name: _questions(x) for name, x in self._sections.items()}

    def __repr__(self) -> str:
        title = f" {self._title!r}" if self._title else ""
        kind = "with solutions" if self._solutions else "questions only"
        return f"<Worksheet{title}, {kind}: {', '.join(map(repr, self._sections))}>"

    def _question(self) -> "Worksheet":
        return Worksheet(self._sections, title=self._title, solutions=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), title=self._title, solutions=self._solutions), (self._sections,)

    def _parts(self, on_screen: bool) -> Iterator[object]:
        if self._title:
            yield _Title(self._title)
        for heading, results in self._sections.items():
            yield _Heading(heading, is_bare=not results)
            yield from _each_question_once(results, on_screen)


def _results(given: object, heading: str) -> list[object]:
    is_several = isinstance(given, list) or (
        type(given) is tuple and not all(isinstance(part, sympy.Eq) for part in given)
    )
    results = given if isinstance(given, list | tuple) and is_several else [given]
    name = f"the result under {brief(heading)}"
    return [result if type(result) is str else read_result(result, name) for result in results]


def _question_of(result: object) -> object:
    """Return the part of a result that gives no answer away, or None.

    A plain string is the lecturer's own words, and Words are a question.
    """
    if isinstance(result, str):
        return result
    question = result._question() if isinstance(result, Shown) else None
    return Words(question) if isinstance(question, str) else question


def _with_questions(results: list[object]) -> Iterator[tuple[object, object, bool]]:
    """Yield each result with its question, and whether that is a new one.

    A problem and its derivation, in a row, ask one question. Two problems never do, though long
    ones may be stated alike.
    """
    asked, kinds = None, set[type]()
    for result in results:
        question = _question_of(result)
        is_new = question is not None and (question != asked or type(result) in kinds)
        if is_new:
            asked, kinds = question, set()
        kinds.add(type(result))
        yield result, question, is_new


def _questions(results: list[object]) -> list[object]:
    return [question for _, question, is_new in _with_questions(results) if is_new]


def _each_question_once(results: list[object], on_screen: bool) -> Iterator[object]:
    """Yield the results with their questions, which are lettered if there are several."""
    is_lettered = sum(isinstance(x, Words) for x in _questions(results)) > 1
    names = ("".join(name) for size in count(1) for name in product(ascii_lowercase, repeat=size))
    for result, question, is_new in _with_questions(results):
        if type(result) is str:
            yield from (" ".join(part.split()) for part in _PARAGRAPH_END.split(result.strip()))
            continue
        first, *rest = parts_of(result, on_screen=on_screen)
        if is_new and is_lettered and isinstance(question, Words):
            letter = f"({next(names)}) "
            yield from [letter + first] if isinstance(first, Words) else [letter, first]
        elif is_new or first != question:
            yield first
        yield from rest


@dataclass(frozen=True)
class _Heading(Block):
    text: str
    is_bare: bool = False

    def on_page(self) -> str:
        # LaTeX would not end a page between headings that have nothing under them.
        return rf"\subsection*{{{sentence_tex(self.text)}}}" + (r"\mbox{}" if self.is_bare else "")

    def on_screen(self) -> list[str]:
        return ["{}", *_bold(self.text, r"\large", _HEADING_ROOM)]


class _Title(_Heading):
    def on_page(self) -> str:
        return rf"\begin{{center}}\Large\bfseries {sentence_tex(self.text)}\end{{center}}"

    def on_screen(self) -> list[str]:
        return _bold(self.text, r"\Large", _TITLE_ROOM)


def _bold(text: str, size: str, room: float) -> list[str]:
    lines = (line.replace(r"\text{", r"\textbf{") for line in sentence_lines(text, room))
    return [f"{{{size} {line}}}" for line in lines]
