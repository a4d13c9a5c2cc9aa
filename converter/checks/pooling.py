"""The `pooled` output, from which the out-of-distribution detector works.

It holds the mean of each channel of several layers. The earliest layers cannot tell one plant from another, and the
last has learnt to see only what tells the labels apart. Those between keep the textures and shapes of the crop.
"""

from dataclasses import replace

import numpy as np

from converter.graph.ir import NO_CLIP, RELU, Floats, Graph, Node, build_concat_nodes
from converter.quantization.calibrate import Statistics, calibrate
from edge.vision.photo import Pixels
from edge.vision.runtime import INPUT, POOLED

_MAX_POOLED_CHANNELS = 640
_MIN_POOLED_LAYERS = 3
"""The deepest layer is left out only if there are more than this."""
_MAX_GRID_RATIO = 2
"""The finest layer that is pooled has this many times as many cells along a side as the coarsest."""
_MAX_SHALLOW_LAYERS = 8
"""A network with no more feature maps than this has too few to leave any out."""
_MIN_POOLED_CHANNELS = 64
_FILTER_BANK_CHANNELS = 64
_FILTER_BANK_WINDOW = (4, 4)


def build_pooling_nodes(graph: Graph, statistics: Statistics, images: Pixels) -> list[Node]:
    """Build the `pooled` output: the means of several feature maps, joined into one vector.

    Each is standardised before they are joined, since they must then share one int8 scale.
    """
    layers = _choose_pooled_layers(graph)
    banks = []
    if sum(layer.channels for layer in layers) < _MIN_POOLED_CHANNELS:
        banks = [_build_filter_bank(graph[INPUT], statistics[INPUT].mean)]
        statistics = statistics | calibrate(Graph([graph[INPUT], *banks]), images)
    nodes = []
    for layer in [*layers, *banks]:
        shape = (1, 1, layer.channels)
        channels = statistics[layer.name]
        deviation = np.maximum(channels.between_photos, 0.2 * np.median(channels.between_photos) + 1e-6)
        mean = Node(f"{layer.name}/mean", "mean", (layer.name,), shape)
        kernel = (1 / deviation).reshape(1, 1, 1, -1)
        bias = -channels.mean / deviation
        nodes += [mean, Node(f"{layer.name}/standard", "depthwise", (mean.name,), shape, kernel, bias)]
    if len(nodes) == 2:  # One layer needs no joining.
        return [nodes[0], replace(nodes[1], name=POOLED)]
    return [*banks, *nodes, *build_concat_nodes(POOLED, nodes[1::2])]


def _build_filter_bank(image: Node, mean_colour: Floats) -> Node:
    """Build fixed random filters, half for colours and half for textures, for a network that has too few features."""
    window = _FILTER_BANK_WINDOW
    kernel = np.random.default_rng(0).normal(size=(*window, 3, _FILTER_BANK_CHANNELS))
    colours, textures = np.split(kernel, 2, axis=3)
    colours[:] = colours[:1, :1] / window[0]
    textures -= textures.mean(axis=(0, 1))
    bias = -(kernel * mean_colour[:, None]).sum(axis=(0, 1, 2))
    shape = (image.shape[0] // window[0], image.shape[1] // window[1], _FILTER_BANK_CHANNELS)
    return Node("pooled/filters", "conv", (INPUT,), shape, kernel, bias, window, stride=window, clip=RELU)


def _choose_pooled_layers(graph: Graph) -> list[Node]:
    """Choose an even spread of the deeper maps that convolutions read: a MobileNet's bottlenecks, if it has them."""
    names = [node.inputs[0] for node in graph.weighted_nodes if node.op == "conv" and graph[node.inputs[0]].cells > 1]
    maps = [graph[name] for name in dict.fromkeys(names) if name != INPUT] or [graph.weighted_nodes[0]]
    coarsest_stride = graph.stride(maps[-1].name)[0]
    deeper = [node for node in maps if graph.stride(node.name)[0] * _MAX_GRID_RATIO >= coarsest_stride]
    candidates = [node for node in deeper if node.clip == NO_CLIP and node.op in ("conv", "add")] or deeper
    if len(maps) <= _MAX_SHALLOW_LAYERS:
        candidates = maps
    elif len(candidates) > _MIN_POOLED_LAYERS:
        candidates.pop()
    for count in range(len(candidates), 0, -1):
        layers = [candidates[round(index)] for index in np.linspace(len(candidates) - 1, 0, count)]
        if sum(layer.channels for layer in layers) <= _MAX_POOLED_CHANNELS:
            break
    return layers
