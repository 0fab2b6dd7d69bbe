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
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from pwim_keras.fields import agreement, values
from pwim_keras.fields.comparisons import Evidence, compare
from pwim_keras.fields.facts import Facts
from pwim_keras.fields.judge import FieldJudge
from pwim_keras.fields.spelling_vector import SpellingVector

START = Path(__file__).with_name("start.npz")
# By a pair's `cut`, its highest log odds: any, those of a doubtful match, and those of none.
_CEILINGS = (1e3, 1.0, -2.0)


class Verdict(NamedTuple):
    log_odds: Any  # (pairs,)
    lowest_log_odds: Any  # by the judge who doubts the most
    label_terms: Any  # (cells, LabelTerms)

    @property
    def logits(self) -> tf.Tensor:
        return tf.stack([tf.zeros_like(self.log_odds), self.log_odds], axis=1)


@keras.saving.register_keras_serializable("pwim_keras")
class FieldNetwork(keras.layers.Layer):
    """The trained part. It takes the facts as tensors, so one trace serves any table.

    Args:
        judges: Their log odds are averaged. One alone varies too much on tables unlike its own.
    """

    def __init__(self, judges: int = 2, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.spelling = SpellingVector(values.KNOWN_CHARACTERS, name="spelling")
        self.judges = [FieldJudge(name=f"judge_{at}") for at in range(judges)]
        self.spelling.build((None, values.WORD_CHARACTERS))
        for judge in self.judges:
            judge.build((None, agreement.CELL_WIDTH), (None,), (None, agreement.PAIR_WIDTH))
        self.built = True

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "judges": len(self.judges)}

    def arrays(self) -> dict[str, np.ndarray]:
        return {f"network/{at}": each for at, each in enumerate(self.get_weights())}

    def set_arrays(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.set_weights([arrays[f"network/{at}"] for at in range(len(self.weights))])

    def read(self, parsed: values.Parsed, facts: Facts) -> values.Values:
        return values.counted(parsed, facts, self.spelling)

    def verdict(self, found: Evidence, facts: Facts) -> Verdict:
        cells, pair, pairs, terms = agreement.weighed(found, facts)
        each = [judge(cells, pair, pairs) for judge in self.judges]
        judged = tf.add_n(each) / len(each)  # (pairs,)
        learned = tf.reduce_sum(terms * tf.gather(facts.label_weights, found.field), axis=1)
        scale, shift = facts.label_line[0], facts.label_line[1]
        odds = scale * judged + shift + tf.math.unsorted_segment_sum(learned, pair, tf.size(judged))
        odds = tf.minimum(odds, tf.gather(_CEILINGS, found.cut))
        return Verdict(odds, odds - scale * (judged - tf.reduce_min(each, axis=0)), terms)


@keras.saving.register_keras_serializable("pwim_keras")
class FieldMatching(keras.layers.Layer):
    """The network with one table's facts, which are weights that no gradient changes.

    Args:
        shapes: Of the facts, by their stored names.

    Inputs: `text_a` and `text_b`, raw strings, `(batch,)`. Output: logits, `(batch, 2)`.
    """

    def __init__(self, shapes: Mapping[str, Sequence[int]], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.shapes, self.network = dict(shapes), FieldNetwork(name="network")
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
        facts, rows = Facts.of_stored(own), tf.range(tf.size(text_a))
        read = self.network.read(values.parsed(tf.concat([text_a, text_b], 0), facts), facts)
        return self.network.verdict(compare(read, rows, rows + tf.size(rows)), facts).logits

    def compute_output_spec(self, text_a: Any, text_b: Any) -> keras.KerasTensor:
        return keras.KerasTensor((text_a.shape[0], 2))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "shapes": self.shapes}


def field_model(network: Mapping[str, np.ndarray], facts: Mapping[str, np.ndarray]) -> keras.Model:
    """From two vectors of raw strings to each pair's probabilities of no and yes."""
    matching = FieldMatching({name: each.shape for name, each in facts.items()}, name="matching")
    matching.network.set_arrays(network)
    for name, each in facts.items():
        matching.facts[name].assign(each)
    texts = [keras.Input((), dtype="string", name=name) for name in ("text_a", "text_b")]
    probabilities = keras.layers.Softmax(name="probabilities")(matching(*texts))
    return keras.Model(texts, probabilities, name="fields")
