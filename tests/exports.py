"""Results of every kind and size, for the checks in pdflatex and in KaTeX."""

import sympy

from exactprob import (
    BetaPrior,
    Board,
    Chain,
    Distribution,
    Fermat,
    Game,
    LonelyCards,
    Matching,
    New21,
    Walk,
    Worksheet,
    stats,
    verify,
    verify_simulation,
)

p, x = sympy.symbols("p x")
LABELS = [
    "50%_a&b",
    r"\input{secret}",
    "$x^2$ #1 ~{",
    "né ♠ λ 中",
    "a\n\nb",
    "long " * 60,
    "W" * 150,
]
PROBLEMS = [
    Fermat("a", "b", "K", "p"),
    Fermat("a", "b", "K", "p", draw="d"),
    Fermat("a", "b", "K", BetaPrior("alpha", "beta")),
    Fermat(9, 5, p="3/5"),
    Fermat(2, 3, p=[sympy.Rational(1, game + 2) for game in range(14)]),
    Fermat(0, 0, 10**9, "0.50001"),
    Fermat(0, 0, 100, "p"),
    Fermat("wins_so_far", "b", "K", sympy.Symbol("50%_a&b")),
    New21("n", "k", "W"),
    New21(),
    New21("limit", "stop_at", "max_draw"),
    New21(21, 17, "maxPts"),
    Fermat("winsOfFermat", "winsOfPascal", "winsThatItTakes", "chanceInAGame"),
    New21(10_004, 10_000, 10),
    LonelyCards("R", "S"),
    LonelyCards(),
    LonelyCards(10**9, 40),
    Matching(LABELS[:4] * 2 + ["A"] * 9, LABELS[:3] + ["A"] * 8),
    Board(60, [(i, (i + step) % 60) for i in range(60) for step in (0, 1)]),
]


def hostile(n, k, w):
    raise ValueError(" ".join(LABELS))


def own_games():
    ruin = Chain(2, lambda n: {n + 1: p, n - 1: 1 - p} if 0 < n < 4 else None)
    stop_or_roll = Game(
        0,
        lambda n: {"stop": {-n - 1: 1}, "roll": {n + 1: "2/3", -1: "1/3"}} if 0 <= n < 4 else None,
        lambda n: abs(n + 1),
    )
    return [
        Walk({1: p, -1: 1 - p}, "i", low=0, high="N").derivation(),
        ruin.problem(lambda n: n == 4).derivation(),
        ruin,
        stop_or_roll,
        stats.binom(10, p),
        Distribution.uniform(range(3)).table(),
    ]


EXPORTS = {
    **{
        repr(problem)[:60]: lambda p=problem: [p, p.derivation(), *map(p.formula, p.forms)]
        for problem in PROBLEMS
    },
    "recurrence": lambda: [New21("n", "k", "W").recurrence()],
    "long fraction": lambda: [New21(10_004, 10_000, 10).probability()],
    "long polynomials": lambda: [
        sympy.expand((3 - 7 * p) ** 200),
        sympy.expand(LonelyCards().rook_polynomial(x)),
    ],
    "rational function": lambda: [Fermat(0, 1, 6, BetaPrior("alpha", "beta")).probability()],
    "tables": lambda: [
        New21().final_score(),
        LonelyCards().first_match(),
        New21(0, 300, 10).draws(),
    ],
    "symbolic tables": lambda: [
        Fermat(0, 0, 8, p).final_score(),
        Fermat(6, 6, p=BetaPrior("a", "b")).final_score(),
    ],
    "reports": lambda: [
        verify(hostile, New21),
        verify(lambda n: 0.5, New21),
        verify_simulation(3, 9, 0.5),
    ],
    "labels": lambda: [Distribution.uniform(LABELS), Matching(LABELS, LABELS)],
    "middling fractions": lambda: [LonelyCards(n, 4).probability() for n in (13, 16, 20, 26, 99)],
    "many macros": lambda: [Fermat(0, 0, 5, BetaPrior("alpha", "beta")).final_score()],
    "normal": lambda: [Fermat("a", "b", "K", p).normal_approximation()],
    "own games": lambda: [*own_games(), Worksheet({"All": own_games()})],
    "worksheet": lambda: [
        Worksheet({label: [Fermat(8, 7), x] for label in LABELS[:-1]}, title=LABELS[0]),
        Worksheet({repr(problem)[:30]: problem.derivation() for problem in PROBLEMS[:4] * 2}),
    ],
}
