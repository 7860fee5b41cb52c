"""Audit the installed SciPy's laws, and rewrite the table in docs/scipy-audit.md.

With arguments such as ``binom`` or ``poisson.sf``, print those rows and leave the page alone.
Every failure is confirmed by second_opinion.py first. If one is not, nothing is written.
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

from exactprob import Check, Report, verify
from exactprob.verification.laws.interfaces import LAW_INTERFACES, QUANTILES, LawInterface

PAGE = Path(__file__).parents[1] / "docs" / "scipy-audit.md"

_HEADING = "## Results\n"
_SECONDS = 5  # For one case. Some of SciPy's tails add a term for every outcome,
_BYTES = 2 * 10**9  # and some make an array of them all.
_TOLERANCE = 1e-9  # That of verify.
_AGREEMENT = 1e-18  # A Check keeps 20 digits of the truth.
_SMALLEST = mp.mpf(2) ** -1075  # A value under this rounds to 0.


@dataclass(frozen=True)
class Guarded:
    """One of SciPy's functions, with no warnings and bounded memory, for a process of its own."""

    function: Any

    def __call__(self, *arguments: Any) -> Any:
        with suppress(ImportError, ValueError):  # Not every system has such a limit.
            import resource

            resource.setrlimit(resource.RLIMIT_AS, (_BYTES, _BYTES))
        warnings.simplefilter("ignore")
        return self.function(*arguments)


def is_confirmed(interface: LawInterface, check: Check) -> bool:
    """Tell whether mpmath finds the same truth, and finds SciPy's result as far from it."""
    computed = math.nan if check.computed is None else check.computed
    if interface.function in QUANTILES:
        is_ours_right = _is_quantile(interface, check.inputs, check.expected, 1e-22)
        return is_ours_right and not _is_quantile(interface, check.inputs, computed, 1e-17)
    second = value(interface.law, interface.function, check.inputs)
    if not check.expected.is_finite:
        return second == float(check.expected) != computed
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


def audit(interface: LawInterface) -> Report:
    solver = Guarded(attrgetter(interface.command)(scipy.stats))
    report = verify(solver, interface.load(), timeout=_SECONDS)
    if not report.complete:
        raise KeyboardInterrupt
    for check in report.failures:
        if not is_confirmed(interface, check):
            sys.exit(f"mpmath does not confirm this failure of {interface.command}: {check}")
    return report


def row(interface: LawInterface, report: Report) -> list[str]:
    """Tell wrong answers from cases with no answer, which depend on the machine too."""
    wrong = [check for check in report.failures if check.computed is not None]
    errors = [check.ulps for check in report.checks if check.computed is not None]
    cells = [f"`{interface.command}`", f"{len(report.checks):,}", f"{len(wrong):,}"]
    cells += [f"{len(report.failures) - len(wrong):,}", _ulps_text(max(errors))]
    if not wrong:
        return [*cells, "", "", ""]
    first = wrong[0]
    inputs = ", ".join(map(_argument_text, first.inputs))
    expected = first.expected
    truth = str(expected) if expected.is_Integer else mp.nstr(mp.mpf(expected.evalf(20)), 12)
    digits = 17 if interface.function in QUANTILES else 12
    return [*cells, f"`({inputs})`", f"{first.computed:.{digits}g}", truth]


def _argument_text(argument: Any) -> str:
    if type(argument) is tuple and len(argument) > 3 and len(set(argument)) == 1:
        return f"[{argument[0]!r}] * {len(argument)}"
    return repr(list(argument) if type(argument) is tuple else argument)


def _ulps_text(ulps: float) -> str:
    return f"{ulps:,.0f}" if 100 <= ulps < 1e6 else f"{ulps:.2g}"


def table(interfaces: list[LawInterface]) -> Iterator[str]:
    header = ["function", "cases", "failures", "no answer", "worst error in ulps"]
    header += ["smallest failing input", "SciPy gives", "right value"]
    yield f"| {' | '.join(header)} |"
    yield f"|{' --- |' * len(header)}"
    for interface in interfaces:
        yield f"| {' | '.join(row(interface, audit(interface)))} |"


def main(wanted: list[str]) -> None:
    chosen = [x for x in LAW_INTERFACES if not wanted or {x.law, x.command} & set(wanted)]
    if not chosen:
        sys.exit("name a law or one of its functions, such as binom or poisson.sf")
    system = f"{platform.system()} {platform.machine()}"
    lines = [f"SciPy {scipy.__version__} on {system}, by `make audit`.", ""]
    for line in table(chosen):
        print(line, flush=True)
        lines.append(line)
    if not wanted:
        introduction = PAGE.read_text(encoding="utf-8").partition(_HEADING)[0]
        draft = PAGE.with_suffix(".draft")
        draft.write_text("\n".join([introduction + _HEADING, *lines, ""]), encoding="utf-8")
        os.replace(draft, PAGE)


if __name__ == "__main__":
    main(sys.argv[1:])
