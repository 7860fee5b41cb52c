"""Substitution that runs no text as code, and does not miss a symbol in silence."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import sympy

from exactprob.arith.evaluate import Evaluator, exact_value
from exactprob.arith.parse import read_number
from exactprob.errors import ParameterError, brief
from exactprob.symbolic.formula import rational


def read_substitution(
    arguments: tuple[Any, ...], expressions: Iterable[sympy.Expr]
) -> Callable[[sympy.Expr], sympy.Expr]:
    """Read the arguments of ``subs``, and return the function that applies them."""
    symbols = set().union(*(expr.free_symbols for expr in expressions))
    values = {
        symbol: read_number(new, f"the value for {symbol}")
        for old, new in _pairs(arguments)
        for symbol in symbols_meant(old, symbols)
    }
    exact = Evaluator(exact=True)
    scope = {symbol: exact(value, {}) for symbol, value in values.items() if value.is_Rational}

    def put(expr: sympy.Expr) -> sympy.Expr:
        ratio = exact_value(expr, scope) if expr.free_symbols <= scope.keys() else None
        return expr.subs(values, simultaneous=True) if ratio is None else rational(ratio)

    return put


def _pairs(arguments: tuple[Any, ...]) -> Iterable[Any]:
    if len(arguments) == 2:
        return [arguments]
    if len(arguments) == 1:
        given = arguments[0].items() if isinstance(arguments[0], Mapping) else arguments[0]
        pairs = list(given) if isinstance(given, Iterable) else [given]
        if all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            return pairs
    raise ParameterError("subs takes a symbol and its value, or {symbol: value}")


def symbols_meant(old: object, symbols: set[sympy.Symbol]) -> list[sympy.Symbol]:
    if not isinstance(old, str | sympy.Symbol):
        raise ParameterError(f"subs replaces a symbol or its name, not {brief(old)}")
    if old in symbols:
        return [old]
    namesakes = [symbol for symbol in symbols if symbol.name == str(old)]
    if isinstance(old, str) and symbols and not namesakes:
        raise ParameterError(f"there is no symbol {old!r}; there are {sorted(map(str, symbols))}")
    if namesakes and not isinstance(old, str):
        raise ParameterError(
            f"the symbol {old} here has other assumptions than the one given; "
            f"pass that very symbol, or its name {str(old)!r}"
        )
    return namesakes
