"""Answers in symbols, where a chance is 0, against the same chain made with the numbers."""

import random
from itertools import product

import numpy
import pytest
import sympy
from sympy import Eq, Rational, oo

from exactprob import Chain, Distribution, ParameterError, Walk, guess_formula, latex

p, q, z = sympy.symbols("p q z")
H = Rational(1, 2)
ROWS = [[p, 1 - p], [p, 1 - p], [q, 1 - q], [H, H], [p * q, 1 - p * q], [p**2, 1 - p**2]]
ROWS += [[p / 2, q / 2, 1 - p / 2 - q / 2], [p * q, p * (1 - q), 1 - p]]


def odd(state):
    return state % 2


QUESTIONS = {
    "probability": lambda chain: chain.probability(lambda state: state == -1),
    "ever": lambda chain: chain.ever(lambda state: state == 1),
    "steps": Chain.expected_steps,
    "variance": Chain.steps_variance,
    "total": lambda chain: chain.expected_total(odd),
    "pgf": lambda chain: chain.total_pgf(odd, H),
    "long run": Chain.long_run,
    "outcome": Chain.outcome,
    "given": lambda chain: chain.given(lambda state: state == -1).expected_steps(),
    "given after": lambda chain: chain.given(lambda state: state == -1).after(2),
    "given ever": lambda chain: chain.given(lambda state: state == -1).ever(lambda s: s == 1),
}


def random_rules(seed):
    generator = random.Random(seed)
    size, ends = generator.randint(1, 4), generator.choice([[], [-1], [-1, -2]])
    rows = {}
    for state in range(size):
        chances = generator.choice(ROWS)
        targets = generator.choices([*range(size), state, *ends], k=len(chances))
        rows[state] = list(zip(targets, chances, strict=True))
    start = {0: 1} if seed % 3 or size == 1 else {0: q, 1: 1 - q}
    return start, rows


def at(value, point):
    return sympy.S(value).subs(point, simultaneous=True)


def check_at_the_edges(seed):
    start, rows = random_rules(seed)
    compared = 0
    for name, ask in QUESTIONS.items():
        try:
            answer = ask(Chain(Distribution(start), rows.get))
        except ParameterError:
            continue
        for values in product([0, Rational(1, 3), 1], repeat=2):
            point = dict(zip((p, q), values, strict=True))
            numbers = {s: [(t, at(x, point)) for t, x in row] for s, row in rows.items()}
            for state, row in rows.items():
                if all(target == state for target, _ in row):
                    numbers[state] = None
            try:
                right = ask(Chain(Distribution(start).subs(point), numbers.get))
            except ParameterError:
                continue
            pairs = [(answer, right)]
            if isinstance(answer, Distribution):
                pairs = [(answer.pmf(state), right.pmf(state)) for state in {*answer, *right}]
            for ours, theirs in pairs:
                value = at(ours, point)
                compared += 1
                assert value == theirs or value.has(sympy.nan, sympy.zoo), (name, point, ours)
    return compared


@pytest.mark.parametrize("seed", [*range(22), 54, 75, 161])
def test_no_answer_is_finite_and_wrong(seed):
    assert check_at_the_edges(seed) > 9


def waiting(chance=p):
    return Chain(0, {0: {0: 1 - chance, 1: chance}}.get)


def test_only_a_value_that_changes_gets_a_case():
    done = waiting().ever(bool)
    assert done == sympy.Piecewise((0, Eq(p, 0)), (1, True)) == done
    assert waiting().probability(bool) == waiting().outcome()[1] == done
    assert waiting().problem(bool).derivation().steps[-1].equation.rhs == done
    assert sympy.lambdify(p, done)(numpy.array([0, 0.5])).tolist() == [0, 1]
    assert (done.subs(p, 0.0), sympy.limit(done, p, 0), "cases" in latex(done)) == (0, 1, True)
    assert waiting().expected_steps() == 1 / p
    assert waiting().steps_pgf(z) == p * z / (p * z - z + 1)
    assert Chain(0, {0: {0: 1 - p - q, 1: p, 2: q}}.get).probability(odd) == p / (p + q)
    assert waiting(sympy.Symbol("r", positive=True)).ever(bool) == 1
    assert Distribution(waiting().outcome().items()) == waiting().outcome()
    with pytest.raises(ParameterError, match="add up to 0"):
        waiting().outcome().subs(p, 0)


