"""Matchers of texts and records, trained from scratch in Keras 3."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from pwim_keras.errors import InputError, PwimError
from pwim_keras.version import __version__

if TYPE_CHECKING:
    from pwim_keras import layers
    from pwim_keras.api.frames import dedupe, link, merge
    from pwim_keras.api.matcher import Matcher
    from pwim_keras.api.training import train
    from pwim_keras.config import Config
    from pwim_keras.data.pairs import Pairs
    from pwim_keras.data.reader import read_pairs
    from pwim_keras.data.sample import sample_pairs, sample_records
    from pwim_keras.network.model import PWIM
    from pwim_keras.review.server import Review
    from pwim_keras.serving.client import Client
    from pwim_keras.serving.export import export
    from pwim_keras.serving.local.server import Server
    from pwim_keras.tuning.hypermodel import HyperModel

# oneDNN plans each shape anew, which takes longer than a model this small takes to run: one pair
# is three times as slow with it. TensorFlow reads this when it is imported.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

# Imported on first use, so that `pwim --help` does not wait for TensorFlow.
_HOMES = {
    "Client": "serving.client",
    "Config": "config",
    "HyperModel": "tuning.hypermodel",
    "Matcher": "api.matcher",
    "PWIM": "network.model",
    "Pairs": "data.pairs",
    "Review": "review.server",
    "Server": "serving.local.server",
    "dedupe": "api.frames",
    "export": "serving.export",
    "link": "api.frames",
    "merge": "api.frames",
    "read_pairs": "data.reader",
    "sample_pairs": "data.sample",
    "sample_records": "data.sample",
    "train": "api.training",
}

__all__ = [
    "PWIM",
    "Client",
    "Config",
    "HyperModel",
    "InputError",
    "Matcher",
    "Pairs",
    "PwimError",
    "Review",
    "Server",
    "__version__",
    "dedupe",
    "export",
    "layers",
    "link",
    "merge",
    "read_pairs",
    "sample_pairs",
    "sample_records",
    "train",
]


def __getattr__(name: str) -> Any:
    if name == "layers":
        return importlib.import_module("pwim_keras.layers")
    if name in _HOMES:
        return getattr(importlib.import_module(f"pwim_keras.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'pwim_keras' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
