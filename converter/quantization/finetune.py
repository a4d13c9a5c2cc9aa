"""Winning back lost accuracy by knowledge distillation from the float model.

After pruning or sparsity the graph is trained in float. After rounding it gets quantization-aware training.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from converter.graph.execute import apply_node, run_graph
from converter.graph.int8 import Scales
from converter.graph.ir import NO_CLIP, Floats, Graph, Node
from converter.importers.source import Source
from converter.quantization.calibrate import Statistics
from converter.quantization.quantize import QuantizedGraph, round_weights
from edge.vision.runtime import HEATMAPS, LOGITS
from trainer.backend import keras, tf
from trainer.evaluation.metrics import tally_logits
from trainer.evaluation.predict import make_predictor
from trainer.recipes.schema import Schedule, TrainingConfig
from trainer.training.loop import fit

_RECOVERY_PHOTOS = 12_000
"""About how many photos a recovery trains on in all, unless its epochs are given."""
_RECOVERY_LEARNING_RATE = 0.005
_FINE_TUNING_PHOTOS = 2_500
_FINE_TUNING_LEARNING_RATE = 0.001
_MIN_EPOCH_PHOTOS = 800
"""A smaller training set gets as many epochs as one of this size."""
_BATCH_SIZE = 16
_HEATMAP_LOSS_WEIGHT = 0.1
_HINT_LOSS_WEIGHT = 5.0


def recover(graph: Graph, statistics: Statistics, source: Source, *, epochs: int | None) -> Graph:
    """Train a pruned or sparse graph, in float, toward the source's outputs."""
    student = TrainableGraph(graph, statistics)
    epochs = epochs or _count_epochs(_RECOVERY_PHOTOS, source)
    objective = _MatchFloatOutputs(student, source, _choose_hints(graph, statistics, source.graph))
    return _distil(student, objective, source, epochs=epochs, learning_rate=_RECOVERY_LEARNING_RATE, title="Recovering")


def fine_tune_int8(quantized: QuantizedGraph, source: Source, *, epochs: int | None) -> QuantizedGraph:
    """Train the graph as int8 will compute it (quantization-aware training), and round its weights again."""
    student = TrainableGraph(quantized.graph, quantized.statistics, quantized.scales)
    epochs = epochs or _count_epochs(_FINE_TUNING_PHOTOS, source)
    objective = _MatchFloatOutputs(student, source, hints={})
    graph = _distil(
        student, objective, source, epochs=epochs, learning_rate=_FINE_TUNING_LEARNING_RATE, title="Fine-tuning"
    )
    # No bias correction is needed, since the biases were trained against the rounded kernels.
    return replace(quantized, graph=graph, weights=round_weights(graph, quantized.scales, statistics=None))


def _choose_hints(graph: Graph, statistics: Statistics, original: Graph) -> dict[str, Floats]:
    """Return the linear bottlenecks that pruning left whole, each with its channels' deviations.

    Matching them too (hint training, as in FitNets) keeps the features by which a device tells its crop from other
    plants. The logits alone do not need those features, so a recovery would otherwise lose them.
    """
    hints = {}
    for name, node in graph.nodes.items():
        before = original.nodes.get(name)
        is_bottleneck = node.op in ("conv", "add") and node.cells > 1 and node.clip == NO_CLIP
        is_read_by_conv = any(reader.op == "conv" for reader in graph.readers[name])
        if is_bottleneck and is_read_by_conv and before and (before.shape, before.clip) == (node.shape, node.clip):
            deviation = statistics[name].deviation
            hints[name] = _to_float32(np.maximum(deviation, 0.1 * np.median(deviation) + 1e-6))
    return hints


def _count_epochs(photos: int, source: Source) -> int:
    return math.ceil(photos / max(len(source.train), _MIN_EPOCH_PHOTOS))


def _distil(
    student: "TrainableGraph",
    objective: "_MatchFloatOutputs",
    source: Source,
    *,
    epochs: int,
    learning_rate: float,
    title: str,
) -> Graph:
    config = TrainingConfig(
        epochs=epochs,
        batch=_BATCH_SIZE,
        schedule=Schedule(rate=learning_rate, ramp=0.05),
        weight_decay=0,
        augment=source.augment,
    )
    fit(student, objective, source.train, source.task, source.framing, config, title=title)
    return student.to_graph()


@dataclass(frozen=True, eq=False)
class _Untracked:
    """Hides these from Keras, which would wrap and copy any dictionary that a model holds."""

    graph: Graph
    statistics: Statistics
    scales: Scales | None


