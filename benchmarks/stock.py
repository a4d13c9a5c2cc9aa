"""The stock conversions: TensorFlow's full-integer one, as its guide gives it, and Google's `ai-edge-quantizer`."""

import contextlib
import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from edge.system.stderr import mute_stderr
from edge.vision.framing import Fit, Framing
from edge.vision.photo import Pixels
from trainer.backend import keras, tf
from trainer.networks.keras_file import get_input_size, load_keras
from trainer.networks.parts import IMAGENET_DEVIATION, IMAGENET_MEAN
from trainer.run import Run

CALIBRATION_PHOTOS = 200


def convert_stock(model: keras.Model, calibration: Sequence[Path] = (), fit: Fit = "stretch") -> bytes:
    """Convert to an int8 file with a uint8 input, or to a float one if there are no calibration photos."""
    size = get_input_size(model)
    fixed = keras.Input((size[1], size[0], 3), batch_size=1)
    with mute_stderr(), contextlib.redirect_stdout(io.StringIO()):
        converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(fixed, model(fixed)))
        if calibration:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            converter.representative_dataset = lambda: (
                [batch] for batch in _read_batches(calibration, Framing(size, fit))
            )
            converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
            converter.inference_input_type = tf.uint8
            converter.inference_output_type = tf.uint8
        return converter.convert()


def convert_with_quantizer(float_network: bytes, calibration: Sequence[Path], framing: Framing) -> bytes:
    """Quantize a float file with `ai-edge-quantizer`, by its own recipe for int8 weights and activations."""
    from ai_edge_quantizer import Quantizer, recipe  # The other benchmarks run without it.

    ((signature, tensors),) = load_interpreter(float_network).get_signature_list().items()
    samples = [{tensors["inputs"][0]: batch} for batch in _read_batches(calibration, framing)]  # They are read twice.
    with mute_stderr():
        quantizer = Quantizer(float_network, recipe.static_wi8_ai8())
        ranges = quantizer.calibrate({signature: samples}, num_threads=1)
        return bytes(quantizer.quantize(ranges, enable_progress_report=False).quantized_model)


def _read_batches(photos: Sequence[Path], framing: Framing) -> Iterator[NDArray[np.float32]]:
    return (framing.read(photo)[None].astype(np.float32) for photo in photos)


def fold_normalisation(model: keras.Model) -> keras.Model:
    """Fold an edge network's normalisation into its stem, so that the stock files do not pay for it."""
    first = model.layers.index(model.get_layer("normalise"))
    stem, norm = model.layers[first + 1 : first + 3]
    kernel = stem.kernel.numpy() / IMAGENET_DEVIATION[:, None]
    stem.kernel.assign(kernel)
    norm.moving_mean.assign_add((kernel * IMAGENET_MEAN[:, None]).sum(axis=(0, 1, 2)))
    return keras.models.clone_model(
        model, clone_function=lambda layer: keras.layers.Identity() if layer.name == "normalise" else layer
    )


def convert_run_stock(run: Run) -> bytes:
    """Convert a run to int8 the stock way."""
    return convert_stock(
        fold_normalisation(load_keras(run.model)), run.read_photos("train").sample(CALIBRATION_PHOTOS).photos
    )


def load_interpreter(network: bytes) -> Interpreter:
    with mute_stderr():
        interpreter = Interpreter(model_content=network, num_threads=1)
        interpreter.allocate_tensors()
    return interpreter


def make_classifier(interpreter: Interpreter) -> Callable[[Pixels], int]:
    """Return a function that gives an image's highest-scoring label in the first output."""
    (image,) = interpreter.get_input_details()
    output = interpreter.get_output_details()[0]["index"]
    scale, zero_point = image["quantization"]
    takes_plain_pixels = image["dtype"] == np.uint8 and (scale, zero_point) == (1, 0)

    def classify(pixels: Pixels) -> int:
        if not takes_plain_pixels:
            if scale:  # A float input has no scale.
                integers = np.iinfo(image["dtype"])
                pixels = np.round(pixels / scale + zero_point).clip(integers.min, integers.max)
            pixels = pixels.astype(image["dtype"])
        interpreter.set_tensor(image["index"], pixels[None])
        interpreter.invoke()
        return int(interpreter.get_tensor(output).argmax())

    return classify


def predict_labels(interpreter: Interpreter, photos: Sequence[Path], fit: Fit = "stretch") -> NDArray[np.intp]:
    _, height, width, _ = interpreter.get_input_details()[0]["shape"].tolist()
    classify = make_classifier(interpreter)
    return np.array([classify(Framing((width, height), fit).read(photo)) for photo in photos])
