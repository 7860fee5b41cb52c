"""Right numbers from our formulas, under ``evalf`` and ``lambdify``.

Translated term by term, a sum of binomials overflows, underflows or cancels in floating point. So
the generated code calls back here, where the formula is evaluated exactly or in balls.
"""

import math
import numbers
import pickle
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, cast

import mpmath
import sympy
from flint import fmpq

from exactprob import limits
from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.numbers.balls import Real
from exactprob.numbers.evaluation import CannotEvaluateError, Evaluator, real_of
from exactprob.numbers.reading import read_number
from exactprob.numbers.rounding import round_to_bits, round_to_double
from exactprob.numbers.writing import binary_float, from_fmpq
from exactprob.rendering.lines import break_lines, stacked
from exactprob.rendering.tex import to_power
from exactprob.rendering.widths import SCREEN
from exactprob.symbolic.tools import WrittenOut

_SORTING_SECONDS = 0.2
_INFINITIES = sympy.oo, -sympy.oo, sympy.zoo


def right_digits(expr: Any, prec: int) -> sympy.Float | None:
    if expr.free_symbols:
        return None
    try:
        return binary_float(round_to_bits(real_of(expr), prec), prec)
    except CannotEvaluateError:
        return None


class Rigorous(WrittenOut):
    """Mixin for a SymPy class with ``evaluate`` and ``textbook`` methods."""

    __slots__ = ()

    _eval_evalf = right_digits

    def _eval_subs(self: Any, old: sympy.Basic, new: sympy.Basic) -> Any:
        if new in _INFINITIES and old in self.free_symbols:
            return self._at_infinity(old, new)
        # SymPy would round 1 - p or 1 + 1/W at once, and the sum may cancel far more than that.
        if new.is_Float:
            return self._subs(old, as_meant(new))
        return super()._eval_subs(old, new)  # type: ignore[misc]

    def _at_infinity(self: Any, old: sympy.Basic, new: sympy.Basic) -> Any:
        """Put it in where the sizes are numbers, or where it leaves each part finite, as in 1/n."""
        if (plain := self.written_out()) is not None:
            return plain.subs(old, new)
        parts = [part.subs(old, new) for part in self.args]
        if any(_is_unbounded(part) for part in parts):
            _require_finite(new)
        return self.func(*parts)

    def _xreplace(self: Any, rule: Mapping[Any, Any]) -> Any:
        # This is the way that subs(simultaneous=True) takes.
        if self not in rule:
            given = {old: rule[old] for old in self.free_symbols if old in rule}
            for new in given.values():
                _require_finite(new)
            if floats := {old: new for old, new in given.items() if _is_float(new)}:
                rule = {**rule, **{old: as_meant(sympy.S(new)) for old, new in floats.items()}}
        return super()._xreplace(rule)  # type: ignore[misc]

    def __complex__(self: Any) -> complex:
        # SymPy's printers sort terms by this, and pass over those that raise TypeError.
        try:
            return complex(limits.within(_SORTING_SECONDS, super().__complex__))  # type: ignore[misc]
        except TooLargeError:
            raise TypeError("complex() of this formula would take long; use float()") from None

    def _latex(self: Any, printer: Any, exp: str | None = None) -> str:
        return to_power(stacked(break_lines(self, SCREEN)), exp)

    def _callback(self: Any, printer: Any, function: str) -> str:
        symbols = sorted(self.free_symbols, key=sympy.default_sort_key)
        arguments = [repr(pickle.dumps((self, symbols))), *map(printer._print, symbols)]
        return f"{printer._module_format(f'{__name__}.{function}')}({', '.join(arguments)})"

    def _pythoncode(self, printer: Any) -> str:
        return self._callback(printer, "formula_as_float")

    def _mpmathcode(self, printer: Any) -> str:
        return self._callback(printer, "formula_as_mpf")

    def _numpycode(self, printer: Any) -> str:
        return self._callback(printer, "formula_as_array")


def _is_unbounded(part: sympy.Basic) -> bool:
    # SymPy keeps (1/n)**j as n**-j, and so 0**j as oo**-j.
    powers = (power for power in part.atoms(sympy.Pow) if power.base is sympy.oo)
    small = {power: sympy.Dummy() for power in powers if power.exp.could_extract_minus_sign()}
    return bool(part.xreplace(small).has(sympy.nan, *_INFINITIES))


def _require_finite(value: object) -> None:
    if value in _INFINITIES:
        raise ParameterError(
            f"a formula holds for finite values, so it has none at {value}; for its behaviour as "
            "a size grows, use the problem's asymptotic()"
        )


def _is_float(value: object) -> bool:
    return isinstance(value, float | sympy.Float) and math.isfinite(value)


def as_meant(value: sympy.Number) -> sympy.Rational:
    """Return a short float as the decimal that was typed, and a long one as it is."""
    try:
        return read_number(value, "a value")
    except ParameterError:
        return from_fmpq(binary_value(value))


_unpacked = lru_cache(maxsize=64)(pickle.loads)


def _real_at(formula: bytes, arguments: Sequence[Any]) -> Real:
    expr, symbols = _unpacked(formula)
    return real_of(expr, dict(zip(symbols, map(binary_value, arguments), strict=True)))


def binary_value(value: Any) -> fmpq:
    if isinstance(value, numbers.Rational):
        return fmpq(int(value.numerator), int(value.denominator))
    if isinstance(value, complex) and not value.imag:  # As sympy.plot passes its points.
        value = value.real
    if not isinstance(value, numbers.Real | Decimal) or not math.isfinite(value):
        raise ParameterError(
            f"a formula's argument must be a finite real number, not {brief(value)}"
        )
    if hasattr(value, "_mpf_"):
        return fmpq(
            Evaluator(exact=True)(sympy.Float._new(value._mpf_, int(value._mpf_[3]) + 1), {})
        )
    return fmpq(*map(int, cast(float, value).as_integer_ratio()))


def formula_as_float(formula: bytes, *arguments: Any) -> float:
    return round_to_double(_real_at(formula, arguments))


def formula_as_mpf(formula: bytes, *arguments: Any) -> Any:
    return mpmath.mpf(round_to_bits(_real_at(formula, arguments), mpmath.mp.prec))


def formula_as_array(formula: bytes, *arguments: Any) -> Any:
    return over_arrays(partial(formula_as_float, formula), arguments)


def over_arrays(
    function: Callable[..., float],
    arguments: Sequence[Any],
    raised: tuple[type[Exception], ...] = (),
) -> Any:
    """Apply the function at each point of arrays, with NaN for a ParameterError not ``raised``."""
    import numpy

    def at(*point: Any) -> float:
        try:
            return function(*point)
        except ParameterError as error:
            if isinstance(error, raised) or not all(
                isinstance(value, numbers.Number) for value in point
            ):
                raise
            return math.nan  # As NumPy answers outside a function's domain.

    try:
        grid = numpy.broadcast_arrays(*arguments)
    except ValueError as error:
        raise ParameterError(
            f"the arrays do not fit together ({error}); give them one shape"
        ) from None
    points = zip(*(axis.flat for axis in grid), strict=True) if grid else [()]
    return numpy.array([at(*point) for point in points]).reshape(grid[0].shape if grid else ())[()]
