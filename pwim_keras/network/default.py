"""The default model: the paper's first stages, made lean, beside evidence that needs no training.

    n-grams -> words -> contexts -> alignment -> ConvNet, verdicts -> hidden --+--> logits
    shared words, letters and numbers ---------------> summary -> linear path -'

`graph` is the whole. It calls the paper's `words`, and the two parts that follow it here.
"""

import keras
from keras import KerasTensor, ops

from pwim_keras import layers
from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.layers.sides import join_sides
from pwim_keras.network import backbone, paper
from pwim_keras.network.inputs import Inputs
from pwim_keras.network.layers.agreement import Agreement
from pwim_keras.network.layers.category_profile import CategoryProfile
from pwim_keras.network.layers.centre import Centre
from pwim_keras.network.layers.copy_ceiling import CopyCeiling
from pwim_keras.network.layers.distinct_words import DistinctWords
from pwim_keras.network.layers.soft_alignment import SoftAlignment, unit
from pwim_keras.network.layers.soft_cube import SoftCube
from pwim_keras.network.layers.word_disguise import WordDisguise
from pwim_keras.network.layers.word_verdicts import WordVerdicts
from pwim_keras.network.text.overlap import IDF, MATCHES
from pwim_keras.network.text.terms import TERMS
from pwim_keras.runs.vocabulary import Vocabulary


def graph(config: Config, vocabulary: Vocabulary, task: Task) -> keras.Model:
    """Two texts to the outputs of `comparer`, and those of the paper's language model if on."""
    encode = paper.words(config, vocabulary)
    width, pretrained = encode.output.shape[-1], backbone.layer(config, vocabulary)
    read = contexts(config, vocabulary, width, pretrained)
    compare = comparer(config, vocabulary, task, width, read.output.shape[-1])
    disguise, share = WordDisguise(config.words_disguised(task)), config.words_dropped(task)
    drop_a, drop_b = (keras.layers.Dropout(share, (None, None, 1)) for _ in "ab")

    inputs = Inputs(vocabulary)
    columns = {name: inputs.both(name) for name in ("tokens", *encode.input)}
    columns["idf"] = [side[..., IDF] for side in inputs.both("evidence")]
    table, rows = DistinctWords(name="distinct_words")(inputs.both("tokens"), columns)
    plain = encode({name: table[name] for name in encode.input})  # (words, width)
    vectors = disguise(plain, table["idf"], table["tokens"])
    vectors_a, vectors_b = (ops.take(vectors, side, axis=0) for side in rows)  # (batch, m, width)
    states_a = read(inputs.feed(read, "a", vectors=drop_a(vectors_a)))  # (batch, m, state)
    states_b = read(inputs.feed(read, "b", vectors=drop_b(vectors_b)))  # (batch, n, state)
    compared = compare(
        inputs.feed(
            compare, vectors_a=vectors_a, vectors_b=vectors_b, states_a=states_a, states_b=states_b
        )
    )
    plain_a, plain_b = (ops.take(plain, side, axis=0) for side in rows)
    predicted = paper.language_model(config, vocabulary, inputs, plain_a, plain_b)
    return inputs.model(compared | predicted, "default")


def contexts(
    config: Config, vocabulary: Vocabulary, width: int, pretrained: keras.layers.Layer | None
) -> keras.Model:
    """One text to a state for each word. None of it depends on the pair, so an index can keep it.

    A state is the BiLSTM's view, any backbone's view, an importance, and any category profile.
    """
    bilstm = layers.BiLSTM(config.context_units, forget_bias=0.0, name="context")
    importance = keras.layers.Dense(1, "tanh", dtype="float32", name="importance")

    inputs = Inputs(vocabulary, vectors=width)
    tokens = inputs.one("tokens")  # (batch, time)
    own = bilstm(inputs.one("vectors"), tokens > 0)  # (batch, time, 2 * units)
    outside = []
    if pretrained is not None:
        found = pretrained(inputs.one("pieces"), inputs.one("piece_words"), tokens)
        outside = [ops.cast(found, "float32")]  # (batch, time, hidden)
    states = [*map(unit, [own, *outside]), importance(own)]
    if vocabulary.categories:
        classifier = CategoryProfile(TERMS, vocabulary.categories, name="profile")
        profile = classifier(inputs.one("terms"), *outside)  # (batch, categories)
        states.append(profile[:, None] * ops.cast(tokens > 0, "float32")[..., None])
    return inputs.model(ops.concatenate(states, axis=-1), "contexts")


