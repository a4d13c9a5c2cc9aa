import numpy as np
import pytest

from converter.graph.builder import UnsupportedNetworkError
from converter.graph.execute import compute_outputs
from converter.importers.keras_graph import from_keras
from tests.converter.networks import build_model, import_graph, layers, make_images, randomise_weights
from trainer.backend import keras


@pytest.mark.parametrize("application", ["MobileNetV3Small", "MobileNetV2", "EfficientNetB0"])
def test_a_nested_keras_application_is_read_exactly(application):
    keras.utils.set_random_seed(0)
    base = getattr(keras.applications, application)(input_shape=(64, 64, 3), include_top=False, weights=None)
    head = [layers.GlobalAveragePooling2D(), layers.Dropout(0.2), layers.Dense(3)]
    model = randomise_weights(keras.Sequential([keras.Input((64, 64, 3)), layers.Rescaling(0.5, -1), base, *head]))
    images = make_images(8, (64, 64))
    for layer in base.layers:
        layer.momentum = 0.0
    model(images, training=True)  # Settles the batch norms, or random weights would blow the signal up.
    expected = model(images).numpy()
    outputs = compute_outputs(import_graph(model), images)
    np.testing.assert_allclose(outputs["logits"][:, 0, 0], expected, atol=1e-3 * np.abs(expected).max())
    assert outputs["heatmaps"].shape == (8, 2, 2, 3)


@pytest.mark.parametrize(
    "layer",
    [
        layers.LayerNormalization(name="odd"),
        layers.Activation("gelu", name="odd"),
    ],
)
def test_a_layer_without_an_int8_form_is_named(layer):
    with pytest.raises(UnsupportedNetworkError, match="odd"):
        from_keras(build_model(layer))
