import json

import numpy as np
import pytest

from edge.cameras.drawing import draw_leaf
from edge.config.scan import WHOLE_PHOTO
from edge.vision.card import Task
from edge.vision.photo import encode_jpeg
from edge.vision.verdict import Verdict, judge
from trainer.data.dataset import Dataset
from trainer.evaluation.localisation import PlacedHeatmap
from trainer.evaluation.measure import evaluate_model, score_answers
from trainer.evaluation.report.mistakes import MAX_MISTAKES_PER_KIND, find_worst_mistakes
from trainer.evaluation.report.write import write_report, write_run_report
from trainer.evaluation.result import EvaluationResult
from trainer.evaluation.truth import align_labels
from trainer.recipes.schema import Recipe
from trainer.run import EpochRecord, PhotoRecord, Run, RunSettings

TASK = Task(labels=("rust", "scab", "healthy"), healthy=("healthy",))
DECLINED = Verdict("poor_image", [], 0, {}, 0)


@pytest.fixture
def leaf(tmp_path, rng):
    path = tmp_path / "leaf.jpg"
    path.write_bytes(encode_jpeg(draw_leaf(rng, ["bean_rust"], size=(96, 96)).pixels))
    return path


def make_evaluation(leaf, task, truth, answers):
    """Return an evaluation whose heat maps are one row of cells, in which each label lights its own cell.

    In `truth`, the index after the task's last label stands for the untaught `mildew`.
    """
    cells = np.eye(len(task.labels), dtype=np.float32)
    photos = Dataset((leaf,) * len(truth), (*task.labels, "mildew"), np.eye(len(cells) + 1, dtype=bool)[truth])

    def compute_heatmaps(_, labels):
        return [PlacedHeatmap(cells[label, None], WHOLE_PHOTO) for label in labels]

    return score_answers("m", task, align_labels(photos, task, "m"), answers, compute_heatmaps)


def test_the_most_confident_mistakes_come_first_with_the_map_of_the_wrong_label(leaf):
    logits = [[0, 0, 1], [0, 0, 5], [0, 3, 0], [4, 0, 0]]
    answers = [DECLINED, *(judge(np.array(row, float), TASK) for row in logits)]
    mistakes = find_worst_mistakes(make_evaluation(leaf, TASK, [0, 1, 0, 2, 0], answers), "abcde")
    assert [(mistake.kind, mistake.source, mistake.label, mistake.marked) for mistake in mistakes] == [
        ("missed", "c", "rust", True),
        ("missed", "b", "scab", True),
        ("missed", "a", "rust", False),
        ("false_alarm", "d", "scab", True),
    ]
    rust, scab, plain = (mistake.picture.astype(int) for mistake in mistakes[:3])
    left, middle = np.s_[30:60, 2:8], np.s_[30:60, 45:51]
    assert np.median(plain[left] - rust[left]) == 0 < np.median(plain[left] - scab[left])
    assert np.median(plain[middle] - scab[middle]) == 0 < np.median(plain[middle] - rust[middle])


def test_wrong_answers_come_before_declined_ones_and_untaught_photos_are_shown_apart(leaf, tmp_path):
    scab, sure_scab, healthy = (judge(np.array(row, float), TASK) for row in ([0, 2, 0], [0, 9, 0], [0, 0, 1]))
    unsure = sure_scab._replace(status="unsure")
    evaluation = make_evaluation(leaf, TASK, [0, 0, 0, 3, 3, 3], [unsure, scab, healthy] * 2)
    page = write_report(EvaluationResult("data", "all", {"m": evaluation}), tmp_path, sources="abcdef")
    figures = json.loads(page.with_suffix(".json").read_text())
    shown = [(mistake["kind"], mistake["source"], *mistake["truth"]) for mistake in figures["mistakes"]]
    assert [source for kind, source, _ in shown if kind == "missed"] == ["c", "b", "a"]
    assert shown[-2:] == [("untaught", "f", "mildew"), ("untaught", "e", "mildew")]
    assert figures["confusion"] == [[0, 2, 1], [0, 0, 0], [0, 0, 0], [0, 2, 1]]
    assert "Labelled rust; declined as unsure, with scab on top." in page.read_text()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("thresholds", [(), (0.5,) * 3])
def test_models_that_were_taught_none_of_the_labels(leaf, tmp_path, thresholds):
    task = Task(labels=TASK.labels, healthy=TASK.healthy, multi_label=bool(thresholds), thresholds=thresholds)
    evaluation = make_evaluation(leaf, task, [3, 3], [judge(np.array([-2.0, -2, 2]), task), DECLINED])
    page = write_report(EvaluationResult("data", "all", {"m": evaluation, "n": evaluation}), tmp_path)
    figures = json.loads(page.with_suffix(".json").read_text())["models"][0]
    assert (figures["wrong"], figures["declined"], figures["exact_match"], figures["macro_f1"]) == (0.5, 0.5, 0, None)


@pytest.mark.filterwarnings("error")
def test_dozens_of_odd_labels_with_few_photos(leaf, rng, tmp_path):
    task = Task(labels=tuple(f"_<i>${number}\\x$" for number in range(30)))
    answers = [judge(row, task) for row in rng.normal(size=(20, 30))]
    result = make_evaluation(leaf, task, list(np.arange(20) // 2), answers)
    page = write_report(EvaluationResult("data", "all", {"m": result}), tmp_path)
    figures = json.loads(page.with_suffix(".json").read_text())
    assert np.shape(figures["confusion"]) == (30, 30)
    assert len(figures["mistakes"]) == 2 * MAX_MISTAKES_PER_KIND == page.read_text().count("data:image/jpeg")
    assert "<i>" not in page.read_text()


def test_a_model_that_declines_every_photo(leaf, tmp_path):
    result = make_evaluation(leaf, TASK, [0, 2], [DECLINED] * 2)
    page = write_report(EvaluationResult("data", "all", {"m": result}), tmp_path)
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
    history = tuple(EpochRecord(1, 0.5, loss, 0.5, 1e-3, 1) for loss in (0.9, 0.4, 0.6))
    run.save_settings(RunSettings(recipe=Recipe(size=32), task=TASK, data_digest="", versions={}, history=history))
    val = [PhotoRecord(leaf.name, str(source), ("rust",)), PhotoRecord(leaf.name, "other.jpg", ("healthy",))]
    run.save_photo_records({"train": [], "val": val})

    page = write_run_report(run, model)
    figures = json.loads((tmp_path / "report.json").read_text())
    assert (figures["accuracy"], figures["part"], figures["training"]["best_epoch"]) == (0.5, "val", 2)
    assert [(mistake["source"], mistake["marked"]) for mistake in figures["mistakes"]] == [(str(source), True)]
    assert "also chose the checkpoint" in page.read_text()
    assert "before any declining" in page.read_text()
    assert (figures["strictness"], figures["right"], figures["diseased_called_healthy"]) == (None, 0.5, 0.5)

    model.save(run.model)
    again = evaluate_model(str(tmp_path), Dataset((leaf.rename(source),), TASK.labels, np.eye(3, dtype=bool)[:1]))
    assert again.cautions[0].startswith("1 of these 1 photos chose")
    assert "leafedge convert" in again.cautions[1]
