"""Each stage, on every kind of block."""

import numpy as np
import pytest

from converter.checks.heatmaps import heatmap_extent
from converter.graph.ir import RELU, Graph
from converter.graph.rewrite import rewrite
from converter.graph.to_tflite import to_flatbuffer
from converter.importers.keras_graph import UnsupportedError, from_keras
from converter.pruning.channels import Pruner
from converter.pruning.sparsify import sparsify
from converter.quantization.calibrate import calibrate
from converter.quantization.equalise import equalise
from converter.quantization.finetune import TrainableGraph
from converter.quantization.quantize import choose_scales, round_weights
from edge.vision.runtime import Runtime
from tests.converter.networks import MIDDLES, around, conv, layers, logits, pictures
from trainer.backend import keras

IMAGES = pictures(16)


@pytest.fixture(scope="module", params=MIDDLES)
def case(request):
    model = around(MIDDLES[request.param])
    graph = rewrite(from_keras(model))
    return model, graph, calibrate(graph, IMAGES)


def in_int8(graph, statistics):
    scales = choose_scales(graph, statistics)
    runtime = Runtime(to_flatbuffer(graph, scales, round_weights(graph, scales, statistics)))
    results = []
    for image in IMAGES:
        runtime.input()[:] = image
        results.append(runtime.run()["logits"])
    return np.array(results), runtime.coverage()


def test_rewrites_leave_the_float_result_unchanged(case):
    model, graph, _ = case
    for stage in (from_keras(model), graph):
        np.testing.assert_allclose(keras.ops.softmax(logits(stage, IMAGES)), model(IMAGES), atol=1e-5)


def test_equalising_leaves_it_unchanged_and_predicts_the_new_ranges(case):
    _, graph, statistics = case
    equalised, predicted = equalise(graph, statistics)
    np.testing.assert_allclose(logits(equalised, IMAGES), logits(graph, IMAGES), atol=1e-4)
    for name, channels in calibrate(equalised, IMAGES).items():
        np.testing.assert_allclose(channels.highs, predicted[name].highs, rtol=1e-3, atol=1e-3)


def test_the_int8_file_follows_the_float_graph_in_one_partition(case):
    _, graph, statistics = case
    expected = logits(graph, IMAGES)
    result, coverage = in_int8(*equalise(graph, statistics))
    assert np.abs(result - expected).max() < 0.04 * np.ptp(expected)
    assert (coverage.partitions, coverage.left_out) == (1, ("QUANTIZE",))


def test_pruning_removes_work_and_keeps_the_result_close(case):
    _, graph, statistics = case
    pruned = Pruner(graph, statistics, IMAGES).pruned(0.3)
    assert pruned.multiply_adds <= 0.7 * graph.multiply_adds
    expected = logits(graph, IMAGES)
    assert (logits(pruned, IMAGES) - expected).std() < 0.25 * expected.std(axis=0).mean()
    assert in_int8(pruned, calibrate(pruned, IMAGES))[1].partitions == 1


def test_an_adjustable_graph_starts_as_its_graph_and_ends_as_it_was_trained(case, rng):
    _, graph, statistics = case
    adjustable = TrainableGraph(graph, statistics)
    np.testing.assert_allclose(adjustable(IMAGES)["logits"][:, 0, 0], logits(graph, IMAGES), atol=1e-5)
    for variable in adjustable.trainable_variables:
        variable.assign(rng.normal(0, 0.1, variable.shape))
    np.testing.assert_allclose(adjustable(IMAGES)["logits"][:, 0, 0], logits(adjustable.adjusted(), IMAGES), atol=1e-4)


def lopsided(factors):
    """A network whose hidden channels are scaled by `factors`, and scaled back where they are read."""
    model = around(lambda x: conv(conv(x, activation="relu", name="made"), name="read"))
    made, read = model.get_layer("made"), model.get_layer("read")
    made.set_weights([weights * factors for weights in made.get_weights()])
    read.kernel.assign(read.kernel / np.where(factors, factors, 1)[:, None])
    return rewrite(from_keras(model))


def test_equalising_rescues_channels_of_very_different_ranges():
    graph = lopsided(np.geomspace(1, 1000, 32))
    statistics, expected = calibrate(graph, IMAGES), logits(graph, IMAGES)
    plain, even = (
        np.abs(in_int8(*both)[0] - expected).mean() for both in ((graph, statistics), equalise(graph, statistics))
    )
    assert even < plain / 10


