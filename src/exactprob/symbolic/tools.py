"""What lets SymPy's own tools work on our functions.

Where its sizes are numbers, a function gives each tool its plain form. Where they are symbols it
stays whole, or says that it needs numbers: SymPy would otherwise guess at it, or recurse for ever.
"""

import sys
from typing import Any

import sympy
from sympy.core.function import PoleError

_SUBSTITUTING = {"subs", "_subs", "_eval_subs", "fallback", "wrapper", "<listcomp>"}
_CSE, _LIMIT, _SOLVE = "sympy.simplify.cse_main", "sympy.series.limits", "sympy.solvers.solvers"


def _asker() -> str:
    """Return the module that asks, looking past the steps of a substitution."""
    frame = sys._getframe(2)  # noqa: SLF001
    while frame.f_code.co_name in _SUBSTITUTING and frame.f_back:
        frame = frame.f_back
    return str(frame.f_globals.get("__name__"))


class WrittenOut:
    """Mixin for a SymPy class whose ``doit`` gives a plain expression, or else the object back."""

    __slots__ = ()

    # cse, limit and solve offer no hook. Each goes by a flag, whose other readers need the usual
    # answer, so these three look at who is asking.

    @property
    def is_Atom(self) -> bool:
        """``cse`` would move parts out of a sum, away from their index and into floats."""
        return _asker() == _CSE

    @property
    def is_Function(self) -> bool:
        """``limit`` would take a function to be continuous, and ``solve`` would not mask it."""
        return isinstance(self, sympy.Function) and _asker() not in (_LIMIT, _SOLVE)

    def _subs(self, old: sympy.Basic, new: sympy.Basic, **hints: Any) -> Any:
        """``solve`` masks what it does not know by a dummy, and would then find no solution."""
        if not (new.is_Dummy and old == self and _asker() == _SOLVE):
            return super()._subs(old, new, **hints)  # type: ignore[misc]
        if (plain := self.written_out()) is None:
            raise NotImplementedError("to solve with a formula, put numbers in for its sizes")
        return plain.replace(lambda part: isinstance(part, WrittenOut), _plain_or_same)

    def written_out(self: Any) -> sympy.Expr | None:
        """Return the same value without this function, if its sizes allow."""
        done = self.doit()
        return None if isinstance(done, self.func) else done

    def _plain_for(self, x: sympy.Symbol) -> sympy.Expr:
        if (plain := self.written_out()) is None:
            raise PoleError(
                f"this formula cannot be expanded in {x} while a size is a symbol; put numbers "
                "in for the sizes, or use the problem's asymptotic()"
            )
        return plain

    def _eval_expand_basic(self, **hints: Any) -> Any:
        plain = self.written_out()
        return self if plain is None else plain.expand()

    def _eval_simplify(self, **hints: Any) -> Any:
        plain = self.written_out()
        return self if plain is None else sympy.simplify(plain, **hints)

    def as_numer_denom(self: Any) -> tuple[sympy.Expr, sympy.Expr]:
        plain = self.written_out() if self.free_symbols else None
        return (self, sympy.S.One) if plain is None else plain.as_numer_denom()

    def _eval_is_polynomial(self: Any, symbols: Any) -> bool | None:
        return None if self.has_free(*symbols) else True

    def _eval_is_rational_function(self: Any, symbols: Any) -> bool | None:
        if not self.has_free(*symbols):
            return True
        plain = self.written_out()
        return None if plain is None else plain.is_rational_function(*symbols)

    def _eval_is_meromorphic(self: Any, x: sympy.Symbol, at: sympy.Expr) -> bool | None:
        return None if self.has_free(x) else True

    def _eval_nseries(self: Any, x: sympy.Symbol, n: int, logx: Any, cdir: Any = 0) -> Any:
        if not self.has_free(x):
            return self
        return self._plain_for(x).nseries(x, n=n, logx=logx, cdir=cdir)

    def _eval_as_leading_term(self: Any, x: sympy.Symbol, logx: Any, cdir: Any) -> Any:
        if not self.has_free(x):
            return self
        return self._plain_for(x).as_leading_term(x, logx=logx, cdir=cdir)

    def _eval_rewrite_as_tractable(
        self: Any, *args: Any, limitvar: Any = None, **hints: Any
    ) -> Any:
        if limitvar is None or not self.has_free(limitvar):
            return self
        return self._plain_for(limitvar).rewrite("tractable", limitvar=limitvar, **hints)

    def _eval_Integral(self, *ranges: Any, **assumptions: Any) -> Any:
        if (plain := self.written_out()) is not None:
            return sympy.Integral(plain, *ranges, **assumptions)
        return _WaitingIntegral(self, *ranges, **assumptions)


def _plain_or_same(part: Any) -> Any:
    plain = part.written_out()
    return part if plain is None else plain


class _WaitingIntegral(sympy.Integral):
    """The integral of a formula, which waits for numbers in place of its sizes."""

    __slots__ = ()

    def __new__(cls, function: sympy.Expr, *ranges: Any, **assumptions: Any) -> Any:
        return super(sympy.Integral, cls).__new__(cls, function, *ranges, **assumptions)

    def doit(self, **hints: Any) -> sympy.Expr:
        function = self.function.doit(**hints)
        if function.has(self.function):
            return self
        return sympy.Integral(function, *self.limits).doit(**hints)
