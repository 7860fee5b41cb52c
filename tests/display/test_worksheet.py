"""What a worksheet must not lose."""

import re

from test_latex import compiled, needs_tex

from exactprob import Chain, Distribution, Fermat, Game, Worksheet, latex


def ruin(low):
    return Chain(5, lambda k: {k + 1: "1/2", k - 1: "1/2"} if low < k < 20 else None)


def test_two_problems_that_are_stated_alike_are_two_questions():
    alike = [
        Chain(0, lambda k, n=n: {k + 1: 1} if k < n else None).problem(bool) for n in (3000, 3001)
    ]
    assert alike[0].statement() == alike[1].statement()
    for solutions in (True, False):
        tex = latex(Worksheet({"Q": [*alike, Fermat(8, 7)]}, solutions=solutions))
        assert "(c) Fermat" in tex


def test_a_long_chains_statement_names_its_ends():
    assert "until it comes to -10 or 20" in ruin(-10).problem(lambda k: k == 20).statement()


def test_own_words_and_a_chains_moves_are_on_both_sheets():
    items = {"Q": ["Win 50% of $1.", ruin(0), ruin(0).outcome()]}
    questions, solutions = (latex(Worksheet(items, solutions=flag)) for flag in (False, True))
    for tex in (questions, solutions):
        assert r"Win 50\% of \$1." in tex
        assert "A chain that starts in 5" in tex
    assert (r"\frac{3}{4}" in questions, r"\frac{3}{4}" in solutions) == (False, True)


def test_letters_go_on_past_z():
    assert "(ab) Fermat" in latex(Worksheet({"Q": [Fermat(0, 0, k) for k in range(1, 29)]}))


@needs_tex
def test_many_bare_headings_break_across_pages(tmp_path):
    items = {f"{k}. Tabulate": Distribution({0: 1}) for k in range(40)}
    assert "(4 pages" in compiled(
        latex(Worksheet(items, solutions=False), standalone=True), tmp_path
    )


def test_own_words_keep_their_paragraphs_and_ranges():
    tex = latex(Worksheet({"Q": "Roll 1-6\nonce.\n\nRules:\n1. Stop.\n2. Pay."}))
    assert "Roll 1-6 once.\n\nRules:\n\n1. Stop.\n\n2. Pay." in tex


def test_a_long_chains_statement_tells_of_a_trap():
    def step(k):
        return None if k == 20 else {k + 1: "1/2", k - 1: "1/2"} if k > 0 else {-1 - k: 1}

    assert "from 0 it never ends. It ends if it comes to 20." in (
        Chain(5, step).problem(bool).statement()
    )


def test_long_states_that_begin_alike_read_differently():
    start = (0,) * 30
    moves = {start: {(*start, 1): "1/2", (*start, 2): "1/2"}}
    statement = Chain(start, moves.get).problem(bool).statement()
    assert len(set(re.findall(r"#\d+", statement))) == 3


def test_a_games_table_marks_the_opponent_and_counts_hidden_ties():
    def choices(state):
        return {k: {state + 1: 1} for k in range(10)} if state < 2 else None

    tex = latex(Game(0, choices, bool, minimize=lambda state: state == 1))
    assert (tex.count("1 (opponent)"), tex.count("0 (opponent)"), tex.count("4 best")) == (1, 0, 2)
    assert "choices" not in latex(Game(2, choices, bool))
