"""Each game played out in full with Fractions, sharing no code with the package."""

from collections import Counter
from fractions import Fraction
from itertools import permutations

import sympy


def fraction(value):
    assert isinstance(value, sympy.Rational)
    return Fraction(value.p, value.q)


def fractions(distribution):
    return {outcome: fraction(chance) for outcome, chance in distribution.items()}


def marginal(chances, function):
    totals = Counter()
    for outcome, chance in chances.items():
        totals[function(outcome)] += chance
    return {outcome: chance for outcome, chance in totals.items() if chance}


def new21_endings(stop_at, max_draw):
    """Return {(final score, draws): chance}."""
    ended, playing, draws = {}, {0: Fraction(1)}, 0
    while playing:
        following = Counter()
        for score, chance in playing.items():
            if score >= stop_at:
                ended[score, draws] = chance
                continue
            for draw in range(1, max_draw + 1):
                following[score + draw] += chance / max_draw
        playing, draws = following, draws + 1
    return ended


def match_endings(a, b, target, chance_at):
    """Return {final score: chance}, where chance_at(a, b) is the first player's chance."""
    ended, playing = Counter(), {(a, b): Fraction(1)}
    while playing:
        following = Counter()
        for (a, b), chance in playing.items():
            if target in (a, b):
                ended[a, b] += chance
            else:
                following[a + 1, b] += chance * chance_at(a, b)
                following[a, b + 1] += chance * (1 - chance_at(a, b))
        playing = following
    return {score: chance for score, chance in ended.items() if chance}


def fermat_endings(problem):
    def chance_at(a, b):
        p = problem.p
        if isinstance(p, tuple):
            return fraction(p[a + b - problem.a - problem.b])
        if hasattr(p, "alpha"):
            return (fraction(p.alpha) + a) / (fraction(p.alpha + p.beta) + a + b)
        return fraction(p) / (1 - fraction(problem.draw))

    return match_endings(problem.a, problem.b, problem.target, chance_at)


def deals(deck, calls):
    """Return {which calls match: chance}."""
    orders = Counter(
        tuple(card == call for card, call in zip(order, calls, strict=True))
        for order in permutations(deck, len(calls))
    )
    return {matched: Fraction(count, orders.total()) for matched, count in orders.items()}


def lonely_deals(ranks, suits):
    return deals(list(range(ranks)) * suits, list(range(ranks)) * suits)


def board_matches(size, forbidden):
    squares = set(forbidden)
    hits = Counter(len(squares & set(enumerate(order))) for order in permutations(range(size)))
    return {count: Fraction(orders, hits.total()) for count, orders in hits.items()}


def walk_endings(steps, start, low, high):
    """Return {final position: chance} and the expected steps, if the positions are finitely many.

    Each position in turn is cut out, and the moves into it are sent on to where it leads.
    """
    rows, pending = {"first": Counter({start: Fraction(1)})}, [start]
    while pending:
        x = pending.pop()
        if x not in rows and (low is None or x > low) and (high is None or x < high):
            rows[x] = Counter({x + step: Fraction(chance) for step, chance in steps.items()})
            pending += rows[x]
            rows[x]["steps"] = Fraction(1)
    for x in sorted(rows.keys() - {"first"}):
        onward = rows.pop(x)
        leaving = 1 - onward.pop(x, 0)
        for row in rows.values():
            if share := row.pop(x, 0):
                row.update({y: share * chance / leaving for y, chance in onward.items()})
    steps_taken = rows["first"].pop("steps", 0)
    return dict(rows["first"]), steps_taken


def endings(problem):
    """Return what the problem's first distribution should be."""
    match type(problem).__name__:
        case "New21":
            return marginal(new21_endings(problem.stop_at, problem.max_draw), lambda end: end[0])
        case "Fermat":
            return fermat_endings(problem)
        case "LonelyCards":
            return marginal(lonely_deals(problem.ranks, problem.suits), sum)
        case "Matching":
            deck, calls = (list(Counter(dict(c)).elements()) for c in (problem.deck, problem.calls))
            return marginal(deals(deck, calls), sum)
        case "Board":
            return board_matches(problem.size, problem.forbidden)
        case "Walk":
            steps = fractions(problem.steps)
            return walk_endings(steps, problem.start, problem.low, problem.high)[0]
    raise NotImplementedError(f"write a brute force for {problem!r}")


class EveryDraw:
    """Stands in for random.Random, and leads a game down each of its paths in turn.

    A path that gets less likely than ``rarest`` is given up, and counted in ``undecided``.
    """

    class Rare(Exception):
        pass

    def __init__(self, rarest=0):
        self.rarest, self.undecided = rarest, Fraction(0)

    def randrange(self, start, stop=None):
        if self.weight < self.rarest:
            raise self.Rare
        low, high = (0, start) if stop is None else (start, stop)
        if self.depth == len(self.path):
            self.path.append([0, high - low])
        self.depth += 1
        self.weight /= high - low
        return low + self.path[self.depth - 1][0]

    def chance_to_win(self, play):
        total, self.path = Fraction(0), []
        while True:
            self.depth, self.weight = 0, Fraction(1)
            try:
                total += play() * self.weight
            except self.Rare:
                self.undecided += self.weight
            while self.path and self.path[-1][0] + 1 == self.path[-1][1]:
                self.path.pop()
            if not self.path:
                return total
            self.path[-1][0] += 1
