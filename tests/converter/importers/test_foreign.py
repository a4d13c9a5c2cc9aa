import json
from dataclasses import replace

import pytest

from converter import convert as stages
from edge.errors import DataError
from leafedge import Diagnoser
from tests.cli import leafedge
from tests.colours import write_colours
from tests.converter.importers.models import COLOURS, SORTED_HEAD, build_colour_model, build_colour_tflite, layers

ROTATED_HEAD = ((0, 20, 0), (20, 0, 0), (0, 0, 20))
"""The outputs are healthy, rust and blight."""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_colours(tmp_path_factory.mktemp("own"), COLOURS, per_class=20, side=32)


@pytest.fixture
def import_model(data, tmp_path, monkeypatch):
    """Import a colour model that has this head, without converting it."""
    monkeypatch.setattr(stages, "_run_stages", stages.import_source)

    def run(head=None, *, folders=None, **options):
        photos = data
        if folders:
            photos = tmp_path / "photos"
            photos.mkdir(exist_ok=True)
            for name, label in folders.items():
                (photos / name).symlink_to(data / label)
        (tmp_path / "m.tflite").write_bytes(build_colour_tflite(head))
        return stages.convert(tmp_path / "m.tflite", out=tmp_path / "out.tflite", data=photos, **options)

    return run


def assert_all_right(source):
    assert not source.suspected_mistakes
    assert (source.float_logits(source.val).argmax(axis=1) == source.val.targets.argmax(axis=1)).all()


def convert(model, data, *options, status=0):
    out = model.with_name("out.tflite")
    result = leafedge("convert", model, "--data", data, "--out", out, "--no-fine-tune", *options, status=status)
    assert out.exists() == (status == 0)
    return result


def test_a_model_that_was_trained_on_opencvs_pictures_converts_and_says_so(data, tmp_path):
    first = layers.Rescaling(1 / 255)
    build_colour_model(first, pool="GlobalMaxPooling2D", head=SORTED_HEAD[::-1]).save(tmp_path / "m.h5")
    text = convert(tmp_path / "m.h5", data, "--labels", "blight,healthy,rust").stdout
    assert "wants blue-green-red, as from OpenCV (--channel-order bgr)" in text
    assert "its heat map is a linear estimate" in text
    assert f"(model id {Diagnoser(tmp_path / 'out.tflite').card.name})" in text
    assert Diagnoser(tmp_path / "out.tflite").infer(data / "blight/0.jpg")["logits"].argmax() == 0


def test_a_quantized_file_gets_checks_and_heat_maps(data, tmp_path):
    (tmp_path / "m.tflite").write_bytes(build_colour_tflite(quantization="uint8"))
    report = json.loads(convert(tmp_path / "m.tflite", data, "--json").stdout)
    assert report["validation"]["int8"]["accuracy"] == 1
    assert "already quantized" in report["notes"][0]
    diagnoser = Diagnoser(tmp_path / "out.tflite")
    assert {"heatmaps", "pooled"} <= set(diagnoser.infer(data / "blight/0.jpg"))
    # These diseases tint the whole picture, so a map of one is found to point at nothing.
    assert diagnoser.card.marks == {"rust": "none", "blight": "none"}


def test_a_model_that_cannot_be_rewritten_gets_checks_and_names_what_was_left_out(data, tmp_path):
    build_colour_model(layers.Rescaling(1 / 255), layers.ELU(), size=None).save(tmp_path / "m.keras")
    assert "--size" in convert(tmp_path / "m.keras", data, status=1).stderr
    text = convert(tmp_path / "m.keras", data, "--size", "48x32", "--prune", 0.5).stdout
    assert "kept as they are (ELU), so pruning" in text
    diagnoser = Diagnoser(tmp_path / "out.tflite")
    assert (diagnoser.card.input_size, diagnoser.card.pruned) == ((48, 32), 0)
    assert diagnoser.model.ood_detector
    assert diagnoser.card.task.labels[diagnoser.infer(data / "rust/0.jpg")["logits"].argmax()] == "rust"


