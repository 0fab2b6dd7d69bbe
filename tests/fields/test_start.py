import numpy as np
import pytest

from pwim_keras import runs
from pwim_keras.fields.model import START
from start.__main__ import main


@pytest.mark.slow
def test_the_start_can_be_rebuilt_and_its_judges_learn(tmp_path, capsys):
    main(f"--out {tmp_path}/start.npz --tables 2 --steps 60 --spelling-steps 2".split())
    made, shipped = runs.read_arrays(tmp_path / "start.npz"), runs.read_arrays(START)
    assert {name: own.shape for name, own in made.items()} == {
        name: own.shape for name, own in shipped.items()
    }
    assert all(np.isfinite(own).all() for own in made.values())
    lines = capsys.readouterr().out.splitlines()
    losses = [float(line.split()[-1]) for line in lines if line.startswith("judge")]
    for first, _, last in (losses[:3], losses[3:]):
        assert last < 0.7 * first
