"""Audit the installed SciPy's laws, and rewrite the table in docs/scipy-audit.md.

With arguments such as ``binom`` or ``poisson.sf``, print those rows and leave the page alone.
Every failure that it counts is confirmed by second_opinion.py first.
If one is not, nothing is written.
"""

import math
import os
import platform
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

import scipy.stats
from second_opinion import mp, value

from exactprob import Check, verify
from exactprob.verification.judge import EXCUSES, QUANTILES, size
from exactprob.verification.laws import LAW_INTERFACES, LawInterface

PAGE = Path(__file__).parents[1] / "docs" / "scipy-audit.md"

_HEADING = "## Results\n"
_SECONDS = 3  # For one case. Some of SciPy's tails add a term for every outcome,
_BYTES = 2 * 10**9  # and some make an array of them all.
_TOLERANCE = 1e-9  # That of verify.
_AGREEMENT = 1e-18  # A Check keeps 20 digits of the truth.
_NOISE = 1e-50
_SMALLEST = mp.mpf(2) ** -1075  # A value under this rounds to 0.


@dataclass(frozen=True)
class Guarded:
    """One of SciPy's functions, with no warnings and bounded memory, for a process of its own."""

    command: str

    def __call__(self, *arguments: Any) -> Any:
        with suppress(ImportError, ValueError):  # Not every system has such a limit.
            import resource

            resource.setrlimit(resource.RLIMIT_AS, (_BYTES, _BYTES))
        warnings.simplefilter("ignore")
        return attrgetter(self.command)(scipy.stats)(*arguments)


def is_confirmed(interface: LawInterface, check: Check) -> bool:
    """Tell whether mpmath finds the same truth, and finds SciPy's result as far from it."""
    computed = math.nan if check.computed is None else check.computed
    if interface.function in QUANTILES:
        is_ours_right = _is_quantile(interface, check.inputs, check.expected, 1e-22)
        if _is_quantile(interface, check.inputs, computed, 1e-22):  # At a tie, the lower is right.
            return is_ours_right and computed > check.expected
        return is_ours_right and not _is_quantile(interface, check.inputs, computed, 1e-17)
    second = value(interface.law, interface.function, check.inputs)
    if not check.expected.is_finite:
        return second == float(check.expected) != computed
    if check.expected == 0 and "log" in interface.function:  # Its logs of Gamma cancel to noise.
        second = mp.chop(second, _NOISE)
    agrees = abs(second - mp.mpf(check.expected.evalf(25))) <= _AGREEMENT * abs(second) + _SMALLEST
    return agrees and not abs(second - computed) <= max(_TOLERANCE * abs(second), _SMALLEST)


def _is_quantile(interface: LawInterface, inputs: tuple[Any, ...], k: Any, slack: float) -> bool:
    """Tell whether the tail passes the level between k - 1 and k, within a relative slack."""
    level, *parameters = inputs
    is_ppf = interface.function == "ppf"
    if level in (0, 1):  # There SciPy's manual gives the ends of its own support.
        low, high = getattr(scipy.stats, interface.law).support(*parameters)
        return float(k) == (high if level == is_ppf else low - 1)
    if not math.isfinite(k) or k != int(k):
        return False
    tail = "cdf" if is_ppf else "sf"
    low, high = sorted(value(interface.law, tail, (x, *parameters)) for x in (int(k) - 1, int(k)))
    margin = slack * min(level, 1 - level)
    return low < high and low - margin <= level <= high + margin


def row(interface: LawInterface, doubts: list[str]) -> list[str]:
    """Audit one function. Cases with no answer are counted apart, as they depend on the machine."""
    solver = Guarded(interface.command)
    # Shrinking would end at the edge of the tolerance, where a fault is least plain.
    cases = verify(solver, interface.load(), interface.cases(), timeout=_SECONDS).checks
    answered = [check for check in cases if check.computed is not None]
    failures = [check for check in answered if check.status != "ok"]
    excused = sum(check.note.endswith(EXCUSES) for check in cases)
    for check in failures:
        if not is_confirmed(interface, check):
            doubts.append(f"mpmath does not confirm this failure of {interface.command}: {check}")
    counts = len(cases), len(failures), excused, len(cases) - len(answered)
    judged = (check.ulps for check in answered if not check.note.endswith(EXCUSES))
    worst = "" if interface.function in QUANTILES else _ulps_text(max(judged))
    plainest = min(failures, key=lambda x: (x.status == "inaccurate", size(x.inputs)), default=None)
    example = _example(plainest) if plainest else ["", "", ""]
    return [f"`{interface.command}`", *map(str, counts), worst, *example]


def _example(check: Check) -> list[str]:
    inputs = ", ".join(map(_argument_text, check.inputs))
    truth = mp.mpf(check.expected.evalf(20) if check.expected.is_finite else float(check.expected))
    digits = 17 if check.expected.is_Integer and abs(truth) > 1e11 else 12
    shown = [
        mp.nstr(mp.mpf(number), digits).removesuffix(".0") for number in (check.computed, truth)
    ]
    return [f"`({inputs})`", *shown]


def _argument_text(argument: Any) -> str:
    if type(argument) is list and len(argument) > 3 and len(set(argument)) == 1:
        return f"[{argument[0]!r}] * {len(argument)}"
    return repr(argument)


def _ulps_text(ulps: float) -> str:
    return f"{ulps:,.0f}" if 100 <= ulps < 1e6 else f"{ulps:.2g}"


def table(interfaces: list[LawInterface], doubts: list[str]) -> Iterator[str]:
    header = ["function", "cases", "failures", "excused", "no answer", "worst error in ulps"]
    header += ["example", "SciPy gives", "right value"]
    yield f"| {' | '.join(header)} |"
    yield f"|{' --- |' * len(header)}"
    for interface in interfaces:
        yield f"| {' | '.join(row(interface, doubts))} |"


def main(wanted: list[str]) -> None:
    chosen = [x for x in LAW_INTERFACES.values() if not wanted or {x.law, x.command} & set(wanted)]
    if not chosen:
        sys.exit("name a law or one of its functions, such as binom or poisson.sf")
    system = f"{platform.system()} {platform.machine()}"
    lines = [f"SciPy {scipy.__version__} on {system}, by `make audit`.", ""]
    doubts: list[str] = []
    for line in table(chosen, doubts):
        print(line, flush=True)
        lines.append(line)
    if doubts:
        sys.exit("\n".join(doubts))
    if not wanted:
        introduction = PAGE.read_text(encoding="utf-8").partition(_HEADING)[0]
        draft = PAGE.with_suffix(".draft")
        draft.write_text("\n".join([introduction + _HEADING, *lines, ""]), encoding="utf-8")
        os.replace(draft, PAGE)


if __name__ == "__main__":
    main(sys.argv[1:])
