"""What can be asked of a distribution."""

import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any

import sympy

from exactprob.distribution import moments, showing
from exactprob.distribution.chances import Chances
from exactprob.distribution.comparing import compared, is_exact_key, is_rising, is_searchable
from exactprob.errors import MissingExtraError, ParameterError
from exactprob.numbers.outcomes import plain, require_function
from exactprob.numbers.reading import Number, read_chance, read_count, read_number, sign_of
from exactprob.rendering.document import Block, jupyter_latex, latex_block
from exactprob.rendering.tables import Table
from exactprob.symbolic.fields import total


class Questions(Mapping[Any, sympy.Expr], Block):
    """The half of :class:`Distribution` that gives answers; the other makes distributions."""

    _chances: Chances

    @cached_property
    def _places(self) -> dict[Any, int]:
        return {outcome: place for place, outcome in enumerate(self)}

    @cached_property
    def _has_exact_keys(self) -> bool:
        return all(map(is_exact_key, self))

    @cached_property
    def _is_searchable(self) -> bool:
        return is_searchable(self)

    @cached_property
    def _is_rational(self) -> bool:
        return {int, Fraction}.issuperset(map(type, self))

    def __getitem__(self, outcome: Any) -> sympy.Expr:
        return self._chances.at(self._places[plain(outcome)])

    def __contains__(self, outcome: object) -> bool:
        return plain(outcome) in self._places

    def __iter__(self) -> Iterator[Any]:
        return iter(self._chances.outcomes)

    def __len__(self) -> int:
        return len(self._chances.outcomes)

    def __hash__(self) -> int:
        return hash(frozenset(self.items()))

    def pmf(self, x: Any) -> sympy.Expr:
        """Return the chance of the outcome ``x``, which is 0 if it cannot occur.

        A number counts however it is written: 0.5, "1/2" and ``Fraction(1, 2)`` are one.

        >>> from exactprob import Distribution
        >>> Distribution.uniform([0.5, 0.5, 2]).pmf("1/2")
        2/3
        """
        if is_exact_key(x) and (x in self or not isinstance(x, str)) and self._has_exact_keys:
            return self.get(x, sympy.S.Zero)
        return self.probability(compared(x, self, operator.eq))

    def cdf(self, x: Any) -> sympy.Expr:
        """Return the chance of an outcome that is ``x`` or less.

        An outcome that cannot be compared with ``x`` raises ParameterError.

        >>> from exactprob import Distribution
        >>> Distribution.uniform(range(1, 7)).cdf(2)
        1/3
        """
        if self._is_searchable:
            return self._chances.before(self._count_up_to(x))
        return self.probability(compared(x, self, operator.le))

    def sf(self, x: Any) -> sympy.Expr:
        """Return the chance of an outcome that is more than ``x``, which is 1 - ``cdf(x)``.

        >>> from exactprob import Distribution
        >>> Distribution.uniform(range(1, 7)).sf(2)
        2/3
        """
        if self._is_searchable:
            return self._chances.onward(self._count_up_to(x))
        test = compared(x, self, operator.le)
        return self.probability(lambda outcome: not test(outcome))

    def _count_up_to(self, x: Any) -> int:
        if type(x) in (int, Fraction) and self._is_rational:
            return bisect_right(self._chances.outcomes, x)
        test = compared(x, self, operator.le)
        return bisect_left(self._chances.outcomes, True, key=lambda outcome: not test(outcome))

    def quantile(self, q: Number) -> Any:
        """Return the smallest possible outcome whose ``cdf`` is at least ``q``.

        Symbolic chances, and outcomes that have no order, raise ParameterError.

        >>> from exactprob import Distribution
        >>> Distribution.uniform(range(1, 7)).quantile("1/2")
        3
        """
        level = read_chance(q, "q")
        if not (self._is_rational or is_rising(self)):
            raise ParameterError(
                "quantile needs outcomes that can be sorted; change them with .map(...) or "
                "leave some out with .given(...)"
            )

        def is_reached(last: int) -> bool:
            sign = sign_of(total([self._chances.before(last + 1), -level]), "q")
            if sign is None:
                raise ParameterError("quantile needs numbers; put them in with .subs(...)")
            return sign >= 0

        return self._chances.outcomes[bisect_left(range(len(self) - 1), True, key=is_reached)]

    def probability(self, predicate: Callable[[Any], object]) -> sympy.Expr:
        """Return the chance of an outcome for which ``predicate`` is true.

        >>> from exactprob import Distribution
        >>> Distribution.uniform("banana").probability(lambda letter: letter in "aeiou")
        1/2
        """
        return self._chances.among(self._where(predicate))

    def _where(self, predicate: Callable[[Any], object]) -> list[int]:
        require_function(predicate, "predicate")
        return [place for place, outcome in enumerate(self) if predicate(outcome)]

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

    def to_numpy(self) -> tuple[Any, Any]:
        """Return two flat arrays: the outcomes, unchanged, and their chances, correctly rounded.

        Outcomes that NumPy's own types would change, such as fractions and tuples, are kept as
        objects. Symbolic chances raise ParameterError.

        >>> from exactprob import Distribution
        >>> Distribution.uniform([1, 5, 5, 5]).to_numpy()
        (array([1, 5]), array([0.25, 0.75]))
        """
        try:
            import numpy
        except ImportError as error:
            raise MissingExtraError("numpy", "plot") from error
        if self._chances.has_symbols():
            raise ParameterError("to_numpy needs numbers as chances; put them in with .subs(...)")
        kinds = set(map(type, self))
        fits = kinds in ({bool}, {float}) or (kinds == {int} and max(map(abs, self)) < 2**63)
        outcomes = numpy.array(list(self)) if fits else numpy.fromiter(self, object, len(self))
        return outcomes, numpy.array(self._chances.doubles())

    def table(self, digits: int = 6) -> Table:
        """Return every row, with decimals of this many digits: to print, to show or for ``latex``.

        >>> from exactprob import Distribution
        >>> Distribution.uniform("aab").table(3)
        outcome  probability  decimal
        a        2/3          0.667
        b        1/3          0.333
        """
        return showing.table(self._chances, read_count(digits, "digits", 1))

    def _latex_block(self) -> str:
        return latex_block(self.table())

    def _screen_lines(self) -> list[str]:
        return showing.summary(self._chances)

    def _repr_latex_(self) -> str:
        return jupyter_latex(self)


def chances_of(distribution: Questions) -> Chances:
    return distribution._chances  # noqa: SLF001


def table_of(distribution: Questions, digits: int = showing.SHOWN_DIGITS) -> Table:
    return distribution.table(digits)


def weights_of(distribution: Questions) -> tuple[tuple[Any, ...], tuple[int, ...], int] | None:
    """Return the outcomes, their weights and the least denominator; None unless all is rational."""
    chances = chances_of(distribution)
    if not chances.is_rational:
        return None
    whole = chances.whole()
    return tuple(whole.outcomes), tuple(map(int, whole.weights)), int(whole.denominator)
