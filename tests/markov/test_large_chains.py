"""Digits, many starts and endless chains."""

import random
import sys
from collections import namedtuple
from fractions import Fraction

import pytest
import sympy
from interrupting import interrupted_everywhere
from sympy import Rational, oo

from exactprob import Chain, Distribution, Game, ParameterError, TooLargeError, set_limits
from exactprob.markov import linear
from exactprob.markov.endless import Runs, Source

HALF = Fraction(1, 2)
p, LAST = sympy.Symbol("p"), sympy.Integer(1000)
QUESTIONS = {
    "probability": lambda chain, **digits: chain.probability(lambda s: s % 2, **digits),
    "ever": lambda chain, **digits: chain.ever(lambda s: s in (3, -1), **digits),
    "steps": lambda chain, **digits: chain.expected_steps(**digits),
    "total": lambda chain, **digits: chain.expected_total(lambda s: s % 3 - HALF, **digits),
    "rare reward": lambda chain, **digits: chain.expected_total(lambda s: s == 2, **digits),
}


def random_rules(seed):
    generator = random.Random(seed)
    size = generator.randint(2, 9)
    return {
        state: Distribution.uniform(generator.choices(range(-2, size), k=generator.randint(1, 3)))
        for state in range(size)
    }


def attempt(question, *arguments, **options):
    try:
        return question(*arguments, **options)
    except ParameterError as error:
        return str(error)


def refuse(*arguments):
    raise TooLargeError("too large")


@pytest.mark.parametrize("name", QUESTIONS)
def test_digits_are_those_of_the_fraction(name, method, monkeypatch):
    monkeypatch.setattr("exactprob.arith.real.Real.cheaply", lambda self: None)
    for seed in range(40):
        chain = Chain(Distribution.uniform([0, 0, 1]), random_rules(seed).get)
        exact = attempt(QUESTIONS[name], chain)
        for asked in (chain, chain.starting_at(Distribution.uniform([0, 0, 1]))):
            rounded = attempt(QUESTIONS[name], asked, digits=25)
            if isinstance(exact, str) or exact in (oo, -oo):
                assert rounded == exact
            else:
                assert isinstance(rounded, sympy.Float)
                assert Rational(str(rounded)) == Rational(str(exact.evalf(60).evalf(25)))


def ruin(start, size, up):
    return Chain(start, lambda n: {n + 1: up, n - 1: 1 - up} if 0 < n < size else None)


@pytest.mark.parametrize("up", [Fraction(3, 5), Fraction(49, 100), Fraction(1, 10)])
def test_digits_need_no_fraction(up, monkeypatch):
    monkeypatch.setattr("exactprob.markov.sums.Sum._ratio", refuse)
    odds, chain = (1 - up) / up, ruin(7, 2000, up)
    win = (1 - odds**7) / (1 - odds**2000)
    assert str(chain.probability(bool, digits=30)) == str(Rational(win).evalf(30))
    steps = Rational((7 - 2000 * win) / (1 - 2 * up))
    assert str(chain.expected_steps(digits=30)) == str(steps.evalf(30))


def test_digits_of_a_race_stop_at_the_first_hit(monkeypatch):
    monkeypatch.setattr("exactprob.markov.sums.Sum._ratio", refuse)
    race = Chain(0, lambda n: dict.fromkeys(range(n + 1, n + 4), "1/3") if n < 5 else None)
    assert str(race.expected_steps(digits=8)) == "2.8271605"  # 1 + 1 + 2/3 + 4/27 + 1/81
    assert str(race.ever(lambda n: n < 9, digits=8)) == "1.0000000"


def test_digits_where_floats_fail(monkeypatch):
    """Haddad and Monmege's chain, which lasts 3 * 2**(N - 1) - 2 steps."""
    monkeypatch.setattr("exactprob.markov.sums.Sum._ratio", refuse)
    size = 300

    def step(n):
        if n == size:
            return {n - 1: "7/10", n + 1: "3/10"}
        return {n + (1 if n > size else -1): HALF, size: HALF} if 0 < n < 2 * size else None

    assert str(Chain(size, step).probability(lambda n: n == 0, digits=5)) == "0.70000"
    steps = Rational(3 * 2 ** (size - 1) - 2)
    assert str(Chain(size, step).expected_steps(digits=20)) == str(steps.evalf(20))


def test_a_ball_and_a_fraction_give_one_float():
    for start in range(1, 16):
        chain = ruin(start, 16, HALF)
        each = Fraction(155, 16 * start * (16 - start))  # The total is a tie in binary.
        asked = chain, chain.starting_at(start)
        assert len({x.expected_total(lambda n, each=each: each, digits=1) for x in asked}) == 1


