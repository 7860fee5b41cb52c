"""Every equation, with brute-force meanings given to the names in it."""

import math
from functools import cache
from itertools import combinations, product

import pytest
import sympy
from sympy import Rational
from sympy.core.function import AppliedUndef

from exactprob import BetaPrior, Board, Derivation, Fermat, LonelyCards, Matching, New21

a, b, K, p, d, n, k, W, R, S = sympy.symbols("a b K p d n k W R S")


def check(derivation, values, meanings, variables=()):
    """Check each step at these values, and over the ranges of the variables left in it."""

    def value(side, point):
        side = side.xreplace(
            {s: sympy.S(meanings[s.name]) for s in side.free_symbols if s.name in meanings}
        )
        side = side.subs(values | point)
        for _ in range(2):  # Sums are written out first, and then the functions in them.
            side = side.replace(
                lambda part: (
                    isinstance(part, AppliedUndef)
                    and (part.args[0].is_Integer or str(part.args[0]) == "x")
                ),
                lambda part: meanings[part.name](*part.args),
            ).doit()
        return sympy.expand(side)

    for step in derivation.steps:
        assert isinstance(step.equation, sympy.Eq)
        assert step.reason.endswith(".")
        assert ". " not in step.reason
        free = [s for s in step.equation.free_symbols if s.name in variables]
        for numbers in product(*(variables[s.name] for s in free)):
            point = dict(zip(free, numbers, strict=True))
            assert value(step.equation.lhs, point) == value(step.equation.rhs, point), step


@pytest.mark.parametrize("symbolic", [False, True])
@pytest.mark.parametrize("score", [(9, 5, 10), (3, 1, 3), (0, 2, 2), (0, 0, 3)])
@pytest.mark.parametrize("kind", ["steady", "draws", "prior", "schedule"])
def test_fermat(kind, score, symbolic):
    def make(a, b, K, p, d):
        if kind == "schedule":
            return Fermat(*score, [p, d] * 3)
        return Fermat(
            a, b, K, BetaPrior(p, d) if kind == "prior" else p, draw=d if kind == "draws" else 0
        )

    values = dict(zip((a, b, K, p, d), (*score, Rational(3, 5), Rational(1, 4)), strict=True))
    r, s = score[2] - score[0], score[2] - score[1]
    meanings = {
        "r": r,
        "s": s,
        "m": r + s - 1,
        "w": Rational(4, 5),
        "P": make(*values.values()).probability(),
    }
    meanings |= {"alpha_1": values[p] + score[0], "beta_1": values[d] + score[1]}
    check(make(*(values if symbolic else values.values())).derivation(), values, meanings)


@pytest.mark.parametrize("symbolic", [False, True])
@pytest.mark.parametrize("sizes", [(9, 7, 4), (2, 3, 2), (30, 2, 5), (4, 4, 1)])
def test_new21(sizes, symbolic):
    _, stop_at, max_draw = sizes

    @cache
    def visits(total):
        return New21(0, total, max_draw).final_score().pmf(total)

    meanings = {
        "u": visits,
        "G": lambda m: sum((visits(i) for i in range(m + 1)), sympy.S.Zero),
        "f": New21(*sizes).final_score().pmf,
        "P": New21(*sizes).probability(),
    }
    values = dict(zip((n, k, W), sizes, strict=True))
    problem = New21(*(values if symbolic else sizes))
    steps = list(problem.derivation().steps)
    series, closed = steps.pop(2).equation.args
    (x,) = series.free_symbols
    expansion = sympy.series(closed.subs(values), x, n=9).removeO()
    assert [expansion.coeff(x, i) for i in range(9)] == [visits(i) for i in range(9)]
    ranges = {"i": range(1, 9), "m": range(-2, 9), "t": range(stop_at, stop_at + max_draw)}
    check(Derivation(tuple(steps)), values, meanings, ranges)
    assert problem.recurrence() == (steps[1].equation, steps[0].equation)


def rook_polynomial(squares, x):
    def is_peaceful(rooks):
        return all(len({square[axis] for square in rooks}) == len(rooks) for axis in (0, 1))

    most = len({row for row, _ in squares})
    return sum(sum(map(is_peaceful, combinations(squares, j))) * x**j for j in range(most + 1))


def check_rook_derivation(problem, values, squares, answer, **meanings):
    meanings |= {
        "F": lambda x: rook_polynomial(squares, x),
        "r": lambda j: rook_polynomial(squares, sympy.Symbol("y")).coeff("y", j),
        "P": answer,
    }
    check(problem.derivation(), values, meanings, {"j": range(5)})


@pytest.mark.parametrize("symbolic", [False, True])
@pytest.mark.parametrize(("ranks", "suits"), [(3, 2), (1, 3), (3, 1)])
def test_lonely_cards(ranks, suits, symbolic):
    cards = range(ranks * suits)
    check_rook_derivation(
        LonelyCards(R, S) if symbolic else LonelyCards(ranks, suits),
        {R: ranks, S: suits},
        [(place, card) for place, card in product(cards, cards) if (place - card) % ranks == 0],
        LonelyCards(ranks, suits).probability(),
        B=lambda x: rook_polynomial(list(product(range(suits), repeat=2)), x),
        P_limit=sympy.exp(-suits),
    )
    assert float(LonelyCards(10**12, suits)) == pytest.approx(math.exp(-suits), rel=1e-10)


def test_a_derivation_out_of_reach_ends_in_the_formula():
    problem = LonelyCards(10**9, 4)
    assert problem.derivation().steps[-1].equation.rhs.has(sympy.Sum)


@pytest.mark.parametrize("aces", [2, n])
def test_matching(aces):
    squares = [(0, 0), (0, 1), (1, 2), (2, 2)]
    answer = Matching("AABC", "ABB").probability()
    check_rook_derivation(Matching({"A": aces, "B": 1, "C": 1}, "ABB"), {n: 2}, squares, answer)


def test_board():
    board = Board(5, [(0, 0), (0, 1), (1, 1), (1, 2), (3, 3), (4, 4)])
    check_rook_derivation(board, {}, board.forbidden, board.probability())
