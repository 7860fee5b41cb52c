"""Finite probability distributions with exact or symbolic chances."""

import operator
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

import sympy

from exactprob.distribution.comparing import compared, is_exact_key
from exactprob.errors import ParameterError, brief
from exactprob.numbers.outcomes import (
    as_number,
    in_order,
    listed,
    pairs_of,
    plain,
    require_function,
)
from exactprob.numbers.reading import Number, read_chance, read_count, read_number, sign_of
from exactprob.rendering.document import Block, latex_block
from exactprob.rendering.tables import Cell, Table
from exactprob.rendering.text import decimal, label, source, text
from exactprob.symbolic.fields import divided, raised, read_settled_chance, times, total
from exactprob.symbolic.substitution import read_substitution

_SHOWN_ROWS = 30
_SHOWN_DIGITS = 6


class Distribution(Mapping[Any, sympy.Expr], Block):
    """An immutable mapping from outcomes to their chances, which add up to 1.

    It is made from a mapping or from pairs. Repeated outcomes add up, impossible ones are left
    out, and outcomes that have an order are kept in it.

    >>> die = Distribution.uniform(range(1, 7))
    >>> die.mean(), die.sf(4)
    (7/2, 1/3)
    >>> Distribution({0: "1 - p", 1: "p"}).variance()
    -p**2 + p
    """

    _chances: dict[Any, sympy.Expr]

    def __init__(self, mapping_or_pairs: Mapping[Any, Number] | Iterable[tuple[Any, Number]]):
        self._chances = _merged(
            (plain(outcome), read_settled_chance(chance, f"the chance of {brief(outcome)}"))
            for outcome, chance in pairs_of(mapping_or_pairs, "a distribution")
        )
        whole = total(list(self._chances.values()))
        if whole != 1 and (whole.is_Rational or sympy.simplify(whole) != 1):
            raise ParameterError(
                f"the chances add up to {text(whole)}, not 1; correct them, or divide "
                "each by the total"
            )

    @classmethod
    def _of(cls, pairs: Iterable[tuple[Any, sympy.Expr]]) -> "Distribution":
        """Make one from chances that are known to add up to 1."""
        made = cls.__new__(cls)
        vars(made).update(_chances=_merged(pairs))
        return made

    @classmethod
    def uniform(cls, outcomes: Iterable[Any]) -> "Distribution":
        """Give each entry the same chance, so that a repeated outcome is that much likelier."""
        if isinstance(outcomes, Mapping) or not isinstance(outcomes, Iterable):
            raise ParameterError(f"outcomes must be a list or a range, not {brief(outcomes)}")
        counts = Counter(map(plain, listed(outcomes, "outcomes")))
        if not counts:
            raise ParameterError("outcomes is empty; give at least one")
        entries = counts.total()
        shares = {count: sympy.Rational(count, entries) for count in set(counts.values())}
        return cls._of((outcome, shares[count]) for outcome, count in counts.items())

    def __getitem__(self, outcome: Any) -> sympy.Expr:
        return self._chances[plain(outcome)]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._chances)

    def __len__(self) -> int:
        return len(self._chances)

    def __hash__(self) -> int:
        return hash(frozenset(self._chances.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, (list(self._chances.items()),)

    def pmf(self, x: Any) -> sympy.Expr:
        """Return the chance of the outcome ``x``, which is 0 if it cannot occur."""
        if is_exact_key(x) and (x in self or not isinstance(x, str)) and self._has_exact_keys:
            return self.get(x, sympy.S.Zero)
        return self.probability(compared(x, self, operator.eq))

    @cached_property
    def _has_exact_keys(self) -> bool:
        return all(map(is_exact_key, self))

    def cdf(self, x: Any) -> sympy.Expr:
        """Return the chance of an outcome that is ``x`` or less."""
        return self.probability(compared(x, self, operator.le))

    def sf(self, x: Any) -> sympy.Expr:
        """Return the chance of an outcome that is more than ``x``."""
        test = compared(x, self, operator.le)
        return self.probability(lambda outcome: not test(outcome))

    def quantile(self, q: Number) -> Any:
        """Return the smallest possible outcome whose ``cdf`` is at least ``q``."""
        level = read_chance(q, "q")
        try:
            outcomes = sorted(self)
            if not all(first < second for first, second in pairwise(outcomes)):
                raise TypeError  # Sets sort without complaint.
        except TypeError:
            raise ParameterError(
                "quantile needs outcomes that can be sorted; change them with .map(...) or "
                "leave some out with .given(...)"
            ) from None
        chances = [self._chances[outcome] for outcome in outcomes]

        def is_reached(last: int) -> bool:
            sign = sign_of(total([*chances[: last + 1], -level]), "q")
            if sign is None:
                raise ParameterError("quantile needs numbers; put them in with .subs(...)")
            return sign >= 0

        return outcomes[bisect_left(range(len(outcomes) - 1), True, key=is_reached)]

    def mean(self) -> sympy.Expr:
        """Return the expected value."""
        return self._expectation(lambda x: x, "the mean")

    def variance(self) -> sympy.Expr:
        """Return the expected square of the distance from the mean."""
        mean = self._expectation(lambda x: x, "the variance")
        return total([self.moment(2), times(sympy.S.NegativeOne, times(mean, mean))])

    def moment(self, k: int) -> sympy.Expr:
        """Return the expected ``k``-th power: the raw moment, not the central one."""
        order = read_count(k, "k")
        return self._expectation(lambda x: raised(x, order, len(self)), "a moment")

    def pgf(self, z: Number) -> sympy.Expr:
        """Return the generating function, the expected value of ``z**outcome``."""
        base, terms = read_number(z, "z"), []
        for outcome, chance in self._chances.items():
            power = as_number(outcome, "pgf")
            if not power.is_Integer:
                raise ParameterError(f"pgf needs whole outcomes, and {brief(outcome)} is not")
            terms.append(times(chance, raised(base, int(power), len(self))))
        return total(terms) if base.is_Rational else sympy.Add(*terms)

    def _expectation(self, function: Callable[[sympy.Expr], sympy.Expr], job: str) -> sympy.Expr:
        pairs = self._chances.items()
        return total([times(chance, function(as_number(x, job))) for x, chance in pairs])

    def probability(self, predicate: Callable[[Any], object]) -> sympy.Expr:
        """Return the chance of an outcome for which ``predicate`` is true."""
        return total(list(self._where(predicate).values()))

    def given(self, predicate: Callable[[Any], object]) -> "Distribution":
        """Return the distribution on the condition that ``predicate`` is true."""
        kept = self._where(predicate)
        whole = total(list(kept.values()))
        if whole.is_zero:
            raise ParameterError("predicate is true of no possible outcome; widen the condition")
        return self._of((outcome, divided(chance, whole)) for outcome, chance in kept.items())

    def _where(self, predicate: Callable[[Any], object]) -> dict[Any, sympy.Expr]:
        require_function(predicate, "predicate")
        return {outcome: chance for outcome, chance in self._chances.items() if predicate(outcome)}

    def map(self, function: Callable[[Any], Any]) -> "Distribution":
        """Return the distribution of ``function(outcome)``."""
        require_function(function, "function")
        return self._of((plain(function(x)), chance) for x, chance in self._chances.items())

    def subs(self, *substitution: Any) -> "Distribution":
        """Put values in for symbols, all at once: ``subs(p, "3/5")`` or ``subs({p: 0.6})``."""
        put = read_substitution(substitution, _expressions_in(tuple(self._chances.items())))

        def put_in(value: Any) -> Any:
            if type(value) is tuple:
                return tuple(map(put_in, value))
            return put(value) if isinstance(value, sympy.Expr) else value

        return Distribution(map(put_in, self._chances.items()))

    def __repr__(self) -> str:
        return f"Distribution({source(self._chances)})"

    def _latex_block(self) -> str:
        return latex_block(table_of(self))

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {table_of(self, _SHOWN_ROWS).array()}$"


def trusted(pairs: Iterable[tuple[Any, sympy.Expr]]) -> Distribution:
    """Make a distribution from plain outcomes, and chances that are known to add up to 1."""
    return Distribution._of(pairs)  # noqa: SLF001


def table_of(
    chances: Distribution, most_rows: int | None = None, digits: int = _SHOWN_DIGITS
) -> Table:
    has_decimals = not any(chance.free_symbols for chance in chances.values())
    header = ["outcome", "probability", *["decimal"] * has_decimals]
    rows: list[list[Cell]] = [
        [label(outcome), chance, *([decimal(chance, digits)] if has_decimals else [])]
        for outcome, chance in islice(chances.items(), most_rows)
    ]
    if len(rows) < len(chances):
        rows.append(["...", f"({len(chances) - len(rows):,} rows omitted)", ""][: len(header)])
    return Table(header, rows)


def _expressions_in(value: Any) -> Iterator[sympy.Expr]:
    if isinstance(value, sympy.Expr):
        yield value
    elif type(value) is tuple:
        for part in value:
            yield from _expressions_in(part)


def _merged(pairs: Iterable[tuple[Any, sympy.Expr]]) -> dict[Any, sympy.Expr]:
    parts: dict[Any, list[sympy.Expr]] = {}
    for outcome, chance in pairs:
        parts.setdefault(outcome, []).append(chance)
    chances = ((outcome, total(parts[outcome])) for outcome in in_order(parts))
    return {outcome: chance for outcome, chance in chances if chance is not sympy.S.Zero}
