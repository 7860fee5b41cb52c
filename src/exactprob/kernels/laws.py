"""The chances of the classical laws, where every parameter is a fraction or a ball."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from flint import arb, arb_poly, fmpq, fmpz_poly

from exactprob import limits
from exactprob.kernels import contests, points
from exactprob.kernels.contests import Contest, Value, as_fraction, whole
from exactprob.kernels.products import Product
from exactprob.kernels.tails import Step, chance, incomplete_beta, negative_binomial_step
from exactprob.limits import Cost, capped
from exactprob.limits.units import BIT, ENTRY_BYTES, NUMBER
from exactprob.numbers.balls import Real, exactly, working_bits
from exactprob.numbers.ratios import Ratio, ratio_of, reduced

# These three are told by identity, since their logs are no ordinary numbers.
ZERO = exactly((0, 1))
ONE = exactly((1, 1))
INFINITE = Real(lambda: None, arb.pos_inf)
_UNDECIDED = Real(lambda: None, arb.nan)


class Law(ABC):
    """A law whose parameters are valid."""

    @abstractmethod
    def mass(self, x: Value) -> Real:
        """Return the chance of x, or the density there."""

    @abstractmethod
    def tail(self, x: Value, *, upper: bool) -> Real:
        """Return the chance of more than x, or else of x or less."""

    def log_mass(self, x: Value) -> arb:
        return self.mass(x).ball().log()

    def log_tail(self, x: Value, *, upper: bool) -> arb:
        """Return the log, which near 0 comes from the other tail."""
        value = self.tail(x, upper=upper).ball()
        return (-self.tail(x, upper=not upper).ball()).log1p() if value > 0.75 else value.log()


class Discrete(Law):
    """A law of whole numbers, all those of a range being possible."""

    @abstractmethod
    def reach(self) -> tuple[int, int | None]:
        """Return the least and the greatest possible outcome, or None for no greatest."""

    @abstractmethod
    def _mass(self, k: int) -> Real:
        """Return the chance of k, which is one of several possible outcomes."""

    @abstractmethod
    def _from(self, k: int, *, upper: bool) -> Real:
        """Return the chance of k or more, or else of less, where both are possible."""

    def mass(self, x: Value) -> Real:
        if isinstance(x, arb):
            return _UNDECIDED if x.contains_integer() else ZERO
        low, high = self.reach()
        if x.q != 1 or x < low or (high is not None and x > high):
            return ZERO
        return ONE if low == high else self._mass(whole(x))

    def tail(self, x: Value, *, upper: bool) -> Real:
        if isinstance(x, arb) and x.contains_integer():
            return _UNDECIDED
        k = int(x.floor() if isinstance(x, fmpq) else x.mid().fmpq().floor())
        low, high = self.reach()
        if k < low or (high is not None and k >= high):
            return ONE if upper == (k < low) else ZERO
        return self._from(k + 1, upper=upper)

    def log_mass(self, x: Value) -> arb:
        if not (value := self.mass(x).ball()) > 0.75:
            return value.log()
        others = self.tail(x - 1, upper=False).ball() + self.tail(x, upper=True).ball()
        return (-others).log1p()


class Finite(Discrete):
    """A law with finitely many outcomes."""

    @abstractmethod
    def reach(self) -> tuple[int, int]: ...

    @abstractmethod
    def masses(self) -> Iterator[Ratio]:
        """Yield the chance of each possible outcome, where the parameters are fractions."""


class _Stepping(Finite):
    @abstractmethod
    def _ratio(self, k: int) -> Value:
        """Return the chance of k + 1 over that of k."""

    def masses(self) -> Iterator[Ratio]:
        low, high = self.reach()
        if low == high:
            yield 1, 1
            return
        count = capped(high - low)
        limits.require(Cost(count * 5 * NUMBER, count * 3 * ENTRY_BYTES), "the distribution")
        mass, middle = (fmpq(*self._mass(k).exact() or ()) for k in (low, (low + high) // 2))
        bits = max(mass.height_bits(), middle.height_bits())
        cost = Cost(count * (5 * NUMBER + 30 * bits * BIT), count * (3 * ENTRY_BYTES + bits / 4))
        limits.require(cost, "the distribution")
        for k in range(low, high):
            yield ratio_of(mass)
            mass *= as_fraction(self._ratio(k))
        yield ratio_of(mass)


@dataclass
class Binomial(_Stepping):
    n: int
    p: Value

    def reach(self) -> tuple[int, int]:
        return self.n if self.p == 1 else 0, 0 if self.p == 0 else self.n

    def _mass(self, k: int) -> Real:
        return Product([(self.p, k), (1 - self.p, self.n - k)], [(self.n - k + 1, k)]).real()

    def _from(self, k: int, *, upper: bool) -> Real:
        return incomplete_beta(fmpq(k), fmpq(self.n - k + 1), self.p, upper)

    def _ratio(self, k: int) -> Value:
        return self.p / (1 - self.p) * fmpq(self.n - k, k + 1)


@dataclass
class NegativeBinomial(Discrete):
    """The failures before the n-th success, counted from ``start``."""

    n: Value
    p: Value
    start: int = 0

    def reach(self) -> tuple[int, int | None]:
        return self.start, self.start if self.p == 1 else None

    def _mass(self, k: int) -> Real:
        failures = k - self.start
        return Product([(self.p, self.n), (1 - self.p, failures)], [(self.n, failures)]).real()

    def _from(self, k: int, *, upper: bool) -> Real:
        return incomplete_beta(self.n, fmpq(k - self.start), self.p, not upper)

    def step(self) -> Step:
        return negative_binomial_step(as_fraction(self.n), as_fraction(self.p))


@dataclass
class Poisson(Discrete):
    mu: Value

    def reach(self) -> tuple[int, int | None]:
        return 0, 0 if self.mu == 0 else None

    def _mass(self, k: int) -> Real:
        contest = Contest((fmpq(k + 1),), (), self.mu)
        return Real(lambda: None, lambda: contests.density(contest) / self.mu)

    def _from(self, k: int, *, upper: bool) -> Real:
        return chance(Contest((fmpq(k),), (), self.mu), not upper)

    def step(self) -> Step:
        top, bottom = ratio_of(as_fraction(self.mu))
        return lambda j: (top + 0 * j, (j + 1) * bottom)  # j may be a polynomial.


@dataclass
class Hypergeometric(_Stepping):
    size: int
    good: int
    drawn: int

    def __post_init__(self) -> None:
        # The law is the same with the two swapped, and its fractions are shorter this way round.
        if min(self.good, self.size - self.good) < min(self.drawn, self.size - self.drawn):
            self.good, self.drawn = self.drawn, self.good
        self._spare = self.size - self.good - self.drawn

    def reach(self) -> tuple[int, int]:
        return max(0, -self._spare), min(self.good, self.drawn)

    def _mass(self, k: int) -> Real:
        picks = [(self.good - k + 1, k), (self._spare + k + 1, self.drawn - k)]
        return Product([], picks, [(self.size - self.drawn + 1, self.drawn)]).real()

    def _from(self, k: int, *, upper: bool) -> Real:
        # Altham (1969): Fisher's exact test is a comparison of two Beta variables.
        ups = fmpq(self.good - k + 1), fmpq(self.drawn - k + 1)
        return chance(Contest(ups, (fmpq(k), fmpq(self._spare + k))), upper)

    def _ratio(self, k: int) -> Value:
        return fmpq((self.good - k) * (self.drawn - k), (k + 1) * (self._spare + k + 1))


@dataclass
class BetaBinomial(_Stepping):
    n: int
    a: Value
    b: Value

    def reach(self) -> tuple[int, int]:
        return 0, self.n

    def _mass(self, k: int) -> Real:
        return Product([], [(self.a, k), (self.b, self.n - k)], [(self.a + self.b, self.n)]).real()

    def _from(self, k: int, *, upper: bool) -> Real:
        return chance(Contest((self.a, fmpq(self.n - k + 1)), (self.b, fmpq(k))), upper)

    def _ratio(self, k: int) -> Value:
        return (self.a + k) * (self.n - k) / ((self.b + (self.n - k - 1)) * (k + 1))


class PoissonBinomial(Finite):
    """Its chances are the coefficients of the product of all 1 - p + p z."""

    def __init__(self, *chances: Value) -> None:
        self._certain = sum(p == 1 for p in chances)
        self._open = [p for p in chances if not (p == 0 or p == 1)]
        self._balls: tuple[int, arb_poly] = 0, arb_poly([])

    def reach(self) -> tuple[int, int]:
        return self._certain, self._certain + len(self._open)

    @cached_property
    def _weights(self) -> fmpz_poly:
        return points.scheduled_weights([ratio_of(as_fraction(p)) for p in self._open])

    def _between(self, start: int, stop: int | None) -> Real:
        part = slice(start - self._certain, None if stop is None else stop - self._certain)

        def exact() -> Ratio | None:
            if any(isinstance(p, arb) for p in self._open):
                return None
            return reduced(sum(self._weights.coeffs()[part]), self._weights(1))

        def ball() -> arb:
            if self._balls[0] < working_bits():
                pairs = [(arb(p), arb(1 - p)) for p in self._open]
                self._balls = working_bits(), points.scheduled_balls(pairs)
            return sum(self._balls[1].coeffs()[part], arb(0))

        return Real(exact, ball)

    def _mass(self, k: int) -> Real:
        return self._between(k, k + 1)

    def _from(self, k: int, *, upper: bool) -> Real:
        return self._between(k, None) if upper else self._between(self._certain, k)

    def masses(self) -> Iterator[Ratio]:
        total = self._weights(1)
        limits.require(Cost(len(self._open) * limits.gcd(total.bit_length())), "the distribution")
        return (reduced(weight, total) for weight in self._weights.coeffs())


@dataclass
class Beta(Law):
    a: Value
    b: Value

    def mass(self, x: Value) -> Real:
        if x < 0 or x > 1:
            return ZERO
        if x == 0 or x == 1:
            shape = self.a if x == 0 else self.b
            if not shape == 1:  # noqa: SIM201  # A ball may be neither equal nor unequal.
                return ZERO if shape > 1 else INFINITE if shape < 1 else _UNDECIDED
        elif not 0 < x < 1:
            return _UNDECIDED
        powers = [(x, self.a - 1), (1 - x, self.b - 1), (self.b, 1)]
        return Product(powers, [(self.a, self.b)]).real()

    def tail(self, x: Value, *, upper: bool) -> Real:
        if x <= 0 or x >= 1:
            return ONE if upper == (x <= 0) else ZERO
        return incomplete_beta(self.a, self.b, x, not upper) if 0 < x < 1 else _UNDECIDED
