import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import keras_tuner
import pytest
from numpy.testing import assert_array_equal

from pwim_keras import Config, HyperModel, runs
from pwim_keras.network.training.checkpoint import read_checkpoint
from pwim_keras.tuning.store import ranked_results
from tests.tiny import BARE, DEV, TRAIN

LAUNCHER = Path(__file__).parents[2] / "tuning/parallel.sh"


@pytest.mark.slow
def test_keras_tuners_own_hyperband_runs_a_trial_that_goes_on_from_its_checkpoint(tmp_path):
    (tmp_path / "space.toml").write_text("[space]\nlearning_rate = [0.01]\n")
    hypermodel = HyperModel(TRAIN, DEV, out=tmp_path, space=tmp_path / "space.toml", config=BARE)
    tuner = keras_tuner.Hyperband(
        hypermodel, hypermodel.objective, max_epochs=2, factor=2, directory=tmp_path / "tuner"
    )
    tuner.search(verbose=0)
    (trial,) = (tmp_path / "trials").iterdir()
    (model,) = tuner.get_best_models()
    for weight in model.weights:
        assert_array_equal(weight, runs.open_run(trial).weights[weight.path])
    assert read_checkpoint(trial)[0].step == 10

    # Promote it as the tuner would.
    hp, first = tuner.get_best_hyperparameters()[0], runs.read_record(trial).history
    hypermodel.fit(hp, hypermodel.build(hp), epochs=2, initial_epoch=1)
    record = runs.read_record(trial)
    assert record.finished
    assert record.history[:-1] == first


def test_a_hypermodel_learns_its_vocabulary_from_unlabelled_text_too(tmp_path):
    (tmp_path / "space.toml").write_text("[space]\nlearning_rate = [0.01]\n")

    def parameters(**given):
        space = tmp_path / "space.toml"
        hypermodel = HyperModel(TRAIN, DEV, out=tmp_path, space=space, config=BARE, **given)
        return hypermodel.build(keras_tuner.HyperParameters()).count_params()

    assert parameters(unlabelled=["zebra", "okapi"]) == parameters() + 2 * BARE.word_dim


@pytest.mark.skipif(shutil.which("bash") is None, reason="the launcher needs bash")
@pytest.mark.slow
def test_a_chief_and_its_worker_search_together_on_loopback(files, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    (tmp_path / "space.toml").write_text("[space]\nlearning_rate = [0.02, 0.03]\n")
    flags = [*files.data_flags, "--config", files.bare, "--space", tmp_path / "space.toml"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    launcher = subprocess.Popen(
        ["bash", LAUNCHER, "1", *flags, "--out", tmp_path / "search", "--max-trials", "2"],
        env={**os.environ, "PORT": str(port), "PATH": path},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    try:
        errors = launcher.communicate(timeout=400)[1]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(launcher.pid, signal.SIGKILL)
    assert launcher.returncode == 0, errors
    results = ranked_results(tmp_path / "search", "average_precision")
    assert [result.finished for result in results] == [True, True]
    assert Config.load(file=tmp_path / "search/best.toml") == results[0].config
