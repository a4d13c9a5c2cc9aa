"""A network as a flat list of a few operators, with its weights in numpy. Every stage makes a new one."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from edge.vision.photo import Size
from edge.vision.runtime import INPUT, OUTPUTS

Op = Literal[
    "input",
    "conv",
    "depthwise",
    "add",
    "mul",
    "mean",
    "max_pool",
    "concat",
    "pad",
    "sigmoid",
    "tanh",
    "leaky_relu",
]
Floats = NDArray[np.floating]
Pair = tuple[int, int]
Padding = tuple[Pair, Pair]
"""Above and below, then left and right."""

NO_PADDING: Padding = ((0, 0), (0, 0))
NO_CLIP, RELU, RELU6, GATE = (-math.inf, math.inf), (0.0, math.inf), (0.0, 6.0), (0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Node:
    """One operator, and the tensor that it makes."""

    name: str
    op: Op
    inputs: tuple[str, ...]
    shape: tuple[int, int, int]
    """Height, width, channels. A vector is 1 x 1."""
    kernel: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    """(height, width, inputs, outputs); a depthwise one has a single input for each output."""
    bias: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    window: Pair = (1, 1)
    stride: Pair = (1, 1)
    padding: Padding = NO_PADDING
    clip: tuple[float, float] = NO_CLIP
    """The activation: ReLU, ReLU6 and the hard sigmoid all end in a clip."""
    slope: float = 0.0
    """Of a leaky ReLU."""

    @property
    def weighted(self) -> bool:
        return self.op in ("conv", "depthwise")

    @property
    def pointwise(self) -> bool:
        """Whether it only scales and shifts each channel, as a batch norm does."""
        return self.op == "depthwise" and (self.window, self.stride, self.padding) == (
            (1, 1),
            (1, 1),
            NO_PADDING,
        )

    @property
    def channels(self) -> int:
        return self.shape[2]

    @property
    def cells(self) -> int:
        return self.shape[0] * self.shape[1]

    def per_input(self, values: Floats) -> Floats:
        """One value for each input channel, shaped to multiply the kernel."""
        return values if self.op == "depthwise" else values[:, None]

    def response(self, kernel: Floats, values: Floats) -> Floats:
        """What `kernel`, in place of this node's, gives for a picture that holds `values` everywhere."""
        return np.asarray((kernel * self.per_input(values)).sum(axis=(0, 1, 2)))


class Graph:
    """Nodes in running order, from the one named `image` to `logits` and any other outputs."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes = {node.name: node for node in nodes}

    def __getitem__(self, name: str) -> Node:
        return self.nodes[name]

    @cached_property
    def readers(self) -> dict[str, list[Node]]:
        found = defaultdict(list)
        for node in self.nodes.values():
            for name in node.inputs:
                found[name].append(node)
        return found

    @property
    def outputs(self) -> list[str]:
        return [name for name in OUTPUTS if name in self.nodes]

    @property
    def weighted(self) -> list[Node]:
        return [node for node in self.nodes.values() if node.weighted]

    @property
    def input_size(self) -> Size:
        return self[INPUT].shape[1], self[INPUT].shape[0]

    @property
    def multiply_adds(self) -> int:
        return sum(node.kernel.size * node.cells for node in self.weighted)

    def stride(self, name: str) -> Pair:
        """How many pixels apart a tensor's cells are, down and across."""
        node, down, across = self[name], 1, 1
        while node.inputs:
            node, down, across = self[node.inputs[0]], down * node.stride[0], across * node.stride[1]
        return down, across

    def updated(self, nodes: Iterable[Node]) -> "Graph":
        """The graph with these in place of the nodes of the same names; new ones go last."""
        return Graph([*self.nodes.values(), *nodes])

    def bypassed(self, name: str) -> "Graph":
        """The graph without this node; its readers read its input."""
        source = self[name].inputs[0]
        rewired = self.updated(_reading(reader, name, source) for reader in self.readers[name])
        del rewired.nodes[name]
        return rewired

    def renamed(self, old: str, new: str) -> "Graph":
        nodes = (_reading(node, old, new) for node in self.nodes.values())
        return Graph(replace(node, name=new) if node.name == old else node for node in nodes)


def concatenated(name: str, parts: Sequence[Node]) -> list[Node]:
    """The nodes that join `parts`, ending in the one called `name`. XNNPACK joins at most four at once."""
    earlier = concatenated(f"{name}/start", parts[:-3]) if len(parts) > 4 else []
    parts = [earlier[-1], *parts[-3:]] if earlier else parts
    shape = (*parts[0].shape[:2], sum(part.channels for part in parts))
    return [*earlier, Node(name, "concat", tuple(part.name for part in parts), shape)]


def same_padding(shape: tuple[int, ...], window: Pair, stride: Pair) -> Padding:
    """What TensorFlow and TFLite mean by `same`."""
    rows, columns = (
        max((-(-side // step) - 1) * step + span - side, 0)
        for side, span, step in zip(shape, window, stride, strict=False)
    )
    return (rows // 2, rows - rows // 2), (columns // 2, columns - columns // 2)


def _reading(node: Node, old: str, new: str) -> Node:
    return replace(node, inputs=tuple(new if name == old else name for name in node.inputs))
