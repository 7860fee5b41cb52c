import json
import math
import pickle
import re
import sys
from decimal import Decimal
from fractions import Fraction
from itertools import count

import brute_force
import mpmath
import numpy
import pytest
import scipy.special
import scipy.stats
import solvers
import sympy
from hypothesis import given
from hypothesis import strategies as st

from exactprob import Chain, Check, Fermat, Game, New21, ParameterError, verify
from exactprob.problems.catalog import INTERFACES
from exactprob.verification.judge import exact
from exactprob.verification.shrink import shrink


def check(computed, truth, **options):
    return verify(lambda: computed, lambda: truth, [()], **options).checks[0]


def binomial_cdf(k, n, p):
    return Fermat(k, n - k - 1, n, 1 - p)


def test_a_faulty_window_is_caught_at_a_smallest_input():
    report = verify(solvers.faulty_window, New21)
    assert not report
    assert (report.failures[0].inputs, report.failures[0].status) == ((3, 1, 1), "wrong")
    assert {c.inputs: round(c.computed, 4) for c in report.failures}[100, 17, 10] == -0.1397
    with pytest.raises(AssertionError) as failure:
        report.assert_passed()
    for part in (
        "FAILED",
        "limit=3, stop_at=1, max_draw=1",
        "outside [0, 1]",
        "exactprob.verify(solvers.faulty_window, exactprob.New21, [(3, 1, 1)])",
    ):
        assert part in str(failure.value)


def test_overflow_and_underflow_are_caught_and_shrunk():
    report = verify(solvers.naive_points, Fermat)
    statuses = {failure.inputs: failure.status for failure in report.failures}
    assert (report.failures[0].inputs, report.failures[0].status) == ((0, 0, 516), "raised")
    assert "OverflowError" in report.failures[0].note
    assert statuses[0, 724, 900] == "underflow"


def test_a_log_that_underflows_or_loses_its_digits_near_one_is_caught():
    failures = verify(solvers.naive_log_points, Fermat, log=True).failures
    statuses = {failure.inputs: failure.status for failure in failures}
    assert statuses[0, 1099, 1100] == statuses[53, 0, 54] == "underflow"


def test_the_mended_solvers_pass():
    verify(solvers.window, New21).assert_passed()
    verify(solvers.log_points, Fermat, log=True).assert_passed()
    verify(solvers.points, Fermat, ulps=0).assert_passed()


@pytest.mark.parametrize("interface", INTERFACES, ids=lambda interface: interface.command)
def test_every_problem_supplies_cases_that_tell_right_from_wrong(interface):
    problem = interface.load()
    report = verify(lambda *case: 0.5, problem)
    assert len({check.expected for check in report.failures}) > 20
    assert all(
        (check.status == "ok") == (abs(check.expected - 0.5) < 1e-10) for check in report.checks
    )
    uncertain = [check for check in report.failures if 0 < check.expected < 1]
    if interface.command != "walk":  # Its paths have no end, and test_walk.py checks it.
        for check in uncertain[:3]:
            smallest = interface.make(problem, exact(check.inputs))
            endings, is_win = brute_force.endings(smallest), smallest._is_win
            assert check.expected == sum(chance for end, chance in endings.items() if is_win(end))


def test_cases_have_as_many_parameters_as_the_solver_takes():
    for solver, length in [
        (lambda n: 0, 1),
        (lambda n, k, memo=None: 0, 2),
        (lambda n, k, w=10: 0, 3),
    ]:
        assert {len(c.inputs) for c in verify(solver, New21).checks} == {length}


def test_scipy_is_measured_as_mpmath_measures_it():
    cases = [(3, 10, 0.3), (40, 100, 0.5), (700, 2000, 0.375)]
    for solver in (
        scipy.special.bdtr,
        scipy.stats.binom.cdf,
        lambda k, n, p: scipy.special.betainc(n - k, k + 1, 1 - p),
    ):
        for result in verify(solver, binomial_cdf, cases).checks:
            k, n, p = result.inputs
            with mpmath.workdps(60):
                p = mpmath.mpf(p)
                truth = mpmath.fsum(
                    math.comb(n, j) * p**j * (1 - p) ** (n - j) for j in range(k + 1)
                )
                ulps = float(abs(result.computed - truth) / math.ulp(float(truth)))
            assert result.ulps == pytest.approx(ulps, abs=1e-6)


