"""Writing a quantized Graph as a standard TFLite flatbuffer.

TensorFlow's converter would choose the scales anew and fuse a hard-swish back into the operator that XNNPACK
lacks, so the file is written directly, through LiteRT's own schema classes.
"""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import ArrayLike, NDArray

from converter.graph.int8 import Int8Weights, Scale, Scales
from converter.graph.ir import NO_PADDING, RELU6, Graph, Node, Padding, same_padding
from edge.vision.runtime import INPUT, LOGITS, POOLED

_INT8_VERSIONS = {"CONV_2D": 3, "DEPTHWISE_CONV_2D": 3, "QUANTIZE": 1, "RESHAPE": 1}
"""The first version of each operator that takes int8. For every other operator it is 2."""
_ALIGNMENT_BYTES = 16


def to_flatbuffer(graph: Graph, scales: Scales, weights: dict[str, Int8Weights]) -> bytes:
    """Write a network that takes uint8 RGB and gives int8 outputs, which are found by name in its signature.

    Tensors keep their nodes' names.
    """
    writer = _SubgraphWriter(graph, scales, weights)
    image = writer.add_tensor(f"{INPUT}_uint8", graph[INPUT].shape, Scale(1.0, 0), np.uint8)
    for node in graph.nodes.values():
        writer.add_node(node, image)
    outputs = {}
    for name in graph.outputs:
        is_vector = name in (LOGITS, POOLED)
        outputs[name] = writer.add_flatten(graph[name]) if is_vector else writer.tensor_indices[name]
    signature = schema.SignatureDefT(
        signatureKey="serving_default",
        inputs=[schema.TensorMapT(name=INPUT, tensorIndex=image)],
        outputs=[schema.TensorMapT(name=name, tensorIndex=index) for name, index in outputs.items()],
    )
    subgraph = schema.SubGraphT(
        tensors=writer.tensors,
        inputs=[image],
        outputs=list(outputs.values()),
        operators=writer.operators,
        name="main",
    )
    model = schema.ModelT(
        version=3,
        description="leafedge",
        operatorCodes=[_operator_code(name) for name in writer.opcode_indices],
        subgraphs=[subgraph],
        buffers=writer.buffers,
        signatureDefs=[signature],
    )
    builder = _DeduplicatingBuilder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


class _DeduplicatingBuilder(flatbuffers.Builder):
    """Aligns arrays, and writes equal ones only once: the all-zero zero points alone are a sixth of a MobileNet."""

    def __init__(self) -> None:
        super().__init__(1 << 20)
        self._written: dict[tuple[str, bytes], int] = {}

    def CreateNumpyVector(self, array: NDArray) -> int:
        key = (array.dtype.str, array.tobytes())
        if key not in self._written:
            self.Prep(_ALIGNMENT_BYTES, array.nbytes)
            self._written[key] = super().CreateNumpyVector(array)
        return self._written[key]


