"""Accuracy and F1 with their intervals, and paired tests. It uses only numpy, so that a device can evaluate too."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from edge.vision.card import Task
from edge.vision.diagnosis import Diagnosis, Status
from edge.vision.verdict import Verdict, judge

Interval = tuple[float, float]
HEADLINE_METRICS = ("accuracy", "exact_match", "micro_f1", "macro_f1")
BOOTSTRAP_RESAMPLES = 2000
_Z_95 = 1.96
# Two of the columns of `Tally.count_per_photo`.
_CORRECT_COLUMN = 0
_EXACT_COLUMN = 2


@dataclass(frozen=True)
class Proportion:
    """A proportion, `right` out of `total`, with its confidence interval."""

    right: int
    total: int

    @property
    def share(self) -> float:
        return self.right / self.total if self.total else 0.0

    @property
    def interval(self) -> Interval:
        """Wilson's 95% interval, which also holds for small counts and near 100%."""
        centre = (self.right + _Z_95**2 / 2) / (self.total + _Z_95**2)
        margin = _Z_95 * math.sqrt(self.right * (1 - self.share) + _Z_95**2 / 4) / (self.total + _Z_95**2)
        return max(0.0, centre - margin), min(1.0, centre + margin)

    def to_dict(self) -> dict[str, Any]:
        return {"right": self.right, "total": self.total, "share": self.share, "interval": self.interval}

    def __str__(self) -> str:
        if not self.total:
            return "no photos"
        low, high = self.interval
        return f"{self.share:.1%} ({self.right}/{self.total}, {low * 100:.1f}-{high:.1%})"


@dataclass(frozen=True, eq=False)
class Tally:
    """The true and the predicted labels of a set of photos, with the metrics that follow from them.

    Each array has a row for each photo and a column for each label.
    """

    task: Task
    truth: NDArray[np.bool_]
    found: NDArray[np.bool_]
    """The predicted labels."""
    scores: NDArray[np.floating]
    statuses: tuple[Status, ...] = ()
    unscored: tuple[int, ...] = ()
    """The rows of the photos that were declined before the model ran. Their scores are zeros."""
    untaught: tuple[int, ...] = ()
    """The rows of the photos that have a label which the model lacks. None of them is an exact match."""

    @property
    def accuracy_count(self) -> Proportion:
        """The accuracy as a count: of photos or, for a multi-label task, of each label of each photo."""
        return _count_true(self.truth == self.found) if self.task.multi_label else self.exact_matches

    @property
    def accuracy(self) -> float:
        return self.accuracy_count.share

    @property
    def exact_matches(self) -> Proportion:
        """The photos with every label right."""
        return _count_true(self._find_exact_matches())

    @property
    def recalls(self) -> dict[str, Proportion]:
        return self._count_per_label(self.found, among=self.truth)

    @property
    def precisions(self) -> dict[str, Proportion]:
        return self._count_per_label(self.truth, among=self.found)

    @property
    def status_counts(self) -> dict[str, int]:
        counts = Counter(self.statuses)
        return {status: counts[status] for status in get_args(Status)}

    @cached_property
    def headlines(self) -> dict[str, float | None]:
        """The value of each of `HEADLINE_METRICS`. Macro F1 is None if no label has any photos."""
        values = _compute_headlines(self.count_per_photo().sum(axis=0))
        return {name: None if np.isnan(value) else float(value) for name, value in values.items()}

    @cached_property
    def intervals(self) -> dict[str, Interval | None]:
        """The 95% interval of each headline metric. It is None for an F1 that is the same in every resample."""
        resampled = _compute_headlines(bootstrap_sums(self.count_per_photo()))
        intervals = {name: find_percentile_interval(values) for name, values in resampled.items()}
        low, high = self.accuracy_count.interval
        if self.task.multi_label and (bootstrap := intervals["accuracy"]):
            # One photo's labels fail together, which only a bootstrap over whole photos allows for. But with few
            # mistakes to draw from, the bootstrap is too narrow, so the interval always covers Wilson's.
            low, high = min(low, bootstrap[0]), max(high, bootstrap[1])
        return intervals | {"accuracy": (low, high), "exact_match": self.exact_matches.interval}

    def to_dict(self) -> dict[str, Any]:
        """Return the metrics for JSON. A metric that has no photos to rest on is None."""
        metrics: dict[str, Any] = {"photos": len(self.truth), "multi_label": self.task.multi_label}
        for name in HEADLINE_METRICS:
            metrics |= {name: self.headlines[name], f"{name}_interval": self.intervals[name]}
        precisions = self.precisions
        labels = {label: _describe_label(recall, precisions[label]) for label, recall in self.recalls.items()}
        return metrics | {"statuses": self.status_counts, "labels": labels}

    def count_per_photo(self) -> NDArray[np.int32]:
        """Return a row of counts for each photo. Their sums over any sample of photos give its headline metrics.

        The columns are the correct decisions, all decisions, whether the photo is an exact match, and a 1 for the
        photo. Then come each label's true positives, each label's photos, and each label's predictions.
        """
        correct = self.truth == self.found
        exact = self._find_exact_matches()[:, None]
        decisions = correct if self.task.multi_label else exact
        columns = [
            decisions.sum(axis=1),
            np.full(len(decisions), decisions.shape[1]),
            exact,
            np.ones_like(exact),
            self.truth & self.found,
            self.truth,
            self.found,
        ]
        return np.column_stack(columns).astype(np.int32)

    def _find_exact_matches(self) -> NDArray[np.bool_]:
        exact = np.asarray((self.truth == self.found).all(axis=1))
        exact[list(self.untaught)] = False
        return exact

    def _count_per_label(self, hits: NDArray[np.bool_], *, among: NDArray[np.bool_]) -> dict[str, Proportion]:
        return {label: _count_true(hits[among[:, column], column]) for column, label in enumerate(self.task.labels)}


