"""Where and when a walk ends. Its sizes are numbers, and it is not over at once.

Positions here are counted in strides from the start.
"""

from collections.abc import Callable
from typing import Any

import sympy
from flint import arb, fmpq, fmpz

from exactprob import limits
from exactprob.chain.model import Chain
from exactprob.kernels import ladders, walks
from exactprob.limits import Cost, capped
from exactprob.limits.units import ENTRY_BYTES, NUMBER, STEP
from exactprob.numbers.evaluation import Evaluator
from exactprob.numbers.ratios import Ratio, ratio_of
from exactprob.numbers.writing import rational
from exactprob.problems.walk.track import Track
from exactprob.symbolic.fields import generators

_JOB = "the exact answer"


def chosen_method(track: Track, method: str | None = None) -> str:
    """Return the method to use, if the job is in reach."""
    if not track.is_confined():
        return "power"  # A chain would have no end of states.
    costs = {"chain": _chain_cost(track)}
    if not track.has_rational_chances():
        return limits.choose_method(costs, None, _JOB)
    total = sum(track.weights().values())
    costs["power"] = walks.cost(track.up, track.down, _width(track), total)
    return limits.choose_method(costs, method, _JOB)


def _width(track: Track) -> int:
    sides = (track.below, track.down), (track.above, track.up)
    return sum(distance for distance, longest in sides if longest and distance is not None)


def _chain_cost(track: Track) -> Cost:
    width, moves = _width(track), track.moves
    states, links = capped(width), capped(len(moves))
    if track.up and track.down:
        links += min(capped(track.up), states) * min(capped(track.down), states)
    elif len(moves) < 8:  # A few long steps reach few positions.
        states = min(states, capped(width // min(map(abs, moves)) + 1) ** len(moves))
    links = min(links, states * len(moves))
    if track.has_rational_chances():
        steps = capped(width // min(map(abs, moves)))
        bits = min(states, steps) * sum(track.weights().values()).bit_length() / 2
    else:  # A polynomial with a term for each state, and a few bits for each in every term.
        bits = 4 * states * (64 + states)
    each = 10 * STEP + limits.gcd(bits) / 4
    return Cost(states * (len(moves) * 2 * NUMBER + links * each), states * 4 * ENTRY_BYTES + bits)


def by_chain(track: Track, question: Callable[[Chain], Any]) -> Any:
    """Ask a question of a confined walk as a Chain, which knows only symbols and fractions."""
    parts = {part for chance in track.steps.values() for part in generators(chance)}
    hidden = {part: sympy.Dummy() for part in parts if not part.is_Symbol}
    chances = {move: x.xreplace(hidden) for move, x in track.in_strides().steps.items()}
    if hidden:
        whole = sympy.Add(*chances.values())
        chances = {move: chance / whole for move, chance in chances.items()}
    below, above = track.below, track.above

    def step(position: int) -> dict[int, sympy.Expr] | None:
        if (below is not None and position <= -below) or (above is not None and position >= above):
            return None
        return {position + move: chance for move, chance in chances.items()}

    answer = question(Chain(0, step))
    shown = {dummy: part for part, dummy in hidden.items()}
    if isinstance(answer, sympy.Expr):
        return answer.xreplace(shown) if shown else answer
    return {end: chance.xreplace(shown) for end, chance in answer.items()}


def exactly(track: Track) -> walks.Endings | None:
    """Return the final positions by the method "power", or None if they may be irrational."""
    if not track.has_rational_chances():
        return None
    if (facing := track.facing_up()) is not track:
        found = exactly(facing)
        return found and found.mirrored()
    weights, below, above = track.weights(), track.below, track.above
    if track.down and below is not None:
        return walks.between(weights, below, above)
    ladder = ladders.rational_ladder(weights)
    if ladder is None:
        return None
    limits.require(walks.cost(track.up, 0, above, sum(map(abs, ladder.coeffs())) // 2 + 1), _JOB)
    return walks.first_past(ladder, above)


def enclosed(track: Track) -> dict[int, arb]:
    """Return a ball round each final position's chance."""
    if (facing := track.facing_up()) is not track:
        return walks.mirrored(enclosed(facing))
    evaluator, below, above = Evaluator(exact=False), track.below, track.above
    chances = {move: evaluator(chance, {}) for move, chance in track.moves.items()}
    if track.down and below is not None:
        return ladders.between(chances, below, above, is_fair=track.direction == 0)
    return ladders.first_past(chances, above)


def chances(track: Track) -> dict[int, sympy.Expr] | None:
    """Return each final position's chance, unless that takes the roots of a polynomial."""
    if chosen_method(track) == "chain":
        found: dict[int, sympy.Expr] = by_chain(track, Chain.outcome)
        return found
    endings = exactly(track)
    if endings is None:
        return None
    bits = max(weight.bit_length() for weight in endings.weights.values())
    each = NUMBER + (2 * limits.multiplication(bits) if endings.divisor == 1 else limits.gcd(bits))
    limits.require(Cost(len(endings.weights) * each), "the distribution")
    return {end: rational(endings.ratio(weight)) for end, weight in endings.weights.items()}


def exact_chance(track: Track, method: str | None = None) -> Ratio | None:
    """Return the probability, where it is not evident, if it is known to be rational."""
    if not track.has_rational_chances():
        return None
    if chosen_method(track, method) == "chain":
        chance = by_chain(track, lambda chain: chain.probability(lambda end: end > 0))
        return chance.p, chance.q
    endings = exactly(track)
    if endings is None:
        return None
    if track.high is None:
        lost, whole = endings.ratio(sum(endings.weights.values()))
        return whole - lost, whole
    return endings.ratio(sum(weight for end, weight in endings.weights.items() if end > 0))


def enclosed_chance(track: Track) -> arb:
    balls = enclosed(track)
    if track.high is None:
        return 1 - sum(balls.values(), arb(0))
    return sum((ball for end, ball in balls.items() if end > 0), arb(0))


# By Wald's identities, the mean final position is the drift times the mean number of steps. With
# no drift, the same holds for the squares. Both need that mean to be finite.


def exact_duration(track: Track) -> Ratio | None:
    if not track.has_rational_chances():
        return None
    if chosen_method(track) == "chain":
        duration = by_chain(track, Chain.expected_steps)
        return duration.p, duration.q
    endings, order = exactly(track), 1 if track.direction else 2
    if endings is None:
        return None
    weight = sum((weight * end**order for end, weight in endings.weights.items()), fmpz(0))
    moment = track.moment(order)
    limits.require(Cost(limits.gcd(weight.bit_length())), _JOB)
    return ratio_of(fmpq(*endings.ratio(weight)) / fmpq(moment.p, moment.q))


def enclosed_duration(track: Track) -> arb:
    order = 1 if track.direction else 2
    mean = sum((ball * end**order for end, ball in enclosed(track).items()), arb(0))
    return arb(mean / Evaluator(exact=False)(track.moment(order), {}))
