"""Settings that only the runs and configurations of earlier releases have, and their editions."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import Field


class Earlier(NamedTuple):
    """None has a flag. Each is written down only where it differs from its value here."""

    respell: bool = True  # the tokenizer joins two spellings of a letter
    split_hashtags: bool = True  # the default model splits a new hashtag
    read_records: bool = True  # a wide file of pairs is read as records
    first_default: bool = False  # lexical means the first release's additions
    members: Annotated[int, Field(ge=1, le=16)] = 1  # models trained side by side and averaged
    lm_steps: Annotated[int, Field(ge=0)] = 0  # of pre-training; a stored search may vary it


_SECOND = {"split_hashtags": False}
_EDITIONS: dict[int, dict[str, bool]] = {
    1: _SECOND | {"respell": False, "read_records": False, "first_default": True},
    2: _SECOND,
    3: {},
}
# The first edition did not name itself. Its files have all of these, and no encoder_settings.
_OF_THE_FIRST = """
max_tokens ngram overlap max_ngrams encoder char_dim cnn_filters c2w_units word_dim project
common_words pretrained update_vectors context_units scale_cube lexical unmatched_units
conv_filters mean_pool dense_units members lm_weight lm_units lm_dim lm_words lm_steps loss
label_smoothing optimizer learning_rate schedule weight_decay clip_norm dropout word_dropout
word_disguise batch_size patience mixed_precision seed dev_share"""


def explicit(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Stored settings, with what their edition stood for in its place."""
    settings = dict(stored)
    is_first = settings.keys() >= {*_OF_THE_FIRST.split()} and "encoder_settings" not in settings
    edition = settings.get("edition", 1 if is_first else None)
    if not isinstance(edition, int) or edition not in _EDITIONS:
        return settings
    settings.pop("edition", None)
    return _EDITIONS[edition] | settings
