"""The deep ConvNet over the cube."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from pwim_keras.layers.shapes import Shape, Tensor, expect_axes, width_of
from pwim_keras.layers.sides import join_sides


@keras.saving.register_keras_serializable("pwim_keras")
class ConvNet(keras.layers.Layer):
    """Blocks of 3×3 convolution, ReLU and 2×2 max-pool, then a max over the cells that are left.

    He and Lin (2016) pad or crop the cube to a fixed square. Here padding is set back to zero
    after every convolution instead, so any size works and the result does not depend on padding.
    With no blocks, the cube itself is pooled.

    Args:
        filters: Maps in each block.
        mean_pool: Add each map's mean to its max.
        symmetric: Give the same result when the sentences are swapped. Half the filters of each
            block are then mirror images of the other half, and each such pair of maps is
            summed up by its larger and its smaller value. This costs one pass; averaging both
            orders would cost two.
        sided: For `symmetric`: the cube's last `2 * sided` channels describe the first sentence's
            words and then the second's, and so change places in a swap.

    Inputs: `cube`, `(batch, m, n, channels)`, zero on padding, and the masks `real_a`,
    `(batch, m)`, and `real_b`, `(batch, n)`. Output: `(batch, maps)`, or twice that with
    `mean_pool`.

    Example:

    >>> real = np.ones((1, 5), bool)
    >>> tuple(ConvNet([4, 6])(np.ones((1, 5, 5, 13)), real, real).shape)
    (1, 6)
    """

    def __init__(
        self,
        filters: Sequence[int],
        mean_pool: bool = False,
        symmetric: bool = False,
        sided: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if symmetric and any(maps % 2 for maps in filters):
            raise ValueError(f"A symmetric ConvNet needs even `filters`. Received: {filters}")
        self.filters, self.mean_pool = tuple(filters), mean_pool
        self.symmetric, self.sided = symmetric, sided

    def build(self, cube_shape: Shape) -> None:
        expect_axes(self, "cube", cube_shape, "batch", "m", "n", "channels")
        channels = width_of(self, "cube", cube_shape)
        self.blocks = []
        for block, maps in enumerate(self.filters, start=1):
            own = maps // 2 if self.symmetric else maps
            kernel = self.add_weight((3, 3, channels, own), "he_uniform", name=f"kernel_{block}")
            self.blocks.append([kernel, self.add_weight((own,), "zeros", name=f"bias_{block}")])
            channels = maps

    def call(self, cube: Tensor, real_a: Tensor, real_b: Tensor) -> Tensor:
        maps, sided = cube, self.sided
        real = ops.cast(real_a[:, :, None, None] & real_b[:, None, :, None], maps.dtype)
        for kernel, bias in self.blocks:
            if self.symmetric:
                mirror = ops.take(kernel, _swapped(kernel.shape[2], sided), axis=2)
                sided = kernel.shape[3]
                kernel = ops.concatenate([kernel, ops.transpose(mirror, [1, 0, 2, 3])], axis=3)
                bias = ops.concatenate([bias, bias], axis=0)
            maps = ops.conv(maps, kernel, padding="same", data_format="channels_last")
            maps = ops.relu(ops.add(maps, bias)) * real
            maps = ops.max_pool(maps, 2, 2, "same", "channels_last")  # (batch, ⌈m/2⌉, ⌈n/2⌉, maps)
            real = real[:, ::2, ::2]

        cells = ops.sum(real, axis=(1, 2))
        # After a ReLU, padding's zeros cannot exceed a real cell.
        highest = ops.max(maps if self.blocks else ops.where(real > 0, maps, -1e4), axis=(1, 2))
        pools = [highest * ops.minimum(cells, 1)]
        if self.mean_pool:
            pools.append(ops.sum(maps / ops.maximum(cells, 1)[:, None, None], axis=(1, 2)))
        if self.symmetric:
            pools = [_unordered(pool, sided) for pool in pools]
        return ops.concatenate(pools, axis=-1)

    def compute_output_shape(self, cube_shape: Shape) -> Shape:
        maps = self.filters[-1] if self.filters else width_of(self, "cube", cube_shape)
        return (cube_shape[0], 2 * maps if self.mean_pool else maps)

    def get_config(self) -> dict[str, Any]:
        names = ("filters", "mean_pool", "symmetric", "sided")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}


def _swapped(channels: int, sided: int) -> list[int]:
    first, second = channels - 2 * sided, channels - sided
    return [*range(first), *range(second, channels), *range(first, second)]


def _unordered(pool: Tensor, sided: int) -> Tensor:
    width = pool.shape[-1]
    shared, first, second = ops.split(pool, [width - 2 * sided, width - sided], axis=-1)
    return ops.concatenate([shared, join_sides(first, second, symmetric=True)], axis=-1)
