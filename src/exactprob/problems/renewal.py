"""New 21 by its renewal equation, with n the limit, k the stopping score and w the largest draw.

The chance u(i) that the total is ever i is the mean of the w values before it, since one of those
totals and one particular draw lead to i. Every method solves that recurrence. At most i draws lead
to i, so w**i u(i) is whole, and no gcd is needed until the end.

Each kernel takes k >= 1 and w >= 2. Those with a limit take k <= n < k + w - 1.
"""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any

from flint import arb, fmpz, fmpz_poly

from exactprob.arith.binary_splitting import homogeneous, over_power
from exactprob.arith.real import Ratio, plus_or_minus, precision, working_bits
from exactprob.limits import (
    BIT,
    ENTRY_BYTES,
    NUMBER,
    STEP,
    Cost,
    capped,
    choose_method,
    multiplication,
    require,
    require_outcomes,
)


def probability(n: int, k: int, w: int, method: str | None) -> Ratio:
    method = choose_method(_costs(k, w), method, "the exact probability")
    solve = {"recurrence": _by_recurrence, "power": _by_power, "sum": _by_sum}[method]
    return over_power(solve(n, k, w), w, k)


def _costs(stop_at: int, max_draw: int) -> dict[str, Cost]:
    k, w, draw_bits = capped(stop_at), capped(max_draw), math.log2(max_draw)
    bits, rounds = k * draw_bits, k / (w + 1)
    window_bits = min(k, w) * draw_bits
    shift = bits / window_bits * (multiplication(window_bits) - STEP) if k > w else 0
    wide = bits + w * draw_bits
    return {
        "recurrence": Cost(
            k * (7 * STEP + bits * 2.5 * BIT + shift / 2), (min(k, w) + 8) * bits / 8
        ),
        "power": Cost(
            400 * STEP
            + 2 * multiplication(w * wide)
            + 3 * w * w * (STEP + wide * 2 * BIT) * (1 + w / 40),
            2 * w * wide,
        ),
        "sum": Cost(
            150 * STEP
            + rounds**2 * (3 * STEP + rounds * math.log2(k + w) * 6 * BIT)
            + multiplication(bits) * (3 + 3 * math.log2(rounds + 1)),
            3 * bits + rounds**2 * math.log2(k + w) / 8,
        ),
    }


def _last_visits(k: int, w: int) -> deque[fmpz]:
    """Return w**i times the chance to pass through score i, for the last w scores below k.

    Two means in a row share all terms but two, so w u(i + 1) = (w + 1) u(i) - u(i - w).
    """
    visits = deque([fmpz(1)], maxlen=min(w, k))
    oldest_weight = fmpz(w) ** w if k > w else fmpz(0)
    following = fmpz(1)
    for score in range(1, k):
        visit = following
        following = visit * (w + 1)
        if score >= w:
            following -= oldest_weight * visits[0]
        visits.append(visit)
    return visits


def _by_recurrence(n: int, k: int, w: int) -> fmpz:
    """Return w**k P. The last draw starts from one of those scores: count the draws that win."""
    visits = _last_visits(k, w)
    total = fmpz(0)
    for score, visit in enumerate(visits, k - len(visits)):
        total = total * w + visit * (min(score + w, n) - k + 1)
    return total


def _power_of_x(exponent: int, w: int) -> fmpz_poly:
    """Return x**exponent modulo the characteristic polynomial of the recurrence.

    Read x as a shift along a solution, which that polynomial sends to 0. The remainder's
    coefficients then give a far term from the first w.
    """
    modulus = fmpz_poly([-(fmpz(w) ** (w - 1 - i)) for i in range(w)] + [1])
    power = fmpz_poly([1])
    for bit in f"{exponent:b}":
        power = (power * power).left_shift(int(bit)) % modulus
    return power


def _by_power(n: int, k: int, w: int) -> fmpz:
    # F(i) = w**i P(win from score k + w - 1 - i) obeys the recurrence, and F(k + w - 1) is wanted.
    # With c = x**half, F(2 half + odd) is the sum of c[i] c[j] F(i + j + odd): no last squaring.
    half, odd = divmod(k + w - 1, 2)
    power = _power_of_x(half, w)
    start = [fmpz(w) ** i * int(k + w - 1 - i <= n) for i in range(w)]
    start.append(sum((fmpz(w) ** (w - 1 - i) * start[i] for i in range(w)), fmpz(0)))
    for i in range(w):
        start.append(start[-1] * (w + 1) - fmpz(w) ** w * start[i])
    coefficients = power.coeffs()
    total = fmpz(0)
    for i, outer in enumerate(coefficients):
        total += outer * sum(map(fmpz.__mul__, coefficients, start[i + odd :]), fmpz(0))
    return total // fmpz(w) ** (w - 1)


