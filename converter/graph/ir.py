"""The converter's intermediate representation: a flat list of a few operators, with their weights in numpy.

A graph is never changed. Every stage makes a new one.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from converter.graph.fragment import Fragment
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
    "crop",
    "resize",
    "cell_gain",
    "sigmoid",
    "tanh",
    "leaky_relu",
    "kept",
]
Floats = NDArray[np.floating]
Pair = tuple[int, int]
Padding = tuple[Pair, Pair]
"""Above and below, then left and right."""
Clip = tuple[float, float]

NO_PADDING: Padding = ((0, 0), (0, 0))
NO_CLIP: Clip = (-math.inf, math.inf)
RELU: Clip = (0.0, math.inf)
RELU6: Clip = (0.0, 6.0)
UNIT_CLIP: Clip = (0.0, 1.0)
"""The clip that ends a hard sigmoid."""

_MAX_CONCAT_INPUTS = 4
"""XNNPACK joins no more than this many tensors at once."""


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
    clip: Clip = NO_CLIP
    """The activation: ReLU, ReLU6 and the hard sigmoid all end in a clip."""
    slope: float = 0.0
    """The negative slope of a leaky ReLU."""
    dilation: Pair = (1, 1)
    corner: Pair = (0, 0)
    """The row and the column at which a crop starts."""
    gains: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    """(height, width, 1): the constant by which a `cell_gain` multiplies each cell."""
    fragment: Fragment | None = field(default=None, repr=False)
    """The operators of a `kept` node, which stay as their file had them. No gradient passes through them."""
    in_float: bool = False
    """Whether the file computes it in float32, because rounding it to int8 loses too much."""

    @property
    def span(self) -> Pair:
        """The rows and columns that the window covers once it is dilated."""
        return (self.window[0] - 1) * self.dilation[0] + 1, (self.window[1] - 1) * self.dilation[1] + 1

    @property
    def weighted(self) -> bool:
        return self.op in ("conv", "depthwise")

    @property
    def is_affine(self) -> bool:
        """Whether it only scales and shifts each channel, as a batch norm does."""
        return self.op == "depthwise" and self.window == self.stride == (1, 1) and self.padding == NO_PADDING

    @property
    def is_hard_sigmoid(self) -> bool:
        return self.is_affine and self.clip == UNIT_CLIP

    @property
    def channels(self) -> int:
        return self.shape[2]

    @property
    def cells(self) -> int:
        return self.shape[0] * self.shape[1]

    def per_input(self, values: Floats) -> Floats:
        """Shape one value for each input channel so that they multiply the kernel."""
        return values if self.op == "depthwise" else values[:, None]

    def constant_response(self, kernel: Floats, values: Floats) -> Floats:
        """Return what `kernel`, in place of this node's, gives for an input that holds `values` in every cell."""
        return np.asarray((kernel * self.per_input(values)).sum(axis=(0, 1, 2)))


class Graph:
    """Nodes in running order, from the one named `image` to `logits` and any other outputs."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes = {node.name: node for node in nodes}

    def __getitem__(self, name: str) -> Node:
        return self.nodes[name]

    @cached_property
    def readers(self) -> dict[str, list[Node]]:
        """For each tensor, the nodes that take it as an input, in running order."""
        readers = defaultdict(list)
        for node in self.nodes.values():
            for name in node.inputs:
                readers[name].append(node)
        return readers

    @property
    def outputs(self) -> list[str]:
        return [name for name in OUTPUTS if name in self.nodes]

    @property
    def weighted_nodes(self) -> list[Node]:
        return [node for node in self.nodes.values() if node.weighted]

    @property
    def fragments(self) -> list[Fragment]:
        """The parts that could not be rewritten. A graph that has any cannot be pruned or trained."""
        return [node.fragment for node in self.nodes.values() if node.fragment]

    @property
    def input_size(self) -> Size:
        return self[INPUT].shape[1], self[INPUT].shape[0]

    @property
    def multiply_adds(self) -> int:
        return sum(node.kernel.size * node.cells for node in self.weighted_nodes)

    def stride(self, name: str) -> tuple[float, float]:
        """Return how many input pixels apart a tensor's cells are, down and across."""
        node = self[name]
        down = across = 1.0
        while node.inputs:
            source = self[node.inputs[0]]
            rescales = node.op in ("resize", "kept")
            down *= source.shape[0] / node.shape[0] if rescales else node.stride[0]
            across *= source.shape[1] / node.shape[1] if rescales else node.stride[1]
            node = source
        return down, across

    def with_nodes(self, nodes: Iterable[Node]) -> "Graph":
        """Return the graph with these in place of the nodes of the same names. New nodes go last."""
        return Graph([*self.nodes.values(), *nodes])

    def without(self, name: str) -> "Graph":
        """Return the graph without this node. Its readers read its input instead."""
        source = self[name].inputs[0]
        rewired = self.with_nodes(_redirect_input(reader, name, source) for reader in self.readers[name])
        del rewired.nodes[name]
        return rewired

    def with_name_changed(self, old: str, new: str) -> "Graph":
        nodes = (_redirect_input(node, old, new) for node in self.nodes.values())
        return Graph(replace(node, name=new) if node.name == old else node for node in nodes)


def build_concat_nodes(name: str, parts: Sequence[Node]) -> list[Node]:
    """Build the chain of concatenations that joins `parts`. The last of them is called `name`."""
    earlier = []
    if len(parts) > _MAX_CONCAT_INPUTS:
        split = len(parts) - (_MAX_CONCAT_INPUTS - 1)
        earlier = build_concat_nodes(f"{name}/start", parts[:split])
        parts = [earlier[-1], *parts[split:]]
    shape = (*parts[0].shape[:2], sum(part.channels for part in parts))
    return [*earlier, Node(name, "concat", tuple(part.name for part in parts), shape)]


def same_padding(shape: tuple[int, ...], window: Pair, stride: Pair) -> Padding:
    """Return the padding that TensorFlow and TFLite call `same`."""
    rows, columns = (
        max((math.ceil(side / step) - 1) * step + span - side, 0)
        for side, span, step in zip(shape, window, stride, strict=False)
    )
    return (rows // 2, rows - rows // 2), (columns // 2, columns - columns // 2)


def _redirect_input(node: Node, old: str, new: str) -> Node:
    return replace(node, inputs=tuple(new if name == old else name for name in node.inputs))
