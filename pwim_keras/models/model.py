"""The stages joined into one Keras model."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf
from keras import KerasTensor, ops

from pwim_keras.config import Config
from pwim_keras.data.given import as_pairs
from pwim_keras.data.task import Task
from pwim_keras.layers.extensions.distinct_words import DistinctWords
from pwim_keras.layers.extensions.with_language_model import WithLanguageModel
from pwim_keras.layers.extensions.word_disguise import WordDisguise
from pwim_keras.models import stages
from pwim_keras.models.dataset import dataset
from pwim_keras.models.ensemble import members_of
from pwim_keras.models.losses import PairLoss
from pwim_keras.models.pwim import both
from pwim_keras.models.registered import by_name
from pwim_keras.models.start import set_first_weights
from pwim_keras.models.survey import survey_text
from pwim_keras.runs.vocabulary import Vocabulary
from pwim_keras.text.overlap import IDF
from pwim_keras.text.preprocessor import Preprocessor, input_shapes, restored, stored


@keras.saving.register_keras_serializable("pwim_keras")
class PWIM(keras.Model):
    """The Pairwise Word Interaction Model: a functional model that carries its preprocessor.

    Get one from `PWIM.for_pairs`, `Matcher.model` or `keras.saving.load_model`. Its output is each
    pair's probabilities, `(batch, task.outputs)`, before any calibration. `dataset` and
    `preprocessor` make its inputs. Each has the pairs on its first axis, and a model takes only
    those that its settings need:

    | Input, for each text as `_a` and `_b` | Shape | Is |
    |---|---|---|
    | `tokens` | `(batch, time)` | Equal for equal words of a batch; 0 on padding |
    | `word_ids` | `(batch, time)` | Ids in the vocabulary, or hashes past it |
    | `ngrams` | `(batch, time, any)` | Ids of each word's character n-grams |
    | `evidence` | `(batch, time, any)` | How the other text matches each word, and its kind |
    | `terms` | `(batch, time, any)` | Hashed terms, for a model trained on categories |
    | `pieces`, `piece_words` | `(batch, any)` | A backbone's word pieces, and their words |

    | Input for the pair | Shape | Is |
    |---|---|---|
    | `matches` | `(batch, m, n, any)` | Equal words, like spellings, near numbers, one field |
    | `coverage` | `(batch, 2, any)` | `evidence`, summed up over each text |
    | `is_copy` | `(batch, 1)` | 1 if the two texts have the same tokens |

    Example:

    >>> model = PWIM.for_pairs(pairs)  # doctest: +SKIP
    >>> model.compile(optimizer="adam")  # doctest: +SKIP
    >>> model.fit(model.dataset(pairs), epochs=2)  # doctest: +SKIP
    >>> model.predict(model.dataset(other))  # doctest: +SKIP
    """

    def __init__(
        self, config: Config, vocabulary: Vocabulary, task: Task, name: str = "pwim"
    ) -> None:
        with _precision(config.mixed_precision):
            inputs, outputs = _graph(config, vocabulary, task)
        logits = outputs["logits"]
        if "lm_loss" in outputs:
            add_loss = WithLanguageModel(config.lm_weight, name="with_language_model")
            logits = add_loss(logits, outputs["lm_loss"], outputs["words"])
        probabilities = keras.layers.Activation("softmax", dtype="float32", name="probabilities")
        super().__init__(inputs=inputs, outputs=probabilities(logits), name=name)
        self.config, self.vocabulary, self.task = config, vocabulary, task
        self.__dict__["_inner"] = (
            inputs,
            outputs,
        )  # past Keras's tracking, which would save it again

    @classmethod
    def for_pairs(
        cls, pairs: Any, config: Config | str | Path | None = None, **settings: Any
    ) -> "PWIM":
        """An untrained model with the vocabulary of `pairs`, and its linear path fitted to them.

        Args:
            pairs: `Pairs`, or anything that `read_pairs` takes.
            config: A `Config`, or the path of a TOML file.
            **settings: Fields of `Config`. `encoder` may be a registered layer.
        """
        pairs, chosen = (
            as_pairs(pairs),
            Config.load(None, config, **by_name(settings)).for_vectors(),
        )
        survey = survey_text(chosen, pairs)
        keras.utils.set_random_seed(chosen.seed)
        model = cls(chosen, survey.vocabulary, pairs.task)
        set_first_weights(model, survey, pairs)
        return model

    @cached_property
    def preprocessor(self) -> Preprocessor:
        """The layer from two vectors of raw strings to this model's inputs."""
        return Preprocessor(self.config, self.vocabulary, name="preprocessor")

    def dataset(self, pairs: Any, batch_size: int | None = None) -> tf.data.Dataset:
        """Batches of inputs and targets, in order. `fit` draws its own order for each epoch.

        Args:
            pairs: `Pairs`, anything that `read_pairs` takes, or with no labels, a tuple of two
                lists of texts.
            batch_size: By default the configuration's.
        """
        return dataset(self, pairs, batch_size or self.config.batch_size)

    def compile(
        self, optimizer: Any = "rmsprop", loss: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        """Keras's own, but without a `loss` it uses the configuration's."""
        loss = PairLoss.of(self.config, self.task) if loss is None else loss
        super().compile(optimizer, loss, *args, **kwargs)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Keras leaves this to a model that has a `compile` of its own."""
        self.compile(**keras.saving.deserialize_keras_object(config))
        self.optimizer.build(self.trainable_variables)

    def fit(self, x: Any = None, *args: Any, shuffle: bool = True, **kwargs: Any) -> Any:
        """Keras's own, which cannot shuffle a dataset. One from `dataset` knows how."""
        if hasattr(x, "shuffled"):
            x, shuffle = x.shuffled() if shuffle else x, False
        return super().fit(x, *args, shuffle=shuffle, **kwargs)

    def with_inner_outputs(self) -> keras.Model:
        """The same layers, giving the comparer's outputs, `lm_loss` and its count of `words`."""
        return keras.Model(*self.__dict__["_inner"], name=f"{self.name}_inner")

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "task": asdict(self.task),
            **stored(self.config, self.vocabulary),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "PWIM":
        task = Task(**{**config["task"], "classes": tuple(config["task"]["classes"])})
        return cls(*restored(config), task, name=config["name"])


def _graph(
    config: Config, vocabulary: Vocabulary, task: Task
) -> tuple[dict[str, KerasTensor], dict[str, KerasTensor]]:
    members, shapes = members_of(config, vocabulary, task), input_shapes(vocabulary)
    words = stages.words_stage(members, shapes)
    shapes["vectors"] = (None, words.output.shape[-1]), "float32"
    context = stages.context_stage(members, shapes)
    shapes["states"] = (None, context.output.shape[-1]), "float32"
    comparer, language_model = stages.compare_stage(members, shapes), members[0].language_model()

    inputs = stages.Inputs(shapes)
    columns = {name: both(inputs, name) for name in ("tokens", *words.input)}
    if config.lexical:
        name, channel = ("evidence", IDF) if config.reads_overlap else ("idf_and_digit", 0)
        columns["idf"] = [side[..., channel] for side in both(inputs, name)]
    table, rows = DistinctWords(name="distinct_words")(both(inputs, "tokens"), columns)
    vectors = disguised = words({name: table[name] for name in words.input})  # (words, width)
    if config.lexical:
        disguised = WordDisguise(config.word_disguise)(vectors, table["idf"], table["tokens"])

    known, lm_losses, counts = {}, [], []
    for side, own in zip("ab", rows, strict=True):
        known[f"vectors_{side}"] = ops.take(disguised, own, axis=0)  # (batch, time, width)
        dropped = keras.layers.Dropout(config.word_dropout, (None, None, 1))(
            known[f"vectors_{side}"]
        )
        text = {name: inputs[f"{name}_{side}"] for name in context.input if name != "vectors"}
        known[f"states_{side}"] = context({**text, "vectors": dropped})
        if config.lm_weight:
            real, ids = inputs[f"tokens_{side}"] > 0, inputs[f"word_ids_{side}"]
            lm_losses.append(language_model(ops.take(vectors, own, axis=0), ids, real))
            counts.append(ops.sum(ops.cast(real, "float32")))
    outputs = comparer(
        {name: known[name] if name in known else inputs[name] for name in comparer.input}
    )
    if lm_losses:
        outputs = {**outputs, "lm_loss": ops.add(*lm_losses), "words": ops.add(*counts)}
    return dict(inputs), outputs


@contextmanager
def _precision(mixed: str) -> Iterator[None]:
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy("float32" if mixed == "off" else f"mixed_{mixed}")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
