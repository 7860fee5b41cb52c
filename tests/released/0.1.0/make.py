"""How this folder was made, with release 0.1.0 installed and tests/ on the path."""

import json
import pickle
import subprocess
from pathlib import Path

import stored_games
import sympy

import exactprob as ep

HERE = Path(__file__).parent
a, b, K, p = sympy.symbols("a b K p")
problems = [
    ep.New21(),
    ep.Fermat(9, 5, p="3/5"),
    ep.Fermat(8, 7, p="3/10", draw="1/2"),
    ep.Fermat(9, 8, p=["1/2", "1/5"]),
    ep.Fermat(9, 5, p=ep.BetaPrior(1, 1)),
    ep.LonelyCards(3, 2),
    ep.Matching("BANANA", "BANANA"),
    ep.Board(4, [(0, 0), (0, 1), (1, 1), (2, 3)]),
]
asked = ep.Chain(2, stored_games.ruin)
asked.expected_steps()
report = ep.verify(stored_games.split_by_score, ep.Fermat, [(5, 5), (9, 5)], ulps=4)
str(report)  # Fills what a report keeps once it is shown.
stored = {
    "problems": problems,
    "formulas": [[problem.formula(form) for form in problem.forms] for problem in problems],
    "derivations": [problem.derivation() for problem in problems],
    "in symbols": ep.Fermat(a, b, K, p),
    "slope": ep.Fermat(a, b, K, p).formula("beta").diff(p),
    "recurrence": ep.New21(max_draw=3).recurrence(),
    "distributions": [
        ep.LonelyCards(3, 1).first_match(),
        ep.Fermat(9, 8, p=p).final_score(),
        ep.Distribution.uniform("aab"),
    ],
    "long fraction": ep.Fermat(0, 0, 500, "3/5").probability(),
    "chains": [ep.Chain(2, stored_games.ruin), asked],
    "report": report,
    "simulation": ep.verify_simulation(1639, 100_000, ep.LonelyCards()),
    "errors": [ep.ParameterError("wrong"), ep.TooLargeError("large")],
    "names": {name: getattr(ep, name) for name in ep.__all__},
    "plots": {name: getattr(ep.plot, name) for name in ep.plot.__all__},
}
(HERE / "objects.pickle").write_bytes(pickle.dumps(stored, 4))
(HERE / "report.json").write_text(report.to_json() + "\n")
wins = {repr(x): [x.simulate(1000, seed=seed) for seed in (0, 1, -1)] for x in problems}
(HERE / "wins.json").write_text(json.dumps(wins, indent=1) + "\n")
for name, line in {
    "answer.json": "fermat 9 8 -p 3/5 --formula --derivation --distribution --format json",
    "vectors.csv": "table fermat --a 8..9 --b 9 -p 0.6,1/3",
    "vectors.json": "table fermat --a 8..9 --b 9 -p 0.6,1/3 --format json",
}.items():
    (HERE / name).write_bytes(subprocess.check_output(["exactprob", *line.split()]))
