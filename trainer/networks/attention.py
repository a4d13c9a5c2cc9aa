"""The layers that Keras lacks: SANET's two attentions, and the average of an ensemble's answers."""

from typing import Any

from trainer.backend import keras
from trainer.networks.parts import Tensor, layers

ops = keras.ops
_SMALLEST_SUM = 1e-2


class _Residual(keras.Layer):
    """Adds what it attends to by a learnt share that starts at zero, so pretrained features pass untouched."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.share = self.add_weight(shape=(), initializer="zeros", name="share")

    def call(self, x: Tensor) -> Tensor:
        attended = self.attend(ops.reshape(x, (-1, x.shape[1] * x.shape[2], x.shape[3])))
        return x + self.share * ops.reshape(attended, (-1, *x.shape[1:]))

    def attend(self, pixels: Tensor) -> Tensor:
        raise NotImplementedError


@keras.saving.register_keras_serializable("leafedge")
class KernelAttention(_Residual):
    """Attention between all pixels, at a cost linear in their number."""

    def build(self, shape: tuple[int, ...]) -> None:
        super().build(shape)
        self.query, self.key, self.value = (layers.Dense(shape[-1] // narrowing) for narrowing in (8, 8, 1))
        for layer in (self.query, self.key, self.value):
            layer.build(shape)

    def attend(self, pixels: Tensor) -> Tensor:
        return kernel_attention(self.query(pixels), self.key(pixels), self.value(pixels))


@keras.saving.register_keras_serializable("leafedge")
class ChannelAttention(_Residual):
    """Each channel takes in those that rise and fall with it."""

    def attend(self, pixels: Tensor) -> Tensor:
        likeness = ops.matmul(ops.swapaxes(pixels, 1, 2), pixels) / pixels.shape[1]
        return ops.matmul(pixels, ops.softmax(likeness, axis=1))


def kernel_attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """swish(Q) (swish(K)^T V), over each pixel's sum of weights."""
    query, key = ops.swish(query), ops.swish(key)
    summary = ops.matmul(ops.swapaxes(key, 1, 2), value) / key.shape[1]
    total = ops.sum(query * ops.mean(key, axis=1, keepdims=True), axis=-1, keepdims=True)
    # swish dips below zero, so the weights can cancel out.
    total = ops.where(total < 0, ops.minimum(total, -_SMALLEST_SUM), ops.maximum(total, _SMALLEST_SUM))
    return ops.matmul(query, summary) / total


@keras.saving.register_keras_serializable("leafedge")
class AverageScores(keras.Layer):
    """The logits whose scores are the mean of the members' scores."""

    def __init__(self, multi_label: bool, **options: Any) -> None:
        super().__init__(**options)
        self.multi_label = multi_label

    def call(self, members: list[Tensor]) -> Tensor:
        logits = ops.stack(members)
        if self.multi_label:
            return ops.logsumexp(ops.log_sigmoid(logits), 0) - ops.logsumexp(ops.log_sigmoid(-logits), 0)
        return ops.logsumexp(ops.log_softmax(logits), 0)
