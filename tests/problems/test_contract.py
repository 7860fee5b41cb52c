"""What every problem must do."""

import dataclasses
import pickle
import random
import sys
from fractions import Fraction
from itertools import chain, islice, product

import brute_force
import flint
import mpmath
import pytest
import sympy
from brute_force import fraction, fractions

from exactprob import (
    BetaPrior,
    Board,
    Fermat,
    LonelyCards,
    Matching,
    New21,
    ParameterError,
    Problem,
    Walk,
    latex,
)
from exactprob.problems.catalog import INTERFACES, interface_of
from exactprob.verification.cases import default_cases, exact
from exactprob.verification.judge import size

SCORES = [(a, b) for a, b in product(range(4), repeat=2) if min(a, b) < 3]
CHANCES = [0, 1, "1/2", "2/3", ["1/3", 1, "1/2", "3/4", 0], BetaPrior("1/2", 2)]
STEPS = [
    {1: "1/2", -1: "1/2"},
    {1: "1/3", -1: "2/3"},
    {2: "1/3", 0: "1/3", -2: "1/3"},
    {3: "1/2", -2: "1/2"},
    {1: "1/2", 2: "1/2"},
]
PROBLEMS = [
    *(New21(n, k, w) for n, k, w in product((0, 2, 3, 5, 6, 30), (0, 1, 3, 5), (1, 2, 4))),
    *(Fermat(a, b, 3, p) for (a, b), p in product(SCORES[::2], CHANCES)),
    *(Fermat(a, b, 3, p, draw="1/4") for (a, b), p in product(SCORES[1::4], (0, "1/3", "3/4"))),
    *(LonelyCards(r, s) for r, s in product(range(7), range(4)) if r * s <= 6),
    *(
        Matching(deck, calls)
        for deck in ("AAAB", "AAAA", "ABBCC")
        for calls in ("", "AD", "AAB", "ABBC")
    ),
    *(Board(*case) for case in interface_of(Board).cases() if case[0] in (1, 4, 5)),
    *(Walk(steps, start, low=-2, high=2) for steps, start in product(STEPS, (-3, -2, -1, 0, 1, 2))),
]
each_problem = pytest.mark.parametrize("problem", PROBLEMS, ids=repr)


def small_instances(interface):
    """Take the smallest of a problem's own cases, so that a new problem is tested too."""
    problem_class = interface.load()
    cases = sorted(default_cases(problem_class), key=size)
    problems = (interface.make(problem_class, exact(case)) for case in cases if None not in case)
    return list(islice((problem for problem in problems if 0 < float(problem) < 1), 3))


REGISTERED = [small_instances(interface) for interface in INTERFACES]
each_kind = pytest.mark.parametrize("problem", [found[-1] for found in REGISTERED], ids=repr)


@pytest.mark.parametrize("problem", list(chain.from_iterable(REGISTERED)), ids=repr)
def test_every_registered_problem_agrees_with_its_own_game(problem):
    assert_plays_as_solved(problem)
    assert_answers(problem, fraction(problem.probability()))


def assert_plays_as_solved(problem):
    """Follow every path of the game; of one that can go on for ever, all but the rarest."""
    draws = brute_force.EveryDraw(Fraction(1, 2**13) if isinstance(problem, Walk) else 0)
    won = draws.chance_to_win(problem._trial(draws).play)
    assert draws.undecided < 0.1
    assert won <= fraction(problem.probability()) <= won + draws.undecided


@each_problem
def test_every_way_to_the_answer_agrees_with_brute_force(problem):
    endings = brute_force.endings(problem)
    distribution = getattr(problem, interface_of(type(problem)).distributions[0])()
    assert fractions(distribution) == endings
    assert_answers(problem, sum(c for outcome, c in endings.items() if problem._is_win(outcome)))


def assert_answers(problem, expected):
    for method in (None, *problem.methods):
        assert fraction(problem.probability(method=method)) == expected
    for form in (None, *problem.forms):
        assert fraction(problem.formula(form).doit()) == expected
    assert fraction(problem.derivation().steps[-1].equation.rhs) == expected
    assert float(problem) == float(expected)
    truth = flint.fmpq(expected.numerator, expected.denominator)
    for bits in (80, 400):
        with flint.ctx.workprec(bits):
            ball = problem._real().ball()
        with flint.ctx.workprec(10 * bits):
            assert ball.contains(flint.arb(truth))
            assert ball.rad() < flint.arb(2) ** (20 - bits)


@pytest.mark.parametrize("problem", [p for p in PROBLEMS if not getattr(p, "draw", 0)], ids=repr)
def test_the_simulated_game_is_the_game_that_is_solved(problem):
    assert_plays_as_solved(problem)


@each_kind
def test_a_seed_repeats_a_simulation(problem):
    def runs():
        return [problem.simulate(300, seed=seed) for seed in range(-5, 6)]

    first = runs()
    assert first == runs()
    assert len(set(first)) > 4
    assert first != first[::-1]  # A seed's sign counts.
    assert len({problem.simulate(300) for _ in range(20)}) > 1
    assert problem.simulate(0) == 0


@each_kind
def test_is_a_frozen_value(problem):
    copy = pickle.loads(pickle.dumps(problem))
    assert isinstance(copy, Problem)
    assert {problem: 1}[copy] == 1
    assert dataclasses.replace(problem) == problem
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(problem, dataclasses.fields(problem)[0].name, 3)


@each_problem
def test_repr_makes_the_same_problem(problem):
    assert (
        eval(repr(problem), {type(problem).__name__: type(problem), "BetaPrior": BetaPrior})
        == problem
    )


@each_kind
def test_unknown_names_list_the_choices(problem):
    with pytest.raises(ParameterError, match=f"method must be one of '{problem.methods[0]}'"):
        problem.probability(method="guess")
    with pytest.raises(ParameterError, match=f"form must be one of '{problem.forms[0]}'"):
        problem.formula("guess")


@each_kind
@pytest.mark.parametrize("bad", [-1, 2.5, True, None, "n"])
def test_bad_counts_are_named(problem, bad):
    with pytest.raises(ParameterError, match="trials"):
        problem.simulate(bad)
    with pytest.raises(ParameterError, match="digits"):
        problem.evalf(bad)


@each_kind
def test_global_state_is_neither_used_nor_changed(problem):
    def state():
        return mpmath.mp.prec, flint.ctx.prec, sys.get_int_max_str_digits(), random.getstate()

    usual = problem.evalf(40)._mpf_
    with mpmath.workprec(7), flint.ctx.workprec(7):
        before = state()
        assert problem.evalf(40)._mpf_ == usual
        problem.simulate(10), latex(problem), problem.derivation()
        assert state() == before
    assert isinstance(problem.evalf(), sympy.Float)
