"""Structured pruning: removing whole channels, which is the only kind that makes an int8 network faster."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from converter.graph.channel_groups import ChannelIds, KeptChannels, tie_channels
from converter.graph.execute import run_graph, split_batches
from converter.graph.ir import Floats, Graph, Node
from converter.graph.rewrite import fold_into_producers
from converter.pruning.activations import replace_hard_swish
from converter.pruning.reconstruct import reconstruct
from converter.quantization.calibrate import Statistics
from edge.vision.photo import Pixels
from edge.vision.runtime import INPUT
from trainer.backend import tf

_MIN_KEPT_CHANNELS = 8
_MIN_KEPT_SHARE = 0.125
_MAX_IMPORTANCE_PHOTOS = 64
_MULTIPLY_ADDS_PER_OUTPUT = 32
"""Rescaling and storing one output takes about as long as this many multiply-adds."""
_FILE_SIZE_WEIGHT = 0.1
"""How much a share of the file counts beside the same share of the multiply-adds."""


class Pruner:
    """Ranks a graph's channels once, by Taylor importance, and then prunes it to any size.

    Channels that are added together, filtered depthwise, gated or concatenated go together or not at all.
    """

    def __init__(self, graph: Graph, statistics: Statistics, images: Pixels) -> None:
        self._graph = graph
        self._statistics = statistics
        self._images = images
        self._ids, count = tie_channels(graph, _tied_inputs)
        self._importance = _channel_importance(graph, statistics, images[:_MAX_IMPORTANCE_PHOTOS], self._ids, count)
        # Channels that pass through the very same tensors cost the same, and form a group.
        occurrences = np.stack([np.bincount(ids, minlength=count).astype(np.uint8) for ids in self._ids.values()])
        group_occurrences, self._group_of_channel = np.unique(occurrences, axis=1, return_inverse=True)
        # For each tensor, how many times it holds the channels of each group.
        self._groups_in_tensor = dict(zip(self._ids, group_occurrences.astype(float), strict=True))
        self._fixed_groups = {
            group for name in (INPUT, *graph.outputs) for group in self._group_of_channel[self._ids[name]]
        }

    def prune(self, fraction: float) -> Graph:
        """Remove `fraction` of the graph's multiply-adds, or as many as can go, and replace hard-swish by ReLU."""
        is_kept = self._choose_kept_channels(fraction)
        kept = {name: np.flatnonzero(is_kept[ids]) for name, ids in self._ids.items()}
        graph = Graph(_narrow_node(node, kept) for node in self._graph.nodes.values())
        graph = replace_hard_swish(graph, self._statistics, kept)
        graph = reconstruct(graph, self._graph, kept, self._images)
        return fold_into_producers(graph)

    def _choose_kept_channels(self, fraction: float) -> NDArray[np.bool_]:
        """Greedily remove the block of channels with the least importance for its cost, until enough are gone."""
        groups = [np.flatnonzero(self._group_of_channel == group) for group in range(self._group_of_channel.max() + 1)]
        ranked = [ids[np.argsort(-self._importance[ids])] for ids in groups]
        widths = np.array([len(ids) for ids in ranked])
        min_widths = [
            width if group in self._fixed_groups else max(_MIN_KEPT_CHANNELS, width * _MIN_KEPT_SHARE)
            for group, width in enumerate(widths)
        ]
        # These have a row for each weighted node. A depthwise node reads one input channel for each output.
        nodes = self._graph.weighted_nodes
        is_conv = np.array([node.op == "conv" for node in nodes])
        input_groups = np.stack([self._groups_in_tensor[node.inputs[0]] for node in nodes]) * is_conv[:, None]
        output_groups = np.stack([self._groups_in_tensor[node.name] for node in nodes])
        window_areas = np.array([node.window[0] * node.window[1] for node in nodes])
        cells = np.array([node.cells for node in nodes])
        # The cost of one weight in each node, as a share of the whole network's.
        weight_cost = cells / self._graph.multiply_adds + _FILE_SIZE_WEIGHT / sum(node.kernel.size for node in nodes)

        while True:
            inputs = np.where(is_conv, input_groups @ widths, 1)
            outputs = output_groups @ widths
            if (window_areas * inputs * outputs) @ cells <= (1 - fraction) * self._graph.multiply_adds:
                break
            # Removing a channel saves work both where it is read and where it is made.
            saving_as_input = (weight_cost * window_areas * outputs) @ input_groups
            saving_as_output = (weight_cost * (window_areas * inputs + _MULTIPLY_ADDS_PER_OUTPUT)) @ output_groups
            saving = saving_as_input + saving_as_output
            cuts = []
            for group, (ids, width) in enumerate(zip(ranked, widths, strict=True)):
                narrower = _next_narrower_width(width)
                if narrower >= min_widths[group]:
                    cuts.append((self._importance[ids[narrower:width]].mean() / saving[group], group, narrower))
            if not cuts:
                break
            _, group, narrower = min(cuts)
            widths[group] = narrower
        is_kept = np.zeros(len(self._group_of_channel), bool)
        is_kept[np.concatenate([ids[:width] for ids, width in zip(ranked, widths, strict=True)])] = True
        return is_kept


def _next_narrower_width(width: int) -> int:
    """Step down to a multiple of 16, or of 8 when narrow. SIMD kernels work in such blocks, so less saves nothing."""
    block = 16 if width > 32 else 8
    return (width - 1) // block * block


def _tied_inputs(node: Node) -> Sequence[str]:
    """Return the inputs that must lose the same channels as the node's output."""
    return () if node.op == "conv" else node.inputs


def _channel_importance(graph: Graph, statistics: Statistics, images: Pixels, ids: ChannelIds, count: int) -> Floats:
    """Compute first-order Taylor importance: the squared change in the output if a channel were held at its mean."""
    rng = np.random.default_rng(0)
    importance = np.zeros(count)
    conv_inputs = list(dict.fromkeys(node.inputs[0] for node in graph.weighted_nodes if node.op == "conv"))
    for batch in split_batches(images):
        with tf.GradientTape() as tape:
            pixels = tf.cast(batch, tf.float32)
            tape.watch(pixels)
            values = {node.name: value for node, value in run_graph(graph, pixels)}
            output = values[graph.outputs[-1]]  # The heat maps if there are any: they hold more than the logits.
            # Random signs let one gradient stand for those of all the output's values.
            projection = tf.reduce_sum(output * rng.choice([-1.0, 1.0], output.shape).astype(np.float32))
        gradients = tape.gradient(projection, [values[name] for name in conv_inputs])
        for name, gradient in zip(conv_inputs, gradients, strict=True):
            change = tf.reduce_sum(gradient * (values[name] - statistics[name].mean), (1, 2))
            np.add.at(importance, ids[name], np.square(change).sum(axis=0))
    return importance


def _narrow_node(node: Node, kept: KeptChannels) -> Node:
    outputs = kept[node.name]
    node = replace(node, shape=(node.shape[0], node.shape[1], len(outputs)))
    if not node.weighted:
        return node
    kernel = node.kernel[:, :, kept[node.inputs[0]]] if node.op == "conv" else node.kernel
    return replace(node, kernel=kernel[..., outputs], bias=node.bias[outputs])
