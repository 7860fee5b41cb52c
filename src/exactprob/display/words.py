"""Sentences that are plain strings, and yet have their mathematics typeset."""

import re
from collections.abc import Iterable, Iterator
from string import Formatter
from typing import Any, NamedTuple

import sympy

from exactprob.display.escaping import prose, text_in_math
from exactprob.display.linebreak import displayed, inline_pieces, text_lines
from exactprob.display.text import text
from exactprob.display.widths import PAGE, SCREEN, width
from exactprob.pickles import portable

_LISTED_ITEMS = 12
_LONG_STRETCH = re.compile(r"(\S{5})(?=\S{25})")  # A line may end after one of these.


@portable
class Inline(NamedTuple):
    """Mathematics in a sentence, as plain text and as LaTeX."""

    plain: str
    tex: str


@portable
class Words(str):
    """A string that knows which of its parts are mathematics. :func:`words` makes one.

    It equals its plain text, and pickles. ``+`` keeps the mathematics; an f-string, ``join`` and
    the other methods of ``str`` give plain text.
    """

    parts: tuple[str | Inline, ...]

    def __new__(cls, *parts: str | Inline) -> "Words":
        flat = tuple(piece for part in parts for piece in _parts_of(part))
        made = super().__new__(cls, "".join(x.plain if isinstance(x, Inline) else x for x in flat))
        made.parts = flat
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return Words, self.parts

    def __add__(self, other: str) -> "Words":
        return Words(self, other) if isinstance(other, str) else NotImplemented

    def __radd__(self, other: str) -> "Words":
        return Words(other, self) if isinstance(other, str) else NotImplemented

    def _repr_latex_(self) -> str:
        return displayed(sentence_lines(self, SCREEN))


def _parts_of(part: str | Inline) -> tuple[str | Inline, ...]:
    return part.parts if isinstance(part, Words) else (part,)


def words(template: str, /, **values: object) -> Words:
    r"""Fill the named fields of a template, for a step's reason or a problem's statement.

    A number or a SymPy object is typeset, and so is an :class:`Inline`. A string stays text,
    whatever it holds, so a user's label belongs in a field and never in the template.

    >>> x, j = sympy.symbols("x j")
    >>> reason = words("The coefficient of {power} counts {what}.", power=x**j, what="50% of it")
    >>> reason
    'The coefficient of x**j counts 50% of it.'
    >>> print(sentence_tex(reason))
    The coefficient of $x^{j}$ counts 50\% of it.
    """
    parts: list[str | Inline] = []
    for literal, field, _, _ in Formatter().parse(template):
        parts += [literal] if field is None else [literal, _worded(values[field])]
    return Words(*parts)


def _worded(value: object) -> str | Inline:
    if isinstance(value, str | Inline):
        return value
    expr = sympy.sympify(value, strict=True)
    first, *rest = inline_pieces(expr)
    return Words(Inline(text(expr), first), *(Inline("", piece) for piece in rest))


def counted(count: object, one: str, many: str = "") -> Words:
    """Return a count, which may be a symbol, with its noun.

    >>> counted(1, "card"), counted(sympy.Symbol("n"), "card"), counted(2, "match", "matches")
    ('1 card', 'n cards', '2 matches')
    """
    return Words(_worded(count), " ", one if count == 1 else many or f"{one}s")


def series(items: Iterable[object], last: str = "and", most: int = _LISTED_ITEMS) -> Words:
    """Return items as a list in a sentence, which counts those past the ``most`` that it shows.

    >>> series([1, "two", 3], "or"), series(range(100), most=3)
    ('1, two or 3', '0, 1, 2 and 97 more')
    """
    every = list(items)
    shown = [_worded(item) for item in every[:most]]
    if len(every) > most:
        shown.append(f"{len(every) - most:,} more")
    separators = [*[", "] * (len(shown) - 2), f" {last} "][: len(shown) - 1]
    return Words(*(x for pair in zip(shown, [*separators, ""], strict=False) for x in pair))


def sentence_tex(sentence: str) -> str:
    """Return text-mode LaTeX. A plain string is all text."""
    return "".join(map(_in_text, _parts_of(sentence)))


def _in_text(part: str | Inline) -> str:
    if not isinstance(part, Inline):
        return r"\hspace{0pt}".join(map(prose, filter(None, _LONG_STRETCH.split(part))))
    return f"${part.tex}$" if part.plain else rf"\allowbreak${part.tex}$"


def sentence_lines(sentence: str, room: float = PAGE) -> list[str]:
    """Return lines of math-mode LaTeX that fit the room. A plain string is all text."""
    if not isinstance(sentence, Words):
        return text_lines(sentence, room)
    lines: list[list[str | Inline]] = [[]]
    for word in _unbreakable(sentence.parts, room):
        if lines[-1] and width(_in_math([*lines[-1], *word])) > room:
            lines.append([])
        lines[-1] += word
    return [_in_math(line) or "{}" for line in lines]


def _unbreakable(parts: Iterable[str | Inline], room: float) -> Iterator[list[str | Inline]]:
    """Yield the words, each with the space after it. A line may end between any two."""
    longest = int(room / 8)  # No character is wider than a code point in brackets.
    word: list[str | Inline] = []
    for part in parts:
        if isinstance(part, Inline):
            if not part.plain:
                yield word
                word = []
            word.append(part)
            continue
        for piece in re.findall(rf"[A-Za-z'-]{{,30}}\S{{,{longest}}}\s*", part):
            word.append(piece)
            if piece[-1:].isspace() or len(piece) >= longest:
                yield word
                word = []
    yield word


def _in_math(parts: list[str | Inline]) -> str:
    tex, run = "", ""
    for part in parts:
        if isinstance(part, Inline):
            style = r"\textstyle " if re.search(r"\\(frac|binom|sum|int)", part.tex) else ""
            tex, run = f"{tex}{text_in_math(run)}{{{style}{part.tex}}}", ""
        else:
            run += part
    return tex + text_in_math(run.rstrip())
