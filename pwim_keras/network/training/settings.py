"""Which settings a job has: the user's, on top of a preset's or of a run's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pwim_keras.config import Config, read_toml
from pwim_keras.errors import InputError
from pwim_keras.retired import Earlier

# These shape the weights or the vocabulary, so fine-tuning cannot change them.
_ARCHITECTURE = """
ngram overlap encoder encoder_settings char_dim cnn_filters c2w_units word_dim project vectors
backbone context_units scale_cube lexical unmatched_units conv_filters mean_pool dense_units ordered
backbone_prefix
lm_units lm_dim lm_projection lm_words common_words respell split_hashtags first_default members"""
Given = Config | str | Path | None


def chosen(preset: str | None, given: Given, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that the user has decided, as against those left at their defaults."""
    config, named = Config.load(preset, given, **settings), set(settings)
    if isinstance(given, str | Path):
        named |= read_toml(Path(given)).keys()
    own, usual = config.every_setting(), Config.load().every_setting()
    return {name: value for name, value in own.items() if name in named or value != usual[name]}


def continuing(
    stored: Config, preset: str | None, given: Given, settings: Mapping[str, Any]
) -> Config:
    """What a command asks of a stored run or search, whose defaults may have changed since."""
    if stored.earlier != Earlier() and not isinstance(given, Config):  # so may its preset
        return stored.updated(given, **settings)
    return stored.replace(**chosen(preset, given, settings))


def fine_tuning(
    base: Config, name: Path, preset: str | None, given: Given, settings: Mapping[str, Any]
) -> Config:
    if preset is not None:
        raise InputError("a preset cannot be combined with a run to fine-tune.")
    if isinstance(given, Config):
        config = base.replace(epochs=None, learning_rate=given.learning_rate)
        config = config.replace(**chosen(None, given, settings))
    else:
        config = base.replace(epochs=None, learning_rate=base.learning_rate / 2).updated(
            given, **settings
        )
    before, now = base.every_setting(), config.every_setting()
    if changed := [key for key in _ARCHITECTURE.split() if now[key] != before[key]]:
        raise InputError(
            f"fine-tuning keeps the model of {name}, so it cannot change {', '.join(changed)}."
        )
    return config
