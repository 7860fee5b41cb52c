"""A walk's probability, duration and final position, each in the plainest form that it has.

Where no plain form is right everywhere, it is a SymPy function of the walk. Even the gambler's ruin
is: the textbook's formulas are 0/0 for a fair game, divide by zero at p = 0, cancel in floats near
the fair game, and take for ever to multiply out at a far barrier.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any, cast

import sympy
from flint import arb, fmpq, fmpz

from exactprob.arith.evaluate import CannotEvaluateError, Evaluator, Operand, Scope, enclose
from exactprob.arith.parse import Size, require_numbers, sign_of
from exactprob.arith.real import Ratio, ratio_of
from exactprob.display.latex import Notation, TexPrinter
from exactprob.errors import ParameterError, TooLargeError
from exactprob.limits import require_fraction, require_terms
from exactprob.pickles import portable
from exactprob.problems import wiener_hopf
from exactprob.problems.track import (
    Track,
    by_chain,
    chosen_method,
    enclosed_endings,
    exact_endings,
    final_chances,
)
from exactprob.symbolic import faces
from exactprob.symbolic.bernstein import FAR_BITS, SHORT_DEGREE
from exactprob.symbolic.fields import Field
from exactprob.symbolic.formula import (
    Formula,
    Guarded,
    Piecewise,
    Valued,
    cases_of,
    from_fmpq,
    worked_out,
)
from exactprob.symbolic.functions import FiniteSum, Power
from exactprob.symbolic.names import Names

_SHOWN_STEPS = 3
_FREE_EXPONENT = 10_000
_RANGE_OVER_LEAST_CHANCE = 1000 // FAR_BITS
_FREE_BITS = 200_000  # subs works out a fraction of up to this length unasked.
_FRACTION_WIDTH = 500  # With barriers further apart, an answer in symbols stays in closed form.

_MOST_COEFFICIENTS = 200  # Of a CRootOf, whose roots SymPy takes seconds to tell apart.


def condition(relation: Any, value: sympy.Expr) -> Any:
    """Return relation(value, 0), solved for its one symbol, or else with no minus sign."""
    constant, rest = value.expand().as_coeff_Add()
    slope, symbol = rest.as_coeff_Mul()
    if not symbol.is_Symbol:
        taken = -sympy.Add(*(x for x in sympy.Add.make_args(value) if x.could_extract_minus_sign()))
        return relation(value + taken, taken)
    if slope > 0:
        return relation(symbol, -constant / slope)
    solved = relation(-constant / slope, symbol)
    return solved.reversed if solved.is_Relational else solved


@portable
class WaitingPower(Formula, Power):
    """A power that is multiplied out only at a small exponent, and gives right digits at any."""

    @classmethod
    def eval(cls, base: Any, exponent: Any) -> sympy.Expr | None:
        if not (exponent.is_Integer and abs(exponent) <= _FREE_EXPONENT):
            return None
        # SymPy raises top and bottom apart, and both may underflow: q sooner than 1 - p.
        bottom = sympy.denom(base)
        most = SHORT_DEGREE if bottom.as_coeff_Add()[0] else _RANGE_OVER_LEAST_CHANCE
        is_risky = bottom.free_symbols and abs(exponent) > most
        return Guarded(base**exponent) if is_risky else base**exponent

    def doit(self, **hints: Any) -> sympy.Expr:
        value = worked_out(self)
        return plain_power(*self.args) if value is None else value


def shown_power(base: sympy.Expr, exponent: Any) -> sympy.Expr:
    """Return a power that is not multiplied out."""
    return base if exponent == 1 else WaitingPower(base, exponent, evaluate=False)


def plain_power(base: sympy.Expr, exponent: Any) -> sympy.Expr:
    """Return SymPy's own power, unless multiplying it out might take for ever."""
    return WaitingPower(base, exponent) if sympy.S(exponent).is_Integer else base**exponent


def _unless_over(track: Track, won: int, *pieces: tuple[Any, Any]) -> sympy.Expr:
    """Put first the cases of a start at or past a barrier, of which a symbol may allow one."""
    start, low, high = sympy.S(track.start), track.low, track.high
    over = [] if low is None else [(0, start <= low)]
    over += [] if high is None else [(won, start >= high)]
    return Piecewise(*over, *pieces)


