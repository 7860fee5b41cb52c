"""One question from many starts, in about the time of one solve.

Each state's answer is kept. A new start is explored only as far as the states that have one, which
then count as ends that pay it. This is for numbers; whatever else turns up gives None, and the
question is then asked afresh.
"""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

import sympy
from flint import arb, fmpq

from exactprob.arith.outcomes import plain
from exactprob.arith.real import Ratio, Real, ratio_of, working_bits
from exactprob.distribution.distribution import Distribution
from exactprob.errors import TooLargeError
from exactprob.limits import require
from exactprob.markov import questions
from exactprob.markov.paths import Paths
from exactprob.markov.purity import fingerprint
from exactprob.markov.rules import Rules
from exactprob.markov.states import key_of
from exactprob.markov.sums import Sum, winning
from exactprob.progress import as_one_job
from exactprob.symbolic.formula import decimal_float, from_fmpq

Function: TypeAlias = Callable[[Any], Any]
_MOST_KEPT = 32  # Questions of one kind.
_MOST_ENDS = 16
_NOT_CHEAP_SECONDS = 0.01
_RAISED = object()


class _NotSharedError(Exception):
    pass


@dataclass
class _Answers:
    """For one function of the user's, or any that agrees with it wherever it was called."""

    is_predicate: bool
    values: dict[Any, Any] = field(default_factory=dict)
    """By each state's key: a fraction, a ball, or the signs of rewards that go on for ever."""
    calls: list[tuple[Any, Any]] = field(default_factory=list)
    fingerprint: object = None
    lock: threading.RLock = field(default_factory=threading.RLock)

    def ask(self, function: Function, state: Any) -> Any:
        return bool(function(state)) if self.is_predicate else function(state)

    def holds_for(self, function: Function, mark: object) -> bool:
        if mark is not None and mark == self.fingerprint:
            return True
        with suppress(Exception):  # These may be states that this start does not lead to.
            pairs = ((self.ask(function, state), before) for state, before in self.calls)
            return all(type(now) is type(before) and now == before for now, before in pairs)
        return False