def comparer(
    config: Config, vocabulary: Vocabulary, task: Task, width: int, state: int
) -> keras.Model:
    """Training sees `raw_logits` and `gists`, and the starting regression sees `summary`."""
    symmetric = not config.is_ordered(task)
    align = SoftAlignment(name="alignment")
    judge = WordVerdicts(config.unmatched_units, IDF, symmetric, name="verdicts")
    conv_net = layers.ConvNet(config.conv_filters, config.mean_pool, symmetric, 1, name="conv_net")
    path = keras.layers.Dense(task.outputs, dtype="float32", name="lexical_path")
    hidden = keras.layers.Dense(config.dense_units, "relu", name="hidden")
    output = keras.layers.Dense(
        task.outputs, kernel_initializer="zeros", dtype="float32", name="output"
    )

    inputs = Inputs(vocabulary, vectors=width, states=state)
    a, b = (Text(inputs, side, config, vocabulary.categories) for side in "ab")
    matches, real, evidence = inputs.one("matches"), [a.real, b.real], [a.evidence, b.evidence]
    alignment = align(a.views, b.views, matches[..., MATCHES.index("spelling")], real)
    judged = judge(alignment["best"], evidence, [a.vectors, b.vectors], [a.shares, b.shares])
    cube = SoftCube(IDF)(alignment["grids"], matches, evidence, real)  # (batch, m, n, channels)
    pooled = [ops.cast(conv_net(cube, *real), "float32")]
    pooled += [judged["verdicts"]] if config.unmatched_units else []
    learned = keras.layers.Dropout(config.dropout, dtype="float32")(ops.concatenate(pooled, -1))

    coverage = inputs.one("coverage")  # (batch, 2, any)
    overlap = join_sides(coverage[:, 0], coverage[:, 1], symmetric)
    gist_cosine = ops.sum(a.gist * b.gist, axis=1, keepdims=True)  # (batch, 1)
    summary = ops.concatenate([overlap, judged["covered"], gist_cosine], axis=-1)
    centred = Centre(name="centre")(summary)
    features = ops.concatenate([learned, centred], axis=-1)
    # The linear path starts as a regression. The network starts silent, and learns its errors.
    raw_logits = path(centred) + output(hidden(features))  # (batch, outputs)

    outputs = {
        "logits": settled(raw_logits, inputs, config, vocabulary, task),
        "raw_logits": raw_logits,
        "gists": ops.stack([a.gist, b.gist], axis=1),
        "summary": summary,
        "aligned": alignment["aligned"],
        "cosine": alignment["similarity"],
    }
    return inputs.model(outputs, "comparer")


class Text:
    """One side of the comparer's inputs, taken apart.

    Attributes:
        views: Its words as directions: by themselves, in context, and to any backbone.
        shares: Each word's `(IDF + 0.1) * exp(2 * importance)`, scaled to sum to one.
        gist: The mean of the last view by those shares, as a direction: `(batch, any)`.
    """

    def __init__(self, inputs: Inputs, side: str, config: Config, categories: int) -> None:
        self.real, self.evidence = inputs.one(f"tokens_{side}") > 0, inputs.one(f"evidence_{side}")
        self.vectors, states = inputs.one(f"vectors_{side}"), inputs.one(f"states_{side}")
        own, last = 2 * config.context_units, states.shape[-1] - categories - 1
        self.views = [unit(self.vectors), states[..., :own]]
        if last > own:
            self.views.append(states[..., own:last])
        weights = (self.evidence[..., IDF] + 0.1) * ops.exp(2 * states[..., last])
        weights *= ops.cast(self.real, "float32")
        self.shares = weights / (ops.sum(weights, axis=1, keepdims=True) + 1e-6)
        self.gist = unit(ops.matmul(self.shares[:, None], self.views[-1])[:, 0])


def settled(
    logits: KerasTensor, inputs: Inputs, config: Config, vocabulary: Vocabulary, task: Task
) -> KerasTensor:
    """With what training has no say in: a classifier's opinion, and that no text beats a copy."""
    if vocabulary.categories:
        profiles = (states[:, 0, -vocabulary.categories :] for states in inputs.both("states"))
        logits = Agreement(name="agreement")(logits, *profiles)
    if not config.is_ordered(task) and task.kind != "classes":
        logits = CopyCeiling(name="copy_ceiling")(logits, inputs.one("is_copy"))
    return logits