class TrainableGraph(keras.Model):
    """A Keras model that learns a change to each of a graph's weights. With `scales`, it simulates int8 rounding.

    Weights that are zero stay so, which keeps a sparse graph sparse.

    The batch norms are folded away by now, and equalisation has left channels on any scale. So each change is
    measured in the deviations of the channels that its weight joins, and leaves the output's mean alone: that
    trains as steadily as batch norms would, at no cost per photo.
    """

    def __init__(self, graph: Graph, statistics: Statistics, scales: Scales | None = None) -> None:
        super().__init__()
        self._base = _Untracked(graph, statistics, scales)
        self._changes = {
            node.name: (self._add_zeros(node.kernel), self._add_zeros(node.bias))
            for node in graph.weighted_nodes
            if not node.is_hard_sigmoid
        }
        self.built = True

    def call(self, images: tf.Tensor) -> dict[str, tf.Tensor]:
        """Return every node's output by its name."""
        return {node.name: value for node, value in run_graph(self._base.graph, images, self._apply_node)}

    def to_graph(self) -> Graph:
        """Return the graph with the learnt changes added to its weights."""
        trained = []
        for name in self._changes:
            node = self._base.graph[name]
            kernel, bias = self._compute_weights(node)
            trained.append(replace(node, kernel=np.asarray(kernel, np.float64), bias=np.asarray(bias, np.float64)))
        return self._base.graph.with_nodes(trained)

    def _add_zeros(self, like: Floats) -> keras.Variable:
        return self.add_weight(shape=like.shape, initializer="zeros")

    def _compute_weights(self, node: Node) -> tuple[tf.Tensor, tf.Tensor]:
        inputs = self._base.statistics[node.inputs[0]]
        outputs = self._base.statistics[node.name]
        input_deviation = np.maximum(inputs.deviation, 0.1 * np.median(inputs.deviation) + 1e-6)
        fan_in = node.kernel[..., 0].size
        unit = (node.kernel != 0) * outputs.deviation / node.per_input(input_deviation) / np.sqrt(fan_in)
        kernel_change, bias_change = self._changes[node.name]
        change = kernel_change * _to_float32(unit)
        mean_shift = tf.reduce_sum(change * _to_float32(node.per_input(inputs.mean)), (0, 1, 2))
        kernel = change + _to_float32(node.kernel)
        bias = bias_change * _to_float32(outputs.deviation) - mean_shift + _to_float32(node.bias)
        return kernel, bias

    def _apply_node(self, node: Node, inputs: Sequence[tf.Tensor]) -> tf.Tensor:
        weights = self._compute_weights(node) if node.name in self._changes else None
        if self._base.scales is None:
            return apply_node(node, inputs, weights)
        if weights:
            kernel, bias = weights
            weights = _fake_quantize_kernel(kernel), bias
        limits = self._base.scales[node.name].limits
        return tf.quantization.fake_quant_with_min_max_args(apply_node(node, inputs, weights), *limits)


def _fake_quantize_kernel(kernel: tf.Tensor) -> tf.Tensor:
    """Round each output channel to int8 steps, and let the gradient through (the straight-through estimator)."""
    steps = tf.reduce_max(tf.abs(kernel), (0, 1, 2)) / 127 + 1e-30
    return kernel + tf.stop_gradient(tf.round(kernel / steps) * steps - kernel)


def _to_float32(values: Floats) -> Floats:
    return values.astype(np.float32)


class _MatchFloatOutputs:
    """The training objective: the squared error against the float model's logits, heat maps and any hints.

    The maps say far more about each photo than the logits do, and they must stay on the lesions.
    """

    def __init__(self, student: TrainableGraph, source: Source, hints: Mapping[str, Floats]) -> None:
        self._student = student
        self._hints = hints
        self._source = source
        self._predict = make_predictor(lambda images, **_: student(images)[LOGITS][:, 0, 0], source.framing)

    def loss(self, images: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        student = self._student(images)
        teacher = {node.name: value for node, value in run_graph(self._source.graph, images)}

        def measure_error(name: str, unit: Floats | float = 1.0) -> tf.Tensor:
            return tf.reduce_mean(tf.square((student[name] - teacher[name]) / unit), (1, 2, 3))

        losses = measure_error(LOGITS)
        if HEATMAPS in teacher:
            losses += _HEATMAP_LOSS_WEIGHT * measure_error(HEATMAPS)
        for name, deviation in self._hints.items():
            losses += _HINT_LOSS_WEIGHT / len(self._hints) * measure_error(name, deviation)
        agrees = tf.argmax(student[LOGITS], -1) == tf.argmax(teacher[LOGITS], -1)
        return losses, tf.cast(agrees, tf.float32)

    def validate(self) -> tuple[float, float]:
        source = self._source
        logits = self._predict(source.val.photos)
        error = float(np.square(logits - source.float_logits(source.val)).mean())
        return error, tally_logits(logits, source.val.targets, source.task).accuracy
