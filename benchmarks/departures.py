"""Changes to a row of the paper's table, to find out what its result depends on."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import wraps
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

from pwim_keras.evaluation.regression import sample_rows
from pwim_keras.runs.vocabulary import FIRST_NGRAM, WORD_END

SETTINGS = {
    "frozen": {"train_encoder": False},
    "plain": {"spread_words": False},
    "spread": {"spread_words": True},
    "uncentred": {"lm_projection": "fixed"},
    "shuffled": {"by_length": False},
}


def _balanced(usual: Callable, graph: Any, preprocessor: Any, survey: Any, train: Any) -> None:
    """Each of the char CNN's maps starts at zero on average over the training words."""
    from pwim_keras.layers.fast.words import maxima_without_padding

    texts = preprocessor.tokenizer.to_tensor(train.take(sample_rows(len(train), 128)).text_a)
    inputs, cnn = preprocessor.call(texts, texts), graph.get_layer("words").get_layer("char_cnn")
    ids = inputs["ngrams_a"][inputs["tokens_a"] > 0]
    maxima = maxima_without_padding(ids, cnn.embedding, cnn.widths, cnn.convolutions)
    for convolution, own in zip(cnn.convolutions, maxima, strict=True):
        convolution.bias.assign_sub(own.numpy().mean(axis=0))
    usual(graph, preprocessor, survey, train)


def _with_tanh(usual: Callable, highway: Any, input_shape: Any) -> None:
    from keras import activations

    usual(highway, input_shape)
    highway.transform.activation = activations.tanh


def _without_marks(usual: Callable, preprocessor: Any, words: Any) -> Any:
    from keras import ops

    ids = usual(preprocessor, words)[:, 1:]
    return ops.where(ids == WORD_END, 0, ids)


def _with_one_unknown(usual: Callable, preprocessor: Any, words: Any) -> Any:
    from keras import ops

    first_unseen = FIRST_NGRAM + len(preprocessor.vocabulary.ngrams)
    return ops.minimum(usual(preprocessor, words), first_unseen)


# These have no setting, so their runs score rightly only while the function is replaced.
_NGRAM_IDS = "pwim_keras.network.text.preprocessor.Preprocessor._ngram_ids"
PATCHES: dict[str, tuple[str, Callable]] = {
    "balanced": ("pwim_keras.network.training.loop.set_first_weights", _balanced),
    "tanh": ("pwim_keras.layers.Highway.build", _with_tanh),
    "unmarked": (_NGRAM_IDS, _without_marks),
    "one-unknown": (_NGRAM_IDS, _with_one_unknown),
}


def altered(variants: Iterable[str]) -> ExitStack:
    """Until it is closed, the package has the changes that these name."""
    changes = ExitStack()
    for target, change in (PATCHES[name] for name in variants if name in PATCHES):
        changes.enter_context(patch(target, _around(resolve_name(target), change)))
    return changes


def _around(usual: Callable, change: Callable) -> Callable:
    return wraps(usual)(lambda *given, **named: change(usual, *given, **named))
