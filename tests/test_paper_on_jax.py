"""The benchmark that trains the paper's rows on JAX, against the package's own training."""

import os
import subprocess
import sys
from dataclasses import replace

import keras
import numpy as np
import pytest

from pwim_keras.config import Config
from pwim_keras.network.model import PWIM
from pwim_keras.network.survey import survey_text
from pwim_keras.network.training.batches import Batches
from pwim_keras.network.weights import set_arrays
from tests.tiny import DEV, TEST, TRAIN, job_for

SMALL = {"char_dim": 5, "c2w_units": 6, "word_dim": 7, "context_units": 8, "conv_filters": (6, 4)}
SMALL |= {"dense_units": 9, "lm_units": 4, "lm_dim": 3, "max_tokens": 8, "batch_size": 64}
# RMSprop would hide a wrongly scaled loss.
SMALL |= {"optimizer": "sgd", "learning_rate": 0.05, "epochs": 1}
WITHOUT_TENSORFLOW = """
import json, pathlib, sys
sys.modules["tensorflow"] = None
import keras, numpy, paper_jax
from pwim_keras.network.weights import get_arrays
path = pathlib.Path(sys.argv[1], "tiny.row.0.json")
keras.utils.set_random_seed(0)
graph = keras.saving.deserialize_keras_object(json.loads(path.read_text())["graph"])
numpy.savez(path.with_name("first.npz"), **get_arrays(graph))
paper_jax.main()
"""


@pytest.mark.slow
def test_an_epoch_gives_the_scores_that_the_package_trains_to(tmp_path, monkeypatch, pytestconfig):
    benchmarks = pytestconfig.rootpath / "benchmarks"
    monkeypatch.syspath_prepend(benchmarks)
    job = job_for(tmp_path / "run", Config.load("paper-lm-c2w-bigram", **SMALL))
    job = replace(job, data=replace(job.data, test=TEST))
    __import__("paper").write_for_jax(job, 1, tmp_path, "tiny.row.0")
    own = {"KERAS_BACKEND": "jax", "PYTHONPATH": str(benchmarks)}
    command = [sys.executable, "-c", WITHOUT_TENSORFLOW, tmp_path]
    done = subprocess.run(command, env=os.environ | own, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    model = PWIM.for_pairs(TRAIN, job.config)
    set_arrays(model, dict(np.load(tmp_path / "first.npz")))
    model.compile(keras.optimizers.SGD(0.05), jit_compile=False, run_eagerly=True)

    def log_odds(pairs):
        shares = np.log(model(next(iter(model.dataset(pairs, len(pairs))))[0]))
        return shares[:, 1] - shares[:, 0]

    before = log_odds(DEV)
    batches = Batches(job.pairs_of, survey_text(job.config, TRAIN).lengths, job.config)
    for rows in batches.epoch(0).batches:
        model.train_on_batch(*next(iter(model.dataset(TRAIN.take(rows)))))
    found = np.load(tmp_path / "tiny.row.0.scores.npz")
    assert np.abs(log_odds(DEV) - before).max() > 0.01
    np.testing.assert_allclose(found["dev"], [log_odds(DEV)], atol=1e-4)
    np.testing.assert_allclose(found["test"][1], log_odds(TEST), atol=1e-4)
