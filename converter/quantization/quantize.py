"""Post-training quantization: choosing the int8 scale of every tensor, and rounding the weights."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from converter.graph.int8 import Int8Weights, Scale, Scales
from converter.graph.ir import UNIT_CLIP, Floats, Graph, Node
from converter.quantization.calibrate import Statistics, calibrate
from edge.vision.photo import Pixels

_FIXED_RANGES = {"input": (0.0, 255.0), "sigmoid": (0.0, 255 / 256), "tanh": (-1.0, 127 / 128)}
_MOVING_OPS = ("concat", "max_pool", "pad", "crop", "resize")
_HEADROOM_FACTOR = 1.15
_CLIPPED_PHOTO_SHARE = 0.1
"""The share of photos whose few largest values are clipped, for finer steps on all the rest."""
_MAX_BIAS = 2**30
_MAX_REQUANTIZATION_SCALE = 128
"""Output steps for one step of input and weight. Only a dead channel goes past it, and XNNPACK refuses 256."""


@dataclass(frozen=True)
class QuantizedGraph:
    """A float graph, with the statistics, scales and rounded weights of its int8 form."""

    graph: Graph
    statistics: Statistics
    scales: Scales
    weights: dict[str, Int8Weights]


def choose_scales(graph: Graph, statistics: Statistics) -> Scales:
    """Choose each tensor's scale from its range over the calibration photos.

    An operator that only moves values cannot rescale them, so it shares one scale with its inputs. Some operators have
    a fixed scale, which a concatenation cannot share: the file requantizes such an input.
    """
    fixed: dict[str, tuple[float, float]] = {}
    sharing = DisjointSet(graph.nodes)
    for node in graph.nodes.values():
        if node.op in _FIXED_RANGES:
            fixed[node.name] = _FIXED_RANGES[node.op]
        elif node.clip == UNIT_CLIP:  # TFLite has no such activation: the range itself does the clipping.
            fixed[node.name] = UNIT_CLIP
        elif node.op in _MOVING_OPS:
            for name in node.inputs:
                if name not in fixed:
                    sharing.merge(node.name, name)
                elif node.op != "concat":
                    fixed[node.name] = fixed[name]
    scales: Scales = {}
    for names in sharing.subsets():
        ranges = np.array([fixed.get(name) or _choose_range(graph, graph[name], statistics) for name in names])
        scales |= dict.fromkeys(names, Scale.from_range(ranges[:, 0].min(), ranges[:, 1].max()))
    return scales


def round_weights(graph: Graph, scales: Scales, statistics: Statistics | None) -> dict[str, Int8Weights]:
    """Round each kernel to int8, with a step for each output channel.

    With `statistics`, apply bias correction: each bias undoes the shift that rounding gives the mean output.
    """
    rounded = {}
    for node in graph.weighted_nodes:
        input_step = scales[node.inputs[0]].step
        output_step = scales[node.name].step
        # The bias must fit in an int32, and the requantization scale within what XNNPACK accepts.
        min_step = np.maximum(np.abs(node.bias) / _MAX_BIAS, output_step * 2**-24) / input_step
        max_step = output_step * _MAX_REQUANTIZATION_SCALE / input_step
        steps = np.clip(np.abs(node.kernel).max(axis=(0, 1, 2)) / 127, min_step, max_step).astype(np.float32)
        kernel = np.round(node.kernel / steps).clip(-127, 127)
        bias: Floats = node.bias
        if statistics:
            bias = bias + node.constant_response(node.kernel - kernel * steps, statistics[node.inputs[0]].mean)
        bias = np.round(bias / (steps.astype(np.float64) * input_step)).clip(-_MAX_BIAS, _MAX_BIAS)
        rounded[node.name] = Int8Weights(kernel.astype(np.int8), steps, bias.astype(np.int32))
    return rounded


def add_int8_nodes(quantized: QuantizedGraph, nodes: list[Node], images: Pixels) -> QuantizedGraph:
    """Append nodes, and quantize only them. The others keep the scales and weights that were verified."""
    graph = quantized.graph.with_nodes(nodes)
    statistics = calibrate(graph, images) | quantized.statistics
    scales = choose_scales(graph, statistics) | quantized.scales
    return QuantizedGraph(graph, statistics, scales, round_weights(graph, scales, statistics) | quantized.weights)


def _choose_range(graph: Graph, node: Node, statistics: Statistics) -> tuple[float, float]:
    channels = statistics[node.name]
    lows, highs = channels.lows.min(axis=1), channels.highs.max(axis=1)
    if node.name in graph.outputs or node.cells == 1:  # A clipped heat map would have a flat top, and no peak.
        return float(lows.min()) * _HEADROOM_FACTOR, float(highs.max()) * _HEADROOM_FACTOR
    return float(np.quantile(lows, _CLIPPED_PHOTO_SHARE)), float(np.quantile(highs, 1 - _CLIPPED_PHOTO_SHARE))
