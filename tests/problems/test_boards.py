"""Matching and Board."""

import random
from itertools import product
from math import comb, factorial

import brute_force
import pytest
import sympy
from brute_force import fractions
from hypothesis import given
from hypothesis import strategies as st
from interrupting import interrupted_everywhere
from sympy.functions.combinatorial.numbers import nD, stirling

from exactprob import Board, LonelyCards, Matching, ParameterError, TooLargeError
from exactprob.problems import permanents, rook_numbers

x = sympy.Symbol("x")


def menage(couples):
    return [(i, (i + step) % couples) for i in range(couples) for step in (0, 1)]


def scattered(size, share, seed=0):
    generator = random.Random(seed)
    return [square for square in product(range(size), repeat=2) if generator.random() < share]


def shuffled(size, squares):
    rows, columns = (random.Random(seed).sample(range(size), size) for seed in (1, 2))
    return [(rows[i], columns[j]) for i, j in squares]


@given(st.integers(0, 7), st.floats(0, 1), st.integers(0, 999))
def test_random_boards_agree_with_brute_force(size, share, seed):
    board = Board(size, scattered(size, share, seed))
    expected = brute_force.endings(board)
    assert fractions(board.matches()) == expected
    assert {brute_force.fraction(board.probability(method=m)) for m in board.methods} == {
        expected.get(0, 0)
    }


@given(st.integers(2, 7), st.floats(0.1, 0.95), st.integers(0, 999), st.integers(1, 2))
def test_every_way_to_a_parts_rook_numbers_agrees(size, share, seed, copies):
    squares = [
        (i, copies * j + copy) for i, j in scattered(size, share, seed) for copy in range(copies)
    ]
    for part, _ in rook_numbers.split(squares):
        if isinstance(part, rook_numbers.Shape):
            height, width, count = len(part.rows), part.width, part.most_rooks + 1
            ways = [band.rook_numbers(count) for band in part._bands] + [part.rook_numbers(count)]
            if part._complement is not None:
                ways.append(rook_numbers._from_complement(height, width, part._complement))
            expected = [n for n in permanents.rook_numbers(max(height, width), part.rows) if n]
            assert [[n for n in way if n] for way in ways] == [expected] * len(ways)


@given(st.text("abcd", max_size=7), st.text("abce", max_size=7))
def test_random_matchings_agree_with_brute_force(deck, calls):
    problem = Matching(deck, calls[: len(deck)])
    expected = brute_force.endings(problem)
    assert fractions(problem.matches()) == expected
    assert brute_force.fraction(problem.probability()) == expected.get(0, 0)


def test_menage_numbers_are_oeis_a000179():
    counts = [Board(n, menage(n)).probability() * factorial(n) for n in range(3, 9)]
    assert counts == [1, 2, 13, 80, 579, 4738]


def test_two_hundred_couples_in_any_order_agree_with_touchards_formula():
    n = 200
    count = sum(
        (-1) ** k * 2 * n * comb(2 * n - k, k) // (2 * n - k) * factorial(n - k)
        for k in range(n + 1)
    )
    board = Board(n, shuffled(n, menage(n)))
    assert board.probability() * factorial(n) == count
    assert float(Board(n, menage(n))) == count / factorial(n)


def test_a_staircase_gives_stirling_numbers():
    board = Board(60, shuffled(60, [(i, j) for i in range(60) for j in range(i)]))
    assert board.rook_polynomial(x) == sum(stirling(60, 60 - j) * x**j for j in range(60))


def test_a_narrow_allowed_band_gives_fibonacci_numbers():
    board = Board(80, [(i, j) for i, j in product(range(80), repeat=2) if abs(i - j) > 1])
    assert board.probability() * factorial(80) == sympy.fibonacci(81)


def test_secret_santa_is_a_matching_of_families():
    families = [family for family in range(100) for _ in range(1 + family % 5)]
    squares = [(i, j) for i, j in product(range(300), repeat=2) if families[i] == families[j]]
    assert (
        Board(300, shuffled(300, squares)).probability()
        == Matching(families, families).probability()
    )


def test_lonely_cards_again():
    deck, cards = list(range(13)) * 4, LonelyCards()
    board = Board(52, [(i, j) for i, j in product(range(52), repeat=2) if deck[i] == deck[j]])
    for problem in (Matching(deck, deck), board):
        assert (problem.matches(), problem.rook_polynomial(x)) == (
            cards.matches(),
            cards.rook_polynomial(x),
        )


def test_anagrams_agree_with_sympy():
    assert Matching("MISSISSIPPI", "MISSISSIPPI").probability() * 34650 == nD("MISSISSIPPI")


def test_a_large_board_without_structure():
    board = Board(16, scattered(16, 0.5))
    assert board.probability(method="rook") == board.probability(method="permanent")
    for job in (Board.probability, Board.matches, Board.formula, float):
        with pytest.raises(TooLargeError):
            job(Board(60, scattered(60, 0.5)))


def test_items_and_one_iterator_for_both():
    letters = iter("AABB")
    assert Matching(letters, letters) == Matching({"A": 2, "B": 2}.items(), "ABAB")


def test_huge_decks():
    huge = 10**12
    assert Matching({"a": huge, "b": 2 * huge}, "a").probability() == sympy.Rational(2, 3)
    assert Matching({"a": 10**4, "b": 10**4}, "a").formula().doit() == sympy.Rational(1, 2)
    assert Matching({"a": huge + 1, "b": huge}, {"a": huge + 1}).probability() == 0
    assert Board(huge, [(0, 0)]).probability() == 1 - sympy.Rational(1, huge)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Matching("ab", "abc"), "3 calls, but deck has 2"),
        (lambda: Matching({"red": 9, "black": 9}, "red"), "letter by letter"),
        (lambda: Matching("A:2,B:2", "AB"), "write counts as"),
        (lambda: Matching([("A", 2), ("B", 2)], "AB"), "looks like pairs"),
        (lambda: Matching(52, "a"), "deck must be"),
        (lambda: Matching({"a": -1}, ""), r"deck\['a'\]"),
        (lambda: Matching("ab", [["a"]]), "not hashable"),
        (lambda: Board(3, [(1, 3)]), "count from 0"),
        (lambda: Board(3, [(-1, 0)]), "0 or more"),
        (lambda: Board(3, [(True, False)]), "forbidden"),
        (lambda: Board(3, [[0, 1, 0]]), "not a pair"),
        (lambda: Board(3, {0: 1}), "forbidden must be"),
        (lambda: Board("n", []), "size"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(ParameterError, match=message):
        mistake()


def test_a_board_is_right_after_an_interruption():
    squares = [(i, (i + j) % 5) for i in range(5) for j in (0, 1)]
    assert interrupted_everywhere(lambda: Board(6, squares), Board.probability) > 100


def test_rook_numbers_do_not_shrink_when_another_thread_keeps_fewer():
    class Contended(rook_numbers.Shape):
        _known = property(lambda self: [1], lambda self, numbers: None)

    rows = frozenset({0}), frozenset({0, 1})
    assert Contended(rows, 0).rook_numbers(3) == [1, 3, 1]
