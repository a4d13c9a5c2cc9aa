"""The real LiteRT behind a Coral's ways of failing. Its "compiled" networks have no signature, nor a fixed order."""

import numpy as np
import scenario
from ai_edge_litert import interpreter as litert


def load_delegate(library):
    behaviour = scenario.run_step("open")
    if behaviour == "no library":
        raise OSError(f"{library}: cannot open shared object file: No such file or directory")
    if behaviour == "absent":
        raise ValueError(f"Failed to load delegate from {library}\n")
    return library


class Interpreter(litert.Interpreter):
    def __init__(self, model_content, experimental_delegates):
        super().__init__(model_content=model_content)

    def get_signature_runner(self):
        raise ValueError("SignatureDef signature_key is None and model has 0 Signatures.")

    def get_output_details(self):
        return super().get_output_details()[::-1]

    def invoke(self):
        if scenario.run_step("invoke") == "error":
            raise RuntimeError("Internal: Unsupported data type in custom op handler: 0\nNode number 0 failed")
        super().invoke()

    def get_tensor(self, index):
        """The script's `outputs` makes them wrong: all of them, or only scores, as when a last layer is miscompiled."""
        values = super().get_tensor(index)
        fault = scenario.read_script("outputs")
        if fault == "all shifted" or (fault == "scores shifted" and values.shape == (1, 3)):
            return np.roll(values, 1, axis=-1)
        return values