def test_a_huge_case_is_measured_against_an_enclosure():
    case = [(3 * 10**7, 10**8, 0.3)]
    assert verify(lambda *_: 0.570363, binomial_cdf, case).worst.status == "wrong"
    assert verify(lambda *_: 0.50004933192745, binomial_cdf, case).passed
    assert verify(
        scipy.stats.binom.sf, lambda k, n, p: Fermat(n - k - 1, k, n, p), case, rel=1e-6
    ).passed


@given(
    st.fractions(Fraction(1, 1000), 1),
    st.integers(0, 1100),
    st.sampled_from(["float64", "float32", "float16"]),
)
def test_ulps_are_spacings_of_the_format(value, shift, dtype):
    truth = value / 2 ** (shift % (1 - numpy.finfo(dtype).minexp + 40))
    nearest = numpy.dtype(dtype).type(float(truth))
    assert check(nearest, truth, dtype=dtype, ulps=0).status == "ok"
    held = Fraction(float(nearest))
    above = numpy.nextafter(nearest, nearest + 1)
    assert check(above, held, dtype=dtype, ulps=1).ulps == 1
    assert check(above, held, dtype=dtype, ulps=0.99).status != "ok"


def test_the_spacing_just_under_one_is_the_smaller():
    almost_one = Fermat(0, 0, 10**7, "0.6")
    assert check(1 - 2**-53, almost_one).ulps == pytest.approx(1)
    assert check(1.0, almost_one, ulps=0).status == "ok"
    assert check(0.0, almost_one, log=True).status == "ok"
    assert check(-1e-300, almost_one, log=True).status != "ok"


@pytest.mark.parametrize(
    ("computed", "truth", "options", "status"),
    [
        (0.5 + 1e-10, "1/2", {}, "ok"),
        (0.5 + 1e-8, "1/2", {}, "inaccurate"),
        (0.5 + 1e-10, "1/2", {"ulps": 4}, "inaccurate"),
        (0.51, "1/2", {}, "wrong"),
        (0.51, "1/2", {"abs": 0.02, "ulps": 1}, "ok"),
        (0.50001, "1/2", {"dtype": numpy.float32}, "ok"),
        (1 - (1 - 1e-14), "1e-14", {}, "inaccurate"),
        (2e-50, "1e-50", {}, "wrong"),
        (0.0, "1e-118", {}, "underflow"),
        (0.0, "1e-400", {}, "ok"),
        (0.0, "1/3", {}, "wrong"),
        (1e-17, 0, {}, "inaccurate"),
        (math.inf, 1, {}, "wrong"),
        (math.nan, 1, {"abs": 1e9}, "nan"),
        (None, 0, {}, "nan"),
        ("0.5", "1/2", {}, "nan"),
        (True, 1, {}, "nan"),
        *(
            (x, "1/2", {"ulps": 0}, "ok")
            for x in (Decimal("0.5"), mpmath.mpf(0.5), sympy.S.Half, numpy.array([0.5]))
        ),
        (math.sqrt(0.5), 1 / sympy.sqrt(2), {"ulps": 0}, "ok"),
        (0.5 + 2**-31, "1/2", {"rel": Fraction(1, 2**30)}, "ok"),
        (0.25 + 2**-31, "1/4", {"rel": Fraction(1, 2**30)}, "inaccurate"),
        (0.25 + 2**-30, "1/4", {"abs": Fraction(1, 2**30)}, "ok"),
        (0.25 + 2**-29, "1/4", {"abs": Fraction(1, 2**30)}, "inaccurate"),
        (1.0, 1 + Fraction(1, 2**53), {"ulps": 0}, "ok"),
        (1.0, 1 + Fraction(9, 2**56), {"ulps": 0}, "inaccurate"),
        (0.50002, "1/2", {}, "wrong"),
        (3e-320, "1e-320", {}, "underflow"),
        (1e-16 / 3, "1e-17", {}, "wrong"),
        (2**-40, "1e-13", {}, "wrong"),
        (math.inf, 10**400, {}, "ok"),
        (-math.inf, 10**400, {}, "wrong"),
        (math.inf, sympy.oo, {}, "ok"),
        (math.inf, math.inf, {"log": True}, "ok"),
        (-math.inf, -sympy.oo, {}, "ok"),
        (math.inf, -sympy.oo, {}, "wrong"),
        (1e308, sympy.oo, {"rel": 1e9}, "wrong"),
        (math.nan, sympy.oo, {}, "nan"),
        (-math.inf, "1/2", {"log": True}, "wrong"),
        (0.0, 1, {"log": True}, "ok"),
        (-math.inf, 0, {"log": True}, "ok"),
        (-800.0, 0, {"log": True}, "wrong"),
        (-math.inf, Fraction(1, 2**2000), {"log": True}, "underflow"),
        (-2000 * math.log(2), Fraction(1, 2**2000), {"log": True}, "ok"),
        (-1e-100, 1 - Fraction(1, 10**100), {"log": True}, "ok"),
        (0.0, 1 - Fraction(1, 10**100), {"log": True}, "underflow"),
    ],
)
def test_statuses(computed, truth, options, status):
    assert check(computed, truth, **options).status == status


