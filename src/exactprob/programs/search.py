"""The breadth-first search for a program's states, and what is said when it fails."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import pairwise
from operator import mul
from types import FrameType
from typing import Any, NamedTuple, NoReturn

import sympy
from flint import fmpq

from exactprob.display.text import text
from exactprob.errors import ParameterError, TooLargeError
from exactprob.markov.explore import Exact, Explorer, expression_of
from exactprob.markov.model import Model
from exactprob.programs import libraries
from exactprob.programs.assembly import CAUGHT, describe_line
from exactprob.programs.deck import LAZY
from exactprob.programs.freezing import thaw_instance
from exactprob.programs.machine import Again, End, General, Machine, State
from exactprob.programs.script import Refusal, Row, Stop, lowest_terms, most_states
from exactprob.programs.tally import COUNTERS, Flows
from exactprob.programs.uniform import ADVICE

# Errors that only our stand-ins cause, by their messages.
_OUR_FAULTS = {
    "Uniform": ADVICE,
    "Refusing": "it uses what may draw unseen",
    r"exactprob\.programs|'(Legacy|Modern)'|random_state": "a library draws from it unseen",
    r"^(NumPy|Legacy|Modern|Generator)\.\S+ got an unexp": "that option of the draw is not known",
}
_SURE = (fmpq(1),)
_WAYS_BETWEEN_LOOKS = 2000
_FIRST_FORECAST, _FEWEST_ROUNDS = 2**11, 50
_CHECKED_TWICE, _STEADY_LAYERS = 32, 5
_SAMPLED_STATES, _MOST_TOLD = 2000, 30


class Found(NamedTuple):
    model: Model
    flows: dict[int, Sequence[Flows]]
    """For the states whose moves have any."""


class UserError(Exception):
    """Carries an exception of the user's code past our own handlers."""


