"""Turning a network's logits into a verdict. Training, conversion and the device all use this code."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.config.scan import Extent
from edge.vision.card import Task
from edge.vision.diagnosis import Reason, Status, Tiles


class Verdict(NamedTuple):
    """What the logits say before any check: `healthy`, `diseased`, or `no_leaf` for a background label."""

    status: Status
    labels: list[str]
    confidence: float
    scores: dict[str, float]
    suspect: int
    """The index of the most likely disease, found or not."""


class Assessment(NamedTuple):
    """A whole picture's verdict, with the outcome of the checks and its heat maps."""

    verdict: Verdict
    declined: Status | None
    """The status that replaces the verdict's if a check failed."""
    reason: Reason | None
    raw_heatmap: Callable[[int], NDArray[np.float32]] | None
    """Builds the heat map for a label's index, on no fixed scale. None if the model makes no heat maps."""
    extent: Extent
    tiles: Tiles | None = None
    closer: float | None = None


def to_scores(logits: NDArray[np.floating], task: Task) -> NDArray[np.floating]:
    """Turn logits into calibrated probabilities. They may be one photo's, or a row for each photo."""
    scaled = logits / task.temperature
    if task.multi_label:
        return np.asarray(0.5 + 0.5 * np.tanh(scaled / 2))  # A sigmoid that cannot overflow.
    odds = np.exp(scaled - scaled.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def measure_margins(logits: NDArray[np.float32], task: Task) -> NDArray[np.float32]:
    """Return how far the diseases' calibrated logits would have to fall for none to be found.

    The labels lie along the last axis. A model with no other labels is measured from their mean.
    """
    scaled = logits / np.float32(task.temperature)
    diseases = task.diseases
    if task.multi_label:
        thresholds = np.clip(np.array(task.thresholds, np.float32), 1e-6, 1 - 1e-6)
        return np.asarray((scaled - np.log(thresholds / (1 - thresholds)))[..., diseases].max(axis=-1))
    others = [index for index in range(len(task.labels)) if index not in diseases]
    reference = scaled[..., others].max(axis=-1) if others else scaled.mean(axis=-1)
    return np.asarray(scaled[..., diseases].max(axis=-1) - reference)


def judge(logits: NDArray[np.floating], task: Task) -> Verdict:
    """Decide which diseases one photo's logits show: the top label or, if multi-label, each at its threshold."""
    scores: list[float] = to_scores(logits, task).tolist()
    ranked = sorted(task.diseases, key=lambda index: -scores[index])
    if task.multi_label:
        found = [index for index in ranked if scores[index] >= task.thresholds[index]]
        confidence = scores[found[0]] if found else 1 - scores[ranked[0]]
    else:
        confidence = max(scores)
        found = [ranked[0]] if scores[ranked[0]] == confidence else []
    status: Status = "diseased" if found else "healthy"
    if task.background and not found and _shows_background(scores, task):
        status = "no_leaf"
    return Verdict(
        status=status,
        labels=[task.labels[index] for index in found],
        confidence=confidence,
        scores=dict(zip(task.labels, scores, strict=True)),
        suspect=(found or ranked)[0],
    )


def _shows_background(scores: list[float], task: Task) -> bool:
    indices = [task.labels.index(label) for label in task.background]
    if task.multi_label:
        return any(scores[index] >= task.thresholds[index] for index in indices)
    return any(scores[index] == max(scores) for index in indices)
