import json
import shlex
import subprocess
import sys

import pytest

from exactprob import Fermat, __version__
from exactprob.problems.catalog import INTERFACES


def answer(cli, line):
    code, output, errors = cli(*shlex.split(line), "--format", "json")
    assert (code, errors) == (0, "")
    return json.loads(output)


def test_json_format_1(cli):
    assert answer(cli, "fermat 9 5") == {
        "format": 1,
        "problem": "fermat",
        "parameters": {"a": 9, "b": 5, "target": 10, "p": "1/2", "draw": "0"},
        "exact": "31/32",
        "decimal": "0.96875",
    }


@pytest.mark.parametrize(
    ("line", "exact"),
    [
        ("new21 6 1 10", "3/5"),
        ("new21 6 --stop-at 1 --method recurrence", "3/5"),
        *((f"fermat 9 5 --target 10 -p {p}", "3093/3125") for p in ("3/5", "0.6", "60%", "0,6")),
        ("fermat 8 8 -p p", "p**2*(3 - 2*p)"),
        ("fermat 9 9 -p 1/4 --draw 1/2", "1/2"),
        ("fermat 9 5 --prior 1 1", "1271/1292"),
        *(
            (f"fermat 9 8 --schedule {s}", "3/5")
            for s in ("1/2,1/5", "'0,5;0,2'", "'0.5 20%'", "'1/2, 1/5'", "'0,5 0,2'")
        ),
        ("lonely-cards --ranks 3 --suits 2", "1/9"),
    ],
)
def test_answers(cli, line, exact):
    assert answer(cli, line)["exact"] == exact
    assert f"exact    {exact}\n" in cli(*shlex.split(line))[1]


def test_demo(cli):
    code, output, _ = cli("demo")
    assert code == 0
    for figure in ("0.732777", "31/32", "0.0162327"):
        assert figure in output


def test_a_long_fraction_is_abbreviated_in_text_and_whole_in_json(cli):
    line = "fermat 0 0 20000 3/5"
    assert "digits omitted" in cli(*line.split())[1]
    assert answer(cli, line)["exact"] == str(Fermat(0, 0, 20_000, "3/5").probability())


def test_digits_answer_where_the_fraction_is_out_of_reach(cli):
    result = answer(cli, "lonely-cards 1000000000 4 --digits 8")
    assert (result["exact"], result["decimal"]) == (None, "0.018315639")


def test_formulas_derivations_and_distributions(cli):
    line = "fermat a b --target K -p p --formula beta --format latex"
    assert cli(*line.split())[1] == "I_{p}\\left(K - a, K - b\\right)\n"
    result = answer(cli, "lonely-cards 3 1 --derivation --distribution first-match")
    assert result["derivation"][-1]["equation"] == "P = 1/3"
    assert result["distribution"][-1] == {
        "outcome": None,
        "exact": "1/3",
        "decimal": "0.33333333333333333",
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("new21 -1", "limit must be a whole number"),
        ("new21 1 2 3 4", "4 values"),
        ("new21 21 --limit 22", "given twice"),
        ("new21 --limt 22", "no option --limt"),
        ("new21 --method guess", "'recurrence'"),
        ("new21 --format yaml", "'json'"),
        ("new21 --format json --standalone", "latex only"),
        ("new21 n --digits 5", "needs numbers"),
        ("new21 --digits 0", "--digits"),
        ("fermat 9", "b is missing"),
        ("fermat 9 5 -p 2", "p must be a chance"),
        ("fermat 9 5 -p 1/2 --prior 1 1", "given twice"),
        ("fermat 9 5 --prior 1 1 --prior 2 2", "given twice"),
        ("fermat 9 9 --schedule 1/2 --schedule 1/3", "given twice"),
        ("fermat 9 9 --schedule 0,1", "decimal commas"),
        ("lonely-cards 1000000000", "--digits"),
        ("lonely-cards 5000 --max-seconds 0.001", "--max-seconds"),
        ("board 3 --forbidden 0:0 --forbidden 1:1", "given twice"),
        ("matching red:26,black:26 red", "red:1"),
        ("matching A:1,000,B:1,000 A,B", "unclear"),
        ("matching A=2,B=2 A,B", "unclear"),
        ("poker", "No such command"),
    ],
)
def test_a_mistake_is_one_line_and_exit_code_2(cli, line, message):
    code, output, errors = cli(*shlex.split(line))
    assert (code, output, errors.count("\n")) == (2, "", 1)
    assert message in errors


@pytest.mark.parametrize(
    "line",
    [
        f"{interface.command} {example}"
        for interface in INTERFACES
        for example in interface.examples
    ],
)
def test_the_examples_in_the_help_run(cli, line):
    assert cli(*shlex.split(line))[0] == 0


@pytest.mark.parametrize(
    "arguments", [["--version"], ["--help"], *([x.command, "--help"] for x in INTERFACES)]
)
def test_help_and_version_do_not_import_sympy(arguments):
    line = [sys.executable, "-X", "importtime", "-m", "exactprob", *arguments]
    run = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "click" in run.stderr
    assert "sympy" not in run.stderr
    assert (__version__ if arguments == ["--version"] else "Usage: exactprob") in run.stdout
