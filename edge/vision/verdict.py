"""From a network's logits to what is said. Training, conversion and the device all judge here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.vision.card import Task
from edge.vision.diagnosis import Extent, Reason, Status, Tiles


class Verdict(NamedTuple):
    status: Status
    labels: list[str]
    confidence: float
    scores: dict[str, float]
    suspect: int
    """The index of the most likely disease, found or not."""


class Finding(NamedTuple):
    """A verdict on a whole picture, with any reason not to give it, and where it comes from."""

    verdict: Verdict
    declined: Status | None
    reason: Reason | None
    evidence: Callable[[int], NDArray[np.float32]] | None
    """From a label's index to its heat map, on no fixed scale."""
    extent: Extent
    tiles: Tiles | None = None


def to_scores(logits: NDArray[np.floating], task: Task) -> NDArray[np.floating]:
    """Calibrated probabilities, for one photo's logits or for a row a photo."""
    scaled = logits / task.temperature
    if task.multi_label:
        return np.asarray(0.5 + 0.5 * np.tanh(scaled / 2))
    odds = np.exp(scaled - scaled.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def judge(logits: NDArray[np.floating], task: Task) -> Verdict:
    scores: list[float] = to_scores(logits, task).tolist()
    ranked = sorted(task.diseases, key=lambda index: -scores[index])
    if task.multi_label:
        found = [index for index in ranked if scores[index] >= task.thresholds[index]]
        confidence = scores[found[0]] if found else 1 - scores[ranked[0]]
    else:
        confidence = max(scores)
        found = [ranked[0]] if scores[ranked[0]] == confidence else []
    return Verdict(
        status="diseased" if found else "healthy",
        labels=[task.labels[index] for index in found],
        confidence=confidence,
        scores=dict(zip(task.labels, scores, strict=True)),
        suspect=(found or ranked)[0],
    )
