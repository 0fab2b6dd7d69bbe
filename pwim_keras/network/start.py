"""A new model's first weights: whatever can be had without gradient descent."""

import keras
import numpy as np
import tensorflow as tf

from pwim_keras.data.pairs import Pairs
from pwim_keras.evaluation.regression import fit_regression, sample_rows
from pwim_keras.network import loader
from pwim_keras.network.profile import fit_profile
from pwim_keras.network.survey import Survey
from pwim_keras.network.text.concealing import keys_of
from pwim_keras.network.text.preprocessor import Preprocessor
from pwim_keras.network.weights import named_weights

_AT_ONCE = 128
_STRINGS = tf.TensorSpec([None], tf.string)
# Tighter than the baseline's, because this regression has many more features.
_LOOSENESS = 0.05
# The share of the regression's weights that is kept. It ranks pairs alike, but with all of them the
# easy pairs would have no error left for the network to learn from.
_BOLDNESS = 0.15
# With few examples and a backbone, the nearest example in meaning adds more to the classifier than
# any lexical evidence does. This weighs its cosine.
_NEARNESS = 20.0


def set_first_weights(
    graph: keras.Model, preprocessor: Preprocessor, survey: Survey, train: Pairs
) -> None:
    weights = named_weights(graph)
    if survey.vectors is not None:
        known = dict(
            zip(keys_of([*survey.vectors.known]), survey.vectors.known.values(), strict=True)
        )
        for name, weight in weights.items():
            if name.endswith("/fixed_embeddings"):
                weight.assign(np.stack(list(survey.vectors.others.values())))
            elif name.endswith("/embeddings"):
                table = weight.numpy()
                for row, key in enumerate(keys_of(survey.vocabulary.words), start=1):
                    table[row] = known.get(key, table[row])
                weight.assign(table)
    if survey.backbone_weights:
        layer = graph.get_layer("contexts").get_layer("backbone")
        layer.transformer.set_weights(survey.backbone_weights)
    fitted = fit_profile(graph, preprocessor, survey.examples) if survey.examples else {}
    if survey.backbone_weights and survey.examples and survey.examples.are_few:
        path = np.zeros(weights["lexical_path/kernel"].shape)
        path[-1, 1], centre = _NEARNESS, np.full(len(path), 0.7)  # the last is the gists' cosine
        fitted |= {"lexical_path/kernel": path, "centre/mean": centre * (path[:, 1] > 0)}
    elif preprocessor.settings.lexical:
        fitted |= _linear_path(graph, preprocessor, train, survey.cut > 0)
    for name, array in fitted.items():
        weights[name].assign(array)


def _linear_path(
    graph: keras.Model, preprocessor: Preprocessor, train: Pairs, any_cut: bool
) -> dict[str, np.ndarray]:
    """Start the output as a regression.

    Gradient descent would take most of a small run to find it, and by then the network would know
    the pairs by heart.
    """
    config = preprocessor.settings

    @tf.function(input_signature=[_STRINGS] * 2, autograph=False)
    def summarise(text_a: tf.Tensor, text_b: tf.Tensor) -> list[tf.Tensor]:
        inputs = preprocessor.call(text_a, text_b, any_cut=any_cut)
        found = graph({name: inputs[name] for name in graph.input})
        return keras.tree.flatten(found["coverage" if config.earlier.first_default else "summary"])

    sample = train.take(sample_rows(len(train), 5000 if config.backbone else None))
    sample = sample.take(
        np.argsort([len(a) + len(b) for a, b in zip(sample.text_a, sample.text_b, strict=True)])
    )
    sides = [preprocessor.tokenizer.to_tensor(side) for side in (sample.text_a, sample.text_b)]
    starts, targets = range(0, len(sample), _AT_ONCE), train.task.targets(sample.labels)
    members = np.concatenate(
        [summarise(*(side[at : at + _AT_ONCE] for side in sides)) for at in starts], axis=1
    )
    if config.earlier.first_default:
        return loader.first_paths(members[0], targets)
    fitted: dict[str, np.ndarray] = {}
    # A similarity is read on its own scale, which a timid start would squeeze.
    boldness = 1.0 if train.task.kind == "similarity" else _BOLDNESS
    for member, summaries in enumerate(members, start=1):
        suffix, mean = f"_{member}" * (member > 1), summaries.mean(axis=0)
        kernel, bias = fit_regression(summaries - mean, targets, _LOOSENESS)
        fitted[f"lexical_path{suffix}/kernel"] = boldness * kernel
        fitted[f"lexical_path{suffix}/bias"] = bias
        fitted[f"centre{suffix}/mean"] = mean
    return fitted
