"""Zeroing small weights. The file then compresses better; it is no smaller on disk, and no faster."""

from dataclasses import replace

import numpy as np

from converter.graph.ir import Graph, Node
from converter.quantization.calibrate import Statistics

_FEWEST_WEIGHTS = 4096
"""Smaller kernels are too little of the file to be worth the harm."""


def sparsify(graph: Graph, statistics: Statistics, share: float) -> Graph:
    """Zero `share` of the weights of each output channel of every large convolution."""
    large = (node for node in graph.weighted if node.op == "conv" and node.kernel.size >= _FEWEST_WEIGHTS)
    return graph.updated(_thinned(node, statistics, share) for node in large if node.name not in graph.outputs)


def _thinned(node: Node, statistics: Statistics, share: float) -> Node:
    source = statistics[node.inputs[0]]
    effect = np.abs(node.kernel) * node.per_input(source.deviation)
    kernel = np.where(effect > np.quantile(effect, share, axis=(0, 1, 2)), node.kernel, 0)
    return replace(node, kernel=kernel, bias=node.bias + node.response(node.kernel - kernel, source.mean))
