"""The Beta functions as SymPy functions: the complete one, and the incomplete with its slope."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import sympy
from flint import arb, fmpq
from sympy import Expr

from exactprob.arith.evaluate import CannotEvaluateError, Evaluator, Operand, Scope
from exactprob.arith.real import Ratio, guard_bits, precision, ratio_of, working_bits
from exactprob.display.latex import Notation, TexPrinter
from exactprob.limits import BIT, TERM, TERM_BYTES, capped, require
from exactprob.pickles import portable
from exactprob.stats import tails
from exactprob.stats.binomial_sums import binomial_tail
from exactprob.symbolic.bernstein import SHORT_DEGREE
from exactprob.symbolic.fields import guarded_if_long, tidied
from exactprob.symbolic.formula import Formula, rational, worked_out
from exactprob.symbolic.functions import FiniteSum, RisingFactorial, binomial, factorial, power
from exactprob.symbolic.names import Names

_LARGEST_WORKED_SHAPE = 1000


def _evident(r: int, s: int, p: Ratio | None) -> Ratio | None:
    """Return I_p(r, s) where it takes no work at any size."""
    if r == 0 or s == 0:
        return int(r == 0), 1
    return p if p in ((0, 1), (1, 1)) or (p == (1, 2) and r == s) else None


def binomial_sum(
    r: sympy.Expr, s: sympy.Expr, p: sympy.Expr, q: sympy.Expr, j: sympy.Symbol
) -> Any:
    games = r + s - 1
    return FiniteSum(binomial(games, j) * power(p, j) * power(q, games - j), (j, r, games))


def negative_binomial_terms(r: int, s: int, p: sympy.Expr, q: sympy.Expr) -> list[sympy.Expr]:
    """Return the chances that the r-th win comes after 0, ..., s - 1 losses."""
    games, terms = capped(r + s), capped(s)
    bits = min(games, terms * (r + s).bit_length())
    seconds, memory = 2 * TERM + bits * 100 * BIT, TERM_BYTES + bits / 4
    if p.is_Mul or p.is_number:  # SymPy multiplies out the numbers in a power of a product.
        length = games * sum(n.p.bit_length() + n.q.bit_length() for n in p.atoms(sympy.Rational))
        seconds, memory = seconds + length**2 * BIT, memory + length / 4
    require("the polynomial", terms * seconds, terms * memory)
    ways = accumulate(range(s - 1), lambda n, losses: n * (r + losses) // (losses + 1), initial=1)
    return [sympy.Mul(count, p**r, q**losses) for losses, count in enumerate(ways)]


def beta_polynomial(r: int, s: int, p: sympy.Expr, chances: Iterable[sympy.Expr]) -> sympy.Expr:
    """Return I_p(r, s) for r, s >= 1 and any expression p, which is made of these chances."""
    if s > SHORT_DEGREE * r:
        return 1 - beta_polynomial(s, r, 1 - p, chances)
    return tidied(sympy.Add(*negative_binomial_terms(r, s, p, 1 - p)), chances)


class _WholeBeta(Formula, sympy.Function):
    """A function of whole r and s, and of p."""

    nargs = 3

    def _whole_parameters(self) -> tuple[int, int] | None:
        r, s, _ = self.args
        are_whole = all(n.is_Number and n >= 0 and (n % 1).is_zero for n in (r, s))
        return (int(r), int(s)) if are_whole else None

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Operand:
        r, s = (evaluator.whole(evaluator(n, scope)) for n in self.args[:2])
        with precision(working_bits() + guard_bits(abs(r + s) + 1)):
            p = evaluator(self.args[2], scope)
            if min(r, s) < 0:
                raise CannotEvaluateError(self)
            return self._at(r, s, p, evaluator)

    def _at(self, r: int, s: int, p: Operand, evaluator: Evaluator) -> Operand:
        raise NotImplementedError


@portable
class RegularizedBeta(_WholeBeta):
    """``RegularizedBeta(r, s, p)`` is I_p(r, s): the chance of r wins before s losses.

    It is 1 at r = 0 and 0 at s = 0, for every p.

    >>> RegularizedBeta(1, 5, sympy.S.Half).doit()
    31/32
    """

    def _at(self, r: int, s: int, p: Operand, evaluator: Evaluator) -> Operand:
        ratio = ratio_of(p) if isinstance(p, fmpq) else None
        if (value := _evident(r, s, ratio)) is not None:
            return fmpq(*value)
        if p < 0 or p > 1:  # A root finder, or rounding, may step outside; the polynomial goes on.
            x, j = sympy.Dummy(), sympy.Dummy(integer=True)
            return evaluator(binomial_sum(sympy.S(r), sympy.S(s), x, 1 - x, j), {x: p})
        if evaluator.exact and ratio is not None:
            return fmpq(*binomial_tail(r, s, ratio))
        return tails.binomial_ball(r, s, arb(p), arb(1 - p))

    def doit(self, **hints: Any) -> sympy.Expr:
        if (shapes := self._whole_parameters()) is None:
            return self
        p = self.args[2].doit(**hints)
        if (value := _evident(*shapes, (p.p, p.q) if p.is_Rational else None)) is not None:
            return rational(value)
        if p.is_Rational and 0 < p.p < p.q:
            return rational(binomial_tail(*shapes, (p.p, p.q)))
        return beta_polynomial(*shapes, p, [p])

    def fdiff(self, argindex: int = 3) -> sympy.Expr:
        if argindex != 3:
            raise sympy.core.function.ArgumentIndexError(self, argindex)
        return BetaDensity(*self.args)

    def _eval_rewrite_as_betainc_regularized(self, r: Any, s: Any, p: Any, **hints: Any) -> Any:
        return self.doit() if 0 in (r, s) else sympy.betainc_regularized(r, s, 0, p)

    def _eval_rewrite_as_betainc(self, r: Any, s: Any, p: Any, **hints: Any) -> Any:
        return self.doit() if 0 in (r, s) else sympy.betainc(r, s, 0, p) / sympy.beta(r, s)

    def _eval_rewrite_as_Sum(self, r: Any, s: Any, p: Any, **hints: Any) -> Any:
        return binomial_sum(r, s, p, 1 - p, Names(self.args).index("j")).rewrite(sympy.Sum)

    def _eval_rewrite_as_Integral(self, r: Any, s: Any, p: Any, **hints: Any) -> Any:
        t = Names(self.args).variable("t")
        density = t ** (r - 1) * (1 - t) ** (s - 1)
        return self.doit() if 0 in (r, s) else sympy.Integral(density, (t, 0, p)) / sympy.beta(r, s)

    def typeset(self, printer: TexPrinter) -> Notation:
        r, s, p = map(printer.tex, self.args)
        return Notation(rf"I_{{{p}}}\left({r}, {s}\right)")


@portable
class BetaDensity(_WholeBeta):
    """``BetaDensity(r, s, p)`` is the slope of I_p(r, s) in p, which is 0 if r or s is."""

    @classmethod
    def eval(cls, r: sympy.Expr, s: sympy.Expr, p: sympy.Expr) -> sympy.Expr | None:
        return sympy.S.Zero if r.is_nonpositive or s.is_nonpositive else None

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Operand:
        if any(evaluator(n, scope) <= 0 for n in self.args[:2]):
            return fmpq(0)
        return super().evaluate(evaluator, scope)

    def _at(self, r: int, s: int, p: Operand, evaluator: Evaluator) -> Operand:
        powers = evaluator.power(p, fmpq(r - 1)) * evaluator.power(1 - p, fmpq(s - 1))
        return r * evaluator.binomial(fmpq(r + s - 1), fmpq(r)) * powers

    def doit(self, **hints: Any) -> sympy.Expr:
        if (shapes := self._whole_parameters()) is None:
            return self
        if (value := worked_out(self)) is not None:
            return value
        (r, s), p = shapes, self.args[2].doit(**hints)
        ways: Any = worked_out(binomial(r + s - 1, r))
        return guarded_if_long(r * ways * p ** (r - 1) * (1 - p) ** (s - 1))

    def fdiff(self, argindex: int = 3) -> sympy.Expr:
        if argindex != 3:
            raise sympy.core.function.ArgumentIndexError(self, argindex)
        r, s, p = self.args
        return (r + s - 1) * (BetaDensity(r - 1, s, p) - BetaDensity(r, s - 1, p))

    def _eval_rewrite_as_beta(self, r: Any, s: Any, p: Any, **hints: Any) -> Any:
        return p ** (r - 1) * (1 - p) ** (s - 1) / sympy.beta(r, s)

    def typeset(self, printer: TexPrinter) -> Notation:
        return Notation(body=self._eval_rewrite_as_beta(*self.args))


@portable
class CompleteBeta(sympy.Function):
    """B(a, b), which waits for ``doit``."""

    def doit(self, **hints: Any) -> Expr:
        for a, b in (self.args, self.args[::-1]):
            if b.is_Integer and not (a.is_Integer and a < b):
                return (factorial(b - 1) / RisingFactorial(a, b)).doit(**hints)
        a, b = self.args
        if not self.is_number:
            return sympy.beta(a, b)
        if a + b > _LARGEST_WORKED_SHAPE:
            return sympy.beta(a, b, evaluate=False)
        return sympy.gamma(a) * sympy.gamma(b) / sympy.gamma(a + b)

    def _eval_rewrite_as_Sum(self, a: Expr, b: Expr, **hints: Any) -> Expr:
        return sympy.beta(a, b, evaluate=False)

    def typeset(self, printer: TexPrinter) -> Notation:
        a, b = map(printer.tex, self.args)
        return Notation(rf"\mathrm{{B}}\left({a}, {b}\right)")
