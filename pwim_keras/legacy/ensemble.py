"""Several models in one graph. Their vectors and states lie side by side on the last axis."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import KerasTensor, ops

from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.legacy.first_default import WIDTHS
from pwim_keras.network import default
from pwim_keras.network.inputs import Inputs
from pwim_keras.runs.vocabulary import Vocabulary

# `words`, `contexts` and `comparer`.
Parts = tuple[keras.Model, ...]


def joined(members: Sequence[Parts], config: Config, vocabulary: Vocabulary, task: Task) -> Parts:
    """Each part's `call` copies its layers into the joint part, under names with a number."""
    if len(members) == 1:
        return members[0]
    shared = {id(layer) for part in members[0] for layer in part.layers}
    for number, parts in enumerate(members[1:], start=2):
        for layer in (layer for part in parts for layer in part.layers):
            if id(layer) not in shared and not isinstance(layer, keras.layers.InputLayer):
                layer.name = f"{layer.name}_{number}"
    encoders, readers, comparers = zip(*members, strict=True)

    inputs = Inputs(vocabulary, of_words=True)
    vectors = ops.concatenate([each.call(inputs.feed(each)) for each in encoders], axis=-1)
    words, width = inputs.model(vectors, "words"), vectors.shape[-1]

    inputs = Inputs(vocabulary, vectors=width)
    own = ops.split(inputs.one("vectors"), len(members), axis=-1)
    first, *others = (
        each.call(inputs.feed(each, vectors=share))
        for each, share in zip(readers, own, strict=True)
    )
    # The first member's category profile goes to the very end.
    state = others[0].shape[-1]
    states = [first[..., :state], *others, *[first[..., state:]] * bool(vocabulary.categories)]
    contexts = inputs.model(ops.concatenate(states, axis=-1), "contexts")

    inputs = Inputs(vocabulary, vectors=width, states=contexts.output.shape[-1], **WIDTHS)
    results = [
        _compared(each, inputs, member, {"vectors": width // len(members), "states": state})
        for member, each in enumerate(comparers)
    ]
    each_of = results[0].keys() & {"raw_logits", "gists", "summary"}
    outputs = results[0] | {name: [result[name] for result in results] for name in each_of}
    logits = ops.mean(ops.stack(outputs["raw_logits"], axis=1), axis=1)
    if config.reads_overlap:
        logits = default.settled(logits, inputs, config, vocabulary, task)
    return words, contexts, inputs.model(outputs | {"logits": logits}, "comparer")


def _compared(part: keras.Model, inputs: Inputs, member: int, widths: dict[str, int]) -> Any:
    known: dict[str, KerasTensor] = {}
    for name, wanted in part.input.items():
        if width := widths.get(name[:-2]):
            start = member * width
            known[name] = inputs.one(name)[..., start : start + wanted.shape[-1]]
    return part.call(inputs.feed(part, **known))
