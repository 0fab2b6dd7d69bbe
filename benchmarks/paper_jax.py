"""Train the runs that `paper.py --jax FOLDER` wrote, on JAX. It needs Keras, and no TensorFlow.

    KERAS_BACKEND=jax python benchmarks/paper_jax.py FOLDER [--only NAME...] [--out FOLDER]

A run's scores are written after each epoch, and a run that has any is skipped.
"""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import keras
import numpy as np
from keras import ops

import pwim_keras.layers
import pwim_keras.network.layers.distinct_words  # noqa: F401  (both register layers)
from pwim_keras.layers.shapes import Tensor

_SCORED_AT_ONCE = 256
# XLA compiles once for each shape, so a batch is padded to one of these quantiles of length.
_LENGTHS = (0.7, 0.96, 1.0)


class BothSides(keras.layers.Layer):
    """The parts of the paper's graph, with both texts in one batch and each word encoded once."""

    def __init__(self, graph: keras.Model) -> None:
        super().__init__()
        self.parts = {layer.name: layer for layer in graph.layers if layer.weights}
        self.built = True

    def call(self, table: dict[str, Tensor], tokens: Tensor) -> tuple[Tensor, Tensor]:
        """`tokens` are rows of `table`, first texts first. Gives logits and the LM's mean loss."""
        words, real = self.parts["words"], tokens > 0
        vectors = ops.take(words({name: table[name] for name in words.input}), tokens, axis=0)
        states = self.parts["contexts"]({"vectors": vectors, "tokens": tokens})
        names = "states_a", "states_b", "tokens_a", "tokens_b"
        halves = *ops.split(states, 2), *ops.split(tokens, 2)
        logits = self.parts["comparer"](dict(zip(names, halves, strict=True)))["logits"]
        if "language_model" not in self.parts:
            return logits, ops.zeros(())
        losses = self.parts["language_model"](vectors, ops.take(table["word_ids"], tokens), real)
        return logits, ops.sum(losses) / ops.sum(ops.cast(real, "float32"))


