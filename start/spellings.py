"""Training the character network to put a word's other spellings near it, and other words far."""

import re
import unicodedata
from random import Random

import keras
import numpy as np
import tensorflow as tf

from pwim_keras.fields.values import KNOWN_CHARACTERS, WORD_CHARACTERS
from start import lists

_BATCH, _TEMPERATURE = 256, 0.07


def _plain(word: str) -> str:
    return re.sub(r"[\u0300-\u036f\W]", "", unicodedata.normalize("NFD", word.casefold()))


def _is_known(word: str) -> bool:
    return len(word) > 1 and max(map(ord, word)) < KNOWN_CHARACTERS


class Spellings:
    def __init__(self, seed: int) -> None:
        self.chance = Random(seed)
        locales = f"{lists.LOCALES} {lists.OTHER_SCRIPTS}".split()
        names = {_plain(name) for each in locales for own in lists.people(each) for name in own}
        names |= {_plain(word) for town in lists.towns() for word in town["name"].split()}
        self.names = sorted(filter(_is_known, names))
        self.common = lists.WORDS + lists.JARGON
        self.listed = [
            (word, other)
            for known, times in ((lists.NICKNAMES, 1), (lists.ABBREVIATIONS, 10))
            for word, others in known.items()
            for other in others * times
            if len(other) > 1
        ]
        foreign = [
            (name, _plain(lists.romanised(name))) for name in self.names if not name.isascii()
        ]
        foreign += [
            (_plain(town["name"]), _plain(other))
            for town in lists.towns()
            for other in town["alternatenames"]
            if " " not in town["name"] + other
            and _plain(lists.romanised(other))[:1] == _plain(town["name"])[:1]
            and abs(len(other) - len(town["name"])) < 3
        ]
        self.foreign = [(a, b) for a, b in foreign if a != b and _is_known(a) and _is_known(b)]
        # As they are read in a field that mixes scripts. Such spellings stray further.
        scripts = (
            [(_plain(a), _plain(lists.romanised(b))) for a, b in own]
            for own in lists.names_by_script()
        )
        self.romanised = [[pair for pair in own if all(map(_is_known, pair))] for own in scripts]

    def pair(self) -> tuple[str, str]:
        chance, way = self.chance, self.chance.random()
        if chance.random() < 0.2:
            return chance.choice(chance.choice(self.romanised))
        if way < 0.22:
            return chance.choice(self.listed if way < 0.1 else self.foreign)
        word = chance.choice(self.names if chance.random() < 0.65 else self.common)
        if way < 0.32:  # a product's code, with or without its ending
            code = "".join(chance.choices("abcdefghklmnprstvwxz", k=chance.randint(1, 4)))
            code += str(chance.randrange(10, 9999))
            return code + chance.choice(["", *"bkswx"]), chance.choice([code + "bk", code[1:]])
        if way < 0.5:
            return word, chance.choice([lists.shortened, lists.inflected])(word, chance)
        other = lists.mistyped(word, chance)
        return word, lists.mistyped(other, chance) if len(word) > 6 and way > 0.85 else other


def _codes(words: list[str]) -> np.ndarray:
    padded = "".join(word[:WORD_CHARACTERS].ljust(WORD_CHARACTERS, "\0") for word in words)
    return np.frombuffer(padded.encode("utf-32-le"), np.int32).reshape(len(words), -1)


def train_spellings(encoder: keras.Layer, steps: int) -> None:
    spellings = Spellings(0)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps, 0.02, warmup_target=6e-3, warmup_steps=100
    )
    optimizer = keras.optimizers.Adam(rate)

    @tf.function
    def step(codes: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            a, b = tf.split(encoder(codes), 2)
            cosines = tf.matmul(a, b, transpose_b=True)
            losses = [
                tf.nn.sparse_softmax_cross_entropy_with_logits(
                    tf.range(_BATCH), each / _TEMPERATURE
                )
                for each in (cosines, tf.transpose(cosines))
            ]
            # The second term gives a cosine a meaning of its own: near 1 for the same word.
            loss = tf.reduce_mean(losses) + tf.reduce_mean(1 - tf.linalg.diag_part(cosines))
        optimizer.apply(tape.gradient(loss, encoder.trainable_weights), encoder.trainable_weights)
        return loss

    for number in range(steps):
        a, b = zip(*(spellings.pair() for _ in range(_BATCH)), strict=True)
        loss = step(_codes([*a, *b]))
        if number % 500 == 0:
            print(f"spellings: step {number}, loss {float(loss):.3f}", flush=True)
