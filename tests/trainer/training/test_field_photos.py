"""One field run, from the shared run to a converted model. The field differs from the lab by a net before the lens."""

import cv2
import numpy as np
import pytest

from edge.cameras.drawing import DISEASES, draw_leaf
from edge.vision.photo import encode_jpeg
from leafedge import Diagnoser, LeafedgeError, convert, train
from tests.cli import leafedge
from trainer.data.lighting import relight
from trainer.run import Run

LABELS = ("healthy", *DISEASES)


def draw_field_leaf(rng, label, size=(240, 240)):
    pixels = draw_leaf(rng, [] if label == "healthy" else [label], size=size).pixels
    pixels[::12] = pixels[:, ::12] = 230
    return pixels


def draw_weed(rng):
    return relight(draw_leaf(rng, ["bean_rust"], size=(320, 240)).pixels, gains=(0.6, 1, 1.8))


def draw_bed(rng):
    """Draw three rows of healthy leaves, above a row of bare soil."""
    rows = [np.hstack([draw_field_leaf(rng, "healthy") for _ in range(4)]) for _ in range(3)]
    soil = cv2.resize(rng.normal(1, 0.1, (60, 240, 1)), (960, 240))[..., None] * (120, 80, 55)
    return np.vstack([*rows, soil.astype(np.uint8)])


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_jpeg(pixels))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("farm")
    rng = np.random.default_rng(3)
    for number in range(120):
        label = LABELS[number % 3]
        save(folder / f"pool/{number}.jpg", draw_field_leaf(rng, label))
        if number < 36:
            save(folder / f"field/{label}/{number}.jpg", draw_field_leaf(rng, label))
        if number < 24:
            save(folder / f"weeds/{number}.jpg", draw_weed(rng))
    for number in range(4):
        save(folder / f"field/healthy/bed-{number}.jpg", draw_bed(rng))
        save(folder / f"pool/noise-{number}.jpg", rng.integers(0, 256, (200, 200, 3), np.uint8))
    (folder / "pool/twice.jpg").write_bytes((folder / "field/healthy/0.jpg").read_bytes())
    return folder


@pytest.fixture(scope="module")
def output(run, folder):
    options = ("--from", run, "--unlabelled", folder / "pool", "--out", folder / "run", "--epochs", 4)
    return leafedge("train", folder / "field", *options)


@pytest.fixture(scope="module")
def adapted(output, folder):
    report = convert(folder / "run", out=folder / "farm.tflite", background=folder / "weeds", strictness="lenient")
    assert any("have no label" in note for note in report.notes)
    return Diagnoser(folder / "farm.tflite")


def test_the_fields_accuracy_is_reported_apart_and_called_uncertain(output):
    first, second, third, *_ = output.stdout.splitlines()
    assert first.startswith("On the field's validation photos:")
    assert "too few to tell" in second
    assert third.startswith("On the earlier run's validation photos:")


def test_pictures_unlike_the_labelled_ones_are_named_and_get_no_pseudo_label(output, folder):
    assert "look like no labelled one" in output.stderr
    run = Run(folder / "run")
    used = [record.source for part in ("unlabelled", "held_out") for record in run.read_photo_records(part)]
    assert len(used) >= 110
    assert not [source for source in used if "noise" in source or "twice" in source]
    pseudo_labelled = run.read_photo_records("pseudo_labelled")
    right = [record.labels == (LABELS[int(record.source.split("/")[-1][:-4]) % 3],) for record in pseudo_labelled]
    assert len(right) >= 60
    assert np.mean(right) >= 0.95


def test_a_healthy_bed_gives_healthy_tiles_and_its_soil_shows_no_leaf(output, folder):
    run = Run(folder / "run")
    labelled = run.read_photo_records("train") + run.read_photo_records("val")
    assert {"bed-" in record.source for record in labelled if record.canopy} == {True}
    assert {record.labels for record in run.read_photo_records("tiles")} == {("healthy",)}
    assert all("bed-" in record.source for record in run.read_photo_records("tiles"))


def test_the_retrained_model_answers_the_field_rightly_where_the_lab_model_declined(model, adapted, rng):
    leaves = [(draw_field_leaf(rng, label), label) for label in LABELS * 15]
    lab = Diagnoser(model)
    assert np.mean([lab.diagnose(pixels).reason == "unfamiliar" for pixels, _ in leaves]) >= 0.5
    results = [(adapted.diagnose(pixels), label) for pixels, label in leaves]
    answers = [
        (each.labels or ["healthy"]) == [label] for each, label in results if each.status in ("healthy", "diseased")
    ]
    assert answers.count(True) >= 30
    assert answers.count(False) <= 1


def test_background_pictures_are_no_leaf_and_the_strictness_is_stored(model, adapted, rng):
    assert adapted.model.strictness == "lenient"
    lab = Diagnoser(model)
    assert np.mean([adapted.diagnose(draw_weed(rng)).status == "no_leaf" for _ in range(40)]) >= 0.9
    assert np.mean([lab.diagnose(draw_weed(rng)).status == "no_leaf" for _ in range(40)]) <= 0.5


def test_unlabelled_photos_need_a_run_to_go_on_from(drawn, tmp_path):
    with pytest.raises(LeafedgeError, match="--unlabelled needs --from"):
        train(drawn, out=tmp_path / "run", unlabelled=drawn)
