import inspect
import json
import os
import shutil

import numpy as np
import pytest

from edge.errors import LeafedgeError
from edge.vision.card import ONLY_ALARMS
from edge.vision.resize import resize
from leafedge import Diagnoser
from leafedge.commands.train import train as train_command
from tests.cli import leafedge
from tests.colours import write_colours
from tests.trainer.data.drawn_sets import get_leaf, save_photo
from trainer.evaluation.evaluate import evaluate
from trainer.networks.keras_file import load_keras
from trainer.run import Run
from trainer.train import train
from trainer.training.checkpoint import Checkpoint

COLOURS = {"b": (220, 30, 30), "A": (30, 220, 30), "c10": (30, 30, 220), "c2": (220, 220, 30)}
QUICK_OPTIONS = ("--size", 32, "--healthy", "a")


@pytest.fixture(scope="module")
def colours(tmp_path_factory):
    return write_colours(tmp_path_factory.mktemp("colours"), COLOURS, per_class=12, side=128)


def train_until_saved(monkeypatch, owner, method, *arguments, **keywords):
    """Train until `owner.method` has saved its file, stop there as Ctrl+C would, and return the run."""
    save = getattr(owner, method)

    def save_and_stop(*saved):
        save(*saved)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(owner, method, save_and_stop)
        with pytest.raises(KeyboardInterrupt):
            train(*arguments, **keywords)
    return Run(keywords["out"])


def copy_classes(colours, folder, **sources):
    """Copy colour classes into a set, each under the name of its keyword."""
    for label, source in sources.items():
        shutil.copytree(colours / source, folder / label)
    return folder


def test_labels_keep_their_names_from_a_moved_run_to_the_device(colours, tmp_path):
    data = shutil.copytree(colours, tmp_path / "data")
    (data / "b/broken.jpg").write_bytes(b"no photo")
    assert "broken.jpg" in leafedge("train", data, "--out", tmp_path / "run", "--epochs", 20, *QUICK_OPTIONS).stderr
    run = Run((tmp_path / "run").rename(tmp_path / "moved"))
    framing = run.read_settings().recipe.framing
    for record in run.read_photo_records("val"):
        assert (framing.read(run.folder / record.file) == framing.read(record.source)).all()
    shutil.rmtree(data)

    leafedge("convert", run.folder, "--out", tmp_path / "model.tflite")
    diagnoser = Diagnoser(tmp_path / "model.tflite")
    for label in COLOURS:
        assert diagnoser.diagnose(colours / label / "0.jpg").labels == ([] if label == "A" else [label])