class Search:
    """One attempt. It raises Restart if a shortcut has to be given up."""

    def __init__(self, machine: Machine, generators: dict[Any, Any]) -> None:
        """``generators`` are the real ones, with the states in which they must stay."""
        self._machine, self._script, self._generators = machine, machine.script, generators
        self._script.stop = None
        self._explorer = Explorer([], most=most_states())
        self._model, self._flows = self._explorer.model, dict[int, Sequence[Flows]]()
        self._number_of = self._explorer.numbering.of_key
        self._layers = [0]
        """The count of states after each step of the search, at its first state."""
        self._checked, self._knowledge = 0, machine.knowledge()

    def run(self) -> Found:
        self._number_of(self._machine.start())
        try:
            self._explorer.explore(self._visit)
        except TooLargeError as error:
            raise self._too_many(str(error).partition(", such as")[0].partition(";")[0]) from None
        self._require_no_hidden_draw(len(self._model.states))
        return Found(self._model, self._flows)

    def _visit(self, number: int, state: State) -> None:
        if type(state) is End:
            self._model.targets.append(())
            self._model.chances.append(())
            return
        targets, chances, flows = self._moves(number, state)
        self._model.targets.append(tuple(map(self._number_of, targets)))
        self._model.chances.append(chances)
        if any(flows):
            self._flows[number] = flows
        if number < _CHECKED_TWICE or number >= 2 * self._checked:
            self._require_the_same_again(number, state, targets)
        if number >= self._layers[-1]:
            self._layers.append(len(self._model.states))
            self._require_no_explosion()
        if number >= 2 * self._checked:
            self._require_no_hidden_draw(number + 1)
            if number >= _FIRST_FORECAST:
                self._require_an_end_in_sight(state)

    def _moves(self, number: int, state: State) -> tuple[Sequence[State], Row, Sequence[Flows]]:
        script = self._script
        while True:
            script.picks.clear()
            script.rows.clear()
            try:
                return self._every_way(state)
            except (Stop, *CAUGHT) as error:
                stop, script.stop = script.stop, None
                if not isinstance(stop, Again):
                    self._fail(number, stop or error)

    def _every_way(self, state: State) -> tuple[Sequence[State], Row, Sequence[Flows]]:
        machine, script = self._machine, self._script
        run, rows, picks, world = machine.run, script.rows, script.picks, machine.world
        targets, flows, is_watching = [], [], world.is_watching
        chances: list[Exact] | None = None  # While each way is one draw, they are that draw's.
        while True:
            targets.append(run(state))
            flows.append(machine.flows)
            if is_watching:
                world.check()
            if script.stop or script.done != len(picks):
                self._stop()
            if chances is None and script.done == 1:
                picks[0] += 1
                if picks[0] == len(rows[0]):
                    return targets, rows[0], flows
                continue
            chances = chances or list(rows[0][: len(targets) - 1] if rows else ())
            chances.append(_product([row[pick] for row, pick in zip(rows, picks, strict=True)]))
            if not len(targets) % _WAYS_BETWEEN_LOOKS:
                self._require_few_ways(len(targets))
            if not script.advance():
                return _merged(targets, chances, flows)

    def _stop(self) -> NoReturn:
        if self._script.stop:
            raise self._script.stop
        self._script.refuse("the same draws led to fewer than before, so something else is random")

    def _require_few_ways(self, count: int) -> None:
        """Judge by the share of the tree of draws that is done."""
        done, part = 0.0, 1.0
        for pick, row in zip(self._script.picks, self._script.rows, strict=True):
            part /= len(row)
            done += pick * part
        most = most_states()
        if count > 4 * most or (count > most / 50 and count > 40 * most * (done + part)):
            self._script.too_many("millions of ways for its draws to fall")

    # Failures.

    def _fail(self, number: int, error: BaseException) -> NoReturn:
        """Raise what a run's exception comes to: a restart, a refusal or the user's own error."""
        script = self._script
        if isinstance(error, Refusal):
            raise UserError(error.error)
        if isinstance(error, Stop):
            raise error
        if self._machine.world.is_watching:
            self._machine.world.check()
        if isinstance(error, TypeError | AttributeError):
            names = {"Tally": COUNTERS, "Length": COUNTERS, "Share": COUNTERS, "Deck": LAZY}
            if spoiled := {x for name, x in names.items() if name in str(error)} - script.given_up:
                script.give_up(*spoiled)
        for pattern, reason in _OUR_FAULTS.items():
            if isinstance(error, TypeError | AttributeError | ValueError) and re.search(
                pattern, str(error)
            ):
                place = self._line_of(error)
                raise UserError(ParameterError(f"exact cannot follow {place}: {reason}"))
        if self._knowledge != self._machine.knowledge():  # The first moves could not be retraced.
            script.give_up()
        note = self._way_to(number, list(script.picks), list(script.rows))
        if not hasattr(error, "add_note"):  # Python 3.10 has no notes.
            error.__cause__ = ParameterError(note)
        vars(error).setdefault("__notes__", []).append(note)
        raise UserError(error)

    def _line_of(self, error: BaseException) -> str:
        place, trace = self._machine.where(), error.__traceback__
        while trace:
            if self._machine.is_users(frame := trace.tb_frame):
                place = describe_line(
                    frame.f_code.co_filename, trace.tb_lineno, frame.f_code.co_name
                )
            trace = trace.tb_next
        return place

    def _way_to(self, number: int, picks: list[int], rows: list[Row]) -> str:
        """Play again up to a state and on by these picks, and tell the draws."""
        script, states, path = self._script, self._model.states, [number]
        first_source = {
            j: i for i, row in reversed(list(enumerate(self._model.targets))) for j in row
        }
        while path[-1]:
            path.append(first_source[path[-1]])
        told, chances = list[str](), list[Exact]()
        for later, earlier in reversed(list(zip([None, *path], path, strict=False))):
            script.picks[:], script.rows[:] = (picks, rows) if later is None else ([], [])
            while True:
                script.told = []
                try:
                    if self._machine.run(states[earlier]) == (later and states[later]):
                        break
                except CAUGHT:
                    break
                if not script.advance():
                    break
            told += script.told
            chances += (row[pick] for row, pick in zip(script.rows, script.picks, strict=True))
        if not told:
            return "It raises this before any draw."
        if len(told) > _MOST_TOLD:
            told[_MOST_TOLD // 2 : -_MOST_TOLD // 2] = [f"({len(told) - _MOST_TOLD} more)"]
        chance = text(expression_of(_product(chances)))
        return "\n  ".join([f"These draws lead to it, with a chance of {chance}:", *told])

    def _require_the_same_again(self, number: int, state: State, targets: Sequence[State]) -> None:
        """A last guard, against chance from a source that nothing else has told."""
        if len(targets) < _WAYS_BETWEEN_LOOKS and self._moves(number, state)[0] != targets:
            self._require_no_hidden_draw(number + 1)
            raise ParameterError(
                f"exact cannot follow {self._machine.where()}: the same draws led to another "
                "result than before, so something else is random"
            )

    def _has_drawn_unseen(self) -> bool:
        return any(libraries.state_of(x) != state for x, state in self._generators.items())

    def _require_no_hidden_draw(self, visited: int) -> None:
        """A library that draws moves a real generator on. To find the line, go over it again."""
        since, self._checked = self._checked, visited
        if new := [x for x in libraries.real_generators() if x not in self._generators]:
            self._generators.update({x: libraries.state_of(x) for x in new})  # It imported NumPy.
            self._script.give_up()
        if not self._has_drawn_unseen():
            return
        place = "the function"
        for generator, state in self._generators.items():
            libraries.set_state(generator, state)

        def trace(frame: FrameType, event: str, argument: object) -> Any:
            nonlocal place
            if not self._machine.is_users(frame) or self._has_drawn_unseen():
                return None
            place = describe_line(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name)
            return trace

        before = sys.gettrace()
        try:
            sys.settrace(trace)
            for state in self._model.states[since:visited]:
                if type(state) is not End and not self._has_drawn_unseen():
                    self._moves(0, state)
        except (UserError, Stop):
            pass
        finally:
            sys.settrace(before)
        raise ParameterError(f"exact cannot follow {place}: {libraries.HIDDEN_DRAW}")

    def _require_an_end_in_sight(self, state: Any) -> None:
        """Refuse a long loop once its first rounds show what it would come to."""
        count, most = len(self._model.states), most_states()
        for frame in _frames_of(state):
            place = self._machine.places[frame[0]]
            for now, end, step in ([frame[i] for i in loop] for loop in place.ranges):
                done, left = abs(now // step), (end - now) // step
                if done >= _FEWEST_ROUNDS and count * left > 4 * most * done:
                    raise TooLargeError(f"there would be more than {most:,.0f} states")

    def _require_no_explosion(self) -> None:
        """Refuse states that keep multiplying at one rate, shortly before they pass the limit."""
        most, last = most_states(), self._layers[-_STEADY_LAYERS:]
        if last[-1] > most / 8 and len(last) == _STEADY_LAYERS and last[0]:
            rates = [later / earlier for earlier, later in pairwise(last)]
            if min(rates) > 1.4 and min(rates) > 0.95 * max(rates):
                raise TooLargeError(f"the states multiply, and would soon be more than {most:,.0f}")

    def _too_many(self, reason: str) -> TooLargeError:
        states = [x for x in self._model.states if type(x) is not End]
        values = defaultdict(set)
        for state in states[:: len(states) // _SAMPLED_STATES + 1]:
            for name, value in self._variables_in(state):
                values[name].add(value)
        ranked = sorted(values, key=lambda name: -len(values[name])) or ["nothing"]
        most = len(values[ranked[0]])
        names = [x for x in ranked if 4 * len(values[x]) >= most][:3]
        is_loop = any(x.startswith("the loop in") for x in names)
        mend = (
            "If that is the loop over trials, pass one trial and not the loop."
            if is_loop
            else "If that is a list, keep only what you need of it, in the loop that fills it."
            if all(type(x) is tuple and type(x[-1]) is tuple for x in values[ranked[0]])
            else "Fold states that are alike, as a deuce is folded; or return a counter alone, "
            "and do not compare it."
        )
        return TooLargeError(
            f"{reason}, since {' and '.join(names)} {'take' if names[1:] else 'takes'} so many "
            f"values. {mend} Or raise the limits with set_limits"
        )

    def _variables_in(self, state: Any) -> Iterator[tuple[str, Any]]:
        named = list(
            zip(
                (x.name for x in self._machine.world.changing),
                getattr(state, "variables", ()),
                strict=False,
            )
        )
        for frame in _frames_of(state):
            named += zip(self._machine.places[frame[0]].names, frame[1:], strict=False)
        for name, value in named:
            kind = value[0] if type(value) is tuple else None
            if kind is thaw_instance:
                named += ((f"{name}.{x}", y) for x, y in zip(*value[2:], strict=True))
            else:
                yield name, value


def _frames_of(state: Any) -> Sequence[Any]:
    return state.frames if type(state) is General else [state]


def _product(chances: Sequence[Exact]) -> Exact:
    if all(type(x) is fmpq for x in chances):
        return reduce(mul, chances, _SURE[0])
    return sympy.Mul(*map(expression_of, chances))


def _merged(
    targets: Sequence[State], chances: Sequence[Exact], flows: Sequence[Flows]
) -> tuple[Sequence[State], Row, Sequence[Flows]]:
    ways: dict[tuple[State, Flows], list[Any]] = {}
    for target, chance, flow in zip(targets, chances, flows, strict=True):
        ways.setdefault((target, flow), []).append(chance)
    return [x for x, _ in ways], tuple(map(_sum, ways.values())), [x for _, x in ways]


def _sum(chances: Sequence[Exact]) -> Exact:
    if all(type(x) is fmpq for x in chances):
        return sum(chances)
    return lowest_terms(sympy.Add(*map(expression_of, chances)))
