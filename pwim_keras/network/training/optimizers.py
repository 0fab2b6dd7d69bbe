"""A configuration's optimizer."""

import json
from typing import Any

import keras

from pwim_keras.config import Config
from pwim_keras.errors import InputError
from pwim_keras.network.registered import registered
from pwim_keras.wording import option

_WARM_UP = 0.06
# PyTorch's constants, which the paper trained with. Keras adds epsilon under the root, so its 1e-7
# would damp every gradient below 3e-4: most of those in a deep ConvNet.
_DEFAULTS = {"rmsprop": {"rho": 0.99, "epsilon": 1e-16}}


def build_optimizer(
    config: Config, total_steps: int, variables: list[keras.Variable]
) -> keras.optimizers.Optimizer:
    rate: Any = config.learning_rate
    if config.schedule == "cosine":
        warm_up = max(1, round(_WARM_UP * total_steps))
        rate = keras.optimizers.schedules.CosineDecay(
            rate / 10, max(1, total_steps - warm_up), warmup_target=rate, warmup_steps=warm_up
        )
        rate = keras.optimizers.schedules.serialize(rate)
    own = _DEFAULTS.get(config.optimizer, {}) | json.loads(config.optimizer_settings)
    shared = {"learning_rate": rate, "weight_decay": config.weight_decay or None}
    if not any(own.get(name) for name in ("clipnorm", "clipvalue", "global_clipnorm")):
        shared["global_clipnorm"] = config.clip_norm or None
    if ">" in config.optimizer:
        base = keras.optimizers.Optimizer
        optimizer = registered(config.optimizer, config.optimizer_settings, base, **shared)
    else:
        try:
            optimizer = type(keras.optimizers.get(config.optimizer)).from_config(own | shared)
        except (TypeError, ValueError) as error:
            raise InputError(f"{error} Check {option('optimizer_settings')}.") from None
    # Decay would undo the regressions that the linear paths start from.
    optimizer.exclude_from_weight_decay(
        [each for each in variables if len(each.shape) < 2 or "_path" in each.path]
    )
    if config.mixed_precision == "float16":
        optimizer = keras.optimizers.LossScaleOptimizer(optimizer)
    optimizer.build(variables)
    return optimizer
