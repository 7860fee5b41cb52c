"""Chains and games beside stormpy and icepool, from model to answer; and boards."""

import random
import sys
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import cache, partial
from itertools import product
from typing import Any

import psutil
import sympy

from benchmarks import peers, protocols
from benchmarks.timing import best, is_installed, ratio, require_equal, shown
from exactprob import Board, Chain, Game, set_limits

_EDGE, _START = 30, (10, 15)  # 29 x 29 states lie inside the edge.
_JUMPS = {1: 38, 4: 14, 9: 31, 21: 42, 28: 84, 36: 44, 51: 67, 71: 91, 80: 100}
_JUMPS |= {16: 6, 47: 26, 49: 11, 56: 53, 62: 19, 64: 60, 87: 24, 93: 73, 95: 75, 98: 78}
_LONG = 100_000
_P, _TRIAL = sympy.Symbol("p"), Fraction(3, 7)


def _grid(edge: int = _EDGE, digits: int | None = None) -> sympy.Expr:
    def step(at: tuple[int, int]) -> Any:
        x, y = at
        neighbours = (x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)
        return None if {0, edge} & {x, y} else dict.fromkeys(neighbours, Fraction(1, 4))

    return Chain(_START, step).probability(lambda at: at[0] == 0, digits=digits)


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


def _race() -> sympy.Expr:
    win, lose = Fraction(3, 5), Fraction(2, 5)

    def step(score: tuple[int, int]) -> Any:
        a, b = score
        return None if 400 in score else {(a + 1, b): win, (a, b + 1): lose}

    return Chain((0, 0), step).probability(lambda score: score[0] == 400)


def _stages() -> sympy.Expr:
    half, quarter, third, rest = Fraction(1, 2), Fraction(1, 4), Fraction(1, 3), Fraction(2, 3)

    def step(n: int) -> Any:
        if n < _LONG:
            return {n: third, n + 1: rest} if n % 2 else {n: half, n + 1: quarter, n + 2: quarter}
        return None

    return Chain(0, step).expected_steps()


def _walk(up: Fraction) -> Chain:
    down = 1 - up
    return Chain(20, lambda n: {n + 1: up, n - 1: down} if 0 < n < _LONG else None)


def _red_and_black() -> Game:
    def choices(left: Any) -> Any:
        if left is None:
            return None
        red, black = left
        if not (cards := red + black):
            return None
        draw = {(red - 1, black): Fraction(red, cards), (red, black - 1): Fraction(black, cards)}
        return {"draw": draw, "stop": {None: 1}}

    def reward(left: tuple[int, int], action: str) -> int:
        return left[1] - left[0] if action == "stop" else 0

    return Game((200, 200), choices, reward=reward)


def _herman() -> sympy.Expr:
    def step(bits: tuple[int, ...]) -> Any:
        tokens = [i for i in range(7) if bits[i] == bits[i - 1]]
        if len(tokens) == 1:
            return None
        options = [(0, 1) if i in tokens else (bits[i - 1],) for i in range(7)]
        ones = ((after, sum(after[i] for i in tokens)) for after in product(*options))
        return {after: _P**n * (1 - _P) ** (len(tokens) - n) for after, n in ones}

    return Chain((0,) * 7, step).expected_steps()


def _dense(starts: int) -> list[sympy.Expr]:
    generator = random.Random(1)
    rows = [[generator.randint(1, 9) for _ in range(502)] for _ in range(500)]
    moves = {
        state: {other: Fraction(weight, whole) for other, weight in enumerate(row)}
        for state, (row, whole) in enumerate(zip(rows, map(sum, rows), strict=True))
    }
    chain = Chain(0, moves.get)
    chains = map(chain.starting_at, range(starts)) if starts > 1 else [chain]
    return [each.probability(lambda end: end == 500) for each in chains]


def _from_every_start(size: int) -> list[sympy.Expr]:
    chain = Chain(1, lambda n: {n + 1: "1/2", n - 1: "1/2"} if 0 < n < size else None)
    return [chain.starting_at(n).expected_steps() for n in range(size)]


