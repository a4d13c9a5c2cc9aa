"""Least-squares reconstruction of a pruned graph, so that recovery starts close to the original.

Much of a removed channel can be predicted from the ones that are left. Layer by layer, each convolution's old
input is regressed on its new one, and the regression is folded into its kernel. A depthwise convolution only has
its mean corrected.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from converter.graph.channel_groups import KeptChannels
from converter.graph.execute import apply_node, run_graph
from converter.graph.ir import Graph, Node
from edge.vision.photo import Pixels
from trainer.backend import tf

_MAX_TOTAL_PIXELS = 128 * 224 * 224
"""Every photo's tensors are held at once, for both graphs."""
_MIN_PHOTOS = 8
_MAX_SAMPLES = 40_000
_RIDGE = 0.1


def reconstruct(pruned: Graph, original: Graph, kept: KeptChannels, images: Pixels) -> Graph:
    """Run both graphs in step, and refit each node of the pruned one to give what the original's gives."""
    images = images[: max(_MIN_PHOTOS, _MAX_TOTAL_PIXELS // (images.shape[1] * images.shape[2]))]
    original_inputs = _yield_first_inputs(original, images)
    refitted: list[Node] = []

    def refit_and_apply(node: Node, inputs: Sequence[tf.Tensor]) -> tf.Tensor:
        # The pruned graph has the original's nodes in the same order, less the hard-swish gates.
        old_input = next(tensor for name, tensor in original_inputs if name == node.name)
        if node.op == "conv":
            node = _refit_conv(node, original[node.name], kept, _sample_cells(inputs[0]), _sample_cells(old_input))
        elif node.op == "depthwise" and not node.is_affine:
            shift = _sample_cells(old_input).mean(axis=0)[kept[node.name]] - _sample_cells(inputs[0]).mean(axis=0)
            node = replace(node, bias=node.bias + node.constant_response(node.kernel, shift))
        refitted.append(node)
        return apply_node(node, inputs)

    for _ in run_graph(pruned, images, refit_and_apply):
        pass
    return pruned.with_nodes(refitted)


def _yield_first_inputs(graph: Graph, images: Pixels) -> Iterator[tuple[str, tf.Tensor]]:
    """Run the graph one node at a time, and yield each node's name with its first input."""
    first_inputs = {}

    def record_and_apply(node: Node, inputs: Sequence[tf.Tensor]) -> tf.Tensor:
        first_inputs[node.name] = inputs[0]
        return apply_node(node, inputs)

    for node, _ in run_graph(graph, images, record_and_apply):
        if node.inputs:
            yield node.name, first_inputs.pop(node.name)


def _sample_cells(x: tf.Tensor) -> NDArray[np.float64]:
    """Return a row for each of a sample of the cells. The seed is fixed, so both graphs give the same cells."""
    rows = np.asarray(x).reshape(-1, x.shape[-1])
    return rows[np.random.default_rng(0).permutation(len(rows))[:_MAX_SAMPLES]].astype(np.float64)


def _refit_conv(node: Node, original: Node, kept: KeptChannels, new: NDArray, old: NDArray) -> Node:
    """Fit a ridge regression from the `new` input's samples to the `old` one's, and fold it into the kernel."""
    new_mean, old_mean = new.mean(axis=0), old.mean(axis=0)
    new -= new_mean
    covariance = new.T @ new
    cross_covariance = new.T @ old
    # The ridge pulls toward leaving each kept channel as it is, and pulls harder when samples are few.
    channels = len(covariance)
    variances = covariance.diagonal() + 1e-6 * covariance.diagonal().mean() + 1e-12
    ridge = variances * (1e-3 + _RIDGE * channels / len(new))
    cross_covariance[np.arange(channels), kept[node.inputs[0]]] += ridge
    mixing = np.linalg.solve(covariance + np.diag(ridge), cross_covariance)
    kernel = original.kernel[..., kept[node.name]]
    bias = node.bias + node.constant_response(kernel, old_mean - new_mean @ mixing)
    return replace(node, kernel=mixing @ kernel, bias=bias)
