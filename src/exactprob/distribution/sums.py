"""Sums of independent outcomes, as products of their generating polynomials."""

import operator
from functools import cmp_to_key
from typing import Any

import sympy

from exactprob.distribution.chances import Chances, Weights
from exactprob.distribution.combining import mixture, paired
from exactprob.distribution.lattice import Lattice
from exactprob.distribution.rings import Part, Ring
from exactprob.errors import ParameterError
from exactprob.kernels import dice
from exactprob.numbers.outcomes import as_number, exact
from exactprob.numbers.reading import sign_of

# Up to this many pairs of outcomes, a plain loop is done before the polynomials are set up.
_FEW_PAIRS = 200
_JOB = "a sum"


def certain(outcome: Any) -> Chances:
    return Weights([outcome], [1], 1)


def _numbers(chances: Chances) -> Chances:
    """Return the same chances with exact outcomes, among which 0.1 and 1/10 are one."""
    if {int}.issuperset(map(type, chances.outcomes)):
        return chances
    return chances.renamed([exact(outcome, _JOB) for outcome in chances.outcomes])


def _carried_out(ring: Ring, lattice: Lattice, plan: dice.Plan, copies: float = 1) -> Chances:
    """Run the plan, if so many ``copies`` of it are in reach."""
    seconds = plan.seconds + plan.outcomes * lattice.outcome_seconds
    ring.require(copies * plan.outcomes, plan.size, copies * seconds, "the sum")
    terms = plan.run()
    weights = dict(zip(lattice.outcomes(terms), terms.values(), strict=True))
    return ring.chances(weights, sum(terms.values()))


def added(first: Chances, second: Chances) -> Chances:
    if len(second.outcomes) == 1 and isinstance(first, Weights):
        shift = second.outcomes[0]
        if type(shift) is int and {int}.issuperset(map(type, first.outcomes)):
            return Weights([x + shift for x in first.outcomes], first.weights, first.denominator)
    lengths = len(first.outcomes), len(second.outcomes)
    if 1 in lengths or lengths[0] * lengths[1] <= _FEW_PAIRS:
        return paired(first, second, operator.add, _JOB)
    ring = Ring([_numbers(first), _numbers(second)])
    left, right = ring.parts
    lattice = Lattice([left.outcomes, right.outcomes])
    plan = dice.pair(*map(dice.Die, lattice.exponents, [left.weights, right.weights]))
    return _carried_out(ring, lattice, plan)


def multiplied(first: Chances, second: Chances) -> Chances:
    return paired(first, second, operator.mul, "a product")


def repeated(chances: Chances, counts: Chances) -> Chances:
    """Return the chances of the sum of as many copies as ``counts`` says."""
    chances, most = _numbers(chances), counts.outcomes[-1]
    if len(chances.outcomes) == 1 or most == 0:
        return multiplied(counts, certain(chances.outcomes[0]))
    ring = Ring([chances, counts])
    faces, rolls = ring.parts
    # Where the count varies, a die that is not rolled shows 0.
    blank = [0] if len(rolls.outcomes) > 1 else []
    lattice = Lattice([[*faces.outcomes, *blank]], most)
    (exponents,) = lattice.exponents
    die = dice.Die(exponents[: len(faces.outcomes)], faces.weights)
    plan = dice.powers(die, dice.Die(rolls.outcomes, rolls.weights), exponents[-1])
    return _carried_out(ring, lattice, plan)


def of_highest(chances: Chances, counts: Chances, kept: int) -> Chances:
    negated = multiplied(chances, certain(-1))
    return multiplied(of_lowest(negated, counts, kept), certain(-1))


def of_lowest(chances: Chances, counts: Chances, kept: int) -> Chances:
    """Return the chances of the sum of the lowest copies; of all, if they are fewer."""
    chances = _numbers(chances)
    ring = Ring([chances])
    faces = _rising(ring.parts[0])
    copies = sum(counts.outcomes) / max(counts.outcomes[-1], 1)

    def lowest(count: int) -> Chances:
        if kept == 0 or kept >= count or len(faces.outcomes) == 1:
            return repeated(chances, certain(min(kept, count)))
        lattice = Lattice([faces.outcomes], kept)
        plan = dice.first_of(dice.Die(lattice.exponents[0], faces.weights), count, kept)
        return _carried_out(ring, lattice, plan, copies)

    # The largest count goes first, so that a refusal comes at once.
    parts = [lowest(count) for count in reversed(counts.outcomes)]
    return parts[0] if len(parts) == 1 else mixture(counts, reversed(parts))


def _rising(part: Part) -> Part:
    """Sort the outcomes with certainty, which SymPy's own comparison does not give."""
    if not any(isinstance(outcome, sympy.Expr) for outcome in part.outcomes):
        return part

    def order(first: int, second: int) -> int:
        x, y = part.outcomes[first], part.outcomes[second]
        sign = sign_of(as_number(x, _JOB) - as_number(y, _JOB), "the order of the outcomes")
        if sign is None:
            raise ParameterError(
                "it is not known which of two outcomes is higher; put numbers in with .subs(...)"
            )
        return sign

    places = sorted(range(len(part.outcomes)), key=cmp_to_key(order))
    return Part(
        [part.outcomes[i] for i in places], [part.weights[i] for i in places], part.denominator
    )