def test_an_interrupted_run_resumes_to_the_same_weights(colours, tmp_path, monkeypatch, capsys):
    command = ("train", colours, "--epochs", 2, *QUICK_OPTIONS, "--out")
    leafedge(*command, tmp_path / "whole")
    save = Checkpoint.save

    def save_and_stop(checkpoint, path):
        save(checkpoint, path)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Checkpoint, "save", save_and_stop)
        leafedge(*command, tmp_path / "stopped", status=1)
    assert "has not ended" in leafedge("convert", tmp_path / "stopped", "--out", tmp_path / "m.tflite", status=1).stderr
    assert "other settings" in leafedge(*command, tmp_path / "stopped", "--seed", 5, status=1).stderr
    train(colours, out=tmp_path / "stopped", epochs=2, size=32, healthy="a")  # Python resumes what the command began.
    assert "after epoch 1" in capsys.readouterr().err

    whole, resumed = (load_keras(Run(tmp_path / name).model).get_weights() for name in ("whole", "stopped"))
    for actual, expected in zip(resumed, whole, strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_an_interrupted_run_of_format_1_resumes_with_its_own_recipe(colours, tmp_path, monkeypatch, capsys):
    data = copy_classes(colours, tmp_path / "data", healthy="A", rust="b", other="c2")
    command = {"out": tmp_path / "run", "recipe": "coffee", "arch": "cnn", "size": 32, "epochs": 2}
    # The bundled recipe had another rate then, `cnn` had another layout, and `other` was taken for a disease.
    then = command | {"arch": "cnn-wide", "no_leaf": "none", "overrides": {"schedule.rate": 0.002}}
    run = train_until_saved(monkeypatch, Checkpoint, "save", data, **then)
    stored = json.loads((run.folder / "run.json").read_text()) | {"format": 1}
    del stored["recipe"]["fit"], stored["task"]["background"]
    stored["recipe"]["network"] = "cnn"
    (run.folder / "run.json").write_text(json.dumps(stored))

    for change in ({"seed": 5}, {"recipe": "beans"}):
        with pytest.raises(LeafedgeError, match="other settings"):
            train(data, no_leaf="other", **command | change)
    train(data, no_leaf="other", **command)
    assert "after epoch 1" in capsys.readouterr().err
    settings = run.read_finished_settings()
    assert (settings.recipe.fit, settings.recipe.schedule.rate) == ("stretch", 0.002)
    assert settings.task.background == ("other",)


@pytest.mark.parametrize(
    ("photo_size", "keywords", "expected"),
    [
        ((120, 120), {}, (224, 224)),
        ((90, 120), {}, (256, 192)),
        ((400, 50), {}, (384, 128)),
        ((400, 50), {"size": 224}, (224, 224)),
        ((400, 50), {"overrides": ["size=224"]}, (224, 224)),
        ((400, 50), {"overrides": ["fit=stretch"]}, (224, 224)),
        ((400, 50), {"recipe": "beans"}, (224, 224)),
        ((400, 50), {"arch": "cnn"}, (224, 224)),
    ],
)
def test_the_default_input_is_shaped_like_the_photos(photo_size, keywords, expected, tmp_path, monkeypatch):
    for seed in range(4):
        save_photo(
            tmp_path / "data" / ("healthy", "rust")[seed % 2] / f"{seed}.jpg", resize(get_leaf(seed), photo_size)
        )
    (tmp_path / "data/rust/broken.jpg").write_bytes(b"no photo")
    run = train_until_saved(
        monkeypatch, Run, "save_settings", tmp_path / "data", out=tmp_path / "run", weights="random", **keywords
    )
    assert run.read_settings().recipe.input_size == expected


def test_label_meanings_are_asked_for_once_and_a_missing_healthy_label_can_be_added(colours, tmp_path):
    data = copy_classes(colours, tmp_path / "data", rust="b", blight="c10", other="c2")
    command = ("train", data, "--out", tmp_path / "first", "--arch", "cnn", "--size", 32, "--epochs", 1)
    assert "--no-leaf other" in leafedge(*command, status=1).stderr
    assert not (tmp_path / "first").exists()
    result = leafedge(*command, "--no-leaf", "other")
    assert result.stderr.index(ONLY_ALARMS) < result.stderr.index("Epoch 1")
    assert ONLY_ALARMS in result.stdout

    more = copy_classes(colours, tmp_path / "more", healthy="A")
    second = train(more, out=tmp_path / "second", from_run=tmp_path / "first")
    assert (second.settings.task.healthy, second.settings.task.background) == (("healthy",), ("other",))
    assert ONLY_ALARMS not in str(second)


def test_nothing_is_overwritten(run, drawn, tmp_path):
    assert "finished run" in leafedge("train", drawn, "--out", run, status=1).stderr
    (tmp_path / "thesis.txt").touch()
    assert "not a run" in leafedge("train", drawn, "--out", tmp_path, status=1).stderr


def test_the_healthy_label_is_asked_for(colours, tmp_path):
    assert "--healthy" in leafedge("train", colours, "--out", tmp_path, status=1).stderr


def test_each_fold_is_trained_and_the_mean_is_printed(drawn, tmp_path):
    options = ("--arch", "cnn", "--size", 32, "--epochs", 1, "--set", "folds=3")
    assert "Over 3 folds: mean" in leafedge("train", drawn / "test", "--out", tmp_path, *options).stdout
    assert len(json.loads((tmp_path / "run.json").read_text())["folds"]) == 3


def test_converting_a_network_unfit_for_a_device_says_to_distil(drawn, tmp_path):
    run = tmp_path / "run"
    train(drawn / "test", out=run, arch="cnn", size=32, epochs=1, overrides=["prepare.edges=true"])
    assert f"--teacher {run}" in leafedge("convert", run, "--out", tmp_path / "m.tflite", status=1).stderr


def test_the_function_takes_every_option_of_the_command():
    assert {parameter.name for parameter in train_command.params} == set(inspect.signature(train).parameters)


def test_the_function_gives_what_the_command_prints(colours, tmp_path):
    out = tmp_path / "run"
    options = ("--arch", "cnn", "--epochs", 2, "--labels", "A,b", "--crop", "kale", "--set", "augment.flips=false")
    printed = leafedge("train", colours, "--out", out, *options, *QUICK_OPTIONS).stdout
    command_settings = Run(out).read_finished_settings()
    shutil.rmtree(out)

    result = train(
        str(colours),
        out=str(out),
        arch="cnn",
        epochs=2,
        labels=["A", "b"],
        crop="kale",
        overrides={"augment.flips": False},
        size=32,
        healthy="a",
    )
    assert f"{result}\n" == printed
    assert result.settings.recipe == command_settings.recipe
    assert result.labels == ("A", "b")
    assert result.val_accuracy == result.history[result.best_epoch - 1].val_accuracy
    assert result.report.is_file()


def test_the_result_stands_for_the_run_folder(drawn, tmp_path):
    first = train([drawn / "test", drawn / "val"], out=tmp_path / "first", arch="cnn", size=32, epochs=1)
    assert os.fspath(first) == str(tmp_path / "first")
    assert sum(len(Run(first.folder).read_photos(part)) for part in ("train", "val")) == 90

    second = train(drawn / "test", out=tmp_path / "second", from_run=first, teacher=first)
    assert second.earlier_accuracies[0].share == pytest.approx(first.val_accuracy)
    assert list(evaluate([first, second], drawn).models) == [str(first.folder), str(second.folder)]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"data": []}, "data is empty"),
        ({"data": "nowhere"}, "nowhere: does not exist"),
        ({"out": None}, "out cannot be None"),
        ({"val": "nowhere"}, "given as val"),
        ({"teacher": __file__}, "not a folder"),
        ({"from_run": "nowhere"}, "given as from_run"),
        ({"recipe": "bean"}, "did you mean 'beans'"),
        ({"arch": "vgg"}, "there is no network 'vgg'"),
        ({"epochs": 0}, "epochs cannot be 0"),
        ({"epochs": "many"}, "epochs cannot be 'many'"),
        ({"seed": -1}, "seed cannot be -1"),
        ({"size": 8}, "from 32 to 2048"),
        ({"size": (64, 64, 3)}, "size cannot be"),
        ({"labels": [1, 2]}, "labels cannot be"),
        ({"no_leaf": "d"}, "there is no label 'd'"),
        ({"overrides": {"augment.blurr": 0}}, "did you mean 'blur'"),
        ({"overrides": 3}, "overrides cannot be 3"),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_written(keywords, message, colours, tmp_path):
    with pytest.raises(LeafedgeError, match=message):
        train(**{"data": colours, "out": tmp_path / "run", "healthy": "a"} | keywords)
    assert not (tmp_path / "run").exists()
