"""Channel equalisation.

In int8 a tensor's channels share one scale, though their ranges can differ a hundredfold, so the quiet ones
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

_QUIETEST = 0.01
"""A channel counts as having at least this share of its tensor's typical range, or a dead one would blow up."""


def equalise(graph: Graph, statistics: Statistics) -> tuple[Graph, Statistics]:
    ids, count = tie_channels(graph, _carried)
    reach, pull = np.zeros(count), np.zeros(count)
    for name, channels in statistics.items():
        alive = channels.reach[channels.reach > 0]
        floor = _QUIETEST * np.median(alive) if alive.size else 1.0
        np.maximum.at(reach, ids[name], np.maximum(channels.reach, floor))
    for node in graph.weighted:
        if node.op == "conv":
            np.maximum.at(pull, ids[node.inputs[0]], _pull(node))
    # A convolution's weights share a scale across its inputs, so evening a tensor out fully would only move
    # the trouble there: meet halfway. A depthwise one has a scale for each channel, and takes any factor.
    factors = np.where(pull > 0, np.sqrt(reach / np.maximum(pull, 1e-12)), reach)
    factors[_fixed(graph, ids, count)] = 1
    scaled = graph.updated(
        replace(
            node,
            kernel=node.kernel * node.per_input(factors[ids[node.inputs[0]]]) / factors[ids[node.name]],
            bias=node.bias / factors[ids[node.name]],
        )
        for node in graph.weighted
    )
    return scaled, {name: channels.divided(factors[ids[name]]) for name, channels in statistics.items()}


def _pull(node: Node) -> Floats:
    """How large each input's weights are beside the others of the same outputs."""
    squares = np.square(node.kernel)
    pull = np.sqrt((squares / (squares.mean(axis=(0, 1, 2)) + 1e-30)).mean(axis=(0, 1, 3)))
    return np.asarray(np.maximum(pull, _QUIETEST))


def _carried(node: Node) -> Sequence[str]:
    if node.op == "mul":
        return node.inputs[:1]
    return () if node.weighted else node.inputs


def _fixed(graph: Graph, ids: ChannelIds, count: int) -> NDArray[np.bool_]:
    """The channels whose very values matter: at the graph's ends, in gates, and under a ceiling or a curve."""
    names = [INPUT, *graph.outputs]
    for node in graph.nodes.values():
        if node.clip not in (NO_CLIP, RELU) or node.op in ("sigmoid", "tanh"):
            names.append(node.name)
        if node.op == "mul":
            names.append(node.inputs[1])
        if node.op == "add" and graph[node.inputs[1]].channels != node.channels:
            names += node.inputs
    fixed = np.zeros(count, bool)
    fixed[np.concatenate([ids[name] for name in names])] = True
    return fixed
