from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational, oo

from exactprob import Chain, Distribution, Fermat, New21, ParameterError, TooLargeError, set_limits

p, q, z = sympy.symbols("p q z")
HALF = Rational(1, 2)


def table(moves, start=0):
    return Chain(start, moves.get)


def tennis(chance):
    chance = sympy.S(chance)

    def step(score):
        a, b = score
        if max(a, b) >= 4 and abs(a - b) >= 2:
            return None
        return {(3, 3): 1} if score == (4, 4) else {(a + 1, b): chance, (a, b + 1): 1 - chance}

    return Chain((0, 0), step).probability(lambda score: score[0] > score[1])


def ruin(start, goal, chance):
    return Chain(start, lambda n: {n + 1: chance, n - 1: 1 - chance} if 0 < n < goal else None)


@st.composite
def random_chains(draw):
    size = draw(st.integers(1, 7))
    targets = st.lists(st.integers(0, size + 1), min_size=1, max_size=4)
    rows = {state: draw(targets) for state in range(size)}
    # One that only stays put would be an end.
    return {i: Distribution.uniform([size] if set(x) == {i} else x) for i, x in rows.items()}


@given(random_chains())
def test_random_chains_agree_with_matrix_algebra(moves):
    chain, size = table(moves), len(moves) + 2
    matrix = sympy.Matrix(size, size, lambda i, j: moves[i].pmf(j) if i in moves else int(i == j))
    assert [chain.after(5).pmf(j) for j in range(size)] == list((matrix**5)[0, :])
    reach = (matrix + sympy.eye(size)) ** size
    live = [i for i in moves if reach[i, -1] or reach[i, -2]]
    if 0 not in live:
        assert chain.probability(lambda state: True) == 0
        return
    visits = (sympy.eye(len(live)) - matrix.extract(live, live)).inv()
    ends = (visits * matrix.extract(live, [size - 2, size - 1]))[0, :]
    assert chain.probability(lambda state: state == size - 2) == ends[0]
    assert chain.steps_pgf(z).subs(z, 1) == sum(ends)
    assert chain.steps_pgf(z).subs(z, HALF) == chain.steps_pgf(HALF)
    if sum(ends) < 1:
        assert chain.expected_steps() == chain.steps_variance() == oo
        return
    steps = visits * sympy.ones(len(live), 1)
    assert [chain.outcome().pmf(end) for end in (size - 2, size - 1)] == list(ends)
    assert chain.expected_steps() == steps[0] == chain.steps_pgf(z).diff(z).subs(z, 1)
    assert chain.steps_variance() == (2 * visits * steps - steps)[0] - steps[0] ** 2
    assert (
        chain.expected_total(lambda state: state - 2)
        == (visits * sympy.Matrix([i - 2 for i in live]))[0]
    )


def test_new21_as_a_chain():
    chain = Chain(0, lambda n: Distribution.uniform(range(n + 1, n + 11)) if n < 17 else None)
    assert chain.outcome() == chain.after(10**12) == New21().final_score()
    assert sympy.expand(chain.steps_pgf(z) - New21().draws().pgf(z)) == 0


def test_fermat_with_draws_as_a_chain():
    def step(score):
        a, b = score
        return None if 10 in score else {(a + 1, b): p, (a, b): q, (a, b + 1): 1 - p - q}

    answer = Chain((7, 6), step).probability(lambda score: score[0] == 10)
    assert sympy.cancel(answer - Fermat(7, 6, p=p, draw=q).probability()) == 0


def test_tennis_comes_in_lowest_terms_and_can_be_a_chance():
    game = tennis(p)
    assert game.subs(p, Rational(2, 3)) == tennis("2/3") == Rational(208, 243)
    assert sympy.denom(game) == p**2 + (1 - p) ** 2
    assert tennis(game).subs(p, Rational(2, 3)) == tennis("208/243")


def test_three_players():
    def step(needs):
        return (
            None
            if 0 in needs
            else [(tuple(n - (i == j) for j, n in enumerate(needs)), "1/3") for i in range(3)]
        )

    winner = Chain((1, 2, 2), step).outcome().map(lambda needs: needs.index(0))
    assert [27 * chance for chance in winner.values()] == [17, 5, 5]


def test_penneys_game():
    chain = Chain(
        "", lambda s: None if s in ("HTT", "TTT") else {s[-2:] + side: HALF for side in "HT"}
    )
    assert chain.outcome()["HTT"] == Rational(7, 8)


def test_knuth_and_yaos_die():
    tree = {0: (1, 2), 1: (3, 4), 2: (5, 6), 3: (1, "a"), 4: ("b", "c"), 5: ("d", "e"), 6: (2, "f")}
    chain = table({state: Distribution.uniform(pair) for state, pair in tree.items()})
    assert chain.outcome() == Distribution.uniform("abcdef")
    assert chain.expected_steps() == Rational(11, 3)


def test_haddad_monmege():
    moves = {n: [(n + (1 if n > 20 else -1), HALF), (20, HALF)] for n in range(1, 40)}
    chain = table(moves | {20: {19: 0.7, 21: 0.3}}, 20)
    assert (chain.probability(lambda n: n == 0), chain.expected_steps()) == (
        Rational(7, 10),
        1572862,
    )


def test_gamblers_ruin():
    odds = (1 - p) / p
    answer = ruin(10, 30, p).probability(bool)
    assert sympy.cancel(answer - (1 - odds**10) / (1 - odds**30)) == 0


