"""A race to r wins against s, worked out score by score in any ring.

Each score leads to two others, so the chance to reach it, or to win from it, follows from its two
neighbours, and one row of scores is all that must be kept.

``odds(wins, losses)`` gives the weights of winning and of losing the next game. Their sum may
depend only on the number of games played, so no step divides: a result is a weight, to be divided
by the product of those sums.
"""

from collections.abc import Callable, Iterator
from itertools import accumulate
from operator import mul
from typing import Any, TypeAlias

from flint import fmpq, fmpz

from exactprob.arith.binary_splitting import product
from exactprob.limits import BIT, STEP, capped

Odds: TypeAlias = Callable[[int, int], tuple[Any, Any]]


def seconds(scores: int, terms: float, bits: float) -> float:
    """Estimate the time for so many scores, with weights of so many terms of this length."""
    return capped(scores) * (10 * STEP + terms * (0.3 * STEP + bits * 3 * BIT))


def totals(r: int, s: int, odds: Odds) -> list[Any]:
    """Return the sum of the two weights in each of the games that may be needed."""
    return [sum(odds(games, 0)) for games in range(r + s - 1)]


def win_weight(r: int, s: int, odds: Odds, method: str) -> tuple[Any, Any]:
    """Return the chance to win the race, as a numerator and a denominator."""
    # later[t] is the weight of all the ways in which the games from number t on can go.
    later = [*accumulate(reversed(totals(r, s, odds)), mul, initial=1)][::-1]
    if method == "dp":
        return _backwards(r, s, odds, later), later[0]
    if method == "binomial":
        return sum(_play_all(r + s - 1, odds)[r:]), later[0]
    won, _ = endings(r, s, odds)
    return sum(weight * later[r + losses] for losses, weight in enumerate(won)), later[0]


def _backwards(r: int, s: int, odds: Odds, later: list[Any]) -> Any:
    row = [later[r + losses] for losses in range(s)] + [0]
    for wins in reversed(range(r)):
        for losses in reversed(range(s)):
            win, lose = odds(wins, losses)
            row[losses] = win * row[losses] + lose * row[losses + 1]
    return row[0]


def _play_all(games: int, odds: Odds) -> list[Any]:
    by_wins: list[Any] = [1]
    for played in range(games):
        following: list[Any] = [0]
        for wins, weight in enumerate(by_wins):
            win, lose = odds(wins, played - wins)
            following[wins] += lose * weight
            following.append(win * weight)
        by_wins = following
    return by_wins


def endings(r: int, s: int, odds: Odds) -> tuple[list[Any], list[Any]]:
    """Return the weights of winning after each number of losses, and of losing after wins."""
    row: list[Any] = [1] + [0] * (s - 1)
    lost = []
    for wins in range(r):
        carried = 0
        for losses in range(s):
            win, lose = odds(wins, losses)
            here = row[losses] + carried
            row[losses], carried = win * here, lose * here
        lost.append(carried)
    return row, lost


def exchangeable_endings(r: int, s: int, odds: Odds) -> Iterator[fmpq]:
    """Yield the chances of winning after each number of losses, where their order does not matter.

    Each is then a small fraction of the last. The weights are whole numbers.
    """
    straight = [odds(wins, 0) for wins in range(r)]
    chance = fmpq(
        product([fmpz(win) for win, _ in straight]), product([fmpz(sum(x)) for x in straight])
    )
    for losses in range(s):
        yield chance
        win, lose = odds(r, losses)
        chance *= fmpq((r + losses) * lose, (losses + 1) * (win + lose))
