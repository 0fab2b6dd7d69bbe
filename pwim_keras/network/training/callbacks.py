"""Telling Keras callbacks what Keras's own `fit` would tell them."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras

from pwim_keras.network.training.job import Job


class Callbacks:
    """Epochs count from 0. Logs hold `loss` and its parts, and each dev figure as `val_NAME`."""

    def __init__(
        self,
        listeners: Sequence[keras.callbacks.Callback],
        model: keras.Model,
        job: Job,
        steps: int,
    ) -> None:
        self._list = keras.callbacks.CallbackList(
            list(listeners), model=model, epochs=job.epochs, steps=steps, verbose=0
        )
        self._model, self._steps = model, steps
        self._epoch, self._logs = -1, dict[str, float]()
        self.any, model.stop_training = bool(listeners), False

    @property
    def stop_training(self) -> bool:
        return bool(self._model.stop_training)

    def begin(self) -> None:
        self._list.on_train_begin()

    def begin_step(self, step: int) -> None:
        """`step` counts from 0 over the whole run."""
        epoch, batch = divmod(step, self._steps)
        if epoch != self._epoch:
            self._epoch = epoch
            self._list.on_epoch_begin(epoch)
        self._list.on_train_batch_begin(batch)

    def end_step(self, step: int, losses: Mapping[str, float]) -> None:
        self._list.on_train_batch_end(step % self._steps, self._with_total(losses))

    def end_epoch(self, entry: Mapping[str, Any]) -> None:
        figures = {f"val_{name}": v for name, v in entry["dev"].items() if isinstance(v, float)}
        self._logs = self._with_total(entry["losses"]) | figures
        self._list.on_epoch_end(entry["epoch"] - 1, dict(self._logs))

    def end(self) -> None:
        self._list.on_train_end(self._logs)

    def _with_total(self, losses: Mapping[str, float]) -> dict[str, float]:
        total = sum(self._model.loss_parts[name] * losses[name] for name in losses)
        return {"loss": total, **losses}
