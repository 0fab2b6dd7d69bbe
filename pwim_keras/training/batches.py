"""Which pairs go into which step, and on which replica."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from pwim_keras.data.pairs import Pairs
from pwim_keras.text.preprocessor import Preprocessor

# Pairs are sorted by length within pools of this many batches: little padding, yet new batches
# in every epoch. A pool is cut into strips by the first text's length, and a strip into batches by
# the second's.
_POOL, _STRIP = 50, 5


@dataclass(frozen=True, eq=False)
class Batches:
    """The order of training, as a function of the seed and the step alone.

    So a run resumes at any step without stored shuffle state, and every worker agrees on it.

    Attributes:
        lengths: Tokens in each pair's texts, `(2, pairs)`.
    """

    pairs: Pairs
    lengths: np.ndarray
    size: int
    seed: int

    @property
    def per_epoch(self) -> int:
        return -(-len(self.pairs) // self.size)

    def epoch(self, number: int) -> list[np.ndarray]:
        random = np.random.default_rng([self.seed, number])
        rows = random.permutation(len(self.pairs))
        m, n = self.lengths[:, rows]
        pools = np.arange(len(rows)) // (_POOL * self.size)
        strips = np.argsort(np.lexsort((m, pools))) // (_STRIP * self.size)
        rows = rows[np.lexsort((n, strips))]
        batches = np.split(rows, range(self.size, len(rows), self.size))
        return [batches[place] for place in random.permutation(len(batches))]

    def steps(self, first: int, epochs: int) -> Iterator[np.ndarray]:
        for number in range(first // self.per_epoch, epochs):
            yield from self.epoch(number)[max(first - number * self.per_epoch, 0) :]

    def distribute(
        self, strategy: tf.distribute.Strategy, preprocessor: Preprocessor, first: int, epochs: int
    ) -> Any:
        """An iterator over the steps from `first` on, each shared out among the replicas."""
        targets = self.pairs.task.targets(self.pairs.labels)
        to_tensor = preprocessor.tokenizer.to_tensor

        def shares(replicas: int, own: range) -> Iterator[dict[str, Any]]:
            for batch in self.steps(first, epochs):
                for replica in own:
                    rows = batch[replica::replicas]
                    # A replica with nothing to do gets one empty pair, whose target is all zeros.
                    yield {
                        "text_a": to_tensor([self.pairs.text_a[row] for row in rows] or [""]),
                        "text_b": to_tensor([self.pairs.text_b[row] for row in rows] or [""]),
                        "targets": targets[rows] if len(rows) else np.zeros_like(targets[:1]),
                        # Of the whole step, so that a mean does not depend on how it is shared out.
                        "pairs": len(batch),
                        "tokens": max(self.lengths[:, batch].sum(), 1),
                    }

        def preprocess(share: dict[str, tf.Tensor]) -> dict[str, Any]:
            rest = {name: share[name] for name in ("targets", "pairs", "tokens")}
            return {"inputs": preprocessor(share["text_a"], share["text_b"]), **rest}

        def dataset(context: tf.distribute.InputContext) -> tf.data.Dataset:
            replicas = context.num_replicas_in_sync
            local = replicas // context.num_input_pipelines
            own = range(context.input_pipeline_id * local, (context.input_pipeline_id + 1) * local)
            strings, number = tf.TensorSpec([None], tf.string), tf.TensorSpec([], tf.float32)
            signature = {"text_a": strings, "text_b": strings, "pairs": number, "tokens": number}
            signature["targets"] = tf.TensorSpec([None, targets.shape[1]])
            raw = tf.data.Dataset.from_generator(
                lambda: shares(replicas, own), output_signature=signature
            )
            plain = tf.autograph.experimental.do_not_convert(preprocess)
            return raw.map(plain).prefetch(2 * local)

        return iter(strategy.distribute_datasets_from_function(dataset))
