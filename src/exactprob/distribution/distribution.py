"""Finite probability distributions with exact or symbolic chances."""

import math
import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from fractions import Fraction
from functools import cached_property, partial
from importlib import import_module
from itertools import compress
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, TypeVar

import sympy

from exactprob.arith.outcomes import PLAIN_TYPES, all_plain, called, plain, require_function
from exactprob.arith.parse import Number, read_chance, read_count, read_number, sign_of
from exactprob.display.document import Shown
from exactprob.display.tables import Table
from exactprob.display.text import source
from exactprob.distribution import arithmetic, display, moments, operators, reading, sampling
from exactprob.distribution.comparing import (
    compared,
    is_exact_key,
    is_rising,
    is_searchable,
    is_whole,
)
from exactprob.distribution.weights import Chances, Weights, ordered, stated
from exactprob.errors import OperandError, ParameterError, brief
from exactprob.pickles import public
from exactprob.symbolic.fields import are_equal, total
from exactprob.symbolic.substitution import read_substitution

if TYPE_CHECKING:
    from exactprob.distribution.infinite import InfiniteDistribution

T = TypeVar("T")
Pairs: TypeAlias = Mapping[Any, Number] | Iterable[tuple[Any, Number]]
Operand: TypeAlias = "Distribution | Number | tuple[Number, ...]"


def _operator(
    combine: Callable[[Chances, Chances], Chances], *, is_reflected: bool = False
) -> Callable[["Distribution", Operand], Any]:
    def method(self: "Distribution", other: Operand) -> Any:
        if reading.is_of_another_kind(other):
            return NotImplemented
        both = self._chances, _operand(other)
        return self._holding(combine(*(both[::-1] if is_reflected else both)), *both)

    return method


