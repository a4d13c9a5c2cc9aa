import numpy as np
import pytest
from sklearn import metrics

from edge.vision.card import Task
from edge.vision.verdict import to_scores
from trainer.evaluation.calibration import calibrate_task
from trainer.evaluation.metrics import Count, tally_logits

MULTI = Task(labels=("a", "b", "healthy"), healthy=("healthy",), multi_label=True, thresholds=(0.5,) * 3)


def test_the_interval_is_wilsons():
    assert Count(81, 263).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_multi_label_figures_match_scikit_learn(rng):
    logits, truth = rng.normal(size=(200, 3)), rng.random((200, 3)) < 0.4
    found = np.column_stack([logits[:, :2] > 0, (logits[:, :2] <= 0).all(axis=1)])
    figures = tally_logits(logits, truth, MULTI).to_dict()
    assert figures["accuracy"] == pytest.approx(1 - metrics.hamming_loss(truth, found))
    assert figures["exact_match"] == pytest.approx(metrics.accuracy_score(truth, found))
    for average in ("micro", "macro"):
        assert figures[f"{average}_f1"] == pytest.approx(metrics.f1_score(truth, found, average=average))


def test_calibration_undoes_overconfidence(rng):
    task = Task(labels=("a", "b", "c"))
    honest = rng.normal(size=(4000, 3)) * 2
    truth = rng.multinomial(1, to_scores(honest, task)).astype(bool)
    assert calibrate_task(task, honest * 3, truth).temperature == pytest.approx(3, rel=0.1)


def test_a_shy_label_gets_a_lower_threshold(rng):
    truth = rng.random((2000, 3)) < 0.3
    logits = np.where(truth, 2.0, -2.0) + rng.normal(size=truth.shape) * 1.5 - [1.5, 0, 0]
    shy, plain, _ = calibrate_task(MULTI, logits, truth).thresholds
    assert shy < 0.35 < plain < 0.65
