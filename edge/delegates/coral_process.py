"""The process that owns a Coral. It is sent a compiled network, and then one picture after another."""

from contextlib import suppress
from typing import Any

import numpy as np

from edge.delegates.fixes import CONVERT_FIX, LIBRARY_FIX
from edge.system.child import IpcChannel, join_parent

try:  # The CPU prefers LiteRT, but libedgetpu is only known to pair with tflite-runtime.
    from tflite_runtime import interpreter as litert
except ImportError:
    from ai_edge_litert import interpreter as litert

TensorDetail = dict[str, Any]


class CoralError(Exception):
    """The Coral cannot be used, for a known cause with a known fix."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause}; {fix}")
        self.cause = cause
        self.fix = fix


def find_output(wanted: TensorDetail, outputs: list[TensorDetail]) -> TensorDetail:
    """Return the compiled network's output that matches `wanted`, which describes one of the uncompiled network's.

    The compiler may drop the signature, and rename or reorder the outputs, but it keeps their shapes and scales. So
    the shape must match, and the name and then the quantization break a tie.
    """
    found = [output for output in outputs if output["shape"].tolist() == wanted["shape"]]
    for key, value in (("name", wanted["tensor"]), ("quantization", tuple(wanted["quantization"]))):
        if matching := [output for output in found if output[key] == value]:
            found = matching
    if len(found) != 1:
        raise CoralError(f"the compiled network has no output like {wanted['tensor']}", CONVERT_FIX)
    return found[0]


def _load_interpreter(network: bytes) -> Any:
    try:
        delegate = litert.load_delegate("libedgetpu.so.1")
    except OSError:
        raise CoralError("libedgetpu.so.1 is missing", LIBRARY_FIX) from None
    except ValueError:
        raise CoralError(
            "no Coral can be opened",
            "plug it in, stop other programs that use it, and put this user in the plugdev (USB) or apex (PCIe) group",
        ) from None
    interpreter = litert.Interpreter(model_content=network, experimental_delegates=[delegate])
    interpreter.allocate_tensors()
    return interpreter


def _dequantize(interpreter: Any, output: TensorDetail) -> Any:
    """Return an output's real values as a flat array."""
    scale, zero_point = output["quantization"]
    return (interpreter.get_tensor(output["index"]).ravel().astype(np.float32) - zero_point) * scale


def _serve(channel: IpcChannel) -> None:
    output_specs, compiled_network = channel.receive()
    interpreter = _load_interpreter(bytes(compiled_network))
    compiled_network.close()
    (image,) = interpreter.get_input_details()
    outputs = [find_output(spec, interpreter.get_output_details()) for spec in output_specs.values()]
    interpreter.invoke()  # The first run sends the weights, and is where mismatched libraries crash.
    channel.send({})
    while picture := channel.receive():
        interpreter.set_tensor(image["index"], np.frombuffer(picture.payload, np.uint8).reshape(image["shape"]))
        interpreter.invoke()
        values = [_dequantize(interpreter, output) for output in outputs]
        channel.send({}, np.concatenate(values, dtype=np.float32))


def main() -> None:
    channel = join_parent()
    with suppress(EOFError):
        try:
            _serve(channel)
        except CoralError as error:
            channel.send({"cause": error.cause, "fix": error.fix})
        except (RuntimeError, ValueError) as error:
            channel.send({"cause": f"the Coral failed ({' '.join(str(error).split())[:200]})"})


if __name__ == "__main__":
    main()
