"""What reaches a solver, what it may return, and the line that calls it again."""

import math
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from functools import partial
from itertools import product

import numpy
import pandas
import pytest
import solvers
import sympy

from exactprob import Distribution, Fermat, Matching, New21, Worksheet, latex, stats, verify


def received(value):
    """Return what the solver and a function as reference get for this argument."""
    seen = []
    verify(lambda x: seen.append(x), lambda x: seen.append(x) or 1, [(value,)])
    return seen[-1], seen[0]


@pytest.mark.parametrize(
    "label",
    [
        *("0011", "1100", "1", "0", "2-1", "0-0", "1/2-1/2", "1e5", "1.10", "2/1", "3+4", "1,000"),
        *("01/02", "1/2/2020", "9**9", "A1", ["2-1", "1/2"], ("0", "1"), [("10", "3/5")]),
    ],
    ids=str,
)
def test_a_label_reaches_both_sides_as_it_is(label):
    assert received(label) == (label, label)


@pytest.mark.parametrize(
    ("text", "chance"),
    [("3/5", 0.6), ("0.05", 0.05), ("60%", 0.6), ("1e-05", 1e-5), ("1 - 1/4", 0.75), ("100%", 1)],
)
def test_a_chance_may_be_text(text, chance):
    assert received(text) == (chance, Fraction(chance))
    assert received([text, "1"]) == ([chance, 1], [Fraction(chance), 1])


def test_an_annotation_tells_a_label_from_a_number():
    def solver(date: str, mean: float, halves: list[str]):
        return 0

    report = verify(solver, lambda *_: 0, [("3/5", "5/2", ["1/2"])])
    assert report.checks[0].inputs == ("3/5", 2.5, ["1/2"])


def test_a_class_says_which_arguments_are_labels():
    for deck in (["2-1", "1-0", "0-0"], ["1/2", "0.5", "50%"], [Fraction(1, 3), 1 / 3, "x"]):
        check = verify(lambda deck, calls: 1 / 3, Matching, [(deck, deck[:1])]).checks[0]
        assert (check.inputs[0], check.expected, check.status) == (deck, Fraction(2, 3), "wrong")
    assert verify(solvers.window, New21, [("21", "17", "10")]).checks[0].inputs == (21, 17, 10)


def dice(count):
    return Distribution.uniform(range(1, 7)).sum_of(count)


def convolved(count):
    chances = numpy.ones(1)
    for _ in range(count):
        chances = numpy.convolve(chances, [0, *[1 / 6] * 6])
    return chances


@pytest.mark.parametrize("form", [numpy.array, list, pandas.Series, lambda x: dict(enumerate(x))])
def test_a_whole_pmf_may_be_an_array_or_a_mapping(form):
    report = verify(lambda count: form(convolved(count)), dice, range(8))
    assert report.passed
    assert 0 < report.max_ulps < 20


@pytest.mark.parametrize(
    ("solver", "status", "note"),
    [
        (lambda n: convolved(n)[:-1], "wrong", "outcome 12 is missing"),
        (lambda n: [*convolved(n), 1e-30], "inaccurate", "outcome 13 cannot happen"),
        (lambda n: dict(enumerate(convolved(n))) | {7: 0.17}, "wrong", "outcome 7"),
        (lambda n: dict(enumerate(convolved(n))) | {5: math.nan}, "nan", "outcome 5"),
        (lambda n: {}, "wrong", "outcome 2 is missing; 11 outcomes fail"),
        (lambda n: 1 / 0, "raised", "ZeroDivisionError: division by zero"),
    ],
)
def test_the_outcome_that_fails_is_named(solver, status, note):
    report = verify(solver, dice, [2])
    assert (report.worst.status, report.worst.note) == (status, note)
    assert note in str(report)


def test_one_number_is_no_pmf_and_a_pmf_is_no_number():
    assert "no mapping or array" in verify(lambda n: 1.0, dice, [0]).failures[0].note
    assert verify(lambda: [0.5], lambda: "1/2", [()]).failures[0].status == "nan"


def test_outcomes_may_be_labels_pairs_or_fractions_and_chances_logs():
    truth = Distribution({"2-1": "1/2", (1, 2): "1/4", Fraction(1, 3): "1/4"})
    found = {"2-1": 0.5, (numpy.int64(1), 2): 0.25, 1 / 3: 0.25, "never": 0.0}
    assert verify(lambda: found, lambda: truth, [()], ulps=0)
    logs = {outcome: math.log(x) if x else -math.inf for outcome, x in found.items()}
    assert verify(lambda: logs, lambda: truth, [()], log=True)
    assert not verify(lambda: {}, lambda: Distribution({0: 1}), [()], log=True)


