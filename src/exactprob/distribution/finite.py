"""Finite probability distributions with exact or symbolic chances, and the ways to make them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

import sympy

from exactprob.distribution import combining, reading, sums
from exactprob.distribution.chances import Chances, Weights, gathered, ordered, stated
from exactprob.distribution.questions import Questions, chances_of
from exactprob.errors import ParameterError, brief
from exactprob.numbers.outcomes import plain, require_function
from exactprob.numbers.ratios import Whole
from exactprob.numbers.reading import Number, read_count
from exactprob.rendering.text import source
from exactprob.symbolic.substitution import read_substitution

Pairs: TypeAlias = Mapping[Any, Number] | Iterable[tuple[Any, Number]]


class Distribution(Questions):
    """An immutable mapping from outcomes to their chances, which add up to 1.

    It is made from a mapping or from pairs. Repeated outcomes add up, impossible ones are left
    out, and outcomes that have an order are kept in it. Chances that do not add up to 1 raise
    ParameterError.

    ``+``, ``-`` and ``*`` take numbers, or distributions as independent of each other: ``die +
    die`` is two dice, and ``2 * die`` is one die doubled. They raise ParameterError if an outcome
    is no number, and TooLargeError if the result is out of reach.

    >>> die = Distribution.uniform(range(1, 7))
    >>> die.mean(), die.sf(4), (die + die).pmf(7)
    (7/2, 1/3, 1/6)
    >>> Distribution({0: "1 - p", 1: "p"}).variance()
    -p**2 + p
    """

    __array_ufunc__ = None  # Or NumPy's numbers would take it for a list of its outcomes.

    def __init__(self, mapping_or_pairs: Pairs):
        self._chances = _read(mapping_or_pairs)

    @classmethod
    def _holding(cls, chances: Chances) -> "Distribution":
        made = cls.__new__(cls)
        vars(made).update(_chances=chances)
        return made

    # Pickles name these two.
    @classmethod
    def _of(cls, pairs: Iterable[tuple[Any, sympy.Expr]]) -> "Distribution":
        return cls._holding(stated(pairs))

    @classmethod
    def _of_weights(cls, pairs: Iterable[tuple[Any, Whole]]) -> "Distribution":
        weights = gathered(pair for pair in pairs if pair[1])
        return cls._holding(ordered(weights, sum(weights.values())))

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self._chances, Weights):
            weights = map(int, self._chances.weights)
            return self._of_weights, (list(zip(self, weights, strict=True)),)
        return self._of, (list(self.items()),)

    def __repr__(self) -> str:
        return f"Distribution({source(self)})"

    @classmethod
    def uniform(cls, outcomes: Iterable[Any]) -> "Distribution":
        """Give each entry the same chance, so that a repeated outcome is that much likelier.

        >>> Distribution.uniform("aab")
        Distribution({'a': '2/3', 'b': '1/3'})
        """
        return cls._holding(reading.read_entries(outcomes))

    @classmethod
    def from_weights(cls, mapping_or_pairs: Pairs) -> "Distribution":
        """Divide each weight by the total. A negative one, or a total of 0, raises ParameterError.

        >>> Distribution.from_weights({"red": 18, "black": 18, "green": 1})["green"]
        1/37
        """
        return cls._holding(reading.read_weights(mapping_or_pairs))

    @classmethod
    def deal(cls, urn: Iterable[Any] | Mapping[Any, int], count: int) -> "Distribution":
        """Draw ``count`` without replacement, from labels or from ``{label: how many}``.

        An outcome is the hand, as a sorted tuple. Labels that have no order keep the urn's. A hand
        larger than the urn raises ParameterError, and too many hands TooLargeError.

        >>> Distribution.deal({"b": 1, "r": 3}, 2)
        Distribution({('b', 'r'): '1/2', ('r', 'r'): '1/2'})
        """
        return cls._holding(reading.read_deal(urn, count))

    # With no self, Distribution.joint(d, e) and d.joint(e) are the same.
    def joint(*distributions: Pairs) -> "Distribution":
        """Return the distribution of the tuple of independent outcomes, one from each.

        >>> Distribution.joint(Distribution.uniform("HT"), {1: "1/3", 2: "2/3"})["H", 2]
        1/3
        """
        return Distribution._holding(combining.joint(list(map(_read, distributions))))

    def given(self, predicate: Callable[[Any], object]) -> "Distribution":
        """Return the distribution on the condition that ``predicate`` is true.

        A condition that never holds raises ParameterError.

        >>> Distribution.uniform(range(1, 7)).given(lambda face: face > 4)
        Distribution({5: '1/2', 6: '1/2'})
        """
        places = self._where(predicate)
        if not places or (not self._chances.is_rational and self._chances.among(places).is_zero):
            raise ParameterError("predicate is true of no possible outcome; widen the condition")
        return self._holding(self._chances.restricted(places))

    def map(self, function: Callable[[Any], Any]) -> "Distribution":
        """Return the distribution of ``function(outcome)``.

        >>> Distribution.uniform(range(1, 7)).map(lambda face: face == 6)
        Distribution({False: '5/6', True: '1/6'})
        """
        require_function(function, "function")
        return self._holding(self._chances.renamed([plain(function(x)) for x in self]))

    def bind(self, function: Callable[[Any], Pairs]) -> "Distribution":
        """Return the distribution of a second stage, whose chances are ``function(outcome)``.

        The function returns a distribution, a mapping or pairs; all else raises ParameterError.

        >>> Distribution.uniform([1, 2]).bind(lambda sides: Distribution.uniform(range(sides)))
        Distribution({0: '3/4', 1: '1/4'})
        """
        require_function(function, "function")

        def following(outcome: Any) -> Chances:
            returned = function(outcome)
            try:
                return _read(returned)
            except ParameterError as error:
                raise ParameterError(f"after the outcome {brief(outcome)}, {error}") from None

        return self._holding(combining.mixture(self._chances, map(following, self)))

    def sum_of(
        self, count: "int | Distribution", *, highest: int | None = None, lowest: int | None = None
    ) -> "Distribution":
        """Return the distribution of the sum of ``count`` independent copies.

        With ``highest`` or ``lowest``, only that many are added. To keep more than a fixed count
        raises ParameterError; where a random count falls short, all are kept.

        >>> die = Distribution.uniform(range(1, 7))
        >>> die.sum_of(3).pmf(18), die.sum_of(4, highest=3).pmf(18), die.sum_of(die).mean()
        (1/216, 7/432, 49/4)
        """
        is_random = isinstance(count, Mapping)
        counts = _read(count) if is_random else sums.certain(count)
        counts = counts.renamed([reading.read_rolls(number) for number in counts.outcomes])
        if highest is None and lowest is None:
            return self._holding(sums.repeated(self._chances, counts))
        if highest is not None and lowest is not None:
            raise ParameterError("give highest or lowest, not both")
        name, given = ("highest", highest) if lowest is None else ("lowest", lowest)
        kept = read_count(given, name)
        if not is_random and kept > counts.outcomes[0]:
            raise ParameterError(
                f"{name} is {brief(kept)}, more than the count of {brief(count)}; are they swapped?"
            )
        add_up = sums.of_highest if lowest is None else sums.of_lowest
        return self._holding(add_up(self._chances, counts, kept))

    def __add__(self, other: "Distribution | Number") -> "Distribution":
        return self._holding(sums.added(self._chances, _operand(other)))

    def __mul__(self, other: "Distribution | Number") -> "Distribution":
        return self._holding(sums.multiplied(self._chances, _operand(other)))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "Distribution":
        return self * -1

    def __sub__(self, other: "Distribution | Number") -> "Distribution":
        return self + -self._holding(_operand(other))

    def __rsub__(self, other: Number) -> "Distribution":
        return -self + other

    def subs(self, *substitution: Any) -> "Distribution":
        """Put values in for symbols, all at once: ``subs(p, "3/5")`` or ``subs({p: 0.6})``.

        A float means the decimal typed. Values that leave no distribution raise ParameterError.

        >>> Distribution({0: "1 - p", 1: "p"}).subs("p", 0.6)
        Distribution({0: '2/5', 1: '3/5'})
        """
        put = read_substitution(substitution, _expressions_in(tuple(self.items())))

        def put_in(value: Any) -> Any:
            if type(value) is tuple:
                return tuple(map(put_in, value))
            return put(value) if isinstance(value, sympy.Expr) else value

        return Distribution(map(put_in, self.items()))


def trusted(pairs: Iterable[tuple[Any, sympy.Expr]]) -> Distribution:
    """Make a distribution from plain outcomes, and chances that are known to add up to 1."""
    return Distribution._of(pairs)  # noqa: SLF001


def weighted(pairs: Iterable[tuple[Any, Whole]]) -> Distribution:
    """Make a distribution from plain outcomes and whole weights, with no gcd for each."""
    return Distribution._of_weights(pairs)  # noqa: SLF001


def _read(given: Any) -> Chances:
    return chances_of(given) if isinstance(given, Distribution) else reading.read_chances(given)


def _operand(other: Any) -> Chances:
    if isinstance(other, Distribution):
        return chances_of(other)
    return sums.certain(reading.read_operand(other))


def _expressions_in(value: Any) -> Iterator[sympy.Expr]:
    if isinstance(value, sympy.Expr):
        yield value
    elif type(value) is tuple:
        for part in value:
            yield from _expressions_in(part)
