"""The examples in the README, the manual and the docstrings."""

import ast
import doctest
import importlib
import re
import shlex
from contextlib import suppress
from functools import partial
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src"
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


def terms(node, sign=1):
    """Return the signed terms of a parsed sum, in an order that is not the written one."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        right = terms(node.right, sign if isinstance(node.op, ast.Add) else -sign)
        return sorted(terms(node.left, sign) + right)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return terms(node.operand, -sign)
    parts = list(map(terms, ast.iter_child_nodes(node)))
    if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Pow) and len(parts[0]) == 1:
        [(own, left)] = parts[0]  # The minus of -a*b is parsed as a's.
        sign, parts[0] = sign * own, [(1, left)]
    return [(sign, f"{type(node).__name__}{parts or ast.dump(node)}{getattr(node, 'id', '')}")]


class TermsInAnyOrder(doctest.OutputChecker):
    """Releases of SymPy print the terms of a sum in different orders."""

    def check_output(self, want, got, flags):
        with suppress(SyntaxError):
            if terms(ast.parse(want, mode="eval")) == terms(ast.parse(got, mode="eval")):
                return True
        return super().check_output(want, got, flags)


def failures(text, names, title):
    examples = doctest.DocTestParser().get_doctest(text, names, title, title, 0)
    return doctest.DocTestRunner(TermsInAnyOrder(), optionflags=FLAGS).run(examples).failed


def test_the_order_of_terms_is_all_that_is_overlooked():
    is_alike = partial(TermsInAnyOrder().check_output, "-1/2 + f(a - b)", flags=0)
    assert is_alike("f(-b + a) - 1/2")
    others = (
        "1/2 + f(a - b)",
        "-1/2 + f(b - a)",
        "-1/3 + f(a - b)",
        "-1/2 + f(a - c)",
        "-2/1 + f(a - b)",
    )
    assert not any(map(is_alike, others))


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if ">>>" in text])
def test_python_examples(name):
    assert failures(PAGES[name], {}, name) == 0


@pytest.mark.parametrize(("line", "shown"), COMMANDS, ids=[line for line, _ in COMMANDS])
def test_commands(cli, line, shown):
    output = cli(*shlex.split(line))[1]
    assert doctest.OutputChecker().check_output(shown, output, FLAGS), output


def test_the_readmes_links_lead_somewhere():
    links = re.findall(r"\]\(([^)#]+)", PAGES["README.md"])
    assert len(links) > 10
    assert [link for link in links if not (ROOT / link).exists()] == []


def docstrings(source):
    """Found in the source, since doctest passes over what has its public address for a module."""
    kinds = ast.Module | ast.ClassDef | ast.FunctionDef
    nodes = (x for x in ast.walk(ast.parse(source.read_text("utf-8"))) if isinstance(x, kinds))
    return [text for node in nodes if ">>>" in (text := ast.get_docstring(node) or "")]


@pytest.mark.parametrize(
    "source", sorted(filter(docstrings, SOURCE.rglob("*.py"))), ids=lambda path: path.stem
)
def test_docstring_examples(source):
    name = ".".join(source.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")
    for text in docstrings(source):
        assert failures(text, dict(vars(importlib.import_module(name))), name) == 0
