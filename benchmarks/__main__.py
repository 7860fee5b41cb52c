"""Run the benchmarks named on the command line, or all, and print Markdown tables."""

import platform
import sys
from importlib.metadata import version

from benchmarks import digits, games, solvers, sweeps

SECTIONS = {
    "baselines": solvers.against_baselines,
    "scaling": solvers.scaling,
    "small": solvers.small_cases,
    "peers": solvers.against_peers,
    "digits": digits.thirty_digits,
    "verify": sweeps.checks_per_second,
    "chains": games.chains,
    "boards": games.boards,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"no benchmark {min(unknown)}; choose from {', '.join(SECTIONS)}")
    versions = ", ".join(f"{name} {version(name)}" for name in ("python-flint", "sympy"))
    print(f"Python {platform.python_version()} on {platform.machine()}, {versions}")
    for name in sys.argv[1:] or SECTIONS:
        print(f"\n## {name}\n")
        for number, row in enumerate(SECTIONS[name]()):
            print(f"| {' | '.join(row)} |", flush=True)
            if number == 0:
                print("| --- " * len(row) + "|")
