"""The process that owns a Coral. It is sent a compiled network, and then one picture after another."""

from contextlib import suppress
from typing import Any

import numpy as np

from edge.system.child import IpcChannel, join_parent

try:  # The opposite order to the CPU's: libedgetpu is only known to pair with tflite-runtime.
    from tflite_runtime import interpreter as litert
except ImportError:
    from ai_edge_litert import interpreter as litert

Detail = dict[str, Any]


class Unusable(Exception):
    """Its arguments are the cause and the fix."""


def find_output(wanted: Detail, outputs: list[Detail]) -> Detail:
    """The compiler may drop the signature, and rename or reorder the outputs, but keeps their shapes and scales."""
    found = [output for output in outputs if output["shape"].tolist() == wanted["shape"]]
    for key, value in (("name", wanted["tensor"]), ("quantization", tuple(wanted["quantization"]))):
        found = [output for output in found if output[key] == value] or found
    if len(found) != 1:
        raise Unusable(f"the compiled network has no output like {wanted['tensor']}", "convert it again with --edgetpu")
    return found[0]


def _load(network: bytes) -> Any:
    try:
        delegate = litert.load_delegate("libedgetpu.so.1")
    except OSError:
        raise Unusable("libedgetpu.so.1 is missing", "install libedgetpu1-std") from None
    except ValueError:
        raise Unusable(
            "no Coral can be opened",
            "plug it in, stop other programs that use it, and put this user in the plugdev (USB) or apex (PCIe) group",
        ) from None
    interpreter = litert.Interpreter(model_content=network, experimental_delegates=[delegate])
    interpreter.allocate_tensors()
    return interpreter


def _serve(link: IpcChannel) -> None:
    wanted, compiled = link.receive()
    interpreter = _load(bytes(compiled))
    compiled.close()
    (image,) = interpreter.get_input_details()
    outputs = [find_output(one, interpreter.get_output_details()) for one in wanted.values()]
    interpreter.invoke()  # The first run sends the weights, and is where mismatched libraries crash.
    link.send({})
    while picture := link.receive():
        interpreter.set_tensor(image["index"], np.frombuffer(picture.payload, np.uint8).reshape(image["shape"]))
        interpreter.invoke()
        real = []
        for output in outputs:
            scale, zero_point = output["quantization"]
            real.append((interpreter.get_tensor(output["index"]).ravel().astype(np.float32) - zero_point) * scale)
        link.send({}, np.concatenate(real, dtype=np.float32))


def main() -> None:
    link = join_parent()
    with suppress(EOFError):
        try:
            _serve(link)
        except Unusable as error:
            link.send({"cause": error.args[0], "fix": error.args[1]})
        except (RuntimeError, ValueError) as error:
            link.send({"cause": f"the Coral failed ({' '.join(str(error).split())[:200]})"})


if __name__ == "__main__":
    main()
