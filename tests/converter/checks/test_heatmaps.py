import numpy as np
import pytest

from converter.checks.heatmaps import measure_extent
from edge.cameras.drawing import DISEASES, draw_leaf
from leafedge import Diagnoser
from tests.converter.networks import import_graph, layers
from trainer.backend import keras, tf
from trainer.networks.keras_file import load_keras


def test_the_heat_map_is_grad_cam(run, model, rng):
    network = load_keras(run / "model.keras")
    with_features = keras.Model(network.input, [network.get_layer("features").output, network.output])
    diagnoser = Diagnoser(model)
    for disease in DISEASES * 4:
        label = diagnoser.card.task.labels.index(disease)
        photo = draw_leaf(rng, [disease]).pixels
        image = diagnoser.card.framing.place(photo)[0]
        with tf.GradientTape() as tape:
            features, logits = with_features(image[None].astype(np.float32))
            score = logits[0, label]
        weights = tf.reduce_mean(tape.gradient(score, features), (0, 1, 2))
        grad_cam = np.maximum(features[0].numpy() @ weights.numpy(), 0)
        exported = diagnoser.infer(photo)["heatmaps"][..., label]
        assert np.corrcoef(grad_cam.ravel(), np.maximum(exported, 0).ravel())[0, 1] >= 0.95


def test_the_lesion_map_puts_the_hotspot_on_a_lesion(model, rng):
    diagnoser = Diagnoser(model)
    hits = 0
    for disease in DISEASES * 10:
        leaf = draw_leaf(rng, [disease], size=(320, 240))
        spot = np.multiply(diagnoser.diagnose(leaf.pixels).hotspot[::-1], leaf.lesions.shape)
        hits += np.linalg.norm(np.argwhere(leaf.lesions) - spot, axis=1).min() <= 6
    assert hits >= 18


def test_the_extent_is_where_the_network_really_looks(rng):
    # Each cell copies the pixel three to the right of its window's middle.
    keras.utils.set_random_seed(0)
    kernel = np.zeros((7, 7, 3, 1))
    kernel[3, 6] = 1
    copy = layers.Conv2D(1, 7, padding="same", use_bias=False)
    model = keras.Sequential([keras.Input((20, 40, 3)), copy, layers.GlobalAveragePooling2D(), layers.Dense(2)])
    copy.set_weights([kernel])
    extent = measure_extent(import_graph(model), rng.integers(0, 256, (16, 20, 40, 3), np.uint8))
    assert extent == pytest.approx((3 / 40, 0, 43 / 40, 1), abs=0.003)
