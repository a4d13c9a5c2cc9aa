import json

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from edge.vision.card import Task
from edge.vision.verdict import Verdict
from trainer.evaluation.metrics import Count, Tally, difference, tally
from trainer.evaluation.report.figures import full_figures

SINGLE = Task(labels=("rust", "scab", "healthy"), healthy=("healthy",))


def multi(count):
    return Task(labels=tuple(map(str, range(count))), multi_label=True, thresholds=(0.5,) * count)


def single(truth, scores):
    columns = np.eye(3, dtype=bool)
    return Tally(SINGLE, columns[truth], columns[np.argmax(scores, axis=1)], np.array(scores, float))


def wrong_on(photos, total, labels=1):
    truth = np.ones((total, labels), bool)
    found = truth & ~np.isin(np.arange(total), photos)[:, None]
    return Tally(multi(labels), truth, found, found * 1.0)


def test_single_label_figures_match_a_worked_example():
    scores = [[0.95, 0.05, 0], [0.95, 0, 0.05], [0.35, 0.65, 0], [0.35, 0.65, 0], [0, 0.05, 0.95]]
    figures = full_figures(single([0, 0, 0, 1, 2], scores))
    assert figures["confusion"] == [[2, 1, 0], [0, 1, 0], [0, 0, 1]]
    assert figures["hamming_loss"] == pytest.approx(0.2)
    assert figures["kappa"] == pytest.approx((0.8 - 9 / 25) / (1 - 9 / 25))
    assert figures["matthews"] == pytest.approx((4 * 5 - 9) / np.sqrt((25 - 9) * (25 - 11)))
    assert figures["labels"]["rust"]["auc"] == pytest.approx(5.5 / 6)
    assert figures["averages"]["macro"]["jaccard"] == pytest.approx((2 / 3 + 1 / 2 + 1) / 3)
    assert figures["averages"]["weighted"]["precision"] == pytest.approx(4.5 / 5)
    assert figures["calibration"]["error"] == pytest.approx((3 * 0.05 + 2 * 0.15) / 5)
    assert figures["calibration"]["brier"] == pytest.approx((3 * 0.05**2 + 0.65**2 + 0.35**2) / 5)


@pytest.mark.parametrize("labels", [1, 4])
def test_multi_label_figures_match_counting(rng, labels):
    scores = rng.random((3000, labels))
    truth, found = rng.random(scores.shape) < scores, scores > 0.5
    figures = full_figures(Tally(multi(labels), truth, found, scores))
    present, said = truth[:, 0], found[:, 0]
    first = figures["labels"]["0"]
    assert first["confusion"][1] == [(present & ~said).sum(), (present & said).sum()]
    assert first["auc"] == pytest.approx((scores[present, :1] > scores[~present, 0]).mean())
    assert figures["matthews"] == pytest.approx(np.corrcoef(truth.ravel(), found.ravel())[0, 1])
    assert figures["averages"]["micro"]["jaccard"] == pytest.approx((truth & found).sum() / (truth | found).sum())
    assert figures["averages"]["macro"]["f1"] == pytest.approx(figures["macro_f1"])
    assert figures["calibration"]["error"] < 0.03


def test_what_has_no_photos_is_null():
    figures = json.loads(json.dumps(full_figures(single([0, 0], [[1, 0, 0]] * 2)), allow_nan=False))
    assert [figures["labels"]["scab"][name] for name in ("recall", "precision", "f1", "auc")] == [None] * 4
    assert (figures["macro_f1"], figures["macro_f1_interval"], figures["kappa"]) == (1, None, None)


def test_declined_photos_are_counted_but_not_calibrated():
    scores = dict(zip(SINGLE.labels, (0.5, 0.3, 0.2), strict=True))
    answers = [Verdict("unsure", ["rust"], 0.5, scores, 0), Verdict("poor_image", [], 0, {}, 0)]
    truth = np.array([[True, False, False]] * 2)
    figures = full_figures(tally(answers, truth, SINGLE))
    assert figures["statuses"] == {"healthy": 0, "diseased": 0, "unsure": 1, "no_leaf": 0, "poor_image": 1}
    assert figures["confusion"][0] == [1, 0, 0, 1]
    assert [it["total"] for it in figures["calibration"]["bins"]] == [1]
    per_label = Task(labels=SINGLE.labels, multi_label=True, thresholds=(0.5,) * 3)
    assert not tally(answers, truth, per_label).found.any()


def test_labels_that_fail_together_count_as_one_photo():
    interval = wrong_on(range(40), 200, labels=6).intervals["accuracy"]
    assert interval == pytest.approx(stats.binomtest(160, 200).proportion_ci(method="wilson"), abs=0.012)


def test_a_flawless_multi_label_score_keeps_its_doubt():
    assert wrong_on([], 10, labels=2).intervals["accuracy"] == Count(20, 20).interval


def test_the_f1_interval_matches_scipys_bootstrap(rng):
    truth = rng.integers(3, size=150)
    scores = rng.random((150, 3)) + np.eye(3)[truth] * 0.4

    def f1(truth, said):
        counts = np.bincount(truth * 3 + said, minlength=9).reshape(3, 3)
        return np.mean(2 * counts.diagonal() / (counts.sum(axis=0) + counts.sum(axis=1)))

    result, said = single(truth, scores), scores.argmax(axis=1)
    expected = stats.bootstrap((truth, said), f1, paired=True, method="percentile", n_resamples=2000)
    assert result.headlines["macro_f1"] == pytest.approx(metrics.f1_score(truth, said, average="macro"))
    assert result.intervals["macro_f1"] == pytest.approx(expected.confidence_interval, abs=0.02)


def test_a_difference_is_paired():
    first, second = wrong_on(range(60), 200), wrong_on(range(12, 62), 200)
    change = difference(first, second)
    assert (change.better, change.worse, change.changes["accuracy"]) == (12, 2, pytest.approx(0.05))
    assert change.p_value == pytest.approx(stats.binomtest(2, 14).pvalue)
    reach = 1.96 * np.sqrt(14 - 10**2 / 200) / 200
    assert change.intervals["accuracy"] == pytest.approx((0.05 - reach, 0.05 + reach), abs=0.007)
    assert difference(first, first).p_value == 1


def test_accuracies_that_count_different_things_are_not_subtracted():
    change = difference(wrong_on([0], 9, labels=2), wrong_on([], 9, labels=3))
    assert (change.measure, change.better, "accuracy" in change.changes) == ("exact_match", 1, False)
