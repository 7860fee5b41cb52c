"""The notebooks, run from top to bottom and in real JupyterLab."""

import json
import os
import runpy
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
KERNEL_IS_IDLE = """() =>
    window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == "idle"
"""
OFFLINE_LAB = [
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--LabApp.news_url=",
]


@each_notebook
def test_is_committed_with_its_outputs(path):
    cells = [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    assert any(cell["outputs"] for cell in cells)


@pytest.mark.system
@each_notebook
def test_runs_to_its_end(path):
    notebook = runpy.run_path(str(ROOT / "scripts/run_notebooks.py"))["executed"](path)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")


@pytest.mark.system
def test_a_chain_sees_an_edit_in_a_later_cell():
    import nbclient
    import nbformat

    rules = """
JUMPS = {3: 7}
def step(square):
    if square < 12:
        return [(JUMPS.get(square + n, square + n), "1/2") for n in (1, 2)]
"""
    cells = [
        "from exactprob import Chain" + rules,
        "chain = Chain(0, step); chain",
        "JUMPS[10] = 1",
        "chain.expected_steps()",
        rules,
        "chain.expected_steps() == Chain(0, step).expected_steps()",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.NotebookClient(notebook, allow_errors=True).execute()
    assert "read JUMPS, which has changed" in notebook.cells[3].outputs[0].evalue
    assert notebook.cells[5].outputs[0].data["text/plain"] == "True"


@contextmanager
def jupyterlab(folder):
    """Serve copies of the notebooks on loopback, and yield a function that opens one."""
    from playwright.sync_api import sync_playwright

    shutil.copytree(ROOT / "notebooks", folder / "served")
    token = secrets.token_hex()
    places = {f"JUPYTER_{name}_DIR": str(folder / name) for name in ("RUNTIME", "CONFIG", "DATA")}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += ["--expose-app-in-browser", *OFFLINE_LAB]
    server = subprocess.Popen(
        command, cwd=folder / "served", env=os.environ | places | {"JUPYTER_TOKEN": token}
    )
    try:
        address = _address(folder / "RUNTIME")
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM
            )

            def run(name):
                page = browser.new_page(viewport={"width": 1100, "height": 6000})
                page.set_default_timeout(120_000)
                page.goto(f"{address}doc/tree/{name}?token={token}")
                page.wait_for_function(KERNEL_IS_IDLE)
                page.evaluate("() => jupyterapp.commands.execute('notebook:run-all-cells')")
                return page

            yield run
    finally:
        server.terminate()
        server.wait(60)


def _address(runtime):
    for _ in range(600):
        for path in runtime.glob("jpserver-*.json"):
            with suppress(ValueError):  # It may be half written.
                return json.loads(path.read_text())["url"]
        time.sleep(0.1)
    raise TimeoutError("JupyterLab did not start")


@pytest.mark.system
def test_a_slider_changes_the_value_in_jupyterlab(tmp_path):
    from playwright.sync_api import expect

    with jupyterlab(tmp_path) as run:
        page = run("2-fermat.ipynb")
        answer = page.locator(".widget-html").first
        expect(answer).to_contain_text("0.7734375", timeout=120_000)
        page.locator(".noUi-handle").first.press("ArrowRight")
        expect(answer).to_contain_text("0.890625", timeout=60_000)
        page.get_by_role("button", name="Play 1,000 games").click()
        expect(page.get_by_text("against the exact 0.8906")).to_be_visible(timeout=60_000)
        expect(page.locator(".widget-vbox mjx-container")).to_have_count(1)
        page.set_viewport_size({"width": 420, "height": 6000})
        button = page.get_by_role("button", name="Play 1,000 games")
        assert button.evaluate("button => button.scrollWidth <= button.clientWidth")
        assert page.locator("mjx-container").count() > 8
        assert page.locator("mjx-merror, [data-mjx-error], [mathcolor=red]").count() == 0
