"""How much it says that two texts share a term."""

import numpy as np


def idf(texts_with: np.ndarray, texts: int) -> np.ndarray:
    """`log((texts + 1) / (texts_with + 1)) + 1`, for TF-IDF vectors."""
    return np.log((texts + 1) / (texts_with + 1)) + 1


def rarity(texts_with: np.ndarray, texts: int) -> np.ndarray:
    """IDF from 0 to 1, for a network. A term in one text is no better known than an unseen one."""
    return np.log((texts + 2) / np.maximum(texts_with, 2)) / np.log(texts + 2)
