"""How this folder was made, with release 0.2.0 installed and tests/ on the path."""

import json
import pickle
import subprocess
from pathlib import Path

import stored_games as games
import sympy

import exactprob as ep
from exactprob import stats

HERE = Path(__file__).parent
a, b, i, k, K, N, p, z = sympy.symbols("a b i k K N p z")
LAWS = {
    "beta": (2, "7/2"),
    "betabinom": (5, 2, 3),
    "binom": (5, "1/3"),
    "geom": ("1/6",),
    "hypergeom": (20, 7, 5),
    "nbinom": ("5/2", "1/3"),
    "poisson": (3,),
    "poisson_binom": (["1/2", "1/3", "1/4"],),
}


def functions(law):
    names = ["pdf", "logpdf"] if law == "beta" else ["pmf", "logpmf", "ppf", "isf"]
    return [*names, "cdf", "sf", "logcdf", "logsf"]


def problems():
    return [
        ep.New21(),
        ep.New21(5, 3, 4),
        ep.New21(104, 100, 10),
        ep.Fermat(9, 5, p="3/5"),
        ep.Fermat(8, 7, p="3/10", draw="1/2"),
        ep.Fermat(9, 8, p=["1/2", "1/5"]),
        ep.Fermat(9, 5, p=ep.BetaPrior(1, 1)),
        ep.LonelyCards(3, 2),
        ep.LonelyCards(4, 1),
        ep.Matching("BANANA", "BANANA"),
        ep.Board(4, [(0, 0), (0, 1), (1, 1), (2, 3)]),
        ep.Walk({1: "18/37", -1: "19/37"}, 10, low=0, high=20),
        ep.Walk({2: "1/3", -1: "2/3"}, low=-3, high=4),
        ep.Walk({1: "1/3", -1: "2/3"}, high=3),
    ]


def formulas():
    """Return {name: (an expression, numbers for its symbols)}."""
    ruin = ep.Walk({1: p, -1: 1 - p}, i, low=0, high=N)
    leaps = ep.Walk({2: p, -1: 1 - p}, i, low=0, high=N)
    third = {p: sympy.Rational(1, 3)}
    sizes, match = {i: 3, N: 10, **third}, {a: 8, b: 7, K: 10, **third}
    found = {
        "ruin": (ruin.probability(), sizes),
        "ruin's length": (ruin.expected_steps(), sizes),
        "ruin in cases": (ruin.probability().rewrite(sympy.Piecewise), sizes),
        "leaps": (leaps.probability(), sizes),
        "leaps' length": (leaps.expected_steps(), sizes),
        "cliff": (ep.Walk({1: p, -1: 1 - p}, high=N).probability(), {N: 4, **third}),
        "roots": (ep.Walk({2: "1/4", -1: "1/4", -2: "1/2"}, high=3).probability(), {}),
        "landing": (ep.Walk({2: "1/2", 1: "1/4", -2: "1/4"}, high=3).final_position()[4], {}),
        "New 21": (ep.New21(a, k, b).formula(), {a: 6, k: 3, b: 5}),
        "cards": (ep.LonelyCards(N, k).formula(), {N: 3, k: 2}),
        "Laguerre": (ep.LonelyCards(N, k).formula("laguerre"), {N: 3, k: 2}),
        "slope": (ep.Fermat(a, b, K, p).formula("beta").diff(p), match),
        "area": (sympy.integrate(ep.Fermat(0, 0, K, p).formula(), (p, 0, 1)), {K: 3}),
        "prior": (ep.Fermat(a, b, K, ep.BetaPrior(p, 2)).formula("beta"), match),
        "guarded": (ep.Fermat(0, 0, 70, ep.BetaPrior(p, 2)).probability(), third),
        "normal": (ep.Fermat(a, b, K, p).normal_approximation(), match),
        "expansion": (ep.LonelyCards(N, 4).asymptotic(N, 2).removeO(), {N: 13}),
        "long fraction": (ep.Fermat(0, 0, 500, "3/5").probability(), {}),
        "long integer": (ep.Distribution({10**70: 1}).mean(), {}),
        "law's fraction": (stats.binom.cdf(1, 3, "1/3"), {}),
        "law's sum": (stats.poisson.sf(2, 3).doit(), {}),
        "law's product": (stats.poisson.cdf(2, 3).doit(), {}),
        "law's root": (stats.poisson.std(2), {}),
        "law's log": (stats.beta.logpdf("1/4", 2, 3).doit(), {}),
        "law's tail": (stats.poisson.sf(2, 3), {}),
        "law in symbols": (stats.binom.cdf(k, N, p), {k: 1, N: 3, **third}),
        "density's slope": (stats.beta.pdf(p, a, b).diff(p), {a: 2, b: 3, **third}),
    }
    for form in ep.Fermat.forms:
        found[form] = ep.Fermat(a, b, K, p).formula(form), match
    for name, parameters in LAWS.items():
        for function in functions(name):
            is_share = name == "beta" or function in ("ppf", "isf")
            formula = getattr(getattr(stats, name)(*parameters), function)(k)
            found[f"{name}.{function}"] = formula, {k: sympy.Rational(2, 5 if is_share else 1)}
    return found


