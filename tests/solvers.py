"""Floating-point solvers as people write them, each faulty one beside its mend."""

import math


def window(n, k, w):
    if k == 0:
        return 1.0
    chances, total = [1.0], 1.0
    for score in range(1, min(n, k + w - 1) + 1):
        chances.append(total / w)
        if score < k:
            total += chances[score]
        if 0 <= score - w < k:
            total -= chances[score - w]
    return math.fsum(chances[k:])


def faulty_window(n, k, w):
    """Drops a score from the window even if it never entered."""
    chances, total = [1.0], float(k > 0)
    for score in range(1, n + 1):
        chances.append(total / w)
        if score < k:
            total += chances[score]
        if score >= w:
            total -= chances[score - w]
    return sum(chances[k:]) if k else 1.0


def naive_points(a, b, target):
    games = 2 * target - a - b - 1
    return sum(math.comb(games, j) * 0.5**games for j in range(target - a, games + 1))


def points(a, b, target):
    games = 2 * target - a - b - 1
    return sum(math.comb(games, j) for j in range(target - a, games + 1)) / 2**games


def log_points(a, b, target):
    games = 2 * target - a - b - 1
    won, orders = sum(math.comb(games, j) for j in range(target - a, games + 1)), 2**games
    if 2 * won > orders:
        return math.log1p((won - orders) / orders)
    return math.log(won) - games * math.log(2) if won else -math.inf


def naive_log_points(a, b, target):
    chance = points(a, b, target)
    return math.log(chance) if chance else -math.inf


class Solution:
    def new21Game(self, n, k, maxPts):
        print("working")
        return window(n, k, maxPts)
