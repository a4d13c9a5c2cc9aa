"""Reading a `.tflite` classifier, float or quantized, as the operators that lead from its picture to its logits.

LiteRT runs the file once. That gives every tensor's shape, and the value of each that does not depend on the picture,
such as weights that are stored as float16 or a shape that is computed from the batch size.
"""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from converter.graph.builder import UnsupportedNetworkError
from converter.graph.flatbuffer import Operator, Tensor
from converter.graph.fragment import Fragment
from edge.errors import ModelError
from edge.system.stderr import mute_stderr
from edge.vision.photo import Size
from trainer.recipes.schema import MAX_SIDE_PIXELS

RANDOMNESS_REFUSAL = (
    "it draws random numbers, so it was exported with its augmentation or dropout still on; convert its .keras file"
)
_CODE_NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
_SCORE_CODES = ("SOFTMAX", "LOG_SOFTMAX", "LOGISTIC", "QUANTIZE", "DEQUANTIZE", "RESHAPE", "SQUEEZE")
"""The operators that may follow the logits."""
_BRANCHING_CODES = ("WHILE", "IF", "CALL", "STABLEHLO_COMPOSITE")
_MAX_BATCH = 256


def read_tflite(content: bytes, size: Size | None) -> Fragment:
    """Read a classifier up to its logits. `size` is needed if it takes pictures of any size."""
    try:
        with mute_stderr():
            return _read_operators(content, size)
    except (ValueError, RuntimeError) as error:
        raise ModelError(f"LiteRT cannot run it: {' '.join(str(error).split())}") from None


def check_one_input_and_output(inputs: int, outputs: int) -> None:
    if (inputs, outputs) != (1, 1):
        raise ModelError(f"a classifier has one input and one output, and it has {inputs} and {outputs}")


def choose_input_size(shape: tuple[int | None, ...], size: Size | None) -> Size:
    """Return the width and height for an input of this shape, in which None is a free side. `size` is `--size`."""
    if len(shape) != 4 or shape[3] not in (1, 3):
        raise ModelError(f"it must take pictures shaped (batch, height, width, 3), and takes {shape}")
    _, height, width, _ = shape
    if height is None or width is None:
        if size is None:
            raise ModelError("it takes pictures of any size; give the one it was trained on, as in --size 224")
        return size
    if size not in (None, (width, height)):
        raise ModelError(f"it only takes {width}x{height} pictures; leave --size out")
    if max(width, height) > MAX_SIDE_PIXELS:
        raise ModelError(f"it takes {width}x{height} pictures, and the limit is {MAX_SIDE_PIXELS} pixels a side")
    return width, height


def _read_operators(content: bytes, size: Size | None) -> Fragment:
    interpreter = Interpreter(  # This verifies the flatbuffer, so that the schema's classes can trust it.
        model_content=content,
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        experimental_preserve_all_tensors=True,
    )
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    subgraph = model.subgraphs[0]
    _check_operator_codes(model)
    check_one_input_and_output(len(subgraph.inputs), len(subgraph.outputs))
    _run_once(interpreter, size)

    stored_operators, variables = _find_dependent_operators(model)
    details = {detail["index"]: detail for detail in interpreter.get_tensor_details()}
    tensors: dict[int, Tensor] = {}

    def read_tensor(index: int) -> Tensor:
        if index not in tensors:
            detail = details[index]
            quantization = subgraph.tensors[index].quantization
            is_quantized = detail["quantization_parameters"]["scales"].size and np.issubdtype(
                detail["dtype"], np.integer
            )
            value = None if index in variables else interpreter.get_tensor(index)
            shape = tuple(detail["shape"].tolist())
            tensors[index] = Tensor(
                detail["name"], shape, detail["dtype"], quantization if is_quantized else None, value
            )
        return tensors[index]

    operators = []
    for stored in stored_operators:
        code = model.operatorCodes[stored.opcodeIndex]
        inputs = tuple(read_tensor(index) if index >= 0 else None for index in stored.inputs)
        operators.append(Operator(_name(code), code.version, inputs, tuple(map(read_tensor, stored.outputs)), stored))
    if branching := [operator.code for operator in operators if operator.code in _BRANCHING_CODES]:
        raise UnsupportedNetworkError(f"it has a loop or a branch ({branching[0]})")
    simplified = _drop_unread(_skip_flattening(_fuse_dilations(operators)))
    return _cut_off_scores(simplified, read_tensor(subgraph.inputs[0]))


def _name(code: Any) -> str:
    return _CODE_NAMES[max(code.builtinCode, code.deprecatedBuiltinCode)]


def _check_operator_codes(model: Any) -> None:
    for code in model.operatorCodes or ():
        if code.customCode == b"edgetpu-custom-op":
            raise ModelError("it is compiled for an Edge TPU; give the file from before that, with --edgetpu")
        if _name(code) == "CUSTOM":
            name = (code.customCode or b"").decode(errors="replace")
            raise UnsupportedNetworkError(f"it needs the operator {name}, which a device's LiteRT does not have")
        if _name(code).startswith("RANDOM_"):
            raise ModelError(RANDOMNESS_REFUSAL)


