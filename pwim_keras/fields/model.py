"""The model of a table's fields: a network that ships trained, and facts about the table at hand.

    raw records -> values, each spelt one way       text/canonical.py, text/values.py
                -> a vector for each word           SpellingVector
                -> evidence for each field          text/evidence.py
                -> how telling that is here         text/agreement.py
                -> one verdict                      FieldJudge
                -> what labels have corrected       a linear path

`benchmarks/start/train.py` trains the network on generated tables. Fitting changes only the facts.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from pwim_keras.fields import agreement, values
from pwim_keras.fields import comparisons as evidence
from pwim_keras.fields.judge import FieldJudge
from pwim_keras.fields.spelling_vector import SpellingVector
from pwim_keras.fields.values import Tensors

START = Path(__file__).with_name("start.npz")
QUANTILES = 65
# Each fact's shape and type. The first axis is of fields, except where the comment says otherwise.
FACTS: dict[str, tuple[tuple, str]] = {
    "kinds": ((None,), "int32"),
    "day_first": ((None,), "int32"),
    "used": ((None,), "int32"),
    "filled": ((None,), "float32"),
    "quantiles": ((None, QUANTILES), "float64"),
    "keys": ((None,), "int64"),  # sorted hashes of the values, words and trigrams that repeat
    "counts": ((None,), "float32"),  # of those
    "levels": ((None, 2, agreement.LEVELS, agreement.LEVEL_CHANNELS), "float32"),
    "fields": ((None, agreement.FIELD_CHANNELS), "float32"),
    "table": ((agreement.TABLE_CHANNELS,), "float32"),  # of the whole table
    "own": ((None, agreement.OWN_CHANNELS), "float32"),
    "line": ((2,), "float32"),  # the scale and the shift of the network's verdict
}
_CELL_WIDTH = evidence.CELL_CHANNELS + 2 * agreement.LEVEL_CHANNELS + 3 + agreement.FIELD_CHANNELS
_PAIR_WIDTH = evidence.PAIR_CHANNELS + 3 + agreement.TABLE_CHANNELS
# By a pair's `cut`, its highest log odds: any, those of a doubtful match, and those of none.
_CEILINGS = (1e3, 1.0, -2.0)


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
            judge.build((None, _CELL_WIDTH), (None,), (None, _PAIR_WIDTH))
        self.built = True

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "judges": len(self.judges)}

    def arrays(self) -> dict[str, np.ndarray]:
        return {f"network/{at}": each for at, each in enumerate(self.get_weights())}

    def set_arrays(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.set_weights([arrays[f"network/{at}"] for at in range(len(self.weights))])

    def read(self, parsed: Tensors, facts: Tensors) -> Tensors:
        return values.weighed(parsed, facts, self.spelling)

    def verdict(self, found: Tensors, facts: Tensors) -> Tensors:
        """Of `evidence`: `logits`, the warier judge's log odds, and what labels are fitted on."""
        inputs = agreement.in_context(found, facts)
        each = [judge(inputs["cells"], inputs["pair"], inputs["pairs"]) for judge in self.judges]
        judged = tf.add_n(each) / len(each)  # (pairs,)
        own = tf.reduce_sum(inputs["own"] * tf.gather(facts["own"], found["field"]), axis=1)
        odds = facts["line"][0] * judged + facts["line"][1]
        odds += tf.math.unsorted_segment_sum(own, found["pair"], tf.size(judged))
        odds = tf.minimum(odds, tf.gather(_CEILINGS, found["cut"]))
        logits = tf.stack([tf.zeros_like(odds), odds], axis=1)
        wary = odds - facts["line"][0] * (judged - tf.reduce_min(each, axis=0))
        return {"logits": logits, "wary": wary, "own": inputs["own"]}


@keras.saving.register_keras_serializable("pwim_keras")
class FieldMatching(keras.layers.Layer):
    """The network with one table's facts, which are weights that no gradient changes.

    Args:
        shapes: Of the facts, by name.

    Inputs: `text_a` and `text_b`, raw strings, `(batch,)`. Output: logits, `(batch, 2)`.
    """

    def __init__(self, shapes: Mapping[str, Sequence[int]], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.shapes, self.network = dict(shapes), FieldNetwork(name="network")
        self.facts = {
            name: self.add_weight(
                tuple(shapes[name]), "zeros", dtype, trainable=False, autocast=False, name=name
            )
            for name, (_, dtype) in FACTS.items()
        }
        self.built = True

    def call(self, text_a: tf.Tensor, text_b: tf.Tensor) -> tf.Tensor:
        facts = {name: tf.convert_to_tensor(each.value) for name, each in self.facts.items()}
        parsed, rows = (
            values.parsed(tf.concat([text_a, text_b], 0), facts),
            tf.range(tf.size(text_a)),
        )
        found = evidence.evidence(self.network.read(parsed, facts), rows, rows + tf.size(rows))
        return self.network.verdict(found, facts)["logits"]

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
