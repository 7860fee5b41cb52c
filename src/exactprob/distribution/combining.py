"""Independent distributions taken together, outcome by outcome."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Any

import sympy

from exactprob import limits
from exactprob.distribution.chances import Chances, gathered
from exactprob.distribution.lattice import outcome_seconds
from exactprob.distribution.rings import Part, Ring
from exactprob.kernels.generating import Size, size_of
from exactprob.limits.units import ENTRY_BYTES, STEP
from exactprob.numbers.outcomes import exact


def _size(parts: Iterable[Part]) -> Size:
    return size_of([(part.weights, 1) for part in parts])


def joint(members: Sequence[Chances]) -> Chances:
    ring = Ring(members)
    count = limits.capped(math.prod(len(part.outcomes) for part in ring.parts))
    size = _size(ring.parts)
    seconds = count * (len(members) * STEP + size.product_seconds)
    ring.require(count * (1 + len(members) / 20), size, seconds, "the joint distribution")
    weights = [1]
    for part in ring.parts:
        weights = [left * right for left in weights for right in part.weights]
    outcomes = product(*(part.outcomes for part in ring.parts))
    denominator = math.prod(part.denominator for part in ring.parts)
    return ring.chances(dict(zip(outcomes, weights, strict=True)), denominator)


def paired(
    first: Chances, second: Chances, operation: Callable[[Any, Any], Any], job: str
) -> Chances:
    """Return the chances of ``operation`` on the two outcomes, by trying every pair."""
    xs, ys = ([exact(x, job) for x in member.outcomes] for member in (first, second))
    kinds = set(map(type, xs + ys))

    def result(x: Any, y: Any) -> Any:
        value = operation(x, y)
        # Multiplied out, equal irrational outcomes are written alike, and so add up.
        return exact(
            value.expand() if isinstance(value, sympy.Expr) and value.is_number else value, job
        )

    combine = operation if kinds == {int} else result
    if len(ys) == 1:
        return first.renamed([combine(x, ys[0]) for x in xs])
    if len(xs) == 1:
        return second.renamed([combine(xs[0], y) for y in ys])
    ring = Ring([first, second])
    left, right = ring.parts
    pairs, size = len(xs) * len(ys), _size(ring.parts)
    ring.require(pairs, size, pairs * (outcome_seconds(kinds) + size.product_seconds), job)
    others = list(zip(ys, right.weights, strict=True))
    weights = gathered(
        (combine(x, y), mine * theirs)
        for x, mine in zip(xs, left.weights, strict=True)
        for y, theirs in others
    )
    return ring.chances(weights, left.denominator * right.denominator)


def mixture(first: Chances, following: Iterable[Chances]) -> Chances:
    """Return the chances of a second stage, given its chances after each outcome of the first."""
    members, entries = [], 0
    for member in following:
        members.append(member)
        entries += len(member.outcomes)
        limits.require(limits.Cost(entries * 3 * STEP, entries * ENTRY_BYTES / 2), "bind")
    ring = Ring([first, *members])
    start, *parts = ring.parts
    common = ring.common_multiple([part.denominator for part in parts])
    size = size_of([(start.weights, 1), ([common], 1)])
    distinct = len(set().union(*(part.outcomes for part in parts)))
    ring.require(distinct, size, entries * size.product_seconds, "bind")
    scales = (common // p.denominator * w for p, w in zip(parts, start.weights, strict=True))
    weights = gathered(
        (outcome, scale * weight)
        for part, scale in zip(parts, scales, strict=True)
        for outcome, weight in zip(part.outcomes, part.weights, strict=True)
    )
    return ring.chances(weights, start.denominator * common)
