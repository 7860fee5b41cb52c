"""Real numbers that are known exactly or by Arb's enclosures, to any precision."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias, TypeVar

from flint import acb, arb, ctx, fmpq, fmpq_poly, fmpz, fmpz_poly

from exactprob import limits
from exactprob.errors import TooLargeError, UndecidedError
from exactprob.limits import STEP, capped, multiplication, require

T = TypeVar("T")
Whole: TypeAlias = int | fmpz
# Coprime, with a positive denominator. Fraction and fmpq would repeat the gcd when they are made.
Ratio: TypeAlias = tuple[int, int]

Value: TypeAlias = fmpq | arb

_CHEAP_SECONDS = 0.002
_GUARD_BITS = 32
_MOST_EXTRA_BITS = 2**15

_SPARE_BITS = 16

# Arb's precision is shared between threads.
_lock = threading.RLock()


@dataclass(frozen=True)
class Real:
    """A real number. Either way to get at it may raise TooLargeError."""

    exact: Callable[[], Ratio | None]
    """Its value, or None if that is not known to be rational."""

    ball: Callable[[], arb]
    """An enclosure that shrinks as the working precision grows."""

    def settle(
        self, bits: int, from_exact: Callable[[Ratio], T], from_ball: Callable[[arb], T | None]
    ) -> T:
        """Answer a question that needs about ``bits`` bits, in the cheapest way that is certain.

        ``from_ball`` returns None while the ball is too wide to decide.
        """
        if (ratio := self.cheaply()) is not None:
            return from_exact(ratio)
        refusal: TooLargeError = UndecidedError(
            "the value is too close to zero or to a rounding boundary to decide, and its exact "
            "form is out of reach; simplify its parameters, or ask for another number of digits"
        )
        extra = _GUARD_BITS
        try:
            while extra <= max(bits, _MOST_EXTRA_BITS):
                with precision(bits + extra):
                    ball = self.ball()
                    if ball.is_finite() and (answer := from_ball(ball)) is not None:
                        return answer
                # A tie never resolves in balls, so the exact value gets a growing allowance.
                if (ratio := self._exact_within(extra / 1000)) is not None:
                    return from_exact(ratio)
                extra *= 4
        except TooLargeError as error:
            refusal = error
        if (ratio := self._exact_within(limits.current().seconds)) is not None:
            return from_exact(ratio)
        raise refusal

    def cheaply(self) -> Ratio | None:
        """Return the exact value if that costs about as little as an enclosure."""
        return self._exact_within(_CHEAP_SECONDS)

    def _exact_within(self, seconds: float) -> Ratio | None:
        with suppress(TooLargeError):
            return limits.within(seconds, self.exact)
        return None


def exactly(ratio: Ratio) -> Real:
    return Real(lambda: ratio, lambda: ball_of(ratio))


def reduced(numerator: Whole, denominator: Whole) -> Ratio:
    return ratio_of(fmpq(numerator, denominator))


def ratio_of(value: fmpq | Fraction) -> Ratio:
    return int(value.numerator), int(value.denominator)


def weighted_sum(terms: Iterable[tuple[Whole, Whole]]) -> fmpq:
    """Add (numerator, denominator) pairs, with one full gcd instead of one for each term."""
    total, common = fmpz(0), fmpz(1)
    for numerator, denominator in terms:
        scale, rest = divmod(common, denominator)
        if rest:
            growth = denominator // rest.gcd(denominator)
            total, common = total * growth, common * growth
            scale = common // denominator
        total += scale * numerator
    return fmpq(total, common)


def is_whole(value: Value) -> bool:
    return bool(value.q == 1 if isinstance(value, fmpq) else value.is_integer())


def whole(value: Value) -> int:
    """Return a whole number as an int."""
    if isinstance(value, fmpq):
        return int(value.p)
    require("so large a whole number", memory=capped(max(0, magnitude(value))))
    return int(value.mid().fmpz())


def as_fraction(value: Value) -> fmpq:
    """Return a value that is known to be no ball."""
    assert not isinstance(value, arb)
    return fmpq(value)


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work in Arb at this precision, and leave it as it was found."""
    size = capped(bits)
    require("that many digits", 40 * multiplication(size), 8 * size)
    with _lock, ctx.workprec(bits):
        yield


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


def working_bits() -> int:
    return int(ctx.prec)


def ball_of(ratio: Ratio) -> arb:
    return arb(ratio[0]) / arb(ratio[1])


def plus_or_minus(bound: arb) -> arb:
    """Return a ball that holds every number no larger than ``bound`` in size."""
    return arb(0, bound.abs_upper())


def endpoints(ball: arb, reach: int) -> tuple[fmpq, fmpq]:
    """Return the ends of a finite ball, each moved into 2**-reach..2**reach in size unless 0.

    An exponent can be far too large to write the fraction out.
    """

    def fraction(end: arb) -> fmpq:
        mantissa, exponent = end.man_exp()
        length = mantissa.bit_length()
        return mantissa * fmpq(2) ** max(-reach - length, min(int(exponent), reach - length))

    return fraction(ball.lower()), fraction(ball.upper())


def roots_of(polynomial: fmpz_poly | fmpq_poly) -> list[acb]:
    """Return each root as often as it occurs, at the working precision."""
    found: Any = polynomial.complex_roots()  # The stub leaves out the multiplicities.
    return [root for root, times in found for _ in range(times)]


def magnitude(value: Value | int) -> int:
    """Return about the base-2 log of a positive number."""
    mantissa, exponent = arb(value).mid().man_exp()
    return int(mantissa.bit_length() + exponent)


def guard_bits(*sizes: Value | int) -> int:
    """Return the extra precision that Gamma functions and powers of these sizes use up."""
    return max(abs(magnitude(size)) for size in sizes) + _SPARE_BITS


def gamma_seconds() -> float:
    """Estimate one Gamma function at the working precision, at its worst."""
    size = working_bits()
    return 50 * STEP + (20 + size / 100) * multiplication(size)
