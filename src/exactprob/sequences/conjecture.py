"""The Conjecture class."""

from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import fill

import sympy

from exactprob.rendering.document import Passage
from exactprob.rendering.equations import Display
from exactprob.rendering.words import series, words


@dataclass(frozen=True, repr=False)
class Conjecture(Passage):
    """What :func:`guess_formula` found: true of every term that was checked, but not proved.

    It says so wherever it shows, with the range checked. Where the terms hold other symbols, it
    is for general values of them: at one that makes a denominator 0, take the limit.

    >>> from exactprob import guess_formula
    >>> guess = guess_formula(lambda n: 2**n - 1, "n")
    >>> guess.formula, guess.recurrence, guess.checked
    (2**n - 1, (Eq(u(n), 2*u(n - 1) + 1), Eq(u(1), 1)), range(1, 14))
    """

    formula: sympy.Expr | None
    """The term for every n from ``checked.start``, or None if no closed form was found."""

    recurrence: tuple[sympy.Eq, ...]
    """The recurrence for u(n), and then the values of all the terms that it does not give."""

    checked: range
    """The n at which both are known to be right. It starts at the first from which they hold."""

    _term: sympy.Expr

    def __repr__(self) -> str:
        return "\n".join(
            fill(part, 88) if isinstance(part, str) else "    " + "\n    ".join(part.plain_lines())
            for part in self._parts()
        )

    def _parts(self) -> Iterator[str | Display]:
        (n,), (rule, *given) = self._term.args, self.recurrence
        others = sorted(set().union(*(x.free_symbols for x in self.recurrence)) - {n}, key=str)
        opening = words(
            "Conjecture, not proved: checked for {n} from {first} to {last}. From {n} = {first} on",
            n=n,
            first=self.checked.start,
            last=self.checked[-1],
        )
        yield opening + (", for general " + series(others) + "," if others else ",")
        if self.formula is not None:
            yield Display((sympy.Eq(self._term, self.formula, evaluate=False),))
            if not given:
                return
            yield "which solves the recurrence"
        yield Display((rule,))
        if given:
            yield Display(tuple(given))
        if self.formula is None:
            yield "No closed form was found."
