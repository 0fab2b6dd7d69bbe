"""A run's vocabulary and first weights."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import tensorflow as tf

from pwim_keras.data.topics import topics
from pwim_keras.errors import InputError
from pwim_keras.evaluation.regression import fit_regression, sample_rows
from pwim_keras.layers.extensions.coverage import Coverage
from pwim_keras.layers.extensions.lexical_match import LexicalMatch
from pwim_keras.layers.extensions.soft_coverage import TYPICAL
from pwim_keras.models.model import Network
from pwim_keras.runs.vocabulary import Vocabulary
from pwim_keras.text.counting import build_vocabulary, count_texts
from pwim_keras.text.preprocessor import Preprocessor
from pwim_keras.text.word_vectors import WordVectors, read_word_vectors
from pwim_keras.training.job import Job
from pwim_keras.training.pretraining import pretrain


@dataclass(frozen=True)
class Survey:
    """The training text, read once. `lengths` is `(2, pairs)`, and `cut` counts pairs."""

    vocabulary: Vocabulary
    lengths: np.ndarray
    cut: int
    vectors: WordVectors | None


def survey_text(job: Job) -> Survey:
    train, config = job.data.train, job.config
    of_pairs, unlabelled = topics(train), job.data.unlabelled
    counts = count_texts(
        [*train.text_a, *train.text_b, *unlabelled],
        config.max_tokens,
        np.concatenate([of_pairs, of_pairs, of_pairs.max() + 1 + np.arange(len(unlabelled))]),
    )
    lengths, cut = (each[: 2 * len(train)].reshape(2, -1) for each in (counts.lengths, counts.cut))
    if not lengths.any():
        raise InputError(f"every text of {train.source} is empty. Check the text columns.")
    vocabulary = job.base.vocabulary if job.base else build_vocabulary(counts, config)
    vectors = None
    if config.vectors is not None and job.base is None:
        vectors = read_word_vectors(Path(config.vectors), frozenset(vocabulary.words))
        vocabulary = replace(vocabulary, vector_words=tuple(vectors.others))
    return Survey(vocabulary, lengths, int(cut.any(axis=0).sum()), vectors)


def set_first_weights(
    job: Job,
    survey: Survey,
    network: Network,
    preprocessor: Preprocessor,
    note: Callable[[str], None],
) -> None:
    weights = network.get_weights()
    if job.base is not None:
        # A base that was trained without a language model has no weights for one.
        weights |= job.base.weights
    if survey.vectors is not None:
        for name, table in weights.items():
            if name.endswith("/fixed_embeddings"):
                table[:] = list(survey.vectors.others.values())
            elif name.endswith("/embeddings"):
                for row, word in enumerate(survey.vocabulary.words, start=1):
                    table[row] = survey.vectors.known.get(word, table[row])
    if job.data.unlabelled and job.config.lm_weight and job.config.lm_steps:
        weights = pretrain(job, survey.vocabulary, weights, preprocessor, note)
    if job.config.lexical and job.base is None:
        weights |= _fit_linear_paths(job, survey, preprocessor)
    network.set_weights(weights)


def _fit_linear_paths(
    job: Job, survey: Survey, preprocessor: Preprocessor
) -> dict[str, np.ndarray]:
    """Start the output as the mean of two regressions: on all of `Coverage`, and on spelling alone.

    Gradient descent would take most of a small run to find them, and by then the network would
    know the pairs by heart. The second one's weights go to `SoftCoverage`, which before training
    measures much the same thing.
    """
    train, to_tensor = job.data.train, preprocessor.tokenizer.to_tensor
    match, coverage = LexicalMatch(), Coverage(not job.config.is_ordered(train.task))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)] * 2, autograph=False)
    def summarise(text_a: tf.Tensor, text_b: tf.Tensor) -> tf.Tensor:
        inputs = preprocessor(text_a, text_b)
        tokens = [inputs["tokens_a"], inputs["tokens_b"]]
        spelling, facts = (
            [tf.gather(inputs[name], rows) for rows in tokens] for name in ("spelling", "facts")
        )
        return coverage(match(*tokens, *spelling), *facts, *(rows > 0 for rows in tokens))

    rows = sample_rows(len(train))
    sample = train.take(rows[np.argsort(survey.lengths[:, rows].max(axis=0), kind="stable")])
    features = [
        summarise(to_tensor(sample.text_a[at : at + 64]), to_tensor(sample.text_b[at : at + 64]))
        for at in range(0, len(sample), 64)
    ]
    summaries, targets = np.concatenate(features), train.task.targets(sample.labels)
    kernel, bias = fit_regression(summaries, targets)
    by_spelling = summaries.reshape(len(sample), 2, -1)[..., Coverage.SPELLING_BY_IDF]
    soft_kernel, soft_bias = fit_regression(by_spelling - TYPICAL, targets)
    return {
        "lexical_path/kernel": kernel / 2,
        "lexical_path/bias": bias / 2,
        "soft_path/kernel": np.repeat(soft_kernel, 2, axis=0) / 4,  # shared by its two similarities
        "soft_path/bias": soft_bias / 2,
    }
