"""A run of TFLite operators: a whole network as it was read, or a part of one that cannot be rewritten and is kept."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from converter.graph.flatbuffer import FlatbufferWriter, Operator, Tensor
from edge.system.stderr import mute_stderr


@dataclass(frozen=True, eq=False)
class Fragment:
    """Operators that lead from one tensor to another. Seen from outside, both hold float32, whatever they store."""

    operators: tuple[Operator, ...]
    input: Tensor
    output: Tensor

    def write(self, writer: FlatbufferWriter, source: int) -> int:
        """Add the operators after the float tensor `source`, and return the index of their float result."""
        first, last = self.input, self.output
        if first.dtype != np.float32:
            stored = writer.add_tensor(first.name, first.shape, first.dtype, first.quantization)
            writer.add_operator("QUANTIZE" if first.quantization else "CAST", 1, [source], stored)
            source = stored
        result = writer.copy_operators(self.operators, {first: source})[last]
        if last.dtype == np.float32:
            return result
        real = writer.add_tensor(f"{last.name}/real", last.shape, np.float32)
        writer.add_operator("DEQUANTIZE" if last.quantization else "CAST", 2, [result], real)
        return real

    def run(self, batch: NDArray) -> NDArray[np.float32]:
        """Run the operators with LiteRT on each item of a batch."""
        interpreter = self._interpreter
        source = interpreter.get_input_details()[0]["index"]
        result = interpreter.get_output_details()[0]["index"]
        rows = []
        for item in np.asarray(batch, np.float32):
            # A file with a fixed batch size is given the same item that many times.
            interpreter.set_tensor(source, np.broadcast_to(item.reshape(self.input.shape[1:]), self.input.shape))
            interpreter.invoke()
            rows.append(interpreter.get_tensor(result)[0])
        return np.stack(rows)

    @cached_property
    def _interpreter(self) -> Interpreter:
        writer = FlatbufferWriter()
        source = writer.add_tensor("input", self.input.shape, np.float32)
        network = writer.to_bytes({"input": source}, {"output": self.write(writer, source)})
        with mute_stderr():
            interpreter = Interpreter(model_content=network)
            interpreter.allocate_tensors()
        return interpreter
