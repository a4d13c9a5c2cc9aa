"""A MobileNetV2 in ONNX Runtime, quantized as its guide advises for x86-64: static, per channel, uint8 by int8."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper, save
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from converter.graph.ir import NO_CLIP, Graph
from edge.vision.photo import Pixels
from edge.vision.runtime import INPUT, LOGITS


def planes(image: Pixels) -> np.ndarray:
    return image.transpose(2, 0, 1)[None].astype(np.float32)


def write_float(graph: Graph, path: Path) -> None:
    """The graph's normalisation is folded into its first convolution, so ONNX does not pay for it."""
    operators, constants = [], []

    def constant(values: object) -> str:
        constants.append(numpy_helper.from_array(np.asarray(values, np.float32), f"c{len(constants)}"))
        return constants[-1].name

    for node in list(graph.nodes.values())[1:]:
        made = node.name if node.clip == NO_CLIP else f"{node.name}/linear"
        if node.weighted:
            inputs = [*node.inputs, constant(node.kernel.transpose(3, 2, 0, 1)), constant(node.bias)]
            groups, pads = node.channels if node.op == "depthwise" else 1, np.ravel(node.padding, "F").tolist()
            operators.append(helper.make_node("Conv", inputs, [made], strides=node.stride, pads=pads, group=groups))
        else:
            operators.append(
                helper.make_node({"add": "Add", "mean": "GlobalAveragePool"}[node.op], node.inputs, [made])
            )
        if node.clip != NO_CLIP:
            operators.append(helper.make_node("Clip", [made, *map(constant, node.clip)], [node.name]))
    image = helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, [1, 3, *graph[INPUT].shape[:2]])
    logits = helper.make_tensor_value_info(LOGITS, TensorProto.FLOAT, [1, graph[LOGITS].channels, 1, 1])
    network = helper.make_graph(operators, "peer", [image], [logits], constants)
    save(helper.make_model(network, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path)


class _Photos(CalibrationDataReader):
    def __init__(self, images: Sequence[Pixels]) -> None:
        self._feeds: Iterator[dict[str, np.ndarray]] = ({INPUT: planes(image)} for image in images)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def onnx_session(graph: Graph, images: Sequence[Pixels], folder: Path) -> onnxruntime.InferenceSession:
    write_float(graph, folder / "float.onnx")
    types = {"activation_type": QuantType.QUInt8, "weight_type": QuantType.QInt8}
    quantize_static(folder / "float.onnx", folder / "int8.onnx", _Photos(images), per_channel=True, **types)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(folder / "int8.onnx", options)
