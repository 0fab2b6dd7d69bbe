"""Several models in one graph. Their vectors and states lie side by side on the last axis."""

from collections import ChainMap
from collections.abc import Sequence
from typing import Any

from keras import KerasTensor, ops

from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.models.backbone import WithBackbone
from pwim_keras.models.first_edition import FirstEdition
from pwim_keras.models.lexical import Lexical
from pwim_keras.models.pwim import Paper, Tensors
from pwim_keras.models.words import WithWords
from pwim_keras.runs.vocabulary import Vocabulary


def members_of(config: Config, vocabulary: Vocabulary, task: Task) -> list[Paper]:
    kind: type[Paper] = Lexical if config.lexical else WithWords
    own: dict[str, Any] = {}
    if config.backbone is not None or (config.lexical and not config.reads_overlap):
        kind, own = WithBackbone if config.backbone else FirstEdition, {"shared": {}}
    suffixes = ["", *(f"_{member}" for member in range(2, config.members + 1))]
    return [kind(config, vocabulary, task, suffix, **own) for suffix in suffixes]


def joined(tensors: Sequence[KerasTensor]) -> KerasTensor:
    return tensors[0] if len(tensors) == 1 else ops.concatenate(tensors, axis=-1)


def shares(tensors: Tensors, whole: dict[str, KerasTensor], members: int) -> list[Tensors]:
    """For each member, `tensors` with its own part of each of `whole`."""
    parts = {
        name: [tensor] if members == 1 else ops.split(tensor, members, axis=-1)
        for name, tensor in whole.items()
    }
    own = ({name: split[member] for name, split in parts.items()} for member in range(members))
    return [ChainMap(each, tensors) for each in own]  # type: ignore[arg-type]
