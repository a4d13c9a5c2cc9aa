"""Temperature scaling and per-label thresholds, fitted on validation photos."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from edge.vision.card import Task
from edge.vision.verdict import to_scores

MIN_POSITIVES = 10
"""A label with fewer validation photos keeps the threshold of 0.5."""
_TEMPERATURES = np.geomspace(0.25, 8, 61)
_THRESHOLDS = np.linspace(0.1, 0.9, 33)
_THRESHOLD_SMOOTHING_SIGMA = 0.08


def calibrate_task(task: Task, logits: NDArray[np.floating], targets: NDArray[np.bool_]) -> Task:
    """Return the task with the temperature that fits these photos best and, if multi-label, with fitted thresholds."""
    candidates = [msgspec.structs.replace(task, temperature=round(float(value), 3)) for value in _TEMPERATURES]
    task = min(candidates, key=lambda candidate: _compute_log_loss(candidate, logits, targets))
    if not task.multi_label:
        return task
    columns = zip(to_scores(logits, task).T, targets.T, strict=True)
    thresholds = tuple(_fit_threshold(scores, present) for scores, present in columns)
    return msgspec.structs.replace(task, thresholds=thresholds)


def _compute_log_loss(task: Task, logits: NDArray[np.floating], targets: NDArray[np.bool_]) -> float:
    # The targets are smoothed as in Platt scaling. Otherwise a set without mistakes would ask for total certainty.
    smoothing = 1 / (len(targets) + 2)
    scores = to_scores(logits.astype(np.float64), task).clip(1e-12, 1 - 1e-12)
    if task.multi_label:
        truth = np.where(targets, 1 - smoothing, smoothing)
        return float(-(truth * np.log(scores) + (1 - truth) * np.log(1 - scores)).mean())
    truth = np.where(targets, 1 - smoothing, smoothing / (targets.shape[1] - 1))
    return float(-(truth * np.log(scores)).sum(axis=1).mean())


def _fit_threshold(scores: NDArray[np.floating], present: NDArray[np.bool_]) -> float:
    """Return the threshold with the best F1.

    The F1 curve is smoothed, and distance from 0.5 is penalised, so that one or two photos cannot drag it far.
    """
    positives = present.sum()
    if positives < MIN_POSITIVES:
        return 0.5
    found = scores >= _THRESHOLDS[:, None]
    f1 = 2 * (found & present).sum(axis=1) / (found.sum(axis=1) + positives)
    kernel = np.exp(-0.5 * ((_THRESHOLDS - _THRESHOLDS[:, None]) / _THRESHOLD_SMOOTHING_SIGMA) ** 2)
    smoothed_f1 = kernel @ f1 / kernel.sum(axis=1)
    penalty = np.abs(_THRESHOLDS - 0.5) * 2 / positives
    return round(float(_THRESHOLDS[(smoothed_f1 - penalty).argmax()]), 3)
