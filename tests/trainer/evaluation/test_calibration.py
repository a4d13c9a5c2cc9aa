import numpy as np
import pytest

from edge.vision.card import Task
from edge.vision.verdict import to_scores
from trainer.evaluation.calibration import calibrate_task

MULTI_LABEL_TASK = Task(labels=("a", "b", "healthy"), healthy=("healthy",), multi_label=True, thresholds=(0.5,) * 3)


def test_calibration_undoes_overconfidence(rng):
    task = Task(labels=("a", "b", "c"))
    calibrated = rng.normal(size=(4000, 3)) * 2
    truth = rng.multinomial(1, to_scores(calibrated, task)).astype(bool)
    assert calibrate_task(task, calibrated * 3, truth).temperature == pytest.approx(3, rel=0.1)


def test_an_underconfident_label_gets_a_lower_threshold(rng):
    truth = rng.random((2000, 3)) < 0.3
    logits = np.where(truth, 2.0, -2.0) + rng.normal(size=truth.shape) * 1.5 - [1.5, 0, 0]
    underconfident, unbiased, _ = calibrate_task(MULTI_LABEL_TASK, logits, truth).thresholds
    assert underconfident < 0.35 < unbiased < 0.65
