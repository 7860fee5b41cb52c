"""The laws again in mpmath alone, so that no accusation rests on exactprob.

Finite laws are summed term by term. The tails of the others are integrals of a Beta or a Gamma
density, found by quadrature. None of this is proved, which is why it is the second opinion.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import accumulate, count
from typing import Any

import mpmath

mp = mpmath.mp.clone()
mp.dps = 400  # Then 1 - x keeps every x that is a double.

_QUADRATURE_DIGITS = 45
_GAMMA_DIGITS = 60
_NEGLIGIBLE_LOG = -80
_LONGEST_TABLE = 100_000


def value(law: str, function: str, arguments: tuple[Any, ...]) -> Any:
    """Return the value of any function but a quantile."""
    model = _LAWS[law]
    arguments = tuple(tuple(x) if type(x) is list else x for x in arguments)  # To be cached.
    if function in ("mean", "var", "std"):
        mean, variance = _model(model, arguments).moments()
        return {"mean": mean, "var": variance, "std": mp.sqrt(variance)}[function]
    point, frozen = mp.mpf(arguments[0]), _model(model, arguments[1:])
    if law != "beta" and not mp.isint(point):
        point = -mp.inf if function.endswith("pmf") else mp.floor(point)
    if function.endswith(("pmf", "pdf")):
        found = frozen.mass(point) if frozen.low <= point <= frozen.high else 0
    else:
        is_inside = frozen.low <= point < frozen.high
        below, above = (
            frozen.tails(point) if is_inside else (0, 1) if point < frozen.low else (1, 0)
        )
        found = above if function.endswith("sf") else below
    return mp.log(found) if function.startswith("log") else mp.mpf(found)


@lru_cache(maxsize=4)
def _model(model: Callable[..., Any], parameters: tuple[Any, ...]) -> Any:
    return model(*(list(map(mp.mpf, x)) if type(x) is tuple else mp.mpf(x) for x in parameters))


def _two_tails(log_density: Callable[[Any], Any], start: Any, mode: Any) -> tuple[Any, Any]:
    """Return the masses left and right of ``start``, for a log-concave density on all reals."""
    with mp.workdps(_QUADRATURE_DIGITS):
        top, step = log_density(start), mp.mpf(-1 if start < mode else 1)
        while log_density(start + step) < top - 1:
            step /= 2
        ends = [0]
        for power in count():
            ends.append(2**power)
            if log_density(start + step * ends[-1]) < top + _NEGLIGIBLE_LOG:
                break
        area = mp.quad(
            lambda u: mp.exp(log_density(start + step * u) - top),
            ends,
            method="gauss-legendre",
            maxdegree=4,
        )
        far = area * abs(step) * mp.exp(top)
    return (far, 1 - far) if start < mode else (1 - far, far)


def _log_gamma(x: Any) -> Any:
    with mp.workdps(_GAMMA_DIGITS):
        return mp.loggamma(x)


def _binomial(n: Any, k: Any) -> Any:
    return mp.exp(_log_gamma(n + 1) - _log_gamma(k + 1) - _log_gamma(n - k + 1))


def _log_beta(a: Any, b: Any) -> Any:
    return _log_gamma(a) + _log_gamma(b) - _log_gamma(a + b)


@cache
def _beta_tails(x: Any, a: Any, b: Any) -> tuple[Any, Any]:
    """Integrate over the log of the odds, in which every Beta density is log-concave."""
    if x in (0, 1):
        return x, 1 - x
    scale = _log_beta(a, b)

    def log_density(t: Any) -> Any:
        return a * t - (a + b) * mp.log(1 + mp.exp(t)) - scale

    return _two_tails(log_density, mp.log(x / (1 - x)), mp.log(a / b))


@cache
def _gamma_tails(x: Any, shape: Any) -> tuple[Any, Any]:
    """Integrate over the log of x."""
    scale = _log_gamma(shape)
    return _two_tails(lambda t: shape * t - mp.exp(t) - scale, mp.log(x), mp.log(shape))


class _Beta:
    low, high = 0, 1

    def __init__(self, a: Any, b: Any) -> None:
        self.a, self.b = a, b

    def mass(self, x: Any) -> Any:
        if (x == 0 and self.a < 1) or (x == 1 and self.b < 1):
            return mp.inf
        return x ** (self.a - 1) * (1 - x) ** (self.b - 1) / mp.exp(_log_beta(self.a, self.b))

    def tails(self, x: Any) -> tuple[Any, Any]:
        return _beta_tails(x, self.a, self.b)

    def moments(self) -> tuple[Any, Any]:
        total = self.a + self.b
        return self.a / total, self.a * self.b / total**2 / (total + 1)


class _Binomial:
    def __init__(self, n: Any, p: Any) -> None:
        self.low, self.high, self.n, self.p = 0, n, n, p

    def mass(self, k: Any) -> Any:
        return _binomial(self.n, k) * self.p**k * (1 - self.p) ** (self.n - k)

    def tails(self, k: Any) -> tuple[Any, Any]:
        return _beta_tails(self.p, k + 1, self.n - k)[::-1]

    def moments(self) -> tuple[Any, Any]:
        return self.n * self.p, self.n * self.p * (1 - self.p)


class _Waiting:
    """The failures before the n-th success, counted from ``low``."""

    def __init__(self, n: Any, p: Any, low: int = 0) -> None:
        self.low, self.high, self.n, self.p = low, mp.inf, n, p

    def mass(self, k: Any) -> Any:
        k -= self.low
        return _binomial(self.n + k - 1, k) * self.p**self.n * (1 - self.p) ** k

    def tails(self, k: Any) -> tuple[Any, Any]:
        return _beta_tails(self.p, self.n, k - self.low + 1)

    def moments(self) -> tuple[Any, Any]:
        failures = self.n * (1 - self.p) / self.p
        return failures + self.low, failures / self.p


class _Poisson:
    low, high = 0, mp.inf

    def __init__(self, mu: Any) -> None:
        self.mu = mu

    def mass(self, k: Any) -> Any:
        return mp.exp(-self.mu) * self.mu**k / mp.exp(_log_gamma(k + 1))

    def tails(self, k: Any) -> tuple[Any, Any]:
        return _gamma_tails(self.mu, k + 1)[::-1] if self.mu else (1, 0)

    def moments(self) -> tuple[Any, Any]:
        return self.mu, self.mu


class _Table:
    """A law given by a weight for each outcome from ``low``."""

    def __init__(self, low: Any, weights: list[Any]) -> None:
        total = mp.fsum(weights)
        self.low, self.high = int(low), int(low) + len(weights) - 1
        self.chances = [weight / total for weight in weights]

    def mass(self, k: Any) -> Any:
        return self.chances[int(k) - self.low]

    def tails(self, k: Any) -> tuple[Any, Any]:
        cut = int(k) - self.low + 1
        return mp.fsum(self.chances[:cut]), mp.fsum(self.chances[cut:])

    def moments(self) -> tuple[Any, Any]:
        pairs = list(enumerate(self.chances, self.low))
        mean = mp.fdot(pairs)
        return mean, mp.fdot(((k - mean) ** 2, chance) for k, chance in pairs)


def _by_ratios(low: Any, high: Any, ratio: Callable[[int], Any]) -> _Table:
    steps = range(int(low), int(high))
    return _Table(low, list(accumulate(steps, lambda w, k: w * ratio(k), initial=mp.one)))


def _hypergeom(size: Any, good: Any, drawn: Any) -> _Table:
    return _by_ratios(
        max(0, good + drawn - size),
        min(good, drawn),
        lambda k: (good - k) * (drawn - k) / ((k + 1) * (size - good - drawn + k + 1)),
    )


def _betabinom(n: Any, a: Any, b: Any) -> Any:
    if n > _LONGEST_TABLE:
        return _LongBetaBinomial(n, a, b)
    return _by_ratios(0, n, lambda k: (n - k) * (a + k) / ((k + 1) * (b + n - k - 1)))


class _LongBetaBinomial:
    """For whole shapes, its chance is the a-th lowest of a + b - 1 more uniform numbers."""

    def __init__(self, n: Any, a: Any, b: Any) -> None:
        self.low, self.high, self.n, self.a, self.b = 0, n, n, a, b

    def mass(self, k: Any) -> Any:
        log_ratio = _log_beta(k + self.a, self.n - k + self.b) - _log_beta(self.a, self.b)
        return _binomial(self.n, k) * mp.exp(log_ratio)

    def tails(self, k: Any) -> tuple[Any, Any]:
        more = self.a + self.b - 1
        lowest = _hypergeom(self.n + more, more, k + self.a)
        return lowest.tails(self.a - 1)[::-1]

    def moments(self) -> tuple[Any, Any]:
        mean, variance = _Beta(self.a, self.b).moments()
        return self.n * mean, self.n * (self.a + self.b + self.n) * variance


def _poisson_binom(chances: list[Any]) -> _Table:
    weights = [mp.one]
    for p in chances:
        weights = [x * (1 - p) + y * p for x, y in zip([*weights, 0], [0, *weights], strict=True)]
    return _Table(0, weights)


_LAWS: dict[str, Callable[..., Any]] = {
    "binom": _Binomial,
    "nbinom": _Waiting,
    "geom": lambda p: _Waiting(mp.one, p, low=1),
    "poisson": _Poisson,
    "hypergeom": _hypergeom,
    "betabinom": _betabinom,
    "poisson_binom": _poisson_binom,
    "beta": _Beta,
}
