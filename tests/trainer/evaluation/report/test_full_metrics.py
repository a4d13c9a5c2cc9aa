import json

import numpy as np
import pytest

from edge.vision.card import Task
from edge.vision.verdict import Verdict
from tests.trainer.evaluation.tallies import (
    SINGLE_LABEL_TASK,
    make_multi_label_task,
    make_single_label_tally,
)
from trainer.evaluation.metrics import Tally, tally_answers
from trainer.evaluation.report.full_metrics import compute_full_metrics


def test_single_label_metrics_match_a_worked_example():
    scores = [[0.95, 0.05, 0], [0.95, 0, 0.05], [0.35, 0.65, 0], [0.35, 0.65, 0], [0, 0.05, 0.95]]
    figures = compute_full_metrics(make_single_label_tally([0, 0, 0, 1, 2], scores))
    assert figures["confusion"] == [[2, 1, 0], [0, 1, 0], [0, 0, 1]]
    assert figures["hamming_loss"] == pytest.approx(0.2)
    assert figures["kappa"] == pytest.approx((0.8 - 9 / 25) / (1 - 9 / 25))
    assert figures["matthews"] == pytest.approx((4 * 5 - 9) / np.sqrt((25 - 9) * (25 - 11)))
    assert figures["labels"]["rust"]["auc"] == pytest.approx(5.5 / 6)
    assert figures["averages"]["macro"]["jaccard"] == pytest.approx((2 / 3 + 1 / 2 + 1) / 3)
    assert figures["averages"]["weighted"]["precision"] == pytest.approx(4.5 / 5)
    assert figures["calibration"]["error"] == pytest.approx((3 * 0.05 + 2 * 0.15) / 5)
    assert figures["calibration"]["brier"] == pytest.approx((3 * 0.05**2 + 0.65**2 + 0.35**2) / 5)


@pytest.mark.parametrize("labels", [1, 4])
def test_multi_label_metrics_match_counting(rng, labels):
    scores = rng.random((3000, labels))
    truth, found = rng.random(scores.shape) < scores, scores > 0.5
    figures = compute_full_metrics(Tally(make_multi_label_task(labels), truth, found, scores))
    present, predicted = truth[:, 0], found[:, 0]
    first = figures["labels"]["0"]
    assert first["confusion"][1] == [(present & ~predicted).sum(), (present & predicted).sum()]
    assert first["auc"] == pytest.approx((scores[present, :1] > scores[~present, 0]).mean())
    assert figures["matthews"] == pytest.approx(np.corrcoef(truth.ravel(), found.ravel())[0, 1])
    assert figures["averages"]["micro"]["jaccard"] == pytest.approx((truth & found).sum() / (truth | found).sum())
    assert figures["averages"]["macro"]["f1"] == pytest.approx(figures["macro_f1"])
    assert figures["calibration"]["error"] < 0.03


def test_what_has_no_photos_is_null():
    figures = json.loads(
        json.dumps(compute_full_metrics(make_single_label_tally([0, 0], [[1, 0, 0]] * 2)), allow_nan=False)
    )
    assert [figures["labels"]["scab"][name] for name in ("recall", "precision", "f1", "auc")] == [None] * 4
    assert (figures["macro_f1"], figures["macro_f1_interval"], figures["kappa"]) == (1, None, None)


def test_a_label_with_no_photos_is_left_out_of_macro_averages_even_if_it_is_predicted():
    figures = compute_full_metrics(make_single_label_tally([0, 0, 2, 2], np.eye(3)[[0, 1, 2, 2]]))
    macro = figures["averages"]["macro"]
    assert figures["macro_f1"] == pytest.approx((2 / 3 + 1) / 2)
    assert [macro[name] for name in ("precision", "recall", "f1")] == pytest.approx([1, 0.75, figures["macro_f1"]])
    assert figures["averages"]["micro"]["f1"] == figures["micro_f1"] == 0.75


def test_declined_photos_are_counted_but_not_calibrated():
    scores = dict(zip(SINGLE_LABEL_TASK.labels, (0.5, 0.3, 0.2), strict=True))
    answers = [Verdict("unsure", ["rust"], 0.5, scores, 0), Verdict("poor_image", [], 0, {}, 0)]
    truth = np.array([[True, False, False]] * 2)
    figures = compute_full_metrics(tally_answers(answers, truth, SINGLE_LABEL_TASK))
    assert figures["statuses"] == {"healthy": 0, "diseased": 0, "unsure": 1, "no_leaf": 0, "poor_image": 1}
    assert figures["confusion"][0] == [1, 0, 0, 1]
    assert [row["total"] for row in figures["calibration"]["bins"]] == [1]
    per_label = Task(labels=SINGLE_LABEL_TASK.labels, multi_label=True, thresholds=(0.5,) * 3)
    assert not tally_answers(answers, truth, per_label).found.any()
