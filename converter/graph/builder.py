"""Building a Graph node by node, for the readers of Keras models and of TFLite files.

Operators that int8 XNNPACK lacks are built from ones that it has. Batch norms, average pools and the gate
of a hard-swish all become depthwise convolutions; `rewrite` then folds away as many as it can.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from converter.graph.ir import (
    NO_CLIP,
    NO_PADDING,
    UNIT_CLIP,
    Clip,
    Floats,
    Graph,
    Node,
    Op,
    Pair,
    build_concat_nodes,
    same_padding,
)
from edge.errors import ModelError
from edge.vision.runtime import INPUT, LOGITS, OUTPUTS


class UnsupportedNetworkError(ModelError):
    """The network holds something that a device cannot run."""


class GraphBuilder:
    """Collects a graph's nodes. Each method that adds some returns the last of them."""

    def __init__(self, input_shape: tuple[int, int, int]) -> None:
        self.nodes: dict[str, Node] = {}
        self.image = self.add(Node(INPUT, "input", (), input_shape))

    def finish(self, logits: Node) -> Graph:
        return Graph(self.nodes.values()).with_name_changed(logits.name, LOGITS)

    def add(self, node: Node) -> Node:
        node = replace(node, name=self._find_free_name(node.name))
        self.nodes[node.name] = node
        return node

    def add_affine(
        self, name: str, x: Node, scale: ArrayLike = 1.0, offset: ArrayLike = 0.0, clip: Clip = NO_CLIP
    ) -> Node:
        kernel = np.broadcast_to(np.ravel(scale), (1, 1, 1, x.channels))
        return self.add_weighted(name, "depthwise", x, kernel, offset, clip=clip)

    def add_weighted(
        self,
        name: str,
        op: Op,
        x: Node,
        kernel: Floats,
        bias: ArrayLike,
        stride: Pair = (1, 1),
        padding: str = "valid",
        *,
        dilation: Pair = (1, 1),
        clip: Clip = NO_CLIP,
    ) -> Node:
        rows, columns, _, outputs = kernel.shape
        bias = np.broadcast_to(np.ravel(bias), outputs).astype(np.float64)
        shape = (x.shape[0], x.shape[1], outputs)
        node = Node(name, op, (x.name,), shape, kernel.astype(np.float64), bias, (rows, columns), stride, clip=clip)
        return self._add_windowed(replace(node, dilation=dilation), padding)

    def add_convolution(
        self, name: str, x: Node, kernel: Floats, bias: ArrayLike, stride: Pair, padding: str, dilation: Pair
    ) -> Node:
        """Add a convolution of any number of groups. `kernel` is (height, width, inputs of a group, outputs)."""
        inputs, outputs = kernel.shape[2:]
        groups = x.channels // inputs
        reads = np.arange(x.channels)[:, None] // inputs == np.arange(outputs) // (outputs // groups)
        op: Op = "depthwise" if inputs == 1 and groups > 1 else "conv"
        if op == "conv":  # Groups become blocks on the diagonal of a full kernel.
            kernel = np.where(reads, np.tile(kernel, (1, 1, groups, 1)), 0.0)
        elif outputs > x.channels:  # A depth multiplier: each channel is first repeated.
            x = self.add_weighted(f"{name}_repeat", "conv", x, reads[None, None].astype(np.float64), 0)
        return self.add_weighted(name, op, x, kernel, bias, stride, padding, dilation=dilation)

    def add_dense(self, name: str, x: Node, kernel: Floats, bias: ArrayLike) -> Node:
        """Add a dense layer on each cell of `x`, or on all of `x` flattened if the kernel has that many rows."""
        window = (1, 1) if len(kernel) == x.channels else x.shape[:2]
        return self.add_weighted(name, "conv", x, kernel.reshape(*window, x.channels, -1), bias)

    def add_mean(self, name: str, x: Node) -> Node:
        return self.add(Node(name, "mean", (x.name,), (1, 1, x.channels)))

    def add_max_pool(self, name: str, x: Node, window: Pair, stride: Pair = (1, 1), padding: str = "valid") -> Node:
        return self._add_windowed(Node(name, "max_pool", (x.name,), x.shape, window=window, stride=stride), padding)

    def add_average_pool(self, name: str, x: Node, window: Pair, stride: Pair, padding: str) -> Node:
        """Add an average pool. Padding takes no part in an average, so the cells at the border are scaled up again."""
        if window == x.shape[:2] and padding == "valid":
            return self.add_mean(name, x)
        kernel = np.full((*window, 1, x.channels), 1 / math.prod(window))
        pool = self.add_weighted(name, "depthwise", x, kernel, 0, stride, padding)
        if pool.padding == NO_PADDING:
            return pool
        inside = np.pad(np.ones(x.shape[:2]), pool.padding)
        shares = np.lib.stride_tricks.sliding_window_view(inside, window)[:: stride[0], :: stride[1]].mean(axis=(2, 3))
        return self.add(Node(f"{name}_border", "cell_gain", (pool.name,), pool.shape, gains=1 / shares[..., None]))

    def add_pad(self, name: str, x: Node, rows: Pair, columns: Pair) -> Node:
        shape = (x.shape[0] + sum(rows), x.shape[1] + sum(columns), x.channels)
        return self.add(Node(name, "pad", (x.name,), shape, padding=(rows, columns)))

    def add_concat(self, name: str, parts: Sequence[Node]) -> Node:
        added = [self.add(node) for node in build_concat_nodes(self._find_free_name(name), parts)]
        return added[-1]

    def add_elementwise(self, name: str, op: Op, *pair: Node) -> Node:
        # The later stages take the first input for the signal, and the second for its gate.
        signal, gate = sorted(pair, key=lambda node: (-math.prod(node.shape), node.op == "sigmoid"))
        return self.add(Node(name, op, (signal.name, gate.name), signal.shape))

    def add_hard_sigmoid(self, name: str, x: Node) -> Node:
        return self.add_affine(f"{name}_gate", x, 1 / 6, 0.5, UNIT_CLIP)

    def _add_windowed(self, node: Node, padding: str) -> Node:
        """Add a convolution or pooling node, whose `shape` is still its input's, with its real shape and padding."""
        sides = same_padding(node.shape, node.span, node.stride) if padding == "same" else NO_PADDING
        rows, columns = (
            (node.shape[axis] + sum(sides[axis]) - node.span[axis]) // node.stride[axis] + 1 for axis in (0, 1)
        )
        return self.add(replace(node, shape=(rows, columns, node.channels), padding=sides))

    def _find_free_name(self, name: str) -> str:
        free, number = name, 1
        while free in self.nodes or free in OUTPUTS:
            number += 1
            free = f"{name}_{number}"
        return free
