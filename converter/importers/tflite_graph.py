"""Turning the operators of a TFLite file into a float Graph that computes the same.

Quantized weights are read back to float. The operators are taken in blocks, between the points where a single feature
map or vector carries all that has been computed. A block with an operator that has no int8 form is kept as it is.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from converter.graph.builder import GraphBuilder, UnsupportedNetworkError
from converter.graph.flatbuffer import Operator, Tensor
from converter.graph.fragment import Fragment
from converter.graph.ir import NO_CLIP, RELU, RELU6, UNIT_CLIP, Clip, Floats, Graph, Node

_ACTIVATIONS = schema.ActivationFunctionType
_FUSED_CLIPS = {_ACTIVATIONS.NONE: NO_CLIP, _ACTIVATIONS.RELU: RELU, _ACTIVATIONS.RELU6: RELU6}
_CLIPS = {"RELU": RELU, "RELU6": RELU6, "RELU_0_TO_1": UNIT_CLIP}
_IDENTITY_CODES = ("RESHAPE", "SQUEEZE", "EXPAND_DIMS", "QUANTIZE", "DEQUANTIZE")
_SLICE_MASKS = ("ellipsisMask", "newAxisMask", "shrinkAxisMask")
_RELU6_TOLERANCE = 0.03
_COLOUR_PROBE_SIZES = (1.0, 1000.0)
"""The sizes of the random values on which a block must be linear: a clip or a curve shows at one of them."""


def from_tflite(network: Fragment) -> Graph:
    """Import a whole classifier. The graph's input takes the real values that the file's input stands for."""
    _, height, width, channels = network.input.shape
    reader = _TfliteReader((height, width, channels))
    x = reader.image
    unread: list[Fragment] = []
    for block in _split_into_blocks(network):
        if not reader.can_read(block):
            unread.append(block)
            continue
        x = reader.read_block(block, reader.keep(unread, x), logits=network.output)
        unread = []
    return reader.finish(reader.keep(unread, x))


def _dequantize(tensor: Tensor, integers: NDArray) -> Floats:
    """Return the real values that a tensor's stored values stand for."""
    values = integers.astype(np.float64)
    if tensor.quantization is None:
        return values
    shape = [1] * values.ndim
    if len(tensor.quantization.scale) > 1:
        shape[tensor.quantization.quantizedDimension if values.ndim > 1 else 0] = -1
    return (values - tensor.quantization.zeroPoint.reshape(shape)) * tensor.quantization.scale.reshape(shape)


def find_limits(tensor: Tensor) -> Clip:
    """Return the least and the greatest real value that a tensor can hold."""
    if tensor.quantization is None:
        return NO_CLIP
    integers: np.iinfo = np.iinfo(tensor.dtype)
    low, high = _dequantize(tensor, np.array([integers.min, integers.max]))
    return float(low), float(high)


def _split_into_blocks(network: Fragment) -> Iterator[Fragment]:
    """Cut the network wherever only one tensor is still to be read, and a node could stand for that tensor."""
    operators = network.operators
    last_reads = {tensor: index for index, operator in enumerate(operators) for tensor in operator.variable_inputs}
    last_reads[network.output] = len(operators)
    source, start = network.input, 0
    live = {source}
    for index, operator in enumerate(operators):
        live = {tensor for tensor in (*live, *operator.outputs) if last_reads.get(tensor, -1) > index}
        result = next(iter(live))
        holds_reals = result.quantization is not None or np.issubdtype(result.dtype, np.floating)
        fits_node = holds_reals and result.shape[:1] == source.shape[:1] and _to_node_shape(result)
        if (len(live) == 1 and fits_node) or index == len(operators) - 1:
            yield Fragment(operators[start : index + 1], source, result)
            source, start = result, index + 1


def _to_node_shape(tensor: Tensor) -> tuple[int, int, int] | None:
    """Return the height, width and channels of a feature map or a vector, and None for any other tensor."""
    shape = tensor.shape[1:]
    if len(shape) == 3:
        return shape
    return (1, 1, shape[-1]) if shape and math.prod(shape) == shape[-1] else None


def _name_after(tensor: Tensor) -> str:
    """Return the layer's name from a tensor's, such as `conv` from `model/conv/Relu;model/conv/BiasAdd`."""
    return tensor.name.split(";")[0].split("/")[-2:][0] or "layer"


def _read_constant(tensor: Tensor | None) -> Floats:
    """Return a constant's real values. An optional input that is left out, such as a bias, is zero."""
    if tensor is None:
        return np.zeros(1)
    if tensor.value is None:
        raise UnsupportedNetworkError(f"{tensor.name} depends on the picture")
    return _dequantize(tensor, tensor.value)


