"""The symbolic inputs of a graph. `PWIM` says what each one is."""

from typing import Any

import keras
from keras import KerasTensor

from pwim_keras.network.text import overlap
from pwim_keras.runs.vocabulary import Vocabulary


class Inputs:
    """Makes each input when it is first asked for, so that a model has just those that it uses.

    Args:
        of_words: The first axis counts a table's words, not a batch's texts.
        widths: Further inputs, by the length of the vector that each has for a word.
    """

    def __init__(self, vocabulary: Vocabulary, of_words: bool = False, **widths: int) -> None:
        sizes, self._of_words = overlap.sizes(len(vocabulary.fields)), of_words
        self._made: dict[str, KerasTensor] = {}
        self._shapes: dict[str, tuple[tuple, str]] = {
            **dict.fromkeys(("tokens", "word_ids", "pieces", "piece_words"), ((None,), "int32")),
            **dict.fromkeys(("ngrams", "terms"), ((None, None), "int32")),
            "evidence": ((None, sizes["evidence"]), "float32"),
            "matches": ((None, None, sizes["matches"]), "float32"),
            "coverage": ((2, sizes["coverage"]), "float32"),
            "is_copy": ((1,), "float32"),
            **{name: ((None, width), "float32") for name, width in widths.items()},
        }

    def one(self, name: str) -> KerasTensor:
        if name not in self._made:
            shape, dtype = self._shapes[name.removesuffix("_a").removesuffix("_b")]
            self._made[name] = keras.Input(shape[self._of_words :], dtype=dtype, name=name)
        return self._made[name]

    def both(self, name: str) -> list[KerasTensor]:
        return [self.one(f"{name}_a"), self.one(f"{name}_b")]

    def feed(self, part: keras.Model, side: str = "", **known: KerasTensor) -> dict[str, Any]:
        """What `part` takes: the `known` tensors, and else these inputs, of one side if given."""
        return {
            name: known[name] if name in known else self.one(f"{name}_{side}".rstrip("_"))
            for name in part.input
        }

    def model(self, outputs: Any, name: str) -> keras.Model:
        return keras.Model(dict(self._made), outputs, name=name)
