"""What the default model's ConvNet looks at."""

from typing import Any

import keras
from keras import ops

from pwim_keras.layers.shapes import Shape, Tensor, width_of


@keras.saving.register_keras_serializable("pwim_keras")
class SoftCube(keras.layers.Layer):
    """The cosines, weighted by the focus or 0.1; the matches; the focus; ones; and the two IDFs.

    Args:
        idf: The channel of `evidence` that holds the IDF.

    Inputs: `grids` from `SoftAlignment`; `matches`, `(batch, m, n, any)`; and each text's
    `evidence` and mask `real`. Output: `(batch, m, n, channels)`, 0 on padding if `matches` is.
    """

    def __init__(self, idf: int, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.idf = idf

    def call(
        self, grids: Tensor, matches: Tensor, evidence: list[Tensor], real: list[Tensor]
    ) -> Tensor:
        cells = ops.cast(real[0][:, :, None] & real[1][:, None, :], "float32")
        *cosines, focus = ops.unstack(grids * cells[:, None], axis=1)
        channels = [each * ops.maximum(focus, 0.1) for each in cosines]
        channels += [*ops.unstack(matches, axis=3), focus, cells]
        idf_a, idf_b = (side[..., self.idf] for side in evidence)
        channels += [idf_a[:, :, None] * cells, idf_b[:, None] * cells]
        return ops.transpose(ops.stack(channels, axis=1), [0, 2, 3, 1])

    def compute_output_shape(self, grids_shape: Shape, matches_shape: Shape) -> Shape:
        channels = (grids_shape[1] or 0) + width_of(self, "matches", matches_shape) + 3
        return (*matches_shape[:3], channels)
