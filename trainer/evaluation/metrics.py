"""Counting right and wrong answers. Plain numpy, so that a device can evaluate a model too."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from edge.vision.card import Task
from edge.vision.diagnosis import Diagnosis, Status
from edge.vision.verdict import Verdict, judge

Interval = tuple[float, float]
HEADLINES = ("accuracy", "exact_match", "micro_f1", "macro_f1")
RESAMPLES = 2000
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
    def interval(self) -> Interval:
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
    statuses: tuple[Status, ...] = ()
    unscored: tuple[int, ...] = ()
    """The rows of pictures that were declined before the model ran. Their scores are zeros."""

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

    @property
    def status_counts(self) -> dict[str, int]:
        counts = Counter(self.statuses)
        return {status: counts[status] for status in get_args(Status)}

    @cached_property
    def headlines(self) -> dict[str, float]:
        return {name: float(value) for name, value in _headlines(self._marks.sum(axis=0)).items()}

    @cached_property
    def intervals(self) -> dict[str, Interval | None]:
        """95% intervals of the headlines; None for an F1 that no choice of these photos would change."""
        intervals = {name: _spread(values) for name, values in _headlines(_resampled(self._marks)).items()}
        low, high = self.overall.interval
        if self.task.multi_label and (spread := intervals["accuracy"]):
            # One photo's labels fail together, which only resampling whole photos allows for. But with few
            # mistakes to draw from it claims too much, so Wilson's interval is the narrowest.
            low, high = min(low, spread[0]), max(high, spread[1])
        return intervals | {"accuracy": (low, high), "exact_match": self.exact.interval}

    def to_dict(self) -> dict[str, Any]:
        """The JSON form. A figure that has no photos to rest on is None."""
        figures: dict[str, Any] = {"photos": len(self.truth), "multi_label": self.task.multi_label}
        for name in HEADLINES:
            figures |= {name: self.headlines[name], f"{name}_interval": self.intervals[name]}
        precisions = self.precisions
        labels = {label: _of_label(recall, precisions[label]) for label, recall in self.recalls.items()}
        return figures | {"statuses": self.status_counts, "labels": labels}

    @property
    def _marks(self) -> NDArray[np.int32]:
        """A row a photo, whose sums give the headlines: see `_headlines`."""
        right = self.truth == self.found
        exact = right.all(axis=1, keepdims=True)
        decisions = right if self.task.multi_label else exact
        photo = [decisions.sum(axis=1), np.ones_like(decisions).sum(axis=1), exact, np.ones_like(exact)]
        mentions = self.truth.astype(np.int32) + self.found
        return np.column_stack([*photo, self.truth & self.found, mentions]).astype(np.int32)

    def _shares(self, hits: NDArray[np.bool_], *, among: NDArray[np.bool_]) -> dict[str, Count]:
        return {label: _count(hits[among[:, at], at]) for at, label in enumerate(self.task.labels)}


@dataclass(frozen=True)
class Difference:
    """How a second model did against a first on the same photos."""

    measure: str
    """`accuracy`, or `exact_match` if the two models' accuracies count different things."""
    better: int
    worse: int
    """The photos on which the second model did better and worse by that measure."""
    changes: dict[str, float]
    intervals: dict[str, Interval | None]

    @property
    def p_value(self) -> float:
        """The exact two-sided sign test, which for single-label answers is McNemar's."""
        differing = self.better + self.worse
        ways = tail = 1
        for count in range(min(self.better, self.worse)):
            ways = ways * (differing - count) // (count + 1)
            tail += ways
        return min(1.0, 2 * tail / (1 << differing))

    def to_dict(self) -> dict[str, Any]:
        figures = {
            "measure": self.measure,
            "better": self.better,
            "worse": self.worse,
            "p_value": self.p_value,
        }
        for name, change in self.changes.items():
            figures |= {name: change, f"{name}_interval": self.intervals[name]}
        return figures


def difference(first: Tally, second: Tally) -> Difference:
    """The rows of both must be the same photos. Each resample serves both, so shared luck cancels."""
    decided = [len(it.task.labels) if it.task.multi_label else None for it in (first, second)]
    alike = decided[0] == decided[1]
    marks = first._marks, second._marks
    before, after = map(_headlines, np.hsplit(_resampled(np.hstack(marks)), [marks[0].shape[1]]))
    names = HEADLINES if alike else HEADLINES[1:]
    column = 0 if alike else 2
    gains = marks[1][:, column] - marks[0][:, column]
    return Difference(
        measure=names[0],
        better=int((gains > 0).sum()),
        worse=int((gains < 0).sum()),
        changes={name: second.headlines[name] - first.headlines[name] for name in names},
        intervals={name: _spread(after[name] - before[name]) for name in names},
    )


def tally(answers: Iterable[Diagnosis | Verdict], truth: NDArray[np.bool_], task: Task) -> Tally:
    """A single-label answer goes by its top score; a multi-label one by its labels and status."""
    scores, found = np.zeros(truth.shape), np.zeros(truth.shape, bool)
    statuses, unscored = [], []
    for row, answer in enumerate(answers):
        statuses.append(answer.status)
        if not answer.scores:
            unscored.append(row)
            continue
        scores[row] = list(answer.scores.values())
        if task.multi_label:
            said = {"healthy": task.healthy, "diseased": answer.labels}.get(answer.status, ())
            found[row] = [label in said for label in task.labels]
        else:
            found[row, scores[row].argmax()] = True
    return Tally(task, truth, found, scores, tuple(statuses), tuple(unscored))


def tally_logits(logits: NDArray[np.floating], truth: NDArray[np.bool_], task: Task) -> Tally:
    return tally((judge(row, task) for row in logits), truth, task)


def _count(hits: NDArray[np.bool_]) -> Count:
    return Count(int(hits.sum()), hits.size)


def _of_label(recall: Count, precision: Count) -> dict[str, Any]:
    figures: dict[str, Any] = {"photos": recall.total}
    for name, count in (("precision", precision), ("recall", recall)):
        figures[name], figures[f"{name}_interval"] = (count.share, count.interval) if count.total else (None, None)
    mentions = recall.total + precision.total
    return figures | {"f1": 2 * recall.right / mentions if mentions else None}


def _headlines(sums: NDArray[np.number]) -> dict[str, NDArray[np.floating]]:
    """From sums of marks, or a row of them a resample. Macro F1 leaves out labels never met or said."""
    right, decisions, exact, photos = sums.T[:4]
    hits, mentions = np.split(sums.T[4:], 2)
    return {
        "accuracy": right / np.maximum(decisions, 1),
        "exact_match": exact / np.maximum(photos, 1),
        "micro_f1": 2 * hits.sum(axis=0) / np.maximum(mentions.sum(axis=0), 1),
        "macro_f1": (2 * hits / np.maximum(mentions, 1)).sum(axis=0) / np.maximum((mentions > 0).sum(axis=0), 1),
    }


def _resampled(marks: NDArray[np.int32]) -> NDArray[np.floating]:
    """Sums of the rows, drawn with replacement. Equal rows are drawn as one, so large sets stay quick."""
    kinds, counts = np.unique(marks, axis=0, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(marks), counts / len(marks), RESAMPLES)
    return draws.astype(np.float64) @ kinds


def _spread(values: NDArray[np.floating]) -> Interval | None:
    low, high = np.percentile(values, [2.5, 97.5]).tolist()
    return (low, high) if high - low > 1e-12 else None
