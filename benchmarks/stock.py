"""The stock conversion, as TensorFlow's guide to full-integer quantization gives it."""

import contextlib
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from edge.quiet import muted_stderr
from edge.vision.resize import read_input
from trainer.backend import keras, tf
from trainer.networks.parts import IMAGENET_DEVIATION, IMAGENET_MEAN
from trainer.predict import input_size


def stock_file(model: keras.Model, calibration: Sequence[Path] = ()) -> bytes:
    """An int8 file with a uint8 input, or a float one when there are no calibration photos."""
    size = input_size(model)
    fixed = keras.Input((size[1], size[0], 3), batch_size=1)
    with muted_stderr(), contextlib.redirect_stdout(io.StringIO()):
        converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(fixed, model(fixed)))
        if calibration:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            converter.representative_dataset = lambda: (
                [read_input(photo, size)[None].astype(np.float32)] for photo in calibration
            )
            converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
            converter.inference_input_type, converter.inference_output_type = tf.uint8, tf.int8
        return converter.convert()


def without_normalising(model: keras.Model) -> keras.Model:
    """One of our edge networks with its normalisation folded into the stem, so that stock files do not pay for it."""
    first = model.layers.index(model.get_layer("normalise"))
    stem, norm = model.layers[first + 1 : first + 3]
    kernel = stem.kernel.numpy() / IMAGENET_DEVIATION[:, None]
    stem.kernel.assign(kernel)
    norm.moving_mean.assign_add((kernel * IMAGENET_MEAN[:, None]).sum(axis=(0, 1, 2)))
    return keras.models.clone_model(
        model, clone_function=lambda it: keras.layers.Identity() if it.name == "normalise" else it
    )


def stock_mobilenet_v2(calibration: Sequence[Path], labels: int) -> bytes:
    """`keras.applications`' network, for timing only: its weights are random, which costs int8 the same."""
    base = keras.applications.MobileNetV2((224, 224, 3), include_top=False, pooling="avg", weights=None)
    model = keras.Sequential([keras.Input((224, 224, 3)), base, keras.layers.Dense(labels)])
    images = np.stack([read_input(photo, (224, 224)) for photo in calibration[:8]]).astype(np.float32)
    for layer in base.layers:  # Untrained batch norms would let the signal die away, which XNNPACK refuses.
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(images, training=True)
    return stock_file(model, calibration[:8])


def loaded(network: bytes) -> Interpreter:
    with muted_stderr():
        interpreter = Interpreter(model_content=network, num_threads=1)
        interpreter.allocate_tensors()
    return interpreter


def top_labels(interpreter: Interpreter, photos: Sequence[Path]) -> NDArray[np.intp]:
    """Each photo's highest-scoring label, from the first output."""
    (image,), output = interpreter.get_input_details(), interpreter.get_output_details()[0]
    scale, zero_point = image["quantization"]
    answers = []
    for photo in photos:
        pixels = read_input(photo, (int(image["shape"][2]), int(image["shape"][1])))[None]
        values = np.round(pixels / scale + zero_point).clip(0, 255) if scale else pixels
        interpreter.set_tensor(image["index"], values.astype(image["dtype"]))
        interpreter.invoke()
        answers.append(interpreter.get_tensor(output["index"]).argmax())
    return np.array(answers)