@dataclass(frozen=True)
class PairedDifference:
    """How a second model did against a first on the same photos."""

    measure: str
    """`accuracy`, or `exact_match` if the two models' accuracies count different things."""
    better: int
    """The number of photos on which the second model did better by that measure."""
    worse: int
    changes: dict[str, float]
    """Each headline metric of the second model, minus that of the first."""
    intervals: dict[str, Interval | None]

    @property
    def p_value(self) -> float:
        """The exact two-sided sign test, which for single-label answers is McNemar's test."""
        return compute_sign_test(self.better, self.worse)

    def to_dict(self) -> dict[str, Any]:
        metrics = {"measure": self.measure, "better": self.better, "worse": self.worse, "p_value": self.p_value}
        for name, change in self.changes.items():
            metrics |= {name: change, f"{name}_interval": self.intervals[name]}
        return metrics


def compute_sign_test(gains: int, losses: int) -> float:
    """Return the chance that two equally good models split the photos on which they differ at least this unevenly."""
    differing = gains + losses
    # Each binomial coefficient comes from the one before, since `math.comb` is slow for thousands of photos.
    coefficient = 1
    tail = 1
    for count in range(min(gains, losses)):
        coefficient = coefficient * (differing - count) // (count + 1)
        tail += coefficient
    return min(1.0, 2 * tail / (1 << differing))


def compare_tallies(first: Tally, second: Tally) -> PairedDifference:
    """Compare two models with a paired bootstrap and a sign test. The rows of both must be the same photos."""
    if _count_same_decisions(first.task, second.task):
        names = list(HEADLINE_METRICS)
        column = _CORRECT_COLUMN
    else:
        names = [name for name in HEADLINE_METRICS if name != "accuracy"]
        column = _EXACT_COLUMN
    first_counts, second_counts = first.count_per_photo(), second.count_per_photo()
    # Both models get the same resamples, so the luck of the draw cancels out.
    sums = bootstrap_sums(np.hstack([first_counts, second_counts]))
    before, after = map(_compute_headlines, np.hsplit(sums, [first_counts.shape[1]]))
    gains = second_counts[:, column] - first_counts[:, column]
    changes = {}
    for name in names:
        old, new = first.headlines[name], second.headlines[name]
        if old is not None and new is not None:
            changes[name] = new - old
    return PairedDifference(
        measure=names[0],
        better=int((gains > 0).sum()),
        worse=int((gains < 0).sum()),
        changes=changes,
        intervals={name: find_percentile_interval(after[name] - before[name]) for name in changes},
    )


