"""Many texts, each read by the model once, and then compared in any pairs."""

import tempfile
from collections.abc import Sequence
from operator import itemgetter

import numpy as np
import tensorflow as tf

from pwim_keras.inference.scorer import Scorer, Sentences
from pwim_keras.progress import Progress
from pwim_keras.text.preprocessor import Encoded

_TEXTS_AT_ONCE = 4096


class EncodedTexts:
    """The texts' states, which can outgrow memory, lie in a temporary file.

    Attributes:
        cut: How many texts were longer than the model reads.
    """

    def __init__(self, scorer: Scorer, texts: Sequence[str], progress: Progress) -> None:
        self._scorer, self.cut = scorer, 0
        read = tf.function(self._read, [tf.TensorSpec([None], tf.string)], autograph=False)
        word_ids: dict[bytes, int] = {}
        vectors, tokens, lengths = [], [], []
        progress.advance("Encoding texts", 0, len(texts))
        with tempfile.TemporaryFile() as file:
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                some = texts[start : start + _TEXTS_AT_ONCE]
                outputs = read(scorer.preprocessor.tokenizer.to_tensor(some))
                block = {name: tensor.numpy() for name, tensor in outputs.items()}
                known = len(word_ids)
                ids = np.array(
                    [word_ids.setdefault(word, len(word_ids)) for word in block["words"]]
                )
                vectors.append(block["vectors"][ids >= known])
                tokens.append(ids[block["tokens"]])
                lengths.append(block["lengths"])
                file.write(block["states"][_spans(block["starts"], block["lengths"])].data)
                self.cut += int(block["cut"].sum())
                progress.advance("Encoding texts", start + len(some), len(texts))
            file.write(block["states"][-1].data)  # the zero row, for padding
            file.flush()
            self._states = np.memmap(file, np.float32, "r").reshape(-1, block["states"].shape[1])
        self._words, self._vectors = np.array(list(word_ids), object), np.concatenate(vectors)
        self._tokens, self._lengths = np.concatenate(tokens), np.concatenate(lengths)
        self._starts = np.cumsum(self._lengths) - self._lengths
        signature = [
            tf.TensorSpec([None], tf.string),
            *(tf.TensorSpec([None, array.shape[1]]) for array in (self._vectors, self._states)),
            *[tf.TensorSpec([None], tf.int32)] * 4,
        ]
        self._traced = tf.function(self._compare, signature, autograph=False)

    def logits(self, pairs: np.ndarray) -> np.ndarray:
        """Of a few thousand pairs, given as `(2, pairs)` positions in the list of texts."""
        texts, rows = np.unique(pairs, return_inverse=True)
        places = _spans(self._starts[texts], self._lengths[texts])
        # Word 0 is padding, and has to be row 0 of the table.
        words, tokens = np.unique(np.append(0, self._tokens[places]), return_inverse=True)
        numbers = (tokens[1:], self._lengths[texts], *rows.reshape(2, -1))
        return self._traced(
            self._words[words],
            self._vectors[words],
            self._states[np.append(places, -1)],
            *(array.astype(np.int32) for array in numbers),
        ).numpy()

    def _read(self, texts: tf.Tensor) -> dict[str, tf.Tensor]:
        encoded, vectors, states, starts = self._scorer.read(texts)
        tokens = {"tokens": encoded.tokens.flat_values, "lengths": encoded.tokens.row_lengths()}
        arrays = {"vectors": vectors, "states": states, "starts": starts}
        return {"words": encoded.words, "cut": encoded.cut, **tokens, **arrays}

    def _compare(
        self,
        words: tf.Tensor,
        vectors: tf.Tensor,
        states: tf.Tensor,
        tokens: tf.Tensor,
        lengths: tf.Tensor,
        rows_a: tf.Tensor,
        rows_b: tf.Tensor,
    ) -> tf.Tensor:
        scorer = self._scorer
        ragged = tf.RaggedTensor.from_row_lengths(tokens, lengths, validate=False)
        encoded = Encoded(words, scorer.preprocessor.describe(words), ragged, None)
        sentences = Sentences(encoded, vectors, states, tf.cumsum(lengths, exclusive=True))
        return scorer.compare(sentences, rows_a, rows_b, itemgetter("logits"), scorer.task.outputs)


def _spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`range(start, start + length)` for each, end to end."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