def still_faces(track: Track) -> list[faces.Face]:
    """Return the values of the symbols at which a walk that has begun never moves."""
    if 0 not in track.steps or track.is_over_at_once():
        return []
    return faces.common_zeros(list(track.moves.values()), faces.WHOLE)


def unless_still(track: Track, usual: sympy.Expr, still: int) -> sympy.Expr:
    """Add the case of a walk that never moves, unless the usual value has it or divides by 0."""
    wrong = []
    for face in still_faces(track):
        there = faces.reduced_on(usual, face)
        if there is not None and not there.has(_OfWalk) and there != still:
            wrong.append((still, faces.condition(face)))
    return _unless_over(track, 1, *wrong, *cases_of(usual)) if wrong else usual


def rise(track: Track) -> sympy.Expr | None:
    """Return the chance ever to rise by one stride, if the drift is down and that has a formula.

    With no longer step up, it is the root below 1 of r = the sum of chance[k] r**(1 - k).
    """
    if track.up != 1:
        return None
    p, q = track.odds()
    if track.down == 1:
        return p / q
    if track.has_rational_chances():
        coefficients = wiener_hopf.least_polynomial(track.weights())
        if len(coefficients) > _MOST_COEFFICIENTS:
            return None
        # Its one positive root is its last real one.
        return sympy.Poly(coefficients[::-1], sympy.Symbol("x")).real_roots()[-1]
    if track.down == 2:
        far = track.moves[-2]
        return 2 * p / (q + far + sympy.sqrt((q + far) ** 2 + 4 * p * far))
    return None


def chance(track: Track, raised: Any = shown_power) -> sympy.Expr:
    """Return the probability unevaluated."""
    if track.is_over_at_once():
        return sympy.Integer(int(track.is_won_at_once()))
    if (evident := track.evident()) is not None:
        return _unless_over(track, 1, (evident, True))
    if track.has_two_barriers():
        return WalkChance.of(track)
    facing = track.facing_up()
    root = rise(facing)
    if root is None:
        return WalkChance.of(track)
    reached, is_sure = raised(root, facing.above), condition(sympy.Ge, facing.drift)
    if facing.direction == -1:
        is_sure = sympy.false
    if track.high is None:
        return _unless_over(track, 1, (0, is_sure), (1 - reached, True))
    return _unless_over(track, 1, (1, is_sure), (reached, True))


def worked_out_chance(track: Track) -> sympy.Expr:
    """Return the probability for numeric sizes, where it is not known to be rational."""
    formula = chance(track, plain_power)
    return _within_reach(formula) if track.has_two_barriers() else formula


def _within_reach(function: sympy.Expr) -> sympy.Expr:
    with suppress(TooLargeError):
        return function.doit()
    return function


def duration(track: Track) -> sympy.Expr:
    """Return the expected number of steps unevaluated."""
    if track.is_over_at_once():
        return sympy.S.Zero
    if track.has_two_barriers() and track.up and track.down:
        return WalkDuration.of(track)
    facing = track.facing_up()
    if facing.direction in (0, -1):
        return _unless_over(track, 0, (sympy.oo, True))
    # With no overshoot, Wald's identity needs no more than the distance.
    finite = facing.above / facing.drift if facing.up == 1 else WalkDuration.of(track)
    is_finite = True if facing.direction == 1 else condition(sympy.Gt, facing.drift)
    return _unless_over(track, 0, (finite, is_finite), (sympy.oo, True))


def worked_out_duration(track: Track) -> sympy.Expr:
    """Return it as a fraction if that is in reach, and else as a formula that gives digits."""
    formula = duration(track)
    return _within_reach(formula) if isinstance(formula, WalkDuration) else formula


def require_an_end(track: Track, job: str) -> None:
    if not (track.is_over_at_once() or track.ends_surely()):
        cause = "drifts" if track.direction else "may drift, for some values of its symbols,"
        raise ParameterError(
            f"{job} needs a walk that is sure to end, and this one {cause} away from its only "
            "barrier; give it both low and high, or use probability()"
        )