def shown(report):
    str(report)  # Fills what a report keeps once it is shown.
    return report


if __name__ == "__main__":
    ruin = ep.Chain(2, games.ruin)
    ruin.expected_steps()
    rows = [[1, 0, 0], ["1/4", "1/4", "1/2"], [0, 0, 1]]
    table = ep.Chain.from_matrix(rows, "play", states=["lost", "play", "won"])
    game = ep.Game("ask", games.bets, games.prize)
    game.value()
    die = ep.Distribution.uniform(range(1, 7))
    question = table.problem(games.is_rich)
    items = {
        "1. A match": ["Our own words.", ep.Fermat(8, 7).derivation()],
        "2. The rest": [ep.LonelyCards(3, 2), die, ruin, game, stats.binom(3, p), 1 - p],
    }
    reports = [
        shown(ep.verify(games.split_by_score, ep.Fermat, [(5, 5), (9, 5)], ulps=4)),
        ep.verify(games.geom_cdf, stats.geom.cdf, [(1, 0.5), (1, 1e-10)]),
        ep.verify(games.geom_cdf, stats.geom.logcdf, [(0, 0.5), (2, 0.5)], dtype="float32"),
        ep.verify(games.fair_die, games.exact_die, [6, 5]),
    ]
    stored = {
        "problems": problems(),
        "forms": [[problem.formula(form) for form in problem.forms] for problem in problems()],
        "derivations": [problem.derivation() for problem in problems()],
        "statements": [problem.statement() for problem in problems()],
        "in symbols": [ep.Fermat(a, b, K, p), ep.Walk({1: p, -1: 1 - p}, i, low=0, high=N)],
        "formulas": formulas(),
        "recurrences": [ep.New21(max_draw=3).recurrence(), problems()[-2].recurrence()],
        "own derivation": ep.Derivation((ep.Step(sympy.Eq(a, 2), "Halve $both$ sides."),)),
        "distributions": [
            die,
            ep.LonelyCards(3, 1).first_match(),
            ep.Fermat(9, 8, p=p).final_score(),
            ep.Distribution.deal({"b": 1, "r": 3}, 2),
        ],
        "table": die.table(3),
        "laws": {name: getattr(stats, name)(*given) for name, given in LAWS.items()},
        "law functions": [stats.binom, stats.binom.cdf, stats.binom(3, "1/3").sf],
        "chains": {
            "plain": ruin,
            "elsewhere": ruin.starting_at(ep.Distribution.uniform([1, 2])),
            "given": ruin.given(games.is_rich),
            "matrix": table,
            "played": game.chain(),
        },
        "chain's problem": ruin.problem(games.is_rich),
        "chain's derivation": ruin.problem(games.is_rich).derivation(),
        "matrix's problem": question,
        "games": [
            game,
            ep.Game("ask", games.bets, games.prize, reward=games.fee),
            ep.Game("ask", games.bets, games.prize, minimize=games.is_theirs),
        ],
        "function": ep.to_function(1 - (1 - p) ** 5 * z, p, z),
        "conjectures": [
            ep.guess_formula(lambda n: ep.LonelyCards(n, 1), "n"),
            ep.guess_formula(lambda n: ep.LonelyCards(n, 2), "n"),
        ],
        "worksheets": [ep.Worksheet(items, title="One", solutions=x) for x in (True, False)],
        "reports": reports,
        "simulation": ep.verify_simulation(1639, 100_000, ep.LonelyCards()),
        "samples": [
            ep.verify_samples({1: 10, 2: 9, 3: 11, 4: 10, 5: 12, 6: 8}, die),
            ep.verify_samples({0: 500, 9: 500}, stats.poisson(3)),
        ],
        "errors": [ep.ParameterError("wrong"), ep.TooLargeError("large")],
        "names": {name: getattr(ep, name) for name in ep.__all__},
        "plots": {name: getattr(ep.plot, name) for name in ep.plot.__all__},
    }
    (HERE / "objects.pickle").write_bytes(pickle.dumps(stored, 4))
    facts = {
        "answers": [str(problem.probability()) for problem in problems()],
        "values": {
            name: float(ep.to_function(formula.subs(numbers).doit())())
            for name, (formula, numbers) in formulas().items()
        },
        "wins": [[x.simulate(1000, seed=s) for s in (0, 1, -1)] for x in problems()[:-1]],
        "chain's wins": ep.Chain.from_matrix(rows, 1).problem(bool).simulate(1000, seed=1),
        "reports": [json.loads(report.to_json()) for report in reports],
        "texts": {
            name: list(map(str, stored[name])) for name in ("samples", "conjectures", "reports")
        },
    }
    (HERE / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")
    for name, line in {
        "answer.json": "walk 2:1/3,-1:2/3 --low -3 --high 4 --distribution --format json",
        "vectors.csv": "table binom.cdf -k 0..1 -n 3 -p 0.1,1/3",
        "vectors.json": "table binom.cdf -k 0..1 -n 3 -p 0.1,1/3 --format json",
        "walks.csv": "table walk --steps 1,-1 --low=-2..-1,none --high 2",
    }.items():
        (HERE / name).write_bytes(subprocess.check_output(["exactprob", *line.split()]))