@pytest.mark.parametrize("factors", [np.zeros(32), np.tile([1, 0, 1e-9, 1e-20], 8)])
def test_dead_channels_still_load_under_xnnpack(factors):
    graph = lopsided(factors)
    assert in_int8(*equalise(graph, calibrate(graph, IMAGES)))[1].partitions == 1


def test_pruning_takes_the_channels_that_do_nothing_first():
    graph = lopsided(np.tile([1.0, 0.0], 16))
    pruned = Pruner(graph, calibrate(graph, IMAGES), IMAGES).pruned(0.25)
    assert (pruned["made"].channels, pruned["read"].channels) == (16, 32)
    np.testing.assert_allclose(logits(pruned, IMAGES), logits(graph, IMAGES), atol=1e-3)


def test_pruning_turns_hard_swish_into_relu_and_leaves_other_gates():
    def middle(x):
        x = conv(layers.Activation("hard_swish")(conv(x, name="made")), name="read")
        return layers.Multiply()([x, conv(x, activation="hard_sigmoid")])

    graph = rewrite(from_keras(around(middle)))
    pruned = Pruner(graph, calibrate(graph, IMAGES), IMAGES).pruned(0.01)
    assert [[node.op for node in one.nodes.values()].count("mul") for one in (graph, pruned)] == [2, 1]
    assert pruned["made"].clip == RELU and pruned["read"].inputs == ("made",)


def test_sparsity_survives_training(rng):
    graph = rewrite(from_keras(around(lambda x: conv(x, kernel=3, name="large"))))
    statistics = calibrate(graph, IMAGES)
    adjustable = TrainableGraph(sparsify(graph, statistics, 0.6), statistics)
    for variable in adjustable.trainable_variables:
        variable.assign(rng.normal(0, 0.1, variable.shape))
    assert (adjustable.adjusted()["large"].kernel == 0).mean() == pytest.approx(0.6, abs=0.01)


def test_outputs_are_found_by_name_in_either_order(monkeypatch):
    graph = rewrite(from_keras(around(lambda x: x)))
    statistics = calibrate(graph, IMAGES)
    expected = in_int8(graph, statistics)[0]
    monkeypatch.setattr(Graph, "outputs", ["heatmaps", "logits"])
    assert (in_int8(graph, statistics)[0] == expected).all()


@pytest.mark.parametrize("head", [layers.Flatten, layers.GlobalMaxPooling2D])
def test_other_heads_convert_without_heat_maps(head):
    model = around(layers.MaxPooling2D(4), head=lambda x: layers.Dense(3)(layers.Dense(8, "relu")(head()(x))))
    graph = rewrite(from_keras(model))
    assert graph.outputs == ["logits"]
    expected = model(IMAGES).numpy()
    assert np.abs(in_int8(graph, calibrate(graph, IMAGES))[0] - expected).max() < 0.04 * np.ptp(expected)


def test_the_extent_is_where_the_network_really_looks(rng):
    # Each cell copies the pixel three to the right of its window's middle.
    kernel = np.zeros((7, 7, 3, 1))
    kernel[3, 6] = 1
    copy = layers.Conv2D(1, 7, padding="same", use_bias=False)
    head = [layers.GlobalAveragePooling2D(), layers.Dense(2)]
    model = keras.Sequential([keras.Input((20, 40, 3)), copy, *head])
    copy.set_weights([kernel])
    extent = heatmap_extent(rewrite(from_keras(model)), rng.integers(0, 256, (16, 20, 40, 3), np.uint8))
    assert extent == pytest.approx((3 / 40, 0, 43 / 40, 1), abs=0.003)


@pytest.mark.parametrize(
    "layer",
    [
        layers.LayerNormalization(name="odd"),
        layers.Activation("gelu", name="odd"),
        layers.Conv2D(32, 3, dilation_rate=2, name="odd"),
        layers.AveragePooling2D(3, 1, "same", name="odd"),
    ],
)
def test_a_layer_without_an_int8_form_is_named(layer):
    with pytest.raises(UnsupportedError, match="odd"):
        from_keras(around(layer))
