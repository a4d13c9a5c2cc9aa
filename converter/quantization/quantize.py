"""Choosing the int8 scale of every tensor, and rounding the weights."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from converter.graph.ir import GATE, Floats, Graph, Node
from converter.quantization.calibrate import Statistics

_FIXED_RANGES = {"input": (0.0, 255.0), "sigmoid": (0.0, 255 / 256), "tanh": (-1.0, 127 / 128)}
_SMALLEST_RANGE = 1e-3
"""XNNPACK refuses operators whose tensors' scales are too far apart."""
_HEADROOM = 1.15
_CLIPPED_PHOTOS = 0.1
"""The share of photos whose few largest values are given up, for finer steps on all the rest."""
_LARGEST_BIAS = 2**30
_STEEPEST = 128
"""Output steps for one step of input and weight. Only a dead channel goes past it; XNNPACK refuses 256."""


@dataclass(frozen=True)
class Scale:
    """A real value is `step * (integer - zero_point)`."""

    step: float
    zero_point: int

    @classmethod
    def spanning(cls, low: float, high: float) -> "Scale":
        low, high = min(low, 0), max(high, 0)
        step = max(high - low, _SMALLEST_RANGE) / 255
        return cls(float(np.float32(step)), round(-128 - low / step))

    @property
    def limits(self) -> tuple[float, float]:
        return self.step * (-128 - self.zero_point), self.step * (127 - self.zero_point)


@dataclass(frozen=True)
class Weights:
    kernel: NDArray[np.int8]
    steps: NDArray[np.float32]
    """One for each output channel."""
    bias: NDArray[np.int32]


Scales = dict[str, Scale]


def choose_scales(graph: Graph, statistics: Statistics) -> Scales:
    """Each tensor's range over the calibration photos. Operators that only move values cannot rescale them."""
    sharing = DisjointSet(graph.nodes)
    for node in graph.nodes.values():
        if node.op in ("concat", "max_pool", "pad"):
            for name in node.inputs:
                sharing.merge(node.name, name)
    scales: Scales = {}
    for names in sharing.subsets():
        ranges = np.array([_range(graph, graph[name], statistics) for name in names])
        scales |= dict.fromkeys(names, Scale.spanning(ranges[:, 0].min(), ranges[:, 1].max()))
    return scales


def round_weights(graph: Graph, scales: Scales, statistics: Statistics | None) -> dict[str, Weights]:
    """With `statistics`, each bias takes back the shift that rounding its kernel gives the mean output."""
    rounded = {}
    for node in graph.weighted:
        input_step = scales[node.inputs[0]].step
        floor = np.maximum(np.abs(node.bias) / _LARGEST_BIAS, scales[node.name].step * 2**-24) / input_step
        ceiling = scales[node.name].step * _STEEPEST / input_step
        steps = np.clip(np.abs(node.kernel).max(axis=(0, 1, 2)) / 127, floor, ceiling).astype(np.float32)
        kernel = np.round(node.kernel / steps).clip(-127, 127)
        bias: Floats = node.bias
        if statistics:
            bias = bias + node.response(node.kernel - kernel * steps, statistics[node.inputs[0]].mean)
        bias = np.round(bias / (steps.astype(np.float64) * input_step)).clip(-_LARGEST_BIAS, _LARGEST_BIAS)
        rounded[node.name] = Weights(kernel.astype(np.int8), steps, bias.astype(np.int32))
    return rounded


def _range(graph: Graph, node: Node, statistics: Statistics) -> tuple[float, float]:
    if node.op in _FIXED_RANGES:
        return _FIXED_RANGES[node.op]
    if node.clip == GATE:  # TFLite has no such activation: the range itself does the clipping.
        return GATE
    channels = statistics[node.name]
    lows, highs = channels.lows.min(axis=1), channels.highs.max(axis=1)
    if node.name in graph.outputs or node.cells == 1:  # A clipped heat map would have a flat top, and no peak.
        return float(lows.min()) * _HEADROOM, float(highs.max()) * _HEADROOM
    return float(np.quantile(lows, _CLIPPED_PHOTOS)), float(np.quantile(highs, 1 - _CLIPPED_PHOTOS))
