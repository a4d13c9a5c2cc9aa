import json
import shutil

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from edge.vision.card import ONLY_ALARMS, Checks, Task
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import ModelFile, load_model
from tests.cli import leafedge


def evaluate_json(*arguments):
    return json.loads(leafedge("evaluate", *arguments, "--json").stdout)


def write_multi_label_model(path, *, healthy=("healthy",)):
    """Write the simulated model with each output judged alone. Without `healthy`, that output is never found."""
    file = load_model("simulated")
    labels = (*file.card.task.labels[:2], *(healthy or ["scab"]))
    task = Task(labels=labels, healthy=healthy, multi_label=True, thresholds=(0.8, 0.8, 2.0))
    card = replace(file.card, task=task, checks=replace(file.card.checks, ood_limits={}))
    path.write_bytes(ModelFile(file.network, card).to_bytes())
    return path


def write_model(path, labels=("angular_leaf_spot", "bean_rust", "healthy"), healthy=("healthy",)):
    """Write the simulated model with these names for its outputs. It declines only dark photos."""
    file = load_model("simulated")
    card = replace(file.card, task=Task(labels=labels, healthy=healthy), checks=Checks(min_brightness=10))
    path.write_bytes(ModelFile(file.network, card).to_bytes())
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


def test_what_the_device_would_say_comes_first(drawn, tmp_path):
    shutil.copytree(drawn / "test/healthy", tmp_path / "data/healthy")
    shutil.copytree(drawn / "test/healthy", tmp_path / "data/beanrust")
    for number in range(5):
        Image.new("RGB", (300, 300)).save(tmp_path / f"data/healthy/dark-{number}.png")
    model = write_model(tmp_path / "m.tflite")
    result = evaluate_json(model, tmp_path / "data")
    assert [result[name] for name in ("right", "wrong", "diseased_called_healthy", "declined")] == [0.4, 0.4, 0.4, 0.2]
    assert result["declined_photos"] == [{"status": "poor_image", "reason": "dark", "photos": 5}]
    assert result["untaught"] == {}
    text = " ".join(leafedge("evaluate", model, tmp_path / "data").stdout.split())
    assert text.index("Right 40.0% (10/25") < text.index("poor_image: dark 20.0% (5)") < text.index("Accuracy")


def test_strictness_changes_what_is_declined_but_not_the_accuracy(drawn, tmp_path):
    (tmp_path / "bean_rust").mkdir()
    leaf, other = (Image.open(drawn / f"test/{name}/0000.jpg").resize((256, 256)) for name in ("bean_rust", "healthy"))
    for step, share in enumerate(np.linspace(0, 1, 30)):  # The rust fades, so some step is near each limit.
        Image.blend(leaf, other, share).save(tmp_path / f"bean_rust/{step}.png")
    results = {name: evaluate_json("simulated", tmp_path, "--strictness", name) for name in ("lenient", "strict")}
    for name, result in results.items():
        statuses = [answer.status for answer in Diagnoser("simulated", strictness=name).diagnose_many(tmp_path)]
        assert (result["strictness"], result["diseased_called_healthy"]) == (name, statuses.count("healthy") / 30)
    assert results["lenient"]["declined"] < results["strict"]["declined"]
    assert results["lenient"]["accuracy"] == results["strict"]["accuracy"]


def test_an_old_model_that_lacks_a_label_is_compared_with_a_new_one(drawn, tmp_path):
    shutil.copytree(drawn / "test/healthy", tmp_path / "data/healthy")
    shutil.copytree(drawn / "test/bean_rust", tmp_path / "data/scab")
    old = write_model(tmp_path / "old.tflite")
    new = write_model(tmp_path / "new.tflite", ("angular_leaf_spot", "scab", "healthy"))
    result = evaluate_json(old, new, tmp_path / "data")
    (before, after), (change,) = result["models"], result["differences"]
    assert (before["untaught"]["scab"]["given_another_name"], after["untaught"]) == (10, {})
    assert (before["wrong"], after["wrong"], change["wrong"], change["wrong_p_value"]) == (0.5, 0, -0.5, 2 / 2**10)
    assert "scab (model 1)" in leafedge("evaluate", old, new, tmp_path / "data").stdout


def test_a_model_that_can_only_alarm_is_said_to(drawn, tmp_path):
    model = write_model(tmp_path / "m.tflite", ("angular_leaf_spot", "bean_rust", "scab"), healthy=())
    assert ONLY_ALARMS in leafedge("evaluate", model, drawn).stdout
    result = evaluate_json(model, drawn)
    assert result["wrong_photos"]["healthy_called_diseased"] == result["untaught"]["healthy"]["photos"] == 10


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
