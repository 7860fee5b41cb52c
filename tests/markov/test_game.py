import pickle
import random
from fractions import Fraction
from functools import cache

import every_strategy
import flint
import pytest
import sympy
from interrupting import interrupted_everywhere
from sympy import Rational, oo

from exactprob import Distribution, Game, ParameterError, TooLargeError, latex, set_limits, verify
from exactprob.markov.enclosures import NeedsExactError

HALF = Fraction(1, 2)
HAIR = Fraction(1, 10**25)  # Too little for floats to see beside 1.


def table(actions, payoffs=None, rewards=None, start=0, **options):
    return Game(
        start,
        actions.get,
        lambda state: (payoffs or {}).get(state, 0),
        reward=lambda *move: (rewards or {}).get(move, 0),
        **options,
    )


def random_game(seed):
    generator = random.Random(seed)
    size = generator.randint(1, 4)
    amounts = generator.choice(
        [[0], [0, 0, 0, 1], [0, 0, -1, -2], [0, 0, 0, 1, -1], [1, -1, -3], [1, -1], [0, -HAIR]]
    )
    states = [*range(size)] * generator.randint(1, 3) + [size, size + 1]
    actions = {
        state: {
            action: Distribution.uniform(generator.choices(states, k=generator.randint(1, 2)))
            for action in "abc"[: generator.choice([1, 2, 2, 3 if size < 4 else 2])]
        }
        for state in range(size)
    }
    rewards = {(s, a): generator.choice(amounts) for s in actions for a in actions[s]}
    payoffs = {end: sympy.S(generator.randint(-2, 3)) for end in (size, size + 1)}
    if generator.random() < 0.3:
        payoffs[size] = payoffs[size + 1] + generator.choice([HAIR, -HAIR, HAIR**20])
    for state in range(size):
        if all(set(to) == {state} and not rewards[state, a] for a, to in actions[state].items()):
            actions[state]["a"] = Distribution({size: 1})  # Or it would be an end.
    share = generator.choice([0, 0.5, 0.5, 1])
    return actions, payoffs, rewards, [s for s in actions if generator.random() < share]


def check_against_every_strategy(seed):
    actions, payoffs, rewards, low = random_game(seed)
    game = table(actions, payoffs, rewards, minimize=low.__contains__)
    mine = every_strategy.strategies(actions, [s for s in actions if s not in low])
    theirs = every_strategy.strategies(actions, low)
    results = [
        [every_strategy.played(actions, rewards, payoffs, a | b) for b in theirs] for a in mine
    ]
    least, most = (
        max(
            min(x[0] if x[0] is not every_strategy.UNDEFINED else side for x in row)
            for row in results
        )
        for side in (-oo, oo)
    )
    try:
        value = game.value()
    except ParameterError:
        assert least != most
        return "no value"
    assert least <= value <= most
    reached = [state for state in game._model.states if state in actions]
    best = dict.fromkeys(actions, "a")
    best |= {s: "abc"[game._play.best(game._number_of(s))[0]] for s in reached}
    for others, sign in ((mine, 1), (theirs, -1)):
        for reply in (best | other for other in others):
            total = every_strategy.played(actions, rewards, payoffs, reply)[0]
            if total is not every_strategy.UNDEFINED:
                assert sign * total <= sign * value
            elif value.is_finite:  # Wherever its swings are cut off, the reply has not gained.
                swings = every_strategy.after_many_steps(actions, rewards, payoffs, reply)
                assert reply != best
                assert all(sign * x < sign * value + 1e-3 for x in swings)
    worth = game.action_values(0)
    assert set(game.best(0)) == {action for action in worth if worth[action] == value}
    assert value == (min if 0 in low else max)(x for x in worth.values() if x is not sympy.nan)
    assert float(game) == (value.p / value.q if value.is_finite else float(value))
    is_avoided = any(every_strategy.UNDEFINED in x.values() for row in results for x in row)
    return ("avoided" if is_avoided else "finite") if value.is_finite else value


def test_random_games_agree_with_trying_every_strategy(method):
    kinds = set(map(check_against_every_strategy, range(250)))
    assert kinds == {"finite", "avoided", oo, -oo, "no value"}


