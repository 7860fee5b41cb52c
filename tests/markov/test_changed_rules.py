"""An answer does not depend on what came before it."""

import functools
import pickle
from collections import defaultdict
from dataclasses import astuple, dataclass
from types import SimpleNamespace

import networkx
import numpy
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational
from test_chain import random_chains

from exactprob import Chain, Distribution, Game, ParameterError, latex

JUMPS = {3: 7}


def board(square):
    return None if square >= 12 else [(JUMPS.get(square + n, square + n), "1/2") for n in (1, 2)]


def test_an_edit_after_showing_is_named(monkeypatch):
    chain, solved, game = (
        Chain(0, board),
        Chain(0, board),
        Game(0, lambda s: board(s) and {0: board(s)}, abs),
    )
    latex(chain)
    before = solved.expected_steps()
    monkeypatch.setitem(JUMPS, 10, 1)
    for job in (chain.expected_steps, game.value, lambda: pickle.dumps(solved)):
        with pytest.raises(ParameterError, match="read JUMPS, which has changed"):
            job()
    assert solved.expected_steps() == before < Chain(0, board).expected_steps()
    monkeypatch.undo()
    monkeypatch.setitem(globals(), "JUMPS", {3: 7})
    assert chain.expected_steps() == before


def test_a_loops_variable_is_named():
    chains = [Chain(0, lambda s: None if s == m else {s + 1: 1}) for m in (1, 2, 3)]  # noqa: B023
    with pytest.raises(ParameterError, match=r"read m, .*m=m"):
        chains[0].expected_steps()
    assert chains[2].expected_steps() == 3
    bound = [Chain(0, lambda s, m=m: None if s == m else {s + 1: 1}) for m in (1, 2, 3)]
    assert [chain.expected_steps() for chain in bound] == [1, 2, 3]


def test_a_predicate_is_watched_too():
    die = Chain(0, {0: {1: "1/6", 2: "1/3", 3: "1/2"}}.get)
    problems = [die.problem(lambda end: end == face) for face in (1, 2)]  # noqa: B023
    with pytest.raises(ParameterError, match="read face"):
        problems[0].probability()
    conditioned = [die.given(lambda end: end == face) for face in (1, 2)]  # noqa: B023
    assert [list(chain.outcome()) for chain in conditioned] == [[1], [2]]


class Race:
    goal = 3

    def __init__(self):
        self.stride, self.notes = [1], []

    @property
    def finish(self):
        return self.goal

    def step(self, state):
        return None if state >= self.finish else {state + self.stride[0]: 1}

    __call__ = step


class Relay(Race):
    def step(self, state):
        return super().step(state)


@dataclass(slots=True)
class Settings:
    goal: int = 3


def up_to(goal):
    return lambda state: None if state >= goal() else {state + 1: 1}


def ways_to_hold_a_goal():
    race, other, table = Race(), Race(), {0: {1: 1}, 1: {2: 1}, 2: {3: 1}}
    yield race.step, lambda: setattr(race, "goal", 5)
    yield other, lambda: other.stride.insert(0, 2)
    yield table.get, lambda: table[1].update({2: 0, 3: 1})
    nested, space, settings = {"rules": [{3}]}, SimpleNamespace(goal=3), Settings()
    yield up_to(lambda: max(nested["rules"][0])), lambda: nested["rules"][0].add(5)
    yield up_to(lambda: space.goal), lambda: setattr(space, "goal", 5)
    yield up_to(lambda: settings.goal), lambda: setattr(settings, "goal", 5)
    array, frame, graph = numpy.array([3]), pandas.DataFrame({"a": [3]}), networkx.path_graph(3)
    yield up_to(lambda: array[0]), lambda: array.fill(5)
    yield up_to(lambda: frame["a"][0]), lambda: frame.replace(3, 5, inplace=True)
    yield up_to(lambda: len(graph.nodes)), lambda: graph.add_edge(2, 3)
    relay, whole, bare, fourth, fifth = Relay(), Settings(), Race(), [3], [3]
    yield relay.step, lambda: setattr(relay, "goal", 5)
    yield up_to(lambda: astuple(whole)[0]), lambda: setattr(whole, "goal", 5)
    yield up_to(lambda: getattr(bare, "limit", 3)), lambda: setattr(bare, "limit", 5)
    goals, largest = defaultdict(lambda: max(fourth)), numpy.vectorize(lambda _: max(fifth))
    yield up_to(lambda: goals.default_factory()), lambda: fourth.append(5)
    yield up_to(lambda: largest(0)), lambda: fifth.append(5)

    def tagged():
        return tagged.goal

    tagged.goal = 3
    yield up_to(tagged), lambda: setattr(tagged, "goal", 5)
    first, second, third = [3], [3], [3]
    yield up_to(functools.partial(max, first)), lambda: first.append(5)
    yield up_to(functools.cache(lambda: max(second))), lambda: second.append(5)
    yield up_to(lambda goals=third: max(goals)), lambda: third.append(5)