class _SubgraphWriter:
    """Collects a subgraph's tensors, operators and buffers. The methods that add a tensor return its index."""

    def __init__(self, graph: Graph, scales: Scales, weights: dict[str, Int8Weights]) -> None:
        self._graph = graph
        self._scales = scales
        self._weights = weights
        self.tensors: list[Any] = []
        self.operators: list[Any] = []
        self.buffers = [schema.BufferT()]
        self.opcode_indices: dict[str, int] = {}
        self.tensor_indices: dict[str, int] = {}

    def add_node(self, node: Node, image: int) -> None:
        inputs = [self.tensor_indices[name] for name in node.inputs] or [image]
        output = self.add_tensor(node.name, node.shape, self._scales[node.name])
        self.tensor_indices[node.name] = output
        fused = {"fusedActivationFunction": _fused_activation(node)}
        strides = {"strideH": node.stride[0], "strideW": node.stride[1]}
        match node.op:
            case "input":
                self._add_operator("QUANTIZE", inputs, output)
            case "conv" | "depthwise":
                padding, inputs = self._pad_input(node, inputs)
                inputs += self._add_weights(node)
                if node.op == "conv":
                    self._add_operator("CONV_2D", inputs, output, "Conv2D", padding=padding, **strides, **fused)
                else:
                    options = {"padding": padding, "depthMultiplier": 1, **strides, **fused}
                    self._add_operator("DEPTHWISE_CONV_2D", inputs, output, "DepthwiseConv2D", **options)
            case "add" | "mul":
                self._add_operator(node.op.upper(), inputs, output, node.op.title(), **fused)
            case "mean":
                self._add_operator("MEAN", [*inputs, self._add_constant([1, 2])], output, "Reducer", keepDims=True)
            case "max_pool":
                padding = schema.Padding.VALID if node.padding == NO_PADDING else schema.Padding.SAME
                window = {"filterHeight": node.window[0], "filterWidth": node.window[1]}
                self._add_operator("MAX_POOL_2D", inputs, output, "Pool2D", padding=padding, **window, **strides)
            case "concat":
                self._add_operator("CONCATENATION", inputs, output, "Concatenation", axis=3)
            case "pad":
                self._add_pad(inputs, output, node.padding)
            case "sigmoid":
                self._add_operator("LOGISTIC", inputs, output)
            case "tanh":
                self._add_operator("TANH", inputs, output)
            case "leaky_relu":
                self._add_operator("LEAKY_RELU", inputs, output, "LeakyRelu", alpha=node.slope)

    def _pad_input(self, node: Node, inputs: list[int]) -> tuple[int, list[int]]:
        """Return a convolution's padding mode and inputs, after adding a PAD operator if neither mode fits.

        That costs nothing, since XNNPACK merges a PAD back into its reader.
        """
        source = self._graph[node.inputs[0]]
        if node.padding == same_padding(source.shape, node.window, node.stride):
            return schema.Padding.SAME, inputs
        if node.padding == NO_PADDING:
            return schema.Padding.VALID, inputs
        shape = (
            source.shape[0] + sum(node.padding[0]),
            source.shape[1] + sum(node.padding[1]),
            source.channels,
        )
        output = self.add_tensor(f"{node.name}/pad", shape, self._scales[source.name])
        self._add_pad(inputs, output, node.padding)
        return schema.Padding.VALID, [output]

    def _add_pad(self, inputs: list[int], output: int, padding: Padding) -> None:
        self._add_operator("PAD", [*inputs, self._add_constant([(0, 0), *padding, (0, 0)])], output, "Pad")

    def _add_weights(self, node: Node) -> list[int]:
        weights = self._weights[node.name]
        # TFLite puts a convolution's output channels first, and a depthwise one's last.
        order = (3, 0, 1, 2) if node.op == "conv" else (2, 0, 1, 3)
        channel_axis = order.index(3)
        bias_steps = weights.steps * np.float32(self._scales[node.inputs[0]].step)
        return [
            self._add_constant(
                weights.kernel.transpose(order), np.int8, _quantization_parameters(weights.steps, 0, channel_axis)
            ),
            self._add_constant(weights.bias, np.int32, _quantization_parameters(bias_steps, 0)),
        ]

    def add_flatten(self, node: Node) -> int:
        output = self.add_tensor(f"{node.name}/flat", (node.channels,), self._scales[node.name])
        self._add_operator("RESHAPE", [self.tensor_indices[node.name], self._add_constant([1, node.channels])], output)
        return output

    def add_tensor(self, name: str, shape: tuple[int, ...], scale: Scale, dtype: type = np.int8) -> int:
        quantization = _quantization_parameters([scale.step], scale.zero_point)
        self.tensors.append(
            schema.TensorT(shape=[1, *shape], type=_tensor_type(dtype), name=name, quantization=quantization)
        )
        return len(self.tensors) - 1

    def _add_constant(self, values: ArrayLike, dtype: type = np.int32, quantization: Any = None) -> int:
        array: NDArray = np.ascontiguousarray(values, dtype)
        self.tensors.append(
            schema.TensorT(
                shape=list(array.shape),
                type=_tensor_type(dtype),
                buffer=len(self.buffers),
                name=f"c{len(self.buffers)}",
                quantization=quantization,
            )
        )
        self.buffers.append(schema.BufferT(data=array.ravel().view(np.uint8)))
        return len(self.tensors) - 1

    def _add_operator(self, code: str, inputs: list[int], output: int, options: str = "", **settings: Any) -> None:
        index = self.opcode_indices.setdefault(code, len(self.opcode_indices))
        operator = schema.OperatorT(opcodeIndex=index, inputs=inputs, outputs=[output])
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            operator.builtinOptions = getattr(schema, f"{options}OptionsT")(**settings)
        self.operators.append(operator)


def _fused_activation(node: Node) -> int:
    functions = schema.ActivationFunctionType
    if node.clip == RELU6:
        return int(functions.RELU6)
    return int(functions.RELU if node.clip[0] == 0 else functions.NONE)


def _quantization_parameters(steps: ArrayLike, zero_point: int, axis: int = 0) -> Any:
    scale = np.asarray(steps, np.float32)
    zero_points = np.full(len(scale), zero_point, np.int64)
    return schema.QuantizationParametersT(scale=scale, zeroPoint=zero_points, quantizedDimension=axis)


def _tensor_type(dtype: type) -> int:
    return int(getattr(schema.TensorType, np.dtype(dtype).name.upper()))


def _operator_code(name: str) -> Any:
    code = getattr(schema.BuiltinOperator, name)
    return schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code, version=_INT8_VERSIONS.get(name, 2))