def test_enclosures_hold_the_values_tightly_or_give_way(method):
    decided = 0
    for seed in range(250):
        actions, payoffs, rewards, low = random_game(seed)
        play = table(actions, payoffs, rewards, minimize=low.__contains__)
        with flint.ctx.workprec(80):
            try:
                ball = play._real().ball()
            except NeedsExactError:
                continue
        decided += 1
        with flint.ctx.workprec(4000):
            assert abs(ball - flint.fmpq(play.value().p, play.value().q)) < 1e-15
            assert ball.overlaps(flint.arb(play.value().p) / play.value().q)
    assert decided > 60


def test_an_enclosure_holds_where_it_cannot_tell_two_actions_apart(method):
    nearly = Fraction(1, 3) + Fraction(1, 10**25)
    stay = {0: Fraction(1023, 1024), 1: Fraction(1, 1024)}
    game = table({0: {"a": stay, "b": stay}}, rewards={(0, "a"): Fraction(1, 3), (0, "b"): nearly})
    with flint.ctx.workprec(70):
        ball = game._real().ball()
    with flint.ctx.workprec(300):
        assert ball.contains(flint.fmpq(1024 * nearly.numerator, nearly.denominator))
    assert ball.rel_accuracy_bits() > 40
    assert game.best(0) == ("b",)


def pig(goal):
    def choices(state):
        player, mine, theirs, turn = state
        if mine + turn >= goal:
            return None
        rolls = [(player, mine, theirs, turn + face) for face in range(2, 7)]
        return {
            "roll": [(after, Fraction(1, 6)) for after in [*rolls, (1 - player, theirs, mine, 0)]],
            "hold": {(1 - player, theirs, mine + turn, 0): 1},
        }

    return Game((0, 0, 0, 0), choices, lambda end: end[0] == 0, minimize=lambda state: state[0])


@pytest.mark.parametrize(("goal", "value"), [(2, "6/7"), (3, "36/43"), (10, "7776/10961")])
def test_pig(goal, value):
    game = pig(goal)
    assert game.value() == Rational(value) == game.chain().probability(lambda end: end[0] == 0)


def test_pigs_digits_and_choices_need_no_fraction(monkeypatch):
    exact, states = pig(22), [(0, 0, 0, turn) for turn in (0, 2, 12, 20)] + [(1, 0, 2, 21)]
    expected = exact.value().evalf(30), list(map(exact.best, states))
    monkeypatch.setattr("exactprob.markov.floating.certificate.confirm", refuse)
    enclosed = pig(22)
    assert (enclosed.evalf(30), list(map(enclosed.best, states))) == expected
    with pytest.raises(TooLargeError, match="evalf"):
        enclosed.value()


def refuse(*arguments):
    raise TooLargeError("too large")


def red_and_black(cards):
    def choices(left):
        if left == "stopped" or not any(left):
            return None
        red, black = left
        draw = {
            (red - 1, black): Fraction(red, red + black),
            (red, black - 1): Fraction(black, red + black),
        }
        return {"stop": {"stopped": 1}, "draw": draw}

    return Game(
        (cards, cards),
        choices,
        reward=lambda left, action: (left[1] - left[0]) * (action == "stop"),
    )


def test_red_and_black():
    assert red_and_black(26).value() == Rational(41984711742427, 15997372030584)
    assert red_and_black(2).best((1, 2)) == ("stop", "draw")


def test_bold_play_is_best_and_ties_with_others():
    def bets(coins):
        stakes = range(1, min(coins, 32 - coins) + 1)
        return {stake: {coins + stake: "2/5", coins - stake: "3/5"} for stake in stakes} or None

    @cache
    def bold(share):
        if share in (0, 1):
            return share
        return (2 * bold(2 * share) if share <= HALF else 2 + 3 * bold(2 * share - 1)) / Fraction(5)

    game = Game(13, bets, lambda coins: coins == 32)
    assert game.value() == bold(Fraction(13, 32))
    assert all(min(coins, 32 - coins) in game.best(coins) for coins in range(1, 32))
    assert game.best(17) == (1, 15)


