"""Cross-layer equalisation.

In int8 a tensor's channels share one scale, though their ranges can differ a hundredfold, so the small ones
are rounded to nothing. Dividing a channel by a factor where it is made, and multiplying it back where it is
read, evens them out and changes nothing in float.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from converter.graph.channel_groups import ChannelIds, tie_channels
from converter.graph.ir import NO_CLIP, RELU, Floats, Graph, Node
from converter.quantization.calibrate import Statistics
from edge.vision.runtime import INPUT

_MIN_RELATIVE_SIZE = 0.01
"""A channel counts as at least this share of a typical one in its tensor, or a dead channel would blow up."""


def equalise(graph: Graph, statistics: Statistics) -> tuple[Graph, Statistics]:
    """Return the equalised graph, and the statistics that it has without being calibrated again."""
    ids, count = tie_channels(graph, _tied_inputs)
    ranges = np.zeros(count)
    for name, channels in statistics.items():
        magnitudes = channels.max_magnitude
        alive = magnitudes[magnitudes > 0]
        floor = _MIN_RELATIVE_SIZE * np.median(alive) if alive.size else 1.0
        np.maximum.at(ranges, ids[name], np.maximum(magnitudes, floor))
    weight_sizes = np.zeros(count)
    for node in graph.weighted_nodes:
        if node.op == "conv":
            np.maximum.at(weight_sizes, ids[node.inputs[0]], _relative_weight_sizes(node))
    # A convolution's weights share a scale across its inputs, so evening a tensor out fully would only move
    # the trouble there: meet halfway. A depthwise one has a scale for each channel, and takes any factor.
    factors = np.where(weight_sizes > 0, np.sqrt(ranges / np.maximum(weight_sizes, 1e-12)), ranges)
    factors[_find_unscalable_channels(graph, ids, count)] = 1
    equalised = graph.with_nodes(
        replace(
            node,
            kernel=node.kernel * node.per_input(factors[ids[node.inputs[0]]]) / factors[ids[node.name]],
            bias=node.bias / factors[ids[node.name]],
        )
        for node in graph.weighted_nodes
    )
    return equalised, {name: channels.divide(factors[ids[name]]) for name, channels in statistics.items()}


def _relative_weight_sizes(node: Node) -> Floats:
    """Return how large each input channel's weights are beside the other weights of the same outputs."""
    squares = np.square(node.kernel)
    sizes = np.sqrt((squares / (squares.mean(axis=(0, 1, 2)) + 1e-30)).mean(axis=(0, 1, 3)))
    return np.asarray(np.maximum(sizes, _MIN_RELATIVE_SIZE))


def _tied_inputs(node: Node) -> Sequence[str]:
    """Return the inputs whose factors pass through the node to its output."""
    if node.op == "mul":
        return node.inputs[:1]
    return () if node.weighted else node.inputs


def _find_unscalable_channels(graph: Graph, ids: ChannelIds, count: int) -> NDArray[np.bool_]:
    """Find the channels whose exact values matter: at the graph's ends, in gates and kept parts, and in most curves."""
    names = [INPUT, *graph.outputs]
    for node in graph.nodes.values():
        if node.clip not in (NO_CLIP, RELU) or node.op in ("sigmoid", "tanh"):
            names.append(node.name)
        if node.op == "kept":
            names += [node.name, *node.inputs]
        if node.op == "mul":
            names.append(node.inputs[1])
        if node.op == "add" and graph[node.inputs[1]].channels != node.channels:
            names += node.inputs
    unscalable = np.zeros(count, bool)
    unscalable[np.concatenate([ids[name] for name in names])] = True
    return unscalable
