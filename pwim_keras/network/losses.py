"""Pair losses. Each takes target distributions and logits, and gives one loss a pair."""

from typing import Any

import keras
from keras import ops

from pwim_keras.config import Config
from pwim_keras.data.task import Task
from pwim_keras.layers.shapes import Tensor

_GIST_SHARPNESS = 10.0


def cross_entropy(targets: Tensor, logits: Tensor) -> Tensor:
    return -ops.sum(targets * ops.log_softmax(logits), axis=-1)


def hinge(targets: Tensor, logits: Tensor) -> Tensor:
    """`Σ_{j≠y} max(0, 1 - x_y + x_j) / outputs`, averaged over the targets y."""
    outputs = logits.shape[-1]
    margins = ops.relu(1 - logits[:, :, None] + logits[:, None, :]) * (1 - ops.eye(outputs))
    return ops.sum(targets * ops.sum(margins, axis=-1), axis=-1) / outputs


def smoothed(targets: Tensor, share: float) -> Tensor:
    return (1 - share) * targets + share * ops.mean(targets, axis=-1, keepdims=True)


def matched(targets: Tensor, task: Task) -> Tensor:
    """How far each pair is a match, from 0 to 1. No class is known to be one."""
    if len(targets.shape) == 1:  # labels, for a sparse loss of the user's
        targets = ops.one_hot(ops.cast(targets, "int32"), task.outputs)
    share = ops.sum(targets * ops.linspace(0.0, 1.0, task.outputs, dtype="float32"), axis=1)
    return ops.relu(2 * share - 1) if task.kind == "similarity" else share * float(task.yes_no)


def contrast(matched: Tensor, gists: Tensor, kin: Tensor | None = None) -> Tensor:
    """How badly each text of a match picks the other out of the batch, by the cosine of gists.

    Args:
        matched: How far each pair is a match, `(batch,)`.
        gists: `(batch, 2, width)`.
        kin: `(batch, 2)`, equal for texts that are known to match, and so are no rivals.
    """
    own = ops.eye(ops.shape(gists)[0])
    hidden = 0 if kin is None else ops.cast(ops.equal(kin[:, :1], kin[:, 1]), "float32") * (1 - own)
    logits = _GIST_SHARPNESS * ops.einsum("id,jd->ij", gists[:, 0], gists[:, 1]) - 1e4 * hidden
    either_way = ops.log_softmax(logits, axis=0) + ops.log_softmax(logits, axis=1)
    return -matched * ops.sum(either_way * own, axis=1)


LOSSES = {"cross-entropy": cross_entropy, "hinge": hinge}


@keras.saving.register_keras_serializable("pwim_keras")
class PairLoss(keras.losses.Loss):
    """The loss that a configuration names, of target distributions and a model's probabilities."""

    def __init__(self, kind: str, smoothing: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kind, self.smoothing = kind, smoothing

    @classmethod
    def of(cls, config: Config, task: Task) -> "PairLoss":
        # A similarity is shared between two grades already.
        return cls(config.loss, 0.0 if task.kind == "similarity" else config.label_smoothing)

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        return self.of_logits(y_true, ops.log(y_pred + 1e-30))

    def of_logits(self, targets: Tensor, logits: Tensor) -> Tensor:
        return LOSSES[self.kind](smoothed(targets, self.smoothing), logits)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "kind": self.kind, "smoothing": self.smoothing}
