"""Right numbers from our formulas, under ``evalf`` and ``lambdify``.

Translated term by term, a sum of binomials overflows, underflows or cancels in floating point. So
the generated code calls back here, where the formula is evaluated exactly or in balls.
"""

import math
import numbers
import pickle
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import mpmath
import sympy
from flint import fmpq

from exactprob.errors import ParameterError, brief
from exactprob.numbers.balls import Real
from exactprob.numbers.evaluation import CannotEvaluateError, Evaluator, real_of
from exactprob.numbers.reading import read_number
from exactprob.numbers.rounding import round_to_bits, round_to_double
from exactprob.numbers.writing import binary_float, from_fmpq
from exactprob.rendering.lines import break_lines, stacked
from exactprob.rendering.tex import to_power


def right_digits(expr: Any, prec: int) -> sympy.Float | None:
    if expr.free_symbols:
        return None
    try:
        return binary_float(round_to_bits(real_of(expr), prec), prec)
    except CannotEvaluateError:
        return None


class Rigorous:
    """Mixin for a SymPy class with ``evaluate`` and ``textbook`` methods."""

    __slots__ = ()

    _eval_evalf = right_digits

    def _eval_subs(self, old: sympy.Basic, new: sympy.Basic) -> Any:
        # SymPy would round 1 - p or 1 + 1/W at once, and the sum may cancel far more than that.
        if new.is_Float:
            return self._subs(old, _as_meant(new))  # type: ignore[attr-defined]
        return super()._eval_subs(old, new)  # type: ignore[misc]

    def _latex(self: Any, printer: Any, exp: str | None = None) -> str:
        return to_power(stacked(break_lines(self, 120)), exp)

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


def _as_meant(value: sympy.Float) -> sympy.Rational:
    """Return a short float as the decimal that was typed, and a long one as it is."""
    try:
        return read_number(value, "a value")
    except ParameterError:
        return from_fmpq(_binary_value(value))


_unpacked = lru_cache(maxsize=64)(pickle.loads)


def _real_at(formula: bytes, arguments: Sequence[Any]) -> Real:
    expr, symbols = _unpacked(formula)
    return real_of(expr, dict(zip(symbols, map(_binary_value, arguments), strict=True)))


def _binary_value(value: Any) -> fmpq:
    if isinstance(value, numbers.Rational):
        return fmpq(int(value.numerator), int(value.denominator))
    if isinstance(value, complex) and not value.imag:  # As sympy.plot passes its points.
        value = value.real
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise ParameterError(f"a formula's argument must be real and finite, not {brief(value)}")
    if hasattr(value, "_mpf_"):
        return fmpq(
            Evaluator(exact=True)(sympy.Float._new(value._mpf_, int(value._mpf_[3]) + 1), {})
        )
    return fmpq(*float(value).as_integer_ratio())


def formula_as_float(formula: bytes, *arguments: Any) -> float:
    return round_to_double(_real_at(formula, arguments))


def formula_as_mpf(formula: bytes, *arguments: Any) -> Any:
    return mpmath.mpf(round_to_bits(_real_at(formula, arguments), mpmath.mp.prec))


def formula_as_array(formula: bytes, *arguments: Any) -> Any:
    import numpy

    def at(*point: Any) -> float:
        try:
            return formula_as_float(formula, *point)
        except ParameterError:
            return math.nan  # As NumPy answers outside a function's domain.

    grid = numpy.broadcast_arrays(*arguments)
    points = zip(*(axis.flat for axis in grid), strict=True) if grid else [()]
    return numpy.array([at(*point) for point in points]).reshape(grid[0].shape if grid else ())[()]
