"""A model's weights by the names that a run stores them under."""

from collections.abc import Mapping

import keras
import numpy as np

from pwim_keras.layers.extensions.own_encoder import OwnEncoder
from pwim_keras.layers.extensions.pretrained_words import PretrainedWords


def named_weights(model: keras.Model) -> dict[str, keras.Variable]:
    """By their paths; within a foreign layer by position, since Keras numbers unnamed layers."""
    names: dict[int, str] = {}
    for stage in model.layers:
        for layer in getattr(stage, "layers", ()):
            if isinstance(layer, OwnEncoder | PretrainedWords):
                names |= {id(each): f"{layer.name}/{at}" for at, each in enumerate(layer.weights)}
    return {names.get(id(weight), weight.path): weight for weight in model.weights}


def get_arrays(model: keras.Model) -> dict[str, np.ndarray]:
    return {name: weight.numpy() for name, weight in named_weights(model).items()}


def set_arrays(model: keras.Model, arrays: Mapping[str, np.ndarray]) -> None:
    """Raises KeyError or ValueError if `arrays` belong to another model."""
    for name, weight in named_weights(model).items():
        weight.assign(arrays[name])