def test_digits_take_numbers():
    assert str(ruin(1, 2, HALF).expected_total(lambda n: sympy.pi, digits=6)) == "3.14159"
    for chain in (ruin(1, 3, p), ruin(1, 3, p).starting_at(2)):
        with pytest.raises(ParameterError, match=r"digits needs numbers.*symbol p"):
            chain.expected_steps(digits=5)
    with pytest.raises(ParameterError, match="symbol p"):
        ruin(1, 3, HALF).expected_total(lambda n: p, digits=5)
    with pytest.raises(ParameterError, match="digits"):
        ruin(1, 3, HALF).ever(bool, digits=0)


def test_starts_in_any_order_agree_with_new_chains():
    questions = [*QUESTIONS.values(), Chain.outcome, Chain.steps_variance]
    for seed in range(30):
        rules = random_rules(seed)
        chain, asked = Chain(0, rules.get), [(s, q) for s in rules for q in questions]
        random.Random(seed).shuffle(asked)
        for state, question in asked:
            assert attempt(question, chain.starting_at(state)) == attempt(
                question, Chain(state, rules.get)
            )


@pytest.mark.parametrize("question", [*QUESTIONS.values(), Chain.outcome, Chain.steps_variance])
@pytest.mark.parametrize("is_cyclic", [False, True])
def test_every_start_costs_a_few_solves(question, is_cyclic, monkeypatch):
    sizes, solve = [], linear.solve
    monkeypatch.setattr(linear, "solve", lambda *x: (sizes.append(len(x[0][0])), solve(*x))[1])
    chain = ruin(1, 200, HALF) if is_cyclic else Chain(0, lambda n: {n - 1: 1} if n else None)
    for start in range(200):
        question(chain.starting_at(start))
    assert 100 < sum(sizes) < 1500


def test_a_plain_reward_is_not_asked_again_from_each_start():
    chain, calls = ruin(1, 50, HALF), []

    def reward(n):
        return n * HALF

    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code))
    try:
        for start in range(1, 50):
            chain.starting_at(start).expected_total(reward)
    finally:
        sys.setprofile(None)
    assert calls.count(reward.__code__) == 49


def test_a_function_that_has_changed_is_asked_again():
    countdown = Chain(0, lambda n: {n - 1: 1} if n else None)
    prices, rate = {1: 1, 2: 1}, 1

    def by_rate(n):
        return rate

    for _ in range(2):
        assert countdown.starting_at(2).expected_total(by_rate) == 2 * rate
        assert countdown.starting_at(2).expected_total(lambda n: prices[n]) == 1 + prices[1]
        prices[1] = rate = 5
    # These two agree on the first states, and the second must not speak for the first beyond them.
    for reward, start, total in [(abs, 2, 3), (lambda n: min(n, 2), 4, 7), (abs, 4, 10)]:
        assert countdown.starting_at(start).expected_total(reward) == total


def test_a_predicate_counts_by_its_truth_when_it_was_asked():
    prizes, chain = {0: [], 2: []}, ruin(1, 2, HALF)
    for chance in (0, HALF):
        assert chain.starting_at(1).probability(prizes.get) == chance
        prizes[2].append("cup")


def test_a_state_that_has_changed_is_asked_again():
    class Stop:
        fare = 1

    first, last = Stop(), Stop()
    ride = Chain(first, {first: {last: 1}}.get)
    for Stop.fare in (1, 2):
        assert ride.starting_at(first).expected_total(lambda stop: stop.fare) == Stop.fare


def test_a_start_with_no_end_is_refused_after_one_with():
    chain = Chain.from_matrix([[0, HALF, 0, HALF], [0, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1]], 0)
    assert chain.starting_at(0).probability(bool) == HALF
    with pytest.raises(ParameterError, match="never ends"):
        chain.starting_at(1).probability(bool)


def test_starts_are_right_after_ctrl_c():
    def ask(chain):
        return [chain.starting_at(n).expected_total(f) for n, f in [(1, bool), (2, abs), (2, bool)]]

    interrupted_everywhere(lambda: Chain(0, lambda n: {n - 1: 1} if n else None), ask)


@pytest.fixture
def early_proofs(monkeypatch):
    monkeypatch.setattr("exactprob.markov.explore._FIRST_PROOF", 60)
    with set_limits(states=5000):
        yield


