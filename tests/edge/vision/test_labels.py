import msgspec
import pytest

from edge.cameras.drawing import draw_leaf
from edge.vision.card import Task
from edge.vision.labels import add_background_labels, means_no_leaf
from edge.vision.model_file import ModelFile, load_model
from leafedge import Diagnoser


@pytest.mark.parametrize(
    "label", ["Background_without_leaves", "background", "no leaf", "not_a_leaf", "0-NonLeaf", "No plants", "sin hoja"]
)
def test_a_clear_name_means_no_leaf(label):
    assert means_no_leaf(label)


@pytest.mark.parametrize("label", ["no leaf spot", "rust_complex_background", "other", "None", "leaf", "healthy", "7"])
def test_another_name_does_not(label):
    assert not means_no_leaf(label)


@pytest.mark.parametrize(
    ("labels", "healthy", "expected"),
    [
        (("background", "healthy", "other"), ("healthy",), (("healthy",), ("background",))),
        (("background", "rust"), (), ((), ("background",))),
        (("background", "healthy", "rust"), ("background", "healthy"), (("healthy",), ("background",))),
        (("background", "rust"), ("background",), (("background",), ())),
        (("background", "healthy"), ("healthy",), (("healthy",), ())),
    ],
)
def test_an_old_task_gains_its_background_labels(labels, healthy, expected):
    task = add_background_labels(Task(labels=labels, healthy=healthy))
    assert (task.healthy, task.background) == expected


def test_a_model_file_of_format_1_says_no_leaf_for_its_background_label(rng):
    file = load_model("simulated")
    photo = draw_leaf(rng, ["bean_rust"]).pixels
    assert Diagnoser(file).diagnose(photo).labels == ["bean_rust"]

    labels = tuple("Background_without_leaves" if label == "bean_rust" else label for label in file.card.task.labels)
    old = ModelFile(file.network, file.card).with_card(
        format=1, task=msgspec.structs.replace(file.card.task, labels=labels), marks={}
    )
    diagnosis = Diagnoser(ModelFile.from_bytes(old.to_bytes())).diagnose(photo)
    assert (diagnosis.status, diagnosis.labels) == ("no_leaf", [])