def tally_answers(
    answers: Iterable[Diagnosis | Verdict], truth: NDArray[np.bool_], task: Task, untaught: Sequence[int] = ()
) -> Tally:
    """Collect a model's answers.

    A single-label prediction is the top score, whatever the status. A multi-label answer that declines predicts
    no label, except that `no_leaf` predicts each background label that reached its threshold.
    """
    scores = np.zeros(truth.shape)
    found = np.zeros(truth.shape, bool)
    statuses = []
    unscored = []
    for row, answer in enumerate(answers):
        statuses.append(answer.status)
        if not answer.scores:
            unscored.append(row)
            continue
        scores[row] = list(answer.scores.values())
        if not task.multi_label:
            found[row, scores[row].argmax()] = True
        elif answer.status == "healthy":
            found[row] = [label in task.healthy for label in task.labels]
        elif answer.status == "diseased":
            found[row] = [label in answer.labels for label in task.labels]
        elif answer.status == "no_leaf":
            found[row] = np.isin(task.labels, task.background) & (scores[row] >= task.thresholds)
    return Tally(task, truth, found, scores, tuple(statuses), tuple(unscored), tuple(untaught))


def tally_logits(logits: NDArray[np.floating], truth: NDArray[np.bool_], task: Task) -> Tally:
    """Judge each row of logits as the device would, and collect the answers."""
    return tally_answers((judge(row, task) for row in logits), truth, task)


def _count_same_decisions(first: Task, second: Task) -> bool:
    """Return whether two tasks' accuracies count the same number of decisions for each photo."""
    if first.multi_label and second.multi_label:
        return len(first.labels) == len(second.labels)
    return first.multi_label == second.multi_label


def _count_true(hits: NDArray[np.bool_]) -> Proportion:
    return Proportion(int(hits.sum()), hits.size)


def _describe_label(recall: Proportion, precision: Proportion) -> dict[str, Any]:
    metrics: dict[str, Any] = {"photos": recall.total}
    for name, count in (("precision", precision), ("recall", recall)):
        metrics[name] = count.share if count.total else None
        metrics[f"{name}_interval"] = count.interval if count.total else None
    occurrences = recall.total + precision.total
    return metrics | {"f1": 2 * recall.right / occurrences if occurrences else None}


def _compute_headlines(sums: NDArray[np.number]) -> dict[str, NDArray[np.floating]]:
    """Compute the headline metrics from the sums of `Tally.count_per_photo`, or from a row of sums for each resample.

    Macro F1 leaves out the labels with no photos, and is NaN if that leaves none.
    """
    correct, decisions, exact, photos = sums.T[:4]
    true_positives, label_photos, predictions = np.split(sums.T[4:], 3)
    occurrences = label_photos + predictions
    labels_with_photos = (label_photos > 0).sum(axis=0)
    f1_per_label = 2 * true_positives / np.maximum(occurrences, 1)
    return {
        "accuracy": correct / np.maximum(decisions, 1),
        "exact_match": exact / np.maximum(photos, 1),
        "micro_f1": 2 * true_positives.sum(axis=0) / np.maximum(occurrences.sum(axis=0), 1),
        "macro_f1": f1_per_label.sum(axis=0) / np.where(labels_with_photos, labels_with_photos, np.nan),
    }


def bootstrap_sums(counts: NDArray[np.int32]) -> NDArray[np.floating]:
    """Resample the rows with replacement, and return each resample's column sums.

    Equal rows are drawn together from a multinomial, which keeps large sets quick.
    """
    rows, frequencies = np.unique(counts, axis=0, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(counts), frequencies / len(counts), BOOTSTRAP_RESAMPLES)
    return draws.astype(np.float64) @ rows


def find_percentile_interval(values: NDArray[np.floating]) -> Interval | None:
    """Return the range of the middle 95% of the values that are defined, or None if it has no width."""
    if np.isnan(values).all():
        return None
    low, high = np.nanpercentile(values, [2.5, 97.5]).tolist()
    return (low, high) if high - low > 1e-12 else None