def final_positions(track: Track) -> dict[int, sympy.Expr]:
    require_numbers("final_position", track.sizes())
    require_an_end(track, "final_position")
    start, stride = track.start, track.stride
    if track.is_over_at_once():
        return {start: sympy.S.One}
    if track.has_two_barriers() and track.up == track.down == 1:
        won = WalkChance.of(track).doit()
        lost = WalkChance.of(track.mirrored()).doit()
        return {start - stride * track.below: lost, start + stride * track.above: won}
    if track.has_two_barriers() and track.up and track.down:
        found = final_chances(track) or {}
        return {start + stride * end: chance for end, chance in found.items()}
    return _overshoots(track)


def _overshoots(track: Track) -> dict[int, sympy.Expr]:
    """Return the final positions of a walk that is sure to end, and on one side."""
    facing = track.facing_up()
    start, stride = track.start, track.stride if facing is track else -track.stride
    found = {facing.above: sympy.S.One} if facing.up == 1 else final_chances(facing)
    if found is not None:
        return {start + stride * end: chance for end, chance in found.items()}
    require_terms("the distribution", facing.up * len(track.steps))
    ends = (start + stride * (facing.above + over) for over in range(facing.up))
    return {end: WalkLanding.of(track, end) for end in ends}


class _OfWalk(Valued, sympy.Function):
    """A function of the start, the barriers (-oo and oo for none), and each step with its chance.

    For the gambler's ruin it has a closed form in (a, b, p, q): the walk starts a above one barrier
    and b below the other, and steps up with chance p and down with chance q. For any other walk it
    stands for the solution of the first-step equations.

    A subclass gives its value for a ruin (``at_once``, ``fair``, ``unfair``, ``fair_or_one_way``,
    ``in_sums``) and for any track (``evident``, ``exactly``, ``enclosed``, ``by_chain``).
    """

    leading = 0
    """How many arguments come before the walk's."""

    @classmethod
    def of(cls, track: Track, *leading: Any) -> Any:
        low = -sympy.oo if track.low is None else track.low
        high = sympy.oo if track.high is None else track.high
        is_held = track.has_numeric_sizes() and (
            not track.has_unit_moves() or track.direction in (1, -1)
        )
        steps = chain(*sorted(track.steps.items()))
        return cls(*leading, track.start, low, high, *steps, evaluate=not is_held)

    @classmethod
    def ruin(cls, args: Sequence[sympy.Expr]) -> tuple[Any, Any, Any, Any] | None:
        """Return (a, b, p, q), if these are the arguments of a gambler's ruin."""
        if cls.leading:
            return None
        start, low, high, *rest = args
        steps = {
            int(step): chance for step, chance in zip(rest[::2], rest[1::2], strict=True) if step
        }
        if low.is_infinite or high.is_infinite or len(steps) != 2 or sum(steps):
            return None
        track = Track(steps, _size(start), _size(low), _size(high))
        return sympy.S(track.below), sympy.S(track.above), *track.odds()

    def track(self, scope: Scope | None = None) -> Track:
        """Return the walk, with the scope's values and every float as exact fractions."""
        values = {x: sympy.Rational(x) for x in self.atoms(sympy.Float)}
        values |= {x: from_fmpq(y) for x, y in (scope or {}).items() if isinstance(y, fmpq)}
        start, low, high, *rest = (part.xreplace(values) for part in self.args[self.leading :])
        pairs = zip(rest[::2], rest[1::2], strict=True)
        signs = {(step, chance): sign_of(chance, "a chance") for step, chance in pairs}
        steps = {int(step): chance for (step, chance), sign in signs.items() if sign != 0}
        if -1 in signs.values() or not any(steps):
            raise CannotEvaluateError("a walk with a negative chance, or one that never moves")
        barriers = (None if x.is_infinite else _size(x) for x in (low, high))
        return Track(steps, _size(start), *barriers)

    @classmethod
    def eval(cls, *args: Any) -> sympy.Expr | None:
        if (ruin := cls.ruin(args)) is None:
            return None
        a, b, p, q = ruin
        if a.is_nonpositive or b.is_nonpositive:
            return sympy.Integer(cls.at_once(b.is_nonpositive))
        if p == 0 or q == 0 or (p - q).expand() == 0:
            return cls.fair_or_one_way(a, b, p, q)
        is_numeric = a.is_Integer and b.is_Integer and p.is_Rational and q.is_Rational
        if is_numeric and (a + b) * max(abs((q / p).p), (q / p).q).bit_length() <= _FREE_BITS:
            return worked_out(cls(*args, evaluate=False))
        return None

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Operand:
        if (ruin := self.ruin(self.args)) is not None:
            a, b, p, q = (evaluator(part, scope) for part in ruin)
            if a <= 0 or b <= 0:
                return fmpq(self.at_once(b <= 0))
            if p + q == 0:
                raise CannotEvaluateError("a walk that never moves")
            if p == q:
                return self.fair(a, b, p, q)
            return self.unfair(
                a, b, p, q, fmpq(0) if p == 0 else ruin_chance(a, b, q / p, evaluator.power)
            )
        track = self.track(scope)
        if not track.has_numeric_sizes() or not track.sizes()[1:]:
            raise CannotEvaluateError(self)
        if (value := self.evident(track)) is not None:
            return fmpq(value)
        if not evaluator.exact:
            return self.enclosed(track)
        if (ratio := self.exactly(track)) is None:
            raise CannotEvaluateError(self)
        return fmpq(*ratio)

    def doit(self, **hints: Any) -> sympy.Expr:
        if self.ruin(self.args) is not None:
            return self.ruin_worked_out(**hints)
        try:
            track = self.track()
        except ParameterError:
            return self
        if not track.has_numeric_sizes() or not track.sizes()[1:]:
            return self
        if (value := self.evident(track)) is not None:
            return sympy.Integer(value)
        if track.is_confined() and not track.has_rational_chances():
            chosen_method(track)
            return self.by_chain(track)
        value = worked_out(self.of(track, *self.args[: self.leading]))
        return self if value is None else value

    def ruin_worked_out(self, **hints: Any) -> sympy.Expr:
        if (value := worked_out(self)) is not None:
            return value
        args = [part.doit(**hints) for part in self.args]
        a, b, p, q = cast(tuple[Any, ...], self.ruin(args))
        if not (a.is_Integer and b.is_Integer) or a + b > _FRACTION_WIDTH or self.has(sympy.Float):
            return self.func(*args)
        field = Field(args[4::2])
        up, down = field.element(p), field.element(q)
        if up == down:
            return self.fair_or_one_way(a, b, p, p)
        a, b = int(a), int(b)
        return field.expression(self.unfair(a, b, up, down, ruin_chance(a, b, down / up, pow)))

    def _eval_derivative(self, x: sympy.Symbol) -> sympy.Expr | None:
        ruin = self.ruin(self.args)
        if ruin is not None and (ruin[0].has(x) or ruin[1].has(x)):
            return None
        if not isinstance(value := self.doit(), _OfWalk):
            return value.diff(x)
        if ruin is None:
            return None
        slope = self.in_sums(*ruin, Names(self.args)).diff(x)
        return Piecewise((0, _is_past(ruin[0]) | _is_past(ruin[1])), (slope, True))

    def _eval_rewrite_as_Piecewise(self, *args: Any, **hints: Any) -> Any:
        if (ruin := self.ruin(args)) is None:
            return None
        a, b, p, q = ruin
        return Piecewise(
            (self.at_once(False), _is_past(a)),
            (self.at_once(True), _is_past(b)),
            (self.fair(a, b, p, q), condition(sympy.Eq, p - q)),
            (self.unfair(a, b, p, q, 0), condition(sympy.Eq, p)),
            (self.unfair(a, b, p, q, ruin_chance(a, b, q / p, plain_power)), True),
        )

    def as_printed(self) -> sympy.Expr | None:
        """Return the textbook's formula for a ruin, from one barrier to the other."""
        if (ruin := self.ruin(self.args)) is None:
            return None
        a, b, p, q = ruin
        unfair = self.unfair(a, b, p, q, ruin_chance(a, b, q / p, shown_power))
        if (is_fair := condition(sympy.Eq, p - q)) is sympy.false:
            return unfair
        return Piecewise((self.fair(a, b, p, q), is_fair), (unfair, True), evaluate=False)

    def _sympystr(self, printer: Any) -> str:
        if (shown := self.as_printed()) is None:
            return f"{type(self).__name__}({printer.stringify(self.args, ', ')})"
        return str(printer._print(shown) if shown.is_Piecewise else f"({printer._print(shown)})")

    def typeset(self, printer: TexPrinter) -> Notation:
        if (shown := self.as_printed()) is not None:
            return Notation(printer.tex(shown))
        names = Names(self.args)
        f, i, (start, low, high, *rest) = names.function("h"), names.symbol("i"), self.args
        rows = [
            rf"{self.at_once(is_high)} & \text{{if }} {printer.tex(i)} {sign} {printer.tex(end)}"
            for is_high, sign, end in ((False, r"\leq", low), (True, r"\geq", high))
            if not end.is_infinite
        ]
        terms = [chance * f(i + step) for step, chance in zip(rest[::2], rest[1::2], strict=True)]
        mean = printer.tex(sympy.Add(*terms[:_SHOWN_STEPS]))
        if len(terms) > _SHOWN_STEPS:
            mean = rf"{printer.tex(terms[0])} + \cdots + {printer.tex(terms[-1])}"
        cases = r" \\ ".join([*rows, rf"{self.each_step}{mean} & \text{{otherwise}}"])
        name, phrase = printer.tex(sympy.Symbol(f.__name__)), r"\text{ where }"
        if high.is_infinite and isinstance(self, WalkChance):
            phrase = rf"\text{{ for the greatest }} {name} \leq 1\colon"
        elif low.is_infinite or high.is_infinite:
            phrase = rf"\text{{ for the least }} {name} \geq 0\colon"
        rule = rf"{printer.tex(f(i))} = \begin{{cases}} {cases} \end{{cases}}"
        return Notation(
            rf"\left[\begin{{array}}{{l}} {printer.tex(f(start))} {phrase} \\ {rule} "
            r"\end{array}\right]"
        )


