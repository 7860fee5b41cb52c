"""The examples in the README and the manual."""

import doctest
import re
import shlex
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
COMMANDS = [
    example.partition("\n")[::2]
    for text in PAGES.values()
    for block in re.findall(r"```console\n(.*?)```", text, re.DOTALL)
    for example in block.split("$ exactprob ")[1:]
]

matplotlib.use("agg")


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if ">>>" in text])
def test_python_examples(name):
    examples = doctest.DocTestParser().get_doctest(PAGES[name], {}, name, name, 0)
    assert doctest.DocTestRunner(optionflags=FLAGS).run(examples).failed == 0


@pytest.mark.parametrize(("line", "shown"), COMMANDS, ids=[line for line, _ in COMMANDS])
def test_commands(cli, line, shown):
    output = cli(*shlex.split(line))[1]
    assert doctest.OutputChecker().check_output(shown, output, FLAGS), output


def test_the_readmes_links_lead_somewhere():
    links = re.findall(r"\]\(([^)#]+)", PAGES["README.md"])
    assert len(links) > 10
    assert [link for link in links if not (ROOT / link).exists()] == []
