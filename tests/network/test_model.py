"""What a Keras user expects of `PWIM`."""

import shutil
import subprocess
import sys

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit

from pwim_keras import PWIM
from pwim_keras.network.survey import survey_text
from tests.tiny import DEV, STEADY, TINY, TRAIN, with_random_weights


@pytest.mark.slow
def test_stock_keras_trains_evaluates_predicts_and_saves_it(tmp_path):
    model = PWIM.for_pairs(TRAIN, TINY)
    model.compile(optimizer=keras.optimizers.Adam(3e-3), metrics=["accuracy"])
    of_lm = model.get_layer("language_model").get_weights()
    history = model.fit(model.dataset(TRAIN), epochs=3, verbose=0).history
    assert history["loss"][-1] < history["loss"][0]
    assert not any(map(np.array_equal, of_lm, model.get_layer("language_model").get_weights()))

    found = model.predict(model.dataset(DEV), verbose=0)
    figures = model.evaluate(model.dataset(DEV), verbose=0, return_dict=True)
    assert figures["accuracy"] == pytest.approx(np.mean(found.argmax(axis=1) == DEV.labels))

    model.save(tmp_path / "m.keras")
    loaded = keras.saving.load_model(tmp_path / "m.keras")
    unlabelled = loaded.dataset((DEV.text_a[::-1], DEV.text_b[::-1]), batch_size=7)
    assert_allclose(loaded.predict(unlabelled, verbose=0)[::-1], found, atol=1e-5)
    assert int(loaded.optimizer.iterations) == 30


def test_a_matchers_model_gives_its_scores_before_calibration(matcher):
    model = matcher.model
    inputs, _ = next(iter(model.dataset(DEV, batch_size=len(DEV))))
    raw, scores = np.array(model(inputs))[:, 1], matcher.score(DEV.text_a, DEV.text_b)
    assert np.corrcoef(logit(raw), logit(scores))[0, 1] > 0.99999


def test_the_summary_names_the_stages(matcher, capsys):
    matcher.model.summary(line_length=160)
    shown = capsys.readouterr().out
    assert all(name in shown for name in ("words", "contexts", "comparer", "language_model"))


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_it_can_be_plotted(matcher, tmp_path):
    keras.utils.plot_model(matcher.model, tmp_path / "model.png", dpi=40)
    assert (tmp_path / "model.png").read_bytes().startswith(b"\x89PNG")


PORTABLE = """
import sys, keras, numpy as np
from pwim_keras import PWIM
from tests.tiny import STEADY, TRAIN
model, pairs = keras.saving.load_model(sys.argv[1]), TRAIN.take(range(8))
model.compile(keras.optimizers.Adam(1e-2), jit_compile=True)
assert model.jit_compile and keras.config.backend() == sys.argv[2]
before = model.predict(model.dataset(pairs), verbose=0)
losses = model.fit(model.dataset(pairs), epochs=8, verbose=0).history["loss"]
np.savez(sys.argv[1] + ".npz", before=before, losses=losses)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("backend", "settings"),
    [
        ("tensorflow", {"lexical": False, "encoder": "c2w"}),
        ("tensorflow", {"lm_weight": 0}),
        ("jax", {"lexical": False}),
    ],
    ids=["paper under XLA", "default under XLA", "paper under JAX"],
)
def test_it_agrees_and_trains_when_compiled(backend, settings, tmp_path, monkeypatch, pytestconfig):
    config = STEADY.replace(**settings)
    model = with_random_weights(PWIM(config, survey_text(config, TRAIN).vocabulary, TRAIN.task))
    model.save(tmp_path / "m.keras")
    monkeypatch.setenv("KERAS_BACKEND", backend)
    command = [sys.executable, "-c", PORTABLE, tmp_path / "m.keras", backend]
    done = subprocess.run(command, capture_output=True, text=True, cwd=pytestconfig.rootpath)
    assert done.returncode == 0, done.stderr
    found = np.load(tmp_path / "m.keras.npz")
    inputs, _ = next(iter(model.dataset(TRAIN.take(range(8)))))
    assert_allclose(found["before"], model(inputs), atol=1e-4)
    assert found["losses"][-1] < found["losses"][0]
