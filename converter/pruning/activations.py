"""Replacing each hard-swish by a ReLU, for a network that is about to be retrained anyway.

A hard-swish has no multiply-adds to speak of, yet its two passes over a map take a quarter of a pruned
MobileNetV3's time in int8. A ReLU costs nothing, since it fuses into its convolution.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from converter.graph.ir import GATE, RELU, Graph, Node
from converter.quantization.calibrate import Statistics

_QUANTILES = ndtri((np.arange(41) + 0.5) / 41)
_CORNERS = np.linspace(-1, 1, 17)
"""Where the ReLU may bend."""


def straighten(graph: Graph, statistics: Statistics, kept: dict[str, NDArray[np.intp]]) -> Graph:
    """`kept` says which of the channels in `statistics` the graph still has.

    Each ReLU is the one closest to its channel's curve, but for an offset that is left to its readers' biases.
    """
    nodes = dict(graph.nodes)
    for gate in graph.weighted:
        match graph.readers[gate.name]:
            case [Node(op="mul") as product] if (
                gate.pointwise and gate.clip == GATE and gate.inputs[0] in product.inputs
            ):
                seen, channels = statistics[gate.inputs[0]], kept[gate.inputs[0]]
                x = seen.mean[channels] + seen.deviation[channels] * _QUANTILES[:, None]
                slope, corner = _nearest_relu(x, x * np.clip(x * gate.kernel.ravel() + gate.bias, *GATE))
                del nodes[gate.name]
                nodes[product.name] = replace(
                    gate, name=product.name, kernel=slope.reshape(gate.kernel.shape), bias=-slope * corner, clip=RELU
                )
    return Graph(nodes.values())


def _nearest_relu(x: NDArray, y: NDArray) -> tuple[NDArray, NDArray]:
    """Each column's slope and corner, by least squares. The slope is bounded, for a channel that is nearly dead."""
    # A corner far under a faint channel fits as well, but leaves its signal on a pedestal that int8 cannot resolve.
    corners = np.maximum(_CORNERS[:, None], np.minimum(2 * x[0] - x.mean(axis=0), 0))
    ramps = np.maximum(x - corners[:, None], 0)
    ramps -= ramps.mean(axis=1, keepdims=True)
    slopes = ((ramps * y).sum(axis=1) / (np.square(ramps).sum(axis=1) + 1e-9)).clip(0.3, 1.3)
    best = (slopes[:, None] * ramps - y).var(axis=1).argmin(axis=0)
    return slopes[best, np.arange(len(best))], corners[best, np.arange(len(best))]
