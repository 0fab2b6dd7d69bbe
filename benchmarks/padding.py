"""Paper-size training speed, beside the same model with every text padded to 48 words.

    python benchmarks/padding.py --preset paper-cnn-unigram --corpus twitter-url

"padded" still encodes each distinct word of a batch once. "padded_plainly" encodes all 48 places of
every text, as a model that takes fixed-size arrays of characters does.
"""

import argparse
import time

import tensorflow as tf
from measuring import keep
from stepping import Stepping, add_flags

from pwim_keras.text.preprocessor import Preprocessor

_SIDE, _ROUNDS = 48, 3


class Padded(Preprocessor):
    def call(self, text_a: tf.Tensor, text_b: tf.Tensor) -> dict[str, tf.Tensor]:
        inputs = super().call(text_a, text_b)
        for name in ("tokens_a", "tokens_b"):
            inputs[name] = tf.pad(inputs[name], [[0, 0], [0, _SIDE]])[:, :_SIDE]
        return inputs


class PaddedPlainly(Padded):
    def call(self, text_a: tf.Tensor, text_b: tf.Tensor) -> dict[str, tf.Tensor]:
        inputs = super().call(text_a, text_b)
        tokens = tf.stack([inputs.pop("tokens_a"), inputs.pop("tokens_b")])
        rows = tf.concat([[0], tf.reshape(tokens, [-1])], axis=0)
        places = tf.reshape(tf.range(1, tf.size(rows)), tf.shape(tokens)) * tf.sign(tokens)
        table = {name: tf.gather(column, rows) for name, column in inputs.items()}
        return {**table, "tokens_a": places[0], "tokens_b": places[1]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_flags(parser, "paper-cnn-unigram")
    args = parser.parse_args()
    stepping = Stepping(args)
    kinds = {
        "by_length": (Preprocessor, 6),
        "padded": (Padded, 1),
        "padded_plainly": (PaddedPlainly, 1),
    }
    streams = {name: stepping.stream(kind) for name, (kind, _) in kinds.items()}
    seconds = dict.fromkeys(kinds, 0.0)
    for turn in range(1 + _ROUNDS):  # the first traces the graphs
        for name, (_, steps) in kinds.items():
            started = time.perf_counter()
            for _ in range(steps if turn else 1):
                stepping.learner.step(streams[name])
            seconds[name] += (time.perf_counter() - started) / steps if turn else 0
    rates = {
        name: round(_ROUNDS * stepping.config.batch_size / s, 1) for name, s in seconds.items()
    }
    keep(f"padding/{args.corpus}.{args.preset}", {"pairs_a_second": rates})


if __name__ == "__main__":
    main()