def test_the_solver_gets_plain_numbers_and_the_reference_exact_ones():
    seen = []
    case = (numpy.int32(3), 0.1, sympy.Rational(1, 4), numpy.float32(0.5))
    verify(lambda *x: seen.append(x), lambda *x: seen.append(x) or 1, [case])
    assert seen[0] == (3, Fraction(0.1), Fraction(1, 4), Fraction(1, 2))
    assert [list(map(type, x)) for x in seen] == [
        [int, Fraction, Fraction, Fraction],
        [int, float, float, float],
    ]


def test_no_cases_and_exits_never_pass():
    assert not verify(solvers.window, New21, [])
    assert verify(lambda n: sys.exit(0), New21, [(1,)]).worst.status == "raised"


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((New21, [(1, 1, 0)]), {}, "the reference, not the solver.*max_draw"),
        ((lambda *_: 1 / 0, [(1, 1, 1)]), {}, "the reference, not the solver.*ZeroDivision"),
        ((lambda *_: 0.5, [(1, 1, 1)]), {}, "not exact"),
        ((lambda *_: -1, [(1, 1, 1)]), {"log": True}, "not its log"),
        ((New21, [(1, 1)]), {}, "does not fit"),
        ((New21, [(1, 1, math.nan)]), {}, "finite"),
        ((New21(),), {}, "the class New21"),
        ((lambda *_: 1,), {}, "cases are needed"),
        ((New21,), {"ulps": -1}, "ulps"),
        ((New21,), {"rel": math.nan}, "rel"),
        ((New21,), {"dtype": "int8"}, "'float32'"),
        ((New21,), {"timeout": 0}, "timeout"),
        ((lambda *_: -sympy.oo, [(1, 1, 1)]), {"log": True}, "not its log"),
        ((lambda *_: sympy.Float(2) / 3, [(1, 1, 1)]), {}, "not exact"),
        ((lambda *_: sympy.Symbol("x"), [(1, 1, 1)]), {}, "not a number"),
        ((New21, [{"n": 1}]), {}, "a case is a tuple"),
        ((New21,), {"vectorized": "yes"}, "vectorized"),
        ((New21,), {"executor": 4}, "executor"),
    ],
)
def test_other_faults_are_not_blamed_on_the_solver(arguments, options, message):
    with pytest.raises(ParameterError, match=message):
        verify(solvers.window, *arguments, **options)