@pytest.mark.parametrize("wait", [{0: 1}, {"away": 1}])
def test_waiting_keeps_the_value_but_the_chain_collects_it(wait):
    actions = {0: {"wait": wait, "go": {"won": HALF, "lost": HALF}}, "away": {"back": {0: 1}}}
    game = table(actions, {"won": 10})
    assert (game.value(), game.best(0)) == (5, ("go", "wait"))
    assert game.action_values(0) == {"wait": 5, "go": 5}
    assert game.chain().probability(lambda end: end == "won") == HALF
    afraid = table(actions, {"won": -10})
    assert (afraid.value(), afraid.best(0)) == (0, ("wait",))
    assert afraid.chain().probability(lambda end: True) == 0
    assert table(actions, {"won": 10}, minimize=True).value() == 0


def test_rewards_that_go_on_for_ever():
    actions = {0: {"stop": {1: 1}, "again": {0: 1}}}
    earning = table(actions, {1: 99}, {(0, "again"): 1})
    assert (earning.value(), earning.evalf(), float(earning)) == (oo, oo, float("inf"))
    assert (earning.best(0), earning.action_values(0)) == (("again",), {"stop": 99, "again": oo})
    assert table(actions, {1: 99}, {(0, "again"): 1}, minimize=True).value() == 99
    assert table(actions, {1: 99}, {(0, "again"): -1}, minimize=True).value() == -oo


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (table({0: {}}), "state 0 has no action"),
        (table({0: [(1, 1)]}), "state 0 has no action"),
        (table({0: {"a": {1: HALF}}}), "action 'a' of the state 0.*add up to 1/2"),
        (table({0: {"a": 1}}), "action 'a' of the state 0.*cannot be 1"),
        (table({0: {"a": {1: "p", 2: "1 - p"}}}), "action 'a' of the state 0.*as a Chain"),
        (table({0: {"a": {1: 1}}}, rewards={(0, "a"): "x"}), "action 'a' of the state 0.*Chain"),
        (table({0: {"a": {1: 1}}}, {1: "x"}), "payoff in the state 1.*Chain"),
        (table({0: {"a": {1: 1}}}, {1: "sqrt(2)"}), "payoff in the state 1.*a fraction near"),
        (table({0: {"a": {1: 1}}}, {1: None}), "payoff in the state 1 must be a number"),
        (
            table({0: {"a": {1: 1}}, 1: {"a": {0: 1}}}, rewards={(0, "a"): 1, (1, "a"): -1}),
            "state . has no value.*cancel",
        ),
        (
            table(
                {0: {"a": {1: "9/10", 2: "1/10"}}, 1: {"a": {1: 1}}, 2: {"a": {2: 1}}},
                rewards={(1, "a"): 1, (2, "a"): -1},
            ),
            "state 0 has no value.*both signs",
        ),
    ],
)
def test_what_has_no_value_names_a_state(game, message):
    for job in (game.value, game.evalf, lambda: game.action_values(0)):
        with pytest.raises(ParameterError, match=message):
            job()


BOTH_WAYS = {"up": {"a": {"up": 1}}, "down": {"a": {"down": 1}}}
GAMBLE, FOR_EVER = {"up": HALF, "down": HALF}, {("up", "a"): 1, ("down", "a"): -1}


def test_a_mixture_of_infinities_counts_only_where_it_could_change_the_value(method):
    def game(start, **options):
        return table({**start, **BOTH_WAYS}, {"five": 5}, FOR_EVER, **options)

    sure = game({0: {"gamble": GAMBLE, "win": {"up": 1}}})
    assert (sure.value(), float(sure), sure.best(0)) == (oo, float("inf"), ("win",))
    assert sure.action_values(0) == {"gamble": sympy.nan, "win": oo}
    # The opponent could hold the player to 0, whatever the gamble is worth.
    start = {0: {"on": {1: 1}, "off": {"five": 1}}, 1: {"gamble": GAMBLE, "end": {"zero": 1}}}
    held = game(start, minimize=lambda state: state == 1)
    assert (held.value(), held.best(0), held.chain().outcome()["five"]) == (5, ("off",), 1)
    assert "no value" in latex(held)
    for job in (lambda: held.best(1), lambda: held.action_values(1), game(start).value):
        with pytest.raises(ParameterError, match=r"state 1 has no value.*both signs"):
            job()