def large_chains() -> Iterator[list[str]]:
    yield ["job", "time"]
    for name, job in {
        "Herman's token ring of 7, expected steps in p": _herman,
        "a dense chain of 500 states, from one": partial(_dense, 1),
        "the same from every state, by `starting_at`": partial(_dense, 500),
        "a 3/5-biased walk on 100,000 states, exactly": lambda: _walk(Fraction(3, 5)).probability(
            bool
        ),
        "the same to 30 digits": lambda: _walk(Fraction(3, 5)).probability(bool, digits=30),
        "a fair walk's steps from each of 30,000 states": partial(_from_every_start, 30_000),
        "30 digits of a walk on a 300 x 300 grid": partial(_grid, 301, digits=30),
    }.items():
        yield [name, shown(best(job)[0])]


def _board(square: int) -> Any:
    return [(_move(square, x), Fraction(1, 6)) for x in range(1, 7)] if square < 100 else None


def _plain_quantile() -> int:
    """Play on in Fractions, until 95% of the games are over."""
    chances, turns = {0: Fraction(1)}, 0
    while chances.get(100, 0) < Fraction(95, 100):
        before, chances, turns = chances, Counter(), turns + 1
        for square, weight in before.items():
            for following, chance in _board(square) or [(square, 1)]:
                chances[following] += weight * chance
    return turns


def _plain_power(steps: int) -> Fraction:
    """Square the weather's matrix in whole numbers."""
    rows = result = [[9, 1], [5, 5]]
    for bit in bin(steps)[3:]:
        for other in [result, rows][: 1 + int(bit)]:
            result = [[x * other[0][j] + y * other[1][j] for j in (0, 1)] for x, y in result]
    return Fraction(result[0][0], 10**steps)