def test_a_failing_outcome_is_named_before_one_that_is_more_ulps_off():
    report = verify(lambda: [0.6, 0.5, 1e-30], lambda: Distribution.uniform([0, 1]), [()], abs=1e-9)
    assert report.worst.note == "outcome 0"


@pytest.mark.parametrize(
    "options",
    [{}, {"timeout": 60}, {"executor": ThreadPoolExecutor(1)}],
    ids=["here", "timeout", "executor"],
)
def test_arrays_give_the_same_report(options):
    def solver(a, b):
        if numpy.any((a == 3) & (b == 4)):
            raise ValueError("no")
        return (10 - b) / (20 - a - b)

    cases = list(product(range(6), repeat=2))
    together = verify(solver, Fermat, cases, vectorized=True, **options)
    assert together.to_json() == verify(solver, Fermat, cases).to_json()
    assert [c.inputs for c in together.checks if c.status == "raised"] == [(3, 4)]


def test_many_cases_share_a_call_and_keep_their_types():
    calls = []

    def solver(n, chances):
        calls.append((n.dtype.kind, chances.shape))
        return n % 2 + chances.sum(axis=1)

    cases = [(n, (0.5, 0.25)) for n in range(2**60, 2**60 + 500)]
    cases[7:7] = [(0.5, (0.5, 0.25)), (2**70 + 1, (0.5, 0.25)), (1, (0.5,))]
    assert verify(solver, lambda n, chances: n % 2 + sum(chances), cases, vectorized=True, ulps=0)
    assert calls == [("i", (500, 2)), ("f", (1, 2)), ("O", (1, 2)), ("i", (1, 1))]


@pytest.mark.parametrize(
    ("solver", "note"),
    [
        (lambda a, b: a * 0 + 0.5 if a == b else a, "only on an array of several cases"),
        (lambda a, b: 0.5, "a result for each case"),
        (lambda a, b: numpy.array([0.5]), "1 results for 2 cases"),
    ],
)
def test_a_solver_that_cannot_take_arrays_fails(solver, note):
    report = verify(solver, Fermat, [(1, 1), (2, 2)], vectorized=True)
    assert [note in check.note for check in report.failures] == [True, True]


def test_arrays_may_hold_a_pmf_for_each_case():
    def solver(p):
        return numpy.stack([1 - p, p], axis=1)

    assert verify(solver, lambda p: Distribution({0: 1 - p, 1: p}), [0.25, 0.75], vectorized=True)


def reproduced(code):
    """Run code that ends in a call of verify; return its report's line, and run that too."""
    namespace = {"__name__": "__main__"}

    def run(source):
        before, _, last = source.rpartition("; ")
        exec(before, namespace)
        return eval(last, namespace)

    report = run(code)
    line = next(x for x in str(report).splitlines() if x.startswith("reproduce")).split(None, 1)[1]
    if "fill in" not in line:
        assert repr(run(line).checks) == repr(report.failures[:1])
    return line


@pytest.mark.parametrize(
    ("code", "line"),
    [
        (
            "import exactprob as ep, solvers; "
            "ep.verify(solvers.faulty_window, ep.New21, [(3, 1, 1)])",
            "import exactprob, solvers; "
            "exactprob.verify(solvers.faulty_window, exactprob.New21, [(3, 1, 1)])",
        ),
        (
            "from exactprob import Fermat, verify\ndef f(a, b): return a / 9\npass; "
            "verify(f, Fermat, [(1, 2)], ulps=3, dtype='float32', vectorized=True)",
            "import exactprob; exactprob.verify(f, exactprob.Fermat, [(1, 2)], ulps=3.0, "
            "dtype='float32', vectorized=True)",
        ),
        (
            "from exactprob import Fermat, verify; from solvers import Solution; "
            "verify(Solution().new21Game, Fermat, [(1, 2, 3)], log=True)",
            "import exactprob, solvers; "
            "exactprob.verify(solvers.Solution().new21Game, exactprob.Fermat, [(1, 2, 3)], "
            "log=True)",
        ),
        (
            "import exactprob; from scipy import stats; "
            "exactprob.verify(stats.binom.cdf, exactprob.New21, [(2, 3, 9)])",
            "import exactprob, scipy.stats; "
            "exactprob.verify(scipy.stats.binom.cdf, exactprob.New21, [(2, 3, 9)])",
        ),
        (
            "from exactprob import New21, verify; from scipy.special import bdtr as f; "
            "verify(f, New21, [(3, 3, 1)], abs=0, log=True)",
            "import exactprob, scipy.special; "
            "exactprob.verify(scipy.special.bdtr, exactprob.New21, [(3, 3, 1)], abs=0.0, log=True)",
        ),
        (
            "from exactprob import verify; verify(lambda x: 0, lambda x: 1, [(object(),)])",
            "import exactprob; "
            "exactprob.verify(solver, reference, [case])  # fill in solver and reference and case",
        ),
    ],
)
def test_the_reproduce_line_runs_or_says_what_to_fill_in(code, line):
    assert reproduced(code) == line


