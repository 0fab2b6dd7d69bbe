"""A pretrained transformer: its layer, and its weights and tokenizer from a name or a folder."""

import base64
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from pwim_keras.config import Config
from pwim_keras.errors import InputError, PwimError
from pwim_keras.network.layers.pretrained_words import PretrainedWords
from pwim_keras.runs.vocabulary import Backbone, PieceRules, Vocabulary
from pwim_keras.wording import quoted

_SIZES = (
    "vocabulary_size num_layers num_heads hidden_dim intermediate_dim max_sequence_length "
    "num_segments"
)
_EXAMPLE = "sentence-transformers/all-MiniLM-L6-v2"
# What keras-hub's BERT computes, whatever a model's own file says.
_BERT = {"hidden_act": "gelu", "position_embedding_type": "absolute"}
_XLM_R = ["<s>", "<pad>", "</s>", "<unk>"]
# The E5 models were trained with this before every text, and none of their files says so.
_E5, _E5_PREFIX = re.compile(r"(^|-)e5-", re.IGNORECASE), "query: "


def layer(config: Config, vocabulary: Vocabulary) -> PretrainedWords | None:
    if config.backbone is None or vocabulary.backbone is None:
        return None
    transformer = _keras_hub().models.BertBackbone(**vocabulary.backbone.sizes)
    # Few pieces occur in a small data set, and moving only those would part them from the rest.
    transformer.token_embedding.trainable = False
    transformer.pooled_dense.trainable = False  # not used
    words = PretrainedWords(transformer, name="backbone")
    if not config.backbone_rate:
        words.trainable = False
    return words


def fetch(name: str) -> tuple[Backbone, list[np.ndarray]]:
    """A model by its Hugging Face name or folder, and its weights in order."""
    hub = _keras_hub()
    try:
        pieces, rules = tokenizer_of(name)
        model = hub.models.Backbone.from_preset(_preset(name))
    except InputError:
        raise
    except Exception as error:  # the hub's clients raise many kinds
        cause = quoted(str(error).strip().partition("\n")[0], 200)
        raise InputError(
            f"cannot load the backbone {quoted(name, 80)} ({cause}). Give a folder, or a name such "
            f"as {_EXAMPLE}."
        ) from None
    sizes = {size: int(model.get_config()[size]) for size in _SIZES.split()}
    return Backbone(sizes, pieces, rules), model.get_weights()


def tokenizer_of(name: str) -> tuple[tuple[str, ...], PieceRules]:
    """From the model's small files. It refuses a model that the export could not read for."""
    model, tokenizer = _described(name, "config.json"), _described(name, "tokenizer.json")
    if not model:
        raise FileNotFoundError("it has no config.json, or cannot be reached")
    if (kind := model.get("model_type", model.get("class_name"))) not in ("bert", "BertBackbone"):
        raise _refusal(name, f"is of the kind {quoted(str(kind))}")
    for key, usual in _BERT.items():
        if model.get(key, usual) != usual:
            raise _refusal(name, f"has the {key} {quoted(str(model[key]))}")
    prefix = _E5_PREFIX if _E5.search(Path(name).name) else ""
    if "model" not in tokenizer:  # it was saved by keras-hub, or before Hugging Face had that file
        kind = _described(name, "tokenizer_config.json").get("tokenizer_class", "BertTokenizer")
        if kind.removesuffix("Fast") != "BertTokenizer":
            raise _refusal(name, f"splits text with {quoted(kind)}")
        own = _keras_hub().tokenizers.BertTokenizer.from_preset(_preset(name))
        return tuple(own.get_vocabulary()), PieceRules(own.lowercase, own.lowercase, True, prefix)

    pieces, normaliser = tokenizer["model"]["vocab"], tokenizer["normalizer"] or {"type": "nothing"}
    if normaliser["type"] == "BertNormalizer" and isinstance(pieces, dict):
        lower, strip = normaliser["lowercase"], normaliser["strip_accents"]
        strip = lower if strip is None else strip
        rules = PieceRules(lower, strip, normaliser["handle_chinese_chars"], prefix)
        return tuple(sorted(pieces, key=pieces.__getitem__)), rules
    if normaliser["type"] == "Precompiled" and [p for p, _ in pieces[:4]] == _XLM_R:
        return (), PieceRules(prefix=prefix, sentencepiece=_sentencepiece(pieces, normaliser))
    raise _refusal(name, f"normalises text with {quoted(normaliser['type'])}")


def _sentencepiece(pieces: list[Any], normaliser: dict[str, Any]) -> str:
    """The model's own file of this kind numbers its pieces differently, so this makes one."""
    from sentencepiece import sentencepiece_model_pb2

    model = sentencepiece_model_pb2.ModelProto()  # type: ignore[attr-defined,unused-ignore]
    kinds = model.SentencePiece
    marks = dict.fromkeys([*_XLM_R, "<mask>"], kinds.CONTROL) | {"<unk>": kinds.UNKNOWN}
    for piece, score in pieces:
        model.pieces.add(piece=piece, score=score, type=marks.get(piece, kinds.NORMAL))
    model.normalizer_spec.precompiled_charsmap = base64.b64decode(
        normaliser["precompiled_charsmap"]
    )
    return base64.b64encode(model.SerializeToString()).decode()


def _described(name: str, file: str) -> dict[str, Any]:
    """One of the model's JSON files, or nothing if it has none."""
    import huggingface_hub

    try:
        is_folder = Path(name).exists()
        path = Path(name, file) if is_folder else huggingface_hub.hf_hub_download(name, file)
        return json.loads(Path(path).read_bytes())
    except (FileNotFoundError, huggingface_hub.errors.EntryNotFoundError):
        return {}


def _preset(name: str) -> str:
    return name if Path(name).exists() else f"hf://{name}"


def _refusal(name: str, cause: str) -> InputError:
    return InputError(
        f"{name} {cause}. A backbone has to be a BERT model with word pieces or XLM-R's pieces, "
        f"such as {_EXAMPLE}."
    )


def _keras_hub() -> Any:
    try:
        import keras_hub
    except ImportError as error:
        raise PwimError(
            f"a backbone needs the extra `pretrained` ({error}). In a clone of pwim-keras, run: "
            "pip install '.[pretrained]'"
        ) from None
    return keras_hub
