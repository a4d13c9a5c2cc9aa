"""What every edge network must do: match its checkpoint, and survive saving, pruning and export."""

import numpy as np
import pytest

from converter.graph.rewrite import rewrite
from converter.graph.to_tflite import to_flatbuffer
from converter.importers.keras_graph import from_keras
from converter.pruning.channels import Pruner
from converter.quantization.calibrate import calibrate
from converter.quantization.equalise import equalise
from converter.quantization.quantize import choose_scales, round_weights
from edge.cameras.drawing import DISEASES, draw_leaf
from edge.vision.runtime import Runtime
from tests.converter.networks import logits
from trainer.backend import keras
from trainer.networks import EDGE_NETWORKS, build_network
from trainer.networks.keras_file import load_keras
from trainer.networks.parts import IMAGENET_MEAN
from trainer.recipes.schema import Recipe
from trainer.training.fused_norm import use_fused_batch_norm

# From timm 1.0.32 on `draw_waves()`: the mean over channels of the last feature map's first six cells.
TIMM_FEATURES = {
    "mobilenet-v2": [0.2105, 0.4134, 0.4816, 0.1982, 0.6346, 0.8379],
    "mobilenet-v3-small": [0.8162, 0.2738, 0.158, 0.3102, 0.3241, 0.2002],
    "mobilenet-v3-large": [0.2499, 0.0293, -0.006, 0.0765, 0.0437, 0.0732],
    "mobilenet-v4-small": [0.064, 0.0613, 0.0312, 0.0283, 0.0625, 0.058],
    "se-densenet-121": [0.584, 0.7352, 0.664, 0.4462, 0.8212, 1.0213],
}


def draw_waves():
    y, x, colour = np.mgrid[:96, :128, :3]
    return np.round(127 + 120 * np.sin(x / (5 + colour)) * np.cos(y / (9 - 2 * colour) + x * y / 900))[None]


@pytest.mark.parametrize("name", TIMM_FEATURES)
def test_a_network_computes_what_its_checkpoint_does_in_pytorch(name):
    model = build_network(Recipe(network=name, size=(128, 96)), 2)
    for layer in model.layers:
        if layer.name.endswith("_se_expand"):
            layer.bias.assign(np.full(layer.bias.shape, 30.0))  # Fully open, as if the new gate were not there.
    # We pad the photo with black, and PyTorch with the mean colour.
    stem = model.get_layer("stem_pad")
    padded = np.asarray(stem(draw_waves() - IMAGENET_MEAN)) + IMAGENET_MEAN
    features = keras.Model(stem.output, model.get_layer("features").input)(padded).numpy()
    np.testing.assert_allclose(features.mean(axis=-1).ravel()[:6], TIMM_FEATURES[name], atol=2e-4)


@pytest.mark.parametrize("name", EDGE_NETWORKS)
def test_a_network_saves_prunes_and_exports_at_an_odd_size(name, tmp_path, rng):
    model = build_network(Recipe(network=name, size=(100, 75)), 4)
    images = np.stack([draw_leaf(rng, DISEASES[: n % 3], size=(100, 75)).pixels for n in range(16)])
    head = model.get_layer("head_logits")
    head.kernel.assign(rng.normal(0, 0.03, head.kernel.shape))
    with use_fused_batch_norm(model):
        trained = model(images, training=True)
    assert trained.shape == (16, 4)
    model.save(tmp_path / "model.keras")
    expected = model(images).numpy()

    graph = rewrite(from_keras(load_keras(tmp_path / "model.keras")))
    np.testing.assert_allclose(logits(graph, images), expected, atol=2e-3)
    pruned = Pruner(graph, calibrate(graph, images), images).prune(0.3)
    assert pruned.multiply_adds <= 0.7 * graph.multiply_adds
    equalised, statistics = equalise(pruned, calibrate(pruned, images))
    scales = choose_scales(equalised, statistics)
    runtime = Runtime(to_flatbuffer(equalised, scales, round_weights(equalised, scales, statistics)))
    assert runtime.input_size == (100, 75)
    assert runtime.coverage().partitions == 1
    assert runtime.shapes["heatmaps"][2] == 4
    results = []
    for image in images:
        runtime.input()[:] = image
        results.append(runtime.run()["logits"])
    assert np.corrcoef(np.ravel(results), logits(pruned, images).ravel())[0, 1] > 0.9


def test_the_light_densenet_has_under_two_megabytes_of_weights():
    assert build_network(Recipe(network="se-densenet-lite", weights="random"), 6).count_params() < 1_700_000
