"""Fitting confidence and per-label thresholds on validation photos."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from edge.vision.card import Task
from edge.vision.verdict import to_scores

_TEMPERATURES = np.geomspace(0.25, 8, 61)
_THRESHOLDS = np.linspace(0.1, 0.9, 33)
_THRESHOLD_BLUR = 0.08
_FEWEST_POSITIVES = 10


def calibrate_task(task: Task, logits: NDArray[np.floating], targets: NDArray[np.bool_]) -> Task:
    """The task with the temperature, and if multi-label the thresholds, that suit these photos."""
    candidates = [msgspec.structs.replace(task, temperature=round(float(value), 3)) for value in _TEMPERATURES]
    task = min(candidates, key=lambda candidate: _log_loss(candidate, logits, targets))
    if not task.multi_label:
        return task
    columns = zip(to_scores(logits, task).T, targets.T, strict=True)
    return msgspec.structs.replace(task, thresholds=tuple(_threshold(*column) for column in columns))


def _log_loss(task: Task, logits: NDArray[np.floating], targets: NDArray[np.bool_]) -> float:
    # Allow for one mistake that the photos did not show, or a set with none would ask for total certainty.
    doubt = 1 / (len(targets) + 2)
    scores = to_scores(logits.astype(np.float64), task).clip(1e-12, 1 - 1e-12)
    if task.multi_label:
        truth = np.where(targets, 1 - doubt, doubt)
        return float(-(truth * np.log(scores) + (1 - truth) * np.log(1 - scores)).mean())
    truth = np.where(targets, 1 - doubt, doubt / (targets.shape[1] - 1))
    return float(-(truth * np.log(scores)).sum(axis=1).mean())


def _threshold(scores: NDArray[np.floating], present: NDArray[np.bool_]) -> float:
    """The threshold with the best F1, smoothed so that one or two photos cannot drag it far from a half."""
    if present.sum() < _FEWEST_POSITIVES:
        return 0.5
    found = scores >= _THRESHOLDS[:, None]
    f1 = 2 * (found & present).sum(axis=1) / (found.sum(axis=1) + present.sum())
    near = np.exp(-0.5 * ((_THRESHOLDS - _THRESHOLDS[:, None]) / _THRESHOLD_BLUR) ** 2)
    merit = near @ f1 / near.sum(axis=1) - np.abs(_THRESHOLDS - 0.5) * 2 / present.sum()
    return round(float(_THRESHOLDS[merit.argmax()]), 3)
