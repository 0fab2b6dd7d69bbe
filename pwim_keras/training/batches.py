"""Which pairs go into which step, and on which replica."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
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
    by_length: bool = True

    @property
    def per_epoch(self) -> int:
        return -(-len(self.pairs) // self.size)

    def epoch(self, number: int) -> list[np.ndarray]:
        random = np.random.default_rng([self.seed, number])
        rows = random.permutation(len(self.pairs))
        m, n = self.lengths[:, rows] * self.by_length
        pools = np.arange(len(rows)) // (_POOL * self.size)
        strips = np.argsort(np.lexsort((m, pools))) // (_STRIP * self.size)
        rows = rows[np.lexsort((n, strips))]
        batches = np.split(rows, range(self.size, len(rows), self.size))
        return [batches[place] for place in random.permutation(len(batches))]

    def at(self, step: int) -> np.ndarray:
        """The rows of a step, counted from 0 over the whole run."""
        number, place = divmod(step, self.per_epoch)
        return self._recent_epoch(number)[place]

    @cached_property
    def _recent_epoch(self) -> Callable[[int], list[np.ndarray]]:
        return lru_cache(2)(self.epoch)  # the input runs a little ahead of the loop

    def distribute(
        self, strategy: tf.distribute.Strategy, preprocessor: Preprocessor, first: int, epochs: int
    ) -> Any:
        """An iterator over the steps from `first` on, each shared out among the replicas."""
        targets = self.pairs.task.targets(self.pairs.labels)
        replicas = strategy.num_replicas_in_sync
        to_tensor = preprocessor.tokenizer.to_tensor
        strings, number = tf.TensorSpec([None], tf.string), tf.TensorSpec([], tf.float32)
        specs = [strings, strings, tf.TensorSpec([None, targets.shape[1]]), number, number]

        def share(step: tf.Tensor, replica: tf.Tensor) -> list[Any]:
            batch = self.at(int(step))
            rows = batch[int(replica) :: replicas]
            # A replica with nothing to do gets one empty pair, whose target is all zeros.
            return [
                to_tensor([self.pairs.text_a[row] for row in rows] or [""]),
                to_tensor([self.pairs.text_b[row] for row in rows] or [""]),
                targets[rows] if len(rows) else np.zeros_like(targets[:1]),
                # Of the whole step, so that a mean does not depend on how it is shared out.
                np.float32(len(batch)),
                np.float32(max(self.lengths[:, batch].sum(), 1)),
            ]

        def dataset(context: tf.distribute.InputContext) -> tf.data.Dataset:
            local = replicas // context.num_input_pipelines

            @tf.autograph.experimental.do_not_convert
            def load(turn: tf.Tensor) -> dict[str, Any]:
                place = [turn // local, context.input_pipeline_id * local + turn % local]
                parts = tf.py_function(share, place, [spec.dtype for spec in specs])
                a, b, *rest = map(tf.ensure_shape, parts, (spec.shape for spec in specs))
                named = zip(("targets", "pairs", "tokens"), rest, strict=True)
                return {"inputs": preprocessor(a, b), **dict(named)}

            # Not `from_generator`: it makes the whole process's malloc give large blocks back to
            # the system at once, and the page faults cost a wide model a fifth of its speed.
            turns = tf.data.Dataset.range(first * local, epochs * self.per_epoch * local)
            return turns.map(load).prefetch(2 * local)

        return iter(strategy.distribute_datasets_from_function(dataset))