@pytest.mark.parametrize("place", range(len(list(ways_to_hold_a_goal()))))
def test_a_change_is_seen_wherever_it_is(place):
    step, change = list(ways_to_hold_a_goal())[place]
    asked, waiting = Chain(0, step), Chain(0, step)
    assert (asked.after(1).mean(), asked.expected_steps()) == (1, 3)
    change()
    with pytest.raises(ParameterError, match="has changed"):
        waiting.expected_steps()


def test_what_is_no_change_to_the_rules():
    calls, memo, race = 0, {}, Race()

    def step(state):
        nonlocal calls
        calls += 1
        return memo.setdefault(state, helper(state))

    first, second = Chain(0, step), Chain(1, step)

    def helper(state):
        return race.step(state)

    assert first.after(1).mean() == 1
    race.notes.append(first)
    assert (second.expected_steps(), first.expected_steps(), calls) == (2, 3, 7)
    race.goal = 9
    with pytest.raises(ParameterError, match=r"race\.goal"):
        first.starting_at(-1).expected_steps()


def test_an_object_may_keep_its_own_chain():
    @dataclass
    class Kept:
        goal: int
        chain: Chain | None = None

        def __post_init__(self):
            self.chain = Chain(0, up_to(lambda: self.goal))

    class Own(Chain):
        def __init__(self):
            self.goal = 3
            super().__init__(0, up_to(lambda: self.goal))

    own = Own()
    assert Kept(3).chain.expected_steps() == own.after(1).mean() + 2 == 3
    own.goal = 5
    with pytest.raises(ParameterError, match="goal"):
        own.expected_steps()


def test_a_table_may_hold_the_chain_that_reads_it():
    frame = pandas.DataFrame({"goal": [3]})
    frame["chain"] = [Chain(0, up_to(lambda: frame.goal[0]))]
    with pytest.raises(ParameterError, match="read frame"):
        frame.chain[0].expected_steps()
    assert Chain(0, up_to(lambda: frame.goal[0])).expected_steps() == 3


QUESTIONS = [
    lambda chain, k: chain.probability(lambda state: state % 3 == k % 3),
    lambda chain, k: chain.ever(lambda state: state == k),
    lambda chain, k: chain.expected_total(lambda state: state % (k + 2)),
    lambda chain, k: chain.after(k),
    lambda chain, k: chain.steps_pgf(Rational(1, k + 1)),
    lambda chain, k: chain.problem(lambda state: state >= k).evalf(),
    lambda chain, k: (chain.states, chain.matrix(), latex(chain)),
    lambda chain, k: chain.steps_variance(),
    lambda chain, k: chain.long_run(),
    lambda chain, k: chain.outcome(),
]
TURNS = [
    lambda chain, k: chain.starting_at(k),
    lambda chain, k: chain.starting_at(Distribution.uniform([k, k // 2])),
    lambda chain, k: chain.given(lambda state: state % 2 == k % 2),
    lambda chain, k: chain.given(lambda state: state != k),
]
CALLS = st.tuples(st.integers(0, 9), st.integers(0, 8))


@given(random_chains(), st.lists(st.tuples(st.lists(CALLS, max_size=3), CALLS), max_size=8))
def test_any_questions_in_any_order_agree_with_a_fresh_chain(moves, visits):
    def answer(chains, turns, question):
        try:
            for done, (turn, k) in enumerate(turns):
                if (way := tuple(turns[: done + 1])) not in chains:
                    chains[way] = TURNS[turn % len(TURNS)](chains[way[:-1]], k)
            return QUESTIONS[question[0]](chains[tuple(turns)], question[1])
        except ParameterError:
            return None

    used = {(): Chain(0, moves.get)}
    for visit in visits:
        assert answer(used, *visit) == answer({(): Chain(0, moves.get)}, *visit)
