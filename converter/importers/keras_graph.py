"""Reading a Keras model, nested or flat, into a Graph that computes the same.

Operators that int8 XNNPACK lacks are built from ones that it has. Batch norms, average pools and the gate
of a hard-swish all become depthwise convolutions; `rewrite` then folds away as many as it can.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from converter.graph.ir import (
    NO_CLIP,
    NO_PADDING,
    RELU,
    RELU6,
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
from trainer.backend import keras
from trainer.networks.keras_file import get_input_size

_CLIPS = {"relu": RELU, "relu6": RELU6}
_IDENTITY_LAYERS = ("Identity", "InputLayer", "Flatten", "Reshape", "ActivityRegularization", "GaussianNoise")


class UnsupportedNetworkError(ModelError):
    """The network holds something that a device cannot run in int8."""


def from_keras(model: keras.Model, *, scale: ArrayLike = 1.0, offset: ArrayLike = 0.0) -> Graph:
    """Import a model that takes `pixel * scale + offset`. A last softmax or sigmoid is dropped, to leave logits."""
    reader = _KerasReader()
    width, height = get_input_size(model)
    image = reader.add(Node(INPUT, "input", (), (height, width, 3)))
    last = reader.read_model(model, reader.add_affine("input_range", image, scale, offset))
    if last.op == "sigmoid":
        del reader.nodes[last.name]
        last = reader.nodes[last.inputs[0]]
    if reader.softmax_input not in (None, last):
        raise UnsupportedNetworkError("it has a softmax before its last layer")
    return Graph(reader.nodes.values()).with_name_changed(last.name, LOGITS)


class _KerasReader:
    """Walks a Keras model and collects its nodes. Each method returns the last node that it added."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.softmax_input: Node | None = None

    def add(self, node: Node) -> Node:
        while node.name in self.nodes or node.name in OUTPUTS:
            node = replace(node, name=f"{node.name}_")
        self.nodes[node.name] = node
        return node

    def read_model(self, model: keras.Model, x: Node) -> Node:
        if isinstance(model, keras.Sequential):
            for layer in model.layers:
                x = self._read_layer(layer, x)
            return x
        if not isinstance(model, keras.Function) or len(model.inputs) != 1 or len(model.outputs) != 1:
            raise UnsupportedNetworkError(f"{model.name} is not a functional model with one input and one output")
        (result,) = keras.tree.flatten(model._run_through_graph([x], call_fn=self._read_layer))
        return result

    def _read_layer(self, layer: Any, *args: Any, **_: Any) -> Node:
        kind = type(layer).__name__
        name = layer.name
        operands = keras.tree.flatten(args)
        x = operands[0]
        if isinstance(layer, keras.Model):
            return self.read_model(layer, x)
        if kind in _IDENTITY_LAYERS or "Dropout" in kind or kind.startswith(("Random", "RandAugment", "AugMix")):
            return x
        if getattr(layer, "data_format", "channels_last") != "channels_last":
            raise UnsupportedNetworkError(f"layer {name} has its channels first")
        try:
            node = self._read_operator(kind, layer, x, operands)
        except ValueError:  # Weights that do not fit the tensor, as after a reshape that moves channels.
            node = None
        if node is None:
            raise UnsupportedNetworkError(f"layer {name} ({kind}) has no int8 form that XNNPACK runs")
        activation = getattr(layer, "activation", None)
        return self._add_activation(name, node, activation.__name__) if activation else node

    def _read_operator(self, kind: str, layer: Any, x: Node, operands: list[Any]) -> Node | None:
        """Add the layer without its activation, or return None if it is not supported."""
        name = layer.name
        match kind:
            case "Activation":
                return x
            case "Conv2D" | "DepthwiseConv2D" | "SeparableConv2D":
                return self._read_convolution(kind, layer, x)
            case "Dense":
                kernel = layer.kernel.numpy()
                window = (1, 1) if len(kernel) == x.channels else x.shape[:2]
                return self._add_weighted(name, "conv", x, kernel.reshape(*window, x.channels, -1), _read_bias(layer))
            case "BatchNormalization" if layer.axis in (-1, layer.input_spec.ndim - 1):
                gamma = layer.gamma.numpy() if layer.scale else 1
                beta = layer.beta.numpy() if layer.center else 0
                scale = gamma / np.sqrt(layer.moving_variance.numpy().astype(np.float64) + layer.epsilon)
                return self.add_affine(name, x, scale, beta - layer.moving_mean.numpy() * scale)
            case "Rescaling":
                return self.add_affine(name, x, layer.scale, layer.offset)
            case "Normalization" if not layer.invert:
                deviation = np.maximum(np.sqrt(np.ravel(layer.variance)), keras.config.epsilon())
                return self.add_affine(name, x, 1 / deviation, -np.ravel(layer.mean) / deviation)
            case "ReLU" | "LeakyReLU" if layer.negative_slope and getattr(layer, "max_value", None) is None:
                return self.add(Node(name, "leaky_relu", (x.name,), x.shape, slope=float(layer.negative_slope)))
            case "ReLU" if not layer.threshold and not layer.negative_slope and layer.max_value in (None, 1, 6):
                return self.add_affine(name, x, clip=(0.0, float(layer.max_value or math.inf)))
            case "Softmax":
                return self._add_activation(name, x, "softmax")
            case "ZeroPadding2D":
                shape = (x.shape[0] + sum(layer.padding[0]), x.shape[1] + sum(layer.padding[1]), x.channels)
                return self.add(Node(name, "pad", (x.name,), shape, padding=layer.padding))
            case "GlobalAveragePooling2D":
                return self.add(Node(name, "mean", (x.name,), (1, 1, x.channels)))
            case "GlobalMaxPooling2D":
                return self._add_windowed(Node(name, "max_pool", (x.name,), x.shape, window=x.shape[:2]), "valid")
            case "MaxPooling2D":
                pool = Node(name, "max_pool", (x.name,), x.shape, window=layer.pool_size, stride=layer.strides)
                return self._add_windowed(pool, layer.padding)
            case "AveragePooling2D":
                kernel = np.full((*layer.pool_size, 1, x.channels), 1 / math.prod(layer.pool_size))
                node = self._add_weighted(name, "depthwise", x, kernel, 0, layer.strides, layer.padding)
                return node if node.padding == NO_PADDING else None  # Keras leaves padding out of the average.
            case "Concatenate" if layer.axis in (-1, 3):
                added = [self.add(node) for node in build_concat_nodes(name, operands)]
                return added[-1]
            case "Add" | "Multiply" | "Subtract" | "Divide" | "TrueDivide":
                return self._read_arithmetic(kind, name, operands)
        return None

    def _read_convolution(self, kind: str, layer: Any, x: Node) -> Node | None:
        if (
            layer.dilation_rate != (1, 1)
            or getattr(layer, "groups", 1) > 1
            or getattr(layer, "depth_multiplier", 1) > 1
        ):
            return None
        name = layer.name
        geometry = (layer.strides, layer.padding)
        if kind == "Conv2D":
            return self._add_weighted(name, "conv", x, layer.kernel.numpy(), _read_bias(layer), *geometry)
        if kind == "DepthwiseConv2D":
            return self._add_weighted(
                name, "depthwise", x, layer.kernel.numpy().swapaxes(2, 3), _read_bias(layer), *geometry
            )
        x = self._add_weighted(
            f"{name}_dw", "depthwise", x, layer.depthwise_kernel.numpy().swapaxes(2, 3), 0, *geometry
        )
        return self._add_weighted(name, "conv", x, layer.pointwise_kernel.numpy(), _read_bias(layer))

    def _read_arithmetic(self, kind: str, name: str, operands: list[Any]) -> Node | None:
        x, *others = sorted(operands, key=lambda operand: not isinstance(operand, Node))  # Tensors before constants.
        if not isinstance(others[0], Node):
            constant = np.ravel(others[0]).astype(np.float64)
            if kind == "Add":
                return self.add_affine(name, x, offset=constant)
            if kind == "Multiply":
                return self.add_affine(name, x, scale=constant)
            if x is not operands[0]:  # The tensor is subtracted from the constant, or divides it.
                return None
            if kind == "Subtract":
                return self.add_affine(name, x, offset=-constant)
            return self.add_affine(name, x, scale=1 / constant)
        if kind not in ("Add", "Multiply"):
            return None
        for other in others:
            x = self._add_elementwise(name, "add" if kind == "Add" else "mul", x, other)
        return x

    def _add_elementwise(self, name: str, op: Op, *pair: Node) -> Node:
        # The later stages take the first input for the signal, and the second for its gate.
        signal, gate = sorted(pair, key=lambda node: (-math.prod(node.shape), node.op == "sigmoid"))
        return self.add(Node(name, op, (signal.name, gate.name), signal.shape))

    def _add_activation(self, name: str, x: Node, function: str) -> Node:
        match function:
            case "linear":
                return x
            case "softmax":
                self.softmax_input = self.softmax_input or x
                return x
            case "relu" | "relu6":
                return self.add_affine(f"{name}_{function}", x, clip=_CLIPS[function])
            case "sigmoid" | "tanh":
                return self.add(Node(f"{name}_{function}", function, (x.name,), x.shape))
            case "hard_sigmoid":
                return self.add_affine(f"{name}_gate", x, 1 / 6, 0.5, UNIT_CLIP)
            case "hard_silu" | "silu":
                gate = self._add_activation(name, x, "sigmoid" if function == "silu" else "hard_sigmoid")
                return self._add_elementwise(name, "mul", x, gate)
        raise UnsupportedNetworkError(f"layer {name} uses {function}, which has no int8 form that XNNPACK runs")

    def add_affine(
        self,
        name: str,
        x: Node,
        scale: ArrayLike = 1.0,
        offset: ArrayLike = 0.0,
        clip: Clip = NO_CLIP,
    ) -> Node:
        kernel = np.broadcast_to(np.ravel(scale), (1, 1, 1, x.channels))
        return self._add_weighted(name, "depthwise", x, kernel, offset, clip=clip)

    def _add_weighted(
        self,
        name: str,
        op: Op,
        x: Node,
        kernel: Floats,
        bias: ArrayLike,
        stride: Pair = (1, 1),
        padding: str = "valid",
        clip: Clip = NO_CLIP,
    ) -> Node:
        rows, columns, _, outputs = kernel.shape
        bias = np.broadcast_to(np.ravel(bias), outputs).astype(np.float64)
        shape = (x.shape[0], x.shape[1], outputs)
        node = Node(name, op, (x.name,), shape, kernel.astype(np.float64), bias, (rows, columns), stride, clip=clip)
        return self._add_windowed(node, padding)

    def _add_windowed(self, node: Node, padding: str) -> Node:
        """Add a convolution or pooling node, whose `shape` is still its input's, with its real shape and padding."""
        sides = same_padding(node.shape, node.window, node.stride) if padding == "same" else NO_PADDING
        rows, columns = (
            (node.shape[axis] + sum(sides[axis]) - node.window[axis]) // node.stride[axis] + 1 for axis in (0, 1)
        )
        return self.add(replace(node, shape=(rows, columns, node.channels), padding=sides))


def _read_bias(layer: Any) -> ArrayLike:
    return layer.bias.numpy() if layer.use_bias else 0.0
