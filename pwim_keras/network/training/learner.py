"""The training model with its optimizers, stepped on any devices, and the state to resume from.

Stock `fit` would run the same step, but it cannot resume within an epoch or run on several workers.
"""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.network.model import PWIM
from pwim_keras.network.training.optimizers import build_optimizer
from pwim_keras.network.weights import named_weights
from pwim_keras.runs.vocabulary import Vocabulary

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
        self._strategy = strategy
        keras.utils.set_random_seed(config.seed)
        with strategy.scope():
            self.model = PWIM(config, vocabulary, task)
            layers = sorted(self.model.graph.layers, key=lambda layer: _ORDER.get(layer.name, 1))
            self._state = [each for layer in layers for each in layer.variables]
            trained = [each for layer in layers for each in layer.trainable_weights]
            named = named_weights(self.model)
            pretrained = {id(named[name]) for name in named if name.startswith("backbone/")}
            gentle = {"learning_rate": config.backbone_rate, "weight_decay": 0.01}
            groups = []
            for is_backbone in (False, True):
                if own := [each for each in trained if (id(each) in pretrained) == is_backbone]:
                    settings = config.replace(**gentle) if is_backbone else config
                    groups.append((build_optimizer(settings, total_steps, own), own))
                    self._state += groups[-1][0].variables
            self.model.compile(groups[0][0], jit_compile=False, auto_scale_loss=False)
            self.model.train_with(groups)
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
        model: Any = self.model
        optimizer = model.optimizer
        rate = tf.identity(getattr(optimizer, "inner_optimizer", optimizer).learning_rate)
        model.reset_metrics()
        on_replica = tf.autograph.experimental.do_not_convert(model.train_step)
        logs = self._strategy.run(on_replica, args=(next(batches),))
        logs = self._strategy.experimental_local_results(logs)[0]
        return {**{name: logs[name] for name in model.loss_parts}, "learning_rate": rate}