def _by_sum(n: int, k: int, w: int, ring: Any = fmpz) -> Any:
    """Return w**k P, where w P = (n - k + 1) G(k - 1) - H(n - w - 1) + H(k - w - 2).

    G is the running sum of the chances to pass through a score, and H that of G. G has
    the generating function 1 / (1 - (1 + 1/w) x + x**(w + 1) / w), and expanding that in its last
    term gives a sum with one term for every w + 1 scores.
    """

    def combine(m: int, coefficients: list[int]) -> Any:
        """Return the sum of c[j] (w + 1)**(m - j (w + 1)) w**(j w)."""
        rest = ring(w + 1) ** (m % (w + 1))
        if len(coefficients) == 1:
            return rest * coefficients[0]
        return rest * homogeneous(coefficients, ring(w + 1) ** (w + 1), ring(w) ** w)

    def second_sum(m: int) -> Any:
        """Return w**(k - 1) H(m)."""
        if m < 0:
            return ring(0)
        inner = [_partial_series(m - j * (w + 1), j, w) for j in range(m // (w + 1) + 1)]
        return combine(m, inner) * (w + 1) * ring(w) ** (k - m - 1) - len(inner) * ring(w) ** k

    signed = [(-1) ** j * math.comb(k - 1 - j * w, j) for j in range((k - 1) // (w + 1) + 1)]
    return (n - k + 1) * combine(k - 1, signed) - second_sum(n - w - 1) + second_sum(k - w - 2)


def _partial_series(top: int, last: int, w: int) -> int:
    """Return the sum of C(top + i, i) (-1)**i w**(last - i) over i = 0..last."""
    total = term = 1
    for i in range(1, last + 1):
        term = term * -(top + i) // i
        total = total * w + term
    return total


def enclosure(n: int, k: int, w: int) -> arb:
    """Return a ball round the probability."""
    bits, rounds = working_bits(), (k - w - 1) // w
    if rounds > bits:
        # The chance to pass through a score is a mix of the w before it. Over w steps all such
        # mixes share more than half their weight, so the spread round 2 / (w + 1) at least halves.
        scores = n - k + 1
        settled = arb(scores * (2 * w + 1 - scores)) / (w * (w + 1))
        return settled * (1 + plus_or_minus(arb(2) ** (1 - rounds)))
    bits += 2 * max(rounds, 0) + 3 * (k + w).bit_length()  # The sum alternates.
    terms = capped(rounds + 2)
    seconds = terms**2 * (3 * STEP + terms * math.log2(k + w) * 6 * BIT)
    require("the digits", seconds + 30 * (terms + bits / 1e4) * multiplication(bits))
    with precision(bits):
        return arb(_by_sum(n, k, w, arb) / arb(w) ** k)


def final_scores(k: int, w: int) -> list[Ratio]:
    """Return the chances of the final scores k, ..., k + w - 1.

    A final score is one draw from the totals in reach below k, so its chance is a tail sum of u.
    Or read x**t as the score k + w - 1 - t: then taking the remainder plays the game.
    """
    bits = capped(k) * math.log2(w)
    listing = Cost(
        capped(w) * (4 * NUMBER + multiplication(bits)), capped(w) * (4 * ENTRY_BYTES + bits / 2)
    )
    costs = {
        name: Cost(2 * cost.seconds + listing.seconds, cost.memory + listing.memory)
        for name, cost in _costs(k, w).items()
        if name != "sum"
    }
    if choose_method(costs, None, "the distribution") == "power":
        power = _power_of_x(k + w - 1, w)
        return [over_power(power[w - 1 - over], w, k + over) for over in range(w)]
    chances, total, scale = [], fmpz(0), fmpz(1)
    for visit in reversed(_last_visits(k, w)):
        total += visit * scale
        scale *= w
        chances.append(over_power(total, w, k))
    return [chances[-1]] * (w - len(chances)) + chances[::-1]


def draw_counts(k: int, w: int) -> Iterator[tuple[int, Ratio]]:
    """Yield each number of draws with its chance: the fall in the chance to be still playing."""
    size = capped(k)
    rounds = size / capped(w) + 1
    require_outcomes(k, size * math.log2(w), rounds * (10 * STEP + multiplication(size) / 2))
    # The ways for d draws to stay below k number the sum of (-1)**j C(d, j) C(k - 1 - j w, d).
    # That is inclusion and exclusion over j draws that pass w. Term j starts at d = j,
    # and then follows from its value at d - 1.
    terms, still_playing = [fmpz(1)], fmpz(1)
    for draws in range(1, k + 1):
        terms = [
            term * (k - j * w - draws) // (draws - j)
            for j, term in enumerate(terms)
            if k - j * w > draws
        ]
        if k - 1 - draws * w >= draws:
            terms.append((-1) ** draws * fmpz(math.comb(k - 1 - draws * w, draws)))
        before, still_playing = still_playing, sum(terms, fmpz(0))
        yield draws, over_power(before * w - still_playing, w, draws)