class Corpus:
    """The training, dev and test pairs end to end, and the batches of every epoch."""

    def __init__(self, path: Path) -> None:
        corpus, _, seed = path.stem.split(".")
        stored = dict(np.load(path.with_name(f"{corpus}.{seed}.pairs.npz")))
        self.table = dict(np.load(path.with_suffix(".words.npz")))
        self.pairs, self.targets, lengths = stored["pairs"], stored["targets"], stored["lengths"]
        self.tokens = np.zeros((len(lengths), lengths.max()), np.int32)
        self.tokens[np.arange(lengths.max()) < lengths[:, None]] = stored["tokens"][1:]
        self.longer = lengths[self.pairs].max(axis=0)
        _, self.dev, self.test = np.split(np.arange(len(self.longer)), stored["sizes"].cumsum()[:2])
        self.steps = np.split(stored["order"], stored["steps"].cumsum()[:-1])
        self.size = int(stored["steps"].max())
        longest = [self.longer[rows].max() for rows in self.steps]
        self.lengths = np.array([*np.quantile(longest, _LENGTHS[:-1]).astype(int), lengths.max()])
        self.words: dict[tuple[int, ...], int] = {}
        for rows in self.steps:
            self._shaped(rows, self.size)

    def batch(self, rows: np.ndarray, size: int) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The inputs of `BothSides`, with empty pairs up to `size`."""
        tokens, words = self._shaped(rows, size)
        places = np.searchsorted(words, tokens).astype(np.int32)
        words = np.pad(words, (0, self.words[tokens.shape] - len(words)))
        return {name: column[words] for name, column in self.table.items()}, places

    def blocks(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        rows = rows[np.argsort(self.longer[rows], kind="stable")]
        return iter(np.split(rows, range(_SCORED_AT_ONCE, len(rows), _SCORED_AT_ONCE)))

    def _shaped(self, rows: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        """The tokens and their distinct words. `self.words` keeps the most for each shape."""
        length = self.lengths[np.searchsorted(self.lengths, self.longer[rows].max())]
        tokens = np.zeros((2, size, length), np.int32)
        tokens[:, : len(rows)] = self.tokens[self.pairs[:, rows], :length]
        tokens, words = tokens.reshape(2 * size, length), np.union1d(tokens, [0])
        self.words[tokens.shape] = max(self.words.get(tokens.shape, 0), len(words))
        return tokens, words


def train(path: Path, out: Path) -> None:
    described, corpus, started = json.loads(path.read_text()), Corpus(path), time.monotonic()
    keras.utils.set_random_seed(described["seed"])
    graph, optimizer = (
        keras.saving.deserialize_keras_object(described[key]) for key in ("graph", "optimizer")
    )
    # TF32, the default on a GPU, would drown the distance between like words in rounding.
    cube = graph.get_layer("comparer").get_layer("interaction")
    cube.call = jax.default_matmul_precision("highest")(cube.call)
    model = BothSides(graph)
    optimizer.build(model.trainable_variables)
    weights, fixed, moments = (
        [each.value for each in own]
        for own in (model.trainable_variables, model.non_trainable_variables, optimizer.variables)
    )

    def loss(weights: list, fixed: list, inputs: tuple, targets: Tensor) -> Tensor:
        (logits, of_words), _ = model.stateless_call(weights, fixed, *inputs)
        # The hinge loss of two outputs. A row that only fills the batch has no target.
        hinge = ops.relu(1 - logits + logits[:, ::-1]) / 2
        return ops.sum(targets * hinge) / ops.sum(targets) + described["lm_weight"] * of_words

    @jax.jit
    def step(weights: list, moments: list, *given: Any) -> tuple[list, list]:
        return optimizer.stateless_apply(moments, jax.grad(loss)(weights, *given), weights)

    @jax.jit
    def log_odds(weights: list, fixed: list, inputs: tuple) -> Tensor:
        logits = model.stateless_call(weights, fixed, *inputs)[0][0]
        return logits[:, 1] - logits[:, 0]

    blocks = {split: [*corpus.blocks(getattr(corpus, split))] for split in ("dev", "test")}
    for _ in range(2):  # the first pass finds each shape's most words
        scored = {
            split: [corpus.batch(rows, _SCORED_AT_ONCE) for rows in own]
            for split, own in blocks.items()
        }
    found: dict[str, list[np.ndarray]] = {"dev": [], "test": []}

    def score(split: str) -> None:
        parts = [log_odds(weights, fixed, inputs) for inputs in scored[split]]
        rows = np.concatenate(blocks[split])
        found[split].append(np.concatenate(parts)[: len(rows)][np.argsort(rows)])

    per_epoch = len(corpus.steps) // described["epochs"]
    for done, rows in enumerate(corpus.steps, start=1):
        targets = np.pad(corpus.targets[rows], [(0, corpus.size - len(rows)), (0, 0)])
        weights, moments = step(weights, moments, fixed, corpus.batch(rows, corpus.size), targets)
        if done % per_epoch in (0, per_epoch // 2):
            score("test")
        if done % per_epoch == 0:
            score("dev")
            np.savez(out.with_suffix(".part.npz"), device=jax.devices()[0].device_kind, **found)
            out.with_suffix(".part.npz").replace(out)
            print(f"{path.stem}: epoch {done // per_epoch}, {time.monotonic() - started:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="such as msrp.paper-cnn-bigram.0")
    parser.add_argument("--out", type=Path, help="where the scores go (default: the folder)")
    args = parser.parse_args()
    for name in args.only or sorted(path.stem for path in args.folder.glob("*.json")):
        if not (out := (args.out or args.folder) / f"{name}.scores.npz").exists():
            train(args.folder / f"{name}.json", out)


if __name__ == "__main__":
    main()
