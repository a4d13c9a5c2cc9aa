import json

import numpy as np
import pytest

from leafedge import Diagnoser
from tests.cli import leafedge
from tests.colours import write_colours
from trainer.backend import keras

layers = keras.layers
COLOURS = {"rust": (215, 150, 150), "healthy": (150, 215, 150), "blight": (150, 150, 215)}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_colours(tmp_path_factory.mktemp("own"), COLOURS, per_class=20, side=32)


def save_colour_model(path, *, pool=layers.GlobalAveragePooling2D, size=32, head=None):
    """Save a model for inputs from 0 to 1 whose outputs are red, green and blue: rust, healthy, blight."""
    head = np.eye(3) * 20 if head is None else head
    inner = keras.Sequential([keras.Input((size, size, 3)), layers.Conv2D(3, 1), layers.ReLU(6)])
    inner.layers[0].set_weights([np.eye(3)[None, None] * 20, np.full(3, -13.0)])
    ending = layers.Dense(head.shape[1], "softmax" if head.shape[1] > 1 else "sigmoid")
    model = keras.Sequential([keras.Input((size, size, 3)), inner, pool(), ending])
    ending.set_weights([head, np.zeros(head.shape[1])])
    model.save(path)
    return path


def convert(model, data, *options, status=0):
    out = model.with_suffix(".tflite")
    result = leafedge("convert", model, "--data", data, "--out", out, "--no-fine-tune", *options, status=status)
    assert out.exists() == (status == 0)
    return result


LABELS = ("--labels", "rust,healthy,blight")
INPUT_RANGE = ("--input-range", "0,1")


@pytest.mark.parametrize(
    ("pool", "has_heatmap"), [(layers.GlobalAveragePooling2D, True), (layers.GlobalMaxPooling2D, False)]
)
def test_a_model_converts_with_a_heat_map_if_its_head_allows(data, tmp_path, pool, has_heatmap):
    text = convert(save_colour_model(tmp_path / "m.keras", pool=pool), data, *LABELS, *INPUT_RANGE).stdout
    assert ("no heat map" in text) != has_heatmap
    diagnoser = Diagnoser(tmp_path / "m.tflite")
    assert diagnoser.diagnose(data / "blight/0.jpg").labels == ["blight"]
    assert ("heatmaps" in diagnoser.infer(data / "blight/0.jpg")) == has_heatmap
    # These diseases tint the whole picture, so a map of one is found to point at nothing.
    assert diagnoser.card.marks == ({"rust": "none", "blight": "none"} if has_heatmap else {})


def test_a_wrong_label_order_is_refused_with_the_right_one(data, tmp_path):
    text = convert(save_colour_model(tmp_path / "m.keras"), data, *INPUT_RANGE, status=1).stdout
    assert "chance level" in text
    assert "--labels rust,healthy,blight" in text


def test_a_wrong_input_range_is_refused_with_the_right_one(data, tmp_path):
    text = convert(save_colour_model(tmp_path / "m.keras"), data, *LABELS, status=1).stdout
    assert "chance level" in text
    assert "--input-range=0,1" in text


def test_one_sigmoid_stands_for_the_second_of_two_labels(data, tmp_path):
    two = tmp_path / "two"
    two.mkdir()
    for label in ("healthy", "rust"):
        (two / label).symlink_to(data / label)
    model = save_colour_model(tmp_path / "m.keras", head=np.array([[2.0], [-2.0], [0.0]]))
    assert json.loads(convert(model, two, *INPUT_RANGE, "--json").stdout)["validation"]["int8"]["accuracy"] == 1
    assert "1 outputs" in convert(save_colour_model(tmp_path / "n.keras", head=np.ones((3, 1))), data, status=1).stderr


def test_a_model_of_free_size_needs_one(data, tmp_path):
    model = save_colour_model(tmp_path / "m.keras", size=None)
    assert "--size" in convert(model, data, *LABELS, *INPUT_RANGE, status=1).stderr
    convert(model, data, *LABELS, *INPUT_RANGE, "--size", "48x32")
    assert Diagnoser(tmp_path / "m.tflite").card.input_size == (48, 32)


def test_code_in_a_model_file_is_not_loaded(data, tmp_path):
    keras.Sequential([keras.Input((32, 32, 3)), layers.Lambda(lambda x: x)]).save(tmp_path / "m.keras")
    assert "safe mode" in convert(tmp_path / "m.keras", data, status=1).stderr
