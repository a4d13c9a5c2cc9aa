import numpy as np
import pytest

from edge.vision.card import Task
from edge.vision.verdict import to_scores
from trainer.backend import keras
from trainer.explain.gradcam import grad_cam
from trainer.networks import build_network
from trainer.networks.attention import AverageScores, kernel_attention
from trainer.networks.backbones import at_size
from trainer.networks.keras_file import load_keras
from trainer.recipes.schema import Recipe


def swish(x):
    return x / (1 + np.exp(-x))


def test_kernel_attention_equals_its_quadratic_form(rng):
    query, key, value = rng.normal(1, 1, (3, 2, 30, 8)).astype(np.float32)
    weights = swish(query) @ swish(key).swapaxes(1, 2)
    expected = weights / weights.sum(axis=-1, keepdims=True) @ value
    np.testing.assert_allclose(kernel_attention(query, key, value), expected, atol=1e-4)


def test_kernel_attention_stays_finite_when_its_weights_cancel(rng):
    query, key, value = rng.normal(size=(3, 1, 5, 4)).astype(np.float32)
    assert np.isfinite(kernel_attention(query * 0, key, value)).all()


@pytest.mark.parametrize("multi_label", [False, True])
def test_an_ensemble_averages_scores(multi_label, rng):
    task = Task(labels=("a", "b", "c"), multi_label=multi_label, thresholds=(0.5,) * 3 * multi_label)
    members = rng.normal(0, 4, (2, 5, 3)).astype(np.float32)
    averaged = AverageScores(multi_label)(list(members)).numpy()
    np.testing.assert_allclose(to_scores(averaged, task), to_scores(members, task).mean(axis=0), atol=1e-5)


@pytest.mark.parametrize(
    "settings",
    [
        {"network": "sanet"},
        {"network": "efficientnet-b0", "weights": "imagenet"},
        {"network": "xception+cnn"},
        {"network": "vgg19", "dense": 8},
    ],
    ids=lambda settings: settings["network"],
)
def test_a_large_network_reloads_and_has_a_heat_map(settings, tmp_path, rng):
    model = build_network(Recipe(size=(96, 80), **{"weights": "random"} | settings), 3)
    for variable in model.trainable_variables:
        if not variable.numpy().any() and variable.name in ("kernel", "share"):
            variable.assign(rng.normal(0, 0.1, variable.shape))
    images = rng.integers(0, 256, (2, 80, 96, 3), np.uint8)
    model.save(tmp_path / "model.keras")
    loaded = load_keras(tmp_path / "model.keras")
    np.testing.assert_allclose(loaded(images), model(images), rtol=1e-4, atol=1e-6)
    maps = grad_cam(loaded, images[[0, 0, 0]], [0, 1, 2])
    assert maps.ndim == 3
    assert maps.max() == 1


def tiny_vit():
    import keras_hub

    keras.utils.set_random_seed(0)
    return keras_hub.models.ViTBackbone((64, 64, 3), 16, num_layers=2, num_heads=2, hidden_dim=8, mlp_dim=8)


def test_a_vit_takes_another_size_and_has_a_heat_map(rng):
    image = keras.Input((48, 96, 3))
    tokens = at_size(tiny_vit(), (48, 96, 3))(keras.layers.Rescaling(1 / 255)(image))
    model = keras.Model(image, keras.layers.Dense(2)(tokens[:, 0]))
    maps = grad_cam(model, rng.integers(0, 256, (4, 48, 96, 3), np.uint8), [0, 1, 0, 1])
    assert (maps.shape, maps.max()) == ((4, 3, 6), 1)