@portable
class WalkChance(_OfWalk):
    """The probability of the walk: that it gets to ``high`` first, or else never to ``low``.

    >>> WalkChance(1, 0, 3, -1, sympy.Rational(1, 3), 1, sympy.Rational(2, 3))
    4/7
    """

    each_step = ""
    at_once = staticmethod(lambda is_won: int(bool(is_won)))
    evident = staticmethod(Track.evident)

    @staticmethod
    def fair_or_one_way(a: Any, b: Any, p: Any, q: Any) -> sympy.Expr:
        if p == 0:
            return Piecewise((1, _is_past(b)), (0, True))
        if q == 0:
            return Piecewise((0, _is_past(a)), (1, True))
        return Piecewise((0, _is_past(a)), (1, _is_past(b)), (a / (a + b), True))

    @staticmethod
    def fair(a: Any, b: Any, p: Any, q: Any) -> Any:
        return a / (a + b)

    @staticmethod
    def unfair(a: Any, b: Any, p: Any, q: Any, chance: Any) -> Any:
        return chance

    @staticmethod
    def in_sums(a: Any, b: Any, p: Any, q: Any, names: Names) -> sympy.Expr:
        """Return the value in sums of positive terms, which hold for a fair game too."""
        j = names.index("j")
        return FiniteSum(p ** (a + b - 1 - j) * q**j, (j, 0, a - 1)) / _run(a + b, p, q, j)

    @staticmethod
    def by_chain(track: Track) -> sympy.Expr:
        return by_chain(track, lambda chain: chain.probability(lambda end: end > 0))

    @classmethod
    def exactly(cls, track: Track, method: str | None = None) -> Ratio | None:
        if not track.has_rational_chances():
            return None
        if chosen_method(track, method) == "chain":
            return _ratio(cls.by_chain(track))
        if (endings := exact_endings(track)) is None:
            return None
        if track.high is None:
            lost, whole = endings.ratio(sum(endings.weights.values()))
            return whole - lost, whole
        return endings.ratio(sum(weight for end, weight in endings.weights.items() if end > 0))

    @staticmethod
    def enclosed(track: Track) -> arb:
        balls = enclosed_endings(track)
        if track.high is None:
            return 1 - sum(balls.values(), arb(0))
        return sum((ball for end, ball in balls.items() if end > 0), arb(0))


