"""Writing a quantized Graph as a standard TFLite flatbuffer.

TensorFlow's converter would choose the scales anew and fuse a hard-swish back into the operator that XNNPACK
lacks, so the file is written directly, through LiteRT's own schema classes.
"""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import ArrayLike, NDArray

from converter.graph.ir import NO_PADDING, RELU6, Graph, Node, Padding, same_padding
from converter.quantization.quantize import Scale, Scales, Weights
from edge.vision.runtime import INPUT, LOGITS, POOLED

_INT8_VERSIONS = {"CONV_2D": 3, "DEPTHWISE_CONV_2D": 3, "QUANTIZE": 1, "RESHAPE": 1}
"""Every other operator took int8 in its second version."""
_ALIGNMENT = 16


def to_flatbuffer(graph: Graph, scales: Scales, weights: dict[str, Weights]) -> bytes:
    """uint8 RGB in; int8 outputs, found by their names in the signature. Tensors keep their nodes' names."""
    writer = _Writer(graph, scales, weights)
    image = writer.tensor(f"{INPUT}_uint8", graph[INPUT].shape, Scale(1.0, 0), np.uint8)
    for node in graph.nodes.values():
        writer.node(node, image)
    outputs = {
        name: writer.flattened(graph[name]) if name in (LOGITS, POOLED) else writer.made[name] for name in graph.outputs
    }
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
        operatorCodes=[_code(name) for name in writer.codes],
        subgraphs=[subgraph],
        buffers=writer.buffers,
        signatureDefs=[signature],
    )
    builder = _Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


class _Builder(flatbuffers.Builder):
    """Aligns arrays, and writes equal ones once: the all-zero zero points alone are a sixth of a MobileNet."""

    def __init__(self) -> None:
        super().__init__(1 << 20)
        self._written: dict[tuple[str, bytes], int] = {}

    def CreateNumpyVector(self, array: NDArray) -> int:
        key = (array.dtype.str, array.tobytes())
        if key not in self._written:
            self.Prep(_ALIGNMENT, array.nbytes)
            self._written[key] = super().CreateNumpyVector(array)
        return self._written[key]


