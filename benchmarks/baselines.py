"""What a good programmer writes with Python's integers: one denominator, and one gcd at the end."""

from collections import deque
from fractions import Fraction
from math import comb, factorial


def new21(n: int, k: int, w: int) -> Fraction:
    """Slide the window over the chances to reach each score, all scaled by w**k."""
    scale = w**k
    recent, window, won = deque([scale]), scale, 0
    for score in range(1, n + 1):
        chance = window // w
        if score < k:
            recent.append(chance)
            window += chance
        else:
            won += chance
        if score >= w and recent:
            window -= recent.popleft()
    return Fraction(won, scale)


def fermat(a: int, b: int, target: int, p: str) -> Fraction:
    """Get each binomial term from the one before."""
    win, total = Fraction(p).as_integer_ratio()
    games = 2 * target - a - b - 1
    term = won = win**games
    for losses in range(1, target - b):
        term = term * ((games - losses + 1) * (total - win)) // (losses * win)
        won += term
    return Fraction(won, total**games)


def lonely_cards(ranks: int, suits: int) -> Fraction:
    """Multiply the ranks' polynomials by the schoolbook method, and sum by Horner's."""
    block = [comb(suits, j) ** 2 * factorial(j) for j in range(suits + 1)]
    rooks = [1]
    for _ in range(ranks):
        product = [0] * (len(rooks) + suits)
        for i, number in enumerate(rooks):
            for j, factor in enumerate(block):
                product[i + j] += number * factor
        rooks = product
    cards, deals = ranks * suits, 0
    for j, number in enumerate(rooks):
        deals = deals * (cards - j + 1) + (-number if j % 2 else number)
    return Fraction(deals, factorial(cards))
