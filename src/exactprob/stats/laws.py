"""The eight laws. Each is frozen by calling it, and bad parameters raise ParameterError."""

from collections.abc import Iterable

from exactprob.numbers.reading import Number
from exactprob.stats import models
from exactprob.stats.frozen import ContinuousLaw, DiscreteLaw, Law


class binom(DiscreteLaw):
    """The successes in ``n`` independent trials, each with the chance ``p``: from 0 to ``n``.

    >>> binom.pmf(1, 3, "1/3"), binom(3, "p").pmf(1).doit()
    (4/9, 3*p*(1 - p)**2)
    """

    _kind = models.Binomial

    def __init__(self, n: Number, p: Number) -> None:
        self._freeze(n, p)


class nbinom(DiscreteLaw):
    """The failures before the ``n``-th success, in trials with the chance ``p`` > 0: from 0 on.

    ``n`` is any number above 0: the chance of k is Gamma(k + n) / (Gamma(n) k!) p**n (1 - p)**k.

    >>> nbinom.cdf(1, 2, "1/2"), nbinom.pmf(1, "1/2", "1/4")
    (1/2, 3/16)
    """

    _kind = models.NegativeBinomial

    def __init__(self, n: Number, p: Number) -> None:
        self._freeze(n, p)


class geom(DiscreteLaw):
    """The trials with the chance ``p`` > 0 up to the first success, which counts: from 1 on.

    >>> geom.sf(4, "1/6"), geom.ppf("1/2", "1/6")
    (625/1296, 4)
    """

    _kind = models.Geometric

    def __init__(self, p: Number) -> None:
        self._freeze(p)


class poisson(DiscreteLaw):
    """A count with the mean ``mu`` >= 0, where k has the chance exp(-mu) mu**k / k!: from 0 on.

    >>> poisson.cdf(2, 3).doit(), float(poisson.cdf(2, 3))
    (17*exp(-3)/2, 0.42319008112684353)
    """

    _kind = models.Poisson

    def __init__(self, mu: Number) -> None:
        self._freeze(mu)


class hypergeom(DiscreteLaw):
    """The good objects among ``N`` that are drawn from ``M`` >= 1, of which ``n`` are good.

    None is put back, so it runs from max(0, n + N - M) to min(n, N).

    >>> hypergeom.pmf(6, 49, 6, 6)
    1/13983816
    """

    _kind = models.Hypergeometric

    def __init__(self, M: Number, n: Number, N: Number) -> None:
        self._freeze(M, n, N)


class betabinom(DiscreteLaw):
    """The successes in ``n`` trials that share one chance, which is a ``beta(a, b)`` variable.

    >>> betabinom.pmf(0, 10, 3, 1)
    1/286
    """

    _kind = models.BetaBinomial

    def __init__(self, n: Number, a: Number, b: Number) -> None:
        self._freeze(n, a, b)


class poisson_binom(DiscreteLaw):
    """The successes in independent trials, where ``p`` lists the chance of each.

    >>> poisson_binom.sf(1, ["1/2", "1/3", "1/4"])
    7/24
    """

    _kind = models.PoissonBinomial

    def __init__(self, p: Iterable[Number]) -> None:
        self._freeze(p)


class beta(ContinuousLaw):
    """The law on 0..1 with the density x**(a - 1) (1 - x)**(b - 1) / B(a, b), for ``a, b`` > 0.

    Its ``cdf`` is the regularized incomplete Beta function.

    >>> beta.cdf("1/2", 1, 5), beta(2, 3).mean()
    (31/32, 2/5)
    """

    _kind = models.Beta

    def __init__(self, a: Number, b: Number) -> None:
        self._freeze(a, b)


def identify(function: object) -> tuple[str, str] | None:
    """Return the names of the law and the function, such as ("binom", "cdf"), or else None."""
    law, _, name = str(getattr(function, "__qualname__", "")).partition(".")
    home = globals().get(law)
    is_ours = isinstance(home, type) and issubclass(home, Law)
    return (law, name) if is_ours and getattr(home, name, None) is function else None