@pytest.mark.parametrize("minimize", [False, True])
def test_fair_bets_have_no_value_to_one_who_may_stop_when_ahead(method, minimize):
    coin, prize = {1: HALF, -1: HALF}, -1000 if minimize else 1000

    def game(**way_out):
        flips = {"on": coin, **way_out}
        actions = {0: {"take": {"end": 1}, "play": coin}, 1: flips, -1: flips}
        rewards = {(side, action): side for side in coin for action in flips}
        return table(actions, {"end": prize}, rewards, minimize=minimize)

    assert game().value() == prize
    with pytest.raises(ParameterError, match="cancel"):
        game(stop={"end": 1}).value()


def test_a_steep_loss_does_not_outweigh_an_infinite_gain(method):
    actions = {0: {"a": {"up": HALF, 1: HALF}}, 1: {"lose": {1: 1}, "back": {0: 1}}, **BOTH_WAYS}
    game = table(actions, rewards={**FOR_EVER, (1, "lose"): -100}, minimize=lambda s: s == 1)
    with pytest.raises(ParameterError, match="both signs"):
        game.value()


@pytest.mark.parametrize("can_come_back", [False, True])
def test_rewards_that_cancel_count_only_where_their_swings_pass_the_value(method, can_come_back):
    def game(prize):
        back = {"back": {0: 1}} if can_come_back else {}
        actions = {0: {"in": {1: 1}, "out": {3: 1}}, 1: {"a": {2: 1}, **back}, 2: {"a": {1: 1}}}
        return table(actions, {3: prize}, {(1, "a"): 4, (2, "a"): -4, (1, "back"): -100})

    assert (game(5).value(), game(5).evalf(3), game(5).best(0)) == (5, sympy.Float(5, 3), ("out",))
    assert game(4).value() == 4
    with pytest.raises(ParameterError, match=r"state [12] has no value.*cancel"):
        game(3).value()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Game(0, {}.get), "nothing to play for"),
        (lambda: Game(0, {}, abs), "choices must be a function"),
        (lambda: Game(0, {}.get, abs, minimize="yes"), "minimize must be"),
        (lambda: pig(2).best((0, 9, 9, 9)), "cannot be reached"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(ParameterError, match=message):
        mistake()


def test_an_endless_game_is_refused_and_still_shows():
    game = Game(0, lambda n: {"on": {n + 1: 1}, "off": {-1: 1}} if n >= 0 else None, abs)
    with set_limits(states=100):
        with pytest.raises(TooLargeError, match="more than 100 states"):
            game.value()
        assert "first action" in game._repr_latex_()


def test_shows_its_value_and_first_choices():
    for shown in (latex(red_and_black(2)), red_and_black(2)._repr_latex_()):
        assert r"V = \frac{2}{3}" in shown
        assert all(word in shown for word in ("draw", "stop", "best"))


def test_is_a_reference_and_pickles():
    assert verify(lambda goal: 6 / 7, pig, [2], ulps=0).passed
    game = Game(0, {0: {"a": {1: 1}, "b": {0: HALF, -3: HALF}}}.get, abs)
    assert game.value() == pickle.loads(pickle.dumps(game)).value() == 3


def test_is_right_after_ctrl_c():
    interrupted_everywhere(lambda: pig(2), lambda game: (game.value(), game.best((0, 0, 0, 0))))


def test_a_cycle_inherits_the_error_of_what_follows_it():
    # At this precision the large amounts swallow the third, and only the ball's width knows it.
    actions = {0: {"a": {0: HALF, 1: HALF}}, 1: {"a": {2: 1}}}
    game = table(actions, {2: 2**80 + Fraction(1, 3)}, {(1, "a"): -(2**80)})
    with flint.ctx.workprec(60):
        assert game._real().ball().contains(flint.arb(1) / 3)


@pytest.mark.parametrize("last", [{-1: HALF, -2: HALF / 2}, {-1: 3 * HALF, -2: -HALF}, {-1: 2}])
def test_a_bad_row_is_seen_after_many_good_ones(last):
    def choices(n):
        if n >= 0:
            chance = Fraction(1, n + 2)
            return {"go": {n + 1: chance, -1: 1 - chance} if n < 900 else last}
        return None

    with pytest.raises(ParameterError, match="state 900"):
        Game(0, choices, bool).value()
