import json
import shutil

import pytest
from msgspec.structs import replace

from edge.vision.card import Task
from edge.vision.model_file import ModelFile, load_model
from tests.cli import leafedge


def evaluate_json(*arguments):
    return json.loads(leafedge("evaluate", *arguments, "--json").stdout)


def write_multi_label_model(path, *, healthy=("healthy",)):
    """Write the simulated model with each output judged alone. Without `healthy`, that output is never found."""
    file = load_model("simulated")
    labels = (*file.card.task.labels[:2], *(healthy or ["scab"]))
    task = Task(labels=labels, healthy=healthy, multi_label=True, thresholds=(0.8, 0.8, 2.0))
    path.write_bytes(ModelFile(file.network, replace(file.card, task=task)).to_bytes())
    return path


def test_a_run_and_its_model_score_alike_on_the_test_part(run, model, drawn):
    of_run, of_model = evaluate_json(run, model, drawn)["models"]
    assert of_run["photos"] == of_model["photos"] == 30
    assert of_model["accuracy"] == pytest.approx(of_run["accuracy"], abs=0.04)
    assert of_model["accuracy"] >= 0.9


def test_labels_are_matched_by_name_not_by_position(drawn, tmp_path):
    shutil.copytree(drawn / "test/healthy", tmp_path / "Bean Rust")
    shutil.copytree(drawn / "test/healthy", tmp_path / "HEALTHY")
    result = evaluate_json("simulated", tmp_path)
    assert (result["labels"]["healthy"]["recall"], result["labels"]["bean_rust"]["recall"]) == (1, 0)
    assert result["accuracy"] == 0.5


def test_a_label_that_the_model_lacks_is_named(drawn, tmp_path):
    shutil.copytree(drawn / "test/healthy", tmp_path / "scab")
    assert "'scab'" in leafedge("evaluate", "simulated", tmp_path, status=1).stderr


def test_the_part_that_was_measured_is_named(drawn, tmp_path):
    for part in ("train", "val"):
        shutil.copytree(drawn / "test", tmp_path / part)
    assert f"30 photos, the test part of {drawn}" in leafedge("evaluate", "simulated", drawn).stdout
    assert [evaluate_json("simulated", data)["part"] for data in (tmp_path, tmp_path / "val")] == ["val", "all"]


@pytest.mark.parametrize("healthy", [("healthy",), ()])
def test_a_multi_label_model_is_measured_on_class_folders(drawn, tmp_path, healthy):
    result = evaluate_json(write_multi_label_model(tmp_path / "m.tflite", healthy=healthy), drawn)
    assert result["multi_label"] is True
    assert (result["photos"], result["labels"]["bean_rust"]["photos"]) == (30, 10)
    assert result["accuracy"] >= result["exact_match"] > 0.7


def test_a_multi_label_csv_needs_a_write_multi_label_model(drawn, tmp_path):
    table = tmp_path / "leaves.csv"
    table.write_text("id,bean_rust,angular_leaf_spot,blurred\n0000,1,1,0\n0001,1,0,1\n0002,0,0,0\n")
    data = table, "--images", drawn / "test/bean_rust", "--labels", "bean_rust,angular_leaf_spot"
    assert "simulated is single-label" in leafedge("evaluate", "simulated", *data, status=1).stderr
    labels = evaluate_json(write_multi_label_model(tmp_path / "m.tflite"), *data)["labels"]
    assert [row["photos"] for row in labels.values()] == [1, 2, 1]


def test_models_are_set_side_by_side_with_the_same_figures_everywhere(drawn, tmp_path):
    printed = evaluate_json("simulated", "beans", drawn, "--report", tmp_path)
    (first, second), (change,) = printed["models"], printed["differences"]
    assert change["accuracy"] == pytest.approx(second["accuracy"] - first["accuracy"])
    assert change["accuracy"] == pytest.approx((change["better"] - change["worse"]) / 30)
    written = json.loads((tmp_path / "report.json").read_text())
    assert written["differences"] == printed["differences"]
    assert sum(written["models"][1]["confusion"][index][index] for index in range(3)) == round(30 * second["accuracy"])
    for text in (
        (tmp_path / "report.html").read_text(),
        leafedge("evaluate", "simulated", "beans", drawn).stdout,
    ):
        assert f"{change['accuracy']:+.1%}" in text


def test_an_unreadable_photo_is_named_and_a_mislabelled_one_is_shown(drawn, tmp_path):
    shutil.copytree(drawn / "test/bean_rust", tmp_path / "data/healthy")
    (tmp_path / "data/healthy/cut.jpg").write_bytes(b"no photo")
    assert "cut.jpg" in leafedge("evaluate", "simulated", tmp_path / "data", "--report", tmp_path, status=1).stderr
    written = json.loads((tmp_path / "report.json").read_text())
    assert (written["photos"], len(written["unreadable"])) == (10, 1)
    worst = written["mistakes"][0]
    assert (worst["kind"], worst["label"], worst["marked"]) == ("false_alarm", "bean_rust", True)