def _run_once(interpreter: Interpreter, size: Size | None) -> None:
    """Run the file on a black picture, after which the interpreter knows every shape and constant."""
    (image,) = interpreter.get_input_details()
    # A free side that the file has since been given a size for counts as fixed.
    shape = tuple(
        None if declared < 0 and side == 1 else int(side)
        for declared, side in zip(image["shape_signature"], image["shape"], strict=True)
    )
    width, height = choose_input_size(shape, size)
    batch = 1 if image["shape_signature"][0] < 0 else image["shape"][0]
    if batch > _MAX_BATCH:
        raise ModelError(f"it only takes batches of {batch} pictures; export it with a batch of 1")
    pixels = np.zeros((batch, height, width, image["shape"][3]), image["dtype"])
    interpreter.resize_tensor_input(image["index"], pixels.shape)
    interpreter.allocate_tensors()
    interpreter.set_tensor(image["index"], pixels)
    interpreter.invoke()


def _find_dependent_operators(model: Any) -> tuple[list[Any], set[int]]:
    """Return the operators, up to the output, and the tensors that depend on the picture's pixels."""
    subgraph = model.subgraphs[0]
    variables = {subgraph.inputs[0]}
    dependent = []
    for operator in subgraph.operators or ():
        reads_picture = operator.inputs is not None and not variables.isdisjoint(operator.inputs)
        if reads_picture and _name(model.operatorCodes[operator.opcodeIndex]) != "SHAPE":
            variables.update(operator.outputs)
            dependent.append(operator)
        if subgraph.outputs[0] in variables:
            return dependent, variables
    raise ModelError("its output does not depend on the picture")


def _fuse_dilations(operators: list[Operator]) -> list[Operator]:
    """Make one dilated convolution of each that TensorFlow left between SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND."""
    producers = {operator.outputs[0]: operator for operator in operators}
    fused: dict[Operator, Operator] = {}
    for last in operators:
        convolution = producers.get(last.variable_inputs[0])
        if last.code != "BATCH_TO_SPACE_ND" or not convolution or not convolution.code.endswith("CONV_2D"):
            continue
        first = producers.get(convolution.variable_inputs[0])
        if not first or first.code != "SPACE_TO_BATCH_ND":
            continue
        source, block, paddings = first.inputs
        crops = last.inputs[2]
        assert source and block and paddings and crops and block.value is not None
        keeps_size = source.shape[1:3] == last.outputs[0].shape[1:3]
        if keeps_size or np.array_equal(np.asarray(paddings.value), np.asarray(crops.value)):
            stored = copy.deepcopy(convolution.stored)
            stored.builtinOptions.dilationHFactor, stored.builtinOptions.dilationWFactor = block.value.tolist()
            stored.builtinOptions.padding = schema.Padding.SAME if keeps_size else schema.Padding.VALID
            inputs = (source, *convolution.inputs[1:])
            fused[last] = replace(convolution, inputs=inputs, outputs=last.outputs, stored=stored)
    return [fused.get(operator, operator) for operator in operators]


def _drop_unread(operators: list[Operator]) -> list[Operator]:
    """Keep only the operators that lead to the last one."""
    live = operators[-1:]
    needed = {tensor for operator in live for tensor in operator.inputs}
    for operator in reversed(operators[:-1]):
        if not needed.isdisjoint(operator.outputs):
            needed.update(operator.inputs)
            live.append(operator)
    return live[::-1]


def _skip_flattening(operators: list[Operator]) -> list[Operator]:
    """Let each dense layer read a feature map directly, since FULLY_CONNECTED flattens its input anyway."""
    flattened = {
        operator.outputs[0]: operator.inputs[0]
        for operator in operators
        if operator.code == "RESHAPE" and len(operator.outputs[0].shape) == 2
    }
    rewired = []
    for operator in operators:
        first, *others = operator.inputs
        if operator.code == "FULLY_CONNECTED" and first in flattened and not operator.options.keepNumDims:
            operator = replace(operator, inputs=(flattened[first], *others))
        rewired.append(operator)
    return rewired


def _cut_off_scores(operators: list[Operator], image: Tensor) -> Fragment:
    """Drop the softmax or sigmoid at the end, with any reshaping and quantizing around it, to leave the logits."""
    while operators and operators[-1].code in _SCORE_CODES:
        operators.pop()
    if not operators:
        raise ModelError("it has no layers")
    logits = operators[-1].outputs[0]
    if len(logits.shape) < 2 or logits.shape[0] != image.shape[0] or np.prod(logits.shape[1:-1]) != 1:
        raise UnsupportedNetworkError(f"it does not end in one score for each label, but in the shape {logits.shape}")
    return Fragment(tuple(operators), image, logits)
