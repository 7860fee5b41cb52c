"""The coefficients of asymptotic series, as polynomials in a problem's other parameters.

A series is the list of its first coefficients, each a polynomial over the rationals.
"""

from math import factorial, prod
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from exactprob.arith.real import Ratio
from exactprob.limits import STEP, capped, require

Series: TypeAlias = list[fmpq_mpoly]


def _times(first: Series, second: Series) -> Series:
    zero = 0 * first[0]
    return [sum((first[i] * second[k - i] for i in range(k + 1)), zero) for k in range(len(first))]


def _exp(series: Series) -> Series:
    """Return exp(f) for a series without a constant term, by (exp f)' = f' exp f."""
    result = [series[0] + 1]
    for k in range(1, len(series)):
        result.append(sum((i * series[i] * result[k - i] for i in range(1, k + 1)), series[0]) / k)
    return result


def _log(series: Series) -> Series:
    """Return log(f) for a series that starts with 1, by f (log f)' = f'."""
    result = [series[0] - 1]
    for k in range(1, len(series)):
        known = sum((i * result[i] * series[k - i] for i in range(1, k)), result[0])
        result.append(series[k] - known / k)
    return result


def _bernoulli(degree: int, x: Any) -> Any:
    value = 0 * x
    for coefficient in reversed(fmpq_poly.bernoulli_poly(degree).coeffs()):
        value = value * x + coefficient
    return value


def require_length(length: int) -> None:
    """Each series here multiplies length**2 pairs of polynomials in two variables or three."""
    size = capped(length)
    require("the expansion", STEP * size**6 / 100, 20 * size**4)


def lonely_cards(length: int) -> Series:
    """Return c, in S, such that the chance with N cards in S suits is exp(-S) sum c[k] / N**k.

    Inclusion and exclusion adds up (-1)**j r[j] / (N (N - 1) ... (N - j + 1)), where the r[j] are
    the coefficients of B(x)**(N/S) and B is the rook polynomial of one rank. With x = y/N that
    power is exp(S y) times a series in 1/N whose coefficients are polynomials in y. The falling
    product is N**j over a series in 1/N whose coefficients are polynomials in j, and to multiply
    term j by j is to apply y d/dy. So each power of 1/N sums to exp(S y) times a polynomial,
    taken at y = -1. The terms are at most S**j / j! at any N, which justifies summing that way.
    """
    suits, y = fmpq_mpoly_ctx.get(("S", "y")).gens()
    one, zero, j = suits**0, 0 * suits, fmpq_mpoly_ctx.get(("j",)).gen(0)
    falling = [prod((suits - h for h in range(i)), start=one) for i in range(length + 1)]
    logs = _log([part**2 / factorial(i) for i, part in enumerate(falling)])
    power = _exp([zero, *(logs[k + 1] / suits * y ** (k + 1) for k in range(1, length))])
    power_sums = (
        (_bernoulli(k + 1, j) - fmpq.bernoulli(k + 1)) / (k + 1) for k in range(1, length)
    )
    weights = _exp([0 * j, *(total / k for k, total in enumerate(power_sums, 1))])
    result = [zero] * length
    for i, polynomial in enumerate(power):
        moments = []
        for _ in range(2 * (length - i) - 1):
            moments.append(polynomial.subs({"y": -1}))
            polynomial = y * (polynomial.derivative("y") + suits * polynomial)
        for k in range(length - i):
            result[i + k] += sum((c * moments[m] for (m,), c in weights[k].terms()), zero)
    return result


def _over_beta(a: fmpq_mpoly, b: fmpq_mpoly, length: int) -> Series:
    """Return 1 / B(K - a, K - b) over 2**(2K - a - b - 1) sqrt(K / pi), by Stirling's series."""
    logs = [0 * a]
    for k in range(1, length):
        above, below = _bernoulli(k + 1, -a - b), _bernoulli(k + 1, -a) + _bernoulli(k + 1, -b)
        logs.append((above / 2**k - below) * fmpq((-1) ** (k + 1), k * (k + 1)))
    return _exp(logs)


def fair_match(length: int) -> Series:
    """Return c, in a and b, such that I(K - a, K - b) at 1/2 is 1/2 + sum c[k] / K**k / sqrt(pi K).

    With t = (1 - x)/2, the part of the Beta integral that exceeds half of the whole is that of
    (1 - x**2)**(K - 1) times the odd part of (1 - x)**-a (1 + x)**-b, from 0 to 1. By Watson's
    lemma it may be taken term by term, and x**(2j + 1) gives j! / (2 K (K + 1) ... (K + j)).
    """
    a, b = fmpq_mpoly_ctx.get(("a", "b")).gens()
    zero = 0 * a
    odd = _exp([zero, *((a + (-1) ** k * b) / k for k in range(1, 2 * length))])[1::2]
    integral, weight = [zero] * length, fmpq_poly([fmpq(1, 2)])
    for j, coefficient in enumerate(odd, 1):
        integral = [total + coefficient * weight[k] for k, total in enumerate(integral)]
        weight *= fmpq_poly([0, *(-((-j) ** k) for k in range(1, length))])  # j / (K + j)
    return _times(_over_beta(a, b, length), integral)


def unfair_match(p: Ratio, length: int) -> Series:
    """Return c, in a and b, for I(r, s) at p < 1/2, where r = K - a and s = K - b.

    That is (2p)**r (2q)**s sum c[k] / K**k / sqrt(pi K). The Beta integral up to p, over
    p**r q**s, obeys p q y' + (r q - s p) y = 1. In u = 1/(q - p) its solution in powers of 1/K
    has polynomials for coefficients; they are those that integration by parts gives.
    """
    a, b, u = fmpq_mpoly_ctx.get(("a", "b", "u")).gens()
    at = 1 / (1 - 2 * fmpq(*p))
    integral, y = [], u / 2
    for _ in range(length):
        integral.append(y.subs({"u": at}))
        y = (((a - b) * u + a + b) * y - u * (u**2 - 1) * y.derivative("u")) / 2
    return _times(_over_beta(a, b, length), integral)
