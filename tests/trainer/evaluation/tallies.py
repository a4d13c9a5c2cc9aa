"""Small tasks and tallies for the tests of the metrics."""

import numpy as np

from edge.vision.card import Task
from trainer.evaluation.metrics import Tally

SINGLE_LABEL_TASK = Task(labels=("rust", "scab", "healthy"), healthy=("healthy",))


def make_multi_label_task(count):
    return Task(labels=tuple(map(str, range(count))), multi_label=True, thresholds=(0.5,) * count)


def make_single_label_tally(truth, scores):
    columns = np.eye(3, dtype=bool)
    return Tally(SINGLE_LABEL_TASK, columns[truth], columns[np.argmax(scores, axis=1)], np.array(scores, float))


def make_tally_wrong_on(photos, total, labels=1):
    truth = np.ones((total, labels), bool)
    found = truth & ~np.isin(np.arange(total), photos)[:, None]
    return Tally(make_multi_label_task(labels), truth, found, found * 1.0)
