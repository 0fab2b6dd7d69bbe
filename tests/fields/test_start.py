import numpy as np
import pytest

from pwim_keras import runs
from pwim_keras.blocking.pool import Pool
from pwim_keras.data.records import record_of_cells
from pwim_keras.fields import adapting
from pwim_keras.fields.counting import survey
from pwim_keras.fields.graph import FieldGraph
from pwim_keras.fields.model import START, FieldNetwork
from pwim_keras.fields.sampling import sampled
from start.__main__ import main
from tests.people import ENTITIES, PEOPLE


@pytest.mark.slow
def test_the_start_can_be_rebuilt_and_its_judges_learn(tmp_path):
    main(
        f"--out {tmp_path}/start.npz --tables 2 --steps 60 --spelling-steps 2 --processes 1".split()
    )
    made, shipped = runs.read_arrays(tmp_path / "start.npz"), runs.read_arrays(START)
    assert {name: own.shape for name, own in made.items()} == {
        name: own.shape for name, own in shipped.items()
    }
    assert all(np.isfinite(own).all() for own in made.values())
    learned = FieldGraph(FieldNetwork.of(made))
    texts = [*map(record_of_cells, PEOPLE.drop(columns="id").to_numpy())]
    survey(learned, texts, np.ones(PEOPLE.shape[1] - 1, bool))
    sample = sampled(learned, pool := Pool(texts), pool)
    adapting.adapt(learned, sample, 0)
    a, b = ENTITIES[pool.first_rows[sample.pairs]]
    odds = learned.verdict(sample.found).log_odds
    assert np.mean(odds[a == b][:, None] > odds[a != b]) > 0.95  # by chance it would be half
