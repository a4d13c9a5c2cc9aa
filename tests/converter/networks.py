"""Small Keras models with random weights that hold every kind of layer the converter reads."""

from typing import NamedTuple

import numpy as np

from converter.graph.execute import compute_outputs
from converter.graph.rewrite import rewrite
from converter.graph.to_tflite import to_flatbuffer
from converter.importers.keras_graph import from_keras
from converter.quantization.quantize import choose_scales, round_weights
from edge.vision.runtime import Coverage, Runtime
from trainer.backend import keras

layers = keras.layers


def randomise_weights(model, seed=0):
    """Give batch norms and biases values that matter, with channels of very different sizes."""
    rng = np.random.default_rng(seed)
    for variable in model.weights:
        if variable.name in ("gamma", "moving_variance"):
            variable.assign(np.exp(rng.uniform(-1.5, 1, variable.shape)))
        elif variable.name in ("beta", "moving_mean", "bias"):
            variable.assign(rng.normal(0, 0.3, variable.shape))
    return model


def build_model(block, *, size=(40, 56), head=None):
    """Build a seeded classifier with a stem, then `block`, then a head."""
    keras.utils.set_random_seed(0)
    image = keras.Input((*size, 3))
    x = layers.Conv2D(32, 3, 2, "same")(layers.Rescaling(1 / 127.5, -1)(image))
    x = block(layers.BatchNormalization()(x))
    head = head or (lambda x: layers.Dense(3, "softmax")(layers.GlobalAveragePooling2D()(x)))
    return randomise_weights(keras.Model(image, head(x)))


def conv(x, width=32, kernel=1, **options):
    return layers.Conv2D(width, kernel, padding="same", **options)(x)


def squeeze_excite(x, gate):
    squeezed = conv(layers.GlobalAveragePooling2D(keepdims=True)(x), 16, activation="relu")
    return layers.Multiply()([gate(conv(squeezed, x.shape[-1])), x])


def dense_block(x):
    for _ in range(2):
        x = layers.Concatenate()([x, conv(layers.ReLU()(layers.BatchNormalization()(x)), 32, 3)])
    x = squeeze_excite(x, layers.Activation("sigmoid"))
    return layers.AveragePooling2D(2)(conv(layers.ReLU()(layers.BatchNormalization()(x))))


BLOCKS = {
    "residual": lambda x: layers.ReLU()(x + conv(conv(x, 64, activation="relu"))),
    "relu6_depthwise": lambda x: conv(layers.ReLU(6)(layers.DepthwiseConv2D(5, 2, "same")(layers.ReLU(6)(x)))),
    "hard_swish": lambda x: conv(layers.Activation("hard_swish")(conv(x, 64))),
    "swish": lambda x: conv(x, activation="swish"),
    "hard_sigmoid_gate": lambda x: squeeze_excite(x, layers.Activation("hard_sigmoid")),
    "spelled_out_gate": lambda x: squeeze_excite(x, lambda gate: layers.ReLU(6.0)(gate + 3.0) * (1 / 6)),
    "spatial_gate": lambda x: conv(x * conv(x, 1, activation="sigmoid")),
    "many_branches": lambda x: conv(layers.Concatenate()([conv(x, 24, activation="relu") for _ in range(6)])),
    "dense_block": dense_block,
    "padded_pool": lambda x: layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D(1)(layers.ReLU()(x))),
    "same_pool": lambda x: layers.MaxPooling2D(3, 2, "same")(x),
    "uneven_padding": lambda x: layers.Conv2D(32, 3, 2)(layers.ZeroPadding2D(((2, 0), (1, 1)))(x)),
    "norm_after_relu": lambda x: conv(layers.BatchNormalization()(layers.ReLU()(x)), kernel=3),
    "separable": lambda x: layers.SeparableConv2D(48, 3, activation="tanh")(layers.LeakyReLU(0.2)(x)),
    "dilation_and_groups": lambda x: conv(
        layers.DepthwiseConv2D(3, depth_multiplier=2, dilation_rate=2)(conv(x, kernel=3, dilation_rate=2)), groups=4
    ),
    "padded_average": lambda x: conv(layers.AveragePooling2D(3, 2, "same")(x)),
    "fixed_scales_joined": lambda x: conv(
        layers.Concatenate()([conv(x), *(conv(x, activation=name) for name in ("sigmoid", "tanh", "hard_sigmoid"))])
    ),
    "dropout": lambda x: layers.SpatialDropout2D(0.5)(layers.RandomFlip()(x)),
}


def make_images(count, size=(40, 56), seed=0):
    """Make pictures of four coloured squares. Unlike plain noise, they do not all pool to the same features."""
    coarse = np.random.default_rng(seed).integers(0, 256, (count, 2, 2, 3), np.uint8)
    return coarse.repeat(size[0] // 2, 1).repeat(size[1] // 2, 2)


IMAGES = make_images(16)


def import_graph(model):
    return rewrite(from_keras(model))


def build_rescaled_graph(factors):
    """Build a network whose hidden channels are scaled by `factors`, and scaled back where they are read."""
    model = build_model(lambda x: conv(conv(x, activation="relu", name="producer"), name="reader"))
    producer = model.get_layer("producer")
    producer.set_weights([weights * factors for weights in producer.get_weights()])
    reader = model.get_layer("reader")
    reader.kernel.assign(reader.kernel / np.where(factors, factors, 1)[:, None])
    return import_graph(model)


def logits(graph, images):
    return compute_outputs(graph, images)["logits"].numpy()[:, 0, 0]


class Int8Result(NamedTuple):
    logits: np.ndarray
    coverage: Coverage


def run_in_int8(graph, statistics):
    """Quantize the graph, and run it with LiteRT on `IMAGES`. The built-in kernels must agree with XNNPACK."""
    scales = choose_scales(graph, statistics)
    network = to_flatbuffer(graph, scales, round_weights(graph, scales, statistics))
    runtime = Runtime(network)
    results, builtin = (_run(each) for each in (runtime, Runtime(network, xnnpack=False)))
    assert np.abs(builtin - results).max() <= 0.04 * np.ptp(results)
    return Int8Result(results, runtime.coverage())


def _run(runtime):
    rows = []
    for image in IMAGES:
        runtime.input()[:] = image
        rows.append(runtime.run()["logits"])
    return np.array(rows)
