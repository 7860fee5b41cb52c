"""The package as users get it, away from the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.system


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs(source, tmp_path):
    def run(*command):
        return subprocess.run(
            command, cwd=tmp_path, check=True, capture_output=True, text=True
        ).stdout

    run(sys.executable, "-m", "venv", "env")
    python = tmp_path / "env/bin/python"
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(python, "-m", "pip", "wheel", "--no-deps", ROOT)
        (requirement,) = tmp_path.glob("*.whl")
        assert "exactprob/py.typed" in zipfile.ZipFile(requirement).namelist()
    run(python, "-m", "pip", "install", requirement)
    assert "31/32" in run(tmp_path / "env/bin/exactprob", "demo")
    assert "31/32" in run(python, "-m", "exactprob", "fermat", "9", "5")
