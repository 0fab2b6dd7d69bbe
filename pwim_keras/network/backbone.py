"""A pretrained transformer: its layer, and its weights and tokenizer from a name or a folder."""

import base64
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pwim_keras.config import Config
from pwim_keras.errors import InputError
from pwim_keras.network.layers.pretrained_words import PretrainedWords
from pwim_keras.runs.vocabulary import Backbone, PieceRules, Vocabulary
from pwim_keras.wording import lacking_extra, quoted

_SIZES = (
    "vocabulary_size num_layers num_heads hidden_dim intermediate_dim max_sequence_length "
    "num_segments"
)
_EXAMPLE = "sentence-transformers/all-MiniLM-L6-v2"
# What keras-hub's BERT computes, whatever a model's own file says.
_BERT = {"hidden_act": "gelu", "position_embedding_type": "absolute"}
_XLM_R = ["<s>", "<pad>", "</s>", "<unk>"]
# For any other class, Hugging Face lets tokenizer_config.json overrule tokenizer.json.
_AS_SAVED = ("PreTrainedTokenizerFast", "TokenizersBackend")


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


def fetch(name: str, prefix: str | None = None) -> tuple[Backbone, list[np.ndarray]]:
    """A model by its Hugging Face name or folder, and its weights in order."""
    hub = _keras_hub()
    try:
        pieces, rules = tokenizer_of(name, prefix)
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


def tokenizer_of(name: str, prefix: str | None = None) -> tuple[tuple[str, ...], PieceRules]:
    """From the model's small files. It refuses a model that the export could not read for."""
    model = _described(name, "config.json")
    if not model:
        raise FileNotFoundError("it has no config.json, or cannot be reached")
    if (kind := model.get("model_type", model.get("class_name"))) not in ("bert", "BertBackbone"):
        raise _refusal(name, f"is of the kind {quoted(str(kind))}")
    for key, usual in _BERT.items():
        if model.get(key, usual) != usual:
            raise _refusal(name, f"has the {key} {quoted(str(model[key]))}")
    if prefix is None:
        usage = _described(name, "config_sentence_transformers.json")
        prefix = usage.get("prompts", {}).get(usage.get("default_prompt_name"), "")
    pieces, rules = _splitting(name, _described(name, "tokenizer.json"))
    lower = rules.lowercase or _described(name, "sentence_bert_config.json").get("do_lower_case")
    return pieces, replace(rules, lowercase=bool(lower), prefix=prefix)


def _splitting(name: str, tokenizer: dict[str, Any]) -> tuple[tuple[str, ...], PieceRules]:
    if "class_name" in tokenizer:  # it was saved by keras-hub
        own = _keras_hub().tokenizers.BertTokenizer.from_preset(_preset(name))
        return tuple(own.get_vocabulary()), PieceRules(own.lowercase, own.lowercase, True)
    settings = _described(name, "tokenizer_config.json")
    kind = settings.get("tokenizer_class") or "BertTokenizer"
    if tokenizer:
        pieces, normaliser = tokenizer["model"]["vocab"], tokenizer["normalizer"] or {"type": None}
        if normaliser["type"] == "Precompiled" and [p for p, _ in pieces[:4]] == _XLM_R:
            return (), PieceRules(sentencepiece=_sentencepiece(pieces, normaliser))
        steps = [normaliser["type"], (tokenizer["pre_tokenizer"] or {}).get("type")]
        if steps != ["BertNormalizer", "BertPreTokenizer"] or not isinstance(pieces, dict):
            raise _refusal(name, f"prepares text with {quoted(str(steps), 80)}")
        pieces = sorted(pieces, key=pieces.__getitem__)
        settings = {} if kind in _AS_SAVED else settings
    elif kind.removesuffix("Fast") == "BertTokenizer":
        listed = _file(name, "vocab.txt").read_text("utf-8")
        pieces, normaliser = listed.removesuffix("\n").split("\n"), {}
    else:
        raise _refusal(name, f"splits text with {quoted(kind)}")
    lower = settings.get("do_lower_case", normaliser.get("lowercase", True))
    strip = settings.get("strip_accents", normaliser.get("strip_accents"))
    chinese = settings.get("tokenize_chinese_chars", normaliser.get("handle_chinese_chars", True))
    return tuple(pieces), PieceRules(lower, lower if strip is None else strip, chinese)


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
    from huggingface_hub.errors import EntryNotFoundError

    try:
        return json.loads(_file(name, file).read_bytes())
    except (FileNotFoundError, EntryNotFoundError):
        return {}


def _file(name: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(name, file) if Path(name).exists() else Path(hf_hub_download(name, file))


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
        raise lacking_extra(f"a backbone ({error})", "pretrained") from None
    return keras_hub
