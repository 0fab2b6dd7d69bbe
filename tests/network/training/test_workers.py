"""Two real workers. They listen on every address, so they get a network namespace of their own."""

import json

import pytest

import pwim_keras
from pwim_keras import runs
from pwim_keras.network.training.checkpoint import read_checkpoint
from tests.tiny import BARE, DEV, TRAIN, largest_difference, start_pwim, wait_until


@pytest.fixture
def start_workers(namespace, tmp_path):
    started = []

    def start(*flags):
        cluster = {"worker": ["127.0.0.1:2222", "127.0.0.1:2223"]}
        for index in (0, 1):
            setting = {"cluster": cluster, "task": {"type": "worker", "index": index}}
            out, env = tmp_path / f"worker{index}", {"TF_CONFIG": json.dumps(setting)}
            started.append(start_pwim("fit", *flags, "--out", out, prefix=namespace, env=env))
        return started[-2:]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.slow
def test_two_workers_survive_a_kill_and_learn_what_one_process_does(
    start_workers, files, tmp_path, record_property
):
    # 150 pairs in batches of 149 leave the second worker with nothing at every other step.
    config = BARE.replace(dropout=0, word_dropout=0, batch_size=149, epochs=12, clip_norm=0.01)
    # Between tiny word vectors, distances are so close that rounding would tip a tie in focus.
    config = config.replace(project=True)
    (tmp_path / "c.toml").write_text(config.to_toml())
    flags = [*files.data_flags, "--config", tmp_path / "c.toml", "--no-tensorboard"]
    out = tmp_path / "worker0"

    chief, other = start_workers(*flags)
    wait_until((out / runs.CHECKPOINT).exists, chief, other)
    other.kill()
    errors = chief.communicate(timeout=300)[1]
    assert chief.returncode == 1, errors
    assert "--resume" in errors
    assert 0 < read_checkpoint(out)[0].step < 24

    for worker in start_workers(*flags, "--resume"):
        errors = worker.communicate(timeout=400)[1]
        assert worker.returncode == 0, errors
    assert not (tmp_path / "worker1").exists()

    pwim_keras.train(TRAIN, DEV, out=tmp_path / "alone", config=config, tensorboard=False)
    together, alone = runs.open_run(out), runs.open_run(tmp_path / "alone")
    difference = largest_difference(together.weights, alone.weights)
    record_property("difference", difference)
    assert difference < 1e-5
    last, expected = (run.record.history[-1] for run in (together, alone))
    assert last["losses"] == pytest.approx(expected["losses"], rel=1e-4)
