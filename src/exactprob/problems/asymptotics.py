"""The problems' probabilities as a size grows, each with an O term for the rest."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import sympy
from flint import fmpq_mpoly, fmpz_poly

from exactprob.arith.parse import Size
from exactprob.arith.real import precision
from exactprob.errors import ParameterError
from exactprob.limits import require_terms
from exactprob.pickles import portable
from exactprob.problems import series
from exactprob.problems.track import Track
from exactprob.problems.walk_formulas import condition, plain_power
from exactprob.symbolic.fields import Field, factored, raised, substituted

_HALF = sympy.S.Half
_LARGEST_SOLVED_DRAW = 100  # Its roots take a tenth of a second.
_RATE_SCALE = 10_000  # The rate is rounded up to four decimals.


class _Line(NamedTuple):
    """A size that is slope * n + offset, where n is the symbol that grows."""

    slope: sympy.Rational
    offset: sympy.Expr


@portable
class AtLeastOne(sympy.Function):
    """Max(1, x), in a form whose sign SymPy's limits still see, as an O term needs."""

    is_positive = True

    @classmethod
    def eval(cls, x: sympy.Expr) -> sympy.Expr | None:
        return sympy.Max(1, x) if x.is_number else None

    def _printed(self, printer: Any, exp: str | None = None) -> Any:
        shown = printer._print(sympy.Max(1, *self.args, evaluate=False))
        return shown if exp is None else f"{shown}^{{{exp}}}"

    _sympystr = _latex = _pretty = _printed


def new21(
    limit: Size, stop_at: Size, max_draw: Size, size: sympy.Symbol, order: int
) -> sympy.Expr | None:
    """Return the limit as the stopping score grows.

    The chance u(i) that the total is ever i tends to one over the mean draw, 2/(w + 1), and a score
    c past the stop is reached from w - c totals. What is left of u(i) is a sum of z**i over the
    roots of 1 + 2z + ... + w z**(w - 1), which are simple. So no power of 1/i corrects the limit.
    """
    line, past, w = _line_of(stop_at, size), sympy.expand(limit - stop_at), sympy.S(max_draw)
    if line is None or past.has(size) or w.has(size):
        return None
    if past.is_negative:
        return sympy.S.Zero
    if (past + 1 - w).is_nonnegative:
        return sympy.S.One
    chance = (past + 1) * (2 * w - past) / (w * (w + 1))
    # The formula is 1 at w - 1 and at w, so it holds for every w if past is 0 or 1.
    is_inside = past in (0, 1) or past <= w
    chance = sympy.Piecewise((0, past < 0), (chance, is_inside), (1, True))
    return chance if w == 1 else _with_remainder([chance], _decay(w, line.slope * size), size)


def _decay(w: sympy.Expr, k: sympy.Expr) -> sympy.Expr:
    """Return a bound on the k-th powers of the roots."""
    if not w.is_Integer or w > _LARGEST_SOLVED_DRAW:
        # Enestrom and Kakeya's theorem keeps them within 1 - 1/w.
        return sympy.exp(-k / AtLeastOne(w))
    with precision(64):
        roots: Any = fmpz_poly(list(range(1, w + 1))).complex_roots()
        bounds = [(abs(root) * _RATE_SCALE).upper().ceil().unique_fmpz() for root, _ in roots]
    return sympy.Rational(int(max(bounds)), _RATE_SCALE) ** k


def fermat(r: Size, s: Size, p: sympy.Expr, size: sympy.Symbol, order: int) -> sympy.Expr | None:
    """Return the series for needs r and s that grow, and stay a fixed distance apart."""
    first, second = _line_of(r, size), _line_of(s, size)
    if first is None or second is None or first.slope != second.slope or not p.is_Rational:
        return None
    if p in (0, 1) or (p == _HALF and first == second):
        return p
    series.require_length(order)
    length, slope, a, b = max(order, 1), first.slope, -first.offset, -second.offset
    front = _power(2 * p, -a) * _power(2 - 2 * p, -b) / sympy.sqrt(sympy.pi)
    if p == _HALF:
        limit, polynomials = p, series.fair_match(length)
    elif p < _HALF:
        limit, polynomials = 0, series.unfair_match((p.p, p.q), length)
    else:
        # The small term is Pascal's chance.
        limit, polynomials = 1, series.unfair_match((p.q - p.p, p.q), length)
        a, b, front = b, a, -front
    decay = (4 * p * (1 - p)) ** (slope * size)
    terms = (
        _tidy(coefficient, front, decay, slope ** (-k - _HALF), size ** (-k - _HALF))
        for k, coefficient in enumerate(_evaluated(polynomials[:order], a, b))
    )
    return _with_remainder([limit, *terms], decay * size ** (-order - _HALF), size)


def _power(base: sympy.Rational, exponent: sympy.Expr) -> sympy.Expr:
    return raised(base, int(exponent)) if exponent.is_Integer else base**exponent


