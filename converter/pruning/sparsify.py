"""Unstructured pruning: zeroing small weights. The file compresses better, but is no smaller on disk and no faster."""

from dataclasses import replace

import numpy as np

from converter.graph.ir import Graph, Node
from converter.quantization.calibrate import Statistics

_MIN_KERNEL_WEIGHTS = 4096
"""Smaller kernels are too little of the file to be worth the harm."""


def sparsify(graph: Graph, statistics: Statistics, share: float) -> Graph:
    """Zero `share` of the weights of each output channel of every large convolution."""
    return graph.with_nodes(
        _sparsify_node(node, statistics, share)
        for node in graph.weighted_nodes
        if node.op == "conv" and node.kernel.size >= _MIN_KERNEL_WEIGHTS and node.name not in graph.outputs
    )


def _sparsify_node(node: Node, statistics: Statistics, share: float) -> Node:
    """Zero the weights with the least effect on the output, and move their mean effect into the bias."""
    inputs = statistics[node.inputs[0]]
    effect = np.abs(node.kernel) * node.per_input(inputs.deviation)
    kernel = np.where(effect > np.quantile(effect, share, axis=(0, 1, 2)), node.kernel, 0)
    return replace(node, kernel=kernel, bias=node.bias + node.constant_response(node.kernel - kernel, inputs.mean))
