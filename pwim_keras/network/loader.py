"""The graph and the preprocessor that a configuration names. Only this module knows `legacy/`."""

import keras

from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.legacy import graph as legacy_graph
from pwim_keras.legacy.first_start import first_paths
from pwim_keras.legacy.preprocessor import EarlierPreprocessor
from pwim_keras.network import default, paper
from pwim_keras.network.text.preprocessor import Preprocessor
from pwim_keras.runs.vocabulary import Vocabulary

__all__ = ["first_paths", "graph", "preprocessor"]


def graph(config: Config, vocabulary: Vocabulary, task: Task) -> keras.Model:
    kind = legacy_graph if legacy_graph.is_needed(config) else default if config.lexical else paper
    before, mixed = keras.config.dtype_policy(), config.mixed_precision
    keras.config.set_dtype_policy("float32" if mixed == "off" else f"mixed_{mixed}")
    try:
        return kind.graph(config, vocabulary, task)
    finally:
        keras.config.set_dtype_policy(before)


def preprocessor(config: Config, vocabulary: Vocabulary) -> Preprocessor:
    is_earlier = EarlierPreprocessor.is_needed(config, vocabulary)
    kind = EarlierPreprocessor if is_earlier else Preprocessor
    return kind(config, vocabulary, name="preprocessor")
