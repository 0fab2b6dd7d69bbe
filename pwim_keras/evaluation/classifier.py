"""Linear classifiers of categories: the baseline for routing, and the start of a model's own."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_union
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from pwim_keras.data.examples import Examples

# A large category has more spellings, so it leads even when categories weigh alike. It gives up
# this much margin for each unit of log size. On held-out training texts of BANKING77, 0.1 to 0.2
# did about as well, and the largest categories began to lose past 0.1.
_HANDICAP = 0.15


def fit_classifier(
    features: sparse.csr_matrix, classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The kernel and bias of a support vector machine, with a column for each class.

    A class's size gives it no advantage: it says what was collected, not what a new text is about.
    """
    sizes = np.bincount(classes) / np.bincount(classes).mean()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = LinearSVC(tol=1e-2, random_state=0).fit(features, classes, 1 / sizes[classes])
    kernel, bias = model.coef_.T, model.intercept_
    if len(bias) == 1:
        kernel, bias = np.c_[-kernel, kernel], np.r_[-bias, bias]
    return kernel, bias - _HANDICAP * np.log(sizes)


def fit_by_meaning(
    features: sparse.csr_matrix, classes: np.ndarray, sharpness: float
) -> tuple[np.ndarray, np.ndarray]:
    """The same of a loose logistic regression, which does better on a few pretrained vectors.

    Its log probabilities are divided by `sharpness`, to be on the scale of margins.
    """
    used, sizes = np.unique(features.indices), np.bincount(classes) / np.bincount(classes).mean()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = LogisticRegression(C=75).fit(features[:, used], classes, 1 / sizes[classes])
    kernel, bias = np.zeros((features.shape[1], len(sizes))), np.zeros(len(sizes))
    kernel[used, -len(model.coef_) :], bias[-len(model.coef_) :] = model.coef_.T, model.intercept_
    return kernel / sharpness, bias / sharpness - _HANDICAP * np.log(sizes)


def _tf_idf_vectors(
    known: Sequence[str], asked: Sequence[str]
) -> tuple[sparse.csr_matrix, sparse.csr_matrix]:
    """Of words and character n-grams, weighed by the known texts."""
    vectorizer = make_union(
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
        TfidfVectorizer(token_pattern=r"\w+|\S", ngram_range=(1, 2), sublinear_tf=True),
    )
    return normalize(vectorizer.fit_transform(known)), normalize(vectorizer.transform(asked))


def tf_idf_margins(train: Examples, texts: Sequence[str]) -> np.ndarray:
    """A classifier's, with a column for each category."""
    known, asked = _tf_idf_vectors(train.texts, texts)
    kernel, bias = fit_classifier(known, train.numbers)
    return asked @ kernel + bias


def tf_idf_categories(train: Examples, texts: Sequence[str]) -> list[str]:
    """A classifier's choice, or else the nearest example's."""
    if train.classes:
        names = sorted(set(train.categories))
        return [names[best] for best in tf_idf_margins(train, texts).argmax(axis=1)]
    known, asked = _tf_idf_vectors(train.texts, texts)
    blocks = (asked[at : at + 64] @ known.T for at in range(0, len(texts), 64))
    return [train.categories[best] for block in blocks for best in block.toarray().argmax(axis=1)]
