"""A Graph that can be trained a little further, in float or as int8 would compute it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from converter.calibrate import Statistics
from converter.execute import apply, outputs
from converter.graph import GATE, Floats, Graph, Node
from converter.quantize import Scales
from trainer.backend import keras, tf


class TrainableGraph(keras.Model):
    """Learns a change to each weight. Weights that are zero stay so, which keeps a sparse graph sparse.

    The batch norms are folded away by now, and equalisation has left channels on any scale. So each change is
    measured in the spread of the channels that its weight joins, and leaves the output's mean alone: that
    trains as steadily as batch norms would, at no cost per photo.
    """

    def __init__(self, graph: Graph, statistics: Statistics, scales: Scales | None = None) -> None:
        super().__init__()
        self._parts = _Parts(graph, statistics, scales)
        self._changes = {
            node.name: (self._zeros(node.kernel), self._zeros(node.bias))
            for node in graph.weighted
            if not (node.pointwise and node.clip == GATE)
        }
        self.built = True

    def call(self, images: tf.Tensor) -> dict[str, tf.Tensor]:
        return outputs(self._parts.graph, images, self._step)

    def adjusted(self) -> Graph:
        changed = []
        for name in self._changes:
            node = self._parts.graph[name]
            kernel, bias = (np.asarray(part, np.float64) for part in self._weights_of(node))
            changed.append(replace(node, kernel=kernel, bias=bias))
        return self._parts.graph.updated(changed)

    def _zeros(self, like: Floats) -> keras.Variable:
        return self.add_weight(shape=like.shape, initializer="zeros")

    def _weights_of(self, node: Node) -> tuple[tf.Tensor, tf.Tensor]:
        source, made = self._parts.statistics[node.inputs[0]], self._parts.statistics[node.name]
        spread = np.maximum(source.deviation, 0.1 * np.median(source.deviation) + 1e-6)
        unit = (node.kernel != 0) * made.deviation / node.per_input(spread) / np.sqrt(node.kernel[..., 0].size)
        kernel_change, bias_change = self._changes[node.name]
        change = kernel_change * _single(unit)
        drift = tf.reduce_sum(change * _single(node.per_input(source.mean)), (0, 1, 2))
        return change + _single(node.kernel), bias_change * _single(made.deviation) - drift + _single(node.bias)

    def _step(self, node: Node, inputs: Sequence[tf.Tensor]) -> tf.Tensor:
        weights = self._weights_of(node) if node.name in self._changes else None
        if self._parts.scales is None:
            return apply(node, inputs, weights)
        if weights:
            kernel, bias = weights
            steps = tf.reduce_max(tf.abs(kernel), (0, 1, 2)) / 127 + 1e-30
            weights = kernel + tf.stop_gradient(tf.round(kernel / steps) * steps - kernel), bias
        limits = self._parts.scales[node.name].limits
        return tf.quantization.fake_quant_with_min_max_args(apply(node, inputs, weights), *limits)


class _Parts:
    """Out of sight of Keras, which would wrap and copy any dictionary that a model holds."""

    def __init__(self, graph: Graph, statistics: Statistics, scales: Scales | None) -> None:
        self.graph, self.statistics, self.scales = graph, statistics, scales


def _single(values: Floats) -> Floats:
    return values.astype(np.float32)
