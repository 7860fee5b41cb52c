"""Lumping: merging the unknowns of x = b + A x that behave alike, as in a symmetric model.

If the rows of a block have one constant, and the same total weight into each block, then a solution
with one value for each block solves the whole system. Blocks are proposed by fingerprints, which
are quick, and then checked exactly.
"""

import math
import random
from collections.abc import Sequence
from operator import mul
from typing import Any, TypeAlias

from exactprob.arith.rational_function import RationalFunction

_PRIME = 2**61 - 1
# A model whose states differ only far along a path has little to merge, and takes many rounds.
_SPARE_ROUNDS = 4
_WORTHWHILE_SHARE = 0.8
_Lumped: TypeAlias = tuple[dict[int, int], list[list[int]], list[list[Any]], list[Any]]


def lumped(
    targets: Sequence[Sequence[int]],
    weights: Sequence[Sequence[RationalFunction]],
    constants: Sequence[RationalFunction],
    members: Sequence[int],
) -> _Lumped | None:
    """Return each member's block and the blocks' system, or None if little would be merged."""
    fingerprint = _Fingerprints(constants[members[0]].numerator.context().nvars())
    rows = {i: list(map(fingerprint, weights[i])) for i in members}
    marks, count = {i: fingerprint(constants[i]) for i in members}, 0
    for done in range(math.isqrt(len(members)) + _SPARE_ROUNDS):
        mark_of = marks.__getitem__
        marks = {
            i: hash((marks[i], sum(map(mul, row, map(mark_of, targets[i]))) % _PRIME)) ** 2 % _PRIME
            for i, row in rows.items()
        }
        before, count = count, len(set(marks.values()))
        if count > _WORTHWHILE_SHARE * len(members):
            return None
        if count == before:
            break
        if done == _SPARE_ROUNDS and count <= 2 * done + 4:  # Two more in each round: a path.
            return None
    else:
        return None
    numbers: dict[int, int] = {}
    blocks = {i: numbers.setdefault(mark, len(numbers)) for i, mark in marks.items()}
    merged: dict[int, tuple[dict[int, Any], Any]] = {}
    for i, block in blocks.items():
        totals: dict[int, Any] = {}
        for j, a in zip(map(blocks.__getitem__, targets[i]), weights[i], strict=False):
            totals[j] = totals[j] + a if j in totals else a
        if merged.setdefault(block, (totals, constants[i])) != (totals, constants[i]):
            return None
    return (
        blocks,
        [list(totals) for totals, _ in merged.values()],
        [list(totals.values()) for totals, _ in merged.values()],
        [constant for _, constant in merged.values()],
    )


class _Fingerprints:
    """The values of rational functions at one point, modulo a prime."""

    def __init__(self, variables: int) -> None:
        self._point = random.Random(0).sample(range(2**60), variables)
        self._known: dict[int, int] = {}

    def __call__(self, value: RationalFunction) -> int:
        if id(value) not in self._known:
            top, bottom = (self._at(part) for part in (value.numerator, value.denominator))
            self._known[id(value)] = top * pow(bottom, _PRIME - 2, _PRIME) % _PRIME
        return self._known[id(value)]

    def _at(self, polynomial: Any) -> int:
        return sum(
            int(c)
            * math.prod(pow(x, int(n), _PRIME) for x, n in zip(self._point, powers, strict=True))
            for powers, c in polynomial.terms()
        )
