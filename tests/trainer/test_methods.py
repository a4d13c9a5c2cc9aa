"""Freezing, stopping, folds, teachers and retraining, and several labels."""

import shutil
from itertools import compress

import numpy as np
import pytest

from edge.cameras.drawing import DISEASES, draw_leaf
from edge.vision.heatmap import find_peak
from edge.vision.photo import encode_jpeg
from leafedge import Diagnoser
from tests.cli import leafedge
from trainer.evaluation.predict import predictor
from trainer.networks.keras_file import load_keras
from trainer.run import Run
from trainer.training.losses import photo_weights

SMALL = ("--arch", "cnn", "--size", 32)


def trained(data, out, *options):
    leafedge("train", data, "--out", out, *SMALL, *options)
    return Run(out)


def test_freezing_trains_only_the_head(drawn, tmp_path):
    runs = (
        trained(
            drawn / "test",
            tmp_path / str(n),
            "--epochs",
            n,
            "--set",
            "freeze=1",
            "--set",
            f"schedule.rate=0.0{n}",
        )
        for n in (1, 2)
    )
    short, long = (load_keras(run.model).get_weights() for run in runs)
    assert [bool((one == other).all()) for one, other in zip(short, long, strict=True)] == [True] * 6 + [False] * 2


def test_a_run_stops_when_it_no_longer_improves(drawn, tmp_path):
    changes = ("--set", "stop_after=2", "--set", "schedule={rate: 1e-30, floor: 1e-30}")
    assert len(trained(drawn / "test", tmp_path, "--epochs", 50, *changes).finished().history) == 3


def test_folds_are_each_trained_and_summed_up(drawn, tmp_path):
    result = leafedge("train", drawn / "test", "--out", tmp_path, *SMALL, "--epochs", 1, "--set", "folds=3")
    assert "Over 3 folds: mean" in result.stdout
    assert len(Run(tmp_path).finished().folds) == 3


def test_rare_labels_and_healthy_rows_weigh_more():
    targets = np.array([[1, 0]] * 16 + [[1, 1]] + [[0, 0]] * 4, bool)
    weights = photo_weights(targets, 1.0)
    assert (weights.mean(), weights[16] / weights[0], weights[17] / weights[0]) == pytest.approx((1, 17, 17 / 4))


def test_a_student_follows_its_teacher_rather_than_swapped_labels(run, drawn, tmp_path):
    for name, label in {"healthy": "bean_rust", "bean_rust": "healthy"}.items():
        shutil.copytree(drawn / "train" / name, tmp_path / "swapped" / label)
    options = ("--teacher", run, "--set", "distil.weight=1", "--epochs", 3, "--size", 96)
    (tmp_path / "val").mkdir()
    for name in ("healthy", "bean_rust"):
        (tmp_path / "val" / name).symlink_to(drawn / "val" / name)
    leafedge("train", tmp_path / "swapped", "--out", tmp_path / "student", *options, "--val", tmp_path / "val")
    assert max(epoch.val_accuracy for epoch in Run(tmp_path / "student").finished().history) >= 0.85


def test_retraining_keeps_the_split_and_the_weights_and_adds_a_label(run, drawn, tmp_path):
    shutil.copytree(drawn / "val/healthy", tmp_path / "field/healthy")  # Already validation photos.
    shutil.copytree(drawn / "test/bean_rust", tmp_path / "field/anthracnose")
    changes = ("--epochs", 1, "--set", "freeze=1", "--set", "schedule={rate: 1e-12, floor: 1e-12}")
    result = leafedge("train", tmp_path / "field", "--out", tmp_path / "new", "--from", run, *changes)
    assert "On the earlier run's validation photos" in result.stdout

    old, new = Run(run), Run(tmp_path / "new")
    assert new.finished().task.labels == (*old.finished().task.labels, "anthracnose")
    for part in ("train", "val"):
        before, after = ({kept.source for kept in one.kept(part)} for one in (old, new))
        assert before < after
        assert all("anthracnose" in source for source in after - before)
    was, now = (predictor(load_keras(one.model), (160, 160))(old.photos("val").photos[:8]) for one in (old, new))
    np.testing.assert_allclose(now[:, :3], was, atol=1e-3)


def test_converting_a_network_unfit_for_a_device_says_to_distil(drawn, tmp_path):
    run = trained(drawn / "test", tmp_path / "run", "--epochs", 1, "--set", "prepare.edges=true")
    assert f"--teacher {run.folder}" in leafedge("convert", run.folder, "--out", tmp_path / "m.tflite", status=1).stderr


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

    diagnoser, hits = Diagnoser(tmp_path / "m.tflite"), []
    for leaf in (draw_leaf(rng, DISEASES, size=(200, 200)) for _ in range(10)):
        said = diagnoser.diagnose(leaf.pixels)
        peaks = [find_peak(said.heatmaps[label], said.heatmap_extent) for label in DISEASES]
        hits.append(
            set(said.labels) == set(DISEASES) and np.abs(np.subtract(peaks, list(leaf.spots.values()))).max() < 0.2
        )
    assert sum(hits) >= 6

    earlier = Run(tmp_path / "run")
    wrong = next(kept for kept in earlier.kept("train") if kept.labels)
    (tmp_path / "field/healthy").mkdir(parents=True)
    corrected = shutil.copy(wrong.source, tmp_path / "field/healthy")
    leafedge("train", tmp_path / "field", "--from", earlier.folder, "--out", tmp_path / "next", "--epochs", 1)
    labels = {kept.source: kept.labels for kept in Run(tmp_path / "next").kept("train")}
    assert (labels[corrected], wrong.source in labels, len(labels)) == ((), False, len(earlier.kept("train")))
