"""Training with `--teacher` and `--from`."""

import shutil
from itertools import compress

import numpy as np

from edge.cameras.drawing import DISEASES, draw_leaf
from edge.vision.heatmap import find_peak
from edge.vision.photo import encode_jpeg
from leafedge import Diagnoser
from tests.cli import leafedge
from trainer.evaluation.predict import make_predictor
from trainer.networks.keras_file import load_keras
from trainer.run import Run


def test_a_student_follows_its_teacher_rather_than_swapped_labels(run, drawn, tmp_path):
    for name, label in {"healthy": "bean_rust", "bean_rust": "healthy"}.items():
        shutil.copytree(drawn / "train" / name, tmp_path / "swapped" / label)
    options = ("--teacher", run, "--set", "distil.weight=1", "--epochs", 3, "--size", 96)
    (tmp_path / "val").mkdir()
    for name in ("healthy", "bean_rust"):
        (tmp_path / "val" / name).symlink_to(drawn / "val" / name)
    leafedge("train", tmp_path / "swapped", "--out", tmp_path / "student", *options, "--val", tmp_path / "val")
    assert max(epoch.val_accuracy for epoch in Run(tmp_path / "student").read_finished_settings().history) >= 0.85


def test_retraining_keeps_the_split_and_the_weights_and_adds_a_label(run, drawn, tmp_path):
    shutil.copytree(drawn / "val/healthy", tmp_path / "field/healthy")  # Already validation photos.
    shutil.copytree(drawn / "test/bean_rust", tmp_path / "field/anthracnose")
    options = ("--epochs", 1, "--size", 160, "--set", "freeze=1", "--set", "schedule={rate: 1e-12, floor: 1e-12}")
    result = leafedge("train", tmp_path / "field", "--out", tmp_path / "new", "--from", run, *options)
    assert "On the earlier run's validation photos" in result.stdout

    old, new = Run(run), Run(tmp_path / "new")
    assert new.read_finished_settings().task.labels == (*old.read_finished_settings().task.labels, "anthracnose")
    for part in ("train", "val"):
        before = {record.source for record in old.read_photo_records(part)}
        after = {record.source for record in new.read_photo_records(part)}
        given_again = {source for source in before if "val/healthy" in source}
        assert before - after == given_again
        added = {source for source in after - before if "anthracnose" in source}
        assert added
        assert len(after - before - added) == len(given_again)
    photos = old.read_photos("val").photos[:8]
    framing = old.read_settings().recipe.framing
    assert new.read_settings().recipe.framing == framing
    old_logits = make_predictor(load_keras(old.model), framing)(photos)
    new_logits = make_predictor(load_keras(new.model), framing)(photos)
    np.testing.assert_allclose(new_logits[:, :3], old_logits, atol=1e-3)


def test_several_labels_go_from_a_csv_to_the_device_and_a_corrected_photo_back_into_training(tmp_path, rng):
    rows = ["photo,angular_leaf_spot,bean_rust"]
    for number in range(160):
        present = [number % 2, number // 2 % 2]
        leaf = draw_leaf(rng, list(compress(DISEASES, present)), size=(200, 200))
        (tmp_path / f"{number}.jpg").write_bytes(encode_jpeg(leaf.pixels))
        rows.append(f"{number},{present[0]},{present[1]}")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    leafedge("train", tmp_path / "labels.csv", "--out", tmp_path / "run", "--size", 128, "--epochs", 16)
    leafedge("convert", tmp_path / "run", "--out", tmp_path / "m.tflite", "--no-fine-tune")

    diagnoser = Diagnoser(tmp_path / "m.tflite")
    hits = []
    for _ in range(10):
        leaf = draw_leaf(rng, DISEASES, size=(200, 200))
        diagnosis = diagnoser.diagnose(leaf.pixels)
        peaks = [find_peak(diagnosis.heatmaps[label], diagnosis.heatmap_extent) for label in DISEASES]
        peak_error = np.abs(np.subtract(peaks, list(leaf.spots.values()))).max()
        hits.append(set(diagnosis.labels) == set(DISEASES) and peak_error < 0.2)
    assert sum(hits) >= 6

    earlier = Run(tmp_path / "run")
    mislabelled = next(record for record in earlier.read_photo_records("train") if record.labels)
    (tmp_path / "field/healthy").mkdir(parents=True)
    corrected = shutil.copy(mislabelled.source, tmp_path / "field/healthy")
    leafedge("train", tmp_path / "field", "--from", earlier.folder, "--out", tmp_path / "next", "--epochs", 1)
    labels = {record.source: record.labels for record in Run(tmp_path / "next").read_photo_records("train")}
    assert labels[corrected] == ()
    assert mislabelled.source not in labels
    assert len(labels) == len(earlier.read_photo_records("train"))
