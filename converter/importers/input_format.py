"""The ways in which a model may want its pixels: their range, and the order of their channels."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from converter.graph.ir import Clip, Floats, Graph, Node
from edge.vision.runtime import INPUT
from trainer.networks.parts import IMAGENET_DEVIATION, IMAGENET_MEAN

INPUT_RANGES: dict[str, tuple[NDArray | float, NDArray | float]] = {
    "0,255": (1.0, 0.0),
    "0,1": (1 / 255, 0.0),
    "-1,1": (1 / 127.5, -1.0),
    "imagenet": (1 / IMAGENET_DEVIATION, -IMAGENET_MEAN / IMAGENET_DEVIATION),
    "caffe": (1.0, -IMAGENET_MEAN),
}
"""The scale and the offset that take a pixel into each range."""
CHANNEL_ORDERS = ("rgb", "bgr")
_GREY_WEIGHTS = np.array([[0.299], [0.587], [0.114]])


class InputFormat(NamedTuple):
    input_range: str = "0,255"
    channel_order: str = "rgb"

    def to_matrix(self, channels: int) -> tuple[Floats, Floats]:
        """Return the matrix and the offsets that turn an RGB pixel into this format, or into grey for one channel."""
        scale, offset = (np.broadcast_to(value, 3) for value in INPUT_RANGES[self.input_range])
        mixing = _GREY_WEIGHTS if channels == 1 else np.eye(3)[:, :: -1 if self.channel_order == "bgr" else 1]
        return scale[:, None] * mixing, offset @ mixing

    def prepend_to(self, graph: Graph) -> Graph:
        """Return a graph that takes RGB pixels from 0 to 255, given one that takes this format."""
        image = graph[INPUT]
        matrix, offsets = self.to_matrix(image.channels)
        node = Node("input/format", "conv", (INPUT,), image.shape, matrix[None, None], offsets)
        if image.channels == 3 and self.channel_order == "rgb":
            node = replace(node, op="depthwise", kernel=matrix.diagonal().reshape(1, 1, 1, 3))
        body = graph.with_name_changed(INPUT, node.name).with_nodes([node])
        return Graph([replace(image, shape=(*image.shape[:2], 3)), *body.nodes.values()])


def find_nearest_range(limits: Clip) -> str:
    """Return the input range that best fills a quantized input with these limits. A float input has none."""
    if not np.isfinite(limits).all():
        return InputFormat().input_range

    def measure_distance(name: str) -> float:
        scale, offset = INPUT_RANGES[name]
        return float(abs(np.min(offset) - limits[0]) + abs(np.max(255 * scale + offset) - limits[1]))

    return min(INPUT_RANGES, key=measure_distance)