@portable
class WalkDuration(_OfWalk):
    """The expected number of steps of the walk, where that is finite.

    By Wald's identities, the mean final position is the drift times the mean number of steps. With
    no drift, the same holds for the squares.
    """

    each_step = "1 + "
    at_once = staticmethod(lambda is_won: 0)

    def evident(self, track: Track) -> int | None:
        if track.is_over_at_once():
            return 0
        if not track.is_confined() and track.facing_up().direction in (0, -1):
            raise CannotEvaluateError("a walk whose expected duration is infinite")
        return None

    @staticmethod
    def fair_or_one_way(a: Any, b: Any, p: Any, q: Any) -> sympy.Expr:
        moving = a * b if p != 0 and q != 0 else a if p == 0 else b
        value = sympy.oo if p + q == 0 else moving / (p + q)
        return Piecewise((0, _is_past(a) | _is_past(b)), (value, True))

    @staticmethod
    def fair(a: Any, b: Any, p: Any, q: Any) -> Any:
        return a * b / (p + q)

    @staticmethod
    def unfair(a: Any, b: Any, p: Any, q: Any, chance: Any) -> Any:
        return (a + b) * chance / (p - q) - a / (p - q)

    @staticmethod
    def in_sums(a: Any, b: Any, p: Any, q: Any, names: Names) -> sympy.Expr:
        """Add up the expected visits to each position, k steps above or below the start."""
        run, k = partial(_run, p=p, q=q, j=names.index("j")), names.index("k")
        above = run(a) * FiniteSum(p**k * run(b - k), (k, 0, b - 1))
        return (above + run(b) * FiniteSum(q**k * run(a - k), (k, 1, a - 1))) / run(a + b)

    def by_chain(self, track: Track) -> sympy.Expr:
        return by_chain(track, lambda chain: chain.expected_steps())

    def exactly(self, track: Track) -> Ratio | None:
        if not track.has_rational_chances():
            return None
        if chosen_method(track) == "chain":
            return _ratio(self.by_chain(track))
        if (endings := exact_endings(track)) is None:
            return None
        order = 1 if track.direction else 2
        weight = sum((weight * end**order for end, weight in endings.weights.items()), fmpz(0))
        require_fraction("the exact answer", weight.bit_length())
        return ratio_of(fmpq(*endings.ratio(weight)) / fmpq(*_ratio(track.moment(order))))

    def enclosed(self, track: Track) -> arb:
        order = 1 if track.direction else 2
        mean = sum((ball * end**order for end, ball in enclosed_endings(track).items()), arb(0))
        return mean / enclose(track.moment(order))