@pytest.mark.parametrize(
    "job",
    [
        Chain(0, lambda n: {n + 1: p, n - 1: 1 - p}).expected_steps,
        Chain(0, lambda n: [(n + 1 + n % 2, 1)]).expected_steps,
        Chain(0, lambda n: None if n == "end" else {n + 1: 0.5, "end": 0.5}).outcome,
        Chain(
            (2, 0),
            lambda s: {(s[0] + d, s[1] + 1): HALF for d in (1, -1)} if 0 < s[0] < 5 else None,
        ).long_run,
        lambda: Chain(0, lambda n: {n + 1: HALF, n - 1: HALF}).ever(lambda n: n == 5),
        Game(0, lambda n: {"on": {n + 1: 1}, "off": {-1: 1}} if n >= 0 else None, abs).value,
    ],
)
def test_an_endless_chain_is_proved_so(job, early_proofs):
    with pytest.raises(TooLargeError, match="the states never end"):
        job()


@pytest.mark.parametrize(
    "is_end",
    [
        lambda n: n == 1000,
        lambda n: n in {-1, 1000},
        lambda n: n in range(1000, 1002),
        lambda n: n > 0 and not n % 1000,
        lambda n: n * n >= 10**6,
        lambda n: abs(n - 1000) < 1,
        lambda n: max(n, 999) != 999,
        lambda n: n // 1000,
        lambda n: n == 1000.0,
        lambda n: n == Fraction(1000),
        lambda n, last=LAST: n == last,
        lambda n: (n, 0) == (1000, 0),
        lambda n: f"{n}" == "1000",
        lambda n: not 1000 - n,
    ],
)
def test_a_long_chain_is_not_taken_for_an_endless_one(is_end, early_proofs):
    assert Chain(0, lambda n: None if is_end(n) else {n + 1: 1}).expected_steps() == 1000
    assert Chain(0, lambda n: {n + 1: 1}).ever(is_end) == 1


def test_a_move_with_no_chance_starts_no_endless_run():
    model = Chain(0, lambda n: {n + 1: 1} if n < 9 else None)._paths.model
    assert not Runs(model, Source([], lambda n: [{n + 1: 0, -1: 1}]), bool).proved()
    assert Runs(model, Source([], lambda n: [{n + 1: 1, -1: 0}]), bool).proved()


@pytest.fixture
def early_guesses(monkeypatch):
    monkeypatch.setattr("exactprob.markov.explore._FIRST_PROOF", 60)
    monkeypatch.setattr("exactprob.markov.explore._FIRST_GUESS", 60)
    monkeypatch.setattr("exactprob.markov.endless._LARGE", 300)


Urn = namedtuple("Urn", "red blue")
STEP = Distribution.uniform([-1, 1])


def polya(urn):
    red, blue = urn
    share = Fraction(red, red + blue)
    return {Urn(red + 1, blue): share, Urn(red, blue + 1): 1 - share}


@pytest.mark.parametrize(("start", "step"), [(Urn(1, 1), polya), (0, lambda n: STEP + n)])
def test_other_endless_chains_are_guessed_so(start, step, early_guesses):
    with pytest.raises(TooLargeError, match="seem to have no end"):
        Chain(start, step).expected_steps()
    with set_limits(states=400), pytest.raises(TooLargeError, match="more than 400"):
        Chain(start, step).expected_steps()


@pytest.mark.parametrize(
    ("start", "is_end"),
    [
        (0, lambda n: n == 1000),
        (0, lambda n: n in {-1, 1000}),
        (0, lambda n, half=500: n == 2 * half),
        (0, lambda n, table=(0,) * 1000: n == len(table)),
        (0, lambda n, side=10: n >= side**3),
        (0, lambda n, last=LAST: n == last),
        (-1000, lambda n: n == 0),
        (0, lambda n, half=250: n == 2 * half),
    ],
)
def test_a_guess_leaves_room_for_an_end(start, is_end, early_guesses):
    one = Distribution({1: 1})
    assert Chain(start, lambda n: None if is_end(n) else one + n).expected_steps() >= 500


def test_plain_rules_need_no_guess(early_guesses):
    assert Chain(0, lambda n, k=10: None if n == k**3 else {n + 1: 1}).expected_steps() == 1000


def test_rules_with_effects_meet_no_stand_in(early_proofs):
    met = []
    with pytest.raises(TooLargeError, match="more than 5,000"):
        Chain(0, lambda n: met.append(n) or {n + 1: 1}).expected_steps()
    assert met == list(range(5000))


def test_memory_bounds_the_states():
    with set_limits(memory=1e7), pytest.raises(TooLargeError, match=r"states need.*memory="):
        Chain("", lambda word: {word + "a": HALF, word + "b": HALF}).expected_steps()
