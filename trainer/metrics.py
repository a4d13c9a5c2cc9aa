"""Counting right and wrong answers. Plain numpy, so that a device can evaluate a model too."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.vision.card import Task
from edge.vision.diagnosis import Diagnosis
from edge.vision.verdict import Verdict, judge

_Z = 1.96


@dataclass(frozen=True)
class Count:
    """So many out of so many."""

    right: int
    total: int

    @property
    def share(self) -> float:
        return self.right / self.total if self.total else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which stays honest for small counts and near 100%."""
        middle = (self.right + _Z**2 / 2) / (self.total + _Z**2)
        reach = _Z * math.sqrt(self.right * (1 - self.share) + _Z**2 / 4) / (self.total + _Z**2)
        return max(0.0, middle - reach), min(1.0, middle + reach)

    def to_dict(self) -> dict[str, Any]:
        return {"right": self.right, "total": self.total, "share": self.share, "interval": self.interval}

    def __str__(self) -> str:
        if not self.total:
            return "no photos"
        low, high = self.interval
        return f"{self.share:.1%} ({self.right}/{self.total}, {low * 100:.1f}-{high:.1%})"


@dataclass(frozen=True, eq=False)
class Tally:
    """What is on each photo and what was said to be; a row a photo, a column a label."""

    task: Task
    truth: NDArray[np.bool_]
    found: NDArray[np.bool_]
    scores: NDArray[np.floating]

    @property
    def overall(self) -> Count:
        """Photos answered rightly or, when multi-label, single labels."""
        return _count(self.truth == self.found) if self.task.multi_label else self.exact

    @property
    def accuracy(self) -> float:
        return self.overall.share

    @property
    def exact(self) -> Count:
        return _count((self.truth == self.found).all(axis=1))

    @property
    def recalls(self) -> dict[str, Count]:
        return self._shares(self.found, among=self.truth)

    @property
    def precisions(self) -> dict[str, Count]:
        return self._shares(self.truth, among=self.found)

    def to_dict(self) -> dict[str, Any]:
        hits, mentions = (
            (self.truth & self.found).sum(axis=0),
            self.truth.sum(axis=0) + self.found.sum(axis=0),
        )
        f1, recalls, precisions = 2 * hits / np.maximum(mentions, 1), self.recalls, self.precisions
        return {
            "photos": len(self.truth),
            "multi_label": self.task.multi_label,
            "accuracy": self.accuracy,
            "accuracy_interval": self.overall.interval,
            "exact_match": self.exact.share,
            "micro_f1": float(2 * hits.sum() / max(mentions.sum(), 1)),
            "macro_f1": float(f1.sum() / max(np.count_nonzero(mentions), 1)),
            "labels": {
                label: {
                    "photos": recalls[label].total,
                    "precision": precisions[label].share,
                    "recall": recalls[label].share,
                    "recall_interval": recalls[label].interval,
                    "f1": float(value),
                }
                for label, value in zip(self.task.labels, f1, strict=True)
            },
        }

    def _shares(self, hits: NDArray[np.bool_], *, among: NDArray[np.bool_]) -> dict[str, Count]:
        return {label: _count(hits[among[:, at], at]) for at, label in enumerate(self.task.labels)}


def tally(answers: Iterable[Diagnosis | Verdict], truth: NDArray[np.bool_], task: Task) -> Tally:
    """A single-label answer goes by its top score; a multi-label one by its labels and status."""
    scores, found = np.zeros(truth.shape), np.zeros(truth.shape, bool)
    for row, answer in enumerate(answers):
        if not answer.scores:  # The picture was declined before the model ran.
            continue
        scores[row] = list(answer.scores.values())
        if task.multi_label:
            said = task.healthy if answer.status == "healthy" else answer.labels
            found[row] = [label in said for label in task.labels]
        else:
            found[row, scores[row].argmax()] = True
    return Tally(task, truth, found, scores)


def tally_logits(logits: NDArray[np.floating], truth: NDArray[np.bool_], task: Task) -> Tally:
    return tally((judge(row, task) for row in logits), truth, task)


def _count(hits: NDArray[np.bool_]) -> Count:
    return Count(int(hits.sum()), hits.size)
