import json
import os

import numpy as np
import pytest

from converter import convert as stages
from converter.importers.source import from_run
from converter.verify import Budget
from edge.cameras.drawing import DISEASES, draw_leaf
from edge.vision.model_file import load_model
from edge.vision.photo import encode_jpeg
from edge.vision.resize import resize
from leafedge import Diagnoser
from tests.cli import leafedge
from trainer.backend import keras, tf
from trainer.networks.keras_file import load_keras


def convert(run, out, *options, status=0):
    return json.loads(leafedge("convert", run, "--out", out, "--json", *options, status=status).stdout)


@pytest.fixture
def calibrated_on_noise(monkeypatch):
    """Faint noise, as a careless script would feed a converter."""
    calibrate = stages.calibrate
    noise = np.random.default_rng(0).integers(120, 124, (8, 160, 160, 3), np.uint8)
    monkeypatch.setattr(stages, "calibrate", lambda graph, _: calibrate(graph, noise))


def test_the_heat_map_is_grad_cam(run, model, rng):
    network, diagnoser = load_keras(run / "model.keras"), Diagnoser(model)
    tapped = keras.Model(network.input, [network.get_layer("features").output, network.output])
    for disease in DISEASES * 4:
        image = resize(draw_leaf(rng, [disease]).pixels, diagnoser.card.input_size)
        with tf.GradientTape() as tape:
            features, logits = tapped(image[None].astype(np.float32))
            score = logits[0, diagnoser.card.task.labels.index(disease)]
        weights = tf.reduce_mean(tape.gradient(score, features), (0, 1, 2))
        grad_cam = np.maximum(features[0].numpy() @ weights.numpy(), 0)
        exported = diagnoser.infer(image)["heatmaps"][..., diagnoser.card.task.labels.index(disease)]
        assert np.corrcoef(grad_cam.ravel(), np.maximum(exported, 0).ravel())[0, 1] >= 0.95


def test_the_card_says_whether_its_photos_were_untouched(run, model, drawn, tmp_path):
    assert not load_model(model).card.measured.untouched
    report = convert(run, tmp_path / "m.tflite", "--test", drawn)
    measured = load_model(tmp_path / "m.tflite").card.measured
    assert (measured.untouched, measured.photos) == (True, 30)
    evaluated = json.loads(leafedge("evaluate", tmp_path / "m.tflite", drawn, "--json").stdout)
    assert report["test"]["int8"]["accuracy"] == evaluated["accuracy"] == pytest.approx(measured.accuracy, abs=1e-4)
    assert not convert(run, tmp_path / "m.tflite", "--test", drawn / "val")["card"]["measured"]["untouched"]


def test_a_ruined_file_is_refused_and_the_earlier_one_stays(run, tmp_path, calibrated_on_noise):
    out = tmp_path / "m.tflite"
    out.write_bytes(b"earlier")
    text = leafedge("convert", run, "--out", out, "--no-fine-tune", status=1).stdout
    assert all(part in text for part in ("Refused", "Labels that lose most: ", "Layers that lose most: ", "--force"))
    assert (out.read_bytes(), list(tmp_path.iterdir())) == (b"earlier", [out])

    report = convert(run, out, "--no-fine-tune", "--force")
    assert list(load_model(out).card.measured.overridden) == report["failures"] != []


def test_an_interrupted_write_leaves_the_earlier_file(run, tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    out = tmp_path / "m.tflite"
    out.write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", interrupt)
    leafedge("convert", run, "--out", out, status=1)
    assert (out.read_bytes(), list(tmp_path.iterdir())) == (b"earlier", [out])


def test_fine_tuning_mends_what_rounding_broke(run, monkeypatch):
    monkeypatch.setattr(stages, "equalise", lambda *unchanged: unchanged)  # Which ruins a MobileNetV3.
    source = from_run(run)
    rounded, tuned = (
        stages.Workshop(source, Budget(), sparsity=0, epochs=2, fine_tune=allowed).candidate(0)
        for allowed in (False, True)
    )
    assert tuned.fine_tuned
    assert tuned.verification.agreement.share > rounded.verification.agreement.share + 0.1


def test_pruning_and_sparsity_shrink_the_file_and_pass_the_gate(run, model, tmp_path):
    report = convert(run, tmp_path / "m.tflite", "--prune", 0.5, "--sparsity", 0.5, "--epochs", 3)
    assert 0.5 <= report["card"]["pruned"] < 0.6
    assert report["bytes"] == (tmp_path / "m.tflite").stat().st_size < 0.7 * model.stat().st_size
    assert report["compressed_bytes"] < 0.8 * report["bytes"]
    assert report["heatmaps"]


def test_the_lesion_map_puts_the_hotspot_on_a_lesion(model, rng):
    diagnoser, leaves = Diagnoser(model), [draw_leaf(rng, [disease], size=(320, 240)) for disease in DISEASES * 10]
    hits = 0
    for leaf in leaves:
        spot = np.multiply(diagnoser.diagnose(leaf.pixels).hotspot[::-1], leaf.lesions.shape)
        hits += np.linalg.norm(np.argwhere(leaf.lesions) - spot, axis=1).min() <= 6
    assert hits >= 18


def test_field_frames_are_accepted_and_background_pictures_declined(run, model, tmp_path, rng):
    def behind_a_net():
        pixels = draw_leaf(rng, size=(320, 240)).pixels
        pixels[::12] = pixels[1::12] = pixels[:, ::12] = pixels[:, 1::12] = 230
        return pixels

    def weed():
        return (draw_leaf(rng, size=(320, 240)).pixels * [1.25, 0.95, 0.75]).clip(0, 255).astype(np.uint8)

    for folder, draw in {"field": behind_a_net, "background": weed}.items():
        (tmp_path / folder).mkdir()
        for number in range(24):
            (tmp_path / folder / f"{number}.jpg").write_bytes(encode_jpeg(draw()))
    convert(run, tmp_path / "m.tflite", "--field", tmp_path / "field", "--background", tmp_path / "background")

    def declined(path, draw):
        diagnoser = Diagnoser(path)
        return sum(diagnoser.diagnose(draw()).status in ("no_leaf", "poor_image") for _ in range(20))

    assert declined(tmp_path / "m.tflite", behind_a_net) <= 2 < 15 <= declined(model, behind_a_net)
    assert declined(tmp_path / "m.tflite", weed) >= declined(model, weed) + 5
    assert declined(tmp_path / "m.tflite", lambda: draw_leaf(rng).pixels) <= 2
