import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from converter import convert as stages
from converter.convert import AUTO_PRUNE_FRACTIONS, convert, find_most_pruned
from edge.vision.model_file import load_model
from tests.cli import leafedge


def convert_to_json(run, out, *options):
    return json.loads(leafedge("convert", run, "--out", out, "--json", *options).stdout)


@pytest.fixture
def calibrated_on_noise(monkeypatch):
    """Calibrate on faint noise, as a careless script would."""
    calibrate = stages.calibrate
    noise = np.random.default_rng(0).integers(120, 124, (8, 160, 160, 3), np.uint8)
    monkeypatch.setattr(stages, "calibrate", lambda graph, _: calibrate(graph, noise))


def test_the_card_says_whether_its_photos_were_untouched(run, model, drawn, tmp_path):
    assert not load_model(model).card.measured.untouched
    out = tmp_path / "m.tflite"
    report = convert_to_json(run, out, "--test", drawn)
    measured = load_model(out).card.measured
    assert (measured.untouched, measured.photos) == (True, 30)
    evaluated = json.loads(leafedge("evaluate", out, drawn, "--json").stdout)
    assert report["test"]["int8"]["accuracy"] == evaluated["accuracy"] == pytest.approx(measured.accuracy, abs=1e-4)


def test_convert_in_python_takes_strings_and_returns_the_report(run, drawn, tmp_path):
    out = tmp_path / "m.tflite"
    report = convert(str(run), out=str(out), test=str(drawn / "val"), crop="pea", credit="Drawn")
    assert (report.written, report.file, report.size) == (True, out, out.stat().st_size)
    assert report.card == load_model(out).card
    assert (report.card.crop, report.card.credit) == ("pea", "Drawn")
    assert not report.card.measured.untouched
    assert "also training or validation photos" in report.notes[-1]


def test_a_ruined_file_is_refused_and_the_earlier_one_stays(run, tmp_path, calibrated_on_noise):
    out = tmp_path / "m.tflite"
    out.write_bytes(b"earlier")
    text = leafedge("convert", run, "--out", out, "--no-fine-tune", status=1).stdout
    assert all(part in text for part in ("Refused", "Labels that lose most: ", "Layers that lose most: ", "--force"))
    assert (out.read_bytes(), list(tmp_path.iterdir())) == (b"earlier", [out])

    report = convert_to_json(run, out, "--no-fine-tune", "--force")
    assert list(load_model(out).card.measured.overridden) == report["failures"] != []


def test_a_run_at_chance_level_is_refused(run, tmp_path):
    shuffled = Path(shutil.copytree(run, tmp_path / "run"))
    records = json.loads((shuffled / "photos.json").read_text())
    labels = sorted({tuple(record["labels"]) for record in records["val"]})
    for row, record in enumerate(sorted(records["val"], key=lambda record: record["labels"])):
        record["labels"] = labels[row % len(labels)]
    (shuffled / "photos.json").write_text(json.dumps(records))
    report = convert(shuffled, out=tmp_path / "m.tflite", fine_tune=False)
    assert not report.written
    assert "at chance level" in report.failures[0]


def test_an_interrupted_write_leaves_the_earlier_file(run, tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    out = tmp_path / "m.tflite"
    out.write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", interrupt)
    leafedge("convert", run, "--out", out, status=1)
    assert (out.read_bytes(), list(tmp_path.iterdir())) == (b"earlier", [out])


def test_fine_tuning_mends_what_rounding_broke(run, tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "equalise", lambda *unchanged: unchanged)  # Without it, rounding ruins a MobileNetV3.
    rounded = convert(run, out=tmp_path / "m.tflite", fine_tune=False)
    assert (rounded.written, rounded.file) == (False, None)
    tuned = convert(run, out=tmp_path / "m.tflite", epochs=2)
    assert tuned.fine_tuned
    assert tuned.verification.agreement.share > rounded.verification.agreement.share + 0.1


def test_pruning_and_sparsity_shrink_the_file_and_pass_the_gate(run, model, tmp_path):
    report = convert_to_json(run, tmp_path / "m.tflite", "--prune", 0.5, "--sparsity", 0.5, "--epochs", 3)
    assert 0.5 <= report["card"]["pruned"] < 0.6
    assert report["bytes"] == (tmp_path / "m.tflite").stat().st_size < 0.7 * model.stat().st_size
    assert report["compressed_bytes"] < 0.8 * report["bytes"]
    assert report["heatmaps"]


@pytest.mark.parametrize("limit", [0, *AUTO_PRUNE_FRACTIONS])
def test_auto_pruning_finds_the_most_that_passes_in_three_tries(limit):
    tried = []

    def build(fraction):
        tried.append(fraction)
        failures = ["lost"] if fraction > limit else []
        return SimpleNamespace(fraction=fraction, passes=not failures, failures=failures)

    assert find_most_pruned(build).fraction == limit
    assert len(set(tried) - {0}) == 3
