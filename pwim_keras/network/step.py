"""The one training step. Stock `fit` runs it, and so does the loop of `pwim fit`."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.layers.shapes import Tensor
from pwim_keras.network.losses import PairLoss, contrast, matched

Group = tuple[keras.optimizers.Optimizer, Sequence[keras.Variable]]


class Stepping(keras.Model):
    """A model whose update comes out the same on any number of replicas.

    Keras's own step averages uneven shares of a batch wrongly, clips each replica's gradient apart,
    and fails on a replica with no pairs. Another backend keeps its own, and calls `compute_loss`.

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
        x = keras.utils.unpack_x_y_sample_weight(*given)[0]
        return self(_at_least_one(x), training=False)[: tf.shape(x["tokens_a"])[0]]

    def compute_loss(
        self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None, training: bool = True
    ) -> Tensor:
        return self._shares(x, y, sample_weight, training)[0]

    def _measure(self, data: Any, training: bool) -> tuple[Tensor, dict[str, Tensor]]:
        """This replica's share of the loss, and the logs."""
        x, y, weights = keras.utils.unpack_x_y_sample_weight(data)
        loss, probabilities, pairs = self._shares(x, y, weights, training)
        total = next(each for each in self.metrics if each.name == "loss")
        total.update_state(_summed(tf.stop_gradient(loss)), pairs)
        return loss, self.compute_metrics(x, y, probabilities, weights)

    def _shares(self, x: Any, y: Any, weights: Any, training: bool) -> tuple[Tensor, ...]:
        """This replica's share of the loss, its probabilities, and the pairs on all replicas."""
        size = ops.shape(y)[0]
        real = ops.ones((size,))
        weights = real if weights is None else ops.cast(weights, "float32")
        x, y, real, weights = _at_least_one((x, y, real, weights))
        found = self.graph({name: x[name] for name in self.graph.input}, training=training)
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
        penalties = sum(self.graph.losses) / (_replicas() or 1)  # of a user's own layers
        return loss + penalties, ops.softmax(found["logits"])[:size], pairs

    def _pair_losses(self, y: Tensor, logits: Tensor) -> Tensor:
        if isinstance(self.loss, PairLoss):
            return self.loss.of_logits(y, logits)
        own: Any = self.loss
        return getattr(own, "call", own)(y, ops.softmax(logits))

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        """Keras builds from the mean of the replicas' batches, which have to be of one size."""
        on_tensorflow = keras.config.backend() == "tensorflow" and iterator is not None
        if on_tensorflow and self.distribute_strategy.num_replicas_in_sync > 1:
            batch = next(next(iter(iterator))[-1])
            iterator, data_batch = (
                None,
                self.distribute_strategy.experimental_local_results(batch)[0],
            )
        super()._maybe_symbolic_build(iterator=iterator, data_batch=data_batch)


def _replicas() -> int:
    """Their number if this runs on one of several, and else 0."""
    context = tf.distribute.get_replica_context()
    return context.num_replicas_in_sync if context and context.num_replicas_in_sync > 1 else 0


def _summed(values: Any) -> Any:
    return tf.distribute.get_replica_context().all_reduce("SUM", values) if _replicas() else values


def _at_least_one(batch: Any) -> Any:
    """A replica with nothing to do gets a row of zeros: two empty texts, of no weight."""

    def padded(rows: tf.Tensor) -> tf.Tensor:
        missing = tf.maximum(1 - tf.shape(rows)[0], 0)
        return tf.pad(rows, [[0, missing], *[[0, 0]] * (rows.shape.rank - 1)])

    return tf.nest.map_structure(padded, batch) if _replicas() else batch