@portable
class WalkLanding(_OfWalk):
    """The chance to end on the first argument, for a walk that is not over at once."""

    leading = 1

    def evident(self, track: Track) -> int | None:
        return None

    def exactly(self, track: Track) -> Ratio | None:
        found = exact_endings(track)
        return found and found.ratio(found.weights.get(self._end(track), 0))

    def enclosed(self, track: Track) -> Operand:
        return enclosed_endings(track).get(self._end(track), fmpq(0))

    def by_chain(self, track: Track) -> sympy.Expr:
        return (final_chances(track) or {}).get(self._end(track), sympy.S.Zero)

    def _end(self, track: Track) -> int:
        """Return the position in strides, or 0, where it cannot end, if it is between two."""
        end, rest = divmod(int(self.args[0]) - track.start, track.stride)
        return 0 if rest else int(end)

    def typeset(self, printer: TexPrinter) -> Notation:
        return Notation(rf"\Pr(\text{{it ends on }} {printer.tex(self.args[0])})")


def ruin_chance(a: Any, b: Any, odds: Any, raised: Callable[[Any, Any], Any]) -> Any:
    """Return the chance to gain b before losing a, in any kind of number, where odds is q/p."""
    return (1 - raised(odds, a)) / (1 - raised(odds, a + b))


def _run(n: Any, p: Any, q: Any, j: sympy.Symbol) -> sympy.Expr:
    """Return (p**n - q**n)/(p - q)."""
    return FiniteSum(p ** (n - 1 - j) * q**j, (j, 0, n - 1))


def _ratio(number: sympy.Rational) -> Ratio:
    return number.p, number.q


def _size(value: sympy.Expr) -> Size:
    return int(value) if value.is_Integer else value


def _is_past(distance: sympy.Expr) -> Any:
    return condition(sympy.Le, distance)
