"""Reading a SavedModel as data, and handing it to TensorFlow's converter.

Loading a SavedModel runs parts of its graph, such as the one that restores its weights, and a graph can call Python
or touch files. So its operations are checked first.
"""

import re
import tempfile
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.python.framework import op_def_registry

from converter.importers.keras_config import LAMBDA_REFUSAL
from converter.importers.tensorflow_converter import convert_to_tflite
from edge.errors import ModelError
from trainer.backend import tf

GRAPH_FILE = "saved_model.pb"
_KERAS_METADATA_FILE = "keras_metadata.pb"
_LAMBDA_LAYER = b'"class_name": "Lambda"'
_SAVING_OPERATIONS = ("SaveV2", "MergeV2Checkpoints")
_HARMLESS_STATEFUL_OPERATIONS = re.compile(
    r"VarHandleOp|(Read|Assign|AssignAdd|AssignSub)VariableOp|VarIsInitializedOp|DisableCopyOnRead|VariableV2"
    r"|ResourceGather|RestoreV2|StatefulPartitionedCall|Assert|If|While|Random\w+|TruncatedNormal|Rng\w+"
    r"|StatefulUniform\w*|Stateless\w+"
)
_UNSAFE_STATELESS_OPERATIONS = re.compile(r".*PyFunc.*|ReadFile|MatchingFiles|ImmutableConst|Debug\w+|\w*Dataset\w*")


def saved_model_to_tflite(folder: Path) -> bytes:
    """Convert a SavedModel's signature to a float `.tflite`."""
    graph = (folder / GRAPH_FILE).read_bytes()
    metadata = folder / _KERAS_METADATA_FILE
    if _LAMBDA_LAYER in graph or (metadata.is_file() and _LAMBDA_LAYER in metadata.read_bytes()):
        raise ModelError(LAMBDA_REFUSAL)
    if not (folder / "variables").is_dir():
        raise ModelError(f"its variables folder is missing; copy all that was saved with {GRAPH_FILE}")
    try:
        model = SavedModel.FromString(graph)
    except DecodeError:
        raise ModelError(f"its {GRAPH_FILE} is damaged or cut short; copy it again") from None
    signatures = []
    for meta_graph in model.meta_graphs:
        signatures += [key for key in meta_graph.signature_def if not key.startswith("__")]
        functions = meta_graph.graph_def.library.function
        for node in [*meta_graph.graph_def.node, *(node for function in functions for node in function.node_def)]:
            _disarm(node)
    if not signatures:
        raise ModelError("it has no serving signature; export it with model.export()")
    signature = "serving_default" if "serving_default" in signatures else signatures[0]
    with tempfile.TemporaryDirectory() as name:
        copy = Path(name)
        (copy / GRAPH_FILE).write_bytes(model.SerializeToString())
        (copy / "variables").symlink_to((folder / "variables").resolve())
        return convert_to_tflite(lambda: tf.lite.TFLiteConverter.from_saved_model(name, signature_keys=[signature]))


def _disarm(node: Any) -> None:
    """Refuse an operation that can reach outside the graph. Those that save the weights are emptied instead."""
    if node.op in _SAVING_OPERATIONS:
        node.op = "NoOp"
        node.ClearField("input")
        node.ClearField("attr")
    definition = op_def_registry.get(node.op)
    has_effects = definition and definition.is_stateful and not _HARMLESS_STATEFUL_OPERATIONS.fullmatch(node.op)
    if has_effects or _UNSAFE_STATELESS_OPERATIONS.fullmatch(node.op):
        raise ModelError(f"it holds the operation {node.op}, which can run code or touch files, so it is not loaded")
