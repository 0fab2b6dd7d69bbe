"""The whole of a model that has retired settings."""

from dataclasses import replace

import keras
from keras import ops

from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.legacy import ensemble, first_default
from pwim_keras.network import backbone, default, paper
from pwim_keras.network.inputs import Inputs
from pwim_keras.network.layers.distinct_words import DistinctWords
from pwim_keras.network.layers.word_disguise import WordDisguise
from pwim_keras.network.text.overlap import IDF
from pwim_keras.runs.vocabulary import Vocabulary


def is_needed(config: Config) -> bool:
    return config.earlier.members > 1 or (config.lexical and config.earlier.first_default)


def graph(config: Config, vocabulary: Vocabulary, task: Task) -> keras.Model:
    encode, read, compare = ensemble.joined(
        _members(config, vocabulary, task), config, vocabulary, task
    )
    inputs = Inputs(vocabulary, **first_default.WIDTHS)
    columns = {name: inputs.both(name) for name in ("tokens", *encode.input)}
    if config.lexical:
        name, channel = ("idf_and_digit", 0) if config.earlier.first_default else ("evidence", IDF)
        columns["idf"] = [side[..., channel] for side in inputs.both(name)]
    table, rows = DistinctWords(name="distinct_words")(inputs.both("tokens"), columns)
    vectors = disguised = encode({name: table[name] for name in encode.input})
    if config.lexical:
        disguised = WordDisguise(config.words_disguised(task))(
            vectors, table["idf"], table["tokens"]
        )
    known = {}
    for side, own in zip("ab", rows, strict=True):
        known[f"vectors_{side}"] = taken = ops.take(disguised, own, axis=0)
        dropped = keras.layers.Dropout(config.words_dropped(task), (None, None, 1))(taken)
        known[f"states_{side}"] = read(inputs.feed(read, side, vectors=dropped))
    plain = (ops.take(vectors, own, axis=0) for own in rows)
    predicted = paper.language_model(config, vocabulary, inputs, *plain)
    return inputs.model(compare(inputs.feed(compare, **known)) | predicted, "earlier")


def _members(config: Config, vocabulary: Vocabulary, task: Task) -> list[ensemble.Parts]:
    pretrained, paths, members = backbone.layer(config, vocabulary), first_default.paths(task), []
    for member in range(config.earlier.members):
        own = replace(vocabulary, categories=0) if member else vocabulary
        encode = paper.words(config, own)
        width = encode.output.shape[-1]
        if config.reads_overlap:
            read = default.contexts(config, own, width, pretrained)
            compare = default.comparer(config, own, task, width, read.output.shape[-1])
        elif config.lexical:
            read = paper.contexts(config, own, width)
            compare = first_default.comparer(config, own, task, width, paths)
        else:
            read, compare = paper.contexts(config, own, width), paper.comparer(config, own, task)
        members.append((encode, read, compare))
    return members