def lonely_cards(ranks: Size, suits: Size, size: sympy.Symbol, order: int) -> sympy.Expr | None:
    """Return the series in 1/size. A symbol for the suits stands for 1 or more."""
    line = _line_of(ranks, size)
    if line is None or sympy.S(suits).has(size):
        return None
    if suits == 0:
        return sympy.S.One
    series.require_length(order + 1)
    _, *in_cards = _evaluated(series.lonely_cards(order + 1), suits)
    in_ranks = [coefficient / suits**k for k, coefficient in enumerate(in_cards, 1)]
    limit = sympy.exp(-sympy.S(suits))
    terms = [limit]
    for k in range(1, order + 1):
        # The binomial series turns powers of 1/(x + offset) into powers of 1/x.
        parts = (math.comb(k - 1, i) * (-line.offset) ** i * in_ranks[k - 1 - i] for i in range(k))
        terms.append(_tidy(sum(parts) / line.slope**k, limit, size**-k))
    return _with_remainder(terms, size ** (-order - 1), size)


def walk(track: Track, size: sympy.Symbol, order: int) -> sympy.Expr | None:
    """Return the series for steps of -1, 0 and 1, as the goal moves away.

    From a above the low barrier and with a width of n, the chance is (1 - r**a)/(1 - r**n) for
    r = q/p. That is a geometric series in r**n or in r**-n, whichever is small. For a fair game it
    is a/n, and a geometric series in 1/size.
    """
    if track.stride != 1 or not track.has_unit_moves() or track.high is None:
        return None
    fixed = (track.below, *track.steps.values())
    if _line_of(track.above, size) is None or any(
        x is not None and sympy.S(x).has(size) for x in fixed
    ):
        return None
    if track.is_lost_at_once():
        return sympy.S.Zero
    require_terms("the expansion", 30 * order)
    p, q = track.odds()
    if track.low is None:  # The formula is its own leading term.
        is_sure = condition(sympy.Ge, track.drift)
        return (
            sympy.S.One if q == 0 else sympy.Piecewise((1, is_sure), ((p / q) ** track.above, True))
        )
    a, width = sympy.S(track.below), _line_of(track.high - track.low, size)
    assert width is not None
    if p == 0 or q == 0:
        return sympy.Piecewise((0, a <= 0), (int(q == 0), True))
    if track.direction is None:
        raise ParameterError(
            "between two barriers the expansion depends on which way the walk drifts; "
            "give numbers for its chances"
        )
    if track.direction == 0:
        expansion = _fair(a, width, size, order)
    elif track.direction > 0:
        expansion = _geometric(1 - plain_power(q / p, a), q / p, 0, width, size, order)
    else:
        expansion = _geometric(plain_power(q / p, a) - 1, p / q, 1, width, size, order)
    rest = expansion.getO()
    terms = sympy.Piecewise((0, a < 0), (expansion.removeO(), True))
    if not terms.is_Piecewise:
        return expansion
    # removeO would not find the O term inside a Piecewise.
    return terms if rest is None else sympy.Add(terms, rest, evaluate=False)


def _fair(a: sympy.Expr, width: _Line, size: sympy.Symbol, order: int) -> sympy.Expr:
    slope, offset = width
    terms = [a * (-offset) ** k / (slope * size) ** (k + 1) for k in range(order)]
    if offset == 0 and order:
        return terms[0]
    return _with_remainder(terms, size ** (-order - 1), size)


def _geometric(
    front: sympy.Expr, ratio: sympy.Expr, first: int, width: _Line, size: sympy.Symbol, order: int
) -> sympy.Expr:
    """Return the front times the sum of ratio**(k width), from k = first, for a ratio below 1."""
    slope, offset = width
    terms = (
        front * plain_power(ratio, k * offset) * ratio ** (k * slope * size)
        for k in range(first, order + 1)
    )
    return _with_remainder(terms, ratio ** ((order + 1) * slope * size), size)


def _line_of(size: Size, n: sympy.Symbol) -> _Line | None:
    """Return the size as a line with a positive number for its slope, if it is one."""
    offset, growing = sympy.expand(size).as_independent(n, as_Add=True)
    slope = growing / n
    return _Line(slope, offset) if slope.is_Rational and slope > 0 else None


def _evaluated(polynomials: list[fmpq_mpoly], *values: Size) -> list[sympy.Expr]:
    """Return the polynomials with these values for their first variables."""
    require_terms("the expansion", 4 * sum(map(len, polynomials)))
    return [substituted(polynomial, values) for polynomial in polynomials]


def _tidy(coefficient: sympy.Expr, *others: sympy.Expr) -> sympy.Expr:
    """Return a rational function in lowest terms and in factors, times the others."""
    field = Field((), [coefficient])
    return factored(field.element(coefficient), field.generators, *others)


def _with_remainder(terms: Iterable[sympy.Expr], rest: sympy.Expr, n: sympy.Symbol) -> sympy.Expr:
    return sympy.Add(*terms, sympy.Order(rest, (n, sympy.oo)))
