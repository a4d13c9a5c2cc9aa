"""The custom layers: SANET's kernel and channel attention, and the average of an ensemble's scores.

Saved models record this module, the registered classes and the attributes that hold their weights by name.
Renaming any of them would stop existing runs from loading.
"""

from abc import ABC, abstractmethod
from typing import Any

from trainer.backend import keras
from trainer.networks.parts import Tensor, layers

ops = keras.ops
MIN_WEIGHT_SUM = 1e-2


class _ResidualAttention(keras.Layer, ABC):
    """Adds attention to its input, times a learnt share. That starts at zero, to leave pretrained features intact."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.share = self.add_weight(shape=(), initializer="zeros", name="share")

    def call(self, x: Tensor) -> Tensor:
        attended = self.attend(ops.reshape(x, (-1, x.shape[1] * x.shape[2], x.shape[3])))
        return x + self.share * ops.reshape(attended, (-1, *x.shape[1:]))

    @abstractmethod
    def attend(self, pixels: Tensor) -> Tensor:
        """Compute attention for features of the shape (photos, pixels, channels), and return the same shape."""


@keras.saving.register_keras_serializable("leafedge")
class KernelAttention(_ResidualAttention):
    """Linear attention between all pixels, whose cost grows only with their number."""

    def build(self, shape: tuple[int, ...]) -> None:
        super().build(shape)
        channels = shape[-1]
        self.query = layers.Dense(channels // 8)
        self.key = layers.Dense(channels // 8)
        self.value = layers.Dense(channels)
        for layer in (self.query, self.key, self.value):
            layer.build(shape)

    def attend(self, pixels: Tensor) -> Tensor:
        return kernel_attention(self.query(pixels), self.key(pixels), self.value(pixels))


@keras.saving.register_keras_serializable("leafedge")
class ChannelAttention(_ResidualAttention):
    """Attention between channels, which mixes into each channel those that correlate with it."""

    def attend(self, pixels: Tensor) -> Tensor:
        similarity = ops.matmul(ops.swapaxes(pixels, 1, 2), pixels) / pixels.shape[1]
        return ops.matmul(pixels, ops.softmax(similarity, axis=1))


def kernel_attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Compute swish(Q) (swish(K)^T V), divided by each pixel's sum of attention weights."""
    query, key = ops.swish(query), ops.swish(key)
    summary = ops.matmul(ops.swapaxes(key, 1, 2), value) / key.shape[1]
    total = ops.sum(query * ops.mean(key, axis=1, keepdims=True), axis=-1, keepdims=True)
    # swish dips below zero, so the weights can cancel out. Keep their sum away from zero.
    total = ops.where(total < 0, ops.minimum(total, -MIN_WEIGHT_SUM), ops.maximum(total, MIN_WEIGHT_SUM))
    return ops.matmul(query, summary) / total


@keras.saving.register_keras_serializable("leafedge")
class AverageScores(keras.Layer):
    """Returns the logits whose scores are the mean of the ensemble members' scores."""

    def __init__(self, multi_label: bool, **options: Any) -> None:
        super().__init__(**options)
        self.multi_label = multi_label

    def call(self, members: list[Tensor]) -> Tensor:
        logits = ops.stack(members)
        if self.multi_label:
            return ops.logsumexp(ops.log_sigmoid(logits), 0) - ops.logsumexp(ops.log_sigmoid(-logits), 0)
        return ops.logsumexp(ops.log_softmax(logits), 0)
