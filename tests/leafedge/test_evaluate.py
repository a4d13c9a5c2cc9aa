import json
import shutil

import pytest

from tests.cli import leafedge


def figures(*arguments):
    return json.loads(leafedge("evaluate", *arguments, "--json").stdout)


def test_a_run_and_its_model_score_alike_on_the_test_part(run, model, drawn):
    of_run, of_model = figures(run, drawn), figures(model, drawn)
    assert of_run["photos"] == of_model["photos"] == 30
    assert of_model["accuracy"] == pytest.approx(of_run["accuracy"], abs=0.04)
    assert of_model["accuracy"] >= 0.9


def test_labels_are_matched_by_name_not_by_position(drawn, tmp_path):
    shutil.copytree(drawn / "test/healthy", tmp_path / "Bean Rust")
    shutil.copytree(drawn / "test/healthy", tmp_path / "HEALTHY")
    result = figures("simulated", tmp_path)
    assert (result["labels"]["healthy"]["recall"], result["labels"]["bean_rust"]["recall"]) == (1, 0)
    assert result["accuracy"] == 0.5


def test_a_label_that_the_model_lacks_is_named(drawn, tmp_path):
    shutil.copytree(drawn / "test/healthy", tmp_path / "scab")
    assert "'scab'" in leafedge("evaluate", "simulated", tmp_path, status=1).stderr
