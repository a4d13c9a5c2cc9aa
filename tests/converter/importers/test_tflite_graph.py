import numpy as np
import pytest

from converter.graph.rewrite import rewrite
from converter.importers.tflite_file import read_tflite
from converter.importers.tflite_graph import from_tflite
from converter.pruning.channels import Pruner
from converter.quantization.calibrate import calibrate
from converter.quantization.equalise import equalise
from tests.converter.importers.models import to_tflite
from tests.converter.networks import BLOCKS, IMAGES, build_model, conv, layers, logits, run_in_int8
from trainer.backend import keras


def chain(*blocks):
    def apply(x):
        for block in blocks:
            x = block(x)
        return x

    return apply


def attention(x):
    tokens = layers.Reshape((-1, x.shape[-1]))(layers.AveragePooling2D(4)(x))
    return layers.Reshape((5, 7, -1))(tokens + layers.MultiHeadAttention(2, 4)(tokens, tokens))


def import_and_compare(model, quantization=None):
    """Check the graph against the model in float and in int8, and return it with its int8 file's coverage."""
    graph = rewrite(from_tflite(read_tflite(to_tflite(model, quantization), None)))
    expected = model(IMAGES).numpy()
    np.testing.assert_allclose(
        logits(graph, IMAGES), expected, atol=(0.05 if quantization else 1e-3) * np.ptp(expected)
    )
    result = run_in_int8(*equalise(graph, calibrate(graph, IMAGES)))
    assert np.abs(result.logits - expected).max() < 0.08 * np.ptp(expected)
    return graph, result.coverage


def linear_head(x):
    return layers.Dense(3)(layers.GlobalAveragePooling2D()(x))


@pytest.mark.parametrize(
    "block",
    [
        chain(layers.Resizing(15, 18), layers.Cropping2D(((1, 2), (3, 0))), conv, layers.CenterCrop(8, 8), conv),
        chain(*(BLOCKS[name] for name in ("dilation_and_groups", "padded_average", "fixed_scales_joined"))),
        chain(*(BLOCKS[name] for name in ("hard_swish", "spelled_out_gate", "separable", "uneven_padding"))),
        chain(BLOCKS["dense_block"], lambda x: conv(x) - conv(1.0 - x)),
    ],
    ids=["resize and crop", "windows", "activations", "arithmetic"],
)
def test_layers_are_rewritten_for_one_partition_and_can_be_pruned(block):
    graph, coverage = import_and_compare(build_model(block, head=linear_head))
    assert (coverage.partitions, coverage.left_out) == (1, ("QUANTIZE",))
    assert "heatmaps" in graph.outputs
    assert Pruner(graph, calibrate(graph, IMAGES), IMAGES).prune(0.2).multiply_adds <= 0.8 * graph.multiply_adds


@pytest.mark.parametrize(
    ("block", "code"),
    [(chain(layers.LayerNormalization(), layers.Activation("gelu"), conv), "GELU"), (attention, "SOFTMAX")],
)
def test_operators_without_an_int8_form_are_kept_inside_the_int8_file(block, code):
    graph, _ = import_and_compare(build_model(block, head=linear_head))
    assert code in [operator.code for fragment in graph.fragments for operator in fragment.operators]
    assert "heatmaps" in graph.outputs


@pytest.mark.parametrize("quantization", ["float16", "dynamic"])
def test_compressed_weights_are_read_back_to_float(quantization):
    head = chain(layers.MaxPooling2D(4), layers.Flatten(), layers.Dense(8, "relu"), layers.Dense(3))
    graph, _ = import_and_compare(build_model(BLOCKS["relu6_depthwise"], head=head), quantization)
    assert not graph.fragments


def test_an_operator_of_a_quantized_file_is_kept_with_its_own_scales():
    keras.utils.set_random_seed(0)
    body = [layers.Conv2D(8, 3, 2), layers.Activation("gelu"), layers.GlobalAveragePooling2D(), layers.Dense(3)]
    network = read_tflite(to_tflite(keras.Sequential([keras.Input(IMAGES.shape[1:]), *body]), "uint8"), None)
    graph = from_tflite(network)
    expected = network.run(IMAGES / 255)
    assert graph.fragments[0].input.dtype == np.int8
    np.testing.assert_allclose(logits(graph, IMAGES / 255), expected, atol=0.03 * np.ptp(expected))
