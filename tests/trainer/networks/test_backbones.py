import numpy as np
import pytest

from trainer.backend import keras
from trainer.explain.gradcam import compute_grad_cam
from trainer.networks import build_network
from trainer.networks.backbones import resize_vit
from trainer.networks.keras_file import load_keras
from trainer.recipes.schema import Recipe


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
    for variable in model.trainable_variables:  # Those that start at zero would hide the rest of the network.
        if not variable.numpy().any() and variable.name in ("kernel", "share"):
            variable.assign(rng.normal(0, 0.1, variable.shape))
    # A random head can have a blank heat map for every label: all its ReLUs may be off, or all its evidence negative.
    # With each layer's second unit as the opposite of its first, one ReLU is on and one label has positive evidence.
    for layer in model.layers:
        if layer.name.startswith(("head_dense", "head_logits")):
            kernel = layer.kernel.numpy()
            kernel[:, 1] = -kernel[:, 0]
            layer.kernel.assign(kernel)
    images = rng.integers(0, 256, (2, 80, 96, 3), np.uint8)
    model.save(tmp_path / "model.keras")
    loaded = load_keras(tmp_path / "model.keras")
    np.testing.assert_allclose(loaded(images), model(images), rtol=1e-4, atol=1e-6)
    maps = compute_grad_cam(loaded, images[[0, 0, 0]], [0, 1, 2])
    assert maps.ndim == 3
    assert maps.max() == 1


def build_tiny_vit():
    import keras_hub

    return keras_hub.models.ViTBackbone((64, 64, 3), 16, num_layers=2, num_heads=2, hidden_dim=8, mlp_dim=8)


def test_a_vit_takes_another_size_and_has_a_heat_map(rng):
    image = keras.Input((48, 96, 3))
    tokens = resize_vit(build_tiny_vit(), (48, 96, 3))(keras.layers.Rescaling(1 / 255)(image))
    model = keras.Model(image, keras.layers.Dense(2)(tokens[:, 0]))
    maps = compute_grad_cam(model, rng.integers(0, 256, (4, 48, 96, 3), np.uint8), [0, 1, 0, 1])
    assert (maps.shape, maps.max()) == ((4, 3, 6), 1)
