"""Where each method's map is drawn, for photos that the framing turns, pads and stretches."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from edge.vision.card import Task
from edge.vision.framing import Framing
from trainer.backend import keras
from trainer.explain.explainer import Explainer
from trainer.explain.lime import compute_lime
from trainer.explain.network import ExplainedNetwork

INPUT_SIZE = (64, 48)
LESION = (0.8, 0.3)
"""The lesion's centre, as fractions of the photo's width and height. No turn or mirror leaves it in place."""


def draw_photo(size, *, lesion=True, bright_corner=True):
    """Draw a green picture with a red spot. Its bright corner decides which way the framing turns it."""
    width, height = size
    pixels = np.full((height, width, 3), (40, 110, 40), np.uint8)
    pixels[: height // 2, : width // 2, 1] = 150 if bright_corner else 70
    if lesion:
        centre = (round(LESION[0] * width), round(LESION[1] * height))
        cv2.ellipse(pixels, centre, (width // 10, height // 7), 0, 0, 360, (240, 40, 40), cv2.FILLED)
    return pixels


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    """A network whose weights are set by hand, so that its one feature is redness."""
    image = keras.Input((INPUT_SIZE[1], INPUT_SIZE[0], 3))
    redness = keras.layers.Conv2D(1, 1, activation="relu")
    features = keras.layers.AveragePooling2D(4, name="features")(redness(image))
    head = keras.layers.Dense(2, name="head_logits")
    model = keras.Model(image, head(keras.layers.GlobalAveragePooling2D(name="head_pool")(features)))
    redness.set_weights([np.reshape([1.0, 0, 0], (1, 1, 3, 1)), np.array([-150.0])])
    head.set_weights([np.array([[1.0, 0]]), np.zeros(2)])
    healthy = tmp_path_factory.mktemp("healthy") / "leaf.png"
    Image.fromarray(draw_photo(INPUT_SIZE, lesion=False)).save(healthy)
    return ExplainedNetwork(model, Task(labels=("rust", "healthy"), healthy=("healthy",)), [healthy])


def find_mark(panel):
    """Draw a panel, and return the centre of its strongest marks as fractions of the photo."""
    axes = Figure().add_subplot()
    panel.draw(axes)
    if panel.title == "LIME":
        strength = axes.images[1].get_array()[..., 3]
    elif panel.title == "Activations":
        tile = axes.images[0].get_array()
        tile = tile[: (tile[:, 0] < 255).any(axis=-1).sum(), : (tile[0] < 255).any(axis=-1).sum()]
        strength = tile[..., 1]
    else:
        strength = axes.images[1].get_array()
        cross = axes.lines[0].get_xydata()[0] / strength.shape[::-1]
        assert cross == pytest.approx(LESION, abs=0.12), panel.title
    return np.argwhere(strength > 0.8 * strength.max()).mean(axis=0)[::-1] / strength.shape[::-1]


@pytest.mark.parametrize("fit", ["pad", "stretch"])
@pytest.mark.parametrize("size", [(120, 200), (200, 120), (360, 120), (150, 150)])
@pytest.mark.parametrize("bright_corner", [True, False])
def test_every_map_lies_on_the_lesion_of_the_upright_photo(network, fit, size, bright_corner, tmp_path):
    Image.fromarray(draw_photo(size, bright_corner=bright_corner)).save(tmp_path / "leaf.png")
    explainer = Explainer(replace(network, fit=fit), ["gradcam", "ig", "lime", "shap", "activations"], labels=["rust"])
    panels = {panel.title: panel for row in explainer.build_sheet(tmp_path / "leaf.png").rows for panel in row}
    for title in ("Grad-CAM", "Integrated Gradients", "LIME", "SHAP", "Activations"):
        assert find_mark(panels[title]) == pytest.approx(LESION, abs=0.05), title


def test_lime_credits_a_region_with_its_mirror_images(network):
    image, placement = Framing(INPUT_SIZE, "pad").place(draw_photo((360, 120)))
    (regions,) = compute_lime(network, image, placement, [0])
    logit = network.compute_logits(image[None])[0, 0]
    assert regions.segments.shape == (21, 64)
    assert regions.weights.sum() == pytest.approx(logit, rel=0.05)
