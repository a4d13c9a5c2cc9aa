import shutil
from pathlib import Path

import pytest

from edge.errors import ConfigError
from edge.vision.photo import read_photo
from tests.cli import leafedge
from trainer.explain.destinations import destinations
from trainer.explain.methods import METHODS, methods_named


def test_several_methods_make_one_sheet(run, leaves, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = leafedge("explain", run, leaves[0], "--method", "grad-cam,activations", "--method", "filters")
    assert result.stdout.endswith("-> explanations/0.gradcam+activations+filters.png\n")
    assert result.stderr == ""
    assert read_photo("explanations/0.gradcam+activations+filters.png").std() > 30


def test_an_unreadable_photo_is_named_and_the_rest_go_on(run, leaves, tmp_path):
    result = leafedge("explain", run, tmp_path / "lost.jpg", leaves[0], "--out", tmp_path, status=1)
    assert "lost.jpg: No such file" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["0.gradcam.png"]


def test_layers_are_listed_without_a_photo(run):
    lines = leafedge("explain", run, "--list-layers").stdout.splitlines()
    assert lines[-1].split()[:2] == ["features", "5x5,"]


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--method", "lyme"], "did you mean 'lime'?"),
        (["--label", "bean_rost"], "did you mean 'bean_rust'?"),
        (["--layer", "nothing"], "--list-layers"),
        (["--method", "ig", "--layer", "features"], "--layer is only for"),
        (["--out", "sheet.gif"], ".png"),
    ],
)
def test_a_mistake_is_one_line(options, advice, run, leaves):
    (line,) = leafedge("explain", run, leaves[0], *options, status=1).stderr.splitlines()
    assert advice in line


def test_a_model_file_is_sent_back_for_its_run(leaves):
    assert "give the run" in leafedge("explain", "model.tflite", leaves[0], status=1).stderr


def test_methods_go_by_several_names():
    assert methods_named(["Integrated-Gradients", "grad-cam", "ig", "integrated_gradients"]) == ("ig", "gradcam")
    assert methods_named(["all"]) == METHODS


def test_no_sheet_takes_the_place_of_a_photo_or_of_another_sheet(tmp_path):
    photos = [tmp_path / "a.jpg", Path("other/A.png"), tmp_path / "a.ig.png"]
    names = [path.name for path in destinations(photos, ["ig"], tmp_path)]
    assert names == ["a.2.ig.png", "A.3.ig.png", "a.ig.ig.png"]


def test_out_may_not_be_the_photo(leaves, tmp_path):
    photo = Path(shutil.copy(leaves[0], tmp_path))
    with pytest.raises(ConfigError, match="would be lost"):
        destinations([photo], ["ig"], tmp_path / "sub" / ".." / photo.name)