class Start:
    def __init__(self, rules: Rules, chances: Mapping[Any, sympy.Expr]) -> None:
        self._rules, self._chances = rules, chances

    def answer(self, kind: str, function: Function | None, digits: int | None) -> sympy.Expr | None:
        """``kind`` is "probability", "ever" or "total", for which no function counts the steps."""
        with suppress(_NotSharedError):
            if digits is None:
                value = self._mean(kind, function)
                return _infinity(value) if isinstance(value, frozenset) else from_fmpq(value)
            return as_one_job(lambda: self._digits(kind, function, digits))
        return None

    def variance(self) -> sympy.Expr | None:
        """A game of n steps is paid n**2, if each step pays twice the steps to come, less one."""
        with suppress(_NotSharedError):
            if isinstance(mean := self._mean("total", None), frozenset):
                return sympy.oo
            steps = self._answers("total", None).values
            squares = self._mean("total", lambda x: 2 * from_fmpq(steps[key_of(x)]) - 1, "squares")
            return from_fmpq(squares - mean**2)
        return None

    def outcome(self) -> Distribution | None:
        with suppress(_NotSharedError):
            ends = [end for end, _ in self._answers("ends", lambda end: False, "ends").calls]
            if len(set(map(plain, ends))) == len(ends) <= _MOST_ENDS:
                keys = map(key_of, ends)
                chances = [self._mean("ends", partial(_has_key, x), ("end", x)) for x in keys]
                pairs = [
                    (plain(end), from_fmpq(x)) for end, x in zip(ends, chances, strict=True) if x
                ]
                return Distribution._of(pairs, ()) if sum(chances) == 1 else None
        return None

    def _digits(self, kind: str, function: Function | None, digits: int) -> sympy.Expr:
        endless: list[frozenset[int]] = []

        def ball() -> arb:
            if isinstance(value := self._mean(kind, function, bits=working_bits()), frozenset):
                endless.append(value)
                return arb(0)
            return arb(value)

        def ratio() -> Ratio | None:
            require("the fractions", _NOT_CHEAP_SECONDS)  # Or each start would try them first.
            with suppress(_NotSharedError):
                value = self._mean(kind, function)
                return None if isinstance(value, frozenset) else ratio_of(value)
            return None

        rounded = decimal_float(Real(ratio, ball), digits)
        return _infinity(endless[0]) if endless else rounded

    def _mean(
        self, kind: str, function: Function | None, name: object = None, bits: int = 0
    ) -> Any:
        answers = self._answers(kind, function, name, bits)
        values = [answers.values[key_of(state)] for state in self._chances]
        if signs := frozenset().union(*(x for x in values if isinstance(x, frozenset))):
            return signs
        chances = (fmpq(chance.p, chance.q) for chance in self._chances.values())
        mean = sum(chance * value for chance, value in zip(chances, values, strict=True))
        if kind == "probability" and self._rules.order is not None and mean == 0:
            raise _NotSharedError  # A matrix may have no end from here, which is an error.
        return mean

    def _answers(
        self, kind: str, function: Function | None, name: object = None, bits: int = 0
    ) -> _Answers:
        """``name`` stands for a function of ours, and ``bits`` for balls of that precision."""
        rules = self._rules
        if rules.basis or not all(chance.is_Rational for chance in self._chances.values()):
            raise _NotSharedError
        name = "steps" if function is None else name
        key, mark = (kind, name, bits), name or fingerprint(function)
        kept: tuple[_Answers, ...] = rules.answers.get(key, ())
        for answers in sorted(kept, key=lambda answers: answers.fingerprint != mark):
            with answers.lock:
                if name or (function and answers.holds_for(function, mark)):
                    return self._extended(answers, kind, function, mark, bits)
        answers = self._extended(_Answers(kind != "total"), kind, function, mark, bits)
        rules.answers[key] = answers, *kept[: _MOST_KEPT - 1]
        return answers

    def _extended(
        self, answers: _Answers, kind: str, function: Function | None, mark: object, bits: int
    ) -> _Answers:
        known, calls = answers.values, dict[Any, tuple[Any, Any]]()
        if all(key_of(state) in known for state in self._chances):
            return answers

        def asked(state: Any) -> Any:
            if (key := key_of(state)) in known or function is None:
                return False
            if calls.setdefault(key, (state, _RAISED))[1] is _RAISED:
                calls[key] = state, answers.ask(function, state)
            return calls[key][1]

        def halts(state: Any) -> bool:
            return key_of(state) in known or (kind == "ever" and bool(asked(state)))

        paths = Paths(self._rules.cut_at(list(self._chances), halts), self._chances)
        if paths.symbolic:
            raise _NotSharedError
        if kind == "total":
            new = Sum(paths, questions.rewards_of(paths, function and asked))
        elif kind == "ever":
            new = questions.hitting(paths, asked)
        else:
            if kind == "probability":
                questions.require_an_end_is_meant(paths, asked)
            new = winning(paths, asked)
        try:
            values = _solved(new, known, kind == "total", bits)
        except TooLargeError:  # One value may fit where all do not.
            raise _NotSharedError from None
        # In this order, Ctrl-C leaves no value that a later function is not checked for.
        answers.fingerprint = None
        answers.calls += calls.values()
        known.update(values)
        answers.fingerprint = mark
        return answers


def _solved(new: Sum, known: Mapping[Any, Any], may_go_on: bool, bits: int) -> dict[Any, Any]:
    """Return each state's answer by its key, where the states that are known pay theirs."""
    paths, model, pays = new.paths, new.paths.model, dict(new.pays)
    if not all(isinstance(pay, fmpq) for pay in pays.values()):
        raise _NotSharedError
    keys = list(model.numbers)
    signs = {
        i: frozenset({1 if pays[i] > 0 else -1}) for i in paths.recurrent if may_go_on and i in pays
    }
    for number in paths.absorbing:
        if (value := known.get(keys[number])) is not None:
            (signs if isinstance(value, frozenset) else pays)[number] = value
    for scc in model.sccs if signs else ():
        near = (signs.get(j, ()) for i in scc for j in (i, *model.targets[i]))
        if reached := frozenset[int]().union(*near):
            signs.update(dict.fromkeys(scc, reached))
    every = Sum(paths, pays, new.stops)
    if bits:
        value_of = every.balls(paths.members)
    else:
        value_of = paths.sums(every.question(paths.algebra()), paths.members).__getitem__
    return {key: signs.get(number) or value_of(number) for number, key in enumerate(keys)}


def _has_key(key: object, state: Any) -> bool:
    return bool(key_of(state) == key)


def _infinity(signs: frozenset[int]) -> sympy.Expr:
    if len(signs) > 1:
        raise _NotSharedError  # Their means decide.
    return min(signs) * sympy.oo
