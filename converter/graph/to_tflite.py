"""Writing a quantized Graph as a standard TFLite flatbuffer.

TensorFlow's converter would choose the scales anew and fuse a hard-swish back into the operator that XNNPACK
lacks, so the file is written directly, through LiteRT's own schema classes.
"""

from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import ArrayLike

from converter.graph.flatbuffer import FlatbufferWriter
from converter.graph.fragment import Fragment
from converter.graph.int8 import Int8Weights, Scale, Scales
from converter.graph.ir import NO_PADDING, RELU6, Graph, Node, Padding, same_padding
from edge.vision.runtime import INPUT, LOGITS, POOLED

_INT8_VERSIONS = {"CONV_2D": 3, "DEPTHWISE_CONV_2D": 3, "QUANTIZE": 1, "RESHAPE": 1, "RESIZE_BILINEAR": 3}
"""The first version of each operator that takes int8. For every other operator it is 2."""


def to_flatbuffer(graph: Graph, scales: Scales, weights: dict[str, Int8Weights]) -> bytes:
    """Write a network that takes uint8 RGB and gives int8 outputs, which are found by name in its signature.

    Tensors keep their nodes' names. A tensor is converted wherever int8 nodes and float ones meet.
    """
    return _GraphWriter(graph, scales, weights).write()


