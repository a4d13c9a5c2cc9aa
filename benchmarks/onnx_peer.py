"""Runs a MobileNetV2 in ONNX Runtime.

It is quantized as ONNX Runtime's guide advises for x86-64: statically, per channel, with uint8 activations and int8
weights.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper, save
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from converter.graph.ir import NO_CLIP, Graph
from edge.vision.photo import Pixels
from edge.vision.runtime import INPUT, LOGITS

ONNX_OPERATORS = {"add": "Add", "mean": "GlobalAveragePool"}


def to_nchw(image: Pixels) -> np.ndarray:
    """Turn an image into a float batch of one, with its channels first."""
    return image.transpose(2, 0, 1)[None].astype(np.float32)


def write_float_model(graph: Graph, path: Path) -> None:
    """Write the graph as an ONNX file. Its normalisation is already folded into a convolution, so it takes no time."""
    operators = []
    constants = []

    def add_constant(values: object) -> str:
        constants.append(numpy_helper.from_array(np.asarray(values, np.float32), f"c{len(constants)}"))
        return constants[-1].name

    for node in list(graph.nodes.values())[1:]:
        output = node.name if node.clip == NO_CLIP else f"{node.name}/linear"
        if node.weighted:
            inputs = [*node.inputs, add_constant(node.kernel.transpose(3, 2, 0, 1)), add_constant(node.bias)]
            groups = node.channels if node.op == "depthwise" else 1
            pads = np.ravel(node.padding, "F").tolist()  # ONNX's order is top, left, bottom, right.
            operators.append(helper.make_node("Conv", inputs, [output], strides=node.stride, pads=pads, group=groups))
        else:
            operators.append(helper.make_node(ONNX_OPERATORS[node.op], node.inputs, [output]))
        if node.clip != NO_CLIP:
            operators.append(helper.make_node("Clip", [output, *map(add_constant, node.clip)], [node.name]))
    image = helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, [1, 3, *graph[INPUT].shape[:2]])
    logits = helper.make_tensor_value_info(LOGITS, TensorProto.FLOAT, [1, graph[LOGITS].channels, 1, 1])
    network = helper.make_graph(operators, "peer", [image], [logits], constants)
    save(helper.make_model(network, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path)


class _CalibrationImages(CalibrationDataReader):
    def __init__(self, images: Sequence[Pixels]) -> None:
        self._feeds: Iterator[dict[str, np.ndarray]] = ({INPUT: to_nchw(image)} for image in images)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def make_onnx_session(graph: Graph, images: Sequence[Pixels], folder: Path) -> onnxruntime.InferenceSession:
    """Quantize the graph, calibrating on `images`, and load it to run on one thread."""
    write_float_model(graph, folder / "float.onnx")
    types = {"activation_type": QuantType.QUInt8, "weight_type": QuantType.QInt8}
    quantize_static(folder / "float.onnx", folder / "int8.onnx", _CalibrationImages(images), per_channel=True, **types)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(folder / "int8.onnx", options)
