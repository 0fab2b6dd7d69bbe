"""RMSprop's update in one pass over memory. Keras's makes about eight."""

from typing import Any

import tensorflow as tf


@tf.function(jit_compile=True, autograph=False)
def _update(weight: Any, mean: Any, slope: Any, rate: Any, rho: float, epsilon: float) -> None:
    square = rho * mean + (1 - rho) * tf.square(slope)
    mean.assign(square)
    weight.assign_sub(rate * slope / tf.sqrt(square + epsilon))


def update_step(optimizer: Any, gradient: Any, variable: Any, learning_rate: Any) -> None:
    mean = optimizer._velocities[optimizer._get_variable_index(variable)].value
    rate = tf.convert_to_tensor(learning_rate)
    _update(variable, mean, gradient, rate, optimizer.rho, optimizer.epsilon)