@pytest.mark.filterwarnings("error")
def test_ctrl_c_is_raised_with_the_checks_so_far():
    def impatient(n):
        if n == 30:
            raise KeyboardInterrupt
        return solvers.window(n, 17, 10)

    with pytest.raises(KeyboardInterrupt) as interrupt:
        verify(impatient, New21, count())
    assert interrupt.traceback[-1].name == "impatient"
    report = interrupt.value.report
    with pytest.raises(AssertionError, match="Ctrl-C cut the run short"):
        report.assert_passed()
    assert (len(report.checks), report.complete, report.passed) == (30, False, False)
    assert str(report).startswith("INCOMPLETE")


def test_a_long_sweep_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr("exactprob.progress._QUIET_SECONDS", 0)
    verify(lambda n: 0.0, New21, range(5))
    assert "verifying" in capsys.readouterr().err


def test_json_is_strict_and_versioned():
    results = iter([0.6, math.nan, math.inf])
    report = verify(lambda n, k: next(results), New21, [(6, 1), (7, 1), (8, 1)])
    data = json.loads(report.to_json(), parse_constant=pytest.fail)
    assert (data["format"], data["passed"], data["counts"]) == (
        1,
        False,
        {"ok": 1, "wrong": 1, "nan": 1},
    )
    assert (
        data["checks"][1]
        == data["smallest_failure"]
        == {
            "inputs": [7, 1],
            "computed": "nan",
            "expected": "0.7",
            "exact": "7/10",
            "ulps": "inf",
            "status": "nan",
            "note": "",
        }
    )
    assert pickle.loads(pickle.dumps(report)).to_json() == report.to_json()


def test_a_solvers_message_stays_text_in_html():
    def solver(n):
        raise ValueError("<script>$x$")

    html = verify(solver, New21, [1])._repr_html_()
    assert "&lt;script&gt;" in html
    assert "$x$" not in html


def test_the_default_cases_expose_a_narrowed_chance():
    def narrow(a, b, target, p):
        return float(Fermat(a, b, target, Fraction(float(numpy.float32(p)))))

    assert verify(narrow, Fermat).failures[0].status == "inaccurate"
    assert verify(narrow, Fermat, dtype="float32", ulps=0).passed


def test_sizes_reach_the_solver_as_ints_and_formulas_as_floats():
    assert verify(solvers.window, New21, numpy.array([[21.0, 17, 10]])).passed
    assert verify(lambda a, b, target, p: p, Fermat, [(9, 9, 10, "1/sqrt(2)")], ulps=0).passed


def test_parameters_that_were_not_varied_are_named():
    assert "default alone: p=1/2" in str(verify(solvers.points, Fermat))


def test_a_value_too_near_the_bound_for_one_enclosure_is_judged_rightly():
    edge = sympy.S.Half + sympy.Rational(1, 2**30)
    nudge = sympy.sqrt(2) / 10**60
    assert check(0.5, edge - nudge, abs=Fraction(1, 2**30)).status == "ok"
    assert check(0.5, edge + nudge, abs=Fraction(1, 2**30)).status == "inaccurate"


def test_the_worst_check_is_a_failure_if_there_is_one():
    results = {1: 1e-30, 2: 0.6, 3: 0.7}
    report = verify(results.get, lambda n: Fraction(n - 1, 4), [3, 1, 2], abs=1e-9)
    assert [failure.inputs for failure in report.failures] == [(2,), (3,)]
    assert (report.worst.inputs, report.max_ulps) == ((2,), report.checks[1].ulps)


def test_a_solver_cannot_change_its_case():
    def greedy(cards, counts):
        cards.clear()
        counts.clear()

    assert verify(greedy, lambda *_: 1, [([1], {1: 2})]).checks[0].inputs == ([1], {1: 2})


def test_a_reference_may_return_the_problem_of_a_chain_or_a_game():
    def ruin(start):
        chain = Chain(start, lambda s: None if s in (0, 4) else {s - 1: "1/2", s + 1: "1/2"})
        return chain.problem(lambda s: s == 4)

    def stop_or_roll(sure):
        choices = {"stop": {sure: 1}, "roll": dict.fromkeys(range(1, 7), "1/6")}
        return Game("start", lambda s: choices if s == "start" else None, lambda s: s)

    assert verify(lambda start: start / 4, ruin, range(5), ulps=0)
    assert [c.inputs for c in verify(lambda sure: 3.5, stop_or_roll, range(5)).failures] == [(4,)]