class _Writer:
    def __init__(self, graph: Graph, scales: Scales, weights: dict[str, Weights]) -> None:
        self._graph, self._scales, self._weights = graph, scales, weights
        self.tensors: list[Any] = []
        self.operators: list[Any] = []
        self.buffers = [schema.BufferT()]
        self.codes: dict[str, int] = {}
        self.made: dict[str, int] = {}

    def node(self, node: Node, image: int) -> None:
        inputs = [self.made[name] for name in node.inputs] or [image]
        self.made[node.name] = output = self.tensor(node.name, node.shape, self._scales[node.name])
        fused = {"fusedActivationFunction": _activation(node)}
        strides = {"strideH": node.stride[0], "strideW": node.stride[1]}
        match node.op:
            case "input":
                self.operator("QUANTIZE", inputs, output)
            case "conv" | "depthwise":
                padding, inputs = self.padded(node, inputs)
                inputs += self.parameters(node)
                if node.op == "conv":
                    self.operator("CONV_2D", inputs, output, "Conv2D", padding=padding, **strides, **fused)
                else:
                    options = {"padding": padding, "depthMultiplier": 1, **strides, **fused}
                    self.operator("DEPTHWISE_CONV_2D", inputs, output, "DepthwiseConv2D", **options)
            case "add" | "mul":
                self.operator(node.op.upper(), inputs, output, node.op.title(), **fused)
            case "mean":
                self.operator("MEAN", [*inputs, self.constant([1, 2])], output, "Reducer", keepDims=True)
            case "max_pool":
                padding = schema.Padding.VALID if node.padding == NO_PADDING else schema.Padding.SAME
                window = {"filterHeight": node.window[0], "filterWidth": node.window[1]}
                self.operator("MAX_POOL_2D", inputs, output, "Pool2D", padding=padding, **window, **strides)
            case "concat":
                self.operator("CONCATENATION", inputs, output, "Concatenation", axis=3)
            case "pad":
                self.pad(inputs, output, node.padding)
            case "sigmoid":
                self.operator("LOGISTIC", inputs, output)
            case "tanh":
                self.operator("TANH", inputs, output)
            case "leaky_relu":
                self.operator("LEAKY_RELU", inputs, output, "LeakyRelu", alpha=node.slope)

    def padded(self, node: Node, inputs: list[int]) -> tuple[int, list[int]]:
        """A convolution's padding mode and input. XNNPACK merges a PAD operator back into its reader."""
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
        output = self.tensor(f"{node.name}/pad", shape, self._scales[source.name])
        self.pad(inputs, output, node.padding)
        return schema.Padding.VALID, [output]

    def pad(self, inputs: list[int], output: int, padding: Padding) -> None:
        self.operator("PAD", [*inputs, self.constant([(0, 0), *padding, (0, 0)])], output, "Pad")

    def parameters(self, node: Node) -> list[int]:
        weights = self._weights[node.name]
        order, axis = ((3, 0, 1, 2), 0) if node.op == "conv" else ((2, 0, 1, 3), 3)
        bias_steps = weights.steps * np.float32(self._scales[node.inputs[0]].step)
        return [
            self.constant(weights.kernel.transpose(order), np.int8, _quantization(weights.steps, 0, axis)),
            self.constant(weights.bias, np.int32, _quantization(bias_steps, 0)),
        ]

    def flattened(self, node: Node) -> int:
        output = self.tensor(f"{node.name}/flat", (node.channels,), self._scales[node.name])
        self.operator("RESHAPE", [self.made[node.name], self.constant([1, node.channels])], output)
        return output

    def tensor(self, name: str, shape: tuple[int, ...], scale: Scale, dtype: type = np.int8) -> int:
        quantization = _quantization([scale.step], scale.zero_point)
        self.tensors.append(schema.TensorT(shape=[1, *shape], type=_type(dtype), name=name, quantization=quantization))
        return len(self.tensors) - 1

    def constant(self, values: ArrayLike, dtype: type = np.int32, quantization: Any = None) -> int:
        array: NDArray = np.ascontiguousarray(values, dtype)
        self.tensors.append(
            schema.TensorT(
                shape=list(array.shape),
                type=_type(dtype),
                buffer=len(self.buffers),
                name=f"c{len(self.buffers)}",
                quantization=quantization,
            )
        )
        self.buffers.append(schema.BufferT(data=array.ravel().view(np.uint8)))
        return len(self.tensors) - 1

    def operator(self, code: str, inputs: list[int], output: int, options: str = "", **settings: Any) -> None:
        index = self.codes.setdefault(code, len(self.codes))
        operator = schema.OperatorT(opcodeIndex=index, inputs=inputs, outputs=[output])
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            operator.builtinOptions = getattr(schema, f"{options}OptionsT")(**settings)
        self.operators.append(operator)


def _activation(node: Node) -> int:
    functions = schema.ActivationFunctionType
    return int(functions.RELU6 if node.clip == RELU6 else functions.RELU if node.clip[0] == 0 else functions.NONE)


def _quantization(steps: ArrayLike, zero_point: int, axis: int = 0) -> Any:
    scale = np.asarray(steps, np.float32)
    zero_points = np.full(len(scale), zero_point, np.int64)
    return schema.QuantizationParametersT(scale=scale, zeroPoint=zero_points, quantizedDimension=axis)


def _type(dtype: type) -> int:
    return int(getattr(schema.TensorType, np.dtype(dtype).name.upper()))


def _code(name: str) -> Any:
    code = getattr(schema.BuiltinOperator, name)
    return schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code, version=_INT8_VERSIONS.get(name, 2))
