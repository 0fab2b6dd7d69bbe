"""The weights of a model's `CategoryProfile`: a linear classifier of its training examples."""

from functools import partial

import keras
import numpy as np
import tensorflow as tf
from scipy import sparse

from pwim_keras.data.examples import Examples
from pwim_keras.lexical.idf import idf
from pwim_keras.network.layers.category_profile import SHARPNESS, meaning
from pwim_keras.network.text.preprocessor import Preprocessor
from pwim_keras.network.text.terms import TERMS

_AT_ONCE = 128


def fit_profile(
    graph: keras.Model, preprocessor: Preprocessor, examples: Examples
) -> dict[str, np.ndarray]:
    from pwim_keras.evaluation.classifier import fit_by_meaning, fit_classifier

    by_meaning = preprocessor.settings.backbone is not None and examples.are_few
    examples = examples.with_names() if by_meaning else examples
    counts, meanings = _described(graph, preprocessor, examples)
    # Unseen terms count in a text's length, so a text that is mostly new gets no sure category.
    weights = idf(np.bincount(counts.indices, minlength=TERMS), len(examples))
    weights[0] = 0  # padding
    # As the layer scales them: each occurrence of a term counts apart.
    lengths = np.sqrt(counts @ weights**2 + 1e-6)
    features = sparse.hstack([sparse.diags(1 / lengths) @ counts @ sparse.diags(weights), meanings])
    fit = partial(fit_by_meaning, sharpness=SHARPNESS) if by_meaning else fit_classifier
    kernel, bias = fit(features.tocsr(), examples.numbers)
    fitted = {"profile/idf": weights, "profile/kernel": kernel[:TERMS], "profile/bias": bias}
    return fitted | ({"profile/meaning_kernel": kernel[TERMS:]} if meanings.size else {})


def _described(
    graph: keras.Model, preprocessor: Preprocessor, examples: Examples
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Each text's count of each term, and its meaning, which has no width without a backbone."""

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def describe(texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        encoded, size = preprocessor.encode(texts), tf.size(texts)
        inputs = preprocessor.of_texts(encoded, tf.range(size), preprocessor.text_inputs)
        terms = tf.reshape(inputs["terms"], [size, -1])
        if "pieces" not in inputs:
            return terms, tf.zeros([size, 0])
        backbone = graph.get_layer("contexts").get_layer("backbone")
        return terms, meaning(backbone(inputs["pieces"], inputs["piece_words"], inputs["tokens"]))

    order = np.argsort(list(map(len, examples.texts)), kind="stable")  # so as to pad less
    counts, meanings, texts = [], [], preprocessor.tokenizer.to_tensor(examples.take(order).texts)
    for start in range(0, len(examples), _AT_ONCE):
        ids, own = map(np.asarray, describe(texts[start : start + _AT_ONCE]))
        cells = np.nonzero(ids)[0].astype(np.int32), ids[ids > 0]
        counts.append(sparse.csr_matrix((np.ones(len(cells[0])), cells), (len(ids), TERMS)))
        meanings.append(own)
    back = np.argsort(order)
    return sparse.vstack(counts, "csr")[back], np.concatenate(meanings)[back]