def test_a_long_run_that_falls_apart():
    flips = Chain(0, lambda side: {side: 1 - p, 1 - side: p}).long_run()
    assert (flips.subs(p, 0), flips.subs(p, 1)) == ({0: 1}, {0: H, 1: H})
    assert flips.probability(lambda side: True) == 1
    assert flips.sum_of(3).subs(p, 0) == {0: 1}
    assert flips.mean().args == ((0, Eq(p, 0)), (H, True))


def test_an_answer_with_cases_is_a_chance_of_another_chain():
    done = waiting().probability(bool)
    both = Chain(0, lambda n: {n + 1: done * q, -1: 1 - done * q} if 0 <= n < 2 else None)
    assert both.probability(lambda n: n == 2).args == ((0, Eq(p, 0)), (q**2, True))
    assert both.after(2).subs({p: 0, q: 1}) == {-1: 1}
    assert Chain("go", {"go": waiting().outcome()}.get).expected_steps() == 1


def test_an_endless_total_that_is_out_of_reach_on_a_face():
    rules = {0: {"done": 1 - p * q, 1: p * q}, 1: {2: 1}, 2: {1: 1}}
    assert Chain(0, rules.get).expected_steps().args == ((1, Eq(p, 0) | Eq(q, 0)), (oo, True))


def test_a_condition_changes_the_first_step_too():
    rules = {0: {"won": H, 1: H}, 1: {"won": p, 1: 1 - p}}
    first = Chain(0, rules.get).given(lambda end: True).after(1)
    matrix = Chain(0, rules.get).given(lambda end: True).matrix()
    assert (list(matrix.subs(p, 0)[0, :]), list(matrix.subs(p, H)[0, :])) == ([0, 1, 0], [0, H, H])
    assert (first.subs(p, 0), first.subs(p, H)) == ({"won": 1}, {"won": H, 1: H})


def test_a_reward_that_vanishes_with_the_chance():
    assert waiting().expected_total(lambda state: p).args == ((0, Eq(p, 0)), (1, True))


def test_many_symbols_do_not_multiply_the_cases():
    chances = sympy.symbols("r:12")
    stages = Chain(0, lambda n: {n: 1 - chances[n], n + 1: chances[n]} if n < 12 else None)
    assert stages.ever(lambda n: n == 12).args[0] == (0, sympy.Or(*(Eq(r, 0) for r in chances)))
    assert not stages.expected_steps().has(sympy.Piecewise)
    ladder = Chain(0, lambda n: [(min(n + 1, 7), chances[n]), (max(n - 1, 0), 1 - chances[n])])
    assert not ladder.long_run()[0].has(sympy.Piecewise)


def test_a_guess_is_for_general_values():
    def stages(n):
        return Chain(0, lambda k: {k: 1 - p, k + 1: p / 2, -1: p / 2} if 0 <= k < n else None)

    n = sympy.Symbol("n")
    assert guess_formula(lambda n: stages(n).probability(lambda k: k > 0), n).formula == 2**-n


@pytest.mark.parametrize(
    ("steps", "barriers", "usual", "still"),
    [
        ({1: p}, {"high": 3}, 1, 0),
        ({-1: p}, {"low": -3}, 0, 1),
        ({1: p / 2, -1: p / 2}, {"low": -1, "high": 3}, Rational(1, 4), 0),
        ({1: p / 2, -1: p / 2}, {"high": 3}, 1, 0),
        ({1: p / 4, -1: 3 * p / 4}, {"low": -1}, 0, 1),
        ({2: p / 2, -1: p / 2}, {"low": -1, "high": 2}, H, 0),
    ],
)
def test_a_walk_that_never_moves(steps, barriers, usual, still):
    walk = Walk({**steps, 0: 1 - p}, **barriers)
    for chance in (walk.probability(), walk.derivation().steps[-1].equation.rhs):
        assert (chance.subs(p, H), chance.subs(p, 0)) == (usual, still)
    assert walk.expected_steps().subs(p, 0) in (oo, sympy.zoo)
    if walk._track.ends_surely():
        assert {chance.subs(p, 0) for chance in walk.final_position().values()} == {0}


@pytest.mark.parametrize("high", [1070, "n"])
def test_the_powers_of_a_walk_do_not_underflow(high):
    chance = Walk({1: p, -1: 1 - p}, high=high).probability().subs("n", 1070)
    right = float(Rational(499, 501) ** 1070)
    assert sympy.lambdify(p, chance)(0.499) == pytest.approx(right, rel=1e-11)
