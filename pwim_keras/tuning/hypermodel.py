"""The model as a KerasTuner HyperModel."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import keras_tuner

from pwim_keras import runs
from pwim_keras.api.matcher import Matcher
from pwim_keras.api.plan import Request
from pwim_keras.api.training import split_keywords
from pwim_keras.config import Config
from pwim_keras.network.model import PWIM
from pwim_keras.network.survey import survey_text
from pwim_keras.network.weights import set_arrays
from pwim_keras.progress import Progress
from pwim_keras.tuning.trials import Trials


class HyperModel(keras_tuner.HyperModel):
    """For your own KerasTuner tuners. `fit` runs the same training code as `pwim fit`.

    Each configuration is a run folder under `out`, so a trial that Hyperband promotes goes on
    with its weights and optimizer state. Set Hyperband's `max_epochs` to `epochs`.

    Args:
        train, dev, unlabelled: As for `pwim_keras.train`.
        out: The folder for the trials' runs.
        space: A space file. By default that of `pwim tune`.
        preset, config, **settings: What the trials start from, as for `pwim_keras.train`, whose
            `left`, `right`, `matches` and `examples` it also takes.

    Example:

    >>> hypermodel = HyperModel("pairs.csv", out="search", epochs=4)  # doctest: +SKIP
    >>> tuner = keras_tuner.RandomSearch(hypermodel, hypermodel.objective, 10)  # doctest: +SKIP
    >>> tuner.search()  # doctest: +SKIP
    >>> matcher = hypermodel.matcher(tuner.get_best_hyperparameters()[0])  # doctest: +SKIP
    """

    def __init__(
        self,
        train: Any = None,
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
        sources, own = split_keywords(
            {"train": train, "dev": dev, "unlabelled": unlabelled, **settings}
        )
        request = Request(sources=sources, out=out, preset=preset, config=config, settings=own)
        self._trials = Trials(request, space, Progress())

    @property
    def objective(self) -> keras_tuner.Objective:
        """The dev figure that `fit` reports."""
        return keras_tuner.Objective(self._trials.objective, "max")

    def config(self, hp: keras_tuner.HyperParameters) -> Config:
        """The configuration for these values. Override it to declare a space in Python."""
        return self._trials.base.replace(**self._trials.space.declare(hp))

    def build(self, hp: keras_tuner.HyperParameters) -> keras.Model:
        job = self._trials.job(self.config(hp))
        data = job.data
        vocabulary = survey_text(job.config, data.train, data.unlabelled, data.examples).vocabulary
        return PWIM(job.config, vocabulary, data.train.task)

    def fit(
        self,
        hp: keras_tuner.HyperParameters,
        model: keras.Model,
        epochs: int | None = None,
        callbacks: Sequence[keras.callbacks.Callback] = (),
        **_: Any,
    ) -> dict[str, float]:
        """Train up to `epochs`, with `callbacks` as in `train`. `model` gets the best weights."""
        objective = self._trials.objective

        def name_objective(epoch: int, logs: dict[str, float]) -> None:
            logs[objective] = logs[f"val_{objective}"]

        # The tuner saves the model from a callback of its own. That one hears of the best epoch
        # alone, which may be the starting model or one from an earlier call.
        savers = [each for each in callbacks if type(each).__name__ == "SaveBestEpoch"]
        live = [keras.callbacks.LambdaCallback(on_epoch_end=name_objective)]
        live += [each for each in callbacks if each not in savers]
        result = self._trials.run(self.config(hp), epochs, live)
        if result.score is None:
            raise keras_tuner.errors.FailedTrialError(result.failure)
        set_arrays(model, runs.open_run(result.path).weights)
        logs = {objective: result.score}
        keras.callbacks.CallbackList(savers, model=model).on_epoch_end(result.epochs - 1, logs)
        return logs

    def matcher(self, hp: keras_tuner.HyperParameters) -> Matcher:
        """The trained model of a trial that has run."""
        return Matcher.load(self._trials.job(self.config(hp)).out)
