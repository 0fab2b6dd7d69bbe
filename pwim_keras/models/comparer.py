"""The model's second half: two encoded sentences, through cube, focus and ConvNet, to logits."""

from typing import NamedTuple

import keras
from keras import KerasTensor, ops

from pwim_keras import layers
from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.layers.extensions.coverage import Coverage
from pwim_keras.layers.extensions.lexical_match import LexicalMatch
from pwim_keras.layers.extensions.soft_coverage import SoftCoverage
from pwim_keras.layers.extensions.unmatched_words import UnmatchedWords
from pwim_keras.layers.extensions.word_channels import WordChannels
from pwim_keras.models.members import parts, suffixes
from pwim_keras.text.preprocessor import SPELLING_WIDTH

# Learned channels for each word. The last is its importance.
_TRAITS = 2
# By name, a tensor for each of the two sentences.
_Both = dict[str, list[KerasTensor]]


def build_comparer(config: Config, task: Task, vector_width: int) -> keras.Model:
    widths = {"states": 2 * config.context_units * config.members}
    if config.lexical:
        widths |= {"vectors": vector_width, "spelling": SPELLING_WIDTH, "facts": 2}
    inputs = {f"tokens_{s}": keras.Input((None,), dtype="int32", name=f"tokens_{s}") for s in "ab"}
    for name, width in widths.items():
        inputs |= {f"{name}_{s}": keras.Input((None, width), name=f"{name}_{s}") for s in "ab"}
    both = {name: [inputs[f"{name}_a"], inputs[f"{name}_b"]] for name in ("tokens", *widths)}

    real = [ops.greater(tokens, 0) for tokens in both["tokens"]]
    lexical = _lexical(config, task, both, real) if config.lexical else None
    own = [dict(both) for _ in range(config.members)]
    for name in sorted(both.keys() & {"states", "vectors"}):
        for member, a, b in zip(own, *(parts(side, config) for side in both[name]), strict=True):
            member[name] = [a, b]
    members = [
        _member(config, task, suffix, member, real, lexical)
        for suffix, member in zip(suffixes(config), own, strict=True)
    ]
    logits = ops.stack([member["logits"] for member in members], axis=1)
    outputs = {**members[0], "logits": ops.mean(logits, axis=1), "member_logits": logits}
    return keras.Model(inputs, outputs, name="comparer")


class _Lexical(NamedTuple):
    """What the members share: the evidence that needs no training, and the linear paths."""

    matches: KerasTensor
    coverage: KerasTensor
    logits: KerasTensor
    soft_path: keras.layers.Dense


def _lexical(config: Config, task: Task, both: _Both, real: list[KerasTensor]) -> _Lexical:
    matches = LexicalMatch(name="lexical_match")(*both["tokens"], *both["spelling"])
    coverage = Coverage(not config.is_ordered(task), name="coverage")(
        matches, *both["facts"], *real
    )
    lexical_path, soft_path = (
        keras.layers.Dense(task.outputs, dtype="float32", name=name)
        for name in ("lexical_path", "soft_path")
    )
    return _Lexical(matches, coverage, lexical_path(coverage), soft_path)


def _member(
    config: Config,
    task: Task,
    suffix: str,
    both: _Both,
    real: list[KerasTensor],
    lexical: _Lexical | None,
) -> dict[str, KerasTensor]:
    symmetric = not config.is_ordered(task)
    interaction = layers.PairwiseInteraction(config.scale_cube, name=f"interaction{suffix}")
    cube = interaction(*both["states"], *real)
    cosine = cube[..., layers.PairwiseInteraction.SUM_COSINE]
    cube, aligned = layers.SimilarityFocus(name=f"focus{suffix}")(cube)  # (batch, m, n, 13)

    sided, summaries, features = 0, [], []
    if lexical is not None:
        word_cosine = keras.layers.Dot(-1, normalize=True, dtype="float32")(both["vectors"])
        learned = keras.layers.Dense(_TRAITS, "tanh", dtype="float32", name=f"traits{suffix}")
        traits = [
            ops.concatenate([facts, learned(states)], axis=-1)  # (batch, time, traits)
            for facts, states in zip(both["facts"], both["states"], strict=True)
        ]
        channels = WordChannels()(lexical.matches, aligned, word_cosine, *traits, *real)
        cube, sided = ops.concatenate([cube, channels], axis=-1), traits[0].shape[-1] + 1
        cosines = ops.stack([cosine, word_cosine], axis=-1)
        summaries = [lexical.coverage, SoftCoverage(symmetric)(cosines, *traits, *real)]
        if config.unmatched_units:
            unmatched = UnmatchedWords(config.unmatched_units, symmetric, name=f"unmatched{suffix}")
            features.append(unmatched(lexical.matches, *both["vectors"], *both["facts"], *real))

    pooled = layers.ConvNet(
        config.conv_filters, config.mean_pool, symmetric, sided, name=f"conv_net{suffix}"
    )(cube, *real)  # (batch, maps)
    pooled = keras.layers.Dropout(config.dropout)(ops.concatenate([pooled, *features], axis=-1))
    pooled = ops.concatenate([pooled, *summaries], axis=-1)
    hidden = keras.layers.Dense(config.dense_units, "relu", name=f"hidden{suffix}")(pooled)
    # Beside linear paths the network starts silent, and learns what they get wrong.
    start = "glorot_uniform" if lexical is None else "zeros"
    logits = keras.layers.Dense(
        task.outputs, kernel_initializer=start, dtype="float32", name=f"output{suffix}"
    )(hidden)
    if lexical is not None:
        logits += lexical.logits + lexical.soft_path(summaries[1])
    return {"logits": logits, "aligned": aligned, "cosine": cosine}
