"""One optimisation step that comes out the same on any number of replicas.

Keras's `fit` is not used. Across replicas it averages uneven batches wrongly, clips each replica's
gradient apart, cannot take string inputs, and does not run on several workers.
"""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.models.losses import PairLoss, contrast
from pwim_keras.models.model import PWIM
from pwim_keras.models.weights import named_weights
from pwim_keras.runs.vocabulary import Vocabulary
from pwim_keras.training.optimizers import build_optimizer

# A checkpoint holds the layers' variables by position, in this order. Random states come second.
_ORDER = {"words": 0, "language_model": 2, "contexts": 3, "comparer": 4}


class Learner:
    """The training model, its optimizers, and all the state that they carry between steps."""

    def __init__(
        self,
        config: Config,
        vocabulary: Vocabulary,
        task: Task,
        strategy: tf.distribute.Strategy,
        total_steps: int,
    ) -> None:
        self._config, self._strategy, self._loss = config, strategy, PairLoss.of(config, task)
        keras.utils.set_random_seed(config.seed)
        with strategy.scope():
            self.model = PWIM(config, vocabulary, task)
            self._inner = self.model.with_inner_outputs()
            layers = sorted(self._inner.layers, key=lambda layer: _ORDER.get(layer.name, 1))
            self._state = [each for layer in layers for each in layer.variables]
            trained = [each for layer in layers for each in layer.trainable_weights]
            named = named_weights(self.model)
            pretrained = {id(named[name]) for name in named if name.startswith("backbone/")}
            gentle = {"learning_rate": config.backbone_rate, "weight_decay": 0.01}
            # Each optimizer, with the variables that it trains.
            self._groups = []
            for is_backbone in (False, True):
                if own := [each for each in trained if (id(each) in pretrained) == is_backbone]:
                    settings = config.replace(**gentle) if is_backbone else config
                    replicas = strategy.num_replicas_in_sync
                    self._groups.append(
                        (build_optimizer(settings, total_steps, replicas, own), own)
                    )
                    self._state += self._groups[-1][0].variables
            # Callbacks look for it there.
            self.model.compile(self._groups[0][0], jit_compile=False, auto_scale_loss=False)
        self._traced_step = tf.function(self._step, autograph=False)

    def step(self, batches: Any) -> dict[str, float]:
        """Learn from the next batch. Returns its losses and the learning rate."""
        return {name: float(value) for name, value in self._traced_step(batches).items()}

    def get_state(self) -> list[np.ndarray]:
        """Weights, dropout's random state, and the optimizers' moments and step counts."""
        return [variable.numpy() for variable in self._state]

    def set_state(self, arrays: Sequence[np.ndarray]) -> None:
        for variable, array in zip(self._state, arrays, strict=True):
            variable.assign(array)

    def _step(self, batches: Any) -> dict[str, tf.Tensor]:
        on_replica = tf.autograph.experimental.do_not_convert(self._replica_step)
        figures = self._strategy.run(on_replica, args=(next(batches),))
        return self._strategy.experimental_local_results(figures)[0]

    def _replica_step(self, batch: dict[str, Any]) -> dict[str, tf.Tensor]:
        first = self._groups[0][0]
        rate = tf.identity(getattr(first, "inner_optimizer", first).learning_rate)
        with tf.GradientTape() as tape:
            loss, losses = self._losses(batch)
            scaled = first.scale_loss(loss)
        slopes = tape.gradient(scaled, [own for _, own in self._groups], None, "zero")
        slopes = tf.nest.map_structure(tf.convert_to_tensor, slopes)
        # An optimizer clips on each replica and then sums over them. Given an equal share of the
        # whole gradient and of the limit, it clips as one device would.
        slopes, losses = self._summed((slopes, losses))
        for (optimizer, own), found in zip(self._groups, slopes, strict=True):
            share = (
                optimizer.scale_loss(1.0)
                / first.scale_loss(1.0)
                / self._strategy.num_replicas_in_sync
            )
            optimizer.apply([slope * share for slope in found], own)
        return {**losses, "learning_rate": rate}

    def _losses(self, batch: dict[str, Any]) -> tuple[tf.Tensor, dict[str, tf.Tensor]]:
        """This replica's share of the loss, and of each of its parts."""
        config, model = self._config, self._inner
        outputs = model({name: batch["inputs"][name] for name in model.input}, training=True)
        pairs, members = (
            batch["pairs"] * config.members,
            tf.unstack(outputs["member_logits"], axis=1),
        )
        loss = (
            tf.reduce_sum([self._loss.of_logits(batch["targets"], each) for each in members])
            / pairs
        )
        losses = {"pair_loss": loss}
        if "gists" in outputs and config.contrast:
            gists = tf.unstack(outputs["gists"], axis=1)
            missed = [contrast(batch["matched"], each, batch["kin"]) for each in gists]
            losses["contrast_loss"] = tf.reduce_sum(missed) / pairs
            loss += config.contrast * losses["contrast_loss"]
        if "lm_loss" in outputs:
            words = tf.maximum(self._summed(tf.stop_gradient(outputs["words"])), 1)
            forward, backward = tf.unstack(outputs["lm_loss"] / words)
            losses |= {"lm_forward_loss": forward, "lm_backward_loss": backward}
            loss += config.lm_weight * (forward + backward)
        return loss + tf.add_n([0.0, *self._penalties()]), losses

    def _penalties(self) -> list[tf.Tensor]:
        """The regularisers of a user's own layers."""
        return [each / self._strategy.num_replicas_in_sync for each in self._inner.losses]

    def _summed(self, values: Any) -> Any:
        if self._strategy.num_replicas_in_sync == 1:
            return values
        return tf.distribute.get_replica_context().all_reduce("SUM", values)
