"""The model of a table's fields: a network that ships trained, and facts about the table at hand.

    raw records -> values, each spelt one way       kinds.py, canonical.py, values.py
                -> a vector for each word           spelling_vector.py
                -> comparisons of each field        cells.py, comparisons.py
                -> levels and match weights         agreement.py, from facts.py
                -> one verdict                      judge.py
                -> what labels have corrected       a linear path

`python -m start` trains the network on generated tables. Fitting changes only the facts.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from pwim_keras.execution.chunks import in_chunks, unsort
from pwim_keras.fields import agreement, values
from pwim_keras.fields.comparisons import CHANNELS, Evidence, compare
from pwim_keras.fields.facts import Facts
from pwim_keras.fields.judge import FieldJudge
from pwim_keras.fields.second_values import best_way
from pwim_keras.fields.spelling_vector import SpellingVector

START = Path(__file__).with_name("start.npz")
# By a pair's `cut`, its highest log odds: any, those of a doubtful match, and those of none.
_CEILINGS = (1e3, 1.0, -2.0)
# The most pairs of words in one chunk, and the fewest words that a record is taken to have.
WORD_PAIRS, LEAST_WORDS = 2**19, 11


class Verdict(NamedTuple):
    log_odds: Any  # (pairs,)
    label_terms: Any  # (cells, LabelTerms)

    @property
    def logits(self) -> tf.Tensor:
        return tf.stack([tf.zeros_like(self.log_odds), self.log_odds], axis=1)


@keras.saving.register_keras_serializable("pwim_keras")
class FieldNetwork(keras.layers.Layer):
    """The trained part. It takes the facts as tensors, so one trace serves any table.

    Args:
        judges: Their log odds are averaged. One alone varies too much on tables unlike its own.
        units: Of a judge.
        cell_width: How much of what is known of a cell they read.
    """

    def __init__(
        self,
        judges: int = 2,
        units: int = 64,
        cell_width: int = agreement.FIRST_CELL_WIDTH,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.sizes = {"judges": judges, "units": units, "cell_width": cell_width}
        self.spelling = SpellingVector(values.KNOWN_CHARACTERS, name="spelling")
        self.judges = [FieldJudge(units, name=f"judge_{at}") for at in range(judges)]
        self.spelling.build((None, values.WORD_CHARACTERS))
        for judge in self.judges:
            judge.build((None, cell_width), (None,), (None, agreement.PAIR_WIDTH))
        self.built = True

    @classmethod
    def untrained(cls) -> "FieldNetwork":
        return cls(4, 96, agreement.CELL_WIDTH, name="network")

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray]) -> "FieldNetwork":
        """From `arrays`, whose shapes say what sizes it has."""
        own = [
            arrays[f"network/{at}"] for at in range(sum(n.startswith("network/") for n in arrays))
        ]
        ends = [at for at, each in enumerate(own) if each.shape == (1,)]  # each judge's last bias
        width, units = own[ends[0] - 9].shape
        network = cls(len(ends), units, width, name="network")
        network.set_weights(own)
        return network

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **self.sizes}

    def arrays(self) -> dict[str, np.ndarray]:
        return {f"network/{at}": each for at, each in enumerate(self.get_weights())}

    def read(self, parsed: values.Parsed, facts: Facts) -> values.Values:
        return values.counted(parsed, facts, self.spelling)

    def verdict(self, found: Evidence, facts: Facts) -> Verdict:
        cells, pair, pairs, terms = agreement.weighed(found, facts)
        each = [judge(cells[:, : self.sizes["cell_width"]], pair, pairs) for judge in self.judges]
        judged = tf.add_n(each) / len(each)  # (pairs,)
        learned = tf.reduce_sum(terms * tf.gather(facts.label_weights, found.field), axis=1)
        weights = tf.gather(facts.channel_weights[:, : len(CHANNELS)], found.field)
        learned += tf.reduce_sum(found.cells * weights, axis=1)
        scale, shift = facts.label_line[0], facts.label_line[1]
        odds = scale * judged + shift + tf.math.unsorted_segment_sum(learned, pair, tf.size(judged))
        odds = tf.minimum(odds, tf.gather(_CEILINGS, found.cut))
        return Verdict(odds, terms)

    def score(self, facts: Facts, texts: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
        """For `(2, pairs)` places in `texts`, two logits and the `cut`: `(pairs, 3)`."""
        read = self.read(values.parsed(texts, facts), facts)

        def some(pairs: tf.Tensor) -> tf.Tensor:
            found = compare(read, *tf.unstack(tf.gather(rows, pairs, axis=1), num=2))
            logits = self.verdict(found, facts).logits
            return tf.concat([logits, tf.cast(found.cut, tf.float32)[:, None]], axis=1)

        words = tf.gather(read.word_starts[1:] - read.word_starts[:-1], rows)
        sides = tf.maximum(tf.reduce_max(words, 0), LEAST_WORDS)
        return unsort(*in_chunks(some, sides, sides * sides, WORD_PAIRS, 3))


@keras.saving.register_keras_serializable("pwim_keras")
class FieldMatching(keras.layers.Layer):
    """The network with one table's facts, which are weights that no gradient changes.

    Args:
        shapes: Of the facts, by their stored names.
        sizes: The network's arguments.

    Inputs: `text_a` and `text_b`, raw strings, `(batch,)`. Output: logits, `(batch, 2)`.
    """

    def __init__(
        self,
        shapes: Mapping[str, Sequence[int]],
        sizes: Mapping[str, int] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.shapes, self.network = dict(shapes), FieldNetwork(**(sizes or {}), name="network")
        self.facts = {
            name: self.add_weight(
                tuple(shapes[name]), "zeros", own.dtype, trainable=False, autocast=False, name=name
            )
            for name, own in Facts.blank(1).stored().items()
            if name in shapes
        }
        self.built = True

    def call(self, text_a: tf.Tensor, text_b: tf.Tensor) -> tf.Tensor:
        own = {name: tf.convert_to_tensor(each.value) for name, each in self.facts.items()}
        return best_way(partial(self.network.score, Facts.of_stored(own)), text_a, text_b)[:, :2]

    def compute_output_spec(self, text_a: Any, text_b: Any) -> keras.KerasTensor:
        return keras.KerasTensor((text_a.shape[0], 2))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "shapes": self.shapes, "sizes": dict(self.network.sizes)}


def field_model(network: FieldNetwork, facts: Mapping[str, np.ndarray]) -> keras.Model:
    """From two vectors of raw strings to each pair's probabilities of no and yes."""
    shapes = {name: each.shape for name, each in facts.items()}
    matching = FieldMatching(shapes, network.sizes, name="matching")
    matching.network.set_weights(network.get_weights())
    for name, each in facts.items():
        matching.facts[name].assign(each)
    texts = [keras.Input((), dtype="string", name=name) for name in ("text_a", "text_b")]
    probabilities = keras.layers.Softmax(name="probabilities")(matching(*texts))
    return keras.Model(texts, probabilities, name="fields")
