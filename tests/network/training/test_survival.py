import errno
import shutil
import signal
from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf

import pwim_keras
from pwim_keras import InputError, PwimError, runs
from pwim_keras.execution.interruption import Interrupted
from pwim_keras.network.training.checkpoint import Place, read_checkpoint
from pwim_keras.network.training.learner import Learner
from pwim_keras.network.training.run import run_job
from pwim_keras.progress import Quiet
from tests.tiny import (
    BARE,
    DEV,
    TINY,
    TRAIN,
    files_in,
    job_for,
    largest_difference,
    start_pwim,
    wait_until,
)


def after_third_step(action):
    return [
        keras.callbacks.LambdaCallback(on_train_batch_end=lambda at, logs: at == 2 and action())
    ]


def saved_step(out):
    return read_checkpoint(out)[0].step if (out / runs.CHECKPOINT).exists() else -1


def without_times(history):
    return [{**entry, "seconds": None} for entry in history]


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_end(run_folder, files, pwim, tmp_path):
    out = tmp_path / "run"
    command = ["fit", *files.data_flags, "--config", files.tiny, "--out", out, "--no-tensorboard"]
    process = start_pwim(*command, "--checkpoint-seconds", 0)
    try:
        wait_until(lambda: saved_step(out) >= 13, process)
        assert "another process is writing" in pwim(*command, "--resume").err
    finally:
        process.kill()
        process.communicate()
    assert not runs.open_run(out).record.finished

    done = pwim(*command, "--resume")
    assert done.status == 0
    assert "Resuming after step" in done.err
    assert all(row in done.out for row in ("model", "lexical regression", "always yes"))
    resumed, whole = runs.open_run(out), runs.open_run(run_folder)
    assert without_times(resumed.record.history) == without_times(whole.record.history)
    assert largest_difference(resumed.weights, whole.weights) == 0
    assert resumed.decision.threshold == whole.decision.threshold


@pytest.mark.slow
def test_sigterm_within_the_first_epoch_leaves_a_model_and_a_checkpoint(tmp_path):
    handler = signal.getsignal(signal.SIGTERM)
    with pytest.raises(Interrupted, match="resume=True"):
        run_job(
            job_for(tmp_path),
            Quiet(),
            after_third_step(lambda: signal.raise_signal(signal.SIGTERM)),
        )
    assert saved_step(tmp_path) == 3
    assert all(np.isfinite(array).all() for array in runs.open_run(tmp_path).weights.values())
    assert signal.getsignal(signal.SIGTERM) is handler


@pytest.fixture
def steps_without_learning(monkeypatch):
    """For tests of the loop alone, which need not wait for a training step to be traced."""
    losses = {}

    def step(self, batches):
        self.taken = getattr(self, "taken", 0) + 1
        return {"pair_loss": losses.get(self.taken, 1.0), "learning_rate": 0.0}

    monkeypatch.setattr(Learner, "step", step)
    return losses


def test_a_nan_loss_stops_and_keeps_the_last_good_checkpoint(tmp_path, steps_without_learning):
    steps_without_learning[5] = float("nan")
    with pytest.raises(PwimError, match=r"step 5.*NaN.*learning_rate"):
        run_job(job_for(tmp_path, checkpoint_seconds=0), Quiet())
    assert saved_step(tmp_path) == 4


@pytest.mark.usefixtures("steps_without_learning")
def test_a_full_disk_stops_and_keeps_the_last_good_checkpoint(tmp_path, monkeypatch):
    def write_half(stream, **_):
        stream.write(b"PK half an archive")
        raise OSError(errno.ENOSPC, "No space left on device")

    fill = after_third_step(lambda: monkeypatch.setattr(np, "savez", write_half))
    with pytest.raises(PwimError, match="disk is full"):
        run_job(job_for(tmp_path, checkpoint_seconds=0), Quiet(), fill)
    assert saved_step(tmp_path) == 2
    assert not list(tmp_path.glob("*.partial"))


@pytest.mark.usefixtures("steps_without_learning")
@pytest.mark.slow
def test_overwriting_keeps_the_users_files_and_training_stops_when_patience_ends(
    run_folder, tmp_path
):
    out = shutil.copytree(run_folder, tmp_path / "run")
    (out / "notes.txt").write_text("mine")
    run_job(job_for(out, BARE.replace(epochs=9, patience=2), overwrite=True), Quiet())
    record = runs.read_record(out)
    assert ([entry["epoch"] for entry in record.history], record.best_epoch) == ([1, 2, 3], 1)
    assert (out / "notes.txt").read_text() == "mine"
    assert not (out / runs.TENSORBOARD).exists()


@pytest.mark.usefixtures("steps_without_learning")
@pytest.mark.slow
def test_an_overwritten_run_stays_whole_until_its_replacement_is_finished(run_folder, tmp_path):
    out, config = shutil.copytree(run_folder, tmp_path / "run"), BARE.replace(epochs=2)
    before = files_in(out)
    run_job(job_for(out, config, overwrite=True, until_epoch=1), Quiet())
    assert {name: data for name, data in files_in(out).items() if name in before} == before
    assert runs.open_run(out).record.config == TINY
    scorer = run_job(job_for(out, config, resume=True), Quiet())
    assert (scorer.run.path, runs.open_run(out).record.config) == (out, config)
    assert [each.name for each in out.glob(".*")] in ([], [".lock"])


def test_the_best_epoch_is_the_earliest_of_the_highest():
    history = [{"epoch": k, "dev": {"map": value}} for k, value in enumerate([9, 3, 5, 5, 4])]
    assert Place(history=history).best_epoch("map") == 0
    assert Place(history=history).best_epoch("map", since=1) == 2


def test_the_kept_model_is_that_of_the_best_epoch(run_folder):
    record = runs.read_record(run_folder)
    best = max(entry["dev"]["average_precision"] for entry in record.history)
    assert record.metrics["dev"]["model"]["average_precision"] == best
    assert all(entry["dev"]["pairs"] == len(DEV) for entry in record.history)


def test_an_existing_run_is_not_overwritten_unasked(run_folder):
    with pytest.raises(InputError, match="already holds a run"):
        job_for(run_folder, TINY)


@pytest.mark.parametrize(
    ("train", "settings", "named"),
    [
        (TRAIN, {"dropout": 0.45}, r"dropout \(was 0\.\d, now 0\.45\)"),
        (replace(TRAIN, labels=TRAIN.labels[::-1]), {}, "training pairs"),
        (replace(TRAIN, text_b=["changed", *TRAIN.text_b[1:]]), {}, "training pairs"),
    ],
)
def test_resuming_something_else_is_refused_naming_the_change(run_folder, train, settings, named):
    with pytest.raises(InputError, match=named):
        pwim_keras.train(train, DEV, out=run_folder, config=TINY, resume=True, **settings)


def test_a_failure_of_nccl_is_not_taken_for_a_lost_worker(tmp_path, monkeypatch):
    def fail(*_):
        raise tf.errors.InternalError(None, None, "Collective op failed: NCCL: unhandled error")

    monkeypatch.setattr(Learner, "step", fail)
    with pytest.raises(PwimError, match="NCCL_DEBUG"):
        run_job(job_for(tmp_path), Quiet())
