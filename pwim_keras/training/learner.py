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
from pwim_keras.models.model import build_network
from pwim_keras.runs.vocabulary import Vocabulary
from pwim_keras.training.losses import LOSSES, smoothed

_WARM_UP = 0.06


class Learner:
    """The training model, its optimizer, and all the state that the two carry between steps."""

    def __init__(
        self,
        config: Config,
        vocabulary: Vocabulary,
        task: Task,
        strategy: tf.distribute.Strategy,
        total_steps: int,
    ) -> None:
        self._config, self._strategy = config, strategy
        # A similarity is shared between two grades already.
        self._smoothing = 0.0 if task.kind == "similarity" else config.label_smoothing
        keras.utils.set_random_seed(config.seed)
        with strategy.scope():
            self.network = build_network(config, vocabulary, task, training=True)
            variables = self.network.model.trainable_variables
            self._optimizer = _optimizer(
                config, total_steps, strategy.num_replicas_in_sync, variables
            )
            self._optimizer.build(variables)
        self._traced_step = tf.function(self._step, autograph=False)

    def step(self, batches: Any) -> dict[str, float]:
        """Learn from the next batch. Returns its losses and the learning rate."""
        return {name: float(value) for name, value in self._traced_step(batches).items()}

    def get_state(self) -> list[np.ndarray]:
        """Weights, dropout's random state, and the optimizer's moments and step count."""
        return [variable.numpy() for variable in self._variables]

    def set_state(self, arrays: Sequence[np.ndarray]) -> None:
        for variable, array in zip(self._variables, arrays, strict=True):
            variable.assign(array)

    @property
    def _variables(self) -> list[keras.Variable]:
        return [*self.network.model.variables, *self._optimizer.variables]

    def _step(self, batches: Any) -> dict[str, tf.Tensor]:
        on_replica = tf.autograph.experimental.do_not_convert(self._replica_step)
        figures = self._strategy.run(on_replica, args=(next(batches),))
        return self._strategy.experimental_local_results(figures)[0]

    def _replica_step(self, batch: dict[str, Any]) -> dict[str, tf.Tensor]:
        model, config, optimizer = self.network.model, self._config, self._optimizer
        with tf.GradientTape() as tape:
            outputs = model({name: batch["inputs"][name] for name in model.input}, training=True)
            targets = smoothed(batch["targets"], self._smoothing)
            members = tf.unstack(outputs["member_logits"], axis=1)
            pair_losses = [LOSSES[config.loss](targets, logits) for logits in members]
            loss = tf.reduce_sum(pair_losses) / (batch["pairs"] * config.members)
            losses = {"pair_loss": loss}
            if "lm_loss" in outputs:
                forward, backward = tf.unstack(outputs["lm_loss"] / batch["tokens"])
                losses |= {"lm_forward_loss": forward, "lm_backward_loss": backward}
                loss += config.lm_weight * (forward + backward)
            loss = optimizer.scale_loss(loss)
        variables = model.trainable_variables
        gradients = [tf.convert_to_tensor(slope) for slope in tape.gradient(loss, variables)]

        replicas = self._strategy.num_replicas_in_sync
        if replicas > 1:
            # The optimizer clips on each replica and then sums over them. Given an equal share of
            # the whole gradient and of the limit, it clips as one device would.
            context = tf.distribute.get_replica_context()
            gradients, losses = context.all_reduce("SUM", (gradients, losses))
            gradients = [slope / replicas for slope in gradients]
        rate = tf.identity(getattr(optimizer, "inner_optimizer", optimizer).learning_rate)
        optimizer.apply(gradients, variables)
        return {**losses, "learning_rate": rate}


def _optimizer(
    config: Config, total_steps: int, replicas: int, variables: list[keras.Variable]
) -> keras.optimizers.Optimizer:
    rate = config.learning_rate
    if config.schedule == "cosine":
        warm_up = max(1, round(_WARM_UP * total_steps))
        rate = keras.optimizers.schedules.CosineDecay(
            rate / 10, max(1, total_steps - warm_up), warmup_target=rate, warmup_steps=warm_up
        )
    shared = {
        "global_clipnorm": config.clip_norm / replicas or None,
        "weight_decay": config.weight_decay or None,
    }
    if config.optimizer == "adam":
        optimizer = keras.optimizers.Adam(rate, **shared)
    else:
        # PyTorch's constants, which the paper trained with. Keras adds epsilon under the root, so
        # its 1e-7 would damp every gradient below 3e-4: most of those in a deep ConvNet.
        optimizer = keras.optimizers.RMSprop(rate, rho=0.99, epsilon=1e-16, **shared)
    # Decay would undo the regressions that the linear paths start from.
    optimizer.exclude_from_weight_decay(
        [each for each in variables if len(each.shape) < 2 or "_path/" in each.path]
    )
    if config.mixed_precision == "float16":
        return keras.optimizers.LossScaleOptimizer(optimizer)
    return optimizer