class _GraphWriter:
    """Writes each node as one operator or a few. The methods that add a tensor return its index."""

    def __init__(self, graph: Graph, scales: Scales, weights: dict[str, Int8Weights]) -> None:
        self._graph = graph
        self._scales = scales
        self._weights = weights
        self._file = FlatbufferWriter()
        self._indices: dict[tuple[str, bool], int] = {}
        """Each node's tensor, by its name and whether that form of it is in float."""

    def write(self) -> bytes:
        graph = self._graph
        image = self._add_tensor(f"{INPUT}_uint8", graph[INPUT].shape, Scale(1.0, 0), np.uint8)
        for node in graph.nodes.values():
            self._add_node(node, image)
        outputs = {name: self._read(name) for name in graph.outputs}
        for name in outputs:
            if name in (LOGITS, POOLED):
                outputs[name] = self._add_reshape(graph[name], (graph[name].channels,))
        return self._file.to_bytes({INPUT: image}, outputs)

    def _add_node(self, node: Node, image: int) -> None:
        inputs = [self._read(name, in_float=node.in_float) for name in node.inputs] or [image]
        output = self._add_tensor(node.name, node.shape, None if node.in_float else self._scales[node.name])
        self._indices[node.name, node.in_float] = output
        constant = self._file.add_constant
        fused = {"fusedActivationFunction": _fused_activation(node)}
        strides = {"strideH": node.stride[0], "strideW": node.stride[1]}
        match node.op:
            case "input":
                self._add_operator("QUANTIZE", inputs, output)
            case "conv" | "depthwise":
                padding, inputs = self._pad_input(node, inputs)
                inputs += self._add_weights(node)
                dilation = {"dilationHFactor": node.dilation[0], "dilationWFactor": node.dilation[1]}
                options = {"padding": padding, **strides, **dilation, **fused}
                if node.op == "conv":
                    self._add_operator("CONV_2D", inputs, output, "Conv2D", **options)
                else:
                    options["depthMultiplier"] = 1
                    self._add_operator("DEPTHWISE_CONV_2D", inputs, output, "DepthwiseConv2D", **options)
            case "add" | "mul":
                self._add_operator(node.op.upper(), inputs, output, node.op.title(), **fused)
            case "cell_gain":
                self._add_operator("MUL", [*inputs, self._add_gains(node)], output, "Mul")
            case "mean":
                self._add_operator("MEAN", [*inputs, constant([1, 2])], output, "Reducer", keepDims=True)
            case "max_pool":
                padding = schema.Padding.VALID if node.padding == NO_PADDING else schema.Padding.SAME
                window = {"filterHeight": node.window[0], "filterWidth": node.window[1]}
                self._add_operator("MAX_POOL_2D", inputs, output, "Pool2D", padding=padding, **window, **strides)
            case "concat":
                if not node.in_float:
                    inputs = [self._requantize(name, self._scales[node.name]) for name in node.inputs]
                self._add_operator("CONCATENATION", inputs, output, "Concatenation", axis=3)
            case "pad":
                self._add_pad(inputs, output, node.padding)
            case "crop":
                inputs += [constant([0, *node.corner, 0]), constant([1, *node.shape])]
                self._add_operator("SLICE", inputs, output, "Slice")
            case "resize":
                inputs.append(constant(node.shape[:2]))
                self._add_operator("RESIZE_BILINEAR", inputs, output, "ResizeBilinear", halfPixelCenters=True)
            case "sigmoid":
                self._add_operator("LOGISTIC", inputs, output)
            case "tanh":
                self._add_operator("TANH", inputs, output)
            case "leaky_relu":
                self._add_operator("LEAKY_RELU", inputs, output, "LeakyRelu", alpha=node.slope)
            case "kept" if node.fragment:
                self._add_fragment(node, node.fragment, output)

    def _read(self, name: str, *, in_float: bool = False) -> int:
        """Return a node's tensor in int8 or in float, converting it if the node makes the other."""
        if (name, in_float) not in self._indices:
            scale = None if in_float else self._scales[name]
            output = self._add_tensor(f"{name}/converted", self._graph[name].shape, scale)
            self._add_operator("DEQUANTIZE" if in_float else "QUANTIZE", [self._indices[name, not in_float]], output)
            self._indices[name, in_float] = output
        return self._indices[name, in_float]

    def _pad_input(self, node: Node, inputs: list[int]) -> tuple[int, list[int]]:
        """Return a convolution's padding mode and inputs, after adding a PAD operator if neither mode fits.

        That costs nothing, since XNNPACK merges a PAD back into its reader.
        """
        source = self._graph[node.inputs[0]]
        if node.padding == same_padding(source.shape, node.span, node.stride):
            return schema.Padding.SAME, inputs
        if node.padding == NO_PADDING:
            return schema.Padding.VALID, inputs
        shape = (
            source.shape[0] + sum(node.padding[0]),
            source.shape[1] + sum(node.padding[1]),
            source.channels,
        )
        output = self._add_tensor(f"{node.name}/pad", shape, None if node.in_float else self._scales[source.name])
        self._add_pad(inputs, output, node.padding)
        return schema.Padding.VALID, [output]

    def _add_pad(self, inputs: list[int], output: int, padding: Padding) -> None:
        self._add_operator("PAD", [*inputs, self._file.add_constant([(0, 0), *padding, (0, 0)])], output, "Pad")

    def _add_weights(self, node: Node) -> list[int]:
        weights = self._weights[node.name]
        # TFLite puts a convolution's output channels first, and a depthwise one's last.
        order = (3, 0, 1, 2) if node.op == "conv" else (2, 0, 1, 3)
        if node.in_float:
            return [self._file.add_constant(values, np.float32) for values in (node.kernel.transpose(order), node.bias)]
        channel_axis = order.index(3)
        bias_steps = weights.steps * np.float32(self._scales[node.inputs[0]].step)
        return [
            self._file.add_constant(
                weights.kernel.transpose(order), np.int8, _quantization_parameters(weights.steps, 0, channel_axis)
            ),
            self._file.add_constant(weights.bias, np.int32, _quantization_parameters(bias_steps, 0)),
        ]

    def _add_gains(self, node: Node) -> int:
        steps_to_one = 255 // node.gains.max()  # Most cells have a gain of 1, which is then exact.
        gains = np.round(node.gains[None] * steps_to_one) - 128
        return self._file.add_constant(gains, np.int8, _quantization_parameters([1 / steps_to_one], -128))

    def _requantize(self, name: str, scale: Scale) -> int:
        """Return a node's tensor on `scale`, which takes an operator if the node has a fixed scale of its own."""
        if self._scales[name] == scale:
            return self._read(name)
        output = self._add_tensor(f"{name}/requantized", self._graph[name].shape, scale)
        self._add_operator("QUANTIZE", [self._read(name)], output)
        return output

    def _add_fragment(self, node: Node, fragment: Fragment, output: int) -> None:
        """Leave int8 for the fragment's operators, and come back to it after them."""
        real = self._file.add_tensor(f"{node.name}/input", fragment.input.shape, np.float32)
        self._add_operator(
            "DEQUANTIZE", [self._add_reshape(self._graph[node.inputs[0]], fragment.input.shape[1:])], real
        )
        result = fragment.write(self._file, real)
        if fragment.output.shape[1:] != node.shape:
            flat, result = result, self._file.add_tensor(f"{node.name}/output", (1, *node.shape), np.float32)
            self._add_operator("RESHAPE", [flat, self._file.add_constant([1, *node.shape])], result)
        self._add_operator("QUANTIZE", [result], output)

    def _add_reshape(self, node: Node, shape: tuple[int, ...]) -> int:
        if shape == node.shape:
            return self._read(node.name)
        output = self._add_tensor(f"{node.name}/flat", shape, self._scales[node.name])
        self._add_operator("RESHAPE", [self._read(node.name), self._file.add_constant([1, *shape])], output)
        return output

    def _add_tensor(self, name: str, shape: tuple[int, ...], scale: Scale | None, dtype: type = np.int8) -> int:
        """Add a quantized tensor, or a float one if it has no scale."""
        if scale is None:
            return self._file.add_tensor(name, (1, *shape), np.float32)
        return self._file.add_tensor(name, (1, *shape), dtype, _quantization_parameters([scale.step], scale.zero_point))

    def _add_operator(self, code: str, inputs: list[int], output: int, options: str = "", **settings: Any) -> None:
        self._file.add_operator(code, _INT8_VERSIONS.get(code, 2), inputs, output, options, **settings)


def _fused_activation(node: Node) -> int:
    functions = schema.ActivationFunctionType
    if node.clip == RELU6:
        return int(functions.RELU6)
    return int(functions.RELU if node.clip[0] == 0 else functions.NONE)


def _quantization_parameters(steps: ArrayLike, zero_point: int, axis: int = 0) -> Any:
    scale = np.asarray(steps, np.float32)
    zero_points = np.full(len(scale), zero_point, np.int64)
    return schema.QuantizationParametersT(scale=scale, zeroPoint=zero_points, quantizedDimension=axis)
