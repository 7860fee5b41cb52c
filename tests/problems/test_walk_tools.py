"""Walks on the command line, in tables and results files, under verify and in the explorer."""

import json
from fractions import Fraction

import brute_force
import ipywidgets
import pytest
from sympy import sympify

from exactprob import Walk, plot, verify


@pytest.mark.parametrize(
    ("arguments", "exact"),
    [
        ("1:2/3,-1:1/3 1 --low 0 --high 3", "4/7"),
        ("-1:1/3,1:2/3 -9 -10 -7", "4/7"),
        ("--steps=-1:0,25;+1:0,75 --start -1 --low -2", "2/3"),
        ("1,-2 0 none 1", "-1/2 + sqrt(5)/2"),
        ("-1,-1,1 --high 1 --low None", "1/2"),
        ("-1..1 --low -1 --high 3", "1/4"),
        ("1:p,-1:1-p --high 1", "Piecewise((1, p >= 1/2), (p/(1 - p), True))"),
    ],
)
def test_the_command(cli, arguments, exact):
    code, output, _ = cli("walk", *arguments.split(), "--format", "json")
    assert (code, sympify(json.loads(output)["exact"])) == (0, sympify(exact))


def test_json_holds_an_absent_barrier_and_the_distribution(cli):
    answer = json.loads(cli("walk", "-2..-1", "--low", -2, "--distribution", "--format", "json")[1])
    steps = {"-2": "1/2", "-1": "1/2"}
    assert answer["parameters"] == {"steps": steps, "start": 0, "low": -2, "high": None}
    assert [(row["outcome"], row["exact"]) for row in answer["distribution"]] == [
        (-3, "1/4"),
        (-2, "3/4"),
    ]


@pytest.mark.parametrize("steps", ["", "1.5:1", "up", "1:1/2,x:1/2", "3..1", "1:1/2,-1"])
def test_bad_steps_are_named(cli, steps):
    code, _, errors = cli("walk", "--steps", steps, "--high", 3)
    assert code == 2
    assert "steps" in errors


@pytest.mark.parametrize("output_format", ["csv", "json", "markdown"])
@pytest.mark.parametrize("steps", ["1,-2", "-1,-2"])
def test_a_table_comes_back_as_results(cli, tmp_path, steps, output_format):
    flags = ["--steps", steps, "--start", "-2..-1", "--low", "none,-4", "--high", "0,none"]
    code, table, _ = cli("table", "walk", *flags, "--format", output_format)
    assert code == 0
    (path := tmp_path / "results").write_text(table.replace("double", "result"))
    report = json.loads(
        cli("verify", "walk", "--results", path, "--ulps", 0, "--format", "json")[1]
    )
    assert report["passed"]
    assert "6" in cli("verify", "walk", "--results", path)[1].splitlines()[0]


def test_a_wrong_result_fails_and_can_be_repeated(cli, tmp_path):
    (path := tmp_path / "results.csv").write_text(
        'steps,result,start,low,high\n"1:0.25,-1:0.75",0.5,-3,,-2\n"1:0.5,-1:0.5",0,-3,-5,\n'
    )
    code, output, _ = cli("verify", "walk", "--results", path)
    assert code == 1
    command = output.partition("exactprob walk ")[2].splitlines()[0]
    assert "1/3" in cli("walk", *command.split())[1]


def by_elimination(steps, start=0, low=None, high=None):
    if low is None or high is None or high - low > 20:
        return float(Walk(steps, start, low=low, high=high))
    ends, _ = brute_force.walk_endings({k: Fraction(x) for k, x in steps}, start, low, high)
    return float(sum(chance for end, chance in ends.items() if end >= high))


def test_verify_finds_a_solver_that_forgets_the_overshoot():
    def careless(steps, start=0, low=None, high=None):
        unit = [(min(1, max(-1, step)), chance) for step, chance in steps]
        return by_elimination(unit, start, low, high)

    assert verify(by_elimination, Walk, ulps=0).passed
    failures = verify(careless, Walk).failures
    assert failures
    assert all(max(abs(step) for step, _ in check.inputs[0]) > 1 for check in failures)
    assert verify(lambda *case: 0.5, Walk, [({1: "1/3", -1: "2/3"}, -1, None, 0)]).passed


def widgets_in(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from widgets_in(child)


def test_the_explorer_takes_negative_and_absent_barriers():
    every = list(widgets_in(plot.explore(Walk)))
    named = {getattr(widget, "description", ""): widget for widget in every}
    no_low, _ = (widget for widget in every if isinstance(widget, ipywidgets.Checkbox))
    (button,) = (widget for widget in every if isinstance(widget, ipywidgets.Button))

    def shown():
        return " ".join(
            str(getattr(w, "value", "")) + str(getattr(w, "outputs", "")) for w in every
        )

    named["steps"].value = "1:1/4, -1:3/4"
    named["low"].value, named["start"].value, named["high"].value = -7, -6, -5
    assert "0.25" in shown()
    no_low.value = True
    button.click()
    assert "0.333333" in shown()
    assert "sure to end" in shown()
