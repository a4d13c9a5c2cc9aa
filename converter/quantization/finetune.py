"""Winning back what pruning, sparsity or rounding lost, by distilling from the float model."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from converter.graph.execute import apply, outputs
from converter.graph.ir import GATE, Floats, Graph, Node
from converter.importers.source import Source
from converter.quantization.calibrate import Statistics
from converter.quantization.quantize import Scales
from edge.vision.runtime import HEATMAPS, LOGITS
from trainer.backend import keras, tf
from trainer.evaluation.metrics import tally_logits
from trainer.evaluation.predict import predictor
from trainer.recipes.schema import Schedule, Training
from trainer.training.loop import fit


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


_MAP_WEIGHT = 0.1
_BATCH = 16
_FLOAT_RATE, _INT8_RATE = 0.005, 0.001
_FLOAT_PHOTOS, _INT8_PHOTOS = 12_000, 2_500
"""About how many photos a recovery looks at, unless its epochs are given."""


def recover(
    graph: Graph, statistics: Statistics, source: Source, *, epochs: int | None, scales: Scales | None = None
) -> Graph:
    """Train `graph` toward the source's outputs. With `scales`, train it as int8 will compute it."""
    photos, rate = (_INT8_PHOTOS, _INT8_RATE) if scales else (_FLOAT_PHOTOS, _FLOAT_RATE)
    how = Training(
        epochs=epochs or math.ceil(photos / max(len(source.train), 800)),
        batch=_BATCH,
        schedule=Schedule(rate=rate, ramp=0.05),
        weight_decay=0,
        augment=source.augment,
    )
    student = TrainableGraph(graph, statistics, scales)
    title = "Fine-tuning" if scales else "Recovering"
    fit(student, _Imitation(student, source), source.train, source.task, graph.input_size, how, title=title)
    return student.adjusted()


class _Imitation:
    """Match the logits and the heat maps: the maps say far more of each photo, and must stay on the lesions."""

    def __init__(self, student: TrainableGraph, source: Source) -> None:
        self._student, self._source = student, source
        self._predict = predictor(lambda images, **_: student(images)[LOGITS][:, 0, 0], source.graph.input_size)

    def loss(self, images: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        ours, theirs = self._student(images), outputs(self._source.graph, images)
        errors = {name: tf.reduce_mean(tf.square(ours[name] - theirs[name]), (1, 2, 3)) for name in theirs}
        same = tf.argmax(ours[LOGITS], -1) == tf.argmax(theirs[LOGITS], -1)
        return errors[LOGITS] + _MAP_WEIGHT * errors.get(HEATMAPS, 0), tf.cast(same, tf.float32)

    def validate(self) -> tuple[float, float]:
        source = self._source
        logits = self._predict(source.val.photos)
        error = float(np.square(logits - source.logits(source.val)).mean())
        return error, tally_logits(logits, source.val.targets, source.task).accuracy
