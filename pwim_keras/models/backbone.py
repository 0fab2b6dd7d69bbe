"""A pretrained transformer's token vectors, as one more view of each word."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from keras import KerasTensor, ops

from pwim_keras.errors import InputError, PwimError
from pwim_keras.layers.extensions.pretrained_words import PretrainedWords
from pwim_keras.models.lexical import Lexical
from pwim_keras.models.pwim import Tensors
from pwim_keras.runs.vocabulary import Backbone
from pwim_keras.wording import quoted

_SIZES = (
    "vocabulary_size num_layers num_heads hidden_dim intermediate_dim max_sequence_length "
    "num_segments"
)


@dataclass
class WithBackbone(Lexical):
    """The members of an ensemble share one transformer."""

    shared: dict[str, Any] = field(default_factory=dict)

    def views(self, text: Tensors, states: KerasTensor) -> list[KerasTensor]:
        if not self.shared:
            assert self.vocabulary.backbone is not None
            transformer = _keras_hub().models.BertBackbone(**self.vocabulary.backbone.sizes)
            # Few pieces occur in a small data set, and moving only those would part them from the
            # rest.
            transformer.token_embedding.trainable = False
            transformer.pooled_dense.trainable = False  # not used
            layer = PretrainedWords(transformer, name="backbone")
            if not self.config.backbone_rate:
                layer.trainable = False
            self.shared["view"] = layer(text["pieces"], text["piece_words"], text["tokens"])
        return [states, ops.cast(self.shared["view"], "float32")]

    def split_views(self, states: KerasTensor) -> list[KerasTensor]:
        own = 2 * self.config.context_units
        return [states[..., :own], states[..., own:-1]]


def fetch(name: str) -> tuple[Backbone, list[np.ndarray]]:
    """A model by its Hugging Face name, keras-hub preset or folder, and its weights in order."""
    hub = _keras_hub()
    is_name = "/" in name and "://" not in name and not Path(name).exists()
    preset = f"hf://{name}" if is_name else name
    try:
        model = hub.models.Backbone.from_preset(preset)
        pieces = hub.tokenizers.Tokenizer.from_preset(preset).get_vocabulary()
    except Exception as error:  # the hub's clients raise many kinds
        cause = quoted(str(error).strip().partition("\n")[0], 200)
        raise InputError(
            f"cannot load the backbone {quoted(name, 80)} ({cause}). Give a folder, or a name such "
            "as sentence-transformers/all-MiniLM-L6-v2."
        ) from None
    if not isinstance(model, hub.models.BertBackbone) or not {"[CLS]", "[SEP]", "[UNK]"} <= {
        *pieces
    }:
        raise InputError(
            f"{name} is not a BERT model with word pieces, and the export could not tokenise for "
            "it. Give one that is, such as sentence-transformers/all-MiniLM-L6-v2."
        )
    sizes = {size: int(model.get_config()[size]) for size in _SIZES.split()}
    return Backbone(sizes, tuple(pieces)), model.get_weights()


def _keras_hub() -> Any:
    try:
        import keras_hub
    except ImportError as error:
        raise PwimError(
            f"a backbone needs the extra `pretrained` ({error}). In a clone of pwim-keras, run: "
            "pip install '.[pretrained]'"
        ) from None
    return keras_hub
