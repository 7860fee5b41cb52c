"""Chains beside stormpy and icepool, from model to answer; and boards."""

import random
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import product
from typing import Any

import sympy

from benchmarks import peers
from benchmarks.timing import best, is_installed, ratio, require_equal, shown
from exactprob import Board, Chain

_EDGE, _START = 30, (10, 15)  # 29 x 29 states lie inside the edge.
_JUMPS = {1: 38, 4: 14, 9: 31, 21: 42, 28: 84, 36: 44, 51: 67, 71: 91, 80: 100}
_JUMPS |= {16: 6, 47: 26, 49: 11, 56: 53, 62: 19, 64: 60, 87: 24, 93: 73, 95: 75, 98: 78}
_P, _TRIAL = sympy.Symbol("p"), Fraction(3, 7)


def _grid() -> sympy.Expr:
    def step(at: tuple[int, int]) -> Any:
        x, y = at
        neighbours = (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)
        return None if {0, _EDGE} & {x, y} else dict.fromkeys(neighbours, Fraction(1, 4))

    return Chain(_START, step).probability(lambda at: at[0] == 0)


def _ruin() -> sympy.Expr:
    return Chain(50, lambda n: {n + 1: _P, n - 1: 1 - _P} if 0 < n < 100 else None).probability(
        bool
    )


def _new21() -> sympy.Expr:
    def step(score: int) -> Any:
        return {score + draw: Fraction(1, 100) for draw in range(1, 101)} if score < 1000 else None

    return Chain(0, step).probability(lambda score: score <= 1050)


def _move(square: int, roll: int) -> int:
    return square if square + roll > 100 else _JUMPS.get(square + roll, square + roll)


def _snakes() -> sympy.Expr:
    def step(square: int) -> Any:
        return [(_move(square, roll), "1/6") for roll in range(1, 7)] if square < 100 else None

    return Chain(0, step).expected_steps()


def chains() -> Iterator[list[str]]:
    yield ["chain", "peer", "exactprob", "peer's time", "times faster", "target"]
    for name, job, peer, rival, target in [
        ("walk on a 29 x 29 grid", _grid, "stormpy", partial(peers.storm_grid, _EDGE, _START), "3"),
        ("gambler's ruin to 100 in p", _ruin, "stormpy", partial(peers.storm_ruin, 50, 100), "20"),
        (
            "New 21 at (1050, 1000, 100)",
            _new21,
            "stormpy",
            partial(peers.storm_new21, 1050, 1000, 100),
            "3",
        ),
        (
            "turns in snakes and ladders",
            _snakes,
            "icepool",
            partial(peers.icepool_turns, _move, 100),
            "",
        ),
    ]:
        ours, answer = best(job)
        if not is_installed(peer):
            yield [name, peer, shown(ours), "not installed", "", target]
            continue
        theirs, other = best(rival)
        require_equal(answer.subs(_P, _TRIAL), other(_TRIAL) if callable(other) else other, name)
        yield [name, peer, shown(ours), shown(theirs), ratio(theirs, ours), target]


def boards() -> Iterator[list[str]]:
    yield ["board", "`probability()`", "`matches()`"]
    generator = random.Random(1)
    family = [number for number in range(100) for _ in range(1 + number % 5)]
    for name, (size, squares) in {
        "ménage, 200 couples": (200, [(i, (i + j) % 200) for i in range(200) for j in (0, 1)]),
        "Secret Santa, 300 people in families": (
            300,
            [(i, j) for i, j in product(range(300), repeat=2) if family[i] == family[j]],
        ),
        "20 x 20, half forbidden at random": (
            20,
            [s for s in product(range(20), repeat=2) if generator.random() < 0.5],
        ),
    }.items():
        jobs = Board.probability, Board.matches
        yield [name, *(shown(best(partial(_on_new_board, job, size, squares))[0]) for job in jobs)]


def _on_new_board(job: Any, size: int, squares: list[tuple[int, int]]) -> object:
    return job(Board(size, squares))