@public
class Distribution(Mapping[Any, sympy.Expr], Shown):
    """An immutable mapping from outcomes to their chances, which add up to 1.

    It is made from a mapping or from pairs. Repeated outcomes add up, impossible ones are left
    out, and outcomes that have an order are kept in it. Chances that do not add up to 1 raise
    ParameterError.

    ``+``, ``-``, ``*``, ``/``, ``//``, ``%`` and ``**`` take numbers, or distributions as
    independent of each other: ``die + die`` is two dice, and ``2 * die`` is one die doubled.
    ``abs`` works too, and tuples add and subtract place by place. They raise ParameterError if an
    outcome is no number or a divisor can be 0, and TooLargeError if the result is out of reach.

    >>> die = Distribution.uniform(range(1, 7))
    >>> die.mean(), die.sf(4), (die + die).pmf(7)
    (7/2, 1/3, 1/6)
    >>> Distribution({0: "1 - p", 1: "p"}).variance()
    p*(1 - p)
    """

    __array_ufunc__ = None  # Or NumPy's numbers would take it for a list of its outcomes.

    def __init__(self, mapping_or_pairs: Pairs):
        self._chances = _read(mapping_or_pairs)

    @classmethod
    def _holding(cls, chances: Chances, *sources: Chances) -> "Distribution":
        if any(source.zeros != "none" for source in sources):
            chances = copy(chances)
            chances.zeros = "inherited"
        made = cls.__new__(cls)
        vars(made).update(_chances=chances)
        return made

    @classmethod
    def _of(
        cls, pairs: Iterable[tuple[Any, sympy.Expr]], model: Sequence[sympy.Expr] = ()
    ) -> "Distribution":
        """Make one from plain outcomes, and chances that are known to add up to 1."""
        return cls._holding(stated(pairs, model))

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
        parts = list(map(_read, distributions))
        return Distribution._holding(arithmetic.joint(parts), *parts)

    def pool(*dice: Pairs) -> "Distribution":
        """Roll these independent dice together. An outcome is the sorted tuple of the rolls.

        Faces that have no order keep that in which the dice list them. Too many hands raise
        TooLargeError.

        >>> coin = Distribution.uniform("HT")
        >>> Distribution.pool(coin, coin)
        Distribution({('H', 'H'): '1/4', ('H', 'T'): '1/2', ('T', 'T'): '1/4'})
        """
        parts = list(map(_read, dice))
        return Distribution._holding(arithmetic.pool(parts), *parts)

    def __getitem__(self, outcome: Any) -> sympy.Expr:
        return self._chances.at(self._places[plain(outcome)])

    def __contains__(self, outcome: object) -> bool:
        return plain(outcome) in self._places

    def __iter__(self) -> Iterator[Any]:
        return iter(self._chances.outcomes)

    def __len__(self) -> int:
        return len(self._chances.outcomes)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Distribution) or self._chances.is_rational:
            return super().__eq__(other)
        return self.keys() == other.keys() and all(are_equal(self[x], other[x]) for x in self)

    def __hash__(self) -> int:
        return hash(frozenset((x, chance.is_Rational and chance) for x, chance in self.items()))

    def pmf(self, x: Any) -> sympy.Expr:
        """Return the chance of the outcome ``x``, which is 0 if it cannot occur.

        A number counts however it is written: 0.5, "1/2" and ``Fraction(1, 2)`` are one.

        >>> from exactprob import Distribution
        >>> Distribution.uniform([0.5, 0.5, 2]).pmf("1/2")
        2/3
        """
        self._require_outcome(x, "pmf")
        if is_exact_key(x) and (x in self or not isinstance(x, str)) and self._has_exact_keys:
            return self.get(x, sympy.S.Zero)
        return self._among(compared(x, self, operator.eq))

    def cdf(self, x: Any) -> sympy.Expr:
        """Return the chance of an outcome that is ``x`` or less.

        An outcome that cannot be compared with ``x`` raises ParameterError.

        >>> from exactprob import Distribution
        >>> Distribution.uniform(range(1, 7)).cdf(2)
        1/3
        """
        self._require_outcome(x, "cdf")
        if self._is_searchable:
            return self._chances.before(self._count_up_to(x))
        return self._among(compared(x, self, operator.le))

    def sf(self, x: Any) -> sympy.Expr:
        """Return the chance of an outcome that is more than ``x``, which is 1 - ``cdf(x)``.

        >>> from exactprob import Distribution
        >>> Distribution.uniform(range(1, 7)).sf(2)
        2/3
        """
        self._require_outcome(x, "sf")
        if self._is_searchable:
            return self._chances.onward(self._count_up_to(x))
        test = compared(x, self, operator.le)
        return self._among(lambda outcome: not test(outcome))

    def quantile(self, q: Number) -> Any:
        """Return the smallest possible outcome whose ``cdf`` is at least ``q``.

        Symbolic chances, and outcomes that have no order, raise ParameterError.

        >>> from exactprob import Distribution
        >>> Distribution.uniform(range(1, 7)).quantile("1/2")
        3
        """
        level = read_chance(q, "q")
        self._require_order("quantile")

        def is_reached(last: int) -> bool:
            sign = sign_of(total([self._chances.before(last + 1), -level]), "q")
            if sign is None:
                raise ParameterError("quantile needs numbers; put them in with .subs(...)")
            return sign >= 0

        return self._chances.outcomes[bisect_left(range(len(self) - 1), True, key=is_reached)]

    def ppf(self, q: Number) -> Any:
        """Return ``quantile(q)``, under SciPy's name.

        As in SciPy, ``q`` = 0 gives one less than the least outcome, if all are whole numbers.

        >>> from exactprob import Distribution
        >>> die = Distribution.uniform(range(1, 7))
        >>> die.ppf("1/2"), die.ppf(0)
        (3, 0)
        """
        outcome = self.quantile(q)
        is_before = read_chance(q, "q") == 0 and all(map(is_whole, self))
        return int(outcome) - 1 if is_before else outcome

    def isf(self, q: Number) -> Any:
        """Return the smallest outcome whose ``sf`` is at most ``q``. It equals ``ppf(1 - q)``.

        >>> from exactprob import Distribution
        >>> Distribution.uniform(range(1, 7)).isf("1/6")
        5
        """
        return self.ppf(1 - read_chance(q, "q"))

    def probability(self, predicate: Callable[[Any], object]) -> sympy.Expr:
        """Return the chance of an outcome for which ``predicate`` is true.

        >>> from exactprob import Distribution
        >>> Distribution.uniform("banana").probability(lambda letter: letter in "aeiou")
        1/2
        """
        return self._chances.among(self._where(predicate))

    def mean(self) -> sympy.Expr:
        """Return the expected value. An outcome that is no number raises ParameterError.

        >>> from exactprob import Distribution
        >>> Distribution.uniform(range(1, 7)).mean()
        7/2
        """
        return moments.moment(self._chances, 1, "the mean")

    def variance(self) -> sympy.Expr:
        """Return the expected square of the distance from the mean.

        >>> from exactprob import Distribution
        >>> Distribution.uniform(range(1, 7)).variance()
        35/12
        """
        return moments.variance(self._chances)

    def var(self) -> sympy.Expr:
        """Return ``variance()``, under SciPy's name.

        >>> from exactprob import Distribution
        >>> Distribution.uniform(range(1, 7)).var()
        35/12
        """
        return self.variance()

    def covariance(self) -> sympy.Expr:
        """Return the covariance of the two numbers in an outcome, which must be a pair.

        >>> from exactprob import Distribution
        >>> die = Distribution.uniform(range(1, 7))
        >>> die.joint(die).map(lambda rolls: (rolls[0], sum(rolls))).covariance()
        35/12
        """
        return moments.covariance(self._chances)

    def std(self) -> sympy.Expr:
        """Return the standard deviation, the square root of the variance.

        >>> from exactprob import Distribution
        >>> Distribution.uniform(range(1, 7)).std()
        sqrt(105)/6
        """
        return moments.square_root(self.variance())

    def moment(self, k: int) -> sympy.Expr:
        """Return the expected ``k``-th power: the raw moment, not the central one.

        >>> from exactprob import Distribution
        >>> Distribution.uniform(range(1, 7)).moment(2)
        91/6
        """
        return moments.moment(self._chances, read_count(k, "k"), "a moment")

    def pgf(self, z: Number) -> sympy.Expr:
        """Return the generating function, the expected value of ``z**outcome``.

        An outcome that is not a whole number raises ParameterError.

        >>> from exactprob import Distribution
        >>> Distribution.uniform([0, 2]).pgf("z")
        z**2/2 + 1/2
        """
        return moments.generating_function(self._chances, read_number(z, "z"))

    def sample(self, rng: Any = None) -> Any:
        """Return one outcome at random: by ``random``, a ``random.Random`` or a NumPy generator.

        :func:`exact` follows this draw, and only there may the chances hold symbols.

        >>> import random
        >>> Distribution({"heads": "1/3", "tails": "2/3"}).sample(random.Random(1))
        'heads'
        """
        follow = sampling.follower.get()
        return self._sampler(rng) if follow is None else follow(self)

    def to_numpy(self) -> tuple[Any, Any]:
        """Return two flat arrays: the outcomes, unchanged, and their chances, correctly rounded.

        Outcomes that NumPy's own types would change, such as fractions and tuples, are kept as
        objects. Symbolic chances raise ParameterError.

        >>> from exactprob import Distribution
        >>> Distribution.uniform([1, 5, 5, 5]).to_numpy()
        (array([1, 5]), array([0.25, 0.75]))
        """
        import numpy

        if self._chances.has_symbols():
            raise ParameterError("to_numpy needs numbers as chances; put them in with .subs(...)")
        kinds = self._kinds
        fits = kinds in ({bool}, {float}) or (kinds == {int} and max(map(abs, self)) < 2**63)
        outcomes = numpy.array(list(self)) if fits else numpy.fromiter(self, object, len(self))
        return outcomes, numpy.array(self._chances.doubles())

    def table(
        self,
        digits: int = 6,
        *,
        percent: bool = False,
        cumulative: bool = False,
        exact: bool = True,
    ) -> Table:
        """Return every row, with decimals of this many digits: to print, to show or for ``latex``.

        ``percent`` writes the decimals as percentages. ``cumulative`` adds the chances of at most
        and at least each outcome, and raises ParameterError if the outcomes have no order.
        ``exact=False`` leaves out the fractions, and raises it if a chance holds a symbol.

        >>> from exactprob import Distribution
        >>> Distribution.uniform("aab").table(3)
        outcome  probability  decimal
        a        2/3          0.667
        b        1/3          0.333
        >>> Distribution.uniform([1, 1, 2]).table(3, percent=True, cumulative=True, exact=False)
        outcome  percent  at most  at least
        1        66.7%    66.7%    100%
        2        33.3%    100%     33.3%
        """
        digits = read_count(digits, "digits", 1)
        if cumulative:
            self._require_order("a cumulative table")
        return display.table(
            self._chances, digits, percent=percent, cumulative=cumulative, exact=exact
        )

    def given(self, predicate: Callable[[Any], object]) -> "Distribution":
        """Return the distribution on the condition that ``predicate`` is true.

        A condition that never holds raises ParameterError.

        >>> Distribution.uniform(range(1, 7)).given(lambda face: face > 4)
        Distribution({5: '1/2', 6: '1/2'})
        """
        places = self._where(predicate)
        if not places or (not self._chances.is_rational and self._chances.among(places).is_zero):
            raise ParameterError("predicate is true of no possible outcome; widen the condition")
        return self._holding(self._chances.restricted(places), self._chances)

    def posterior(self, likelihood: Callable[[Any], Number]) -> "Distribution":
        """Return the distribution after something was seen, by Bayes' rule.

        ``likelihood(outcome)`` is the chance of what was seen, or its density; True counts as 1.
        One that is negative, or 0 for every outcome, raises ParameterError.

        >>> Distribution.uniform([4, 6]).posterior(lambda sides: Fraction(1, sides))
        Distribution({4: '3/5', 6: '2/5'})
        """
        require_function(likelihood, "likelihood")
        chances = reading.read_posterior(self._chances, self._results(likelihood))
        return self._holding(chances, self._chances)

    def clip(self, high: Number) -> "Distribution":
        """Return the distribution of the lesser of the outcome and ``high``.

        An outcome that cannot be compared with ``high`` raises ParameterError.

        >>> Distribution.uniform(range(1, 7)).clip(2)
        Distribution({1: '1/6', 2: '5/6'})
        """
        bound = high if high == math.inf else reading.read_operand(high)
        is_below = compared(bound, self, operator.lt)
        clipped = self._chances.renamed([x if is_below(x) else bound for x in self])
        return self._holding(clipped, self._chances)

    def map(self, function: Callable[[Any], Any]) -> "Distribution":
        """Return the distribution of ``function(outcome)``.

        >>> Distribution.uniform(range(1, 7)).map(lambda face: face == 6)
        Distribution({False: '5/6', True: '1/6'})
        """
        require_function(function, "function")
        return self._holding(
            self._chances.renamed(all_plain(self._results(function))), self._chances
        )

    def bind(self, function: Callable[[Any], Any]) -> Any:
        """Return the distribution of a second stage, whose chances are ``function(outcome)``.

        The function returns a distribution, a law, a mapping or pairs; all else raises
        ParameterError. If a stage has no last outcome, the result is an InfiniteDistribution.

        >>> Distribution.uniform([1, 2]).bind(lambda sides: Distribution.uniform(range(sides)))
        Distribution({0: '3/4', 1: '1/4'})
        """
        require_function(function, "function")

        with_zeros: list[Chances] = []
        endless: dict[object, InfiniteDistribution] = {}

        def following(outcome: Any) -> Chances:
            if reading.is_of_another_kind(returned := reading.unfrozen(function(outcome))):
                endless[marker := object()] = returned
                return arithmetic.certain(marker)
            try:
                chances = _read(returned)
            except ParameterError as error:
                raise ParameterError(f"after the outcome {brief(outcome)}, {error}") from None
            if chances.zeros != "none":
                with_zeros[:] = [chances]
            return chances

        mixed = arithmetic.mixture(self._chances, self._results(following))
        if endless:
            return _infinite().mixture(mixed, endless)
        return self._holding(mixed, self._chances, *with_zeros)

    def explode(self, predicate: Callable[[Any], object] | None = None) -> Any:
        """Roll again and add, for as long as ``predicate`` is true of the roll.

        By default that is on the highest outcome. The result is an InfiniteDistribution, unless
        no outcome explodes. If all do, or if one is not whole, it raises ParameterError.

        >>> die = Distribution.uniform(range(1, 7))
        >>> die.explode().mean(), die.explode(lambda face: face >= 5).pmf(7)
        (21/5, 1/18)
        """
        places = None if predicate is None else self._where(predicate)
        return self if places == [] else _infinite().exploded(self._chances, places)

    def sum_of(self, count: Any, *, highest: int | None = None, lowest: int | None = None) -> Any:
        """Return the distribution of the sum of ``count`` independent copies.

        ``count`` is a whole number, a distribution or a law. One with no last outcome gives an
        InfiniteDistribution, but coins of 0 and 1 keep a Poisson or binomial count such a law.

        Tuples add place by place. Of numbers, ``highest`` or ``lowest`` adds only that many. To
        keep more than a fixed count raises ParameterError; where a random count falls short, all
        are kept.

        >>> die = Distribution.uniform(range(1, 7))
        >>> die.sum_of(3).pmf(18), die.sum_of(4, highest=3).pmf(18), die.sum_of(die).mean()
        (1/216, 7/432, 49/4)
        """
        are_coins = hasattr(count, "_thinned") and highest is lowest is None and set(self) <= {0, 1}
        if are_coins and (thinned := count._thinned(self.pmf(1))) is not None:
            return thinned
        if reading.is_of_another_kind(count := reading.unfrozen(count)):
            return _infinite().compound(self, count, {"highest": highest, "lowest": lowest})
        is_random = isinstance(count, Mapping)
        counts = _read(count) if is_random else arithmetic.certain(count)
        sources = self._chances, counts
        counts = counts.renamed([reading.read_rolls(number) for number in counts.outcomes])
        if highest is None and lowest is None:
            return self._holding(arithmetic.repeated(self._chances, counts), *sources)
        if highest is not None and lowest is not None:
            raise ParameterError("give highest or lowest, not both")
        name, given = ("highest", highest) if lowest is None else ("lowest", lowest)
        kept = read_count(given, name)
        if not is_random and kept > counts.outcomes[0]:
            raise ParameterError(
                f"{name} is {brief(kept)}, more than the count of {brief(count)}; are they swapped?"
            )
        add_up = arithmetic.of_highest if lowest is None else arithmetic.of_lowest
        return self._holding(add_up(self._chances, counts, kept), *sources)

    __add__ = __radd__ = _operator(arithmetic.added)
    __mul__ = __rmul__ = _operator(arithmetic.multiplied)
    __sub__ = _operator(arithmetic.subtracted)
    __rsub__ = _operator(arithmetic.subtracted, is_reflected=True)
    __truediv__ = _operator(operators.quotient)
    __rtruediv__ = _operator(operators.quotient, is_reflected=True)
    __floordiv__ = _operator(operators.floor_quotient)
    __rfloordiv__ = _operator(operators.floor_quotient, is_reflected=True)
    __mod__ = _operator(operators.remainder)
    __rmod__ = _operator(operators.remainder, is_reflected=True)

    def __pow__(self, other: Operand, modulus: None = None) -> Any:
        if modulus is not None:
            self._has_no_operator()
        return _operator(operators.power)(self, other)

    def __rpow__(self, other: Operand) -> Any:
        if type(other) is float and abs(other) in (0, 1):
            raise OperandError(
                f"the base {other} may be a Fraction that Python has rounded; give it as an int, "
                "or write d.map(lambda v: base**v)"
            )
        return _operator(operators.power, is_reflected=True)(self, other)

    def __pos__(self) -> "Distribution":
        return self._holding(arithmetic.scaled(self._chances, 1), self._chances)

    def __neg__(self) -> "Distribution":
        return self._holding(arithmetic.scaled(self._chances, -1), self._chances)

    def __abs__(self) -> "Distribution":
        return self._holding(operators.absolute(self._chances), self._chances)

    def _has_no_operator(self, *others: object) -> NoReturn:
        raise OperandError(
            "a Distribution has + - * / // % ** and abs; for anything else write "
            "d.map(lambda v: ...) or d.joint(e).map(...), and for the sum of 3 rolls d.sum_of(3)"
        )

    __matmul__ = __rmatmul__ = __divmod__ = __rdivmod__ = __round__ = __invert__ = _has_no_operator
    __and__ = __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = _has_no_operator
    __lshift__ = __rlshift__ = __rshift__ = __rrshift__ = _has_no_operator
    __floor__ = __ceil__ = __trunc__ = _has_no_operator

    def _has_no_order(self, other: object) -> NoReturn:
        raise OperandError(
            "a Distribution is not more or less than anything; for the chance of d > 3 write "
            "d.sf(3) or d.probability(lambda v: v > 3), and for that of d > e write (d - e).sf(0)"
        )

    __lt__ = __le__ = __gt__ = __ge__ = _has_no_order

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

        made = Distribution(map(put_in, self.items()))
        if not any(x.has(sympy.zoo, sympy.I) for x in _expressions_in(tuple(self))):
            for part in _expressions_in(tuple(made)):
                if part.has(sympy.zoo, sympy.nan) or part.is_extended_real is False:
                    raise ParameterError(
                        f"those values make {brief(part)} of an outcome, by a division by 0 or a "
                        "root of a negative number; use others"
                    )
        return made

    def __repr__(self) -> str:
        return f"Distribution({source(self)})"

    def _parts(self, on_screen: bool) -> list[object]:
        return display.summary(self._chances) if on_screen else [self.table()]

    def __getstate__(self) -> dict[str, Any]:
        if isinstance(self._chances, Weights):
            weights = dict(zip(self, map(int, self._chances.weights), strict=True))
            return {"weights": weights, "zeros": self._chances.zeros}
        return {
            "chances": list(self.items()),
            "model": self._chances.model,
            "zeros": self._chances.zeros,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if weights := state.get("weights"):
            self._chances = ordered(weights, sum(weights.values()))
        else:
            self._chances = stated(state["chances"], state["model"])
        self._chances.zeros = state.get("zeros", "none")

    @cached_property
    def _places(self) -> dict[Any, int]:
        return {outcome: place for place, outcome in enumerate(self)}

    @cached_property
    def _sampler(self) -> Callable[[Any], Any]:
        return sampling.sampler_of(self._chances)

    @cached_property
    def _kinds(self) -> set[type]:
        return set(map(type, self))

    @cached_property
    def _has_stages(self) -> bool:
        return any(hasattr(kind, "pmf") for kind in self._kinds)

    @cached_property
    def _has_exact_keys(self) -> bool:
        return all(map(is_exact_key, self))

    @cached_property
    def _is_searchable(self) -> bool:
        return is_searchable(self)

    @cached_property
    def _is_rational(self) -> bool:
        return self._kinds <= {int, Fraction}

    def _count_up_to(self, x: Any) -> int:
        if type(x) in (int, Fraction) and self._is_rational:
            return bisect_right(self._chances.outcomes, x)
        test = compared(x, self, operator.le)
        return bisect_left(self._chances.outcomes, True, key=lambda outcome: not test(outcome))

    def _where(self, predicate: Callable[[Any], object]) -> list[int]:
        require_function(predicate, "predicate")
        verdicts = list(self._results(predicate))
        if Distribution in set(map(type, verdicts)):
            raise ParameterError(
                "predicate gives a Distribution, not True or False; for a second stage use bind"
            )
        return list(compress(range(len(verdicts)), verdicts))

    def _among(self, test: Callable[[Any], bool]) -> sympy.Expr:
        return self._chances.among([place for place, outcome in enumerate(self) if test(outcome)])

    def _results(self, function: Callable[[Any], T]) -> Iterator[T]:
        is_plain = PLAIN_TYPES.issuperset(self._kinds)
        return map(function if is_plain else partial(called, function), self)

    def _require_order(self, job: str) -> None:
        if not (self._is_rational or is_rising(self)):
            raise ParameterError(
                f"{job} needs outcomes that can be sorted; change them with .map(...) or "
                "leave some out with .given(...)"
            )

    def _require_outcome(self, x: Any, job: str) -> None:
        """Refuse a question to which 0 would be the answer by a misunderstanding alone."""
        is_law = isinstance(x, Shown)
        if (callable(x) or isinstance(x, range | set)) and type(x) not in self._kinds:
            raise ParameterError(
                f"{job} takes one outcome, not {brief(x)}; for the chance of an event, use "
                "probability(lambda v: ...)"
            )
        if is_law and type(x) not in self._kinds:
            raise ParameterError(
                f"{job} takes one outcome, not {brief(x)}; to compare two rolls, ask their "
                "difference, or use joint(...).probability(...)"
            )
        if not is_law and self._has_stages and x not in self:
            raise ParameterError(
                f"the outcomes are distributions themselves, so {brief(x)} is none of them; for a "
                "second stage, use bind in place of map"
            )


def _infinite() -> ModuleType:
    return import_module("exactprob.distribution.infinite")  # It is built on this module.


def _read(given: Any) -> Chances:
    given = reading.unfrozen(given)
    return given._chances if isinstance(given, Distribution) else reading.read_chances(given)


def _operand(other: Any) -> Chances:
    if isinstance(other, Distribution):
        return other._chances
    return arithmetic.certain(reading.read_operand(other))


def _expressions_in(value: Any) -> Iterator[sympy.Expr]:
    if isinstance(value, sympy.Expr):
        yield value
    elif type(value) is tuple:
        for part in value:
            yield from _expressions_in(part)
