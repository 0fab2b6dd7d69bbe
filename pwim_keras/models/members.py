"""An ensemble's members, whose tensors lie side by side on the last axis."""

from keras import KerasTensor, ops

from pwim_keras.config import Config


def suffixes(config: Config) -> list[str]:
    """What each member adds to the names of its layers."""
    return ["", *(f"_{member}" for member in range(2, config.members + 1))]


def joined(members: list[KerasTensor]) -> KerasTensor:
    return members[0] if len(members) == 1 else ops.concatenate(members, axis=-1)


def parts(whole: KerasTensor, config: Config) -> list[KerasTensor]:
    return [whole] if config.members == 1 else ops.split(whole, config.members, axis=-1)
