import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from edge.vision.card import Task
from tests.trainer.evaluation.tallies import (
    make_single_label_tally,
    make_tally_wrong_on,
)
from trainer.evaluation.metrics import Proportion, compare_tallies, tally_logits

MULTI_LABEL_TASK = Task(labels=("a", "b", "healthy"), healthy=("healthy",), multi_label=True, thresholds=(0.5,) * 3)


def test_the_interval_is_wilsons():
    assert Proportion(81, 263).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_multi_label_metrics_match_scikit_learn(rng):
    logits, truth = rng.normal(size=(200, 3)), rng.random((200, 3)) < 0.4
    found = np.column_stack([logits[:, :2] > 0, (logits[:, :2] <= 0).all(axis=1)])
    figures = tally_logits(logits, truth, MULTI_LABEL_TASK).to_dict()
    assert figures["accuracy"] == pytest.approx(1 - metrics.hamming_loss(truth, found))
    assert figures["exact_match"] == pytest.approx(metrics.accuracy_score(truth, found))
    for average in ("micro", "macro"):
        assert figures[f"{average}_f1"] == pytest.approx(metrics.f1_score(truth, found, average=average))


def test_labels_that_fail_together_count_as_one_photo():
    interval = make_tally_wrong_on(range(40), 200, labels=6).intervals["accuracy"]
    assert interval == pytest.approx(stats.binomtest(160, 200).proportion_ci(method="wilson"), abs=0.012)


def test_a_flawless_multi_label_score_still_has_an_interval():
    assert make_tally_wrong_on([], 10, labels=2).intervals["accuracy"] == Proportion(20, 20).interval


def test_the_f1_interval_matches_scipys_bootstrap(rng):
    truth = rng.integers(3, size=150)
    scores = rng.random((150, 3)) + np.eye(3)[truth] * 0.4

    def f1(truth, predicted):
        counts = np.bincount(truth * 3 + predicted, minlength=9).reshape(3, 3)
        return np.mean(2 * counts.diagonal() / (counts.sum(axis=0) + counts.sum(axis=1)))

    result, predicted = make_single_label_tally(truth, scores), scores.argmax(axis=1)
    expected = stats.bootstrap(
        (truth, predicted), f1, paired=True, method="percentile", n_resamples=2000, random_state=rng
    )
    assert result.headlines["macro_f1"] == pytest.approx(metrics.f1_score(truth, predicted, average="macro"))
    assert result.intervals["macro_f1"] == pytest.approx(expected.confidence_interval, abs=0.02)


def test_a_difference_is_paired():
    first, second = make_tally_wrong_on(range(60), 200), make_tally_wrong_on(range(12, 62), 200)
    change = compare_tallies(first, second)
    assert (change.better, change.worse, change.changes["accuracy"]) == (12, 2, pytest.approx(0.05))
    assert change.p_value == pytest.approx(stats.binomtest(2, 14).pvalue)
    margin = 1.96 * np.sqrt(14 - 10**2 / 200) / 200
    assert change.intervals["accuracy"] == pytest.approx((0.05 - margin, 0.05 + margin), abs=0.007)
    assert compare_tallies(first, first).p_value == 1


def test_accuracies_that_count_different_things_are_not_subtracted():
    change = compare_tallies(make_tally_wrong_on([0], 9, labels=2), make_tally_wrong_on([], 9, labels=3))
    assert (change.measure, change.better, "accuracy" in change.changes) == ("exact_match", 1, False)
