import cv2
import numpy as np
import pytest

from converter.checks.marks import choose_marks, measure_marks
from converter.graph.ir import RELU, Node
from converter.graph.to_tflite import to_flatbuffer
from converter.quantization.calibrate import calibrate
from converter.quantization.quantize import choose_scales, round_weights
from edge.cameras.drawing import DISEASES, draw_leaf
from edge.vision.card import ModelCard, Task
from edge.vision.model_file import ModelFile, load_model
from edge.vision.runtime import LESIONS
from tests.converter.networks import import_graph, layers
from trainer.backend import keras

SIDE = 128
LABELS = ("healthy", "spot", "yellowing")
GREEN, YELLOW, BROWN, GROUND = (40, 140, 40), (140, 140, 40), (120, 50, 20), (30, 30, 120)
FEATURES = ("spot", "yellowing", "ground")


def draw_photos(count=10):
    """Draw leaves of each disease in turn: green ones with a brown spot, and ones that are yellow all over."""
    rng = np.random.default_rng(0)
    photos = np.full((2 * count, SIDE, SIDE, 3), GROUND, np.uint8)
    for index, photo in enumerate(photos):
        cv2.circle(photo, (64, 64), 52, YELLOW if index % 2 else GREEN, cv2.FILLED)
        if index % 2 == 0:
            cv2.circle(photo, rng.integers(42, 86, 2).tolist(), 6, BROWN, cv2.FILLED)
    return photos, np.eye(3, dtype=bool)[[1, 2] * count]


def build_file(lesion_feature, *, multi_label=False):
    """Build an int8 network that counts brown and yellow pixels, and whose lesion map shows one of `FEATURES`."""
    colours = layers.Conv2D(3, 1, activation="relu")
    head = layers.Dense(3)
    pools = [layers.AveragePooling2D(8, name="fine"), layers.AveragePooling2D(2), layers.GlobalAveragePooling2D()]
    network = keras.Sequential([keras.Input((SIDE, SIDE, 3)), colours, *pools, head])
    kernel = np.array([[1, -1, 0], [1, 1, 0], [0, 0, 1]]).T.reshape(1, 1, 3, 3) / 60
    colours.set_weights([kernel, np.array([-10, -220, -60]) / 60])
    head.set_weights([np.array([[0, 800, 0], [0, 0, 12], [0, 0, 0]]), np.array([0, -1, -1])])
    graph = import_graph(network)
    if lesion_feature:
        probe = 30.0 * (np.array(FEATURES) == lesion_feature).reshape(1, 1, 3, 1)
        graph = graph.with_nodes([Node(LESIONS, "conv", ("fine",), (16, 16, 1), probe, np.zeros(1), clip=RELU)])
    statistics = calibrate(graph, draw_photos()[0])
    scales = choose_scales(graph, statistics)
    thresholds = (0.9, 0.5, 0.5) if multi_label else ()
    task = Task(labels=LABELS, healthy=("healthy",), multi_label=multi_label, thresholds=thresholds)
    card = ModelCard(name="test", crop="test", task=task, input_size=(SIDE, SIDE), fit="pad", network="test")
    return ModelFile(to_flatbuffer(graph, scales, round_weights(graph, scales, statistics)), card)


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_spot_keeps_the_lesion_map_and_a_whole_leaf_disease_gets_no_outline(multi_label):
    file = build_file("spot", multi_label=multi_label)
    assert choose_marks(file, *draw_photos()) == {"spot": "lesions", "yellowing": "none"}


@pytest.mark.parametrize("lesion_feature", ["ground", None])
def test_grad_cam_replaces_a_lesion_map_that_rings_the_background_or_is_missing(lesion_feature):
    assert choose_marks(build_file(lesion_feature), *draw_photos()) == {"spot": "grad_cam", "yellowing": "none"}


def test_hiding_a_spot_removes_its_evidence_and_hiding_plain_leaf_changes_nothing():
    drops, control_drops, _ = np.transpose(measure_marks(build_file("spot"), *draw_photos())["spot"]["lesions"])
    spot_share = np.pi * 6**2 / SIDE**2
    assert drops == pytest.approx(800 * spot_share, rel=0.1)
    assert control_drops == pytest.approx(0, abs=0.2)


def test_a_disease_that_is_found_in_too_few_photos_is_not_judged():
    file = build_file("spot")
    assert choose_marks(file, *draw_photos(7)) == {}
    photos, targets = draw_photos()
    assert choose_marks(file, photos, targets[:, [0, 2, 1]]) == {}


@pytest.mark.parametrize("size", [(160, 120), (90, 160)])
def test_a_trained_model_keeps_the_lesion_map_for_drawn_lesions(size, rng):
    file = load_model("simulated")
    diseases = DISEASES * 12
    photos = [draw_leaf(rng, [disease], size=size).pixels for disease in diseases]
    targets = np.array([[label == disease for label in file.card.task.labels] for disease in diseases])
    assert choose_marks(file, photos, targets) == dict.fromkeys(DISEASES, "lesions")
