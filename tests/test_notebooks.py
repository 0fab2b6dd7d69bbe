from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
# Every cell runs as it is, on a smaller sample and for fewer epochs, and with no folds.
SHORTER = """
from pwim_keras.cli.startup import start_tensorflow
start_tensorflow(verbose=False)
from pwim_keras.data import sample
from pwim_keras.api import plan
from pwim_keras.network.supervision import tables
sample._TRAIN, sample._TEST, plan._epochs, tables._FEW_TO_SPLIT = 600, 200, lambda *_: 1, 0
"""
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def has_a_picture(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return any("image/png" in output.get("data", {}) for output in outputs)


@each_notebook
def test_a_notebook_is_kept_with_the_outputs_of_one_whole_run(path):
    notebook = nbformat.read(path, as_version=4)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert has_a_picture(notebook)


@each_notebook
@pytest.mark.slow
def test_a_notebook_runs_and_draws(path, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(SHORTER))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    nbformat.write(notebook, tmp_path / path.name)  # to look at
    assert has_a_picture(notebook)
