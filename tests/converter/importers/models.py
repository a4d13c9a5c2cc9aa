"""Tiny models with weights that are set by hand, as other tools would save them."""

import json
import zipfile
from functools import cache

import numpy as np

from converter.importers.tensorflow_converter import convert_to_tflite
from tests.converter.networks import make_images
from trainer.backend import keras, tf

layers = keras.layers
COLOURS = {"rust": (85, 30, 30), "healthy": (30, 85, 30), "blight": (30, 30, 85)}
SORTED_HEAD = np.eye(3)[:, ::-1] * 20
"""With this head the outputs are blue, green and red: blight, healthy, rust."""


def build_colour_model(*first, library=keras, pool="GlobalAveragePooling2D", size=32, head=SORTED_HEAD):
    """Build a model that finds red, green and blue in values from 0 to 1, after the layers `first`."""
    inner = library.Sequential([library.layers.Conv2D(3, 1), library.layers.ReLU(6)])
    ending = library.layers.Dense(head.shape[1], "softmax" if head.shape[1] > 1 else "sigmoid")
    model = library.Sequential([library.Input((size, size, 3)), *first, inner, getattr(library.layers, pool)(), ending])
    inner.layers[0].set_weights([np.eye(3)[None, None] * 20, np.full(3, -4.8)])
    ending.set_weights([head, np.zeros(head.shape[1])])
    return model


def to_tflite(model, quantization=None):
    """Convert as TensorFlow's guide does: in float, or to "float16", "dynamic" or "uint8"."""
    shape = model.input_shape[1:]

    def make_converter():
        forward = tf.function(lambda x: model(x, training=False), autograph=False)
        converter = tf.lite.TFLiteConverter.from_concrete_functions(
            [forward.get_concrete_function(tf.TensorSpec((None, *shape)))]
        )
        if quantization:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
        if quantization == "float16":
            converter.target_spec.supported_types = [tf.float16]
        if quantization == "uint8":
            converter.representative_dataset = lambda: ([x[None] / np.float32(255)] for x in make_images(16, shape))
            converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
            converter.inference_input_type = converter.inference_output_type = tf.uint8
        return converter

    return convert_to_tflite(make_converter)


@cache
def build_colour_tflite(head=None, quantization=None):
    return to_tflite(build_colour_model(head=SORTED_HEAD if head is None else np.array(head)), quantization)


def edit_archive(path, member, edit):
    """Replace one member of a zip by what `edit` makes of its bytes."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = edit(members[member])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def edit_layer(path, index, edit):
    """Let `edit` change the saved form of one layer of a `.keras` file."""

    def edit_config(content):
        config = json.loads(content)
        edit(config["config"]["layers"][index])
        return json.dumps(config)

    edit_archive(path, "config.json", edit_config)
