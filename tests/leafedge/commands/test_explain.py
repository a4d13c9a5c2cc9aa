import pytest

from edge.cameras.drawing import draw_leaf
from edge.vision.photo import encode_jpeg, read_photo
from tests.cli import leafedge


@pytest.fixture
def photo(tmp_path_factory, rng):
    path = tmp_path_factory.mktemp("leaves") / "0.jpg"
    path.write_bytes(encode_jpeg(draw_leaf(rng, ["bean_rust"], size=(200, 100)).pixels))
    return path


def test_several_methods_make_one_sheet(run, photo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = leafedge("explain", run, photo, "--method", "grad-cam,activations", "--method", "filters")
    assert result.stdout.endswith("-> explanations/0.gradcam+activations+filters.png\n")
    assert result.stderr == ""
    assert read_photo("explanations/0.gradcam+activations+filters.png").std() > 30


def test_an_unreadable_photo_is_named_and_the_rest_go_on(run, photo, tmp_path):
    result = leafedge("explain", run, tmp_path / "lost.jpg", photo, "--out", tmp_path, status=1)
    assert "lost.jpg: No such file" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["0.gradcam.png"]


def test_layers_are_listed_without_a_photo(run):
    lines = leafedge("explain", run, "--list-layers").stdout.splitlines()
    assert lines[-1].split()[:2] == ["features", "5x5,"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "lyme"], "did you mean 'lime'?"),
        (["--label", "bean_rost"], "did you mean 'bean_rust'?"),
        (["--layer", "nothing"], "--list-layers"),
        (["--method", "ig", "--layer", "features"], "--layer is only for"),
        (["--out", "sheet.gif"], ".png"),
    ],
)
def test_a_mistake_is_one_line(options, message, run, photo):
    (line,) = leafedge("explain", run, photo, *options, status=1).stderr.splitlines()
    assert message in line


def test_a_model_file_is_refused_and_its_run_asked_for(photo):
    assert "give the run" in leafedge("explain", "model.tflite", photo, status=1).stderr
