"""The regularized incomplete Beta function at whole parameters, and its slope."""

from typing import Any

import sympy
from flint import arb, fmpq, fmpz, fmpz_poly

from exactprob import limits
from exactprob.kernels import points, race
from exactprob.kernels.forms import HIGHEST_EXPANDED_DEGREE, SAFE_ROUNDINGS
from exactprob.limits.units import BIT, STEP, TERM, TERM_BYTES
from exactprob.numbers.balls import precision, working_bits
from exactprob.numbers.evaluation import CannotEvaluateError, Evaluator, Scope, Value
from exactprob.numbers.ratios import Ratio, ratio_of
from exactprob.numbers.writing import rational
from exactprob.rendering.tex import TexPrinter, to_power
from exactprob.symbolic.guarded import Guarded, guarded_if_long
from exactprob.symbolic.inert import binomial, power, worked_out
from exactprob.symbolic.names import Names
from exactprob.symbolic.numeric import Rigorous
from exactprob.symbolic.operators import FiniteSum

# SymPy raises the top and bottom of a quotient to a power apart, where both may underflow.
_MOST_GAMES_OF_A_QUOTIENT = 60


def evident(r: int, s: int, p: Ratio | None) -> Ratio | None:
    """Return I_p(r, s) where it takes no work at any size."""
    if r == 0 or s == 0:
        return int(r == 0), 1
    return p if p in ((0, 1), (1, 1)) or (p == (1, 2) and r == s) else None


def _require_terms(r: int, s: int, p: sympy.Expr, job: str) -> None:
    games, terms = limits.capped(r + s), limits.capped(s)
    bits = min(games, terms * (r + s).bit_length())
    seconds, memory = 2 * TERM + bits * 100 * BIT, TERM_BYTES + bits / 4
    if p.is_Mul or p.is_number:  # SymPy multiplies out the numbers in a power of a product.
        length = games * sum(n.p.bit_length() + n.q.bit_length() for n in p.atoms(sympy.Rational))
        seconds, memory = seconds + length**2 * BIT, memory + length / 4
    limits.require(limits.Cost(terms * seconds, terms * memory), job)


