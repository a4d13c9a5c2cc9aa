"""Which layers lose the most, for a refusal to name."""

from converter.graph.execute import apply, tensors
from converter.graph.ir import Graph, Node
from converter.quantization.quantize import Scales, Weights
from edge.vision.photo import Pixels
from edge.vision.runtime import INPUT, LOGITS
from trainer.backend import tf

_PHOTOS = 8
_NAMED = 3


def worst_rounded(graph: Graph, scales: Scales, weights: dict[str, Weights], images: Pixels) -> list[str]:
    """The layers whose rounding moves the top logit furthest, to first order."""
    with tf.GradientTape() as tape:
        batch = tf.cast(images[:_PHOTOS], tf.float32)
        tape.watch(batch)
        values = {node.name: value for node, value in tensors(graph, batch)}
        top = tf.reduce_max(values[LOGITS], axis=-1)
    gradients = tape.gradient(top, values, unconnected_gradients="zero")

    def harm(node: Node) -> float:
        rounded = None
        if node.weighted:
            ints = weights[node.name]
            bias = ints.bias * ints.steps * scales[node.inputs[0]].step
            rounded = tf.cast(ints.kernel * ints.steps, tf.float32), tf.cast(bias, tf.float32)
        made = apply(node, [values[name] for name in node.inputs], rounded)
        error = tf.quantization.fake_quant_with_min_max_args(made, *scales[node.name].limits) - values[node.name]
        return float(tf.norm(tf.reduce_sum(gradients[node.name] * error, (1, 2, 3))))

    nodes = (node for node in graph.nodes.values() if node.name != INPUT)
    return [node.name for node in sorted(nodes, key=harm, reverse=True)[:_NAMED]]


def most_pruned(graph: Graph, original: Graph) -> list[str]:
    """The convolutions that lost the largest share of their channels."""
    narrowed = [node for node in graph.weighted if node.op == "conv" and node.channels < original[node.name].channels]
    narrowed.sort(key=lambda node: node.channels / original[node.name].channels)
    return [f"{node.name} ({node.channels} of {original[node.name].channels} left)" for node in narrowed[:_NAMED]]
