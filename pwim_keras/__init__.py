"""Character-based sentence-pair models, trained from scratch in Keras 3."""

from pwim_keras.version import __version__

__all__ = ["__version__"]
