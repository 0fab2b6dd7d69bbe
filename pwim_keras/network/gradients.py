"""Which loss the word encoder listens to."""

import numpy as np
import tensorflow as tf

from pwim_keras.data.pairs import Pairs
from pwim_keras.network.losses import PairLoss
from pwim_keras.network.model import PWIM

_PAIRS = 32


def lm_gradient_ratio(model: PWIM, pairs: Pairs) -> float | None:
    """The norm of the weighted LM loss's gradient on the word encoder, over the pair loss's.

    It is taken on the same few of `pairs` every time. None if there is no such gradient.
    """
    config, variables = model.config, model.get_layer("words").trainable_weights
    if not (config.lm_weight and variables):
        return None
    some = pairs.take(np.arange(0, len(pairs), max(len(pairs) // _PAIRS, 1))[:_PAIRS])
    inner, preprocessor = model.graph, model.preprocessor
    inputs = preprocessor.call(*map(preprocessor.tokenizer.to_tensor, (some.text_a, some.text_b)))
    with tf.GradientTape(persistent=True) as tape:
        outputs = inner({name: inputs[name] for name in inner.input})
        logits = tf.reduce_mean(tf.nest.flatten(outputs["raw_logits"]), 0)
        targets = some.task.targets(some.labels)
        of_pairs = tf.reduce_mean(PairLoss.of(config, some.task).of_logits(targets, logits))
        of_lm = (
            config.lm_weight * tf.reduce_sum(outputs["lm_loss"]) / tf.maximum(outputs["words"], 1)
        )
    lm, pair = (
        float(
            tf.linalg.global_norm(
                list(map(tf.convert_to_tensor, tape.gradient(loss, variables, None, "zero")))
            )
        )
        for loss in (of_lm, of_pairs)
    )
    return lm / pair if pair else None
