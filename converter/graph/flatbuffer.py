"""Assembling a TFLite flatbuffer through LiteRT's own schema classes."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import ArrayLike, NDArray

_ALIGNMENT_BYTES = 16


@dataclass(frozen=True, eq=False)
class Tensor:
    """A tensor of a TFLite file that has been read."""

    name: str
    shape: tuple[int, ...]
    dtype: type
    quantization: Any = None
    """The schema's parameters, or None if the tensor holds real values."""
    value: NDArray | None = None
    """None unless it is a constant."""


@dataclass(frozen=True, eq=False)
class Operator:
    """An operator of a TFLite file that has been read."""

    code: str
    """Its name in the schema, such as `CONV_2D`."""
    version: int
    inputs: tuple[Tensor | None, ...]
    """None stands for an optional input that is left out."""
    outputs: tuple[Tensor, ...]
    stored: Any
    """The schema's object, which holds the options."""

    @property
    def options(self) -> Any:
        return self.stored.builtinOptions

    @property
    def variable_inputs(self) -> list[Tensor]:
        return [tensor for tensor in self.inputs if tensor and tensor.value is None]


class FlatbufferWriter:
    """Collects the tensors, operators and buffers of one subgraph. The methods that add a tensor return its index."""

    def __init__(self) -> None:
        self._tensors: list[Any] = []
        self._operators: list[Any] = []
        self._buffers = [schema.BufferT()]
        self._opcode_indices: dict[tuple[str, int], int] = {}

    def add_tensor(self, name: str, shape: Sequence[int], dtype: type, quantization: Any = None) -> int:
        kind = getattr(schema.TensorType, np.dtype(dtype).name.upper())
        self._tensors.append(schema.TensorT(shape=list(shape), type=kind, name=name, quantization=quantization))
        return len(self._tensors) - 1

    def add_constant(self, values: ArrayLike, dtype: type = np.int32, quantization: Any = None) -> int:
        array: NDArray = np.asarray(values, dtype)
        index = self.add_tensor(f"c{len(self._buffers)}", array.shape, dtype, quantization)
        self._tensors[index].buffer = len(self._buffers)
        self._buffers.append(schema.BufferT(data=array.ravel().view(np.uint8)))
        return index

    def add_operator(
        self, code: str, version: int, inputs: list[int], output: int, options: str = "", **settings: Any
    ) -> None:
        operator = schema.OperatorT(opcodeIndex=self._index_opcode(code, version), inputs=inputs, outputs=[output])
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            operator.builtinOptions = getattr(schema, f"{options}OptionsT")(**settings)
        self._operators.append(operator)

    def copy_operators(self, operators: Sequence[Operator], inputs: Mapping[Tensor, int]) -> dict[Tensor, int]:
        """Add another file's operators unchanged, reading `inputs`. Return the index of each of their tensors."""
        indices = dict(inputs)

        def index(tensor: Tensor | None) -> int:
            if tensor is None:
                return -1
            if tensor not in indices and tensor.value is not None:
                indices[tensor] = self.add_constant(tensor.value, tensor.dtype, tensor.quantization)
            elif tensor not in indices:
                indices[tensor] = self.add_tensor(tensor.name, tensor.shape, tensor.dtype, tensor.quantization)
            return indices[tensor]

        for operator in operators:
            stored = copy.copy(operator.stored)
            stored.opcodeIndex = self._index_opcode(operator.code, operator.version)
            stored.inputs = [index(tensor) for tensor in operator.inputs]
            stored.outputs = [index(tensor) for tensor in operator.outputs]
            self._operators.append(stored)
        return indices

    def to_bytes(self, inputs: Mapping[str, int], outputs: Mapping[str, int]) -> bytes:
        """Finish the file, with a signature that names these tensors."""
        signature = schema.SignatureDefT(
            signatureKey="serving_default",
            inputs=[schema.TensorMapT(name=name, tensorIndex=index) for name, index in inputs.items()],
            outputs=[schema.TensorMapT(name=name, tensorIndex=index) for name, index in outputs.items()],
        )
        subgraph = schema.SubGraphT(
            tensors=self._tensors,
            inputs=list(inputs.values()),
            outputs=list(outputs.values()),
            operators=self._operators,
            name="main",
        )
        model = schema.ModelT(
            version=3,
            description="leafedge",
            operatorCodes=[_build_operator_code(*key) for key in self._opcode_indices],
            subgraphs=[subgraph],
            buffers=self._buffers,
            signatureDefs=[signature],
        )
        builder = _DeduplicatingBuilder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def _index_opcode(self, code: str, version: int) -> int:
        return self._opcode_indices.setdefault((code, version), len(self._opcode_indices))


class _DeduplicatingBuilder(flatbuffers.Builder):
    """Aligns arrays, and writes equal ones only once: the all-zero zero points alone are a sixth of a MobileNet."""

    def __init__(self) -> None:
        super().__init__(1 << 20)
        self._written: dict[tuple[str, bytes], int] = {}

    def CreateNumpyVector(self, array: NDArray) -> int:
        key = (array.dtype.str, array.tobytes())
        if key not in self._written:
            self.Prep(_ALIGNMENT_BYTES, array.nbytes)
            self._written[key] = super().CreateNumpyVector(array)
        return self._written[key]


def _build_operator_code(name: str, version: int) -> Any:
    code = getattr(schema.BuiltinOperator, name)
    one_byte_code = min(code, schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES)
    return schema.OperatorCodeT(deprecatedBuiltinCode=one_byte_code, builtinCode=code, version=version)
