"""The model as a KerasTuner HyperModel."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import keras_tuner

from pwim_keras import runs
from pwim_keras.config import Config
from pwim_keras.data.rows import read_unlabelled
from pwim_keras.matcher import Matcher
from pwim_keras.models.model import assign_weights, build_network
from pwim_keras.training.api import read_source
from pwim_keras.training.job import choose_config, prepare_data
from pwim_keras.training.observers import Observer
from pwim_keras.training.start import survey_text
from pwim_keras.tuning.space import Space
from pwim_keras.tuning.trials import Trials


class HyperModel(keras_tuner.HyperModel):
    """For your own KerasTuner tuners. `fit` runs the same training code as `pwim fit`.

    Each configuration is a run folder under `out`, so a trial that Hyperband promotes goes on
    with its weights and optimizer state. Set Hyperband's `max_epochs` to `epochs`.

    Args:
        train, dev, unlabelled: As for `pwim_keras.train`.
        out: The folder for the trials' runs.
        space: A space file. By default that of `pwim tune`.
        preset, config, **settings: What the trials start from, as for `pwim_keras.train`.

    Example:

    >>> hypermodel = HyperModel("pairs.csv", out="search", epochs=4)  # doctest: +SKIP
    >>> tuner = keras_tuner.RandomSearch(hypermodel, hypermodel.objective, 10)  # doctest: +SKIP
    >>> tuner.search()  # doctest: +SKIP
    >>> matcher = hypermodel.matcher(tuner.get_best_hyperparameters()[0])  # doctest: +SKIP
    """

    def __init__(
        self,
        train: Any,
        dev: Any = None,
        *,
        unlabelled: Any = None,
        out: str | Path,
        space: str | Path | None = None,
        preset: str | None = None,
        config: Config | str | Path | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(name="pwim")
        self._space = Space.load(space).without(settings)
        base = choose_config(preset or self._space.preset, config, None, settings)
        self._space.check(base)
        train = read_source(train, None)
        dev = None if dev is None else read_source(dev, train.task)
        texts = [] if unlabelled is None else read_unlabelled(unlabelled)[0]
        self._trials = Trials(base, prepare_data(base, train, dev, None, texts), Path(out))

    @property
    def objective(self) -> keras_tuner.Objective:
        """The dev figure that `fit` reports."""
        return keras_tuner.Objective(self._trials.objective, "max")

    def config(self, hp: keras_tuner.HyperParameters) -> Config:
        """The configuration for these values. Override it to declare a space in Python."""
        return self._trials.base.replace(**self._space.declare(hp))

    def build(self, hp: keras_tuner.HyperParameters) -> keras.Model:
        job = self._trials.job(self.config(hp))
        vocabulary = survey_text(job).vocabulary
        return build_network(job.config, vocabulary, job.data.train.task, training=True).model

    def fit(
        self,
        hp: keras_tuner.HyperParameters,
        model: keras.Model,
        epochs: int | None = None,
        callbacks: Sequence[keras.callbacks.Callback] = (),
        **_: Any,
    ) -> dict[str, float]:
        """Train up to `epochs`, and leave the best weights in `model`."""
        result = self._trials.run(self.config(hp), epochs, Observer())
        if result.score is None:
            raise keras_tuner.errors.FailedTrialError(result.failure)
        assign_weights(model, runs.open_run(result.path).weights)
        # The tuner saves the model, for `get_best_models` and for Hyperband, from a callback.
        logs = {self._trials.objective: result.score}
        listeners = keras.callbacks.CallbackList(list(callbacks), model=model)
        listeners.on_train_begin()
        listeners.on_epoch_begin(result.epochs - 1)
        listeners.on_epoch_end(result.epochs - 1, logs)
        listeners.on_train_end(logs)
        return logs

    def matcher(self, hp: keras_tuner.HyperParameters) -> Matcher:
        """The trained model of a trial that has run."""
        return Matcher.load(self._trials.job(self.config(hp)).out)
