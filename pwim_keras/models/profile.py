"""The weights of a model's `CategoryProfile`: a linear classifier of its training examples."""

from typing import TYPE_CHECKING

import numpy as np
import tensorflow as tf
from scipy import sparse

from pwim_keras.data.examples import Examples
from pwim_keras.evaluation.classifier import fit_classifier
from pwim_keras.layers.extensions.category_profile import meaning
from pwim_keras.text.terms import TERMS

if TYPE_CHECKING:
    from pwim_keras.models.model import PWIM

_AT_ONCE = 128


def fit_profile(model: "PWIM", examples: Examples) -> dict[str, np.ndarray]:
    counts, meanings = _described(model, examples)
    texts_with = np.bincount(counts.indices, minlength=TERMS)
    # Unseen terms count in a text's length, so a text that is mostly new gets no sure category.
    idf = np.log((len(examples) + 1) / (texts_with + 1)) + 1
    idf[0] = 0  # padding
    # As the layer scales them: each occurrence of a term counts apart.
    lengths = np.sqrt(counts @ idf**2 + 1e-6)
    features = sparse.hstack([sparse.diags(1 / lengths) @ counts @ sparse.diags(idf), meanings])
    kernel, bias = fit_classifier(features.tocsr(), examples.numbers)
    fitted = {"profile/idf": idf, "profile/kernel": kernel[:TERMS], "profile/bias": bias}
    return fitted | ({"profile/meaning_kernel": kernel[TERMS:]} if meanings.size else {})


def _described(model: "PWIM", examples: Examples) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Each text's count of each term, and its meaning, which has no width without a backbone."""
    preprocessor = model.preprocessor

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def describe(texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        encoded, size = preprocessor.encode(texts), tf.size(texts)
        tokens, _ = encoded.padded(encoded.places(tf.range(size)))
        inputs = preprocessor.of_texts(encoded.table, tokens, ["terms", "pieces"])
        terms = tf.reshape(inputs["terms"], [size, -1])
        if model.vocabulary.backbone is None:
            return terms, tf.zeros([size, 0])
        backbone = model.get_layer("contexts").get_layer("backbone")
        return terms, meaning(backbone(inputs["pieces"], inputs["piece_words"], tokens))

    counts, meanings, texts = [], [], preprocessor.tokenizer.to_tensor(examples.texts)
    for start in range(0, len(examples), _AT_ONCE):
        ids, own = map(np.asarray, describe(texts[start : start + _AT_ONCE]))
        cells = np.nonzero(ids)[0].astype(np.int32), ids[ids > 0]
        counts.append(sparse.csr_matrix((np.ones(len(cells[0])), cells), (len(ids), TERMS)))
        meanings.append(own)
    return sparse.vstack(counts, "csr"), np.concatenate(meanings)
