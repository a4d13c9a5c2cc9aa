"""Removing whole channels, which is the only kind of pruning that makes an int8 network faster."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from converter.graph.channel_groups import ChannelIds, tie_channels
from converter.graph.execute import BATCH, tensors
from converter.graph.ir import Floats, Graph, Node
from converter.graph.rewrite import folded
from converter.pruning.activations import straighten
from converter.pruning.reconstruct import refit
from converter.quantization.calibrate import Statistics
from edge.vision.photo import Pixels
from edge.vision.runtime import INPUT
from trainer.backend import tf

_FEWEST, _LEAST_SHARE = 8, 0.125
"""What every group keeps, as channels and as a share of them."""
_OUTPUT_WORK = 32
"""Rescaling and storing one output takes about as long as this many multiply-adds."""
_SIZE_WEIGHT = 0.1
"""How much a share of the file counts beside the same share of the work."""


class Pruner:
    """Ranks a graph's channels once, and then cuts it to any size.

    Channels that are added together, filtered depthwise, gated or concatenated go together or not at all.
    """

    def __init__(self, graph: Graph, statistics: Statistics, images: Pixels) -> None:
        self._graph, self._statistics, self._images = graph, statistics, images
        self._ids, count = tie_channels(graph, _carried)
        self._worth = _worth(graph, statistics, images[:64], self._ids, count)
        # Channels that pass through the very same tensors cost the same, and form a group.
        places = np.stack([np.bincount(ids, minlength=count).astype(np.uint8) for ids in self._ids.values()])
        patterns, self._group = np.unique(places, axis=1, return_inverse=True)
        self._places = dict(zip(self._ids, patterns.astype(float), strict=True))
        self._fixed = {group for name in (INPUT, *graph.outputs) for group in self._group[self._ids[name]]}

    def pruned(self, fraction: float) -> Graph:
        """The graph with `fraction` of its multiply-adds gone, or as many as can go, and ReLU for hard-swish."""
        alive = self._survivors(fraction)
        kept = {name: np.flatnonzero(alive[ids]) for name, ids in self._ids.items()}
        narrowed = Graph(_narrowed(node, kept) for node in self._graph.nodes.values())
        return folded(refit(straighten(narrowed, self._statistics, kept), self._graph, kept, self._images))

    def _survivors(self, fraction: float) -> NDArray[np.bool_]:
        """Take away, again and again, the block of channels that does least for what it costs."""
        members = [np.flatnonzero(self._group == group) for group in range(self._group.max() + 1)]
        ranked = [ids[np.argsort(-self._worth[ids])] for ids in members]
        widths = np.array([len(ids) for ids in ranked])
        floors = [
            width if group in self._fixed else max(_FEWEST, width * _LEAST_SHARE) for group, width in enumerate(widths)
        ]
        nodes = self._graph.weighted
        is_conv = np.array([node.op == "conv" for node in nodes])
        ins = np.stack([self._places[node.inputs[0]] for node in nodes]) * is_conv[:, None]
        outs = np.stack([self._places[node.name] for node in nodes])
        taps = np.array([node.window[0] * node.window[1] for node in nodes])
        cells = np.array([node.cells for node in nodes])
        # The cost of one weight in each node, as a share of the whole network's.
        price = cells / self._graph.multiply_adds + _SIZE_WEIGHT / sum(node.kernel.size for node in nodes)

        while True:
            inputs, outputs = np.where(is_conv, ins @ widths, 1), outs @ widths
            if (taps * inputs * outputs) @ cells <= (1 - fraction) * self._graph.multiply_adds:
                break
            saving = (price * taps * outputs) @ ins + (price * (taps * inputs + _OUTPUT_WORK)) @ outs
            cuts = [
                (self._worth[ids[narrower:width]].mean() / saving[group], group, narrower)
                for group, (ids, width) in enumerate(zip(ranked, widths, strict=True))
                if (narrower := _next_width(width)) >= floors[group]
            ]
            if not cuts:
                break
            _, group, widths[group] = min(cuts)
        alive = np.zeros(len(self._group), bool)
        alive[np.concatenate([ids[:width] for ids, width in zip(ranked, widths, strict=True)])] = True
        return alive


def _next_width(width: int) -> int:
    """SIMD kernels work on 16 channels at once, or 8 at the least, so other widths save nothing."""
    block = 16 if width > 32 else 8
    return (width - 1) // block * block


def _carried(node: Node) -> Sequence[str]:
    return () if node.op == "conv" else node.inputs


def _worth(graph: Graph, statistics: Statistics, images: Pixels, ids: ChannelIds, count: int) -> Floats:
    """The squared change in the output if a channel were held at its mean wherever it is read, to first order."""
    rng, worth = np.random.default_rng(0), np.zeros(count)
    read = list(dict.fromkeys(node.inputs[0] for node in graph.weighted if node.op == "conv"))
    for start in range(0, len(images), BATCH):
        with tf.GradientTape() as tape:
            batch = tf.cast(images[start : start + BATCH], tf.float32)
            tape.watch(batch)
            values = {node.name: value for node, value in tensors(graph, batch)}
            output = values[graph.outputs[-1]]  # The heat maps if there are any: they hold more than the logits.
            probe = tf.reduce_sum(output * rng.choice([-1.0, 1.0], output.shape).astype(np.float32))
        for name, gradient in zip(read, tape.gradient(probe, [values[name] for name in read]), strict=True):
            change = tf.reduce_sum(gradient * (values[name] - statistics[name].mean), (1, 2))
            np.add.at(worth, ids[name], np.square(change).sum(axis=0))
    return worth


def _narrowed(node: Node, kept: dict[str, NDArray[np.intp]]) -> Node:
    outputs = kept[node.name]
    node = replace(node, shape=(node.shape[0], node.shape[1], len(outputs)))
    if not node.weighted:
        return node
    kernel = node.kernel[:, :, kept[node.inputs[0]]] if node.op == "conv" else node.kernel
    return replace(node, kernel=kernel[..., outputs], bias=node.bias[outputs])
