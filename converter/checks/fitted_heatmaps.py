"""Heat maps for a head that gives no class activation map, such as flatten and dense layers.

A linear surrogate stands in for that head: ridge regression from the means of a late feature map to the logits. Applied
at every cell, it gives a class activation map for the price of one 1x1 convolution. The real head still makes the
logits. Since the map is only an estimate, a disease is outlined only once the occlusion test has found the map true.
"""

import numpy as np
from sklearn.linear_model import Ridge

from converter.graph.execute import run_graph, split_batches
from converter.graph.ir import Floats, Graph, Node
from converter.quantization.quantize import QuantizedGraph, add_int8_nodes
from edge.vision.card import Task
from edge.vision.model_file import ModelFile
from edge.vision.photo import Pixels
from edge.vision.runtime import HEATMAPS, INPUT, LOGITS

_MIN_SIDE_CELLS = 7
_ZERO_LEVEL_SHARE = 1 / 3
"""Each photo's map is zero this share of the way from its mean to its peak. From the mean, it rings the whole leaf."""
_MAX_CALIBRATION_PHOTOS = 64


def find_layer_to_fit(graph: Graph) -> Node | None:
    """Return the last feature map that is fine enough, or None if there is none or the head gives heat maps itself."""
    if HEATMAPS in graph.nodes:
        return None
    # The maps between blocks are those that a convolution or a global pool reads.
    readers = [node for node in graph.nodes.values() if node.op == "conv" or node.cells == 1]
    maps = [graph[name] for node in readers for name in node.inputs[:1] if name != INPUT]
    return next((node for node in reversed(maps) if min(node.shape[:2]) >= _MIN_SIDE_CELLS), None)


def add_fitted_heatmaps(quantized: QuantizedGraph, layer: Node, images: Pixels, task: Task) -> QuantizedGraph:
    """Fit the surrogate to `layer`, and add its maps as the output `heatmaps`. The logits stay exactly as they were."""
    features, logits = _compute_features_and_logits(quantized.graph, layer, images)
    if not task.multi_label:  # A softmax reads only differences, and a disease should show where healthy leaf does not.
        healthy = [task.labels.index(label) for label in task.healthy]
        logits = logits - (logits[:, healthy] if healthy else logits).mean(axis=1, keepdims=True)
    deviation = quantized.statistics[layer.name].deviation
    deviation = deviation + 0.05 * np.median(deviation) + 1e-6
    features = features / deviation
    penalty = len(features) * features.var(axis=0).mean() + 1e-9  # As strong as a typical channel's own variation.
    kernel = Ridge(alpha=penalty).fit(features, logits).coef_.reshape(logits.shape[1], -1).T / deviation[:, None]
    return add_int8_nodes(quantized, _build_map_nodes(layer, kernel), images[:_MAX_CALIBRATION_PHOTOS])


def unmark_untested(file: ModelFile) -> ModelFile:
    """Give no outline to a disease that was found in too few photos for the occlusion test."""
    task = file.card.task
    return file.with_card(marks={task.labels[label]: "none" for label in task.diseases} | file.card.marks)


def _compute_features_and_logits(graph: Graph, layer: Node, images: Pixels) -> tuple[Floats, Floats]:
    means: dict[str, list[Floats]] = {layer.name: [], LOGITS: []}
    for batch in split_batches(images):
        for node, value in run_graph(graph, batch):
            if node.name in means:
                means[node.name].append(np.mean(value.numpy(), axis=(1, 2), dtype=np.float64))
    return np.concatenate(means[layer.name]), np.concatenate(means[LOGITS])


def _build_map_nodes(layer: Node, kernel: Floats) -> list[Node]:
    """Apply the kernel at every cell, and subtract each photo's own zero level, so that every map has a peak."""
    labels = kernel.shape[1]
    grid, vector, no_bias = (*layer.shape[:2], labels), (1, 1, labels), np.zeros(labels)
    cells = Node(f"{HEATMAPS}/cells", "conv", (layer.name,), grid, kernel[None, None], no_bias)
    mean = Node(f"{HEATMAPS}/mean", "mean", (cells.name,), vector)
    peak = Node(f"{HEATMAPS}/peak", "max_pool", (cells.name,), vector, window=grid[:2])
    both = Node(f"{HEATMAPS}/mean_and_peak", "concat", (mean.name, peak.name), (1, 1, 2 * labels))
    mixing = -np.vstack([(1 - _ZERO_LEVEL_SHARE) * np.eye(labels), _ZERO_LEVEL_SHARE * np.eye(labels)])
    offset = Node(f"{HEATMAPS}/offset", "conv", (both.name,), vector, mixing[None, None], no_bias)
    return [cells, mean, peak, both, offset, Node(HEATMAPS, "add", (cells.name, offset.name), grid)]
