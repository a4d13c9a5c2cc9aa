import inspect

import pytest

from converter import convert as stages
from converter.convert import convert
from converter.verify import LossBudget
from leafedge import LeafedgeError
from leafedge.commands.convert import convert as command
from tests.cli import leafedge


@pytest.fixture
def parse(tmp_path, monkeypatch):
    """Call `convert` on an empty folder, and return its checked options instead of converting."""
    monkeypatch.setattr(stages, "_run_stages", lambda options: options)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run").mkdir()
    (tmp_path / "mine.keras").touch()
    (tmp_path / "folder.tflite").mkdir()
    return lambda network="run", out="m.tflite", **options: convert(network, out=out, **options)


def test_every_option_of_the_command_is_a_keyword_with_the_same_default(tmp_path):
    given = command.make_context("convert", [str(tmp_path), "--out", "m.tflite"]).params
    keywords = inspect.signature(convert).parameters
    assert set(given) - {"as_json"} == set(keywords)
    for name in set(keywords) - {"network", "out"}:
        assert given[name] == keywords[name].default, name


def test_losses_are_in_points_as_on_the_command_line(parse):
    assert parse(max_loss=2, max_recall_loss=10, max_disagreement=0.5).budget == LossBudget(0.02, 0.1, 0.005)


def test_a_partial_edge_tpu_mapping_implies_compiling(parse):
    assert parse(edgetpu_partial=True).edgetpu


def test_a_side_and_a_string_of_labels_are_understood(parse):
    foreign = parse("mine.keras", data=".", size=224, labels="Pepper,_bell___spot, healthy", healthy="healthy").foreign
    assert (foreign.size, foreign.healthy) == ((224, 224), ["healthy"])
    assert foreign.labels.names == ("Pepper,_bell___spot", "healthy")


def test_the_removed_field_option_names_the_upgrade_step(tmp_path):
    result = leafedge("convert", tmp_path, "--out", tmp_path / "m.tflite", "--field", tmp_path, status=2)
    assert "train FIELD --from RUN --unlabelled PHOTOS" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"network": "gone"}, "gone: does not exist; check the path given as network"),
        ({"network": None}, "network cannot be None; give a name or a path"),
        ({"network": "mine.keras"}, "--data DATA"),
        ({"out": "m.bin"}, "must end in .tflite"),
        ({"out": "folder.tflite"}, "is a folder"),
        ({"prune": 50}, "from 0 to 0.9, not 50"),
        ({"prune": "half"}, "auto"),
        ({"sparsity": float("nan")}, "sparsity must be a number"),
        ({"epochs": 0}, "epochs must be a whole number"),
        ({"epochs": 1.5}, "epochs must be a whole number"),
        ({"max_loss": -1}, "max_loss must be a number from 0 to 100"),
        ({"force": "no"}, "force must be True or False"),
        ({"labels": "gone.txt"}, "gone.txt: does not exist; check the path given as labels"),
        ({"images": "mine.keras"}, "images must be a folder"),
        ({"crop": 3}, "crop must be text"),
        ({"labels": [0, 1]}, "labels cannot be .*; give a label"),
        ({"labels": ["rust"]}, "--labels is for a model that another tool trained"),
        ({"input_range": (0, 1)}, "'0,1'"),
        ({"channel_order": "grb"}, "'bgr'"),
        ({"strictness": "harsh"}, "strictness must be one of"),
        ({"size": (224, 8)}, "from 32 to 2048"),
    ],
)
def test_a_bad_value_is_named(parse, options, message):
    with pytest.raises(LeafedgeError, match=message):
        parse(**options)


def test_the_command_reports_options_that_do_not_go_together_as_a_usage_error(tmp_path):
    result = leafedge("convert", tmp_path, "--out", tmp_path / "m.tflite", "--input-range", "0,1", status=2)
    assert "--input-range is for a model that another tool trained" in result.stderr