def test_a_model_that_rounding_ruins_runs_partly_in_float_and_says_so(data, tmp_path, monkeypatch):
    round_weights = stages.round_weights

    def ruin_first_layer(*arguments):
        weights = round_weights(*arguments)
        name, first = next(iter(weights.items()))
        return weights | {name: replace(first, kernel=first.kernel[..., ::-1])}

    monkeypatch.setattr(stages, "round_weights", ruin_first_layer)
    (tmp_path / "m.tflite").write_bytes(build_colour_tflite())
    report = json.loads(convert(tmp_path / "m.tflite", data, "--json").stdout)
    assert (report["validation"]["int8"]["accuracy"], report["failures"]) == (1, [])
    assert "1 of its 3 layers run in float" in " ".join(report["notes"])


def test_a_given_setting_is_never_overridden(import_model):
    (mistake, *_) = import_model(ROTATED_HEAD, labels="rust,blight,healthy", input_range="0,1").suspected_mistakes[::-1]
    assert "far better with --labels healthy,rust,blight --input-range=0,1" in mistake
    source = import_model(input_range="0,255")
    assert "chance level" in source.suspected_mistakes[0]
    assert "far better with" in source.suspected_mistakes[1]


def test_a_forgotten_label_order_is_worked_out(import_model):
    source = import_model(ROTATED_HEAD, input_range="0,1", channel_order="rgb")
    assert_all_right(source)
    assert source.task.labels == ("healthy", "rust", "blight")
    assert "labels in the order healthy,rust,blight" in source.notes[0]


def test_a_forgotten_input_range_is_worked_out(import_model):
    source = import_model()
    assert_all_right(source)
    assert source.notes == ("the photos show that the model takes the input range 0,1 (--input-range=0,1)",)


def test_two_explanations_that_fit_alike_are_a_question(import_model):
    with pytest.raises(DataError, match="do not show clearly") as error:
        import_model(tuple(map(tuple, SORTED_HEAD[::-1])), input_range="0,1")
    assert "--labels rust,healthy,blight --input-range=0,1 --channel-order rgb" in str(error.value)
    assert "--labels blight,healthy,rust --input-range=0,1 --channel-order bgr" in str(error.value)


def test_one_sigmoid_stands_for_the_second_of_two_labels(import_model):
    head = ((2,), (-2,), (0,))
    with pytest.raises(DataError, match="1 outputs, but the photos have 3 labels"):
        import_model(head)
    assert_all_right(import_model(head, folders={"healthy": "healthy", "rust": "rust"}, input_range="0,1"))


def test_outputs_that_have_no_name_are_left_out_and_counted(import_model):
    source = import_model(folders={"healthy": "healthy", "rust": "rust"}, input_range="0,1", channel_order="rgb")
    assert_all_right(source)
    assert source.task.labels == ("healthy", "rust")
    assert "2 of the model's 3 outputs mean (1 is healthy, 2 is rust)" in source.notes[0]


def test_labels_beside_the_model_are_matched_with_the_photos(import_model, tmp_path):
    (tmp_path / "labels.txt").write_text("0 Late blight\n1 Healthy\n2 Rust\n")
    source = import_model(folders={"healthy": "healthy", "Pepper,_bell___rust": "rust"}, channel_order="rgb")
    assert_all_right(source)
    assert source.task.labels == ("Late blight", "Healthy", "Pepper,_bell___rust")
    assert all(part in " ".join(source.notes) for part in ("labels.txt", "Rust is Pepper", "no photos of Late blight"))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["cat", "dog", "cow"], r"labels that names\.json lacks"),
        (["rust", "healthy"], r"3 outputs, but names\.json has 2 labels"),
        (["rust", "rust", "healthy"], "'rust' twice"),
    ],
)
def test_a_label_file_of_another_model_is_refused(import_model, tmp_path, labels, message):
    (tmp_path / "names.json").write_text(json.dumps(labels))
    with pytest.raises(DataError, match=message):
        import_model(labels=str(tmp_path / "names.json"))
