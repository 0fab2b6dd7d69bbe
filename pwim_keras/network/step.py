"""The one training step. Stock `fit` runs it, and so does the loop of `pwim fit`."""

import threading
from collections.abc import Sequence
from functools import partial
from inspect import signature
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.layers.shapes import Tensor
from pwim_keras.network.losses import PairLoss, contrast, matched

Group = tuple[keras.optimizers.Optimizer, Sequence[keras.Variable]]
_REAL = "is_real"
# The outputs of the step that this thread is in. Each replica has a thread of its own.
_PASS = threading.local()


class Stepping(keras.Model):
    """A model whose update comes out the same on any number of replicas.

    Keras's own step averages uneven shares of a batch wrongly, clips each replica's gradient apart,
    and fails on a replica with no pairs. Another backend keeps its own.

    Attributes:
        graph: The same layers, giving all that the losses need.
    """

    config: Config
    task: Task
    graph: keras.Model

    def compile(
        self, optimizer: Any = "rmsprop", loss: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        """Keras's own, but without a `loss` it uses the configuration's."""
        loss = PairLoss.of(self.config, self.task) if loss is None else keras.losses.get(loss)
        super().compile(optimizer, loss, *args, **kwargs)
        self.part_trackers = [keras.metrics.Mean(name=name) for name in self.loss_parts]
        self.train_with([])

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Keras leaves this to a model that has a `compile` of its own."""
        self.compile(**keras.saving.deserialize_keras_object(config))
        self.optimizer.build(self.trainable_variables)

    def train_with(self, groups: Sequence[Group]) -> None:
        """Give each group of weights its optimizer. The first has to be the compiled one."""
        self.__dict__["_groups"] = groups  # past Keras's tracking, which would save them again

    @property
    def loss_parts(self) -> dict[str, float]:
        """The weight of each part of the loss, by its name in the logs."""
        config, lm = self.config, ("lm_forward_loss", "lm_backward_loss")
        parts = {"pair_loss": 1.0, "contrast_loss": config.contrast * config.reads_overlap}
        return {k: v for k, v in (parts | dict.fromkeys(lm, config.lm_weight)).items() if v}

    def train_step(self, *given: Any) -> Any:
        if keras.config.backend() != "tensorflow":
            return super().train_step(*given)
        groups = self._groups or [(self.optimizer, self.trainable_weights)]
        with tf.GradientTape() as tape:
            loss, logs = self._measure(given[0], training=True)
            scaled = self.optimizer.scale_loss(loss)
        slopes = tape.gradient(scaled, [own for _, own in groups], None, "zero")
        slopes = _summed(tf.nest.map_structure(tf.convert_to_tensor, slopes))
        # An optimizer clips on each replica, and then sums over them. So one brings everything.
        is_first = tf.equal(tf.distribute.get_replica_context().replica_id_in_sync_group, 0)
        for (optimizer, own), found in zip(groups, slopes, strict=True):
            scale = optimizer.scale_loss(1.0) / self.optimizer.scale_loss(1.0)
            share = scale * tf.cast(is_first, tf.float32)
            optimizer.apply([slope * share for slope in found], own)
        return logs

    def test_step(self, *given: Any) -> Any:
        if keras.config.backend() != "tensorflow":
            return super().test_step(*given)
        return self._measure(given[0], training=False)[1]

    def predict_step(self, *given: Any) -> Any:
        if not _replicas():
            return super().predict_step(*given)
        x = _without_filling(*given)[0]
        return self(_at_least_one(x), training=False)[: tf.shape(x["tokens_a"])[0]]

    def fit(self, x: Any = None, *args: Any, validation_data: Any = None, **kwargs: Any) -> Any:
        if validation_data is not None:
            kwargs["validation_data"] = self._even(validation_data)
        return super().fit(self._even(x), *args, **kwargs)

    def evaluate(self, x: Any = None, *args: Any, **kwargs: Any) -> Any:
        return super().evaluate(self._even(x), *args, **kwargs)

    def predict(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        return super().predict(self._even(x), *args, **kwargs)

    def compute_loss(
        self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None, training: bool = True
    ) -> Tensor:
        """This replica's share of the loss. Every step calls it, so a subclass can change it."""
        real = ops.ones((ops.shape(y)[0],))
        weights = real if sample_weight is None else ops.cast(sample_weight, "float32")
        x, y, real, weights = _at_least_one((x, y, real, weights))
        # The losses need more than `y_pred`. This class's own steps have the rest at hand.
        found = getattr(_PASS, "found", None) or self._forward(x, training)
        pairs, words = _summed([ops.sum(real), found.get("words", ops.zeros(()))])

        def mean(losses: list[Tensor]) -> Tensor:
            """An ensemble has a loss for each member."""
            return ops.sum(sum(losses) * weights) / (pairs * len(losses))

        heads = keras.tree.flatten(found["raw_logits"])
        parts = {"pair_loss": mean([self._pair_losses(y, logits) for logits in heads])}
        if "contrast_loss" in self.loss_parts:
            gists, is_match = keras.tree.flatten(found["gists"]), matched(y, self.task)
            parts["contrast_loss"] = mean([contrast(is_match, g, x.get("kin")) for g in gists])
        if "lm_loss" in found:
            forward, backward = ops.unstack(found["lm_loss"] / ops.maximum(words, 1))
            parts |= {"lm_forward_loss": forward, "lm_backward_loss": backward}
        whole = _summed({name: ops.stop_gradient(part) for name, part in parts.items()})
        for tracker in self.part_trackers:
            tracker.update_state(whole[tracker.name], pairs)
        loss = sum(weight * parts[name] for name, weight in self.loss_parts.items())
        return loss + sum(self.graph.losses) / (_replicas() or 1)  # of a user's own layers

    def _measure(self, data: Any, training: bool) -> tuple[Tensor, dict[str, Tensor]]:
        """This replica's share of the loss, and the logs."""
        x, y, weights = _without_filling(data)
        size, found = ops.shape(y)[0], self._forward(_at_least_one(x), training)
        probabilities = ops.softmax(found["logits"])[:size]
        # Keras lets a subclass leave this argument out.
        told = (
            {"training": training} if "training" in signature(self.compute_loss).parameters else {}
        )
        _PASS.found = found
        try:
            loss = self.compute_loss(x=x, y=y, y_pred=probabilities, sample_weight=weights, **told)
        finally:
            _PASS.found = None
        total = next(each for each in self.metrics if each.name == "loss")
        total.update_state(*_summed([tf.stop_gradient(loss), tf.cast(size, tf.float32)]))
        return loss, self.compute_metrics(x, y, probabilities, weights)

    def _forward(self, x: Any, training: bool) -> dict[str, Any]:
        return self.graph({name: x[name] for name in self.graph.input}, training=training)

    def _pair_losses(self, y: Tensor, logits: Tensor) -> Tensor:
        if isinstance(self.loss, PairLoss):
            return self.loss.of_logits(y, logits)
        own: Any = self.loss
        return getattr(own, "call", own)(y, ops.softmax(logits))

    def _even(self, data: Any) -> Any:
        """Keras builds from the mean of the replicas' shares of a batch, so they have to be equal.

        Rows are added to make them so, and each step takes those away again.
        """
        if keras.config.backend() != "tensorflow" or not isinstance(data, tf.data.Dataset):
            return data
        replicas = self.distribute_strategy.num_replicas_in_sync

        def filled(*batch: Any) -> Any:
            real = batch[0].get(_REAL, tf.ones_like(batch[0]["tokens_a"][:, 0]))
            marked = ({**batch[0], _REAL: real}, *batch[1:])
            return tf.nest.map_structure(partial(_longer, by=-tf.size(real) % replicas), marked)

        return data.map(tf.autograph.experimental.do_not_convert(filled)) if replicas > 1 else data


def _replicas() -> int:
    """Their number if this runs on one of several, and else 0."""
    context = tf.distribute.get_replica_context()
    return context.num_replicas_in_sync if context and context.num_replicas_in_sync > 1 else 0


def _summed(values: Any) -> Any:
    return tf.distribute.get_replica_context().all_reduce("SUM", values) if _replicas() else values


def _at_least_one(batch: Any) -> Any:
    """A replica with nothing to do gets a row of zeros: two empty texts, of no weight."""
    if not _replicas():
        return batch
    return tf.nest.map_structure(
        lambda rows: _longer(rows, tf.nn.relu(1 - tf.shape(rows)[0])), batch
    )


def _without_filling(data: Any) -> tuple[Any, Any, Any]:
    batch = keras.utils.unpack_x_y_sample_weight(data)
    if _REAL not in batch[0]:
        return batch
    size = tf.reduce_sum(batch[0][_REAL])
    return tf.nest.map_structure(lambda rows: None if rows is None else rows[:size], batch)


def _longer(rows: tf.Tensor, by: tf.Tensor) -> tf.Tensor:
    return tf.pad(rows, [[0, by], *[[0, 0]] * (rows.shape.rank - 1)])
