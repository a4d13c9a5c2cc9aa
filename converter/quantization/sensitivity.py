"""Sensitivity analysis: finding the layers that lose the most, so that a refusal can name them."""

from converter.graph.execute import apply_node, run_graph
from converter.graph.ir import Graph, Node
from converter.importers.source import Source
from converter.quantization.quantize import QuantizedGraph
from edge.vision.photo import Pixels
from edge.vision.runtime import INPUT, LOGITS
from trainer.backend import tf

_MAX_PHOTOS = 8
_MAX_WORST_LAYERS = 3


def find_worst_layers(quantized: QuantizedGraph, source: Source) -> list[str]:
    """Name the layers that were pruned most; or, if none was pruned, those most sensitive to rounding."""
    layers = _rank_by_pruning(quantized.graph, source.graph)
    if not layers:
        layers = _rank_by_sensitivity(quantized, source.calibration_images[:_MAX_PHOTOS])
    return layers[:_MAX_WORST_LAYERS]


def _rank_by_pruning(graph: Graph, original: Graph) -> list[str]:
    """Rank the narrowed convolutions by the share of their channels that they lost."""
    narrowed = [
        node for node in graph.weighted_nodes if node.op == "conv" and node.channels < original[node.name].channels
    ]
    narrowed.sort(key=lambda node: node.channels / original[node.name].channels)
    return [f"{node.name} ({node.channels} of {original[node.name].channels} left)" for node in narrowed]


def _rank_by_sensitivity(quantized: QuantizedGraph, images: Pixels) -> list[str]:
    """Rank the layers by how far their rounding alone moves the top logit, to first order."""
    scales = quantized.scales
    with tf.GradientTape() as tape:
        batch = tf.cast(images, tf.float32)
        tape.watch(batch)
        values = {node.name: value for node, value in run_graph(quantized.graph, batch)}
        top_logit = tf.reduce_max(values[LOGITS], axis=-1)
    gradients = tape.gradient(top_logit, values, unconnected_gradients="zero")

    def sensitivity(node: Node) -> float:
        rounded_weights = None
        if node.weighted:
            weights = quantized.weights[node.name]
            bias = weights.bias * weights.steps * scales[node.inputs[0]].step
            rounded_weights = tf.cast(weights.kernel * weights.steps, tf.float32), tf.cast(bias, tf.float32)
        output = apply_node(node, [values[name] for name in node.inputs], rounded_weights)
        error = tf.quantization.fake_quant_with_min_max_args(output, *scales[node.name].limits) - values[node.name]
        return float(tf.norm(tf.reduce_sum(gradients[node.name] * error, (1, 2, 3))))

    nodes = (node for node in quantized.graph.nodes.values() if node.name != INPUT)
    return [node.name for node in sorted(nodes, key=sensitivity, reverse=True)]
