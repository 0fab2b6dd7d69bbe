"""The paper's heavy layers for one CPU core, so that its table can be run without a GPU.

They do the sums of the package's layers, which remain the definition, but none on padding, on a
repeated word or on a slope of zero. They need g++, and are quick only with AVX2 or AVX-512.
"""

from contextlib import ExitStack
from unittest.mock import patch

from kernels import char_cnn, conv_net, cube, graph, lstm, rmsprop, softmax

_REPLACED = {
    "pwim_keras.layers.BiLSTM.call": lstm.call,
    "pwim_keras.layers.C2W.call": lstm.call_c2w,
    "pwim_keras.layers.CharCNN.call": char_cnn.call,
    "pwim_keras.layers.ConvNet.call": conv_net.call,
    "pwim_keras.layers.PairwiseInteraction.call": cube.call,
    "pwim_keras.layers.language_model._real_cross_entropy": softmax.cross_entropy,
    "pwim_keras.network.paper.graph": graph.graph,
    "keras.optimizers.RMSprop.update_step": rmsprop.update_step,
}


def in_use() -> ExitStack:
    """Until it is closed, models are built and run with the kernels. Their weights are as usual."""
    changes = ExitStack()
    for target, replacement in _REPLACED.items():
        changes.enter_context(patch(target, replacement))
    return changes
