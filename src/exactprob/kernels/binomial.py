"""The exact binomial test and its confidence interval, in balls."""

import math
from statistics import NormalDist

from flint import arb

from exactprob.kernels.points import log_term, steady_enclosure

_MOST_NEWTON_STEPS = 100


def _at_least(wins: int, trials: int, p: arb, q: arb) -> arb:
    if not 0 < wins <= trials:
        return arb(int(wins <= 0))
    return steady_enclosure(wins, trials - wins + 1, p, q)


def two_sided(wins: int, trials: int, p: arb, q: arb) -> arb:
    """Return the chance of a count that is no likelier than ``wins``, for 0 < p = 1 - q < 1."""
    if (p * trials).mid() < wins:
        wins, p, q = trials - wins, q, p
    seen = log_term(wins, trials, p, q)
    # Above a count under the mean the terms rise and then fall, so the likelier ones are a run.
    # Terms that the balls cannot tell apart count as equal, as they are when p is 1/2.
    likelier, beyond = wins, trials + 1
    while beyond - likelier > 1:
        middle = (likelier + beyond) // 2
        if log_term(middle, trials, p, q) > seen:
            likelier = middle
        else:
            beyond = middle
    if likelier == wins:
        return arb(1)
    return _at_least(trials - wins, trials, q, p) + _at_least(beyond, trials, p, q)


def doubled_tail(wins: int, trials: int, p: arb, q: arb) -> arb:
    """Return twice the chance of a count this far out on its side of the mean, or 1 if less.

    It is at most t with a chance of at most t, since each of the two tails is at most t / 2 with a
    chance of at most t / 2.
    """
    if (p * trials).mid() > wins:
        wins, p, q = trials - wins, q, p
    return (2 * _at_least(wins, trials, p, q)).min(arb(1))


def lower_log_odds(wins: int, trials: int, tail: float) -> arb:
    """Return the log odds at which ``wins`` or more, from 1, has the chance ``tail``."""
    losses = trials - wins + 1
    spread = math.sqrt(1 / wins + 1 / losses)
    log_odds = (arb(wins) / losses).log().mid() + NormalDist().inv_cdf(tail) * spread
    # The log of the tail is concave in the log odds, so Newton's method cannot go astray.
    for _ in range(_MOST_NEWTON_STEPS):
        p, q = 1 / (1 + (-log_odds).exp()), 1 / (1 + log_odds.exp())
        chance = _at_least(wins, trials, p, q)
        slope = wins * q * log_term(wins, trials, p, q).exp() / chance
        step = (chance / tail).log() / slope
        log_odds = (log_odds - step).mid()
        if abs(step) < 1e-8 * spread:
            return log_odds
    raise ArithmeticError("Newton's method did not settle")
