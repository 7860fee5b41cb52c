"""Walks between barriers, from the public call to the answer."""

from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from benchmarks import peers
from benchmarks.timing import best, is_installed, ratio, require_equal, shown
from exactprob import Walk

CARD = {**dict.fromkeys(range(1, 10), 1), 10: 4}
DICE = {-6: 1, -3: 2, -1: 3, 2: 3, 5: 2}


def _walk(weights: dict[int, int], low: int | None, high: int) -> Walk:
    total = sum(weights.values())
    return Walk({k: Fraction(weight, total) for k, weight in weights.items()}, low=low, high=high)


def _lands_on_goal(goal: int) -> tuple[int, int]:
    chance = _walk(CARD, None, goal).final_position()[goal]
    return chance.p, chance.q


def _by_window(goal: int) -> tuple[int, int]:
    """Slide a window over the chances to hit each total, in integers scaled by 13**goal."""
    total = sum(CARD.values())
    recent = deque([total**goal], maxlen=max(CARD))
    for _ in range(goal):
        recent.appendleft(sum(CARD[k] * x for k, x in enumerate(recent, 1)) // total)
    return Fraction(recent[0], total**goal).as_integer_ratio()


def _wins(distance: int) -> tuple[int, int]:
    chance = _walk(DICE, -distance, distance).probability()
    return chance.p, chance.q


def _by_storm(distance: int) -> tuple[int, int]:
    total, far = sum(DICE.values()), distance + 6
    moves = " + ".join(f"{weight}/{total} : (s'=s+({k}))" for k, weight in DICE.items())
    module = f"s : [-{far}..{far}] init 0;\n[] s > -{distance} & s < {distance} -> {moves};"
    return Fraction(str(peers.storm(module, f"P=? [F s >= {distance}]"))).as_integer_ratio()


def against_others() -> Iterator[list[str]]:
    yield ["walk", "rival", "exactprob", "rival's time", "times faster"]
    for name, job, size, peer, rival in [
        ("cards to 10,000: the final position", _lands_on_goal, 10_000, None, _by_window),
        ("five steps from -6 to 5, barriers at ±300", _wins, 300, "stormpy", _by_storm),
    ]:
        ours, answer = best(partial(job, size))
        if peer and not is_installed(peer):
            yield [name, peer, shown(ours), "not installed", ""]
            continue
        theirs, other = best(partial(rival, size))
        require_equal(answer, other, name)
        yield [
            name,
            peer or "a window of integers",
            shown(ours),
            shown(theirs),
            ratio(theirs, ours),
        ]


def large_walks() -> Iterator[list[str]]:
    yield ["walk", "time"]
    for name, job in [
        ("cards to 100,000: the final position", partial(_lands_on_goal, 10**5)),
        ("cards to 1,000,000: the final position", partial(_lands_on_goal, 10**6)),
        ("five steps, barriers at ±100,000: the fraction", partial(_wins, 10**5)),
        ("the same at ±10^12: 50 digits", lambda: _walk(DICE, -(10**12), 10**12).evalf(50)),
    ]:
        yield [name, shown(best(job)[0])]
