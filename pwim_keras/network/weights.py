"""A model's weights by the names that a run stores them under."""

from collections.abc import Mapping

import keras
import numpy as np

from pwim_keras.network.layers.own_encoder import OwnEncoder
from pwim_keras.network.layers.pretrained_words import PretrainedWords


def named_weights(model: keras.Model) -> dict[str, keras.Variable]:
    """By their layer's name and their path in it; within a foreign layer, by position."""
    names: dict[int, str] = {}
    for layer in (layer for stage in model.layers for layer in getattr(stage, "layers", ())):
        is_foreign = isinstance(layer, OwnEncoder | PretrainedWords)  # Keras numbers its layers
        for at, each in enumerate(layer.weights):
            names[id(each)] = f"{layer.name}/{at if is_foreign else each.path.partition('/')[2]}"
    return {names.get(id(weight), weight.path): weight for weight in model.weights}


def get_arrays(model: keras.Model) -> dict[str, np.ndarray]:
    return {name: weight.numpy() for name, weight in named_weights(model).items()}


def set_arrays(model: keras.Model, arrays: Mapping[str, np.ndarray]) -> None:
    """Raises KeyError or ValueError if `arrays` belong to another model."""
    for name, weight in named_weights(model).items():
        weight.assign(arrays[name])
