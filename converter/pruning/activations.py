"""Replacing each hard-swish by a ReLU, for a network that is about to be retrained anyway.

A hard-swish has no multiply-adds to speak of, yet its two passes over a map take a quarter of a pruned
MobileNetV3's time in int8. A ReLU costs nothing, since it fuses into its convolution.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from converter.graph.channel_groups import KeptChannels
from converter.graph.ir import RELU, UNIT_CLIP, Graph
from converter.quantization.calibrate import Statistics

_NORMAL_QUANTILES = ndtri((np.arange(41) + 0.5) / 41)
_TRIAL_CORNERS = np.linspace(-1, 1, 17)
"""The inputs at which the ReLU may bend."""


def replace_hard_swish(graph: Graph, statistics: Statistics, kept: KeptChannels) -> Graph:
    """Give each channel the ReLU that is closest to its hard-swish, over a normal distribution of its inputs.

    `kept` says which of the channels in `statistics` the graph still has. A constant offset between the two curves
    is left for the readers' biases to absorb.
    """
    nodes = dict(graph.nodes)
    for gate in graph.weighted_nodes:
        readers = graph.readers[gate.name]
        if not gate.is_hard_sigmoid or len(readers) != 1:
            continue
        product = readers[0]
        signal = gate.inputs[0]
        if product.op != "mul" or signal not in product.inputs:
            continue
        channels = kept[signal]
        x = statistics[signal].mean[channels] + statistics[signal].deviation[channels] * _NORMAL_QUANTILES[:, None]
        slope, corner = _fit_relu(x, x * np.clip(x * gate.kernel.ravel() + gate.bias, *UNIT_CLIP))
        del nodes[gate.name]
        nodes[product.name] = replace(
            gate, name=product.name, kernel=slope.reshape(gate.kernel.shape), bias=-slope * corner, clip=RELU
        )
    return Graph(nodes.values())


def _fit_relu(x: NDArray, y: NDArray) -> tuple[NDArray, NDArray]:
    """Fit each column's slope and corner by least squares. The slope is bounded, for a channel that is nearly dead."""
    # A corner far below a faint channel's values fits as well, but adds so large a constant to them that int8
    # can no longer resolve the signal.
    corners = np.maximum(_TRIAL_CORNERS[:, None], np.minimum(2 * x[0] - x.mean(axis=0), 0))
    ramps = np.maximum(x - corners[:, None], 0)
    ramps -= ramps.mean(axis=1, keepdims=True)
    slopes = ((ramps * y).sum(axis=1) / (np.square(ramps).sum(axis=1) + 1e-9)).clip(0.3, 1.3)
    best = (slopes[:, None] * ramps - y).var(axis=1).argmin(axis=0)
    columns = np.arange(len(best))
    return slopes[best, columns], corners[best, columns]
