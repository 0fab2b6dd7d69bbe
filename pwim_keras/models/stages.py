"""The three functional models that a `PWIM` is made of, and that scoring runs one at a time."""

from collections.abc import Mapping, Sequence

import keras
from keras import KerasTensor, ops

from pwim_keras.layers.extensions.agreement import Agreement
from pwim_keras.layers.extensions.category_profile import CategoryProfile
from pwim_keras.layers.extensions.copy_ceiling import CopyCeiling
from pwim_keras.models.backbone import WithBackbone
from pwim_keras.models.ensemble import joined, shares
from pwim_keras.models.pwim import Paper, both
from pwim_keras.text.terms import TERMS

Shapes = Mapping[str, tuple[tuple, str]]


class Inputs(dict[str, KerasTensor]):
    """Makes each input when it is first asked for, so that a model has just those that it uses."""

    def __init__(self, shapes: Shapes) -> None:
        super().__init__()
        self.shapes = shapes

    def __missing__(self, name: str) -> KerasTensor:
        shape, dtype = self.shapes[name.removesuffix("_a").removesuffix("_b")]
        return self.setdefault(name, keras.Input(shape, dtype=dtype, name=name))


def words_stage(members: Sequence[Paper], shapes: Shapes) -> keras.Model:
    """A table of words to their vectors: `(words, width)`."""
    table = Inputs({name: (shape[1:], dtype) for name, (shape, dtype) in shapes.items()})
    vectors = joined([member.words(table) for member in members])
    model = keras.Model(dict(table), vectors, name="words")
    if not members[0].config.train_encoder:
        model.trainable = False
    return model


def context_stage(members: Sequence[Paper], shapes: Shapes) -> keras.Model:
    """One text to a state for each word: `(batch, time, width)`. A category profile ends each."""
    text = Inputs(shapes)
    own = shares(text, {"vectors": text["vectors"]}, len(members))
    states = [member.context(each) for member, each in zip(members, own, strict=True)]
    if categories := members[0].vocabulary.categories:
        words = [members[0].shared["view"]] if isinstance(members[0], WithBackbone) else []
        profile = CategoryProfile(TERMS, categories, name="profile")(text["terms"], *words)
        states.append(profile[:, None] * ops.cast(text["tokens"] > 0, "float32")[..., None])
    return keras.Model(dict(text), joined(states), name="contexts")


def compare_stage(members: Sequence[Paper], shapes: Shapes) -> keras.Model:
    """Two texts to their `logits`, and the first member's `aligned` and `cosine`.

    `member_logits`, and the lexical model's `summary` and `gists`, have the members on axis 1.
    """
    first, pair = members[0], Inputs(shapes)
    config, categories = first.config, first.vocabulary.categories
    whole = {name: pair[name] for name in ("states_a", "states_b")}
    if categories:
        whole = {name: states[..., :-categories] for name, states in whole.items()}
    if config.lexical:
        whole |= {name: pair[name] for name in ("vectors_a", "vectors_b")}
    own = shares(pair, whole, len(members))
    results = [member.compare(each) for member, each in zip(members, own, strict=True)]
    stacked = {
        name: ops.stack([result[name] for result in results], axis=1)
        for name in sorted(results[0].keys() & {"logits", "summary", "gists"})
    }
    outputs = {**results[0], **stacked, "member_logits": stacked["logits"]}
    logits = ops.mean(stacked["logits"], axis=1)
    if categories:
        profiles = [states[:, 0, -categories:] for states in both(pair, "states")]
        logits = Agreement(name="agreement")(logits, *profiles)
    if config.reads_overlap and first.symmetric and first.task.kind != "classes":
        logits = CopyCeiling(name="copy_ceiling")(logits, pair["is_copy"])
    return keras.Model(dict(pair), {**outputs, "logits": logits}, name="comparer")
