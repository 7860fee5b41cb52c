"""Inclusion-exclusion over rook numbers, for a uniform permutation of n things.

A board is a list of independent parts, each with the number of times that it occurs. Its j-th rook
number r[j] counts the ways to choose j matches that can happen together, and each such choice
leaves (n - j)! permutations. So r[j] (n - j)! / n! is the mean number of sets of j matches, from
which inclusion-exclusion gives every chance. Independent parts multiply their rook polynomials.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias

from flint import arb, arb_poly, fmpq, fmpz, fmpz_mat, fmpz_poly

from exactprob.arith.binary_splitting import factorial, fold, product
from exactprob.arith.real import Ratio, plus_or_minus, precision, ratio_of, reduced, working_bits
from exactprob.limits import (
    BIT,
    ENTRY_BYTES,
    NUMBER,
    STEP,
    Cost,
    capped,
    gcd,
    multiplication,
    require,
    splitting,
)
from exactprob.stats.products import Pair, Product


class Way(NamedTuple):
    """One way to do a job."""

    cost: Cost
    run: Callable[[], Any]


class Part(Protocol):
    @property
    def squares(self) -> int: ...

    @property
    def most_rooks(self) -> int: ...

    @property
    def cost(self) -> Cost:
        """What all its rook numbers take, where that is more than multiplying them out."""

    def rook_numbers(self, count: int) -> Sequence[int | fmpz]:
        """Return the ways to place 0, 1, ... rooks that do not attack: ``count`` at most."""


Parts: TypeAlias = Sequence[tuple[Part, int]]


@dataclass(frozen=True)
class Block:
    """A full rectangle."""

    rows: int
    columns: int
    cost = Cost(0)

    @property
    def squares(self) -> int:
        return self.rows * self.columns

    @property
    def most_rooks(self) -> int:
        return min(self.rows, self.columns)

    def rook_numbers(self, count: int) -> list[fmpz]:
        count = min(count, self.most_rooks + 1)
        bits = capped(count) ** 2 * math.log2(self.squares + 2) / 2
        require("the rook numbers", capped(count) * 10 * STEP + bits * 10 * BIT, bits / 4)
        numbers = [fmpz(1)]
        for rooks in range(count - 1):
            numbers.append(
                numbers[-1] * ((self.rows - rooks) * (self.columns - rooks)) // (rooks + 1)
            )
        return numbers


def sides(parts: Parts) -> list[tuple[int, int]]:
    """Return the rows and columns of each block, on a board of just one or two."""
    present = [part for part, times in parts if part.squares for _ in range(min(times, 3))]
    found = [(part.rows, part.columns) for part in present if isinstance(part, Block)]
    return found if len(found) == len(present) <= 2 else []


def most_rooks(parts: Parts) -> int:
    return sum(part.most_rooks * times for part, times in parts)


def counting_cost(parts: Parts) -> Cost:
    costs = [part.cost for part, _ in parts]
    return Cost(
        sum(cost.seconds for cost in costs), max((cost.memory for cost in costs), default=0)
    )


def expansion_cost(n: int, parts: Parts) -> Cost:
    """Estimate the rook polynomial's expansion and the sum over it."""
    degree = capped(most_rooks(parts))
    height = sum(
        capped(part.most_rooks * times) * math.log2(2 + 2 * part.squares // max(part.most_rooks, 1))
        for part, times in parts
    )
    size, bits = degree * height, degree * math.log2(n + 2)
    is_short_power = len(parts) == 1 and parts[0][0].most_rooks <= 20
    expanding = size * 10 * BIT if is_short_power else splitting(size, len(parts)) * 0.6
    summing = degree * 8 * STEP + size * 10 * BIT + splitting(bits, degree) + gcd(bits)
    counting, memory = counting_cost(parts)
    memory += size * (0.3 if is_short_power else 1.2) + bits
    return Cost(counting + expanding + summing, memory)


def by_expansion(n: int, parts: Parts) -> Way:
    """Return the way to the chance of no match: by the rook polynomial, or as one product."""
    if chance := _as_one_product(n, sides(parts)):
        return Way(chance.cost(), chance.exact)
    return Way(expansion_cost(n, parts), lambda: no_match(n, expand(parts)))


def expand(parts: Parts) -> fmpz_poly:
    powers = [
        fmpz_poly(list(part.rook_numbers(part.most_rooks + 1))) ** times for part, times in parts
    ]
    polynomial: fmpz_poly = product(powers) if powers else fmpz_poly([1])
    return polynomial


def no_match(n: int, polynomial: fmpz_poly) -> Ratio:
    """Return the sum of (-1)**j r[j] (n - j)! / n!."""
    numbers = polynomial.coeffs()

    def leaf(low: int, high: int) -> tuple[fmpz, fmpz]:
        total = fmpz(0)
        for j in range(low, high):
            total = numbers[j] - total * (n - j + 1)
        return total if high % 2 else -total, fmpz(math.prod(range(n - high + 2, n - low + 2)))

    total, scale = fold(
        0,
        len(numbers),
        leaf,
        lambda left, right: (left[0] * right[1] + right[0], left[1] * right[1]),
    )
    return reduced(total, scale // (n + 1))


def recurrence_cost(ranks: int, suits: int) -> Cost:
    cards, order = capped(ranks * suits), capped(suits) + 1
    bits = cards * math.log2(cards + 2) * 1.5
    seconds = cards * (30 * STEP + order**3 * 0.4 * STEP) + order**2.7 * splitting(bits, cards) / 6
    return Cost(100 * STEP + seconds + gcd(bits), order**2 * bits / 2)


def no_match_by_recurrence(ranks: int, suits: int) -> Ratio:
    """Return the same sum for equal square blocks, without holding the rook numbers.

    The coefficients c of f**R obey j c[j] = sum over i of (i (R + 1) - j) f[i] c[j - i]. One matrix
    moves the last ``suits`` of them on by a step, together with Horner's running sum.
    """
    cards = ranks * suits
    signed = [(-1) ** i * f for i, f in enumerate(Block(suits, suits).rook_numbers(suits + 1))]

    def step(j: int) -> fmpz_mat:
        newest = [(i * (ranks + 1) - j) * signed[i] for i in range(1, suits + 1)]
        shifts = [[j * (row == column) for column in range(suits + 1)] for row in range(suits - 1)]
        return fmpz_mat([[*newest, 0], *shifts, [*newest, j * (cards - j + 1)]])

    # Each entry is a polynomial in j of degree 2 at most, so its second difference is constant.
    bend = step(2) - 2 * step(1) + step(0)

    def leaf(low: int, high: int) -> fmpz_mat:
        total = matrix = step(low)
        slope = step(low + 1) - matrix
        for _ in range(low + 1, high):
            matrix, slope = matrix + slope, slope + bend
            total = matrix * total
        if low == 1:
            total *= fmpz_mat([[int(row in (0, suits))] for row in range(suits + 1)])
        if high == cards + 1:
            total = fmpz_mat([[0] * suits + [1]]) * total
        return total

    scaled = fold(1, cards + 1, leaf, lambda earlier, later: later * earlier)[0, 0]
    deals = factorial(cards)
    return reduced(scaled // deals, deals)


def match_counts(n: int, parts: Parts) -> list[Ratio]:
    """Return the chances of 0, 1, ... matches."""
    degree = capped(most_rooks(parts))
    bits, cost = degree * math.log2(n + 2), expansion_cost(n, parts)
    seconds = cost.seconds + degree * gcd(bits) + splitting(degree * bits, degree)
    require("the distribution", seconds, cost.memory + degree * (bits + 4 * ENTRY_BYTES))
    weights, deals = expand(parts).coeffs(), fmpz(1)
    for j in reversed(range(len(weights) - 1)):
        deals *= n - j
        weights[j] *= deals
    return [reduced(ways, deals) for ways in fmpz_poly(weights)(fmpz_poly([-1, 1])).coeffs()]


def first_matches(ranks: int, suits: int) -> Iterator[Ratio]:
    """Yield the chances that the first match is at card 1, 2, ..., and last that there is none."""
    cards = ranks * suits
    size = capped(cards)
    cost = expansion_cost(cards, [(Block(suits, suits), ranks)])
    require(
        "the distribution",
        size * (10 * NUMBER + cost.seconds),
        cost.memory + size**2 * math.log2(size + 2) / 4,
    )
    polynomial, surviving = fmpz_poly([1]), fmpq(1)
    for calls in range(suits):
        old, new = (expand([(Block(rows, suits), 1)]) for rows in (calls, calls + 1))
        for _ in range(ranks):
            polynomial = polynomial // old * new
            before, surviving = surviving, fmpq(*no_match(cards, polynomial))
            yield ratio_of(before - surviving)
    yield ratio_of(surviving)


def enclosure(n: int, parts: Parts) -> arb:
    """Return a ball round the chance of no match, from the first terms of the sum.

    By Bonferroni's inequalities, the error of a partial sum is at most its next term.
    """
    if chance := _as_one_product(n, sides(parts)):
        return chance.ball()
    mean = capped(sum(part.squares * times for part, times in parts) // n + 1)
    bits = working_bits() + int(3 * mean) + n.bit_length()  # The terms reach exp(mean).
    count = int(math.e * mean) + 1
    while count * math.log2(count / (math.e * mean)) < working_bits() + 2 * mean and count < 1e9:
        count += count // 8 + 1
    degree = most_rooks(parts)
    count = min(count, degree + 1)
    products = sum(2 * times.bit_length() for _, times in parts)
    size = count * (bits + min(count * math.log2(count + 1), 20 * bits))
    require("the digits", products * (count * 20 * STEP + multiplication(size) / 4), size)
    with precision(bits):
        numbers = arb_poly([1])
        for part, times in parts:
            base, power = arb_poly(list(part.rook_numbers(count + 1))), arb_poly([1])
            for bit in f"{times:b}":
                power = (power * power).truncate(count + 1)
                if bit == "1":
                    power = (power * base).truncate(count + 1)
            numbers = (numbers * power).truncate(count + 1)
        total, weight = arb(0), arb(1)
        for j in range(count):
            total += numbers[j] * weight
            weight /= min(j - n, -1)
        return total + plus_or_minus(numbers[count] * weight)


def _as_one_product(n: int, blocks: Sequence[tuple[int, int]]) -> Product | None:
    """Return the chance of no match for one block, or for two that take up a whole side.

    Call the columns red and black. Each row in a block must get one of the other colour, which
    fixes how many of each colour those rows draw, and which of the rows get which.
    """
    if len(blocks) == 1:
        blocks = [*blocks, (0, n - blocks[0][1])]
    if sum(columns for _, columns in blocks) != n:
        blocks = [(columns, rows) for rows, columns in blocks]
    if not blocks or sum(columns for _, columns in blocks) != n:
        return None
    (red_rows, reds), (black_rows, blacks) = blocks
    if red_rows > blacks or black_rows > reds:
        return None
    rows = red_rows + black_rows
    if not black_rows and reds < red_rows:  # The board turned round has the shorter numbers.
        return _as_one_product(n, [(reds, red_rows)])
    return Product(
        above=[_choose(blacks, red_rows), _choose(reds, black_rows)],
        below=[_choose(n, rows), _choose(rows, red_rows)],
    )


def _choose(n: int, k: int) -> Pair:
    return n - k + 1, k
