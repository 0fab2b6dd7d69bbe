"""TensorFlow versions of a few computations, for where they are measured to be much quicker.

They use fused ops, or shapes that depend on the data, so neither XLA nor another backend can run
them. Each layer's own `keras.ops` code is the definition, and the tests hold the two equal.
"""

import keras

from pwim_keras.layers.shapes import Tensor


def available() -> bool:
    if keras.config.backend() != "tensorflow":
        return False
    import tensorflow as tf

    return tf.__internal__.get_enclosing_xla_context() is None


def rows_of(table: Tensor, rows: Tensor) -> Tensor:
    """`ops.take` on the first axis, which on TensorFlow would copy a variable whole."""
    if not available():
        return keras.ops.take(table, rows, axis=0)
    import tensorflow as tf

    return tf.gather(table.value if isinstance(table, keras.Variable) else table, rows)
