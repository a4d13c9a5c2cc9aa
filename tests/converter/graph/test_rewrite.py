import numpy as np
import pytest

from converter.importers.keras_graph import from_keras
from converter.quantization.calibrate import calibrate
from tests.converter.networks import IMAGES, build_model, import_graph, layers, logits, run_in_int8
from trainer.backend import keras


def test_rewrites_leave_the_float_result_unchanged(small_network):
    model, rewritten, _ = small_network
    for graph in (from_keras(model), rewritten):
        np.testing.assert_allclose(keras.ops.softmax(logits(graph, IMAGES)), model(IMAGES), atol=1e-5)


@pytest.mark.parametrize("pool", [layers.Flatten, layers.GlobalMaxPooling2D])
def test_other_heads_are_left_as_they_are(pool):
    model = build_model(layers.MaxPooling2D(4), head=lambda x: layers.Dense(3)(layers.Dense(8, "relu")(pool()(x))))
    graph = import_graph(model)
    assert graph.outputs == ["logits"]
    expected = model(IMAGES).numpy()
    result = run_in_int8(graph, calibrate(graph, IMAGES))
    assert np.abs(result.logits - expected).max() < 0.04 * np.ptp(expected)