def test_a_solver_with_settings_is_not_made_anew_without_them():
    class Scaled:
        def __init__(self, scale):
            self.scale = scale

        def solve(self, n):
            return self.scale

    assert "# fill in solver" in str(verify(Scaled(2).solve, New21, [1]))
    assert "# fill in solver" in str(verify(partial(solvers.window, 30), New21, [(1, 2)]))


def scaled(n: int, x: float):
    return n * x / 10**10


@pytest.mark.parametrize(
    ("reference", "case", "inputs"),
    [
        (lambda n, k, w: New21(n, k, w), ("21", "17", "10"), ("21", "17", "10")),
        (scaled, ("10**9", "2.5"), (10**9, 2.5)),
        (lambda bits: Fraction(bits.count("1"), 4), ("1100",), ("1100",)),
        (lambda deck: Matching(deck, deck), (["1", "2"],), (["1", "2"],)),
        (lambda a, b: 1, ("0011", "1100"), ("0011", "1100")),
    ],
)
def test_digits_are_a_label_unless_they_are_annotated(reference, case, inputs):
    assert verify(lambda *_: 0, reference, [case]).checks[0].inputs == inputs


def test_a_reports_numbers_are_typeset_and_its_line_to_run_is_not():
    report = verify(lambda x: 2e-30, lambda x: x, [(1e-30,)])
    for shown in (latex(report), Worksheet({"A report": report})._repr_latex_()):
        assert r"2 \times 10^{-30}" in shown
        assert r"1 \times 10^{-9}" in shown
        assert r"[(1e}{-}\text{30,)]" in shown


@pytest.mark.parametrize(("answer", "status"), [(0, "ok"), (1, "wrong"), (2, "wrong")])
def test_a_level_on_the_first_step_reaches_it(answer, status):
    assert verify(lambda *_: answer, stats.binom.ppf, [(0.125, 3, 0.5)]).worst.status == status


def test_an_outcome_that_is_listed_twice_fails():
    twice = pandas.Series([0.9, 0.5, 0.5], index=[0, 0, 1])
    worst = verify(lambda: twice, lambda: Distribution.uniform([0, 1]), [()]).worst
    assert (worst.status, worst.note) == ("wrong", "outcome 0 is listed more than once")


def test_a_fault_that_needs_an_array_is_reproduced_with_all_the_cases():
    def first_only(k, p):
        return numpy.where(k < 1, 0, -numpy.expm1(k * numpy.log1p(-p[0])))

    report = verify(first_only, stats.geom.cdf, [(1, 0.5), (1, 0.25)], vectorized=True)
    assert "stats.geom.cdf, cases, vectorized=True)  # fill in first_only and cases" in str(report)
    assert "passes alone" in str(report)


def test_a_masked_chance_is_left_out_and_a_masked_result_is_none():
    def solver(mask):
        return numpy.ma.array([0.5, 0.5, 9.0], mask=mask)

    def coin(_):
        return Distribution.uniform([0, 1])

    report = verify(solver, coin, [([0, 0, 1],), ([0, 1, 1],)])
    assert [check.note for check in report.failures] == ["outcome 1 is missing"]
    for vectorized in (False, True):
        report = verify(
            lambda k, p: numpy.ma.array(p, mask=k),
            stats.geom.cdf,
            [(1, 0.5)],
            vectorized=vectorized,
        )
        assert (report.worst.status, "masked" in report.worst.note) == ("nan", True)


@pytest.mark.parametrize("log", [False, True])
def test_the_chances_of_keys_that_are_one_outcome_are_added(log):
    def verdict(*chances):
        keys = [(Fraction(1, 3),), (sympy.Rational(1, 3),), (1,), math.nan]
        given = dict(zip(keys, map(math.log if log else float, chances), strict=False))
        return verify(lambda _: given, lambda _: Distribution.uniform(keys[:3:2]), [0], log=log)

    assert verdict(0.125, 0.375, 0.5)
    assert not verdict(0.5, 0.5, 0.5)
    assert verdict(math.nan, 0.5, 0.5).worst.status == "nan"
    assert verdict(0.25, 0.25, 0.5, 0.1).worst.note == "outcome nan cannot happen"