def race_with_draws(a, b, target, p, draw=0.0):
    return float(Fermat(a, b, target, Fraction(p) / (1 - Fraction(draw))))


@pytest.mark.parametrize(
    "solver",
    [
        lambda a, b, target, p, draw=0: race_with_draws(a, b, target, p),
        lambda a, b, target, p, *, draw: race_with_draws(a, b, target, p),
        lambda a, b, target, p, memo=None, draw=0: race_with_draws(a, b, target, p),
        lambda a, b, target, p, tie: race_with_draws(a, b, target, p),
    ],
)
def test_a_solver_that_ignores_draws_is_caught(solver):
    report = verify(solver, Fermat)
    assert report.failures
    assert all(failure.inputs[4] > 0 for failure in report.failures)
    assert "draw=" in str(report)


def test_draws_reach_the_solver_that_takes_them_and_no_other():
    def by_name(a, b, target, p, *, draw):
        return race_with_draws(a, b, target, p, draw)

    verify(by_name, Fermat).assert_passed()
    assert len(verify(lambda a, b, target, p, eps=1e-9: 0.5, Fermat).checks[0].inputs) == 4


def test_names_that_contradict_the_order_are_pointed_out_first():
    report = verify(lambda a, b, p=0.5: p, Fermat, [(1, 2, 3)])
    assert "given target as its p" in str(report).splitlines()[1]
    assert "given target as its p" in json.loads(report.to_json())["notes"][0]
    assert "given target as its p" in report._repr_html_().partition("<table")[0]
    assert "given n as its k, and k as its n" in str(
        verify(lambda k, n: 0, lambda n, k: 1, [(1, 2)])
    )
    assert "given limit as its K" in str(verify(lambda K, N: 0, New21, [(1, 2)]))
    for solver in (lambda n, k, maxPts: 0, lambda x, y, z: 0, lambda *case: 0):
        assert "order" not in str(verify(solver, New21, [(1, 2, 3)]))


def test_verdicts_differ_at_a_glance():
    passed, failed = (verify(lambda a, b, x=x: x, Fermat, [(5, 5)]) for x in (0.5, 0.6))
    colours = [set(re.findall(r"background: (#\w+)", r._repr_html_())) for r in (passed, failed)]
    assert all(colours)
    assert colours[0].isdisjoint(colours[1])


def test_a_huge_failure_shrinks_to_the_threshold():
    def run(case):
        k, n, chances = case
        fails = n > 10**9 + 7 and k < -5 and 0.125 in chances
        return Check(case, 0, 0, 0, "wrong" if fails else "ok")

    checks = [run((-(2**40), 2**60, (0.5, 0.25, 0.125, 0.75)))]
    shrink(checks, run, lambda case: True)
    assert [c.inputs for c in checks if c.status != "ok"][-1] == (-6, 10**9 + 8, (0.125,))


def test_the_spacing_is_that_at_the_true_value():
    assert check(1 / 3, "1/3").ulps == pytest.approx(1 / 3)
    assert check(0.5, "1/3").ulps == pytest.approx(2**54 / 6)


@pytest.mark.parametrize(
    ("dtype", "rel"), [("float64", 1e-9), ("float32", 1e-4), ("float16", 2e-2)]
)
def test_the_default_tolerances(dtype, rel):
    assert check(0.5 + 0.45 * rel, "1/2", dtype=dtype).status == "ok"
    assert check(0.5 + 0.55 * rel, "1/2", dtype=dtype).status == "inaccurate"


def test_a_chance_outside_its_range_is_noted_on_either_side():
    notes = [check(x, Fermat(5, 5)).note for x in (-0.1, 0.0, 1.0, 1.1)]
    assert notes == ["outside [0, 1]", "", "", "outside [0, 1]"]


def test_a_case_that_ran_out_of_memory_is_not_shrunk():
    checks = [Check((2**53,), None, 0, math.inf, "raised", "MemoryError")]
    shrink(checks, pytest.fail, lambda case: True)
    assert len(checks) == 1
