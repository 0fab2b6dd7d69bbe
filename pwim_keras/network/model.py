"""Either graph as a Keras model that can be trained, saved and given raw pairs."""

from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from pwim_keras.config import Config
from pwim_keras.data.given import as_pairs
from pwim_keras.data.task import Task
from pwim_keras.network import loader
from pwim_keras.network.dataset import dataset
from pwim_keras.network.layers.with_language_model import WithLanguageModel
from pwim_keras.network.registered import by_name
from pwim_keras.network.start import set_first_weights
from pwim_keras.network.step import Stepping
from pwim_keras.network.survey import survey_text
from pwim_keras.network.text.preprocessor import Preprocessor, restored, stored
from pwim_keras.runs.vocabulary import Vocabulary


@keras.saving.register_keras_serializable("pwim_keras")
class PWIM(Stepping):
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

    For the contrastive loss, `dataset` adds `kin`, `(batch, 2)`, equal for texts that are known to
    match. `network/paper.py` and `network/default.py` have the two graphs.

    Example:

    >>> model = PWIM.for_pairs(pairs)  # doctest: +SKIP
    >>> model.compile(optimizer="adam")  # doctest: +SKIP
    >>> model.fit(model.dataset(pairs), epochs=2)  # doctest: +SKIP
    >>> model.predict(model.dataset(other))  # doctest: +SKIP
    """

    def __init__(
        self, config: Config, vocabulary: Vocabulary, task: Task, name: str = "pwim"
    ) -> None:
        graph = loader.graph(config, vocabulary, task)
        outputs, logits = graph.output, graph.output["logits"]
        if "lm_loss" in outputs:
            add_loss = WithLanguageModel(config.lm_weight, name="with_language_model")
            logits = add_loss(logits, outputs["lm_loss"], outputs["words"])
        probabilities = keras.layers.Activation("softmax", dtype="float32", name="probabilities")
        super().__init__(inputs=graph.input, outputs=probabilities(logits), name=name)
        self.config, self.vocabulary, self.task = config, vocabulary, task
        self.__dict__["graph"] = graph  # past Keras's tracking, which would save it again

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
        pairs = as_pairs(pairs)
        chosen = Config.load(None, config, **by_name(settings)).for_vectors()
        survey = survey_text(chosen, pairs)
        keras.utils.set_random_seed(chosen.seed)
        model = cls(chosen, survey.vocabulary, pairs.task)
        set_first_weights(model.graph, model.preprocessor, survey, pairs)
        return model

    @cached_property
    def preprocessor(self) -> Preprocessor:
        """The layer from two vectors of raw strings to this model's inputs."""
        return loader.preprocessor(self.config, self.vocabulary)

    def dataset(self, pairs: Any, batch_size: int | None = None) -> tf.data.Dataset:
        """Batches of inputs and targets, in order. `fit` draws its own order for each epoch.

        Args:
            pairs: `Pairs`, anything that `read_pairs` takes, or with no labels, a tuple of two
                lists of texts.
            batch_size: By default the configuration's.
        """
        compiled = keras.config.backend() != "tensorflow" or getattr(self, "jit_compile", False)
        size = batch_size or self.config.batch_size
        return dataset(pairs, self.preprocessor, self.task, [*self.input], size, bool(compiled))

    def call(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """Takes a batch from `dataset`, which has more in it for the loss."""
        return super().call({name: inputs[name] for name in self.input}, *args, **kwargs)

    def fit(self, x: Any = None, *args: Any, shuffle: bool = True, **kwargs: Any) -> Any:
        """Keras's own, which cannot shuffle a dataset. One from `dataset` knows how."""
        if hasattr(x, "shuffled"):
            x, shuffle = x.shuffled() if shuffle else x, False
        return super().fit(x, *args, shuffle=shuffle, **kwargs)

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