def waiting() -> Iterator[list[str]]:
    yield ["job", "exactprob", "plain Python", "times faster"]
    weather = partial(Chain.from_matrix, [[0.9, 0.1], [0.5, 0.5]], 0)
    for name, ours, plain in (
        (
            "the 95% quantile of the turns in snakes and ladders",
            lambda: Chain(0, _board).steps().quantile("95%"),
            _plain_quantile,
        ),
        (
            "two states after 100,000 steps",
            lambda: weather().after(10**5)[0],
            lambda: _plain_power(10**5),
        ),
    ):
        (seconds, answer), (plain_seconds, plain_answer) = best(ours), best(plain)
        require_equal(answer, plain_answer, name)
        yield [name, shown(seconds), shown(plain_seconds), ratio(plain_seconds, seconds)]
    size = 10_000

    def ruin(up: Fraction) -> Chain:
        return Chain(size // 2, lambda x: {x + 1: up, x - 1: 1 - up} if 0 < x < size else None)

    def race(x: int) -> Any:
        moves = (x + roll if x + roll <= size else x for roll in range(1, 7))
        return [(square, Fraction(1, 6)) for square in moves] if x < size else None

    for name, make in {
        "the variance of the turns on a board of 10,000 squares": lambda: Chain(0, race),
        "that of a fair walk on 10,000 states": lambda: ruin(Fraction(1, 2)),
        "that of a 3/5-biased one": lambda: ruin(Fraction(3, 5)),
    }.items():
        yield [name, shown(best(lambda make=make: make().steps().variance())[0]), "", ""]


def pig(goal: int = 100) -> Iterator[list[str]]:
    sixth = Fraction(1, 6)

    def choices(state: tuple[int, int, int, int]) -> Any:
        player, mine, theirs, turn = state
        if mine + turn >= goal:
            return None
        rolls = [(player, mine, theirs, turn + face) for face in range(2, 7)]
        roll = dict.fromkeys([*rolls, (1 - player, theirs, mine, 0)], sixth)
        return {"roll": roll, "hold": {(1 - player, theirs, mine + turn, 0): 1}}

    def digits() -> tuple[sympy.Expr, float]:
        game = Game((0, 0, 0, 0), choices, lambda end: end[0] == 0, minimize=lambda state: state[0])
        return game.evalf(10), psutil.Process().memory_info().rss / 1e9

    yield ["game", "`evalf(10)`", "time", "memory of the process"]
    with set_limits(seconds=900):
        seconds, (value, memory) = best(digits)
    yield [f"Pig to {goal}", str(value), shown(seconds), f"{memory:.1f} GB"]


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
            "race to 400 wins at 3/5",
            _race,
            "stormpy",
            partial(peers.storm_fermat, 0, 0, 400, "3/5"),
            "2",
        ),
        (
            "100,000 stages with retries",
            _stages,
            "stormpy",
            partial(peers.storm_stages, _LONG),
            "1",
        ),
        (
            "fair walk on 100,000 states",
            lambda: _walk(Fraction(1, 2)).probability(bool),
            "stormpy",
            partial(peers.storm_fair_walk, 20, _LONG),
            "1",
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


def against_storm() -> Iterator[list[str]]:
    yield [
        "game",
        "states",
        "exactprob",
        "the rules alone",
        "finding the states",
        "stormpy",
        "times faster",
        "target",
    ]
    for name, make, rival, target in [
        ("consensus of 4", protocols.consensus, protocols.storm_consensus, "1"),
        ("zeroconf", protocols.zeroconf, protocols.storm_zeroconf, "1"),
        (
            "red and black, 200 cards of each",
            _red_and_black,
            partial(peers.storm_red_and_black, 200),
            "2",
        ),
    ]:
        ours, answer = best(lambda make=make: make().value())
        exploring, model = best(lambda make=make: make()._model)
        rules, _ = best(partial(_calls_alone, make(), model.states))
        row = [name, f"{len(model.states):,}", shown(ours), shown(rules), shown(exploring)]
        if not is_installed("stormpy"):
            yield [*row, "not installed", "", target]
            continue
        theirs, other = best(rival)
        require_equal(answer, other, name)
        yield [*row, shown(theirs), ratio(theirs, ours), target]


def _calls_alone(game: Game, states: list[Any]) -> None:
    choices, reward = game._choices, game._reward
    for state in states:
        actions = choices(state)
        for action in actions if actions and reward else ():
            reward(state, action)


def corridors() -> Iterator[list[str]]:
    yield ["corridor", "3,000 states", "30,000", "times as long"]
    rare, likely = Fraction(1, 10), Fraction(9, 10)

    def sure(s: int) -> Any:
        return {"l": {max(s - 1, 0): 1}, "r": {s + 1: 1}}

    def slipping(s: int) -> Any:
        back = max(s - 1, 0)
        return {"l": {back: likely, s + 1: rare}, "r": {back: rare, s + 1: likely}}

    def cost(state: int, action: str) -> int:
        return -1

    def game(size: int, moves: Any, first: int = 0, **amounts: Any) -> Game:
        return Game(first, lambda s: moves(s) if first <= s < size else None, **amounts)

    for name, job in {
        "to the far end": lambda m: game(m, sure, payoff=bool).value(),
        "with slips and a cost for each step, as a float": lambda m: float(
            game(m, slipping, reward=cost)
        ),
        "the same exactly": lambda m: game(m, slipping, reward=cost).value(),
        "the same with two ends, as a float": lambda m: float(
            game(m, slipping, 1, payoff=lambda s: 2 * s, reward=cost)
        ),
    }.items():
        short, long = (best(partial(job, size))[0] for size in (3000, 30_000))
        yield [name, shown(short), shown(long), ratio(long, short)]


def against_a_recursion() -> Iterator[list[str]]:
    yield ["chain", "ten digits", "`functools.cache` in floats", "times as long"]
    goal, last, half = 1414, 2 * 10**6, Fraction(1, 2)

    def race(score: tuple[int, int]) -> Any:
        a, b = score
        return None if goal in score else {(a + 1, b): half, (a, b + 1): half}

    def race_in_floats() -> float:
        @cache
        def win(a: int, b: int) -> float:
            return 1.0 if a == goal else 0.0 if b == goal else (win(a + 1, b) + win(a, b + 1)) / 2

        return win(3, 0)

    def line_in_floats() -> float:
        @cache
        def steps(n: int) -> float:
            return 0.0 if n >= last else 1 + (steps(n + 1) + steps(n + 2)) / 2

        return [steps(n) for n in range(last, -1, -1000)][-1]  # Or it would be too deep.

    def hop(n: int) -> Any:
        return {n + 1: half, n + 2: half} if n < last else None

    depth = sys.getrecursionlimit()
    sys.setrecursionlimit(10 * goal)
    for name, job, plain in [
        (
            "a race to 1,414: two million states",
            lambda: Chain((3, 0), race).probability(lambda score: score[0] == goal, digits=10),
            race_in_floats,
        ),
        ("a line of two million", lambda: Chain(0, hop).expected_steps(digits=10), line_in_floats),
    ]:
        (ours, answer), (theirs, other) = best(job), best(plain)
        require_equal(f"{float(answer):.7g}", f"{other:.7g}", name)
        yield [name, shown(ours), shown(theirs), ratio(ours, theirs)]
    sys.setrecursionlimit(depth)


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
