import matplotlib
import pytest
from markov.test_chain import p, ruin
from markov.test_game import pig, red_and_black
from matplotlib import pyplot
from matplotlib.colors import to_rgba
from matplotlib.patches import Ellipse, FancyArrowPatch

from exactprob import Chain, Game, ParameterError, TooLargeError, plot

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def test_a_diagram_has_each_state_and_move():
    ax = plot.chain(ruin(2, 4, p))
    ax.figure.canvas.draw()
    places = {text.get_text(): text.get_position()[0] for text in ax.texts}
    assert sorted("01234", key=places.get) in (list("01234"), list("43210"))
    assert sorted(text.get_text() for text in ax.texts)[2:5] == ["1 - p"] * 3
    kinds = list(map(type, ax.patches))
    assert (kinds.count(Ellipse), kinds.count(FancyArrowPatch)) == (7, 6)


def test_a_diagram_of_one_state_whose_name_stays_text():
    given = pyplot.figure().add_subplot()
    assert plot.chain(Chain(r"$\bad{$", lambda state: {state: 1}), ax=given) is given
    given.figure.canvas.draw()


def test_a_policy_over_pairs_colours_each_state_by_its_action():
    game, ax = red_and_black(3), plot.policy(red_and_black(3))
    legend, (cells,) = ax.get_legend(), ax.collections
    pairs = zip(legend.get_patches(), legend.texts, strict=True)
    names = {patch.get_facecolor(): text.get_text() for patch, text in pairs}
    assert len(cells.get_paths()) == 15
    for path, colour in zip(cells.get_paths(), cells.get_facecolors(), strict=True):
        state = tuple(round(x) for x in path.vertices[:4].mean(axis=0))
        assert names[to_rgba(colour)] == " or ".join(sorted(game.best(state)))


def test_a_policy_over_numbers_marks_every_best_action():
    def bets(coins):
        stakes = range(1, min(coins, 8 - coins) + 1)
        return {stake: {coins + stake: "2/5", coins - stake: "3/5"} for stake in stakes} or None

    (marks,) = plot.policy(Game(4, bets, lambda coins: coins == 8)).lines
    best = [(2, 2), (3, 1), (3, 3), (4, 4), (5, 1), (5, 3), (6, 2)]
    assert sorted(map(tuple, marks.get_xydata())) == best


def test_a_policy_of_many_actions_is_shaded_in_their_order():
    game = Game(
        (0, 0),
        lambda s: {n: {(s[0] + 1, 0): 1} for n in range(9)} if s[0] < 9 else None,
        reward=lambda s, n: n == s[0],
    )
    assert list(plot.policy(game).collections[0].get_array()) == list(range(9))


def test_what_cannot_be_drawn():
    with pytest.raises(TooLargeError, match="more than 30 states"):
        plot.chain(Chain(0, lambda n: {n + 1: 1}))
    with pytest.raises(ParameterError, match="a number or a pair"):
        plot.policy(pig(3))
