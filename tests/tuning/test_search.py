"""The search's logic, over a stand-in for training whose best dropout is 0.3."""

from types import SimpleNamespace

import pytest

from pwim_keras import Config, runs
from pwim_keras.errors import TrainingFailed
from pwim_keras.network.training import run as training


@pytest.fixture
def trainer(monkeypatch):
    """Records the configuration and the epochs of each piece of training."""
    trainer = SimpleNamespace(calls=[], before=lambda job: None)

    def run_job(job, progress, callbacks):
        job.out.mkdir(parents=True, exist_ok=True)
        record = job.new_record()
        record = runs.read_record(job.out) if (job.out / runs.RECORD).exists() else record
        runs.write_record(job.out, record)
        trainer.before(job)
        epochs = range(len(record.history) + 1, (job.options.until_epoch or job.epochs) + 1)
        trainer.calls.append((job.config, epochs))
        quality = 0.5 - abs(job.config.dropout - 0.3)
        record.history += [
            {"epoch": e, "dev": {"average_precision": quality + e / 100}} for e in epochs
        ]
        record.finished = len(record.history) == job.epochs
        runs.write_record(job.out, record)

    monkeypatch.setattr(training, "run_job", run_job)
    return trainer


@pytest.fixture
def tune(pwim, files, tmp_path):
    def tune(*flags, data=files.data_flags, space="dropout = { min = 0.0, max = 0.6 }"):
        (tmp_path / "space.toml").write_text(f"[space]\n{space}\n")
        where = ["--out", tmp_path / "search", "--space", tmp_path / "space.toml"]
        return pwim("tune", *data, "--epochs", 9, *where, *flags)

    return tune


def best(tmp_path):
    return Config.load(file=tmp_path / "search/best.toml")


@pytest.mark.parametrize("algorithm", ["bayesian", "random", "hyperband"])
def test_the_default_goes_first_and_the_best_trial_is_written(tune, trainer, algorithm, tmp_path):
    done = tune("--algorithm", algorithm, "--max-trials", 7)
    assert done.status == 0
    assert trainer.calls[0] == (Config(epochs=9), range(1, 10))
    assert 6 <= len(trainer.calls) <= 7
    scores = {c: 0.5 - abs(c.dropout - 0.3) + epochs[-1] / 100 for c, epochs in trainer.calls}
    assert best(tmp_path) == max(scores, key=scores.get)
    assert f"{max(scores.values()):.4f}" in done.out.splitlines()[2]


def test_a_search_of_worse_settings_ends_with_the_default(tune, trainer, tmp_path):
    tune("--algorithm", "grid", space="dropout = [0.8, 0.9]")
    assert len(trainer.calls) == 3
    assert best(tmp_path) == Config(epochs=9)


def test_hyperband_continues_promoted_trials_and_repeats_no_epoch(tune, trainer):
    tune("--algorithm", "hyperband", "--max-trials", 16)
    assert any(epochs.start > 1 for _, epochs in trainer.calls)
    trained = [(config, epoch) for config, epochs in trainer.calls for epoch in epochs]
    assert len(trained) == len(set(trained))


@pytest.mark.parametrize("error", [TrainingFailed("it diverged"), RuntimeError("it diverged")])
def test_failed_trials_do_not_end_the_search(tune, trainer, error, tmp_path):
    def fail_if_high(job):
        if job.config.dropout > 0.4:
            raise error

    trainer.before = fail_if_high
    done = tune("--algorithm", "grid", space="dropout = [0.5, 0.6, 0.7, 0.8, 0.3]")
    assert (done.status, done.err.count("it diverged")) == (0, 4)
    assert best(tmp_path).dropout == 0.3


def test_an_interrupted_search_resumes_without_repeating_a_trial(tune, trainer):
    def interrupt_the_fourth(job):
        if len(trainer.calls) == 3:
            raise KeyboardInterrupt

    trainer.before = interrupt_the_fourth
    assert tune("--algorithm", "random", "--max-trials", 6).status == 1
    trainer.before = lambda job: None
    assert "Resuming" in tune("--algorithm", "random", "--max-trials", 6).err
    assert len(trainer.calls) == len(set(trainer.calls)) == 6


def test_a_spent_time_budget_still_gives_the_default(tune, trainer, tmp_path):
    assert tune("--minutes", 1e-9).status == 0
    assert [config for config, _ in trainer.calls] == [best(tmp_path)]


@pytest.mark.usefixtures("trainer")
def test_a_changed_space_or_data_is_refused(tune, files):
    tune("--max-trials", 1)
    assert "changed: space" in tune(space="dropout = [0.1, 0.2]").err
    changed = tune(data=["--train", files.train, "--dev", files.test])
    assert changed.status == 2
    assert "changed: dev pairs" in changed.err
    assert "changed: seed" in tune("--seed", 3).err


def test_a_flag_fixes_its_setting_even_within_a_table_of_settings(tune, trainer):
    space = "dropout = [0.1, 0.3]\nsize = [{ word_dim = 8, dense_units = 8 }, { word_dim = 16 }]"
    tune("--algorithm", "grid", "--word-dim", 32, space=space)
    assert [config.word_dim for config, _ in trainer.calls] == [32, 32, 32]


def test_a_bayesian_search_spends_its_budget_on_distinct_trials(tune, trainer):
    space = "dropout = [0.1, 0.2, 0.3, 0.4, 0.5]\nword_dim = [8, 16, 24, 32, 40]"
    tune("--algorithm", "bayesian", "--max-trials", 18, space=space)
    assert len({config for config, _ in trainer.calls}) == 18
