"""Reading the Keras model of a training run straight into a Graph, which saves the seconds of TensorFlow's converter.

Only the layers that leafedge's own networks are made of need a place here. Other models are read as TFLite files.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from converter.graph.builder import GraphBuilder, UnsupportedNetworkError
from converter.graph.ir import RELU, RELU6, Graph, Node
from trainer.backend import keras
from trainer.networks.keras_file import get_input_size

_CLIPS = {"relu": RELU, "relu6": RELU6}
_IDENTITY_LAYERS = ("Identity", "InputLayer", "Flatten", "Reshape")


def from_keras(model: keras.Model) -> Graph:
    """Import a model that takes pixels from 0 to 255. A last softmax or sigmoid is dropped, to leave logits."""
    width, height = get_input_size(model)
    reader = _KerasReader((height, width, 3))
    last = reader.read_model(model, reader.image)
    if last.op == "sigmoid":
        del reader.nodes[last.name]
        last = reader.nodes[last.inputs[0]]
    if reader.softmax_input not in (None, last):
        raise UnsupportedNetworkError("it has a softmax before its last layer")
    return reader.finish(last)


class _KerasReader(GraphBuilder):
    """Walks a Keras model, nested or flat, and adds a node or a few for each layer."""

    softmax_input: Node | None = None

    def read_model(self, model: keras.Model, x: Node) -> Node:
        if isinstance(model, keras.Sequential):
            for layer in model.layers:
                x = self._read_layer(layer, [x])
            return x
        if not isinstance(model, keras.Function) or len(model.inputs) != 1 or len(model.outputs) != 1:
            raise UnsupportedNetworkError(f"{model.name} is not a functional model with one input and one output")
        made: dict[str, Node] = {}

        def visit(layer: Any, *args: Any, **kwargs: Any) -> Any:
            # The only tensor that no layer has made is the model's input.
            operands = [
                made.get(operand.name, x) if isinstance(operand, keras.KerasTensor) else operand
                for operand in keras.tree.flatten(args)
            ]
            node = self._read_layer(layer, operands)
            result = layer(*args, **kwargs)
            made[keras.tree.flatten(result)[0].name] = node
            return result

        # Cloning is Keras' public way to visit each call of a layer, in order and with its arguments.
        clone = keras.models.clone_model(model, clone_function=lambda layer: layer, call_function=visit)
        return made[clone.outputs[0].name]

    def _read_layer(self, layer: Any, operands: list[Any]) -> Node:
        kind = type(layer).__name__
        x = operands[0]
        if isinstance(layer, keras.Model):
            return self.read_model(layer, x)
        if kind in _IDENTITY_LAYERS or "Dropout" in kind or kind.startswith("Random"):
            return x
        try:
            node = self._read_operator(kind, layer, x, operands)
        except ValueError:  # Weights that do not fit the tensor, as after a reshape that moves channels.
            node = None
        if node is None:
            raise UnsupportedNetworkError(f"layer {layer.name} ({kind}) has no int8 form that XNNPACK runs")
        activation = getattr(layer, "activation", None)
        return self._add_activation(layer.name, node, activation.__name__) if activation else node

    def _read_operator(self, kind: str, layer: Any, x: Node, operands: list[Any]) -> Node | None:
        """Add the layer without its activation, or return None if it is not supported."""
        name = layer.name
        match kind:
            case "Activation":
                return x
            case "Conv2D" | "DepthwiseConv2D" | "SeparableConv2D":
                return self._read_convolution(kind, layer, x)
            case "Dense":
                return self.add_dense(name, x, layer.kernel.numpy(), _read_bias(layer))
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
            case "ZeroPadding2D":
                return self.add_pad(name, x, *layer.padding)
            case "GlobalAveragePooling2D":
                return self.add_mean(name, x)
            case "GlobalMaxPooling2D":
                return self.add_max_pool(name, x, x.shape[:2])
            case "MaxPooling2D":
                return self.add_max_pool(name, x, layer.pool_size, layer.strides, layer.padding)
            case "AveragePooling2D":
                return self.add_average_pool(name, x, layer.pool_size, layer.strides, layer.padding)
            case "Concatenate" if layer.axis in (-1, 3):
                return self.add_concat(name, operands)
            case "Add" | "Multiply" | "Subtract" | "Divide" | "TrueDivide":
                return self._read_arithmetic(kind, name, operands)
        return None

    def _read_convolution(self, kind: str, layer: Any, x: Node) -> Node:
        name = layer.name
        geometry = (layer.strides, layer.padding, layer.dilation_rate)
        kernel = (layer.depthwise_kernel if kind == "SeparableConv2D" else layer.kernel).numpy()
        if kind != "Conv2D":
            kernel = kernel.reshape(*kernel.shape[:2], 1, -1)
        if kind != "SeparableConv2D":
            return self.add_convolution(name, x, kernel, _read_bias(layer), *geometry)
        x = self.add_convolution(f"{name}_dw", x, kernel, 0, *geometry)
        return self.add_weighted(name, "conv", x, layer.pointwise_kernel.numpy(), _read_bias(layer))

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
            x = self.add_elementwise(name, "add" if kind == "Add" else "mul", x, other)
        return x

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
                return self.add_hard_sigmoid(name, x)
            case "hard_silu" | "silu":
                gate = self._add_activation(name, x, "sigmoid" if function == "silu" else "hard_sigmoid")
                return self.add_elementwise(name, "mul", x, gate)
        raise UnsupportedNetworkError(f"layer {name} uses {function}, which has no int8 form that XNNPACK runs")


def _read_bias(layer: Any) -> ArrayLike:
    return layer.bias.numpy() if layer.use_bias else 0.0
