"""Run every notebook, and store it with its outputs and nothing of the machine that ran it."""

import os
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))

_WIDGET = "application/vnd.jupyter.widget-view+json"


def executed(path: Path) -> nbformat.NotebookNode:
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=300, record_timing=False, store_widget_state=False).execute()
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            for output in cell.outputs:
                if _WIDGET in output.get("data", {}):  # A stored widget has no kernel to answer it.
                    output.data = {"text/plain": "Run the notebook to use the sliders."}
    return notebook


if __name__ == "__main__":
    for path in NOTEBOOKS:
        draft = path.with_suffix(".draft")
        nbformat.write(executed(path), draft)
        os.replace(draft, path)
        print(path.name)
