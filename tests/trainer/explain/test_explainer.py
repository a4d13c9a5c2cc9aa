import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from edge.errors import ConfigError, ModelError
from edge.vision.card import Task
from tests.trainer.explain.tiny_networks import every_network
from trainer.explain import METHODS, parse_methods
from trainer.explain.explainer import Explainer, choose_sheet_paths


@every_network
def test_every_method_gives_a_panel_or_its_reason(kind, tiny_network, leaves):
    sheet = Explainer(tiny_network(kind), METHODS, labels=["Rust"]).build_sheet(leaves[0])
    shap_map = [] if kind == "vit" else ["SHAP"]
    assert [[panel.title for panel in row] for row in sheet.rows] == [
        ["rust", "Grad-CAM", "Integrated Gradients", "LIME", *shap_map, "SHAP by feature"],
        ["Input", "Activations", "Filters"],
    ]
    assert len(sheet.omissions) == (1 if kind == "vit" else 0)
    assert sheet.aspect == 2


@pytest.mark.parametrize(
    ("method", "layer", "reason"),
    [("filters", "features", "no filters to draw"), ("gradcam", "head_pool", "no places in it")],
)
def test_a_method_that_does_not_apply_says_why(method, layer, reason, tiny_network, leaves):
    with pytest.raises(ModelError, match=reason):
        Explainer(tiny_network("pooled"), [method], layer=layer).build_sheet(leaves[0])


@pytest.mark.parametrize(("threshold", "rows"), [(0.0, 3), (1.0, 1)])
def test_each_label_found_has_a_row_or_else_the_likeliest(threshold, rows, tiny_network, leaves):
    task = Task(labels=("a", "b", "c"), multi_label=True, thresholds=(threshold,) * 3)
    network = replace(tiny_network("pooled"), task=task)
    ranked = np.argsort(-network.compute_logits(network.read_input(leaves[0])[None])[0])
    sheet = Explainer(network, ["gradcam"]).build_sheet(leaves[0])
    assert [row[0].title for row in sheet.rows] == [task.labels[label] for label in ranked[:rows]]


def test_labels_stay_text_in_a_sheet_of_all_methods(tiny_network, leaves, tmp_path):
    label = r"$\rust$ <b>锈病"
    network = replace(tiny_network("pooled"), task=Task(labels=(label, "b", "c")))
    Explainer(network, METHODS, labels=[label]).build_sheet(leaves[0]).write(tmp_path / "sheet.svg")
    assert r"$\rust$ &lt;b&gt;锈病" in (tmp_path / "sheet.svg").read_text(encoding="utf-8")


def test_methods_go_by_several_names():
    assert parse_methods(["Integrated-Gradients", "grad-cam", "ig", "integrated_gradients"]) == ("ig", "gradcam")
    assert parse_methods(["all"]) == METHODS


def test_no_sheet_takes_the_place_of_a_photo_or_of_another_sheet(tmp_path):
    photos = [tmp_path / "a.jpg", Path("other/A.png"), tmp_path / "a.ig.png"]
    names = [path.name for path in choose_sheet_paths(photos, ["ig"], tmp_path)]
    assert names == ["a.2.ig.png", "A.3.ig.png", "a.ig.ig.png"]


def test_out_may_not_be_the_photo(leaves, tmp_path):
    photo = Path(shutil.copy(leaves[0], tmp_path))
    with pytest.raises(ConfigError, match="would be lost"):
        choose_sheet_paths([photo], ["ig"], tmp_path / "sub" / ".." / photo.name)
