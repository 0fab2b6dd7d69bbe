"""Which pairs go into which step, and on which replica."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from pwim_keras.config import Config
from pwim_keras.data.pairs import Pairs
from pwim_keras.data.text_graph import kin
from pwim_keras.network.dataset import length_multiple, prepared
from pwim_keras.network.model import PWIM

# Pairs are sorted by length within pools of this many batches: little padding, yet new batches
# in every epoch. A pool is cut into strips by the first text's length, and a strip into batches by
# the second's.
_POOL, _STRIP = 50, 5


class Epoch(NamedTuple):
    """`kin` and `targets` have a row for each pair, and each of `batches` lists rows."""

    pairs: Pairs
    kin: np.ndarray
    targets: np.ndarray
    batches: list[np.ndarray]


class Batches:
    """The order of training, as a function of the seed and the step alone.

    So a run resumes at any step without stored shuffle state, and every worker agrees on it.

    Args:
        pairs_of: Each epoch's pairs, always as many.
        lengths: The tokens in each text. For a text that it lacks, the words will do.
    """

    def __init__(
        self, pairs_of: Callable[[int], Pairs], lengths: Mapping[str, int], config: Config
    ) -> None:
        self._pairs_of, self._lengths, self._config = pairs_of, lengths, config
        self.epoch = lru_cache(2)(self._epoch)  # the input runs a little ahead of the loop
        self.pairs_an_epoch, self.per_epoch = len(self.epoch(0).pairs), len(self.epoch(0).batches)

    def at(self, step: int) -> np.ndarray:
        """The rows of a step, counted from 0 over the whole run."""
        number, place = divmod(step, self.per_epoch)
        return self.epoch(number).batches[place]

    def _epoch(self, number: int) -> Epoch:
        pairs, size = self._pairs_of(number), self._config.batch_size
        random = np.random.default_rng([self._config.seed, number])
        rows = random.permutation(len(pairs))
        if self._config.by_length:
            m, n = (
                np.array(list(map(self._length, side)))[rows]
                for side in (pairs.text_a, pairs.text_b)
            )
            pools = np.arange(len(rows)) // (_POOL * size)
            strips = np.argsort(np.lexsort((m, pools))) // (_STRIP * size)
            rows = rows[np.lexsort((n, strips))]
        batches = np.split(rows, range(size, len(rows), size))
        order = random.permutation(len(batches))
        targets = pairs.task.targets(pairs.labels)
        return Epoch(pairs, kin(pairs).T.astype(np.int32), targets, [batches[at] for at in order])

    def _length(self, text: str) -> int:
        return self._lengths[text] if text in self._lengths else len(text.split())

    def distribute(
        self, strategy: tf.distribute.Strategy, model: PWIM, first: int, epochs: int, any_cut: bool
    ) -> Any:
        """An iterator over the steps from `first` on, each shared out among the replicas."""
        replicas, to_tensor = strategy.num_replicas_in_sync, model.preprocessor.tokenizer.to_tensor
        types = tf.string, tf.string, tf.int32, tf.float32
        shapes = [None], [None], [None, 2], [None, model.task.outputs]

        def share(step: tf.Tensor, replica: tf.Tensor) -> list[Any]:
            epoch = self.epoch(int(step) // self.per_epoch)
            rows = self.at(int(step))[int(replica) :: replicas]
            sides = epoch.pairs.text_a, epoch.pairs.text_b
            texts = (to_tensor([side[row] for row in rows] or [""]) for side in sides)
            return [*texts, epoch.kin[rows], epoch.targets[rows]]

        def dataset(context: tf.distribute.InputContext) -> tf.data.Dataset:
            local = replicas // context.num_input_pipelines

            @tf.autograph.experimental.do_not_convert
            def load(turn: tf.Tensor) -> tuple[tf.Tensor, ...]:
                place = [turn // local, context.input_pipeline_id * local + turn % local]
                return tuple(map(tf.ensure_shape, tf.py_function(share, place, types), shapes))

            # Not `from_generator`: it makes the whole process's malloc give large blocks back to
            # the system at once, and the page faults cost a wide model a fifth of its speed.
            turns = tf.data.Dataset.range(first * local, epochs * self.per_epoch * local)
            options = {"multiple": length_multiple(), "any_cut": any_cut}
            return prepared(turns.map(load), model.preprocessor, [*model.input], **options)

        return iter(strategy.distribute_datasets_from_function(dataset))
