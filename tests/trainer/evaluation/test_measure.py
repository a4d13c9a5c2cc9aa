"""The heat maps that an evaluation gives its report lie on the upright photo, whatever its shape."""

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from edge.cameras.drawing import draw_leaf
from edge.vision.card import Task
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import ModelFile, load_model
from edge.vision.overlay import draw_heatmaps
from trainer.data.dataset import Dataset
from trainer.evaluation.measure import evaluate_model, evaluate_network
from trainer.evaluation.report.mistakes import find_worst_mistakes
from trainer.evaluation.truth import align_labels
from trainer.recipes.schema import Recipe
from trainer.run import EpochRecord, Run, RunSettings


def save_as_healthy(pictures, folder):
    paths = tuple(folder / f"{number}.png" for number in range(len(pictures)))
    for path, picture in zip(paths, pictures, strict=True):
        Image.fromarray(picture).save(path)
    return Dataset(paths, ("healthy",), np.ones((len(paths), 1), bool))


@pytest.mark.parametrize("fit", ["pad", "stretch"])
def test_a_runs_grad_cam_marks_the_spot_whichever_way_the_photo_is_turned(fit, tmp_path):
    from trainer.backend import keras
    from trainer.networks.parts import FEATURES

    image = keras.Input((64, 96, 3))
    pooled = keras.layers.GlobalAveragePooling2D()(keras.layers.AveragePooling2D(4, name=FEATURES)(image))
    network = keras.Model(image, keras.layers.Dense(2)(pooled))
    network.layers[-1].set_weights([np.array([[1, 0], [-1, 0], [0, 0]]), np.array([9, 0])])  # Red is rust.
    task = Task(labels=("rust", "healthy"), healthy=("healthy",))
    run = Run(tmp_path)
    history = (EpochRecord(1, 1, 1, 1, 1, 1),)
    run.save_settings(
        RunSettings(recipe=Recipe(size=(96, 64), fit=fit), task=task, data_digest="", versions={}, history=history)
    )
    wide = np.full((96, 288, 3), 120, np.uint8)
    wide[12:36, 48:72] = (220, 60, 60)
    pictures = [np.rot90(wide, turns) for turns in range(4)]

    evaluation = evaluate_network(run, align_labels(save_as_healthy(pictures, tmp_path), task, "m"), network)
    mistakes = find_worst_mistakes(evaluation, "0123")
    assert len(mistakes) == 4
    for mistake in mistakes:
        picture = pictures[int(mistake.source)]
        outline = np.argwhere((mistake.picture[..., 0] > 230) & (mistake.picture[..., 1] < 50))
        spot = np.argwhere(picture[..., 0] == 220)
        assert outline.min(axis=0) == pytest.approx(spot.min(axis=0), abs=10)
        assert outline.max(axis=0) == pytest.approx(spot.max(axis=0), abs=10)


def test_a_files_heat_maps_each_have_their_own_photos_extent(rng, tmp_path):
    file = load_model("simulated")
    path = tmp_path / "m.tflite"
    card = replace(file.card, fit="pad", checks=replace(file.card.checks, ood_limits={}))
    path.write_bytes(ModelFile(file.network, card).to_bytes())
    leaf = draw_leaf(rng, ["bean_rust"], size=(300, 300)).pixels
    pictures = [leaf, leaf[45:250], leaf[:, 30:265]]
    photos = save_as_healthy(pictures, tmp_path)

    evaluation = evaluate_model(str(path), photos)
    diagnoses = [Diagnoser(path).diagnose(photo) for photo in photos.photos]
    assert len({diagnosis.heatmap_extent for diagnosis in diagnoses}) == 3
    mistakes = find_worst_mistakes(evaluation, "012")
    assert len(mistakes) == 3
    for mistake in mistakes:
        row = int(mistake.source)
        heatmap, extent = diagnoses[row].heatmaps[mistake.label], diagnoses[row].heatmap_extent
        assert np.array_equal(mistake.picture, draw_heatmaps(pictures[row], {"": heatmap}, extent))