def test_a_grid_is_solved_as_its_martingales_say():
    def step(at):
        x, y = at
        return (
            None
            if {0, 16} & {x, y}
            else Distribution.uniform([(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)])
        )

    chain = Chain((3, 5), step)
    assert chain.outcome().map(lambda at: at[0] * at[1]).mean() == 15
    assert (
        chain.outcome().map(lambda at: at[0] ** 2 + at[1] ** 2).mean()
        == 34 + chain.expected_steps()
    )


def test_long_paths():
    assert Chain(0, lambda n: {n + 1: 1} if n < 100_000 else None).expected_steps() == 100_000
    assert ruin(1, 5000, HALF).expected_steps() == 4999


def test_a_game_that_may_never_end():
    chain = table({0: {"won": p, "stuck": 1 - p}, "stuck": {"again": 1}, "again": {"stuck": 1}})
    assert chain.probability(lambda state: True) == p
    assert chain.expected_total(lambda state: 5 * (state == 0)) == 5
    assert chain.expected_steps().args == ((1, sympy.Eq(p, 1)), (oo, True))
    assert chain.expected_total(lambda state: -1).args == ((-1, sympy.Eq(p, 1)), (-oo, True))
    with pytest.raises(ParameterError, match="cannot from the state 'stuck'"):
        chain.outcome()
    with pytest.raises(ParameterError, match="no value"):
        chain.expected_total(lambda state: 1 if state == "stuck" else -1)


def test_a_move_of_no_chance_leads_nowhere():
    for zero in (0, p * (1 - p) - p + p**2):
        assert table({0: {1: 1, "stuck": zero}, "stuck": {"stuck": 1}}).expected_steps() == 1


def test_a_generating_function_is_not_taken_where_it_diverges():
    chain = table({0: {0: HALF, 1: HALF}})
    assert chain.steps_pgf("3/2") == 3
    for outside in (2, 3, -3):
        with pytest.raises(ParameterError, match="converge"):
            chain.steps_pgf(outside)


def test_an_endless_chain_has_after_alone():
    walk = Chain(0, lambda n: {n + 1: p, n - 1: 1 - p})
    with set_limits(states=1000), pytest.raises(TooLargeError, match=r"1,000 states.*set_limits"):
        walk.expected_steps()
    assert walk.after(6).mean() == 12 * p - 6
    assert dict(walk.after(0)) == {0: 1}


def test_a_long_solve_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr("exactprob.progress._QUIET_SECONDS", 0)
    ruin(1, 9, HALF).expected_steps()
    assert "solving the chain" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("moves", "message"),
    [
        ({1: HALF, 2: Fraction(1, 3)}, "add up to 5/6"),
        ({1: p, 2: q}, r"add up to p \+ q"),
        ({1: -1, 2: 2}, "chance of 1 must be"),
        ({1: True}, "chance of 1 must be"),
        ({1: 0.5**0.5, 2: 1 - 0.5**0.5}, "may be a rounded value"),
        ({1: "1/sqrt(2)", 2: "1 - 1/sqrt(2)"}, "not a rational function"),
        ({}, "return None at an end"),
        (5, "cannot be 5"),
        ([([1], 1)], "not hashable"),
    ],
)
def test_bad_steps_name_their_state(moves, message):
    for job in (Chain.outcome, lambda chain: chain.after(2)):
        with pytest.raises(ParameterError, match=f"state 'here'.*{message}"):
            job(table({0: {"here": 1}, "here": moves}))


def test_a_formula_of_too_many_terms_is_refused_before_it_is_made():
    risks = sympy.symbols("a:40")
    chain = Chain(0, lambda k: {k + 1: 1 - risks[k], -1: risks[k]} if 0 <= k < 40 else None)
    with set_limits(memory=1e8), pytest.raises(TooLargeError):
        chain.probability(lambda state: state > 0)


def test_a_float_in_nested_answers_keeps_its_digits():
    assert float(tennis(tennis(p)).subs(p, 0.6)) == pytest.approx(
        float(tennis(tennis("3/5"))), rel=1e-12
    )


def test_repeated_moves_to_one_state_add_up():
    assert table({0: [(0, "1/4"), (1, "1/4"), (0, HALF)]}).expected_steps() == 4


def test_long_values_are_dropped_only_once_they_are_used(monkeypatch):
    monkeypatch.setattr("exactprob.markov.scc._BITS_BEFORE_DROPPING", 0)
    monkeypatch.setattr("exactprob.markov.scc.BITS_BETWEEN_CHECKS", 0)
    stages = Chain(0, lambda n: {n: HALF, n + 1: "1/4", n + 2: "1/4"} if n < 40 else None)
    plain = Chain(0, lambda n: {n + 1: HALF, n + 2: HALF} if n < 40 else None)
    assert stages.expected_steps() == 2 * plain.expected_steps()


@pytest.mark.parametrize(
    "last", [{1: Fraction(3, 2), 2: Fraction(-1, 2)}, {1: Fraction(1, 2), 2: Fraction(1, 3)}]
)
def test_a_bad_row_is_noticed_after_thousands_of_different_ones(last):
    def step(n):
        return {n + 1: Fraction(1, n), 0: Fraction(n - 1, n)} if n < 2500 else last

    with pytest.raises(ParameterError, match="state 2500"):
        Chain(3, lambda n: step(n) if n > 2 else None).expected_steps()


def test_fresh_chances_are_not_taken_for_earlier_ones_at_the_same_address():
    def step(n):
        share = Fraction(1, 2 + n // 2 % 3)
        return {n + 1: share, -1: 1 - share} if 0 <= n < 60 else None

    assert Chain(0, step).probability(lambda n: n > 0) == Rational(1, 24**20)
