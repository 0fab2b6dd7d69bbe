"""A user's own callbacks, encoder and optimizer."""

import keras
import pytest
import tensorflow as tf
from keras import ops
from numpy.testing import assert_allclose

import pwim_keras
from pwim_keras import InputError, Matcher, runs
from pwim_keras.network.training import folds
from tests.tiny import BARE, DEV, TRAIN, start_pwim


@keras.saving.register_keras_serializable("mine")
class MeanOfLetters(keras.layers.Layer):
    def __init__(self, width=3, **kwargs):
        super().__init__(**kwargs)
        self.width, self.dense = width, keras.layers.Dense(width, "tanh")

    def call(self, ngrams, real):
        real = ops.cast(real, ngrams.dtype)[..., None]
        return self.dense(ops.sum(ngrams * real, axis=1) / (ops.sum(real, axis=1) + 1))

    def get_config(self):
        return {**super().get_config(), "width": self.width}


@keras.saving.register_keras_serializable("mine")
class SignDescent(keras.optimizers.SGD):
    def update_step(self, gradient, variable, learning_rate):
        super().update_step(ops.sign(gradient), variable, learning_rate)


class Diary(keras.callbacks.Callback):
    def __init__(self, out):
        self.out, self.events = out, []

    def on_train_batch_end(self, batch, logs):
        self.events.append(batch)

    def on_epoch_end(self, epoch, logs):
        self.events.append((epoch, runs.read_record(self.out).finished, logs["val_max_f1"]))
        self.optimizer = self.model.optimizer


@pytest.mark.slow
def test_own_parts_train_come_back_from_the_run_and_are_exported(tmp_path):
    out, diary = tmp_path / "run", Diary(tmp_path / "run")
    stopper = keras.callbacks.EarlyStopping("val_loss", min_delta=9, patience=1)
    own = {"encoder": MeanOfLetters(5), "optimizer": SignDescent(2e-3, momentum=0.5)}
    matcher = pwim_keras.train(
        TRAIN,
        DEV,
        out=out,
        config=BARE,
        epochs=9,
        tensorboard=False,
        callbacks=[diary, stopper],
        **own,
    )
    first, second = (entry["dev"]["max_f1"] for entry in runs.read_record(out).history)
    assert diary.events == [*range(10), (0, False, first), *range(10), (1, False, second)]
    assert (type(diary.optimizer), diary.optimizer.momentum) == (SignDescent, 0.5)

    scores, loaded = matcher.score(DEV.text_a, DEV.text_b), Matcher.load(out)
    assert loaded.model.get_layer("words").output.shape[-1] == 5
    assert_allclose(loaded.score(DEV.text_a, DEV.text_b), scores)
    served = tf.saved_model.load(str(pwim_keras.export(out, tmp_path / "models").path))
    answer = served.serving_default(tf.constant(DEV.text_a), tf.constant(DEV.text_b))
    assert_allclose(answer["score"], scores, atol=1e-5)

    # A process that has not registered the layer runs no code to get it.
    stranger = start_pwim("score", out, "--pair", "a", "b")
    assert "--import" in stranger.communicate()[1]
    assert stranger.returncode == 2


@pytest.mark.slow
def test_callbacks_hear_of_every_epoch_even_if_the_folds_got_no_better(tmp_path, monkeypatch):
    monkeypatch.setattr(folds, "figure", lambda *_: 0.0)
    diary = Diary(tmp_path)
    pwim_keras.train(TRAIN, out=tmp_path, config=BARE, tensorboard=False, callbacks=[diary])
    events = [each if isinstance(each, int) else each[:1] for each in diary.events]
    assert events == [*range(9), (0,), *range(9), (1,)]


def test_an_unregistered_encoder_is_refused_before_training(tmp_path):
    class Unknown(keras.layers.Layer):
        pass

    with pytest.raises(InputError, match="register_keras_serializable"):
        pwim_keras.train(TRAIN, DEV, out=tmp_path, encoder=Unknown)


@pytest.mark.slow
def test_a_subclass_trains_on_its_own_loss():
    class Gloomy(pwim_keras.PWIM):
        def compute_loss(self, x, y, y_pred, sample_weight=None):
            usual = super().compute_loss(x, y, y_pred, sample_weight)
            return 0 * usual + keras.ops.mean(y_pred[:, 1])

    model = Gloomy.for_pairs(TRAIN, BARE)
    model.compile(keras.optimizers.SGD(1.0))
    data = model.dataset(TRAIN)
    logs = model.fit(data, epochs=3, verbose=0).history
    assert logs["loss"][-1] < 0.05 < 1 < logs["pair_loss"][-1]
