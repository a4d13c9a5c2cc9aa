"""Running an int8 network with LiteRT."""

import warnings
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.errors import ModelError
from edge.system.stderr import mute_stderr
from edge.vision.photo import Pixels

# LiteRT warns about Python 3.10. JetPack 6 has no later one, so its owner can do nothing about that.
warnings.filterwarnings("ignore", "ai-edge-litert support for Python", FutureWarning)
try:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType
except ImportError:  # 32-bit systems and the known Coral pairing have only its older name.
    from tflite_runtime.interpreter import Interpreter, OpResolverType

INPUT = "image"
LOGITS = "logits"
HEATMAPS = "heatmaps"
LESIONS = "lesions"
POOLED = "pooled"
OUTPUTS = (LOGITS, HEATMAPS, LESIONS, POOLED)

Outputs = dict[str, NDArray[np.float32]]


@dataclass(frozen=True)
class Coverage:
    """How much of a network XNNPACK runs."""

    partitions: int
    operators: int
    left_out: tuple[str, ...]
    """The operators that run on LiteRT's slower built-in kernels."""


class Runtime:
    """One loaded network. Not for use from two threads at once."""

    _banner_printed = False  # LiteRT prints a banner the first time that XNNPACK starts.

    def __init__(self, network: bytes, *, threads: int = 1, xnnpack: bool = True) -> None:
        if threads < 1:
            raise ModelError(f"threads must be 1 or more, not {threads}")
        kernels = OpResolverType.AUTO if xnnpack else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        try:
            with nullcontext() if Runtime._banner_printed else mute_stderr():
                self._interpreter = Interpreter(
                    model_content=network, num_threads=threads, experimental_op_resolver_type=kernels
                )
                self._interpreter.allocate_tensors()
            Runtime._banner_printed = True
            # A live signature runner would block invoke(), so only its details are kept.
            runner = self._interpreter.get_signature_runner()
            image = runner.get_input_details()[INPUT]
            outputs = runner.get_output_details()
            del runner
        except (ValueError, RuntimeError, KeyError) as error:
            raise ModelError(f"LiteRT cannot load the network: {error}") from None
        self.input_size = (int(image["shape"][2]), int(image["shape"][1]))
        self.shapes = {name: tuple(int(n) for n in detail["shape"][1:]) for name, detail in outputs.items()}
        self.output_details: dict[str, dict[str, Any]] = outputs
        self._input = self._interpreter.tensor(image["index"])
        self._outputs = {
            name: (self._interpreter.tensor(detail["index"]), _build_dequantization_table(detail))
            for name, detail in outputs.items()
        }

    def input(self) -> Pixels:
        """Return the network's own input buffer. Fill it in place, and drop every reference to it before `run`."""
        pixels: Pixels = self._input()[0]
        return pixels

    def run(self) -> Outputs:
        """Run the network, and return each output by its name, dequantized and without the batch axis."""
        self._interpreter.invoke()
        return {name: table.take(view()[0]) for name, (view, table) in self._outputs.items()}

    def coverage(self) -> Coverage:
        return measure_coverage(self._interpreter)


def measure_coverage(interpreter: Any) -> Coverage:
    """Find what a loaded interpreter really runs, by walking back from its outputs through any delegate nodes."""
    operators = interpreter._get_ops_details()  # Delegate nodes come last, so they win in `producers`.
    producers = {int(tensor): operator for operator in operators for tensor in operator["outputs"]}
    pending = [detail["index"] for detail in interpreter.get_output_details()]
    reached = {}
    while pending:
        operator = producers.pop(int(pending.pop()), None)
        if operator is not None:
            reached[operator["index"]] = operator["op_name"]
            pending.extend(operator["inputs"])
    names = [reached[index] for index in sorted(reached)]
    partitions = names.count("DELEGATE")
    left_out = tuple(name for name in names if name != "DELEGATE")
    return Coverage(partitions, sum(operator["op_name"] != "DELEGATE" for operator in operators), left_out)


def _build_dequantization_table(detail: dict[str, Any]) -> NDArray[np.float32]:
    """Return the real value of each of a quantized output's 256 integers. A negative one indexes from the end."""
    scale, zero_point = detail["quantization"]
    integers = np.arange(256, dtype=np.uint8).view(detail["dtype"]).astype(np.float32)
    return np.asarray((integers - zero_point) * scale, np.float32)