def _ways_to_end(r: int, s: int) -> list[fmpz]:
    """Return the orders of r wins and 0, ..., s - 1 losses that end in a win."""
    ways = [fmpz(1)]
    for losses in range(s - 1):
        ways.append(ways[-1] * (r + losses) // (losses + 1))
    return ways


def _terms(ways: list[fmpz], r: int, p: sympy.Expr, q: sympy.Expr) -> list[sympy.Expr]:
    return [sympy.Mul(int(count), p**r, q**losses) for losses, count in enumerate(ways)]


def _guarded(expr: sympy.Expr, games: int, p: sympy.Expr) -> sympy.Expr:
    if games > _MOST_GAMES_OF_A_QUOTIENT and p.as_numer_denom()[1].free_symbols and not p.is_Add:
        return Guarded(expr)
    return guarded_if_long(expr)


def endings(r: int, s: int, p: sympy.Expr, q: sympy.Expr) -> list[sympy.Expr]:
    """Return the chances that the r-th win comes after 0, ..., s - 1 losses."""
    _require_terms(r, r + s, p, "the distribution")
    return [_guarded(term, r + s, p) for term in _terms(_ways_to_end(r, s), r, p, q)]


def polynomial(r: int, s: int, p: sympy.Expr, method: str | None = None) -> sympy.Expr:
    """Return I_p(r, s) as a polynomial in any expression p, for r, s >= 1."""
    _require_terms(r, s, p, "the polynomial")
    if method in ("binomial", "dp"):
        games = limits.capped(r + s)
        limits.require(
            limits.Cost(games**2 * (20 * STEP + games**2 * 10 * BIT), games**3), "the polynomial"
        )
        lose = fmpz_poly([0, 1])
        weight, _ = race.win_weight(r, s, lambda *_: (1 - lose, lose), method)
        ways = (weight // (1 - lose) ** r).coeffs()
    else:
        ways = _ways_to_end(r, s)
    if r + s - 1 <= HIGHEST_EXPANDED_DEGREE:
        expanded = fmpz_poly(ways)(fmpz_poly([1, -1])).coeffs()
        if sum(map(abs, expanded)) <= SAFE_ROUNDINGS or p.is_number:
            return sympy.Add(*(int(c) * p ** (r + j) for j, c in enumerate(expanded)))
    return _guarded(sympy.Add(*_terms(ways, r, p, 1 - p)), r + s, p)


def binomial_sum(
    r: sympy.Expr, s: sympy.Expr, p: sympy.Expr, q: sympy.Expr, j: sympy.Symbol
) -> Any:
    games = r + s - 1
    return FiniteSum(binomial(games, j) * power(p, j) * power(q, games - j), (j, r, games))


class _WholeBeta(Rigorous, sympy.Function):
    """A function of whole r and s, and of p."""

    nargs = 3

    def _whole_parameters(self) -> tuple[int, int] | None:
        r, s, _ = self.args
        are_whole = all(n.is_Number and n >= 0 and (n % 1).is_zero for n in (r, s))
        return (int(r), int(s)) if are_whole else None

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        r, s = (evaluator.whole(evaluator(n, scope)) for n in self.args[:2])
        with precision(working_bits() + points.guard_bits(abs(r + s))):
            p = evaluator(self.args[2], scope)
            if min(r, s) < 0:
                raise CannotEvaluateError(self)
            return self._at(r, s, p, evaluator)

    def _at(self, r: int, s: int, p: Value, evaluator: Evaluator) -> Value:
        raise NotImplementedError


class RegularizedBeta(_WholeBeta):
    """``RegularizedBeta(r, s, p)`` is I_p(r, s): the chance of r wins before s losses.

    It is 1 at r = 0 and 0 at s = 0, for every p.

    >>> RegularizedBeta(1, 5, sympy.S.Half).doit()
    31/32
    """

    def _at(self, r: int, s: int, p: Value, evaluator: Evaluator) -> Value:
        ratio = ratio_of(p) if isinstance(p, fmpq) else None
        if (value := evident(r, s, ratio)) is not None:
            return fmpq(*value)
        if p < 0 or p > 1:  # A root finder, or rounding, may step outside; the polynomial goes on.
            x, j = sympy.Dummy(), sympy.Dummy(integer=True)
            return evaluator(binomial_sum(sympy.S(r), sympy.S(s), x, 1 - x, j), {x: p})
        if evaluator.exact and ratio is not None:
            return fmpq(*points.steady(r, s, ratio, negative=True))
        return points.steady_enclosure(r, s, arb(p), arb(1 - p))

    def doit(self, **hints: Any) -> sympy.Expr:
        if (whole := self._whole_parameters()) is None:
            return self
        p = self.args[2].doit(**hints)
        if (value := evident(*whole, (p.p, p.q) if p.is_Rational else None)) is not None:
            return rational(value)
        if p.is_Rational and 0 < p.p < p.q:
            return rational(points.steady(*whole, (p.p, p.q), negative=True))
        return polynomial(*whole, p)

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

    def textbook(self, printer: TexPrinter, exp: str | None = None) -> str:
        r, s, p = map(printer.tex, self.args)
        return rf"I_{{{p}}}\left({r}, {s}\right)" + ("" if exp is None else f"^{{{exp}}}")


class BetaDensity(_WholeBeta):
    """``BetaDensity(r, s, p)`` is the slope of I_p(r, s) in p, which is 0 if r or s is."""

    @classmethod
    def eval(cls, r: sympy.Expr, s: sympy.Expr, p: sympy.Expr) -> sympy.Expr | None:
        return sympy.S.Zero if r.is_nonpositive or s.is_nonpositive else None

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        if any(evaluator(n, scope) <= 0 for n in self.args[:2]):
            return fmpq(0)
        return super().evaluate(evaluator, scope)

    def _at(self, r: int, s: int, p: Value, evaluator: Evaluator) -> Value:
        powers = evaluator.power(p, fmpq(r - 1)) * evaluator.power(1 - p, fmpq(s - 1))
        return r * evaluator.binomial(fmpq(r + s - 1), fmpq(r)) * powers

    def doit(self, **hints: Any) -> sympy.Expr:
        if (whole := self._whole_parameters()) is None:
            return self
        if (value := worked_out(self)) is not None:
            return value
        (r, s), p = whole, self.args[2].doit(**hints)
        ways: Any = worked_out(binomial(r + s - 1, r))
        return _guarded(r * ways * p ** (r - 1) * (1 - p) ** (s - 1), r + s, p)

    def fdiff(self, argindex: int = 3) -> sympy.Expr:
        if argindex != 3:
            raise sympy.core.function.ArgumentIndexError(self, argindex)
        r, s, p = self.args
        return (r + s - 1) * (BetaDensity(r - 1, s, p) - BetaDensity(r, s - 1, p))

    def _eval_rewrite_as_beta(self, r: Any, s: Any, p: Any, **hints: Any) -> Any:
        return p ** (r - 1) * (1 - p) ** (s - 1) / sympy.beta(r, s)

    def textbook(self, printer: TexPrinter, exp: str | None = None) -> str:
        return to_power(printer.tex(self._eval_rewrite_as_beta(*self.args)), exp)
