"""What guess_formula returns: how it shows, and its terms."""

from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import fill
from typing import Any

import sympy
from flint import fmpq

from exactprob.arith.evaluate import exact_value
from exactprob.arith.parse import read_count
from exactprob.display.document import Display, Shown
from exactprob.display.words import series, words
from exactprob.errors import ParameterError
from exactprob.limits import STEP, capped, require, require_fraction
from exactprob.pickles import public
from exactprob.progress import Deadline
from exactprob.symbolic.fields import Field, generators
from exactprob.symbolic.formula import rational

_SECONDS_PER_TERM = 100 * STEP


@public
@dataclass(frozen=True, repr=False)
class Conjecture(Shown):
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
    """The n at which both are known to be right. It starts at the first from which they hold.

    Some far terms past it were checked too, if time allowed.
    """

    _term: sympy.Expr

    def term(self, n: int) -> sympy.Expr:
        """Return the exact term that it gives, from the recurrence where need be.

        An ``n`` under ``checked.start`` raises ParameterError.

        >>> from exactprob import LonelyCards, guess_formula
        >>> guess_formula(lambda n: LonelyCards(n, 2), "n").term(4)
        33/280
        """
        index, (symbol,) = read_count(n, "n", self.checked.start), self._term.args
        if self.formula is not None:
            scope = {symbol: fmpq(index)}
            if (ratio := exact_value(self.formula, scope)) is not None:
                return rational(ratio)
        require("so far a term", capped(index) * _SECONDS_PER_TERM)
        return self._by_recurrence(index)

    def _by_recurrence(self, last: int) -> sympy.Expr:
        (n,), (rule, *given) = self._term.args, self.recurrence
        unknowns = {int(n - u.args[0]): u for u in rule.atoms(self._term.func)}
        is_reciprocal = rule.has(1 / self._term)
        names = {back: sympy.Dummy() for back in unknowns}
        gap = (rule.lhs - rule.rhs).xreplace(
            {u: 1 / names[back] if is_reciprocal else names[back] for back, u in unknowns.items()}
        )
        slopes = {back: gap.diff(name) for back, name in names.items()}
        forcing = gap.xreplace(dict.fromkeys(names.values(), sympy.S.Zero))
        others = [x for part in (forcing, *slopes.values()) for x in generators(part) if x != n]
        field = Field((), [*others, *(equation.rhs for equation in given)])

        def turned(value: Any) -> Any:
            return 1 / value if is_reciprocal else value

        known = {int(x.lhs.args[0]): turned(field.element(x.rhs)) for x in given}
        with Deadline("the recurrence", "terms", last - self.checked.start + 1) as deadline:
            for m in range(self.checked.start, last + 1):
                if m not in known:
                    at = {n: sympy.Integer(m)}
                    row = {back: field.element(x.xreplace(at)) for back, x in slopes.items()}
                    lead, total = row.pop(0), field.element(forcing.xreplace(at))
                    total = sum((x * known[m - back] for back, x in row.items()), total)
                    require_fraction("the exact term", total.height_bits())
                    known[m] = -total / lead
                known.pop(m - max(names) - 1, None)
                deadline.advance()
        if is_reciprocal and not known[last]:
            raise ParameterError(f"the recurrence divides by 0 at {last}, so it has no term there")
        return field.expression(turned(known[last]))

    def __repr__(self) -> str:
        return "\n".join(
            fill(part, 88) if isinstance(part, str) else "    " + "\n    ".join(part.plain_lines())
            for part in self._parts(False)
        )

    def _parts(self, on_screen: bool) -> Iterator[str | Display]:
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
