import json
import shutil

import numpy as np
import pytest

from edge.vision.resize import read_input
from leafedge import Diagnoser
from tests.cli import leafedge
from tests.colours import write_colours
from trainer.networks.keras_file import load_keras
from trainer.run import Run
from trainer.training.checkpoint import Checkpoint, best_epoch
from trainer.training.losses import Supervised

COLOURS = {"b": (220, 30, 30), "A": (30, 220, 30), "c10": (30, 30, 220), "c2": (220, 220, 30)}
QUICK = ("--size", 32, "--healthy", "a")


@pytest.fixture(scope="module")
def colours(tmp_path_factory):
    return write_colours(tmp_path_factory.mktemp("colours"), COLOURS, per_class=12, side=128)


def test_labels_keep_their_names_from_a_moved_run_to_the_device(colours, tmp_path):
    data = shutil.copytree(colours, tmp_path / "data")
    (data / "b/broken.jpg").write_bytes(b"no photo")
    assert "broken.jpg" in leafedge("train", data, "--out", tmp_path / "run", "--epochs", 8, *QUICK).stderr
    run = Run((tmp_path / "run").rename(tmp_path / "moved"))
    for kept in run.kept("val"):
        assert (read_input(run.folder / kept.file, (32, 32)) == read_input(kept.source, (32, 32))).all()
    shutil.rmtree(data)

    leafedge("convert", run.folder, "--out", tmp_path / "model.tflite")
    diagnoser = Diagnoser(tmp_path / "model.tflite")
    for label in COLOURS:
        assert diagnoser.diagnose(colours / label / "0.jpg").labels == ([] if label == "A" else [label])


def test_an_interrupted_run_goes_on_to_the_same_weights(colours, tmp_path, monkeypatch):
    command = ("train", colours, "--epochs", 2, *QUICK, "--out")
    leafedge(*command, tmp_path / "whole")
    save = Checkpoint.save

    def save_and_stop(checkpoint, path):
        save(checkpoint, path)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "save", save_and_stop)
        leafedge(*command, tmp_path / "broken", status=1)
    assert "has not ended" in leafedge("convert", tmp_path / "broken", "--out", tmp_path / "m.tflite", status=1).stderr
    assert "other settings" in leafedge(*command, tmp_path / "broken", "--seed", 5, status=1).stderr
    assert "after epoch 1" in leafedge(*command, tmp_path / "broken").stderr

    whole, resumed = (load_keras(Run(tmp_path / name).model).get_weights() for name in ("whole", "broken"))
    for ours, theirs in zip(resumed, whole, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_the_saved_model_is_the_best_epoch(run):
    run = Run(run)
    settings = run.finished()
    loss, _ = Supervised(load_keras(run.model), run.photos("train"), run.photos("val"), settings.recipe).validate()
    assert loss == pytest.approx(settings.history[best_epoch(settings.history)].val_loss, abs=1e-3)


def test_nothing_is_written_over(run, drawn, tmp_path):
    assert "finished run" in leafedge("train", drawn, "--out", run, status=1).stderr
    (tmp_path / "thesis.txt").touch()
    assert "not a run" in leafedge("train", drawn, "--out", tmp_path, status=1).stderr


def test_the_healthy_label_is_asked_for(colours, tmp_path):
    assert "--healthy" in leafedge("train", colours, "--out", tmp_path, status=1).stderr


def test_a_run_of_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": 99}))
    assert "upgrade" in leafedge("convert", tmp_path, "--out", tmp_path / "m.tflite", status=1).stderr
