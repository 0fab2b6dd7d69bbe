"""The simple way to use a backbone: its mean vectors, with no fine-tuning.

    pip install '.[benchmarks,pretrained]'
    python benchmarks/frozen.py [--e5]

Pairs are scored by their cosine, and categories chosen by a logistic regression. The model is
MiniLM, or E5 for the pairs alone.
"""

import argparse

import numpy as np
from accuracy import SYSTEMS
from corpora import load_corpus
from measuring import keep
from routing import examples_of
from sklearn.linear_model import LogisticRegressionCV
from sklearn.preprocessing import normalize
from speed import FILES, MiniLM
from summaries import CORPORA

from pwim_keras.evaluation.metrics import max_f1


class E5:
    """Through keras-hub and the model's own tokenizer, with none of the package's layers."""

    def __init__(self) -> None:
        import keras_hub
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

        name = SYSTEMS["e5"]["backbone"]
        self._tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json")).compile()
        self._model = keras_hub.models.Backbone.from_preset(f"hf://{name}")

    def means(self, inputs: list, size: int) -> np.ndarray:
        encodings = map(self._tokenizer.encode, (f"query: {text}" for text in inputs))
        ids = [list(each.ids)[: sum(each.attention_mask)] for each in encodings]
        lengths, means = np.array([len(each) for each in ids]), np.empty((len(ids), 384), "f")
        for length in np.unique(lengths):  # so that nothing is padded
            alike = np.flatnonzero(lengths == length)
            for rows in np.split(alike, range(size, len(alike), size)):
                batch = np.array([ids[row] for row in rows], np.int32)
                given = {"token_ids": batch, "segment_ids": 0 * batch, "padding_mask": batch >= 0}
                means[rows] = np.mean(self._model(given)["sequence_output"], axis=1)
        return means


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir")
    parser.add_argument("--e5", action="store_true")
    args, result = parser.parse_args(), {}
    model = E5() if args.e5 else MiniLM(FILES["float"])

    def vectors(texts: list[str]) -> np.ndarray:
        distinct, rows = np.unique(np.array(texts, object), return_inverse=True)
        return normalize(model.means(list(distinct), 32))[rows]

    for corpus in CORPORA:
        test = load_corpus(corpus, args.data_dir).test
        result[corpus] = max_f1(test.labels, (vectors(test.text_a) * vectors(test.text_b)).sum(1))

    def accuracy(case: str, seed: int) -> float:
        known, test = examples_of(args.data_dir, case, seed)
        regression = LogisticRegressionCV(Cs=[10, 100], cv=3, scoring="accuracy", max_iter=500)
        regression.fit(vectors(known.texts), known.categories)
        return regression.score(vectors(test.texts), test.categories)

    if not args.e5:
        result["ten"] = np.mean([accuracy("ten", seed) for seed in (0, 1, 2)])
        result["all"] = accuracy("all", 0)
    keep("frozen-e5" if args.e5 else "frozen", result)


if __name__ == "__main__":
    main()
