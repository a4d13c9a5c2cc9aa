"""The `pooled` output: the mean of each channel of a few tensors, by which a device knows its crop.

Early layers cannot tell one plant from another. The last has learnt to see only what tells the labels apart,
and gives a boot much the same features as a leaf. The layers just before it do best.
"""

from dataclasses import replace

import numpy as np

from converter.calibrate import Statistics
from converter.graph import NO_CLIP, Graph, Node, concatenated
from edge.vision.runtime import INPUT, POOLED

_MOST_CHANNELS = 640


def pooling_nodes(graph: Graph, statistics: Statistics) -> list[Node]:
    """Each tap is standardised before they are joined, since they must then share one int8 scale."""
    nodes = []
    for tap in _taps(graph):
        shape, seen = (1, 1, tap.channels), statistics[tap.name]
        spread = np.maximum(seen.between_photos, 0.2 * np.median(seen.between_photos) + 1e-6)
        mean = Node(f"{tap.name}/mean", "mean", (tap.name,), shape)
        kernel = (1 / spread).reshape(1, 1, 1, -1)
        nodes += [
            mean,
            Node(f"{tap.name}/standard", "depthwise", (mean.name,), shape, kernel, -seen.mean / spread),
        ]
    if len(nodes) == 2:
        return [nodes[0], replace(nodes[1], name=POOLED)]
    return [*nodes, *concatenated(POOLED, nodes[1::2])]


def _taps(graph: Graph) -> list[Node]:
    """An even spread of the coarsest maps that convolutions read: a MobileNet's bottlenecks, if it has them."""
    read = [node.inputs[0] for node in graph.weighted if node.op == "conv" and graph[node.inputs[0]].cells > 1]
    maps = [graph[name] for name in dict.fromkeys(read) if name != INPUT] or [graph.weighted[0]]
    coarsest = [node for node in maps if graph.stride(node.name) == graph.stride(maps[-1].name)]
    candidates = [node for node in coarsest if node.clip == NO_CLIP and node.op in ("conv", "add")] or coarsest
    for count in range(len(candidates), 0, -1):
        taps = [candidates[round(at)] for at in np.linspace(0, len(candidates) - 1, count)]
        if sum(tap.channels for tap in taps) <= _MOST_CHANNELS:
            break
    return taps
