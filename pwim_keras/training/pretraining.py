"""Training the word vectors on unlabelled text, by the language model alone."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from pwim_keras.models.model import build_network
from pwim_keras.runs.vocabulary import Vocabulary
from pwim_keras.text.preprocessor import Preprocessor
from pwim_keras.training.job import Job

_TEXTS_A_STEP, _MOST_PASSES, _LEARNING_RATE = 64, 5, 3e-3
_STEPS_A_NOTE = 500
# Of the change to the word vectors. Words that fit the same place need not mean the same, and with
# the whole change kept, the pair model does worse than with none.
_SHARE_KEPT = 0.25


def pretrain(
    job: Job,
    vocabulary: Vocabulary,
    weights: dict[str, np.ndarray],
    preprocessor: Preprocessor,
    note: Callable[[str], None],
) -> dict[str, np.ndarray]:
    """New values for `weights`. It runs on one device, in a model of its own."""
    config, texts = job.config.replace(mixed_precision="off"), job.data.unlabelled
    network = build_network(config, vocabulary, job.data.train.task, training=True)
    network.set_weights(weights)
    model = network.model
    variables = [
        *network.words.trainable_variables,
        *model.get_layer("language_model").trainable_weights,
    ]
    steps = min(config.lm_steps, -(-_MOST_PASSES * len(texts) // _TEXTS_A_STEP))
    rate = keras.optimizers.schedules.CosineDecay(_LEARNING_RATE, steps, alpha=0.1)
    optimizer = keras.optimizers.Adam(rate, global_clipnorm=config.clip_norm or None)
    optimizer.build(variables)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def step(batch: tf.Tensor) -> tf.Tensor:
        # As pairs, whose comparison is never asked for and so never run.
        inputs = preprocessor(*tf.split(batch, 2))
        tokens = sum(tf.reduce_sum(tf.sign(inputs[f"tokens_{side}"])) for side in "ab")
        with tf.GradientTape() as tape:
            outputs = model({name: inputs[name] for name in model.input}, training=True)
            loss = tf.reduce_mean(outputs["lm_loss"]) / tf.cast(tf.maximum(tokens, 1), tf.float32)
        optimizer.apply(list(map(tf.convert_to_tensor, tape.gradient(loss, variables))), variables)
        return loss

    note(f"Pre-training the word vectors on {len(texts):,} texts, for {steps:,} steps.")
    random, losses = np.random.default_rng(config.seed), []
    # Neighbours in this order are of similar length, so a batch has little padding.
    by_length = np.argsort(random.random(len(texts)) + [len(text) // 16 for text in texts])
    for number, start in enumerate(random.integers(len(texts), size=steps), start=1):
        rows = by_length.take(range(start, start + _TEXTS_A_STEP), mode="wrap")
        losses.append(float(step(preprocessor.tokenizer.to_tensor(texts[row] for row in rows))))
        if number % _STEPS_A_NOTE == 0 or number == steps:
            note(f"Pre-training, step {number:,}/{steps:,}: LM loss {np.mean(losses[-50:]):.3f}")
    trained = network.get_weights()
    for name in (weight.path for weight in network.words.weights):
        trained[name] = weights[name] + _SHARE_KEPT * (trained[name] - weights[name])
    return trained
