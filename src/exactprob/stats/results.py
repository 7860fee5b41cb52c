"""Plain SymPy results that keep their digits in floating point, as SymPy's own do not always."""

from contextlib import suppress
from functools import cache
from typing import Any

import sympy
from flint import fmpq
from mpmath import libmp
from sympy import Expr

from exactprob.errors import TooLargeError
from exactprob.kernels.products import whole_power
from exactprob.numbers.evaluation import CannotEvaluateError, real_of
from exactprob.numbers.ratios import Ratio, ratio_of
from exactprob.numbers.reading import read_count
from exactprob.numbers.rounding import round_to_bits, round_to_double
from exactprob.numbers.writing import RightDigits, binary_float, decimal_float, rational
from exactprob.rendering.document import jupyter_latex
from exactprob.rendering.text import text
from exactprob.symbolic.guarded import Guarded

_LONGEST_SIMPLIFIED_BITS = 400  # SymPy tries to factor what stands under a root.
# Past either of these, a part of a formula may leave the doubles though its value does not.
_LONGEST_UNGUARDED_BITS = 200
_MOST_UNGUARDED_FACTORS = 40


class Rational(RightDigits, sympy.Rational):
    """A short fraction that rounds as the formulas do. SymPy hashes and orders by class name."""

    __slots__ = ()


def fraction(ratio: Ratio) -> sympy.Rational:
    plain = rational(ratio)
    return Rational.from_coprime_ints(*ratio) if type(plain) is sympy.Rational else plain


def right_decimal(number: Expr, digits: int | None) -> sympy.Float:
    """Return the correctly rounded decimal; next to a tie that cannot be decided, either one.

    A log near 0 is often that close to a tie, and SymPy calls ``evalf(2)`` just to find a sign.
    """
    real, count = real_of(number), read_count(digits or 15, "n", 1)
    try:
        return decimal_float(real, count)
    except TooLargeError:
        bits = libmp.dps_to_prec(count)
        return binary_float(round_to_bits(real, bits), bits)


def square_root(value: Expr) -> Expr:
    if value.is_Rational and max(value.p, value.q).bit_length() > _LONGEST_SIMPLIFIED_BITS:
        root = whole_power(fmpq(value.p, value.q), fmpq(1, 2))
        return rational(ratio_of(root[0])) if root else sympy.sqrt(value, evaluate=False)
    return sympy.sqrt(value)


class _Rounding:
    """Mixin for a sum, product, power or log that equals the plain one, but has right digits."""

    args: tuple[Expr, ...]

    @property
    def func(self) -> Any:
        return type(self).__bases__[-1]

    def _plain(self) -> Expr:
        return self.func(*self.args, evaluate=False)

    def evalf(self, n: int = 15, *args: Any, **options: Any) -> Expr:
        with suppress(CannotEvaluateError):
            return right_decimal(self._plain(), n)
        return self._plain().evalf(n, *args, **options)

    n = evalf

    def __float__(self) -> float:
        with suppress(CannotEvaluateError):
            return round_to_double(real_of(self._plain()))
        return float(self._plain())

    # SymPy's printers would take a long fraction apart, and then fail on its digits.
    def _sympystr(self, printer: Any) -> str:
        return text(self._plain(), whole=True)

    def _repr_latex_(self) -> str:
        return jupyter_latex(self._plain())

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, self.func) and self.args == other.args

    def __hash__(self) -> int:
        return hash(self._plain())

    def __reduce_ex__(self, protocol: object) -> tuple[object, ...]:
        return _rounding, (self.func, self.args)


@cache
def _rounding_class(parent: type) -> type:
    return type(parent.__name__, (_Rounding, parent), {})  # SymPy orders and prints by name.


def _rounding(parent: type, args: tuple[Expr, ...]) -> Expr:
    made = Expr.__new__(_rounding_class(parent), *args)
    if parent is not sympy.log:  # A function works that out for itself.
        made.is_commutative = True
    return made


def rounding_rightly(value: Expr) -> Expr:
    """Return the same value, with a correctly rounded ``float`` and ``evalf`` if it is a number."""
    if value.is_Rational:
        return fraction((value.p, value.q))
    if value.is_number and value.func in (sympy.Add, sympy.Mul, sympy.Pow, sympy.log):
        return _rounding(value.func, value.args)
    return value


def safe_in_floats(value: Expr) -> Expr:
    """Return the same value, guarded if its parts could overflow once floats are put in."""
    if value.is_number or value.has(sympy.beta):  # A guard could not evaluate that.
        return rounding_rightly(value)
    bits = max((max(abs(x.p), x.q).bit_length() for x in value.atoms(sympy.Rational)), default=0)
    factors = max((len(part.args) for part in value.atoms(sympy.Mul)), default=0)
    is_long = bits > _LONGEST_UNGUARDED_BITS or factors > _MOST_UNGUARDED_FACTORS
    return Guarded(value) if is_long else value
