import numpy as np
import pytest

from edge.errors import DataError
from tests.trainer.data.drawn_sets import make_dataset, write_leaves
from trainer.data.dataset import Dataset
from trainer.data.healthy import LabelMeanings, LabelQuestionError, build_task, find_label_meanings
from trainer.data.readers.layout import read_data


@pytest.mark.parametrize(
    ("labels", "expected"),
    [(("Tomato___healthy", "unhealthy", "not healthy"), ("Tomato___healthy",)), (("Leaf smut", "blast"), ())],
)
def test_healthy_is_worked_out(tmp_path, labels, expected):
    write_leaves(tmp_path, *(f"{label}/a.jpg" for label in labels))
    assert find_label_meanings(read_data(tmp_path).train).healthy == expected


def test_healthy_is_asked_for_when_names_do_not_say():
    photos = make_dataset(["1.jpg", "2.jpg"], ["a", "b"])
    with pytest.raises(DataError, match="--healthy"):
        find_label_meanings(photos)
    assert find_label_meanings(photos, ["B"]).healthy == ("b",)


def make_classes(names):
    """Build a set with one photo for each of the comma-separated names."""
    labels = tuple(names.split(","))
    return Dataset(tuple(f"{label}.jpg" for label in labels), labels, np.eye(len(labels), dtype=bool))


@pytest.mark.parametrize(
    ("labels", "options", "healthy", "background"),
    [
        ("Background_without_leaves,healthy,rust", {}, ("healthy",), ("Background_without_leaves",)),
        ("not_a_leaf,blast,smut", {}, (), ("not_a_leaf",)),
        ("healthy,other disease,not healthy,ground nut rosette", {}, ("healthy",), ()),
        ("healthy,other,rust", {"no_leaf": ["Other"]}, ("healthy",), ("other",)),
        ("dirt,healthy,rust", {"no_leaf": ["dirt"]}, ("healthy",), ("dirt",)),
        ("background,healthy,other", {"no_leaf": ["none"]}, ("healthy",), ("background",)),
        ("background,rust", {"healthy": ["background"]}, ("background",), ()),
        ("None,rust", {"healthy": ["none"]}, ("None",), ()),
        ("None,healthy,rust", {"healthy": ["None"]}, ("None", "healthy"), ()),
        ("good,normal,rust", {"healthy": ["good"]}, ("good",), ()),
        ("None,other,rust", {"healthy": ["None"], "no_leaf": ["none"]}, ("None",), ()),
        ("None,a,b", {"healthy": ["none"], "no_leaf": ["None"]}, (), ("None",)),
    ],
)
def test_labels_get_their_meanings_from_names_and_options(labels, options, healthy, background):
    task = build_task(make_classes(labels), **options)
    assert (task.healthy, task.background) == (healthy, background)


@pytest.mark.parametrize("label", ["other", "None", "Unknown", "misc", "negative", "Tomato___other", "no_rust", "soil"])
@pytest.mark.parametrize("healthy", [None, ["healthy"]])
def test_a_name_that_could_mean_several_things_is_asked_about(label, healthy):
    with pytest.raises(LabelQuestionError, match=f"--no-leaf {label} if .* --healthy (healthy,)?{label} if"):
        build_task(make_classes(f"healthy,rust,{label}"), healthy)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("healthy,other,rust", {"no_leaf": ["otter"]}, "there is no label 'otter'; give --no-leaf"),
        ("other,rust", {"healthy": ["other"], "no_leaf": ["other"]}, "both name 'other'"),
        ("background,healthy", {}, "no disease to learn"),
        ("background,good,bad", {}, "cannot tell which label means healthy"),
        ("None,healthy,other,rust", {"no_leaf": ["other"]}, "what the label 'None' means"),
        ("healthy,misc,other,rust", {}, "Answer for 'other' too"),
    ],
)
def test_labels_that_make_no_task_are_refused(labels, options, message):
    with pytest.raises(DataError, match=message):
        build_task(make_classes(labels), **options)


def test_an_earlier_run_settles_its_own_labels_and_no_others():
    earlier = LabelMeanings(healthy=(), background=("other",), diseases=("unknown", "a"))
    task = build_task(make_classes("other,unknown,a,healthy,no leaf"), earlier=earlier)
    assert (task.healthy, task.background) == (("healthy",), ("other", "no leaf"))
    with pytest.raises(LabelQuestionError, match="'misc'"):
        build_task(make_classes("other,unknown,a,misc"), earlier=earlier)
    task = build_task(make_classes("other,unknown,a,misc"), no_leaf=["misc"], earlier=earlier)
    assert task.background == ("other", "misc")
