"""SymPy functions for a walk with any steps, which has no formula shorter than its equations.

The arguments end with the start, the barriers (-oo and oo for none), and each step with its chance.
"""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import sympy
from flint import fmpq

from exactprob.errors import ParameterError
from exactprob.numbers.evaluation import CannotEvaluateError, Evaluator, Scope, Value
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Size, sign_of
from exactprob.numbers.writing import from_fmpq
from exactprob.problems.walk import endings
from exactprob.problems.walk.track import Track
from exactprob.rendering.tex import TexPrinter, to_power
from exactprob.symbolic.inert import worked_out
from exactprob.symbolic.names import Names
from exactprob.symbolic.numeric import Rigorous

_SHOWN_STEPS = 3


class _OfWalk(Rigorous, sympy.Function):
    leading = 0
    """How many arguments come before the walk's."""

    @classmethod
    def of(cls, track: Track, *leading: Any) -> "_OfWalk":
        low = -sympy.oo if track.low is None else track.low
        high = sympy.oo if track.high is None else track.high
        return cls(*leading, track.start, low, high, *chain(*sorted(track.steps.items())))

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

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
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

    def evident(self, track: Track) -> int | None:
        raise NotImplementedError

    def exactly(self, track: Track) -> Ratio | None:
        raise NotImplementedError

    def enclosed(self, track: Track) -> Value:
        raise NotImplementedError

    def in_symbols(self, track: Track) -> sympy.Expr:
        """Return the value for a confined walk whose chances are not all fractions."""
        raise NotImplementedError

    def doit(self, **hints: Any) -> sympy.Expr:
        try:
            track = self.track()
        except ParameterError:
            return self
        if not track.has_numeric_sizes() or not track.sizes()[1:]:
            return self
        if (value := self.evident(track)) is not None:
            return sympy.Integer(value)
        if track.is_confined() and not track.has_rational_chances():
            endings.chosen_method(track)
            return self.in_symbols(track)
        value = worked_out(self.of(track, *self.args[: self.leading]))
        return self if value is None else value

    def _eval_derivative(self, x: sympy.Symbol) -> sympy.Expr | None:
        value = self.doit()
        return None if isinstance(value, _OfWalk) else value.diff(x)

    def cases(self, f: Any, i: sympy.Symbol, printer: TexPrinter) -> Iterator[tuple[str, str]]:
        """Yield the values of f(i), each with its condition."""
        raise NotImplementedError

    def phrase(self, name: str) -> str:
        """Return the words that pick the solution that is meant."""
        is_bounded = not any(x.is_infinite for x in self.args[self.leading + 1 : self.leading + 3])
        return r"\text{ where }" if is_bounded else rf"\text{{ for the least }} {name} \geq 0\colon"

    def mean(self, f: Any, i: sympy.Symbol, printer: TexPrinter) -> str:
        rest = self.args[self.leading + 3 :]
        pairs = list(zip(rest[::2], rest[1::2], strict=True))
        terms = [printer.tex(chance * f(i + step)) for step, chance in (pairs[0], pairs[-1])]
        if len(pairs) > _SHOWN_STEPS:
            return r" + \cdots + ".join(terms)
        return printer.tex(sympy.Add(*(chance * f(i + step) for step, chance in pairs)))

    def textbook(self, printer: TexPrinter, exp: str | None = None) -> str:
        names = Names(self.args)
        f, i, start = names.function("h"), names.symbol("i"), self.args[self.leading]
        rows = r" \\ ".join(f"{value} & {test}" for value, test in self.cases(f, i, printer))
        meant = f"{printer.tex(f(start))} {self.phrase(printer.tex(sympy.Symbol(f.__name__)))}"
        rule = rf"{printer.tex(f(i))} = \begin{{cases}} {rows} \end{{cases}}"
        tex = rf"\left[\begin{{array}}{{l}} {meant} \\ {rule} \end{{array}}\right]"
        return to_power(tex, exp)

    def barriers(self, i: sympy.Symbol, printer: TexPrinter) -> Iterator[tuple[bool, str]]:
        """Yield whether each barrier is the high one, and the condition for being at it."""
        low, high = self.args[self.leading + 1 : self.leading + 3]
        for is_high, sign, barrier in ((False, r"\leq", low), (True, r"\geq", high)):
            if not barrier.is_infinite:
                yield is_high, rf"\text{{if }} {printer.tex(i)} {sign} {printer.tex(barrier)}"


def _size(value: sympy.Expr) -> Size:
    return int(value) if value.is_Integer else value


class WalkChance(_OfWalk):
    """The probability of the walk: that it gets to ``high`` first, or else never to ``low``."""

    def evident(self, track: Track) -> int | None:
        return track.evident()

    def exactly(self, track: Track) -> Ratio | None:
        return endings.exact_chance(track)

    def enclosed(self, track: Track) -> Value:
        return endings.enclosed_chance(track)

    def in_symbols(self, track: Track) -> sympy.Expr:
        return endings.by_chain(track, lambda chain: chain.probability(lambda end: end > 0))

    def cases(self, f: Any, i: sympy.Symbol, printer: TexPrinter) -> Iterator[tuple[str, str]]:
        yield from ((str(int(is_high)), test) for is_high, test in self.barriers(i, printer))
        yield self.mean(f, i, printer), r"\text{otherwise}"

    def phrase(self, name: str) -> str:
        if self.args[2].is_infinite:
            return rf"\text{{ for the greatest }} {name} \leq 1\colon"
        return super().phrase(name)


class WalkDuration(_OfWalk):
    """The expected number of steps of the walk, where that is finite."""

    def evident(self, track: Track) -> int | None:
        if track.is_over_at_once():
            return 0
        if not track.is_confined() and track.facing_up().direction in (0, -1):
            raise CannotEvaluateError("a walk whose expected duration is infinite")
        return None

    def exactly(self, track: Track) -> Ratio | None:
        return endings.exact_duration(track)

    def enclosed(self, track: Track) -> Value:
        return endings.enclosed_duration(track)

    def in_symbols(self, track: Track) -> sympy.Expr:
        return endings.by_chain(track, lambda chain: chain.expected_steps())

    def cases(self, f: Any, i: sympy.Symbol, printer: TexPrinter) -> Iterator[tuple[str, str]]:
        yield from (("0", test) for _, test in self.barriers(i, printer))
        yield f"1 + {self.mean(f, i, printer)}", r"\text{otherwise}"


class WalkLanding(_OfWalk):
    """The chance to end on the first argument, for a walk that is not over at once."""

    leading = 1

    def evident(self, track: Track) -> int | None:
        return None

    def exactly(self, track: Track) -> Ratio | None:
        found = endings.exactly(track)
        return found and found.ratio(found.weights.get(self._end(track), 0))

    def enclosed(self, track: Track) -> Value:
        return endings.enclosed(track).get(self._end(track), fmpq(0))

    def in_symbols(self, track: Track) -> sympy.Expr:
        return (endings.chances(track) or {}).get(self._end(track), sympy.S.Zero)

    def _end(self, track: Track) -> int:
        """Return the position in strides, or 0, where it cannot end, if it is between two."""
        end, rest = divmod(int(self.args[0]) - track.start, track.stride)
        return 0 if rest else int(end)

    def textbook(self, printer: TexPrinter, exp: str | None = None) -> str:
        return to_power(rf"\Pr(\text{{it ends on }} {printer.tex(self.args[0])})", exp)
