"""The model's stages as Keras layers, for any Keras 3 model, on any backend and under XLA.

Masks are boolean tensors, passed as inputs, that are true on a prefix of each row. Keras's
implicit masks are not used, because recurrent layers drop them.
"""

from pwim_keras.layers.bilstm import BiLSTM
from pwim_keras.layers.c2w import C2W
from pwim_keras.layers.char_cnn import CharCNN
from pwim_keras.layers.conv_net import ConvNet
from pwim_keras.layers.highway import Highway
from pwim_keras.layers.language_model import LanguageModelLoss
from pwim_keras.layers.open_embedding import OpenEmbedding
from pwim_keras.layers.pairwise_interaction import PairwiseInteraction
from pwim_keras.layers.similarity_focus import SimilarityFocus

__all__ = [
    "C2W",
    "BiLSTM",
    "CharCNN",
    "ConvNet",
    "Highway",
    "LanguageModelLoss",
    "OpenEmbedding",
    "PairwiseInteraction",
    "SimilarityFocus",
]
