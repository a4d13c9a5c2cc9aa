"""Runs batch norm with TensorFlow's fused kernel. Keras 3 uses many small operations, which train slowly."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from trainer.backend import keras, tf


@contextmanager
def use_fused_batch_norm(model: keras.Model) -> Iterator[None]:
    """Use the fused kernel inside the block. The layers stay plain, so any Keras can load the saved model."""
    norms = [
        layer
        for layer in model._flatten_layers()
        if type(layer) is keras.layers.BatchNormalization
        and layer.input_spec.ndim == 4
        and layer.axis in (-1, 3)
        and layer.scale
        and layer.center
    ]
    for layer in norms:
        layer.call = partial(_call_fused, layer)
    try:
        yield
    finally:
        for layer in norms:
            del layer.call


def _call_fused(
    layer: keras.layers.BatchNormalization, x: tf.Tensor, training: bool | None = None, **_: object
) -> tf.Tensor:
    gamma, beta = layer.gamma.value, layer.beta.value
    moving = (layer.moving_mean, layer.moving_variance)
    if not (training and layer.trainable):
        statistics = (statistic.value for statistic in moving)
        return tf.compat.v1.nn.fused_batch_norm(x, gamma, beta, *statistics, layer.epsilon, is_training=False)[0]
    y, *batch_statistics = tf.compat.v1.nn.fused_batch_norm(x, gamma, beta, epsilon=layer.epsilon)
    for statistic, value in zip(moving, batch_statistics, strict=True):
        statistic.assign(statistic * layer.momentum + value * (1 - layer.momentum))
    return y