class _TfliteReader(GraphBuilder):
    """Adds a node or a few for each operator of a block, or one `kept` node for blocks that have no int8 form."""

    def can_read(self, block: Fragment) -> bool:
        """Try the block on a reader of its own, so that a failure halfway leaves no nodes behind here."""
        trial = _TfliteReader(_to_node_shape(block.input) or (0, 0, 0))
        try:
            trial.read_block(block, trial.image)
        except UnsupportedNetworkError:
            return False
        return True

    def read_block(self, block: Fragment, x: Node, logits: Tensor | None = None) -> Node:
        """Add the nodes of a block that reads `x`. Raises `UnsupportedNetworkError` if an operator has none."""
        made = {block.input: x}
        for operator in block.operators:
            output = operator.outputs[0]
            name = _name_after(output)
            node = self._read_operator(name, operator, [made[tensor] for tensor in operator.variable_inputs])
            clip = _FUSED_CLIPS.get(getattr(operator.options, "fusedActivationFunction", _ACTIVATIONS.NONE))
            if node is None or clip is None or node.shape != _to_node_shape(output):
                raise UnsupportedNetworkError(f"{name} ({operator.code}) has no int8 form that XNNPACK runs")
            # A quantized file may leave a ReLU or a ReLU6 out, since the tensor's range does the clipping.
            low, high = find_limits(output)
            if low == 0 and (node.weighted or node.op == "add") and clip != RELU6 and output is not logits:
                clip = RELU6 if abs(high - RELU6[1]) < _RELU6_TOLERANCE else RELU
            made[output] = node if clip == NO_CLIP else self.add_affine(f"{name}_clip", node, clip=clip)
        return made[block.output]

    def keep(self, blocks: Sequence[Fragment], x: Node) -> Node:
        """Add one node for consecutive blocks that could not be read, if there are any."""
        if not blocks:
            return x
        operators = tuple(operator for block in blocks for operator in block.operators)
        fragment = Fragment(operators, blocks[0].input, blocks[-1].output)
        name, shape = _name_after(fragment.output), _to_node_shape(fragment.output)
        assert shape is not None
        if x.channels == 3 and shape[:2] == x.shape[:2] and (mixing := _fit_colour_mixing(fragment)) is not None:
            return self.add_weighted(name, "conv", x, mixing[None, None, :-1], mixing[-1])
        if fragment.input.shape[0] != 1:
            raise UnsupportedNetworkError(f"it has a fixed batch of {fragment.input.shape[0]}; export it with one of 1")
        return self.add(Node(name, "kept", (x.name,), shape, fragment=fragment))

    def _read_operator(self, name: str, operator: Operator, operands: list[Node]) -> Node | None:
        """Add the operator without its fused activation, or return None if it is not supported."""
        x, code, options = operands[0], operator.code, operator.options
        if code in _IDENTITY_CODES or (code == "CAST" and np.issubdtype(operator.outputs[0].dtype, np.floating)):
            return x  # The caller checks that the shape is unchanged.
        if code in _CLIPS:
            return self.add_affine(name, x, clip=_CLIPS[code])
        match code:
            case "CONV_2D" | "DEPTHWISE_CONV_2D" | "FULLY_CONNECTED":
                return self._read_weighted(name, operator, x)
            case "ADD" | "SUB" | "MUL" | "DIV":
                return self._read_arithmetic(name, operator, operands)
            case "MAX_POOL_2D" | "AVERAGE_POOL_2D":
                add_pool = self.add_max_pool if code == "MAX_POOL_2D" else self.add_average_pool
                return add_pool(name, x, (options.filterHeight, options.filterWidth), *_read_geometry(operator))
            case "MEAN" | "REDUCE_MAX" if set(_read_constant(operator.inputs[1]).ravel() % 4) == {1, 2}:
                return self.add_mean(name, x) if code == "MEAN" else self.add_max_pool(name, x, x.shape[:2])
            case "CONCATENATION" if len(operands) == len(operator.inputs):
                return self.add_concat(name, operands)  # Along any other axis, the shape comes out wrong.
            case "PAD" if len(operator.outputs[0].shape) == 4:
                _, rows, columns, _ = _read_constant(operator.inputs[1]).astype(int).tolist()
                return self.add_pad(name, x, tuple(rows), tuple(columns))
            case "SLICE" | "STRIDED_SLICE":
                return self._read_crop(name, operator, x)
            case "RESIZE_BILINEAR" | "RESIZE_NEAREST_NEIGHBOR":
                _, rows, columns, _ = operator.outputs[0].shape
                if (rows, columns) == x.shape[:2]:
                    return x
                if code == "RESIZE_BILINEAR" and options.halfPixelCenters:
                    return self.add(Node(name, "resize", (x.name,), (rows, columns, x.channels)))
            case "LOGISTIC" | "TANH":
                return self.add(Node(name, "tanh" if code == "TANH" else "sigmoid", (x.name,), x.shape))
            case "LEAKY_RELU" if 0 < options.alpha < 1:
                return self.add(Node(name, "leaky_relu", (x.name,), x.shape, slope=options.alpha))
            case "HARD_SWISH":
                return self.add_elementwise(name, "mul", x, self.add_hard_sigmoid(name, x))
        return None

    def _read_weighted(self, name: str, operator: Operator, x: Node) -> Node | None:
        _, weights, biases, *_ = (*operator.inputs, None)
        kernel, bias = _read_constant(weights), _read_constant(biases)
        if operator.code == "FULLY_CONNECTED":
            fits = kernel.shape[1] in (x.channels, x.channels * x.cells)
            return self.add_dense(name, x, kernel.T, bias) if fits else None
        kernel = kernel.transpose((1, 2, 3, 0) if operator.code == "CONV_2D" else (1, 2, 0, 3))
        dilation = (operator.options.dilationHFactor, operator.options.dilationWFactor)
        return self.add_convolution(name, x, kernel, bias, *_read_geometry(operator), dilation)

    def _read_arithmetic(self, name: str, operator: Operator, operands: list[Node]) -> Node | None:
        code, x = operator.code, operands[0]
        if len(operands) == 2:
            other = self.add_affine(f"{name}_minus", operands[1], -1.0) if code == "SUB" else operands[1]
            return None if code == "DIV" else self.add_elementwise(name, "mul" if code == "MUL" else "add", x, other)
        constant_is_first = operator.inputs[0] is not operator.variable_inputs[0]
        constant = np.atleast_1d(_read_constant(operator.inputs[0 if constant_is_first else 1]))
        if constant.size != constant.shape[-1] or constant.size not in (1, x.channels):
            return None
        match code:
            case "ADD":
                return self.add_affine(name, x, offset=constant)
            case "MUL":
                return self.add_affine(name, x, scale=constant)
            case "SUB" if constant_is_first:
                return self.add_affine(name, x, -1.0, constant)
            case "SUB":
                return self.add_affine(name, x, offset=-constant)
        return None if constant_is_first else self.add_affine(name, x, scale=1 / constant)

    def _read_crop(self, name: str, operator: Operator, x: Node) -> Node | None:
        starts = _read_constant(operator.inputs[1]).astype(int).tolist()
        if len(starts) != 4 or len(operator.outputs[0].shape) != 4:
            return None
        if operator.code == "STRIDED_SLICE":
            options = operator.options
            if any(getattr(options, mask) for mask in _SLICE_MASKS) or (_read_constant(operator.inputs[3]) != 1).any():
                return None
            starts = [0 if options.beginMask >> axis & 1 else start for axis, start in enumerate(starts)]
        top, left = (slice(starts[axis + 1], None).indices(x.shape[axis])[0] for axis in (0, 1))
        _, rows, columns, _ = operator.outputs[0].shape
        return self.add(Node(name, "crop", (x.name,), (rows, columns, x.channels), corner=(top, left)))


def _read_geometry(operator: Operator) -> tuple[tuple[int, int], str]:
    options = operator.options
    return (options.strideH, options.strideW), "same" if options.padding == schema.Padding.SAME else "valid"


def _fit_colour_mixing(fragment: Fragment) -> Floats | None:
    """Return the matrix, with a last row of offsets, if the fragment only mixes the three channels of each pixel.

    `preprocess_input` reverses the channels with slices, stacks or gathers, as each release of Keras likes. Running the
    fragment recognises them all.
    """
    rng = np.random.default_rng(0)
    probes = np.stack([rng.normal(0, size, fragment.input.shape[1:]) for size in _COLOUR_PROBE_SIZES])
    pixels = np.column_stack([probes.reshape(-1, 3), np.ones(probes.size // 3)])
    results = fragment.run(probes).reshape(len(pixels), -1)
    if not np.isfinite(results).all():
        return None
    mixing = np.linalg.lstsq(pixels, results, rcond=None)[0].round(6)
    return mixing if np.allclose(pixels @ mixing, results, rtol=1e-3, atol=1e-2) else None
