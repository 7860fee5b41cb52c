"""The functions of a discrete law, and of a continuous one."""

from typing import Any

import sympy
from sympy import Expr

from exactprob import limits
from exactprob.distribution import Distribution, trusted
from exactprob.errors import ParameterError
from exactprob.limits.units import TERM
from exactprob.numbers.reading import Number, read_chance
from exactprob.quantity import require_numbers
from exactprob.stats.formula import kernel_of
from exactprob.stats.formulas import FAMILIES
from exactprob.stats.kinds import read_point
from exactprob.stats.law import Law as Law
from exactprob.stats.law import model_of as model_of
from exactprob.stats.law import twofold
from exactprob.stats.results import fraction

_SECONDS_PER_FORMULA = 20 * TERM


class DiscreteLaw(Law):
    """A law of whole numbers."""

    @twofold
    def pmf(self, k: Number) -> Expr:
        """Return the chance that X is ``k``: 0 if ``k`` is outside the support or not whole.

        >>> from exactprob import stats
        >>> stats.binom.pmf(2, 4, "1/2"), stats.binom.pmf(2.5, 4, "1/2")
        (3/8, 0)
        """
        return self._formula("pmf", read_point(k, "k"))

    @twofold
    def cdf(self, k: Number) -> Expr:
        """Return the chance that X is ``k`` or less, for any real ``k``.

        >>> from exactprob import stats
        >>> stats.binom.cdf(3 * 10**7, 10**8, "0.3").evalf(20)
        0.50004933192735230102
        """
        return self._formula("cdf", read_point(k, "k"))

    @twofold
    def sf(self, k: Number) -> Expr:
        """Return the chance that X is more than ``k``, which is 1 - ``cdf(k)`` with no loss.

        >>> from exactprob import stats
        >>> stats.poisson.sf(100, 1).evalf(5)
        3.9415e-161
        """
        return self._formula("sf", read_point(k, "k"))

    @twofold
    def logpmf(self, k: Number) -> Expr:
        """Return the natural log of ``pmf(k)``, which is ``-oo`` where that is 0.

        >>> from exactprob import stats
        >>> float(stats.poisson.logpmf(0, "1e-300"))
        -1e-300
        """
        return self._formula("logpmf", read_point(k, "k"))

    @twofold
    def logcdf(self, k: Number) -> Expr:
        """Return the natural log of ``cdf(k)``, which is ``-oo`` where that is 0.

        >>> from exactprob import stats
        >>> stats.nbinom.logcdf(5, 200, "0.01").evalf(14)
        -899.30562077458
        """
        return self._formula("logcdf", read_point(k, "k"))

    @twofold
    def logsf(self, k: Number) -> Expr:
        """Return the natural log of ``sf(k)``, which is ``-oo`` where that is 0.

        >>> from exactprob import stats
        >>> stats.hypergeom.logsf(10_000, 10**7, 10**6, 50_000).evalf(9)
        -2239.77125
        """
        return self._formula("logsf", read_point(k, "k"))

    @twofold
    def ppf(self, q: Number) -> Expr:
        """Return the least k whose ``cdf`` is ``q`` or more.

        As in SciPy, ``q`` = 0 gives one less than the support's lower end, and ``q`` = 1 its upper
        end, which may be ``oo``. A tie that cannot be decided raises TooLargeError.

        >>> from exactprob import stats
        >>> stats.binom.ppf("1/2", 10**30 + 1, "1/2")
        500000000000000000000000000000
        """
        return self._quantile("ppf", "cdf", q)

    @twofold
    def isf(self, q: Number) -> Expr:
        """Return the least k whose ``sf`` is ``q`` or less. It equals ``ppf(1 - q)``.

        >>> from exactprob import stats
        >>> stats.binom.isf(1e-20, 10**4, 4e-5)
        16
        """
        return self._quantile("isf", "sf", q)

    def _quantile(self, function: str, tail: str, q: Any) -> Expr:
        # No number of digits could show that a level is one of this law's own steps.
        is_step = isinstance(q, FAMILIES[self._kind][tail]) and not q.free_symbols
        if is_step and q.args[1:] == self._model.parameters:
            return sympy.floor(q.args[0])
        return self._formula(function, read_chance(q, "q"))

    @twofold
    def distribution(self) -> Distribution:
        """Return the law as a :class:`~exactprob.Distribution`, which can be added and mapped.

        A law with endlessly many outcomes, or with a symbol for a size, raises ParameterError.

        >>> from exactprob import stats
        >>> stats.betabinom.distribution(2, 1, 2)
        Distribution({0: '1/2', 1: '1/3', 2: '1/6'})
        """
        model = self._model
        low, high = model.support()
        if high is sympy.oo:
            raise ParameterError(
                f"{model.name} has endlessly many outcomes, and a Distribution finitely many; "
                "use its pmf, cdf and sf"
            )
        require_numbers("distribution", (low, high))
        if all(parameter.is_Rational for parameter in model.parameters):
            law = kernel_of(model)
            return trusted(enumerate(map(fraction, law.masses()), law.reach()[0]))
        limits.require(
            limits.Cost(limits.capped(high.p) * _SECONDS_PER_FORMULA), "the distribution"
        )
        return trusted((k, model.mass(sympy.S(k)).doit()) for k in range(low, high + 1))


class ContinuousLaw(Law):
    """A law with a density."""

    @twofold
    def pdf(self, x: Number) -> Expr:
        """Return the density at ``x``: 0 outside the support, and at an end of it the limit.

        >>> from exactprob import stats
        >>> stats.beta.pdf("1/4", 2, 3), stats.beta.pdf(0, "1/2", 3)
        (27/16, oo)
        """
        return self._formula("pdf", read_point(x, "x"))

    @twofold
    def cdf(self, x: Number) -> Expr:
        """Return the chance that X is ``x`` or less.

        >>> from exactprob import stats
        >>> stats.beta.cdf("3/10", "5/2", "7/2").evalf(26)
        0.29675298929566639863798951
        """
        return self._formula("cdf", read_point(x, "x"))

    @twofold
    def sf(self, x: Number) -> Expr:
        """Return the chance that X is more than ``x``, which is 1 - ``cdf(x)`` with no loss.

        >>> from exactprob import stats
        >>> stats.beta.sf("1/2", 128, 1048704).evalf(8)
        3.5975555e-315179
        """
        return self._formula("sf", read_point(x, "x"))

    @twofold
    def logpdf(self, x: Number) -> Expr:
        """Return the natural log of ``pdf(x)``, which is ``-oo`` where that is 0.

        >>> from exactprob import stats
        >>> stats.beta.logpdf("1/4", 2, 3).doit()
        log(27/16)
        """
        return self._formula("logpdf", read_point(x, "x"))

    @twofold
    def logcdf(self, x: Number) -> Expr:
        """Return the natural log of ``cdf(x)``, which is ``-oo`` where that is 0.

        >>> from exactprob import stats
        >>> stats.beta.logcdf("1/2", 128, 1048704).evalf(8)
        -3.5975555e-315179
        """
        return self._formula("logcdf", read_point(x, "x"))

    @twofold
    def logsf(self, x: Number) -> Expr:
        """Return the natural log of ``sf(x)``, which is ``-oo`` where that is 0.

        >>> from exactprob import stats
        >>> stats.beta.logsf(1, 2, 3)
        -oo
        """
        return self._formula("logsf", read_point(x, "x"))
