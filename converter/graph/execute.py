"""Running a Graph in float with TensorFlow."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from converter.graph.ir import NO_CLIP, NO_PADDING, RELU, RELU6, Floats, Graph, Node, same_padding
from edge.vision.photo import Pixels
from edge.vision.runtime import INPUT
from trainer.backend import tf

NodeFunction = Callable[[Node, Sequence[tf.Tensor]], tf.Tensor]
"""Computes a node's output from its inputs."""

_BATCH_SIZE = 8


def apply_node(
    node: Node, inputs: Sequence[tf.Tensor], weights: tuple[tf.Tensor, tf.Tensor] | None = None
) -> tf.Tensor:
    """Compute one node's output. `weights`, if given, stand in for its kernel and bias."""
    x = inputs[0]
    match node.op:
        case "conv" | "depthwise":
            kernel, bias = weights or (node.kernel.astype(np.float32), node.bias.astype(np.float32))
            x = _convolve(node, x, kernel, bias)
        case "add":
            x = x + inputs[1]
        case "mul":
            x = x * inputs[1]
        case "mean":
            x = tf.reduce_mean(x, (1, 2), keepdims=True)
        case "max_pool":
            x = tf.nn.max_pool2d(x, node.window, node.stride, "VALID" if node.padding == NO_PADDING else "SAME")
        case "concat":
            x = tf.concat(inputs, axis=-1)
        case "pad":
            x = tf.pad(x, ((0, 0), *node.padding, (0, 0)))
        case "crop":
            top, left = node.corner
            x = x[:, top : top + node.shape[0], left : left + node.shape[1]]
        case "resize":
            x = tf.image.resize(x, node.shape[:2])
        case "cell_gain":
            x = x * node.gains.astype(np.float32)
        case "kept" if node.fragment:
            x = tf.reshape(tf.numpy_function(node.fragment.run, [x], tf.float32), (-1, *node.shape))
        case "sigmoid":
            x = tf.sigmoid(x)
        case "tanh":
            x = tf.tanh(x)
        case "leaky_relu":
            x = tf.nn.leaky_relu(x, node.slope)
    if node.clip == RELU:
        return tf.nn.relu(x)
    if node.clip == RELU6:
        return tf.nn.relu6(x)
    return x if node.clip == NO_CLIP else tf.clip_by_value(x, *node.clip)


def run_graph(graph: Graph, images: tf.Tensor, apply: NodeFunction = apply_node) -> Iterator[tuple[Node, tf.Tensor]]:
    """Yield every node with its output, in order. An output is freed once its last reader has run."""
    live = {}
    for node in graph.nodes.values():
        if node.name == INPUT:
            live[INPUT] = tf.cast(images, tf.float32)
        else:
            live[node.name] = apply(node, [live[name] for name in node.inputs])
        yield node, live[node.name]
        for name in set(node.inputs):
            if graph.readers[name][-1] is node:
                del live[name]


def compute_outputs(graph: Graph, images: tf.Tensor, apply: NodeFunction = apply_node) -> dict[str, tf.Tensor]:
    return {node.name: value for node, value in run_graph(graph, images, apply) if node.name in graph.outputs}


def compute_tensor(graph: Graph, images: Pixels, name: str) -> Floats:
    """Compute one tensor for every image. The graph is run no further than that tensor."""
    results = []
    for batch in split_batches(images):
        results.append(next(value for node, value in run_graph(graph, batch) if node.name == name))
    return np.concatenate(results)


def split_batches(images: Pixels) -> Iterator[Pixels]:
    for start in range(0, len(images), _BATCH_SIZE):
        yield images[start : start + _BATCH_SIZE]


def _convolve(node: Node, x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    if node.is_affine:
        return x * tf.reshape(kernel, [-1]) + bias
    padding = "VALID"
    if node.padding == same_padding(x.shape[1:], node.span, node.stride):
        padding = "SAME"
    elif node.padding != NO_PADDING:
        x = tf.pad(x, ((0, 0), *node.padding, (0, 0)))
    if node.op == "conv":
        return tf.nn.bias_add(tf.nn.conv2d(x, kernel, node.stride, padding, dilations=node.dilation), bias)
    kernel = tf.transpose(kernel, (0, 1, 3, 2))
    return tf.nn.bias_add(
        tf.nn.depthwise_conv2d(x, kernel, (1, *node.stride, 1), padding, dilations=node.dilation), bias
    )
