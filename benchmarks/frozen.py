"""The simple way to use the backbone: MiniLM's mean vectors, with no fine-tuning.

    pip install '.[benchmarks]'
    python benchmarks/frozen.py

Pairs are scored by their cosine, and categories chosen by a logistic regression.
"""

import argparse

import numpy as np
from measuring import keep
from routing import examples_of
from sklearn.linear_model import LogisticRegressionCV
from sklearn.preprocessing import normalize
from speed import FILES, MiniLM
from summaries import CORPORA

from pwim_keras.data.corpora import load_corpus
from pwim_keras.evaluation.metrics import max_f1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir")
    args, model, result = parser.parse_args(), MiniLM(FILES["float"]), {}

    def vectors(texts: list[str]) -> np.ndarray:
        distinct, rows = np.unique(np.array(texts, object), return_inverse=True)
        return normalize(model.means(list(distinct), 32))[rows]

    for corpus in CORPORA:
        test = load_corpus(corpus, args.data_dir, print).test
        result[corpus] = max_f1(test.labels, (vectors(test.text_a) * vectors(test.text_b)).sum(1))
    for case in ("ten", "all"):
        known, test = examples_of(args.data_dir, case, seed=0)
        regression = LogisticRegressionCV(Cs=[10, 100], cv=3, scoring="accuracy", max_iter=500)
        regression.fit(vectors(known.texts), known.categories)
        result[case] = regression.score(vectors(test.texts), test.categories)
    keep("frozen", result)


if __name__ == "__main__":
    main()
