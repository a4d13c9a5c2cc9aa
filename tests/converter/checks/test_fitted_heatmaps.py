import numpy as np
import pytest

from converter.checks.fitted_heatmaps import add_fitted_heatmaps, find_layer_to_fit, unmark_untested
from converter.checks.marks import choose_marks
from converter.graph.ir import Graph
from converter.graph.to_tflite import to_flatbuffer
from converter.quantization.quantize import QuantizedGraph, add_int8_nodes
from edge.vision.card import ModelCard, Task
from edge.vision.model import Model
from edge.vision.model_file import ModelFile
from tests.converter.checks.test_marks import BROWN, GREEN, LABELS, SIDE, draw_photos
from tests.converter.networks import build_model, import_graph, layers
from trainer.backend import keras

CELL_PIXELS = 16
TASK = Task(labels=LABELS, healthy=("healthy",))
PHOTOS, TARGETS = draw_photos()
HEALTHY_PHOTOS = np.where((PHOTOS[::2] == BROWN).all(axis=-1, keepdims=True), np.uint8(GREEN), PHOTOS[::2])
TRAINING_PHOTOS = np.concatenate([PHOTOS, HEALTHY_PHOTOS])


def build_quantized_graph(to_vector):
    """Build a network that finds brown and yellow pixels, under a head of two dense layers."""
    colours, hidden, last = layers.Conv2D(2, 1, activation="relu"), layers.Dense(2, "relu"), layers.Dense(3)
    body = [keras.Input((SIDE, SIDE, 3)), colours, layers.AveragePooling2D(CELL_PIXELS)]
    network = keras.Sequential([*body, to_vector(), hidden, last])
    colours.set_weights([np.array([[1, -1, 0], [1, 1, 0]]).T.reshape(1, 1, 3, 2) / 60, np.array([-10, -220]) / 60])
    cells = hidden.kernel.shape[0] // 2
    hidden.set_weights([np.tile(np.diag([800, 12]), (cells, 1)) / cells, np.zeros(2)])
    last.set_weights([np.eye(3)[1:], np.array([0, -1, -1])])
    nodes = list(import_graph(network).nodes.values())
    return add_int8_nodes(QuantizedGraph(Graph([]), {}, {}, {}), nodes, TRAINING_PHOTOS)


def pack(quantized):
    card = ModelCard(name="test", crop="test", task=TASK, input_size=(SIDE, SIDE), network="test")
    return ModelFile(to_flatbuffer(quantized.graph, quantized.scales, quantized.weights), card)


@pytest.fixture(scope="module", params=[layers.Flatten, layers.GlobalAveragePooling2D])
def files(request):
    """The int8 file of such a network, without the fitted maps and with them."""
    plain = build_quantized_graph(request.param)
    return pack(plain), pack(add_fitted_heatmaps(plain, find_layer_to_fit(plain.graph), TRAINING_PHOTOS, TASK))


def test_the_map_peaks_on_the_spot_and_leaves_the_logits_alone(files):
    plain, fitted = map(Model, files)
    assert fitted.runtime.shapes["heatmaps"] == (8, 8, 3)
    assert fitted.runtime.coverage().partitions == 1
    for photo in PHOTOS[::2]:
        outputs = fitted.infer(photo).outputs
        assert (outputs["logits"] == plain.infer(photo).outputs["logits"]).all()
        heat = outputs["heatmaps"][..., LABELS.index("spot")]
        peak = (np.array(np.unravel_index(heat.argmax(), heat.shape)) + 0.5) * CELL_PIXELS
        spot = np.argwhere((photo == BROWN).all(axis=-1)).mean(axis=0)
        assert np.abs(peak - spot).max() <= CELL_PIXELS * 0.6
        assert heat.max() > 0 > np.median(heat)


def test_only_a_disease_that_passes_the_occlusion_test_is_outlined(files):
    _, file = files
    assert choose_marks(file, PHOTOS, TARGETS) == {"spot": "grad_cam", "yellowing": "none"}
    marks = unmark_untested(file.with_card(marks={"spot": "grad_cam"})).card.marks
    assert marks == {"spot": "grad_cam", "yellowing": "none"}


def test_the_fit_is_to_the_last_map_that_is_fine_enough():
    def block(x):
        x = layers.MaxPooling2D(name="fine")(x)
        return layers.MaxPooling2D()(layers.Conv2D(8, 3, activation="relu")(x))

    graph = import_graph(build_model(block, head=lambda x: layers.Dense(3)(layers.Flatten()(x))))
    assert find_layer_to_fit(graph).name == "fine"
    assert find_layer_to_fit(import_graph(build_model(block))) is None, "a pooled linear head has exact maps"
