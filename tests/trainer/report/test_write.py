import json

import numpy as np
import pytest

from edge.cameras.drawing import draw_leaf
from edge.vision.card import Task
from edge.vision.photo import encode_jpeg
from edge.vision.verdict import Verdict, judge
from trainer.data.dataset import Dataset
from trainer.evaluation.evaluate import Evaluation, evaluate
from trainer.evaluation.metrics import tally
from trainer.evaluation.report.mistakes import MOST, worst_mistakes
from trainer.evaluation.report.summary import Summary
from trainer.evaluation.report.write import write_report, write_run_report
from trainer.recipes.schema import Recipe
from trainer.run import KeptPhoto, Run, Settings
from trainer.training.checkpoint import Epoch

TASK = Task(labels=("rust", "scab", "healthy"), healthy=("healthy",))
DECLINED = Verdict("poor_image", [], 0, {}, 0)


@pytest.fixture
def leaf(tmp_path, rng):
    path = tmp_path / "leaf.jpg"
    path.write_bytes(encode_jpeg(draw_leaf(rng, ["bean_rust"], size=(96, 96)).pixels))
    return path


def evaluation(leaf, task, truth, answers):
    """Its heat map for each label is that label's cell of a row."""
    cells = np.eye(len(task.labels), dtype=np.float32)
    photos = Dataset((leaf,) * len(truth), task.labels, cells[truth] > 0)
    return Evaluation("m", photos, tally(answers, photos.targets, task), lambda _, labels: cells[labels, None])


def test_the_surest_mistakes_come_first_with_the_map_of_the_wrong_label(leaf):
    logits = [[0, 0, 1], [0, 0, 5], [0, 3, 0], [4, 0, 0]]
    answers = [DECLINED, *(judge(np.array(row, float), TASK) for row in logits)]
    mistakes = worst_mistakes(evaluation(leaf, TASK, [0, 1, 0, 2, 0], answers), "abcde")
    assert [(it.kind, it.source, it.label, it.marked) for it in mistakes] == [
        ("missed", "c", "rust", True),
        ("missed", "b", "scab", True),
        ("missed", "a", "rust", False),
        ("false_alarm", "d", "scab", True),
    ]
    rust, scab, plain = (it.picture.astype(int) for it in mistakes[:3])
    left, middle = np.s_[30:60, 2:8], np.s_[30:60, 45:51]
    assert np.median(plain[left] - rust[left]) == 0 < np.median(plain[left] - scab[left])
    assert np.median(plain[middle] - scab[middle]) == 0 < np.median(plain[middle] - rust[middle])


@pytest.mark.filterwarnings("error")
def test_dozens_of_odd_labels_with_few_photos(leaf, rng, tmp_path):
    task = Task(labels=tuple(f"_<i>${number}\\x$" for number in range(30)))
    answers = [judge(row, task) for row in rng.normal(size=(20, 30))]
    result = evaluation(leaf, task, list(np.arange(20) // 2), answers)
    page = write_report(Summary("data", "all", {"m": result}), tmp_path)
    figures = json.loads(page.with_suffix(".json").read_text())
    assert np.shape(figures["confusion"]) == (30, 30)
    assert len(figures["mistakes"]) == 2 * MOST == page.read_text().count("data:image/jpeg")
    assert "<i>" not in page.read_text()


def test_a_model_that_declines_every_photo(leaf, tmp_path):
    result = evaluation(leaf, TASK, [0, 2], [DECLINED] * 2)
    page = write_report(Summary("data", "all", {"m": result}), tmp_path)
    figures = json.loads(page.with_suffix(".json").read_text())
    assert (figures["accuracy"], figures["unscored"], figures["calibration"]) == (0, 2, None)


def test_a_run_reports_on_its_validation_photos_by_their_own_names(leaf, tmp_path):
    from trainer.backend import keras
    from trainer.networks.parts import FEATURES

    image = keras.Input((32, 32, 3))
    pooled = keras.layers.GlobalAveragePooling2D()(keras.layers.AveragePooling2D(8, name=FEATURES)(image))
    model = keras.Model(image, keras.layers.Dense(3)(pooled))
    model.layers[-1].set_weights([np.array([[0.01, 0, 0]] * 3), np.array([0, 0, 9])])  # Always healthy.
    run, source = Run(tmp_path), tmp_path / "IMG_7.jpg"
    history = tuple(Epoch(1, 0.5, loss, 0.5, 1e-3, 1) for loss in (0.9, 0.4, 0.6))
    run.save(Settings(recipe=Recipe(size=32), task=TASK, data="", versions={}, history=history))
    val = [KeptPhoto(leaf.name, str(source), ("rust",)), KeptPhoto(leaf.name, "other.jpg", ("healthy",))]
    run.save_photos({"train": [], "val": val})

    page = write_run_report(run, model)
    figures = json.loads((tmp_path / "report.json").read_text())
    assert (figures["accuracy"], figures["part"], figures["training"]["best_epoch"]) == (0.5, "val", 2)
    assert [(it["source"], it["marked"]) for it in figures["mistakes"]] == [(str(source), True)]
    assert "also chose the checkpoint" in page.read_text()

    model.save(run.model)
    again = evaluate(str(tmp_path), Dataset((leaf.rename(source),), TASK.labels, np.eye(3, dtype=bool)[:1]))
    assert again.cautions[0].startswith("1 of these 1 photos chose")
